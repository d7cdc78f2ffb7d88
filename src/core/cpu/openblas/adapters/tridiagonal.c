/* Tridiagonal systems. The diagonals are the columns of one matrix, to be screened together. */
#include "cpu/openblas/adapters.h"

enum { BELOW, ON, ABOVE, FILL_IN };

static void *diagonal(const ob_work *work, int which) { return ob_at(work->spare, 0, which); }

static void carve(ob_work *work, lw_arena *arena) {
    bool keeps_factors = !ob_is_single_use(work);
    work->spare = ob_take(arena, work->dtype, work->n, FILL_IN + keeps_factors);
    work->pivots = lw_take(arena, (size_t)work->n, keeps_factors, sizeof(ob_int));
}

static int factor(ob_work *work) {
    ob_block band = ob_columns(work->spare, 0, FILL_IN);
    ob_clear(ob_from(band, work->n - 1, 0));
    ob_copy(ob_part(band, 0, BELOW, work->n - 1, 1), ob_input(work, LW_SLOT_V));
    ob_copy(ob_part(band, 0, ON, work->n, 1), ob_input(work, LW_SLOT_A));
    ob_copy(ob_part(band, 0, ABOVE, work->n - 1, 1), ob_input(work, LW_SLOT_U));
    if (ob_screen(work, band)) return LW_NONFINITE;
    if (ob_is_single_use(work)) return 0;
    return OB_CALL(work->dtype, OB_GTTRF, OB_INT(work->n), diagonal(work, BELOW),
                   diagonal(work, ON), diagonal(work, ABOVE), diagonal(work, FILL_IN),
                   work->pivots);
}

static int solve(ob_work *work, ob_block b) {
    if (ob_is_single_use(work))
        return OB_CALL(work->dtype, OB_GTSV, OB_INT(work->n), OB_INT(b.cols), diagonal(work, BELOW),
                       diagonal(work, ON), diagonal(work, ABOVE), OB_MATRIX(b));
    return OB_CALL(work->dtype, OB_GTTRS, "N", OB_INT(work->n), OB_INT(b.cols),
                   diagonal(work, BELOW), diagonal(work, ON), diagonal(work, ABOVE),
                   diagonal(work, FILL_IN), work->pivots, OB_MATRIX(b));
}

const ob_adapter ob_gtsv = {carve, factor, solve, .parallel_share = 0};
