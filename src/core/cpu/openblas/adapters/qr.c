/* QR factorizations, their Q, and least squares of full rank. */
#include "cpu/openblas/adapters.h"
#include "cpu/openblas/judgement.h"
#include "cpu/openblas/reflectors.h"

static void take_factors(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->m, work->n);
    work->tau = ob_take(arena, work->dtype, work->p, 1);
}

static void carve_geqrf(ob_work *work, lw_arena *arena) {
    take_factors(work, arena);
    ob_take_reflectors(work, arena, lw_max(work->n, work->k));
}

static int factor_geqrf(ob_work *work) {
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    ob_factor_qr(work, work->a, work->tau);
    ob_shift_upper(work->a, 0, -work->shift);
    return 0;
}

static void carve_qr(ob_work *work, lw_arena *arena) {
    carve_geqrf(work, arena);
    ob_place_in_result(work, arena, LW_SLOT_U, work->m, work->k, OB_EITHER_WAY);
}

static int factor_qr(ob_work *work) {
    if (factor_geqrf(work)) return LW_NONFINITE;
    if (work->k > 0) {
        ob_set_identity(work->u);
        ob_form_q(work, work->a, work->tau, work->u);
    }
    ob_block r = ob_corner(work->a, lw_result(work->problem, LW_SLOT_A)->rows, work->n);
    ob_clear_above_diagonal(ob_transposed(r));
    return 0;
}

/* ---- Column pivoting ---- */

static int call_geqp3(ob_work *work) {
    return OB_CALL(work->dtype, OB_GEQP3, OB_INT(work->m), OB_INT(work->n), OB_MATRIX(work->a),
                   work->pivots, work->tau.data, OB_SPACE(work), OB_REAL_SPACE(work));
}

static void carve_geqp3(ob_work *work, lw_arena *arena) {
    take_factors(work, arena);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
    ob_query_space(work, arena, call_geqp3);
    work->real_space_length = work->is_complex ? (int64_t)lw_bytes((size_t)work->n, 2) : 0;
    ob_take_space(work, arena);
}

static int factor_geqp3(ob_work *work) {
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    /* geqp3 always reads the pivots, as flags for the columns to put in front. */
    if (ob_has_option(work, LW_OPTION_FIXED_COLUMNS))
        ob_load_pivots(work);
    else
        for (int64_t j = 0; j < work->n; j++)
            work->pivots[j] = 0;
    int info = call_geqp3(work);
    ob_shift_upper(work->a, 0, -work->shift);
    return info;
}

/* ---- Q from given factors ---- */

static void carve_orgqr(ob_work *work, lw_arena *arena) {
    work->tau = ob_take(arena, work->dtype, work->n, 1);
    ob_place_in_result(work, arena, LW_SLOT_U, work->m, work->n, OB_EITHER_WAY);
    ob_take_reflectors(work, arena, work->n);
}

static int factor_orgqr(ob_work *work) {
    ob_load(work, LW_SLOT_TAU);
    ob_set_identity(work->u);
    ob_form_q(work, ob_input(work, LW_SLOT_A), work->tau, work->u);
    return 0;
}

/* Too few to repay merging the reflectors. orm2r writes to them, so it needs a private copy. */
static bool has_few_columns(const ob_work *work) { return work->panel_cols < 4; }

static void apply_q(ob_work *work, ob_block factors, bool adjoint, ob_block b) {
    if (!has_few_columns(work)) {
        ob_apply_q(work, factors, work->tau, adjoint, b);
        return;
    }
    const char *trans = !adjoint ? "N" : work->is_complex ? "C" : "T";
    double space[2 * 4];
    OB_CALL(work->dtype, OB_ORM2R, "L", trans, OB_INT(b.rows), OB_INT(b.cols), OB_INT(work->p),
            OB_MATRIX(work->a), work->tau.data, OB_MATRIX(b), space);
}

static void carve_ormqr(ob_work *work, lw_arena *arena) {
    work->tau = ob_take(arena, work->dtype, work->p, 1);
    if (has_few_columns(work))
        work->a = ob_take(arena, work->dtype, work->m, work->p);
    else
        ob_take_reflectors(work, arena, work->panel_cols);
}

static int load_reflectors(ob_work *work) {
    ob_load(work, LW_SLOT_TAU);
    if (has_few_columns(work)) ob_copy_lower(work->a, ob_input(work, LW_SLOT_A));
    return 0;
}

static int apply_ormqr(ob_work *work, ob_block b) {
    apply_q(work, ob_input(work, LW_SLOT_A), ob_has_option(work, LW_OPTION_ADJOINT), b);
    return 0;
}

/* ---- Least squares. LAPACK's gels scales all the right-hand sides together. ---- */

static void carve_gels(ob_work *work, lw_arena *arena) {
    take_factors(work, arena);
    ob_take_reflectors(work, arena, lw_max(work->n, work->panel_cols));
    ob_take_solver(work, arena);
    ob_take_review(work, arena);
    work->e = ob_take(arena, work->real_dtype, work->m, 1);
    work->pivots = lw_take(arena, (size_t)work->m, 1, sizeof(ob_int));
}

/* A reflector wipes out its top row if a far heavier one lies below. An elimination finds the order
 * in which none does. Returns whether that was needed. */
static bool put_heavy_rows_first(ob_work *work) {
    work->arithmetic->find_row_peaks(work->a, work->e.data);
    double lightest = ob_find_span(ob_corner(work->e, work->n, 1)).smallest;
    if (ob_find_span(work->e).largest < lightest * LW_HEAVY_ROW) return false;

    for (int64_t i = work->n; i < work->m; i++)
        work->pivots[i] = (ob_int)i + 1;
    OB_CALL(work->dtype, OB_GETRF2, OB_INT(work->m), OB_INT(work->n), OB_MATRIX(work->a),
            work->pivots);
    ob_load_and_screen(work);
    work->arithmetic->swap_rows(work->a, work->pivots, false);
    return true;
}

static int factor_gels(ob_work *work) {
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    work->has_swapped_rows = put_heavy_rows_first(work);
    ob_factor_qr(work, work->a, work->tau);
    int first_zero = ob_check_diagonal(work);
    return first_zero ? first_zero : ob_find_lost_pivot(work, LW_QR_FACTORS, work->a);
}

static int solve_gels(ob_work *work, ob_block b) {
    ob_triangle r = {ob_corner(work->a, work->n, work->n), .is_upper = true};
    ob_block top = ob_corner(b, work->n, b.cols);
    if (ob_has_option(work, LW_OPTION_WIDE)) {
        ob_solve_triangle(work, ob_adjoint_triangle(r), top);
        ob_clear(ob_from(b, work->n, 0));
        apply_q(work, work->a, false, b);
        if (work->has_swapped_rows) work->arithmetic->swap_rows(b, work->pivots, true);
    } else {
        if (work->has_swapped_rows) work->arithmetic->swap_rows(b, work->pivots, false);
        apply_q(work, work->a, true, b);
        ob_solve_triangle(work, r, top);
    }
    return 0;
}

const ob_adapter ob_geqrf = {carve_geqrf, factor_geqrf, .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_qr = {carve_qr, factor_qr, .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_geqp3 = {carve_geqp3, factor_geqp3, .parallel_share = OB_HALF_SERIAL};
const ob_adapter ob_orgqr = {carve_orgqr, factor_orgqr, .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_ormqr = {carve_ormqr, load_reflectors, apply_ormqr,
                             .parallel_share = OB_PARTLY_SERIAL};
const ob_adapter ob_gels = {carve_gels, factor_gels, solve_gels,
                            .parallel_share = OB_PARTLY_SERIAL};
