/* Takes a batch through the kernels a tile at a time: pack, factor, apply, unpack. */
#include <string.h>

#include "cpu/engines.h"
#include "cpu/thresholds.h"
#include "group.h"

#define TILE_BYTES 16384 /* a tile stays in the first-level cache beside the caller's data */
#define MAX_TILE_ITEMS 256
#define MIN_PANEL_COLS 16
#define MAX_PANEL_COLS 64
#define NO_PANEL -1

typedef struct lane_job {
    lw_job job;
    const lw_kernels *kernels;
    const lw_stages *stages;
    lw_ported_kernel *fixed;
    lw_layout layout;
    int64_t cell_bytes, shared_run;
} lane_job;

/* At the start of each thread's scratch, in front of the cells. */
typedef struct held_factors {
    int64_t run; /* whose factors every lane of a full tile holds, or -1 */
    bool has_failed;
} held_factors;

typedef struct span {
    int64_t first, count;
} span;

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

static void move_operand(const lane_job *job, const lw_tile *tile, span items,
                         const lw_view *view) {
    if (view->rows == 0 || view->cols == 0) return;
    char *pointers[MAX_TILE_ITEMS];
    locate(tile->problem, view, items, tile->groups * job->kernels->lanes, pointers);
    (view->is_result ? job->kernels->unpack : job->kernels->pack)(tile, view, pointers);
}

/* Moves the inputs or the results of the panel that starts at `column`, or all the others. */
static void move_operands(const lane_job *job, const lw_tile *tile, span items, bool results,
                          int64_t column) {
    const lw_problem *problem = tile->problem;
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
        if (view->is_result != results || lw_slot_is_panel(view->slot) == (column == NO_PANEL))
            continue;
        lw_view panel;
        if (column != NO_PANEL && view->rows > 0 && tile->panel_cols < view->cols) {
            panel = *view;
            panel.data += column * view->col_stride;
            panel.cols = tile->panel_cols;
            view = &panel;
        }
        move_operand(job, tile, items, view);
    }
}

static int64_t shared_run_of(const lane_job *job, span items) {
    if (job->shared_run < job->job.grain || job->shared_run == 1) return -1;
    int64_t run = items.first / job->shared_run;
    return run == (items.first + items.count - 1) / job->shared_run ? run : -1;
}

static bool run_stages(const lane_job *job, lw_tile *tile, span items, held_factors *held) {
    const lw_problem *problem = tile->problem;
    int64_t run = shared_run_of(job, items), width = job->layout.cols[LW_SLOT_B];
    if (run < 0 || run != held->run) {
        move_operands(job, tile, items, false, NO_PANEL);
        held->has_failed = job->stages->factor(tile);
        held->run = items.count == job->job.grain ? run : -1;
    }
    for (int64_t column = 0; column < problem->sizes.nrhs; column += width) {
        tile->panel_cols = lw_min(width, problem->sizes.nrhs - column);
        move_operands(job, tile, items, false, column);
        job->stages->apply(tile);
        move_operands(job, tile, items, true, column);
    }
    move_operands(job, tile, items, true, NO_PANEL);
    return held->has_failed;
}

static const lw_stages *choose_stages(const lw_kernels *kernels, const lw_problem *problem) {
    bool is_short = problem->primitive == LW_GESV && !problem->options &&
                    problem->sizes.nrhs == 1 && problem->sizes.n <= LW_SHORT_COLUMN_ROWS &&
                    kernels->short_gesv.factor && lw_takes(LW_FAST_SHORT_COLUMNS);
    return is_short ? &kernels->short_gesv : &kernels->stages[problem->primitive];
}

/* ---- Kernels of fixed size, which reach into the caller's memory where they can ---- */

static bool is_transposed_port(const lw_view *view) {
    return view->is_result && view->slot == LW_SLOT_V;
}

static lw_port slot_port(const lane_job *job, const lw_tile *tile, int slot, bool is_flipped) {
    int64_t element = job->cell_bytes << (lw_is_complex(tile->problem->dtype) && slot < LW_SLOT_D);
    int64_t row = element * lw_row_step(&job->layout, slot);
    return (lw_port){.data = (char *)tile->cells + job->layout.offsets[slot] * job->cell_bytes,
                     .group_stride = job->layout.cells * job->cell_bytes,
                     .row_stride = is_flipped ? element : row,
                     .col_stride = is_flipped ? row : element};
}

