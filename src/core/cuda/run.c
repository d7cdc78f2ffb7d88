/* The choice of engine on a GPU. */
#include "design.h"
#include "engines.h"
#include "error.h"
#include "thresholds.h"

static bool kernel_wins(const lw_problem *problem, const lw_design *design) {
    if (!lw_vendor_serves(problem)) return true;
    int64_t order = lw_cuda_order(problem);
    /* One thread eliminates a whole tridiagonal system. */
    if (problem->primitive == LW_GTSV) return order / LW_GPU_TRIDIAGONAL_ROWS <= problem->count;
    bool is_on_chip = design->tier != LW_TIER_GLOBAL;
    if (!lw_vendor_is_batched(problem) && order <= LW_GPU_LOOPED_VENDOR_ORDER &&
        problem->count * LW_GPU_LOOPED_VENDOR_ROWS >= order)
        return true;
    lw_gpu_family family = lw_gpu_families[problem->primitive];
    /* One thread sums each entry of a product. */
    if (family == LW_GPU_PRODUCT && problem->sizes.n > LW_GPU_LONGEST_SUM) return false;
    return is_on_chip && order <= lw_gpu_kernel_orders[family][problem->dtype - LW_FLOAT32];
}

static int run(const lw_cuda_call *call, const lw_problem *problem) {
    bool must_use_kernel = problem->flags & LW_PATH_KERNEL;
    if (!lw_primitives[problem->primitive].has_kernel)
        return must_use_kernel
                   ? lw_fail(LW_ERROR_UNSUPPORTED, call->name, "there is no kernel path")
                   : lw_cuda_run_vendor(call, problem);
    if ((problem->flags & LW_PATH_VENDOR) && !lw_is_degenerate(problem))
        return lw_vendor_serves(problem)
                   ? lw_cuda_run_vendor(call, problem)
                   : lw_fail(LW_ERROR_UNSUPPORTED, call->name,
                             "there is no vendor path on a GPU: NVIDIA has no such routine");
    lw_design design;
    lw_cuda_design(call->device, problem, &design);
    if (must_use_kernel || lw_is_degenerate(problem) || kernel_wins(problem, &design))
        return lw_cuda_run_kernels(call, problem, &design);
    return lw_cuda_run_vendor(call, problem);
}

int lw_cuda_run(lw_context *context, const lw_problem *problem) {
    lw_cuda_call call;
    int status = lw_cuda_enter(&call, context, problem->name);
    if (status) return status;
    status = run(&call, problem);
    lw_cuda_leave(&call);
    return status;
}
