/* Eigenvalues and vectors of general matrices. */
#include <math.h>

#include "cpu/openblas/adapters.h"
#include "schur.h"

/* LAPACK's left and right vectors go to C and the spare slot; complex ones need not move. */
static int call_geev(ob_work *work) {
    return OB_CALL(work->dtype, OB_GEEV, ob_job_for(work->u), ob_job_for(work->v), OB_INT(work->n),
                   OB_MATRIX(work->a), OB_EIGENVALUES(work), OB_MATRIX(work->c),
                   OB_MATRIX(work->spare), OB_SPACE(work), OB_REAL_SPACE(work));
}

static void carve_geev(ob_work *work, lw_arena *arena) {
    ob_take_eigenvalues(work, arena);
    work->u = ob_take(arena, work->tau.dtype, work->n, ob_wanted_cols(work, LW_SLOT_U));
    work->v = ob_take(arena, work->tau.dtype, work->n, ob_wanted_cols(work, LW_SLOT_V));
    work->c = work->is_complex ? work->u : ob_take(arena, work->dtype, work->n, work->u.cols);
    work->spare = work->is_complex ? work->v : ob_take(arena, work->dtype, work->n, work->v.cols);
    work->balancing = lw_take(arena, (size_t)work->n, 1, (size_t)lw_itemsize(work->real_dtype));
    work->integer_space_length = 2;
    ob_query_space(work, arena, call_geev);
    ob_take_space(work, arena);
}

/* The vectors of a conjugate pair come as a real and an imaginary part in two columns. */
static void unpack_vectors(const ob_work *work, ob_block vectors, ob_block packed) {
    ob_clear(vectors);
    ob_copy(ob_component(vectors, 0), packed);
    for (int64_t j = 0; j + 1 < vectors.cols; j++) {
        if (ob_get(work->e, j, 0).re == 0) continue;
        ob_block first = ob_columns(vectors, j, 1);
        ob_copy(ob_component(first, 1), ob_columns(packed, j + 1, 1));
        ob_copy(ob_columns(vectors, ++j, 1), ob_conjugate(first));
    }
}

static void collect_vectors(const ob_work *work, ob_block vectors, ob_block packed) {
    const ob_arithmetic *arithmetic = ob_arithmetic_of(vectors.dtype);
    if (!work->is_complex) unpack_vectors(work, vectors, packed);
    for (int64_t j = 0; j < vectors.cols; j++) {
        ob_block vector = ob_columns(vectors, j, 1);
        ob_shift(vector, ob_find_shift(vector, ob_narrow_range(work->dtype)));
        arithmetic->scale(vector, (lw_scalar){1 / sqrt(ob_squared_length(vector, 0)), 0});
    }
    arithmetic->fix_signs(vectors, (ob_block){0}, work->n);
}

/* Scaling back is left to us, since an imaginary part that underflowed would hide its pair. */
static int load_scaled(ob_work *work) {
    ob_load(work, LW_SLOT_A);
    return ob_screen_into(work, work->a, ob_unscaled_range(work->dtype));
}

/* Vectors take geev's steps one by one, so that the Schur form among them is checked. The integer
 * space has the first and last row of the balancing. */
#define BALANCING(work) (work)->integer_space, (work)->integer_space + 1, (work)->balancing

static int load_balanced(ob_work *work) {
    if (load_scaled(work)) return LW_NONFINITE;
    return OB_CALL(work->dtype, OB_GEBAL, "B", OB_INT(work->n), OB_MATRIX(work->a),
                   BALANCING(work));
}

static int find_values(ob_work *work) {
    if (load_scaled(work)) return LW_NONFINITE;
    return call_geev(work) == 0 ? 0 : ob_find_schur_form(work, load_balanced, (ob_block){0});
}

static void unbalance(const ob_work *work, const char *side, ob_block vectors) {
    OB_CALL(work->dtype, OB_GEBAK, "B", side, OB_INT(work->n), BALANCING(work),
            OB_INT(vectors.cols), OB_MATRIX(vectors));
}

static int find_vectors(ob_work *work) {
    ob_block left = work->c, right = work->spare;
    int info = ob_find_schur_form(work, load_balanced, right.cols > 0 ? right : left);
    if (info != 0) return info;
    if (left.cols > 0 && right.cols > 0) ob_copy(left, right);
    const char *sides = left.cols == 0 ? "R" : right.cols == 0 ? "L" : "B";
    ob_int found;
    OB_CALL(work->dtype, OB_TREVC3, sides, "B", NULL, OB_INT(work->n), OB_MATRIX(work->a),
            OB_MATRIX(left), OB_MATRIX(right), OB_INT(work->n), &found, OB_SPACE(work),
            OB_REAL_SPACE(work), OB_IF(work->is_complex, OB_INT(work->real_space_length)));
    unbalance(work, "L", left);
    unbalance(work, "R", right);
    return 0;
}

static bool is_finite(ob_block a) {
    return a.cols == 0 || ob_find_shift(a, ob_wide_range(a.dtype)) != OB_NOT_FINITE;
}

static int factor_geev(ob_work *work) {
    int info = work->u.cols + work->v.cols > 0 ? find_vectors(work) : find_values(work);
    if (info != 0) return info;
    /* Substitution can overflow where many eigenvalues are far smaller than the entries. */
    if (!is_finite(work->c) || !is_finite(work->spare)) return 1;
    ob_collect_eigenvalues(work);
    collect_vectors(work, work->u, work->c);
    collect_vectors(work, work->v, work->spare);
    return 0;
}

const ob_adapter ob_geev = {carve_geev, factor_geev, .parallel_share = OB_HALF_SERIAL};
