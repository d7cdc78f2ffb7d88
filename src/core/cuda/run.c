/* The choice of engine on a GPU. */
#include "base/error.h"
#include "cuda/batch/design.h"
#include "cuda/medium/medium.h"
#include "engines.h"
#include "thresholds.h"

typedef enum verdict { LOSES, WINS_ON_CHIP, WINS } verdict;

static bool cublas_wins(const lw_problem *problem, int64_t order) {
    lw_sizes sizes = problem->sizes;
    /* One thread sums each entry of a product. */
    if (sizes.n > LW_GPU_LONGEST_SUM) return true;
    int64_t past_tiles = (order - 1) % LW_GPU_CUBLAS_TILE;
    return lw_min(lw_min(sizes.m, sizes.n), sizes.nrhs) >= LW_GPU_CUBLAS_SIDE &&
           past_tiles >= (lw_is_complex(problem->dtype) ? LW_GPU_CUBLAS_COMPLEX_EDGE
                                                        : LW_GPU_CUBLAS_REAL_EDGE);
}

static verdict judge_kernel(const lw_cuda_device *device, const lw_problem *problem,
                            int64_t count) {
    if (!lw_vendor_serves(problem)) return WINS;
    int64_t order = lw_cuda_order(problem);
    /* One thread eliminates a whole tridiagonal system. */
    if (lw_has_trait(problem, LW_TAKES_BANDS))
        return order / LW_GPU_TRIDIAGONAL_ROWS <= count ? WINS : LOSES;
    if (lw_decomposes_for_vendor(device, problem)) return LOSES;
    /* A few blocks leave most of the card idle, which slow arithmetic makes dearer. */
    int64_t enough =
        lw_ceil_div(order, LW_GPU_LOOPED_VENDOR_ROWS) * lw_cuda_slowdown(device, problem->dtype);
    if (!lw_vendor_is_batched(problem) && order <= LW_GPU_LOOPED_VENDOR_ORDER &&
        count >= lw_min(enough, device->multiprocessors))
        return WINS;
    if (lw_has_trait(problem, LW_MULTIPLIES)) {
        int64_t limit =
            lw_gpu_product_orders[lw_has_trait(problem, LW_MIRRORS)][problem->dtype - LW_FLOAT32];
        return order > limit || (lw_is_general_product(problem) && cublas_wins(problem, order))
                   ? LOSES
                   : WINS_ON_CHIP;
    }
    if (!lw_primitives[problem->primitive].cubic_work && order > LW_GPU_SUBSTITUTION_ORDER)
        return LOSES;
    double bytes = (double)order * (double)order * (double)lw_itemsize(problem->dtype);
    int share = lw_gpu_kernel_shares[problem->primitive];
    if (!share) share = LW_GPU_USUAL_KERNEL_SHARE;
    return 100 * bytes <= share * device->shared_per_multiprocessor ? WINS_ON_CHIP : LOSES;
}

/* The kernel takes these too, where the host may not be visited. */
static bool host_wins(const lw_cuda_call *call, const lw_problem *problem, int64_t count) {
    int rows = lw_has_trait(problem, LW_TAKES_BANDS) ? LW_GPU_HOST_BAND_ROWS : LW_GPU_HOST_ROWS;
    return lw_has_trait(problem, LW_SUITS_HOST) &&
           (problem->sizes.n - 1) / rows >= lw_max(count, 1) &&
           !(problem->flags & (LW_PATH_KERNEL | LW_NO_COPY)) && !lw_cuda_is_capturing(call);
}

static int run(const lw_cuda_call *call, const lw_problem *problem) {
    if (problem->dtype == LW_INT32) return lw_cuda_run_bytes(call, problem);
    bool must_use_kernel = problem->flags & LW_PATH_KERNEL;
    if ((problem->flags & LW_PATH_VENDOR) && !lw_is_degenerate(problem))
        return lw_vendor_serves(problem)
                   ? lw_cuda_run_vendor(call, problem)
                   : lw_fail(LW_ERROR_UNSUPPORTED, call->name,
                             "there is no vendor path on a GPU: NVIDIA has no such routine");
    int64_t count = lw_count_for_path(call->context, problem->count);
    if (host_wins(call, problem, count)) return lw_cuda_run_on_host(call, problem);
    if (!lw_is_degenerate(problem) && !lw_cuda_design_is_forced() &&
        lw_medium_wins(call->device, problem, count))
        return lw_cuda_run_medium(call, problem);
    verdict kernel = lw_is_degenerate(problem) ? WINS : judge_kernel(call->device, problem, count);
    if (kernel == LOSES && lw_is_short_product(call->device, problem, count) &&
        lw_takes(LW_FAST_SHORT_PRODUCT))
        return lw_cuda_run_short_product(call, problem);
    if (must_use_kernel) kernel = WINS;
    if (kernel != LOSES) {
        lw_design design;
        lw_cuda_design(call->device, problem, &design);
        if (kernel == WINS || design.tier != LW_TIER_GLOBAL)
            return lw_cuda_run_kernels(call, problem, &design);
    }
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
