/* For each matrix: factor unless the last one did it, take the right-hand sides through in panels,
 * store the results and report. */
#include <math.h>

#include "adapters.h"
#include "cpu/engines.h"
#include "cpu/openblas/judgement.h"
#include "cpu/openblas/library/schedule.h"

enum {
    PANEL_BYTES = 256 << 10, /* a panel has at least this much, */
    PANEL_COLS = 1024,       /* or as many columns as the matrix, up to this */
    LEAST_THREADED_WORK = 1 << 20,
    SERIAL_SIZE = 128 /* up to which LAPACK's threaded calls are too short */
};

typedef struct call {
    ob_job job;
    const ob_adapter *adapter;
    ob_work measured;  /* the model for each thread's, with the answers to workspace queries */
    ob_work in_double; /* another, that shares the same scratch, if the adapter may ask for it */
} call;

/* Panels are of nearly equal width. */
static int64_t choose_panel_cols(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (sizes.nrhs <= 1) return sizes.nrhs;
    int64_t widest = PANEL_BYTES / lw_itemsize(problem->dtype) / sizes.m;
    widest =
        lw_max(widest, lw_has_trait(problem, LW_TAKES_BANDS) ? 8 : lw_min(sizes.n, PANEL_COLS));
    return lw_ceil_div(sizes.nrhs, lw_ceil_div(sizes.nrhs, widest));
}

static void carve(const ob_adapter *adapter, ob_work *work, lw_arena *arena) {
    lw_take(arena, 1, 1, sizeof *work);
    if (adapter->apply) {
        ob_place_in_result(work, arena, LW_SLOT_B, work->m, work->panel_cols, OB_BY_COLUMNS);
        work->column_shifts = lw_take(arena, (size_t)work->panel_cols, 1, sizeof(int));
    }
    adapter->carve(work, arena);
}

/* Makes a model, and returns the bytes of scratch that it needs. */
static size_t measure(const lw_problem *problem, const ob_adapter *adapter, ob_work *model) {
    lw_sizes sizes = problem->sizes;
    *model = (ob_work){.problem = problem,
                       .arithmetic = ob_arithmetic_of(problem->dtype),
                       .dtype = problem->dtype,
                       .real_dtype = lw_real_dtype(problem->dtype),
                       .is_complex = lw_is_complex(problem->dtype),
                       .m = sizes.m,
                       .n = sizes.n,
                       .k = sizes.k,
                       .p = lw_min(sizes.m, sizes.n),
                       .run = lw_shared_factor_run(problem),
                       .panel_cols = choose_panel_cols(problem),
                       .factored_run = -1};
    lw_arena counter = {0};
    carve(adapter, model, &counter);
    return counter.used;
}

static void start_like(const call *self, const ob_work *model, ob_work *scratch) {
    *scratch = *model;
    carve(self->adapter, scratch, &(lw_arena){(char *)scratch, 0});
}

static void start(const lw_job *job, void *scratch) {
    start_like((const call *)job, &((const call *)job)->measured, scratch);
}

/* Each column is scaled by itself, so that it cannot affect another. */
static void scale_columns(const ob_adapter *adapter, ob_work *work, ob_block b) {
    for (int64_t j = 0; j < b.cols; j++) {
        ob_block column = ob_columns(b, j, 1);
        if (work->is_balanced) {
            work->column_shifts[j] = ob_balance_column(work, column);
            continue;
        }
        int shift = ob_find_shift(column, ob_wide_range(work->dtype));
        if (shift != OB_NOT_FINITE)
            ob_shift(column, shift);
        else if (adapter->mixes_columns)
            ob_clear(column);
        work->column_shifts[j] = shift;
    }
}

static void unscale_columns(const ob_adapter *adapter, const ob_work *work, ob_block x) {
    for (int64_t j = 0; j < x.cols; j++) {
        int shift = work->column_shifts[j];
        if (shift != OB_NOT_FINITE)
            ob_shift(ob_columns(x, j, 1), work->shift - shift);
        else if (adapter->mixes_columns)
            ob_scale(ob_columns(x, j, 1), (lw_scalar){NAN, 0});
        else
            ob_shift(ob_columns(x, j, 1), work->shift);
    }
}

