#include "schur.h"

#include <math.h>

#include "cpu/openblas/adapters.h"

/* The columns of Z^H Z that are formed at once. */
enum { GRAM_COLS = 64 };

void ob_take_eigenvalues(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->n, work->n);
    work->tau = ob_take(arena, lw_complex_dtype(work->dtype), work->n, 1);
    work->d = ob_take(arena, work->real_dtype, work->n, 1);
    work->e = ob_take(arena, work->real_dtype, work->n, 1);
    work->b = ob_take(arena, work->dtype, work->n, 2);
    work->spare_reals = ob_take(arena, work->dtype, work->n, lw_min(work->n, GRAM_COLS));
    work->pivots = lw_take(arena, 1, 1, sizeof(ob_int));
    work->real_space_length = (int64_t)lw_bytes((size_t)work->n, 2);
}

void ob_collect_eigenvalues(ob_work *work) {
    if (!work->is_complex) {
        ob_copy(ob_component(work->tau, 0), work->d);
        ob_copy(ob_component(work->tau, 1), work->e);
    }
    ob_shift(work->tau, -work->shift);
}

/* LAPACK passes its callback nothing but the eigenvalue. */
static _Thread_local const ob_work *sorting;

static ob_int is_selected(void *first, void *second) {
    ob_block value = {.data = first, .dtype = sorting->dtype};
    lw_scalar w = ob_get(value, 0, 0);
    value.data = second;
    if (!sorting->is_complex) w.im = ob_get(value, 0, 0).re;
    switch (sorting->problem->parameters.integers[LW_REGION]) {
    case LW_LEFT_HALF: return w.re < 0;
    case LW_RIGHT_HALF: return w.re >= 0;
    case LW_INSIDE_CIRCLE: return hypot(w.re, w.im) <= ldexp(1, sorting->shift);
    default: return hypot(w.re, w.im) > ldexp(1, sorting->shift);
    }
}

static int call_gees(ob_work *work, ob_block z) {
    sorting = work;
    return OB_CALL(work->dtype, OB_GEES, ob_job_for(z),
                   work->problem->options & LW_OPTION_SORT ? "S" : "N", (const void *)is_selected,
                   OB_INT(work->n), OB_MATRIX(work->a), work->pivots, OB_EIGENVALUES(work),
                   OB_MATRIX(z), OB_SPACE(work), OB_REAL_SPACE(work), work->integer_space);
}

static double one_norm(ob_block column) {
    double sum = 0;
    for (int64_t i = 0; i < column.rows; i++) {
        lw_scalar entry = ob_get(column, i, 0);
        sum += entry.im == 0 ? fabs(entry.re) : hypot(entry.re, entry.im);
    }
    return sum;
}

/* To half the bound, since the residual of the Schur form goes with it. */
static bool is_orthonormal(const ob_work *work, ob_block z) {
    double tolerance = 15 * (double)z.rows * lw_epsilon(z.dtype);
    for (int64_t first = 0; first < z.cols; first += GRAM_COLS) {
        ob_block gram = ob_columns(work->spare_reals, 0, lw_min(GRAM_COLS, z.cols - first));
        ob_clear(ob_corner(gram, first, gram.cols));
        ob_set_identity(ob_from(gram, first, 0));
        ob_multiply(ob_minus_one, ob_adjoint(z), ob_columns(z, first, gram.cols), ob_one, gram);
        for (int64_t j = 0; j < gram.cols; j++)
            if (!(one_norm(ob_columns(gram, j, 1)) <= tolerance)) return false;
    }
    return true;
}

static bool invites_underflow(ob_block a) {
    ob_span sizes = ob_find_span(a);
    return sizes.smallest < fmax(sizes.largest, 1) * lw_epsilon(a.dtype) * 0x1p-12;
}

/* a = H a, for a reflector that has no symmetry and differs from one attempt to the next. */
static void stir(const ob_work *work, int attempt, ob_block a) {
    if (attempt == 0 || a.cols == 0) return;
    ob_block v = ob_columns(work->b, 0, 1), projection = ob_transposed(ob_columns(work->b, 1, 1));
    for (int64_t i = 0; i < v.rows; i++)
        ob_set(v, i, 0, (lw_scalar){sin((double)(attempt + 3 * i * i)), 0});
    ob_multiply(ob_one, ob_transposed(v), a, ob_zero, projection);
    ob_multiply((lw_scalar){-2 / ob_squared_length(v, 0), 0}, v, projection, ob_one, a);
}

/* Without the tiny entries, which underflow; and then in other bases, where a symmetry no longer
 * holds the real shifts midway between two pairs of eigenvalues. */
static int retry(ob_work *work, int (*load)(ob_work *work), ob_block z) {
    enum { ATTEMPTS = 5 };
    int info = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        load(work);
        ob_drop_tiny_entries(work->a);
        if (work->is_complex) {
            int top = ob_unscaled_range(work->dtype).high;
            int shift = ob_find_shift(work->a, (ob_range){top - 1, top});
            ob_shift(work->a, shift);
            work->shift += shift;
        }
        stir(work, attempt, work->a);
        stir(work, attempt, ob_transposed(work->a));
        info = call_gees(work, z);
        stir(work, attempt, z);
        if (info == 0 && is_orthonormal(work, z)) return 0;
    }
    return info ? info : 1;
}

