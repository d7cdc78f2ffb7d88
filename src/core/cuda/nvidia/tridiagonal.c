/* Long tridiagonal systems, one at a time. */
#include "adapters.h"

/* cuSPARSE puts right-hand sides on an axis of the grid. */
#define MOST_COLS 32768

static const lw_helper band_loader = {"cuda/large/tridiagonal.cu", "load_bands"};
static const lw_helper residual_measurer = {"cuda/large/tridiagonal.cu", "measure_residuals"};
static const lw_helper column_reviewer = {"cuda/large/tridiagonal.cu", "review_columns"};

#define BANDS(bands, f)                                                                            \
    lw_address(bands, f), (char *)lw_address(bands, f) + (bands).col_stride,                       \
        (char *)lw_address(bands, f) + 2 * (bands).col_stride

static void solve(lw_chunk *chunk, lw_stack bands, lw_stack x) {
    int n = (int)x.rows;
    lw_handles *handles = chunk->handles;
    if (chunk->error || !lw_note(chunk, lw_open_sparse(chunk->call, handles))) return;
    /* cuSPARSE takes no shorter system; the review solves those. */
    for (int64_t first = 0; first < x.cols && n >= 3; first += MOST_COLS) {
        lw_stack part = lw_block(x, 0, first, n, lw_min(x.cols - first, MOST_COLS));
        if (chunk->is_measuring)
            lw_reserve(chunk, lw_cusparse.gtsv_size[chunk->dtype](
                                  handles->sparse, n, (int)part.cols, BANDS(bands, 0),
                                  lw_address(part, 0), n, &chunk->asked.bytes));
        for (int64_t f = 0; f < chunk->count && lw_is_queueing(chunk); f++) {
            lw_enum status =
                lw_cusparse.gtsv[chunk->dtype](handles->sparse, n, (int)part.cols, BANDS(bands, f),
                                               lw_address(part, f), n, chunk->scratch);
            lw_note(chunk, lw_nvidia_check(&lw_cusparse_library, status, chunk->call->name));
        }
    }
}

void lw_queue_gtsv(lw_chunk *chunk) {
    int64_t n = chunk->problem->sizes.n;
    lw_tridiagonal t = {lw_input_stack(chunk, LW_SLOT_V), lw_input_stack(chunk, LW_SLOT_A),
                        lw_input_stack(chunk, LW_SLOT_U),
                        .pivots = !lw_has_option(chunk, LW_OPTION_NO_PIVOT),
                        .stretches = (uint32_t)lw_ceil_div(n, LW_STRETCH_ROWS)};
    t.bands = lw_take_stack(chunk, chunk->dtype, n, 3);
    t.factors = lw_take_stack(chunk, chunk->dtype, n, 5);
    t.peaks = lw_take_zeros(chunk, 1);
    t.needs_elimination = lw_take_zeros(chunk, 1);
    t.info = lw_chunk_info(chunk);
    while (lw_next_panel(chunk)) {
        int64_t cols = chunk->panel.cols;
        t.b = lw_input_panel(chunk, LW_SLOT_B);
        lw_stack both = lw_take_stack(chunk, chunk->dtype, n, cols + 1);
        t.x = lw_block(both, 0, 0, n, cols), t.probe = lw_block(both, 0, cols, n, 1);
        lw_move_numbers(chunk, (lw_move){t.b, .to = t.x});
        lw_launch_helper(chunk, &band_loader, chunk->dtype, chunk->count * t.stretches, &t);
        t.scales = lw_take_stack(chunk, lw_real_dtype(chunk->dtype), cols + 1, 1);
        t.b_peaks = lw_take_zeros(chunk, cols);
        t.x_peaks = lw_take_zeros(chunk, cols);
        t.residual_peaks = lw_take_zeros(chunk, cols);
        t.probe_peaks = lw_take_zeros(chunk, 1);
        solve(chunk, t.bands, both);
        lw_launch_helper(chunk, &residual_measurer, chunk->dtype, chunk->count * cols * t.stretches,
                         &t);
        lw_launch_helper(chunk, &column_reviewer, chunk->dtype, chunk->count, &t);
        lw_store_panel(chunk, LW_SLOT_B, (lw_move){.from = t.x});
    }
}
