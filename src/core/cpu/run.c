/* The choice of engine on the CPU. */
#include <inttypes.h>

#include "engines.h"
#include "error.h"
#include "lanes/group.h"
#include "thresholds.h"

/* Past this a group outgrows every cache, and the kernels are not offered. */
#define MAX_KERNEL_ENTRIES (160 * 160)

static int64_t entries(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (problem->primitive == LW_GTSV) return sizes.n;
    int64_t cols = lw_max(sizes.n, problem->primitive == LW_SYRK ? sizes.m : sizes.k);
    return (int64_t)lw_bytes((size_t)sizes.m, (size_t)cols);
}

/* Oblong matrices are judged by their area, but a kernel's loops are short only if both sides are.
 */
static bool is_within(const lw_problem *problem, int64_t order) {
    lw_sizes sizes = problem->sizes;
    if (problem->primitive == LW_GEMM) return lw_max(lw_max(sizes.m, sizes.n), sizes.nrhs) <= order;
    return entries(problem) <= order * order && sizes.nrhs <= 8 * order;
}

int lw_cpu_run(lw_context *context, const lw_problem *problem) {
    if (lw_is_degenerate(problem)) return lw_run_one_lane(context, problem, LW_KERNEL);
    if (problem->flags & LW_PATH_VENDOR) return lw_run_openblas(context, problem);

    bool has_kernel = lw_primitives[problem->primitive].has_kernel;
    bool fits = entries(problem) <= MAX_KERNEL_ENTRIES;
    bool must_use_kernel = problem->flags & LW_PATH_KERNEL;
    if (must_use_kernel && !has_kernel)
        return lw_fail(LW_ERROR_UNSUPPORTED, problem->name, "there is no kernel path");
    if (must_use_kernel && !fits && problem->primitive != LW_GTSV)
        return lw_fail(LW_ERROR_UNSUPPORTED, problem->name,
                       "the kernel path takes up to %d entries, not %" PRId64 " x %" PRId64,
                       MAX_KERNEL_ENTRIES, problem->sizes.m, problem->sizes.n);

    if (problem->primitive == LW_GEMM && lw_suits_row_product(problem) &&
        is_within(problem, LW_ROW_PRODUCT_LIMIT))
        return lw_run_row_product(context, problem);
    int lanes = lw_kernels_for(problem->dtype, false)->lanes;
    bool fills_lanes = fits && problem->count > 1 && 2 * problem->count >= lanes;
    if (fills_lanes &&
        (must_use_kernel || is_within(problem, lw_lanes_limit(problem->primitive, problem->dtype))))
        return lw_run_lanes(context, problem);
    if (must_use_kernel ||
        is_within(problem, lw_one_lane_limit(problem->primitive, problem->dtype)))
        return lw_run_one_lane(context, problem, LW_KERNEL);
    return lw_run_openblas(context, problem);
}
