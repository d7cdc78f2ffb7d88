/* QR with column pivoting, which NVIDIA lacks. Unlike the small-matrix kernel, this spreads each
 * step over the whole device. */
#include "adapters.h"

static const lw_helper updater = {"cuda/large/pivoted_qr.cu", "update_columns"};
static const lw_helper pivot_taker = {"cuda/large/pivoted_qr.cu", "take_pivot"};

void lw_queue_geqp3(lw_chunk *chunk) {
    int64_t m = chunk->problem->sizes.m, n = chunk->problem->sizes.n;
    lw_move load = {.from = lw_input_stack(chunk, LW_SLOT_A)};
    lw_pivoting p = {.scaling = lw_add_scaling(chunk, &load, LW_BY_COLUMN, LW_TO_ONE)};
    p.a = lw_load_screened(chunk, load);
    p.tau = lw_take_stack(chunk, chunk->dtype, lw_min(m, n), 1);
    p.fixed = lw_input_stack(chunk, LW_SLOT_PIV);
    p.keys = lw_take_each(chunk, n, sizeof *p.keys);
    lw_stack order = lw_take_stack(chunk, LW_INT32, n, 1);
    p.order = lw_address(order, 0);

    int64_t steps = chunk->is_measuring ? 1 : p.fixed.rows ? n : p.tau.rows;
    for (p.step = -1; p.step < steps; p.step++) {
        if (p.step >= 0) lw_launch_helper(chunk, &pivot_taker, chunk->dtype, chunk->count, &p);
        if (p.step < m)
            lw_launch_helper(chunk, &updater, chunk->dtype, chunk->count * (n - p.step - 1), &p);
    }
    lw_store(
        chunk, LW_SLOT_A,
        (lw_move){p.a, .scalings = {lw_undone(p.scaling)}, .scaled_region = LW_UPPER_TRIANGLE});
    lw_store(chunk, LW_SLOT_PIV, (lw_move){.from = order});
    lw_store(chunk, LW_SLOT_TAU, (lw_move){.from = p.tau});
}
