/* Wide bands, in LAPACK's storage: a column of A holds a column of the band, from the top. */
#include <math.h>

#include "cpu/openblas/adapters.h"
#include "cpu/openblas/judgement.h"
#include "cpu/openblas/refinement.h"

static ob_block upside_down(ob_block a) {
    a.data = ob_at(a, a.rows - 1, 0);
    a.row_stride = -a.row_stride;
    return a;
}

/* The square matrix whose diagonal is row `middle` of A. */
static ob_block as_square(const ob_work *work, int64_t middle) {
    ob_block square = ob_part(work->a, middle, 0, work->n, work->n);
    square.col_stride -= square.row_stride;
    return square;
}

/* Fills the last rows of A, and clears what is not an entry of the matrix. */
static void load_band(ob_work *work, ob_block given, int64_t middle) {
    ob_block a = work->a;
    int64_t room = a.rows - given.rows;
    ob_copy(ob_from(a, room, 0), given);
    for (int64_t j = 0; j < a.cols; j++) {
        int64_t above = lw_max(room, middle - j), end = middle + work->n - j;
        if (above > 0) ob_clear(ob_part(a, 0, j, above, 1));
        if (end < a.rows) ob_clear(ob_part(a, end, j, a.rows - end, 1));
    }
}

/* ---- LU ---- */

static int64_t below(const ob_work *work) { return work->problem->parameters.integers[LW_KL]; }
static int64_t above(const ob_work *work) { return work->problem->parameters.integers[LW_KU]; }

static void carve_gbsv(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->k, work->n);
    work->d = ob_take(arena, work->real_dtype, work->n, 1);
    work->e = ob_take(arena, work->real_dtype, lw_max(work->n, work->k), 1);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
    ob_take_band_review(work, arena);
    ob_take_refinement(work, arena, work->panel_cols, below(work) + above(work));
}

/* gbtrf multiplies by the reciprocals of its pivots. Scaling a column keeps those in range and
 * changes no choice. The factors go to D. */
static void scale_extreme_columns(ob_work *work) {
    ob_range range = ob_wide_range(work->dtype);
    work->has_extreme_pivot = !ob_has_ordinary_columns(&work->a, range);
    for (int64_t j = 0; work->has_extreme_pivot && j < work->n; j++) {
        int shift = ob_find_shift(ob_columns(work->a, j, 1), range);
        ob_shift(ob_columns(work->a, j, 1), shift);
        ob_set(work->d, j, 0, ob_one);
        ob_shift(ob_part(work->d, j, 0, 1, 1), shift);
    }
}

static ob_block general_band(const ob_work *work) {
    return as_square(work, below(work) + above(work));
}

static ob_block given_band(const ob_work *work) {
    return upside_down(ob_transposed(ob_input(work, LW_SLOT_A)));
}

static int load_general_band(ob_work *work) {
    load_band(work, given_band(work), below(work) + above(work));
    return ob_screen(work, work->a);
}

/* Notes the smallest pivot. One that is subnormal even so counts as zero. */
static int eliminate(ob_work *work) {
    scale_extreme_columns(work);
    OB_CALL(work->dtype, OB_GBTRF, OB_INT(work->n), OB_INT(work->n), OB_INT(below(work)),
            OB_INT(above(work)), OB_MATRIX(work->a), work->pivots);
    ob_block square = general_band(work);
    work->smallest_pivot = INFINITY;
    for (int64_t k = 0; k < work->n; k++) {
        double size = ob_size_at(square, k, k);
        if (size < work->smallest_pivot) work->smallest_pivot = size;
        if (size < (ob_is_single(work->dtype) ? FLT_MIN : DBL_MIN)) return (int)k + 1;
    }
    return 0;
}

