/* Chooses the adapter for a problem, and the limits that its chunks keep to. */
#include "adapters.h"
#include "base/error.h"
#include "cuda/engines.h"
#include "cuda/thresholds.h"

/* Batched routines put the batch on an axis of the grid that ends here. */
#define MOST_MATRICES 65535
/* The batched eigensolver fails near twice this. */
#define MOST_EIGENPROBLEMS 16384

#define ADAPTER(id, name) [LW_##id] = lw_queue_##name,
static lw_queue *const adapters[LW_PRIMITIVE_COUNT] = {LW_GPU_ADAPTERS(ADAPTER)};

/* Where NVIDIA's batched routines end early. */
static const struct {
    int32_t most_matrices;    /* in a chunk */
    int32_t looped_from_rows; /* from where each matrix needs a call */
} limits[LW_PRIMITIVE_COUNT] = {
    [LW_SYEVD] = {.most_matrices = MOST_EIGENPROBLEMS},
    [LW_SYGVD] = {.most_matrices = MOST_EIGENPROBLEMS},
    [LW_STEVD] = {.most_matrices = MOST_EIGENPROBLEMS},
    [LW_SYTRD] = {.looped_from_rows = 1},
    [LW_GEEV] = {.looped_from_rows = 1},
    [LW_GEES] = {.looped_from_rows = 1},
    [LW_TRSEN] = {.looped_from_rows = 1},
    [LW_SVD] = {.looped_from_rows = LW_BATCHED_SVD_ROWS + 1},
    [LW_GELSD] = {.looped_from_rows = LW_BATCHED_SVD_ROWS + 1},
};

bool lw_vendor_serves(const lw_problem *problem) { return adapters[problem->primitive]; }

bool lw_vendor_is_batched(const lw_problem *problem) {
    int32_t rows = limits[problem->primitive].looped_from_rows;
    return lw_vendor_serves(problem) && (!rows || problem->sizes.m < rows);
}

static int run_product(const lw_cuda_call *call, const lw_problem *given, lw_adapter adapter) {
    lw_problem problem = lw_regroup_product(given);
    /* cuBLAS steps along one axis. Short ones are better packed than given a call each. */
    double work = lw_item_work(&problem) * (double)problem.batch_shape[problem.batch_rank - 1];
    adapter.stays_on_last_axis = work >= LW_VENDOR_WORK_FOR_A_CALL;
    return lw_run_chunks(call, &problem, adapter);
}

static int run_with_host(const lw_cuda_call *call, const lw_problem *problem, lw_adapter adapter) {
    if (problem->flags & LW_NO_COPY)
        return lw_fail(LW_ERROR_COPY, call->name,
                       "a would be copied to the host, as NVIDIA has no routine for this");
    int error = lw_refuse_capture(call, "the host");
    if (error) return error;
    adapter.path = LW_HOST;
    if (lw_result(problem, LW_SLOT_U) || problem->sizes.n < LW_VENDOR_GEEV_ROWS)
        adapter.queue = lw_queue_host_visit;
    return lw_run_chunks(call, problem, adapter);
}

int lw_cuda_run_on_host(const lw_cuda_call *call, const lw_problem *problem) {
    lw_adapter adapter = {lw_queue_host_visit, LW_HOST, .most_matrices = MOST_MATRICES};
    return lw_run_chunks(call, problem, adapter);
}

int lw_cuda_run_vendor(const lw_cuda_call *call, const lw_problem *problem) {
    int32_t most = limits[problem->primitive].most_matrices;
    lw_adapter adapter = {adapters[problem->primitive], LW_VENDOR,
                          .most_matrices = most ? most : MOST_MATRICES};
    if (!adapter.queue)
        return lw_fail(LW_ERROR_UNSUPPORTED, call->name, "NVIDIA's libraries have no such routine");
    if (lw_has_trait(problem, LW_MULTIPLIES)) return run_product(call, problem, adapter);
    if (lw_has_trait(problem, LW_VISITS_HOST)) return run_with_host(call, problem, adapter);
    adapter.has_panels = lw_has_panels(problem);
    return lw_run_chunks(call, problem, adapter);
}
