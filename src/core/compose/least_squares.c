/* Least squares, pseudoinverses and ranks. They are judged in double precision, as NumPy's are: a
 * cutoff above the rounding error of single precision would drop directions that the data
 * determine. */
#include <math.h>

#include "base/error.h"
#include "composition.h"

#define NUMPY_CUTOFF 1e-15

void lw_compose_lstsq(lw_composition *c, const lw_array *a, const lw_array *b, const lw_array *x,
                      const lw_array *residuals, const lw_array *rank, const lw_array *s,
                      const lw_array *info) {
    LW_STEP(c, gelsd, LW_MAIN_STEP, c->parameters, a, b, x, s, rank, info);
    LW_STEP(c, residuals, 0, NULL, a, b, x, rank, residuals);
}

void lw_compose_residuals(lw_composition *c, const lw_array *a, const lw_array *b,
                          const lw_array *x, const lw_array *rank, const lw_array *residuals) {
    bool is_tall = c->m > c->n;
    lw_array r = lw_take_matrix(c, is_tall ? c->m : 0, c->nrhs);
    if (is_tall) LW_STEP(c, gemm, 0, LW_WITH(.scalars = {{-1, 0}, {1, 0}}), a, x, b, &r);
    lw_array columns = lw_swap_last_axes(r), ranks = lw_append_axis(*rank);
    LW_STEP(c, measure, lw_in_double(c),
            LW_WITH(.integers = {LW_SQUARED_LENGTH, is_tall ? c->n : -1}), &columns, NULL, &ranks,
            residuals);
}

/* Returns the singular values, or the eigenvalues of a Hermitian matrix. The vectors may be null.
 */
static lw_array decompose(lw_composition *c, const lw_array *a, const lw_array *u,
                          const lw_array *vh, const lw_array *info) {
    lw_array values = lw_take_vector(c, c->real_dtype, lw_min(c->m, c->n));
    uint32_t flags = LW_MAIN_STEP | lw_in_double(c);
    if (c->flags & LW_HERMITIAN)
        LW_STEP(c, syevd, flags, NULL, a, &values, u, info);
    else
        LW_STEP(c, gesdd, flags | LW_REDUCED, NULL, a, u, &values, vh, info);
    return values;
}

void lw_compose_matrix_rank(lw_composition *c, const lw_array *a, const lw_array *tolerances,
                            const lw_array *rank, const lw_array *info) {
    lw_array values = decompose(c, a, NULL, NULL, info);
    double tolerance = c->parameters->reals[0];
    if (tolerance < 0) tolerance = (double)lw_max(c->m, c->n) * lw_epsilon(c->dtype);
    LW_STEP(c, truncate, lw_in_double(c) | (c->flags & LW_ABSOLUTE), LW_WITH(.reals = {tolerance}),
            &values, NULL, tolerances, NULL, rank);
}

/* Sums along the longer side err in proportion to the lines that a vector of the shorter one
 * combines. Judging each value by that keeps a real direction of small columns. */
static lw_array measure_combined_lines(lw_composition *c, lw_array vectors, lw_array values) {
    values = lw_for_each_row(values);
    lw_array lines = lw_measure_each(c, LW_LENGTH, lw_swap_last_axes(vectors), &values);
    lines = lw_for_each_row(lines);
    return lw_measure_each(c, LW_LENGTH, vectors, &lines);
}

/* x = V S^+ U^H. */
void lw_compose_pinv(lw_composition *c, const lw_array *a, const lw_array *tolerances,
                     const lw_array *x, const lw_array *info) {
    int64_t p = lw_min(c->m, c->n);
    bool is_hermitian = c->flags & LW_HERMITIAN;
    lw_array u = lw_take_matrix(c, c->m, p), vh = lw_take_matrix(c, p, c->n);
    lw_array values = decompose(c, a, &u, &vh, info), left = lw_swap_last_axes(u), sizes;

    lw_parameters cutoff = {.reals = {c->parameters->reals[0]}, .integers = {lw_max(c->m, c->n)}};
    bool is_default = !tolerances && cutoff.reals[0] < 0;
    if (is_default) {
        cutoff.reals[0] = fmax(NUMPY_CUTOFF, 3 * sqrt((double)p) * DBL_EPSILON);
        sizes = measure_combined_lines(c, c->m > c->n ? vh : left, values);
    }
    LW_STEP(c, truncate, lw_in_double(c), &cutoff, &values, is_default ? &sizes : NULL, tolerances,
            &values, NULL);

    if (is_hermitian) left.flags = LW_ARRAY_CONJUGATED;
    LW_STEP(c, divide, 0, NULL, is_hermitian ? &left : &vh, &values, &vh);
    LW_STEP(c, gemm, LW_CONJ_TRANS | LW_CONJ_TRANS_B, NULL, &vh, &u, NULL, x);
}