/* As for a dense matrix, balancing and judging wait for a small pivot. */
static int factor_gbsv(ob_work *work) {
    work->is_balanced = false;
    if (load_general_band(work)) return LW_NONFINITE;
    work->arithmetic->find_row_peaks(work->a, work->e.data);
    double largest = ob_find_span(ob_corner(work->e, work->k, 1)).largest;
    int info = eliminate(work);
    /* Only the kernel's elimination clears what rounding leaves of a dependent row. */
    if (info == 0 && ob_may_hide_dependence(work, general_band(work), below(work) + above(work)))
        return OB_NEEDS_KERNEL;
    double suspect = LW_SUSPECT_RATIO(ob_is_single(work->dtype)) * sqrt((double)work->k);
    if (info == 0 && work->smallest_pivot > suspect * largest) return 0;

    load_general_band(work);
    work->is_balanced = ob_balance_band(work, general_band(work), below(work), above(work));
    info = eliminate(work);
    return info ? info
                : ob_find_singular_band_pivot(work, general_band(work), below(work),
                                              below(work) + above(work));
}

static int substitute(ob_work *work, ob_block b) {
    OB_CALL(work->dtype, OB_GBTRS, "N", OB_INT(work->n), OB_INT(below(work)), OB_INT(above(work)),
            OB_INT(b.cols), OB_MATRIX(work->a), work->pivots, OB_MATRIX(b));
    if (work->has_extreme_pivot) work->arithmetic->scale_rows(b, work->d.data);
    return 0;
}

static ob_block load_strip(const ob_work *work, ob_block room, int64_t first, int64_t *top) {
    *top = lw_max(first - above(work), 0);
    room.rows = lw_min(first + room.cols + below(work), work->n) - *top;
    ob_clear(room);
    for (int64_t j = first; j < first + room.cols; j++) {
        int64_t begin = lw_max(j - above(work), 0), end = lw_min(j + below(work) + 1, work->n);
        ob_copy(ob_part(room, begin - *top, j - first, end - begin, 1),
                ob_from(given_band(work), above(work) + begin - j, j));
    }
    return room;
}

static int solve_gbsv(ob_work *work, ob_block b) {
    return ob_solve_and_refine(work, &(ob_refiner){load_strip, substitute}, b);
}

/* ---- Cholesky ---- */

static bool is_upper(const ob_work *work) { return ob_has_option(work, LW_OPTION_UPPER); }

static void carve_pbsv(ob_work *work, lw_arena *arena) {
    work->a = ob_take(arena, work->dtype, work->k, work->n);
    work->tau = ob_take(arena, work->dtype, work->n, 1);
}

static int factor_pbsv(ob_work *work) {
    int64_t width = work->k - 1, middle = is_upper(work) ? width : 0;
    ob_block given = ob_transposed(ob_input(work, LW_SLOT_A)), square = as_square(work, middle);
    load_band(work, is_upper(work) ? ob_conjugate(upside_down(given)) : given, middle);
    if (work->is_complex) ob_clear(ob_component(ob_diagonal(square), 1));
    if (ob_screen(work, work->a)) return LW_NONFINITE;
    ob_copy(work->tau, ob_diagonal(square));
    int info = OB_CALL(work->dtype, OB_PBTRF, is_upper(work) ? "U" : "L", OB_INT(work->n),
                       OB_INT(width), OB_MATRIX(work->a));
    if (info != 0) return info;
    return ob_find_indefinite_minor(work, is_upper(work) ? ob_transposed(square) : square, width);
}

static int solve_pbsv(ob_work *work, ob_block b) {
    return OB_CALL(work->dtype, OB_PBTRS, is_upper(work) ? "U" : "L", OB_INT(work->n),
                   OB_INT(work->k - 1), OB_INT(b.cols), OB_MATRIX(work->a), OB_MATRIX(b));
}

const ob_adapter ob_gbsv = {carve_gbsv, factor_gbsv, solve_gbsv, .parallel_share = 0,
                            .may_need_kernel = true};
const ob_adapter ob_pbsv = {carve_pbsv, factor_pbsv, solve_pbsv, .parallel_share = 0};
