/* Takes a batch through the kernels a tile at a time: pack, factor, apply, unpack. */
#include <string.h>

#include "cpu/engines.h"
#include "cpu/thresholds.h"
#include "job.h"

#define TILE_BYTES 16384 /* a tile stays in the first-level cache beside the caller's data */
#define MAX_TILE_ITEMS 256
#define MAX_PANEL_COLS 64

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

void lw_move_operand(const lane_job *job, const lw_tile *tile, span items, const lw_view *view) {
    if (view->rows == 0 || view->cols == 0) return;
    char *pointers[MAX_TILE_ITEMS];
    locate(tile->problem, view, items, tile->groups * job->kernels->lanes, pointers);
    lw_tile later;
    if (lw_takes_subset(tile->problem, view)) {
        int64_t cells = lw_first_wanted(tile->problem) << lw_is_complex(view->dtype);
        later = *tile;
        later.cells = (char *)tile->cells + cells * job->cell_bytes;
        tile = &later;
    }
    (view->is_result ? job->kernels->unpack : job->kernels->pack)(tile, view, pointers);
}

void lw_move_operands(const lane_job *job, const lw_tile *tile, span items, bool results,
                      int64_t column) {
    const lw_problem *problem = tile->problem;
    FOR_VIEWS (view, problem) {
        if (view->is_result != results || lw_slot_is_panel(view->slot) == (column == NO_PANEL))
            continue;
        if (column != NO_PANEL && view->rows > 0 && tile->panel_cols < view->cols) {
            lw_view panel = *view;
            panel.data += column * view->col_stride;
            panel.cols = tile->panel_cols;
            lw_move_operand(job, tile, items, &panel);
        } else {
            lw_move_operand(job, tile, items, view);
        }
    }
}

static int64_t shared_run_of(const lane_job *job, span items) {
    if (job->shared_run < job->job.grain || job->shared_run == 1) return -1;
    int64_t run = items.first / job->shared_run;
    return run == (items.first + items.count - 1) / job->shared_run ? run : -1;
}

/* No result has been stored yet, so even inputs that will be overwritten can be loaded again. */
static void refine(const lane_job *job, const lw_tile *tile, span items, int64_t column) {
    int lanes = job->kernels->lanes;
    for (int group = 0; job->spare_offset && group < tile->groups; group++) {
        if (!job->kernels->needs_refinement(tile, group)) continue;
        span own = {items.first + group * lanes, lw_min(lanes, items.count - group * lanes)};
        lw_tile given = lw_spare_tile(job, *tile);
        lw_move_operands(job, &given, own, false, NO_PANEL);
        if (column != NO_PANEL) lw_move_operands(job, &given, own, false, column);
        job->kernels->refine(tile, group, &given);
    }
}

static bool run_stages(const lane_job *job, lw_tile *tile, span items, held_factors *held) {
    const lw_problem *problem = tile->problem;
    int64_t run = shared_run_of(job, items), width = job->layout.cols[LW_SLOT_B];
    if (run < 0 || run != held->run) {
        lw_move_operands(job, tile, items, false, NO_PANEL);
        held->has_failed = job->stages->factor(tile);
        held->run = items.count == job->job.grain ? run : -1;
    }
    for (int64_t column = 0; column < problem->sizes.nrhs; column += width) {
        tile->panel_cols = lw_min(width, problem->sizes.nrhs - column);
        lw_move_operands(job, tile, items, false, column);
        job->stages->apply(tile);
        refine(job, tile, items, column);
        lw_move_operands(job, tile, items, true, column);
    }
    if (!job->stages->apply) refine(job, tile, items, NO_PANEL);
    lw_move_operands(job, tile, items, true, NO_PANEL);
    return held->has_failed;
}

static const lw_stages *choose_stages(const lw_kernels *kernels, const lw_problem *problem) {
    if (problem->primitive == LW_GEEV && problem->sizes.n == LW_UNROLLED_GEEV_ORDER &&
        !lw_result(problem, LW_SLOT_U) && kernels->unrolled_geev.factor &&
        lw_takes(LW_FAST_UNROLLED))
        return &kernels->unrolled_geev;
    bool is_short = problem->primitive == LW_GESV && !(problem->options & LW_OPTION_NO_PIVOT) &&
                    problem->sizes.nrhs == 1 && problem->sizes.n <= LW_SHORT_COLUMN_ROWS &&
                    kernels->short_gesv.factor && lw_takes(LW_FAST_SHORT_COLUMNS);
    return is_short ? &kernels->short_gesv : &kernels->stages[problem->primitive];
}