/* Two faults come with `info` 0, and show only in the vectors. The real iteration gathers rounding
 * error while it nearly stalls. The complex one turns a row and a column by x / |x| for an x below
 * the diagonal, which also stretches them if x is subnormal. */
int ob_find_schur_form(ob_work *work, int (*load)(ob_work *work), ob_block z) {
    if (load(work)) return LW_NONFINITE;
    if (work->is_complex && z.cols == 0 && z.data && invites_underflow(work->a)) z.cols = work->n;
    return call_gees(work, z) == 0 && is_orthonormal(work, z) ? 0 : retry(work, load, z);
}

static int query_gees(ob_work *work) { return call_gees(work, work->u); }

static void carve_gees(ob_work *work, lw_arena *arena) {
    ob_take_eigenvalues(work, arena);
    work->u = ob_take(arena, work->dtype, work->n, work->n);
    work->integer_space_length = work->n;
    ob_query_space(work, arena, query_gees);
    ob_take_space(work, arena);
    work->u.cols = ob_wanted_cols(work, LW_SLOT_U);
}

/* A small matrix is left for gees to scale, which mends the blocks and the order that underflow
 * spoils on the way back. */
static int load_for_gees(ob_work *work) {
    ob_range range = {OB_BELOW_ALL_EXPONENTS, ob_wide_range(work->dtype).high};
    ob_load(work, LW_SLOT_A);
    return ob_screen_into(work, work->a, range);
}

/* Among entries this far apart the iteration may not converge, or only after gathering too much
 * rounding error. That has been seen from a ratio of 1e100 in double precision. */
static bool may_stall(ob_block a) {
    ob_span sizes = ob_find_span(a);
    double eps = lw_epsilon(a.dtype);
    return sizes.smallest < sizes.largest * (eps * eps * eps * eps);
}

/* Holds A - Z T Z^H, a column at a time, to the bound less the check's rounding. */
static bool is_within_bound(const ob_work *work, ob_block z) {
    ob_block x = ob_columns(work->b, 0, 1), y = ob_columns(work->b, 1, 1);
    double tolerance = 25 * (double)work->n * lw_epsilon(work->dtype), norm = 0, residual = 0;
    for (int64_t j = 0; j < work->n; j++) {
        ob_copy(x, ob_columns(ob_adjoint(z), j, 1));
        ob_multiply(ob_one, work->a, x, ob_zero, y);
        ob_copy(x, ob_columns(ob_input(work, LW_SLOT_A), j, 1));
        ob_shift(x, work->shift);
        norm = fmax(norm, one_norm(x));
        ob_multiply(ob_minus_one, z, y, ob_one, x);
        residual = fmax(residual, one_norm(x));
    }
    return residual <= tolerance * norm;
}

static int find_checked_schur_form(ob_work *work) {
    ob_block z = ob_corner(work->u, work->n, work->n);
    int info = ob_find_schur_form(work, load_for_gees, z);
    if (info != 0 || is_within_bound(work, z)) return info;
    return retry(work, load_for_gees, z);
}

static int factor_gees(ob_work *work) {
    int info = may_stall(ob_input(work, LW_SLOT_A))
                   ? find_checked_schur_form(work)
                   : ob_find_schur_form(work, load_for_gees, work->u);
    if (info != 0) return info;
    ob_collect_eigenvalues(work);
    ob_shift(work->a, -work->shift);
    return 0;
}

/* ---- Sorting by the caller's choice ---- */

static void carve_trsen(ob_work *work, lw_arena *arena) {
    ob_take_eigenvalues(work, arena);
    work->u = ob_take(arena, work->dtype, work->n, work->n);
    work->space_length = work->integer_space_length = work->n + 1;
    ob_take_space(work, arena);
}

static int factor_trsen(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    if (ob_screen_into(work, work->a, ob_unscaled_range(work->dtype))) return LW_NONFINITE;
    int64_t n = work->n, below = work->is_complex ? 1 : 2;
    ob_clear_above_diagonal(ob_transposed(ob_from(work->a, below - 1, 0)));
    for (int64_t i = 2; i < n; i++)
        if (ob_get(work->a, i, i - 1).re != 0 && ob_get(work->a, i - 1, i - 2).re != 0)
            return (int)i + 1;
    ob_load(work, LW_SLOT_U);
    ob_block choices = ob_input(work, LW_SLOT_PIV);
    ob_int *select = work->integer_space + 1;
    for (int64_t i = 0; i < n; i++)
        select[i] = *(const int32_t *)ob_at(choices, i, 0) != 0;

    double unused[2];
    int info = OB_CALL(work->dtype, OB_TRSEN, "N", "V", select, OB_INT(n), OB_MATRIX(work->a),
                       OB_MATRIX(work->u), OB_EIGENVALUES(work), work->pivots, unused, unused + 1,
                       OB_SPACE(work), OB_IF(!work->is_complex, work->integer_space),
                       OB_IF(!work->is_complex, OB_INT(1)));
    ob_shift(work->a, -work->shift);
    return info ? (int)n + 1 : 0;
}

const ob_adapter ob_trsen = {carve_trsen, factor_trsen, .parallel_share = 0};
const ob_adapter ob_gees = {carve_gees, factor_gees, .parallel_share = OB_HALF_SERIAL};
