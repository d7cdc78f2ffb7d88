#include "adapters.h"
#include "cuda/thresholds.h"

bool lw_factors_by_panels(const lw_chunk *chunk) {
    return chunk->problem->sizes.m <=
           LW_VENDOR_LONE_PANEL_ROWS + (chunk->count - 1) * LW_VENDOR_FURTHER_PANEL_ROWS;
}

bool lw_factor_next_panel(lw_chunk *chunk, const lw_helper *factorer, lw_panel *panel) {
    panel->first += panel->width;
    int64_t rows = panel->a.rows - panel->first, left = lw_min(rows, panel->a.cols - panel->first);
    if (left <= 0 || chunk->error) return false;
    /* A narrower panel in shared memory beats a wider one outside it. */
    int64_t width = lw_min(LW_VENDOR_PANEL_COLS, LW_WIDEST_PANEL);
    while (width > LW_VENDOR_LEAST_PANEL_COLS && !lw_shared_bytes_for(chunk, rows * width))
        width /= 2;
    panel->width = (int32_t)lw_min(width, left);
    size_t shared_bytes = lw_shared_bytes_for(chunk, rows * panel->width);
    panel->is_staged = shared_bytes > 0;
    lw_launch_sharing(chunk, factorer, chunk->dtype, chunk->count, shared_bytes, panel);
    return true;
}
