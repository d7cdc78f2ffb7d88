/* The singular value decomposition, and least squares of any rank. */
#include "cpu/openblas/adapters.h"
#include "cpu/openblas/reflectors.h"
#include "graded.h"

/* LAPACK too starts a tall matrix with QR, but first takes a slow norm of it. Where no vectors are
 * wanted, it gets only the triangle. */
static bool is_shortened(const ob_work *work) { return work->k == 0 && work->m >= 2 * work->n; }

static int64_t rows_for_lapack(const ob_work *work) {
    return is_shortened(work) ? work->n : work->m;
}

static void take_shortening(ob_work *work, lw_arena *arena) {
    work->tau = ob_take(arena, work->dtype, work->n, 1);
    ob_take_reflectors(work, arena, lw_max(work->n, work->panel_cols));
}

/* Leaves R in A, and Q^H b in b, which may have no columns. */
static void shorten(ob_work *work, ob_block b) {
    ob_factor_qr(work, work->a, work->tau);
    ob_apply_q(work, work->a, work->tau, true, b);
    ob_clear_above_diagonal(ob_transposed(ob_corner(work->a, work->n, work->n)));
}

static const char *wanted_vectors(const ob_work *work) {
    return work->k == 0 ? "N" : work->k > work->n ? "A" : "S";
}

/* The slot V is the adjoint of what LAPACK writes. */
static int call_gesdd(ob_work *work) {
    return OB_CALL(work->dtype, OB_GESDD, wanted_vectors(work), OB_INT(rows_for_lapack(work)),
                   OB_INT(work->n), OB_MATRIX(work->a), work->d.data, OB_MATRIX(work->u),
                   OB_MATRIX(ob_adjoint(work->v)), OB_SPACE(work), OB_REAL_SPACE(work),
                   work->integer_space);
}

static int call_gesvd(ob_work *work) {
    return OB_CALL(work->dtype, OB_GESVD, wanted_vectors(work), wanted_vectors(work),
                   OB_INT(rows_for_lapack(work)), OB_INT(work->n), OB_MATRIX(work->a), work->d.data,
                   OB_MATRIX(work->u), OB_MATRIX(ob_adjoint(work->v)), OB_SPACE(work),
                   OB_REAL_SPACE(work));
}

static void measure_svd(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->m, work->n);
    work->d = ob_take(arena, work->real_dtype, work->n, 1);
    work->u = ob_take(arena, work->dtype, work->m, work->k);
    work->v = ob_adjoint(ob_take(arena, work->dtype, work->n, lw_min(work->k, work->n)));
    if (is_shortened(work)) take_shortening(work, arena);
    ob_query_space(work, arena, call_gesdd);
    ob_query_space(work, arena, call_gesvd);
    if (arena->used >= LW_TOO_MANY_BYTES) return;

    /* These two lengths cannot be queried. Once m >= 2 n, gesdd starts with a QR factorization
     * and needs no real copy of U. */
    int64_t n = work->n, real_length = work->k == 0 ? 7 * n : 6 * n * n + 7 * n;
    ob_require(&work->real_space_length, work->is_complex ? real_length : 0);
    ob_require(&work->integer_space_length, 8 * n);
    ob_measure_graded_svd(work, arena);
}

static void carve_svd(ob_work *work, lw_arena *arena) {
    measure_svd(work, arena);
    ob_take_space(work, arena);
}

static int call_lapack(ob_work *work, bool iterates) {
    if (is_shortened(work)) shorten(work, work->u);
    return (iterates ? call_gesvd : call_gesdd)(work);
}

/* Each method fails on a few matrices that the other handles. */
static int decompose(ob_work *work) {
    bool iterates = ob_has_option(work, LW_OPTION_QR_ITERATION);
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    int info = ob_solve_graded_svd(work);
    if (info != OB_DECLINED) return info;
    if (call_lapack(work, iterates) == 0) return 0;
    ob_load_and_screen(work);
    return call_lapack(work, !iterates);
}

static int factor_svd(ob_work *work) {
    int info = decompose(work);
    if (info != 0) return info;
    ob_shift(work->d, -work->shift);
    if (work->k == 0) return 0;
    if (ob_has_option(work, LW_OPTION_WIDE))
        work->arithmetic->fix_signs(work->v, work->u, work->m);
    else
        work->arithmetic->fix_signs(work->u, work->v, work->m);
    return 0;
}

/* ---- Least squares ---- */

/* gelsd is faster, but keeps no factors, and replaces an rcond outside (0, 1) with epsilon. */
static bool can_use_gelsd(const ob_work *work) {
    double rcond = work->problem->parameters.reals[LW_RCOND];
    return ob_is_single_use(work) && rcond > 0 && rcond < 1;
}

