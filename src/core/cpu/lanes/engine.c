/* Takes a batch through the kernels a tile at a time: pack, factor, apply, unpack. */
#include <string.h>

#include "cpu/engines.h"
#include "group.h"

#define TILE_BYTES 8192 /* a tile stays in the first-level cache beside the caller's data */
#define MAX_TILE_ITEMS 128
#define MIN_PANEL_COLS 16
#define MAX_PANEL_COLS 64

typedef struct lane_job {
    lw_job job;
    const lw_kernels *kernels;
    lw_stages stages;
    lw_layout layout;
    int64_t panel_cols, shared_run;
} lane_job;

/* At the start of each thread's scratch, in front of the cells. */
typedef struct held_factors {
    int64_t run; /* whose factors every lane of a full tile holds, or -1 */
    bool has_failed;
} held_factors;

typedef struct span {
    int64_t first, count;
} span;

static char *cells_in(void *scratch) { return (char *)scratch + LW_ALIGNMENT; }

/* Spare lanes repeat the last matrix, so they do no harm and store nothing new. */
static void locate(const lw_problem *problem, const lw_view *view, span items, int lanes,
                   char **out) {
    int inner = problem->batch_rank - 1;
    int64_t stride = view->batch_strides[inner], length = problem->batch_shape[inner];
    for (int64_t i = 0; i < items.count;) {
        char *data = lw_item_data(problem, view, items.first + i);
        int64_t end =
            inner ? lw_min(items.count, i + length - (items.first + i) % length) : items.count;
        for (int64_t step = 0; i < end; i++, step += stride)
            out[i] = data + step;
    }
    for (int64_t i = items.count; i < lanes; i++)
        out[i] = out[items.count - 1];
}

/* Moves the inputs or the results of one stage; `column` is where a panel starts, or -1. */
static void move_operands(const lane_job *job, const lw_tile *tile, span items, bool results,
                          int64_t column) {
    const lw_problem *problem = tile->problem;
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
        if (view->is_result != results || lw_slot_is_panel(view->slot) != (column >= 0)) continue;
        if (view->rows == 0 || view->cols == 0) continue;
        lw_view panel;
        if (column >= 0 && tile->panel_cols < view->cols) {
            panel = *view;
            panel.data += column * view->col_stride;
            panel.cols = tile->panel_cols;
            view = &panel;
        }
        char *pointers[MAX_TILE_ITEMS];
        locate(problem, view, items, tile->groups * job->kernels->lanes, pointers);
        (results ? job->kernels->unpack : job->kernels->pack)(tile, view, pointers);
    }
}

static void void_failures(const lane_job *job, const lw_tile *tile, span items) {
    int lanes = job->kernels->lanes;
    bool is_double = lw_real_dtype(tile->problem->dtype) == LW_FLOAT64;
    for (int64_t i = 0; i < items.count; i++) {
        int64_t cell = i / lanes * job->layout.cells + job->layout.offsets[LW_SLOT_INFO];
        int64_t at = cell * lanes + i % lanes;
        int32_t info =
            is_double ? (int32_t)((int64_t *)tile->cells)[at] : ((int32_t *)tile->cells)[at];
        if (lw_voids_results(tile->problem, info)) lw_void_results(tile->problem, items.first + i);
    }
}

static int64_t shared_run_of(const lane_job *job, span items) {
    if (job->shared_run < job->job.grain || job->shared_run == 1) return -1;
    int64_t run = items.first / job->shared_run;
    return run == (items.first + items.count - 1) / job->shared_run ? run : -1;
}

static bool compute_tile(const lane_job *job, void *scratch, span items) {
    const lw_problem *problem = job->job.problem;
    int groups = ((int)items.count - 1) / job->kernels->lanes + 1;
    lw_tile tile = {problem, &job->layout, cells_in(scratch), groups, 0};
    held_factors *held = scratch;
    int64_t run = shared_run_of(job, items);
    if (run < 0 || run != held->run) {
        move_operands(job, &tile, items, false, -1);
        held->has_failed = job->stages.factor(&tile);
        held->run = items.count == job->job.grain ? run : -1;
    }
    for (int64_t column = 0; column < problem->sizes.nrhs; column += job->panel_cols) {
        tile.panel_cols = lw_min(job->panel_cols, problem->sizes.nrhs - column);
        move_operands(job, &tile, items, false, column);
        job->stages.apply(&tile);
        move_operands(job, &tile, items, true, column);
    }
    move_operands(job, &tile, items, true, -1);
    if (held->has_failed) void_failures(job, &tile, items);
    return held->has_failed;
}

static bool compute(const lw_job *job, void *scratch, int64_t begin, int64_t end) {
    bool has_failed = false;
    for (int64_t first = begin; first < end; first += job->grain)
        has_failed |= compute_tile((const lane_job *)job, scratch,
                                   (span){first, lw_min(job->grain, end - first)});
    return has_failed;
}

/* Kernels compute with the unused triangle, where stale subnormals would be slow. */
static void start(const lw_job *job, void *scratch) {
    ((held_factors *)scratch)->run = -1;
    if (job->problem->views[0].part != LW_PART_ALL)
        memset(cells_in(scratch), 0, job->scratch_bytes - LW_ALIGNMENT);
}

static lw_stages choose_stages(const lw_kernels *kernels, const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    bool has_all_vectors =
        lw_primitives[problem->primitive].slots[LW_SLOT_U][1] != 'k' || sizes.k == sizes.n;
    if (kernels->fixed && sizes.m == sizes.n && sizes.n <= LW_MAX_FIXED_SIZE && has_all_vectors &&
        kernels->fixed[problem->primitive][sizes.n].factor)
        return kernels->fixed[problem->primitive][sizes.n];
    return kernels->stages[problem->primitive];
}

static int run(lw_context *context, const lw_problem *problem, const lw_kernels *kernels,
               lw_path path) {
    lane_job job;
    job.kernels = kernels;
    job.stages = choose_stages(kernels, problem);
    job.shared_run = lw_shared_factor_run(problem);
    lw_sizes sizes = problem->sizes;
    job.panel_cols = sizes.nrhs =
        lw_min(sizes.nrhs, lw_min(lw_max(sizes.n, MIN_PANEL_COLS), MAX_PANEL_COLS));
    lw_lay_out(&job.layout, problem->primitive, sizes, lw_is_complex(problem->dtype));

    size_t cell_bytes = (size_t)(kernels->lanes * lw_itemsize(lw_real_dtype(problem->dtype)));
    size_t group_bytes = lw_bytes((size_t)job.layout.cells, cell_bytes);
    int64_t groups = 1;
    if (problem->count > kernels->lanes)
        groups = lw_max(1, lw_min((int64_t)(TILE_BYTES / group_bytes),
                                  lw_min(problem->count, MAX_TILE_ITEMS) / kernels->lanes));
    job.job = (lw_job){.problem = problem,
                       .path = path,
                       .grain = groups * kernels->lanes,
                       .nanoseconds = (20 + 0.5 * lw_item_work(problem)) / kernels->lanes,
                       .scratch_bytes = LW_ALIGNMENT + lw_bytes((size_t)groups, group_bytes),
                       .start = start,
                       .compute = compute};
    return lw_run_job(context, &job.job, lw_useful_threads(context, &job.job));
}

int lw_run_lanes(lw_context *context, const lw_problem *problem) {
    return run(context, problem, lw_kernels_for(problem->dtype, false), LW_KERNEL);
}

int lw_run_one_lane(lw_context *context, const lw_problem *problem, lw_path path) {
    return run(context, problem, lw_kernels_for(problem->dtype, true), path);
}