void lw_void_failures(const lane_job *job, const lw_tile *tile, span items) {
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

/* Lanes that share a page take turns at it, in an order that the processor cannot predict, so ask
 * for it all first. Inlined, because GCC drops a call that does nothing but prefetch. */
static inline __attribute__((always_inline)) void prefetch(const lw_problem *problem, span items) {
    FOR_VIEWS (view, problem) {
        int64_t stride = view->batch_strides[problem->batch_rank - 1];
        int64_t least =
            view->is_result ? LW_CPU_PREFETCH_RESULT_BYTES : LW_CPU_PREFETCH_INPUT_BYTES;
        if (stride < least || stride > LW_CPU_PREFETCH_MOST_BYTES ||
            stride > 2 * view->rows * view->cols * lw_itemsize(view->dtype))
            continue;
        const char *data = lw_item_data(problem, view, items.first);
        for (int64_t at = 0; at < stride * items.count; at += LW_CACHE_LINE_BYTES)
            __builtin_prefetch(data + at);
    }
}

static bool compute(const lw_job *base, void *scratch, int64_t begin, int64_t end) {
    const lane_job *job = (const lane_job *)base;
    bool has_failed = false;
    for (int64_t first = begin; first < end; first += base->grain) {
        span items = {first, lw_min(base->grain, end - first)};
        int groups = ((int)items.count - 1) / job->kernels->lanes + 1;
        lw_tile tile = {base->problem, &job->layout, (char *)scratch + LW_ALIGNMENT, groups, 0};
        if (items.count > 1) prefetch(base->problem, items);
        if (job->fixed ? lw_run_fixed(job, &tile, items) : run_stages(job, &tile, items, scratch)) {
            lw_void_failures(job, &tile, items);
            has_failed = true;
        }
    }
    return has_failed;
}

/* Kernels compute with the unused triangle, where stale subnormals would be slow. */
static void start(const lw_job *job, void *scratch) {
    ((held_factors *)scratch)->run = -1;
    if (job->problem->views[0].part != LW_PART_ALL)
        memset((char *)scratch + LW_ALIGNMENT, 0, job->scratch_bytes - LW_ALIGNMENT);
}

static void prepare(lane_job *job, const lw_problem *problem, const lw_kernels *kernels) {
    job->kernels = kernels;
    job->cell_bytes = kernels->lanes * lw_itemsize(lw_real_dtype(problem->dtype));
    lw_sizes sizes = problem->sizes;
    sizes.nrhs = lw_min(sizes.nrhs, lw_min(lw_max(sizes.n, MIN_PANEL_COLS), MAX_PANEL_COLS));
    lw_lay_out(&job->layout, problem->primitive, sizes, lw_is_complex(problem->dtype));
    job->stages = &kernels->stages[problem->primitive];
    job->fixed = NULL;
}

/* Returns the scratch for a tile of so many groups, and places the spare one after them. */
static size_t divide_scratch(lane_job *job, const lw_problem *problem, int64_t groups) {
    size_t group_bytes = lw_bytes((size_t)job->layout.cells, (size_t)job->cell_bytes);
    bool has_spare = lw_has_trait(problem, LW_IS_REFINED) && !job->fixed;
    job->spare_offset = has_spare ? lw_bytes((size_t)groups, group_bytes) : 0;
    return LW_ALIGNMENT + lw_bytes((size_t)groups + has_spare, group_bytes);
}

static int run(lw_context *context, const lw_problem *problem, const lw_kernels *kernels,
               lw_path path) {
    lane_job job;
    prepare(&job, problem, kernels);
    job.shared_run = lw_shared_factor_run(problem);
    job.fixed = lw_choose_fixed(&job, problem);
    if (!job.fixed) job.stages = choose_stages(kernels, problem);

    size_t group_bytes = lw_bytes((size_t)job.layout.cells, (size_t)job.cell_bytes);
    /* The smallest unrolled kernels leave most slots untouched, and feel the start of each tile. */
    size_t tile_bytes = job.fixed && problem->sizes.n <= 4 ? 4 * TILE_BYTES : TILE_BYTES;
    int64_t groups = 1;
    if (problem->count > kernels->lanes) {
        int64_t wanted = lw_ceil_div(lw_min(problem->count, MAX_TILE_ITEMS), kernels->lanes);
        groups = lw_max(1, lw_min((int64_t)(tile_bytes / group_bytes), wanted));
    }
    size_t scratch_bytes = divide_scratch(&job, problem, groups);
    job.job = (lw_job){.problem = problem,
                       .path = path,
                       .grain = groups * kernels->lanes,
                       .nanoseconds = (20 + 0.5 * lw_item_work(problem)) / kernels->lanes,
                       .scratch_bytes = scratch_bytes,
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

static void prepare_lone(lane_job *job, const lw_problem *problem) {
    prepare(job, problem, lw_kernels_for(problem->dtype, true));
    job->shared_run = 1;
    size_t scratch_bytes = divide_scratch(job, problem, 1);
    job->job = (lw_job){.problem = problem, .grain = 1, .scratch_bytes = scratch_bytes};
}

size_t lw_lone_item_bytes(const lw_problem *problem) {
    lane_job job;
    prepare_lone(&job, problem);
    return job.job.scratch_bytes;
}

bool lw_compute_lone_item(const lw_problem *problem, void *scratch, int64_t item) {
    lane_job job;
    prepare_lone(&job, problem);
    start(&job.job, scratch);
    return compute(&job.job, scratch, item, item + 1);
}

int lw_run_columns(lw_context *context, const lw_problem *problem) {
    lane_job job;
    prepare(&job, problem, lw_kernels_for(problem->dtype, false));
    size_t scratch_bytes = divide_scratch(&job, problem, 1);
    int lanes = job.kernels->lanes;
    int64_t pieces = lw_ceil_div(problem->sizes.nrhs, job.layout.cols[LW_SLOT_B] * lanes);
    job.job = (lw_job){.problem = problem,
                       .path = LW_KERNEL,
                       .grain = 1,
                       .pieces = pieces,
                       .nanoseconds = 0.5 * lw_item_work(problem) / (double)(pieces * lanes),
                       .scratch_bytes = scratch_bytes,
                       .start = start,
                       .compute = lw_compute_columns};
    return lw_run_job(context, &job.job, lw_useful_threads(context, &job.job));
}
