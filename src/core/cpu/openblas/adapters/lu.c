/* LU with partial pivoting, and what follows from it. */
#include <math.h>

#include "cpu/fast/narrow_panels.h"
#include "cpu/openblas/adapters.h"
#include "cpu/openblas/judgement.h"
#include "cpu/openblas/refinement.h"

static void take_pivots(ob_work *work, lw_arena *arena) {
    work->pivots = lw_take(arena, (size_t)work->p, 1, sizeof(ob_int));
}

static void carve_factors(ob_work *work, lw_arena *arena) {
    ob_place_in_result(work, arena, LW_SLOT_A, work->m, work->n, OB_BY_COLUMNS);
    take_pivots(work, arena);
    ob_take_review(work, arena);
    work->e = ob_take(arena, work->real_dtype, work->m, 1);
}

static void carve_gesv(ob_work *work, lw_arena *arena) {
    carve_factors(work, arena);
    ob_take_solver(work, arena);
    ob_take_refinement(work, arena, lw_has_panels(work->problem) ? work->panel_cols : work->n,
                       work->n);
}

static void carve_getrs(ob_work *work, lw_arena *arena) {
    ob_place_in_input(work, arena, LW_SLOT_A);
    take_pivots(work, arena);
    ob_take_solver(work, arena);
}

static void eliminate(ob_work *work, ob_routine routine) {
    OB_CALL(work->dtype, routine, OB_INT(work->m), OB_INT(work->n), OB_MATRIX(work->a),
            work->pivots);
}

/* Given a pivot near the subnormals, getrf leaves the column as it was, without even a swap, and
 * the panels multiply it by an infinite reciprocal. */
static bool has_undivided_column(ob_block a) {
    ob_range normal = ob_is_single(a.dtype) ? (ob_range){-124, 127} : (ob_range){-1020, 1023};
    for (int64_t j = 0; j < lw_min(a.rows, a.cols); j++)
        if (ob_find_shift(ob_part(a, j, j, a.rows - j, 1), normal) != 0) return true;
    return false;
}

/* Factors A, which has been loaded and, if that is noted, balanced. */
static int factor_loaded(ob_work *work) {
    if (ob_lu_suits_panels(work->a))
        ob_lu_by_panels(work->a, work->pivots);
    else
        eliminate(work, OB_GETRF);
    int info = ob_check_diagonal(work);
    if (!work->has_extreme_pivot || !has_undivided_column(work->a)) return info;

    ob_load_and_screen(work);
    if (work->is_balanced) work->arithmetic->scale_rows(work->a, work->e.data);
    eliminate(work, OB_GETRF2);
    return ob_check_diagonal(work);
}

/* Balancing takes as long as the elimination here, so it waits for a small pivot. */
static int factor_as(ob_work *work, lw_factors kind) {
    work->is_balanced = false;
    if (ob_load_and_screen(work)) return LW_NONFINITE;
    work->arithmetic->find_row_peaks(work->a, work->e.data);
    ob_span peaks = ob_find_span(ob_corner(work->e, work->m, 1));
    int info = factor_loaded(work);
    /* Entries grow in an elimination, though seldom by more than this root. */
    double suspect = LW_SUSPECT_RATIO(ob_is_single(work->dtype)) * sqrt((double)work->p);
    if (work->smallest_pivot > suspect * peaks.largest &&
        !(LW_IS_PROBED(kind, work->n) && ob_may_hide_dependence(work, work->a, -1)))
        return info;

    if (kind == LW_LU_FACTORS && peaks.largest > peaks.smallest * (2 << LW_LIKE_ROWS)) {
        ob_load_and_screen(work);
        work->is_balanced = ob_balance_rows(work);
        info = factor_loaded(work);
    }
    return info ? info : ob_find_lost_pivot(work, kind, work->a);
}

static int factor(ob_work *work) { return factor_as(work, LW_LU_FACTORS); }

static int factor_getrf(ob_work *work) {
    int info = factor_as(work, LW_RETURNED_LU_FACTORS);
    if (info > 0) ob_set(work->a, info - 1, info - 1, ob_zero);
    if (info < 0 || work->shift == 0) return info;
    ob_shift_upper(work->a, 0, -work->shift);
    /* Scaling back can round a pivot to zero. */
    return ob_check_diagonal(work);
}

static bool has_pivots(const ob_work *work) { return !ob_has_option(work, LW_OPTION_NO_PIVOT); }

static int load_factors(ob_work *work) {
    if (has_pivots(work) && ob_load_pivots(work)) return LW_BAD_INDEX;
    ob_load(work, LW_SLOT_A);
    return ob_check_diagonal(work);
}

static ob_triangle lower_factor(ob_block a) { return (ob_triangle){a, .is_unit = true}; }
static ob_triangle upper_factor(ob_block a) { return (ob_triangle){a, .is_upper = true}; }