static bool open_port(const lane_job *job, const lw_view *view, span items, lw_port *port) {
    const lw_problem *problem = job->job.problem;
    int lanes = job->kernels->lanes, inner = problem->batch_rank - 1;
    int64_t length = problem->batch_shape[inner], itemsize = lw_itemsize(view->dtype);
    bool is_regular =
        !(items.count & (lanes - 1)) && (!inner || items.first % length + items.count <= length);
    if (!is_regular || view->rows == 0 || view->cols == 0 || view->conjugated ||
        lw_is_converted(problem, view))
        return false;

    bool is_flipped = is_transposed_port(view);
    *port = (lw_port){.data = lw_item_data(problem, view, items.first),
                      .group_stride = view->batch_strides[inner] * lanes,
                      .lane_stride = view->batch_strides[inner],
                      .row_stride = is_flipped ? view->col_stride : view->row_stride,
                      .col_stride = is_flipped ? view->row_stride : view->col_stride};
    /* Right-hand sides are taken a column at a time, except in a square product. */
    bool is_whole = !lw_slot_is_panel(view->slot) || view->cols == 1 ||
                    (lw_is_general_product(problem) && view->cols == view->rows);
    port->is_dense = is_whole && (view->cols == 1 || port->col_stride == itemsize) &&
                     (view->rows == 1 || port->row_stride == view->cols * itemsize);
    return port->is_dense || lanes == 1 ||
           (port->lane_stride == itemsize && !lw_is_complex(view->dtype));
}

/* Where nothing failed. Unpacking the codes would add half to the time of the smallest matrices. */
static bool clear_info(const lw_problem *problem, const lw_view *view, span items) {
    bool is_dense = problem->batch_rank == 1 && view->batch_strides[0] == sizeof(int32_t);
    if (view->slot != LW_SLOT_INFO || !is_dense) return false;
    memset(lw_item_data(problem, view, items.first), 0, (size_t)items.count * sizeof(int32_t));
    return true;
}

static bool run_fixed(const lane_job *job, lw_tile *tile, span items) {
    const lw_problem *problem = tile->problem;
    lw_ports ports;
    bool is_open[LW_MAX_OPERANDS];
    ports.results[LW_SLOT_INFO] = slot_port(job, tile, LW_SLOT_INFO, false);
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
        lw_port *port = &(view->is_result ? ports.results : ports.inputs)[view->slot];
        if ((is_open[v] = open_port(job, view, items, port))) continue;
        *port = slot_port(job, tile, view->slot, is_transposed_port(view));
        if (!view->is_result) move_operand(job, tile, items, view);
    }
    bool has_failed = job->fixed(problem, &ports, tile->groups);
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
        if (!view->is_result || is_open[v]) continue;
        if (has_failed || !clear_info(problem, view, items)) move_operand(job, tile, items, view);
    }
    return has_failed;
}

/* Whether a slot is there for vectors that are not wanted. */
static bool lacks_vectors(const lw_problem *problem, lw_slot slot) {
    char cols = lw_primitives[problem->primitive].slots[slot][1];
    return (cols == 'k' || cols == 'v') && !lw_result(problem, slot);
}

static lw_ported_kernel *choose_fixed(const lane_job *job, const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    /* The very smallest are factored again sooner than their shared factors are loaded. */
    bool reuses_factors = job->shared_run > 1 && sizes.n > 4;
    if (sizes.m != sizes.n || sizes.nrhs > MIN_PANEL_COLS || lacks_vectors(problem, LW_SLOT_U) ||
        lacks_vectors(problem, LW_SLOT_V) || reuses_factors ||
        (problem->options & LW_OPTION_ADDEND))
        return NULL;
    return lw_find_fixed(job->kernels, problem->primitive, sizes.n);
}

/* ---- The job ---- */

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

/* Lanes that share a page take turns at it, in an order that the processor cannot predict, so ask
 * for it all first. Inlined, because GCC drops a call that does nothing but prefetch. */
static inline __attribute__((always_inline)) void prefetch(const lw_problem *problem, span items) {
    for (int v = 0; v < problem->view_count; v++) {
        const lw_view *view = &problem->views[v];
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
        if (job->fixed ? run_fixed(job, &tile, items) : run_stages(job, &tile, items, scratch)) {
            void_failures(job, &tile, items);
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

static int run(lw_context *context, const lw_problem *problem, const lw_kernels *kernels,
               lw_path path) {
    lane_job job;
    job.kernels = kernels;
    job.shared_run = lw_shared_factor_run(problem);
    job.fixed = choose_fixed(&job, problem);
    job.stages = job.fixed ? NULL : choose_stages(kernels, problem);
    job.cell_bytes = kernels->lanes * lw_itemsize(lw_real_dtype(problem->dtype));
    lw_sizes sizes = problem->sizes;
    sizes.nrhs = lw_min(sizes.nrhs, lw_min(lw_max(sizes.n, MIN_PANEL_COLS), MAX_PANEL_COLS));
    lw_lay_out(&job.layout, problem->primitive, sizes, lw_is_complex(problem->dtype));

    size_t group_bytes = lw_bytes((size_t)job.layout.cells, (size_t)job.cell_bytes);
    int64_t groups = 1;
    if (problem->count > kernels->lanes) {
        int64_t wanted = lw_ceil_div(lw_min(problem->count, MAX_TILE_ITEMS), kernels->lanes);
        groups = lw_max(1, lw_min((int64_t)(TILE_BYTES / group_bytes), wanted));
    }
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
