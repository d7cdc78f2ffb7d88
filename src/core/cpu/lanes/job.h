/* What the three ways through the lanes share: engine.c, ported.c and columns.c. */
#pragma once

#include "cpu/engines.h"
#include "group.h"

#define MIN_PANEL_COLS 16
#define NO_PANEL -1

typedef struct lane_job {
    lw_job job;
    const lw_kernels *kernels;
    const lw_stages *stages;
    lw_ported_kernel *fixed;
    lw_layout layout;
    int64_t cell_bytes, shared_run;
    size_t spare_offset; /* from the cells to a group for the inputs of refinement, or 0 */
} lane_job;

/* At the start of each thread's scratch, in front of the cells. */
typedef struct held_factors {
    int64_t run; /* of matrices whose factors every lane of the tile holds, or -1 */
    bool has_failed;
} held_factors;

typedef struct span {
    int64_t first, count;
} span;

void lw_move_operand(const lane_job *job, const lw_tile *tile, span items, const lw_view *view);

/* Moves the inputs or the results of the panel that starts at `column`, or all the others. */
void lw_move_operands(const lane_job *job, const lw_tile *tile, span items, bool results,
                      int64_t column);

static inline lw_tile lw_spare_tile(const lane_job *job, lw_tile tile) {
    tile.cells = (char *)tile.cells + job->spare_offset;
    tile.groups = 1;
    return tile;
}

void lw_void_failures(const lane_job *job, const lw_tile *tile, span items);

/* Null if no kernel of fixed size suits the problem. */
lw_ported_kernel *lw_choose_fixed(const lane_job *job, const lw_problem *problem);

/* Tells whether any matrix failed. */
bool lw_run_fixed(const lane_job *job, lw_tile *tile, span items);

/* The `compute` of a job whose pieces are blocks of one matrix's right-hand sides. */
bool lw_compute_columns(const lw_job *job, void *scratch, int64_t begin, int64_t end);