static int solve(ob_work *work, ob_block b) {
    ob_triangle l = lower_factor(work->a), u = upper_factor(work->a);
    if (ob_has_option(work, LW_OPTION_TRANSPOSE)) {
        ob_solve_triangle(work, ob_transposed_triangle(u), b);
        ob_solve_triangle(work, ob_transposed_triangle(l), b);
        if (has_pivots(work)) work->arithmetic->swap_rows(b, work->pivots, true);
    } else {
        if (has_pivots(work)) work->arithmetic->swap_rows(b, work->pivots, false);
        ob_solve_triangle(work, l, b);
        ob_solve_triangle(work, u, b);
    }
    return 0;
}

static ob_block load_strip(const ob_work *work, ob_block room, int64_t first, int64_t *top) {
    *top = 0;
    ob_load_columns(work, LW_SLOT_A, room, first);
    return room;
}

static int solve_gesv(ob_work *work, ob_block b) {
    return ob_solve_and_refine(work, &(ob_refiner){load_strip, solve}, b);
}

/* ---- Inverses ---- */

static void carve_inv(ob_work *work, lw_arena *arena) {
    carve_gesv(work, arena);
    ob_place_in_result(work, arena, LW_SLOT_U, work->n, work->n, OB_BY_ROWS);
}

static void carve_getri(ob_work *work, lw_arena *arena) {
    carve_getrs(work, arena);
    ob_place_in_result(work, arena, LW_SLOT_U, work->n, work->n, OB_BY_ROWS);
}

/* U^-1 L^-1 P by substitution, which keeps A X - I small. Leaving P to the end lets the solve with
 * L skip the zeros of the identity, so that this costs little more than getri. */
static int invert(ob_work *work) {
    ob_block x = work->u;
    ob_set_identity(x);
    int64_t step = (work->n / 4 + 16) & -16;
    for (int64_t j = 0; j < work->n; j += step)
        ob_solve_triangle(work, lower_factor(ob_from(work->a, j, j)),
                          ob_part(x, j, j, work->n - j, lw_min(step, work->n - j)));
    ob_solve_triangle(work, upper_factor(work->a), x);
    if (has_pivots(work)) work->arithmetic->swap_rows(ob_transposed(x), work->pivots, true);
    return 0;
}

static int factor_inv(ob_work *work) {
    int info = factor(work);
    if (info) return info;
    if (work->is_balanced) {
        ob_set_identity(work->u);
        solve_gesv(work, work->u);
        work->arithmetic->scale_rows(ob_transposed(work->u), work->e.data);
    } else {
        invert(work);
    }
    ob_shift(work->u, work->shift);
    return 0;
}

static int factor_getri(ob_work *work) {
    int info = load_factors(work);
    return info ? info : invert(work);
}

/* ---- Determinants ---- */

static void carve_det(ob_work *work, lw_arena *arena) {
    carve_factors(work, arena);
    work->tau = ob_take(arena, work->dtype, 1, 1);
    work->d = ob_take(arena, work->real_dtype, 1, 1);
}

static int factor_det(ob_work *work) {
    int info = factor(work), sign = info == 0;
    if (info < 0) return info;
    int64_t exponent = -work->n * work->shift;
    for (int64_t i = 0; i < work->n; i++) {
        if (work->pivots[i] != i + 1) sign = -sign;
        if (work->is_balanced) exponent -= ilogb(ob_get(work->e, i, 0).re);
    }
    ob_multiply_pivots(work, sign, exponent);
    return 0;
}

/* OpenBLAS's threaded LU gains nothing up to here, and can lose a quarter. */
enum { SERIAL_ORDER = 384 };

const ob_adapter ob_getrf = {carve_factors, factor_getrf, .parallel_share = OB_PARTLY_SERIAL,
                             .serial_order = SERIAL_ORDER};
const ob_adapter ob_getrs = {carve_getrs, load_factors, solve,
                             .parallel_share = OB_MOSTLY_PRODUCTS};
const ob_adapter ob_gesv = {carve_gesv, factor, solve_gesv, .parallel_share = OB_PARTLY_SERIAL,
                            .serial_order = SERIAL_ORDER};
const ob_adapter ob_getri = {carve_getri, factor_getri, .parallel_share = OB_MOSTLY_PRODUCTS};
const ob_adapter ob_inv = {carve_inv, factor_inv, .parallel_share = OB_MOSTLY_PRODUCTS};
const ob_adapter ob_det = {carve_det, factor_det, .parallel_share = OB_PARTLY_SERIAL,
                           .serial_order = SERIAL_ORDER};
const ob_adapter ob_slogdet = {carve_det, factor_det, .parallel_share = OB_PARTLY_SERIAL,
                               .serial_order = SERIAL_ORDER};