/* gelsd takes a wide matrix as it is, in the memory of the tall one. */
static ob_block callers_matrix(const ob_work *work) {
    if (!ob_has_option(work, LW_OPTION_WIDE)) return work->a;
    ob_block wide = ob_corner(work->a, work->n, work->m);
    wide.col_stride = work->n * wide.row_stride;
    return wide;
}

static bool shortens_for_gelsd(const ob_work *work) {
    return work->m >= 2 * work->n && !ob_has_option(work, LW_OPTION_WIDE);
}

static int call_gelsd(ob_work *work) {
    ob_block a = callers_matrix(work);
    if (shortens_for_gelsd(work)) a.rows = a.cols;
    return OB_CALL(work->dtype, OB_GELSD, OB_INT(a.rows), OB_INT(a.cols), OB_INT(work->panel_cols),
                   OB_MATRIX(a), OB_MATRIX(work->b), work->d.data,
                   &work->problem->parameters.reals[LW_RCOND], work->pivots, OB_SPACE(work),
                   OB_REAL_SPACE(work), work->integer_space);
}

static void carve_gelsd(ob_work *work, lw_arena *arena) {
    work->pivots = lw_take(arena, 1, 1, sizeof(ob_int));
    if (can_use_gelsd(work)) {
        work->a = ob_take(arena, work->dtype, work->m, work->n);
        work->d = ob_take(arena, work->real_dtype, work->n, 1);
        if (shortens_for_gelsd(work)) take_shortening(work, arena);
        ob_query_space(work, arena, call_gelsd);
    } else {
        measure_svd(work, arena);
        work->c = ob_take(arena, work->dtype, work->n, work->panel_cols);
        work->e = ob_take(arena, work->real_dtype, work->n, 1);
    }
    ob_take_space(work, arena);
}

static int factor_gelsd(ob_work *work) {
    if (can_use_gelsd(work)) {
        ob_block a = ob_input(work, LW_SLOT_A);
        ob_copy(callers_matrix(work), ob_has_option(work, LW_OPTION_WIDE) ? ob_adjoint(a) : a);
        return ob_screen(work, callers_matrix(work));
    }
    int info = decompose(work);
    if (info != 0) return info;
    double cutoff = work->problem->parameters.reals[LW_RCOND] * ob_get(work->d, 0, 0).re;
    ob_int rank = 0;
    while (rank < work->n && ob_get(work->d, rank, 0).re > cutoff)
        rank++;
    *work->pivots = rank;
    ob_copy(work->e, work->d); /* the values of the scaled matrix, to solve with */
    ob_shift(work->d, -work->shift);
    return 0;
}

/* x = V S^-1 U^H b, over the singular values that count. */
static void apply_pseudoinverse(ob_work *work, ob_block b) {
    int64_t rank = *work->pivots;
    bool is_wide = ob_has_option(work, LW_OPTION_WIDE);
    ob_block left = ob_columns(is_wide ? work->v : work->u, 0, rank);
    ob_block right = ob_columns(is_wide ? work->u : work->v, 0, rank);
    ob_block c = ob_corner(work->c, rank, b.cols), x = ob_corner(b, right.rows, b.cols);
    if (rank == 0) {
        ob_clear(x);
        return;
    }
    ob_multiply(ob_one, ob_adjoint(left), ob_corner(b, left.rows, b.cols), ob_zero, c);
    for (int64_t j = 0; j < c.cols; j++) {
        for (int64_t i = 0; i < rank; i++) {
            lw_scalar entry = ob_get(c, i, j);
            double value = ob_get(work->e, i, 0).re;
            ob_set(c, i, j, (lw_scalar){entry.re / value, entry.im / value});
        }
    }
    ob_multiply(ob_one, right, c, ob_zero, x);
}

static int solve_gelsd(ob_work *work, ob_block b) {
    if (!can_use_gelsd(work)) {
        apply_pseudoinverse(work, b);
        return 0;
    }
    if (shortens_for_gelsd(work)) shorten(work, b);
    int info = call_gelsd(work);
    ob_shift(work->d, -work->shift);
    return info;
}

const ob_adapter ob_svd = {carve_svd, factor_svd, .parallel_share = OB_HALF_SERIAL,
                           .single_order = OB_MOST_JACOBI_COLUMNS};
const ob_adapter ob_gelsd = {carve_gelsd, factor_gelsd, solve_gelsd, OB_HALF_SERIAL,
                             .mixes_columns = true};