static int apply_to_panels(const ob_adapter *adapter, ob_work *work) {
    ob_block b = ob_input(work, LW_SLOT_B);
    ob_block x = ob_item(work->problem, lw_result(work->problem, LW_SLOT_B), work->item);
    for (int64_t first = 0; first < b.cols; first += work->panel_cols) {
        int64_t cols = lw_min(work->panel_cols, b.cols - first);
        ob_block panel = ob_columns(work->b, work->homes[LW_SLOT_B] ? first : 0, cols);
        ob_block loaded = ob_corner(panel, b.rows, cols);
        ob_copy(loaded, ob_from(b, 0, first));
        bool is_scaled = work->shift != 0 || work->is_balanced ||
                         !ob_has_ordinary_columns(&loaded, ob_wide_range(work->dtype));
        if (is_scaled) scale_columns(adapter, work, loaded);
        int info = adapter->apply(work, panel);
        if (info != 0) return info;
        if (is_scaled) unscale_columns(adapter, work, ob_corner(panel, x.rows, cols));
        ob_copy(ob_columns(x, first, cols), panel);
    }
    return 0;
}

static void store_results(const ob_work *work) {
    const lw_problem *problem = work->problem;
    FOR_VIEWS (view, problem) {
        if (!view->is_result || view->slot == LW_SLOT_B || view->slot == LW_SLOT_INFO) continue;
        if (view->rows == 0 || view->cols == 0) continue;
        ob_block result = ob_item(problem, view, work->item);
        if (view->slot == LW_SLOT_PIV)
            for (int64_t i = 0; i < result.rows; i++)
                *(int32_t *)ob_at(result, i, 0) = (int32_t)work->pivots[i] + view->bias;
        else
            ob_copy(result, ob_wanted(work, work->slots[view->slot]));
    }
}

static bool compute(const ob_job *job, void *scratch, int64_t item) {
    const call *self = (const call *)job;
    const ob_adapter *adapter = self->adapter;
    ob_work *work = scratch;
    const lw_problem *problem = work->problem;
    work->item = item;
    for (int slot = 0; slot < LW_SLOT_PIV; slot++)
        if (work->homes[slot])
            work->slots[slot].data = lw_item_data(problem, work->homes[slot], item);

    if (work->factored_run != item / work->run) {
        work->factored_run = item / work->run;
        work->factor_info = adapter->factor(work);
    }
    int info = work->factor_info;
    if (info == OB_NEEDS_DOUBLE) {
        start_like(self, &self->in_double, work);
        bool has_failed = compute(job, work, item);
        start_like(self, &self->measured, work);
        return has_failed;
    }
    if (info == OB_NEEDS_KERNEL) {
        bool has_failed = lw_compute_lone_item(problem, scratch, item);
        start_like(self, &self->measured, work);
        return has_failed;
    }
    if (info == 0 && adapter->apply && work->panel_cols > 0) info = apply_to_panels(adapter, work);

    if (lw_voids_results(problem, info))
        lw_void_results(problem, item);
    else
        store_results(work);
    const lw_view *report = lw_result(problem, LW_SLOT_INFO);
    if (report) *(int32_t *)lw_item_data(problem, report, item) = info;
    return info != 0;
}

int ob_drive(lw_context *context, const lw_problem *problem, const ob_adapter *adapter) {
    lw_sizes sizes = problem->sizes;
    call self;
    self.adapter = adapter;
    size_t bytes = measure(problem, adapter, &self.measured);
    lw_problem widened;
    if (ob_is_single(problem->dtype) && adapter->single_order && sizes.n > adapter->single_order) {
        widened = *problem;
        widened.dtype = lw_double_dtype(problem->dtype);
        bytes =
            (size_t)lw_max((int64_t)bytes, (int64_t)measure(&widened, adapter, &self.in_double));
    }
    if (adapter->may_need_kernel)
        bytes = (size_t)lw_max((int64_t)bytes, (int64_t)lw_lone_item_bytes(problem));

    double work = lw_item_work(problem);
    bool is_large = sizes.nrhs > SERIAL_SIZE ||
                    lw_max(sizes.m, sizes.n) > lw_max(SERIAL_SIZE, adapter->serial_order);
    double share = ob_share_at(adapter->parallel_share, work, LEAST_THREADED_WORK);
    self.job = (ob_job){.job = {.problem = problem,
                                .nanoseconds = 300 + 0.2 * work,
                                .scratch_bytes = bytes,
                                .start = start},
                        .compute = compute,
                        .parallel_share = is_large ? share : 0};
    return ob_run_job(context, &self.job);
}
