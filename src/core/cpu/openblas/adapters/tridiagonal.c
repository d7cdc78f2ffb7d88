/* Tridiagonal systems. The diagonals are the columns of one matrix, to be screened together. */
#include "cpu/openblas/adapters.h"

enum { BELOW, ON, ABOVE, FILL_IN };

static void *diagonal(const ob_work *work, int which) { return ob_at(work->spare, 0, which); }

static void carve(ob_work *work, lw_arena *arena) {
    work->spare = ob_take(arena, work->dtype, work->n, FILL_IN + 1);
    work->pivots = lw_take(arena, (size_t)work->n, 1, sizeof(ob_int));
}

static int load(ob_work *work) {
    ob_block band = ob_columns(work->spare, 0, FILL_IN);
    ob_clear(ob_from(band, work->n - 1, 0));
    ob_copy(ob_part(band, 0, BELOW, work->n - 1, 1), ob_input(work, LW_SLOT_V));
    ob_copy(ob_part(band, 0, ON, work->n, 1), ob_input(work, LW_SLOT_A));
    ob_copy(ob_part(band, 0, ABOVE, work->n - 1, 1), ob_input(work, LW_SLOT_U));
    return ob_screen(work, band);
}

/* The kernel's rule: only rounding error is left of pivot i if it is so small beside the product
 * that was subtracted from it. */
static bool is_cancelled(const ob_work *work, int64_t i, double multiplier) {
    return ob_size_at(work->spare, i, ON) <
           2 * lw_epsilon(work->dtype) * multiplier * ob_size_at(work->spare, i - 1, ABOVE);
}

static int eliminate(ob_work *work) {
    int info =
        OB_CALL(work->dtype, OB_GTTRF, OB_INT(work->n), diagonal(work, BELOW), diagonal(work, ON),
                diagonal(work, ABOVE), diagonal(work, FILL_IN), work->pivots);
    for (int64_t i = 1; i < (info ? info : work->n); i++) {
        /* Any entry below would have taken the place of a zero. */
        if (is_cancelled(work, i, ob_size_at(work->spare, i - 1, BELOW)) &&
            work->pivots[i] == i + 1 && ob_size_at(work->spare, i, BELOW) == 0)
            return (int)i + 1;
    }
    return info;
}

static int factor(ob_work *work) {
    if (load(work)) return LW_NONFINITE;
    return ob_is_single_use(work) ? 0 : eliminate(work);
}

/* gtsv is quicker than its two halves, but keeps no multipliers. Their size is at most 2. */
static int solve_at_once(ob_work *work, ob_block b) {
    int info = OB_CALL(work->dtype, OB_GTSV, OB_INT(work->n), OB_INT(b.cols), diagonal(work, BELOW),
                       diagonal(work, ON), diagonal(work, ABOVE), OB_MATRIX(b));
    bool is_suspect = info != 0;
    for (int64_t i = 1; i < work->n && !is_suspect; i++)
        is_suspect = is_cancelled(work, i, 2);
    if (!is_suspect) return 0;
    load(work);
    int first = eliminate(work);
    return first ? first : info;
}

static int solve(ob_work *work, ob_block b) {
    if (ob_is_single_use(work)) return solve_at_once(work, b);
    return OB_CALL(work->dtype, OB_GTTRS, "N", OB_INT(work->n), OB_INT(b.cols),
                   diagonal(work, BELOW), diagonal(work, ON), diagonal(work, ABOVE),
                   diagonal(work, FILL_IN), work->pivots, OB_MATRIX(b));
}

const ob_adapter ob_gtsv = {carve, factor, solve, .parallel_share = 0};
