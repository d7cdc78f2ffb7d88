/* One matrix against many right-hand sides: every lane holds its factors, and takes other columns.
 */
#include "job.h"

/* Lane l takes the columns first + l, first + l + lanes and so on, or if it is spare, the last. */
static void move_columns(const lane_job *job, const lw_tile *tile, int64_t item, span columns,
                         bool results) {
    const lw_problem *problem = tile->problem;
    int lanes = job->kernels->lanes;
    FOR_VIEWS (view, problem) {
        if (view->is_result != results || !lw_slot_is_panel(view->slot)) continue;
        char *data = lw_item_data(problem, view, item), *starts[LW_MOST_LANES];
        for (int lane = 0; lane < lanes; lane++)
            starts[lane] =
                data + (columns.first + lw_min(lane, columns.count - 1)) * view->col_stride;
        lw_view panel = *view;
        panel.cols = tile->panel_cols;
        panel.col_stride *= lanes;
        (results ? job->kernels->unpack : job->kernels->pack)(tile, &panel, starts);
    }
}

static void solve_columns(const lane_job *job, lw_tile *tile, int64_t item, span columns) {
    if (columns.count == 0) return;
    tile->panel_cols = lw_ceil_div(columns.count, job->kernels->lanes);
    move_columns(job, tile, item, columns, false);
    job->stages->apply(tile);
    if (job->spare_offset && job->kernels->needs_refinement(tile, 0)) {
        lw_tile given = lw_spare_tile(job, *tile);
        lw_move_operands(job, &given, (span){item, 1}, false, NO_PANEL);
        move_columns(job, &given, item, columns, false);
        job->kernels->refine(tile, 0, &given);
    }
    move_columns(job, tile, item, columns, true);
}

/* The first piece of a matrix writes its other results, and if it failed, all of them. */
bool lw_compute_columns(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    const lane_job *job = (const lane_job *)base;
    lw_tile tile = {base->problem, &job->layout, (char *)scratch + LW_ALIGNMENT, 1, 0};
    held_factors *held = scratch;
    int64_t lanes = job->kernels->lanes, block = job->layout.cols[LW_SLOT_B] * lanes;
    bool has_failed = false;
    for (int64_t piece = begin; piece < end; piece++) {
        span matrix = {piece / base->pieces, 1};
        if (held->run != matrix.first) {
            lw_move_operands(job, &tile, matrix, false, NO_PANEL);
            *held = (held_factors){matrix.first, job->stages->factor(&tile)};
        }
        int64_t first = piece % base->pieces * block;
        if (first == 0) {
            lw_move_operands(job, &tile, matrix, true, NO_PANEL);
            if (held->has_failed) lw_void_failures(job, &tile, matrix);
        }
        has_failed |= held->has_failed;
        if (held->has_failed) continue;
        int64_t count = lw_min(block, base->problem->sizes.nrhs - first), rest = count % lanes;
        solve_columns(job, &tile, matrix.first, (span){first, count - rest});
        solve_columns(job, &tile, matrix.first, (span){first + count - rest, rest});
    }
    return has_failed;
}
