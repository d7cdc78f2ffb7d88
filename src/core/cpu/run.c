/* The choice of engine on the CPU. */
#include <inttypes.h>

#include "base/error.h"
#include "cpu/lanes/group.h"
#include "engines.h"
#include "thresholds.h"

#define MAX_KERNEL_ORDER LW_CPU_MAX_KERNEL_ORDER
#define MAX_KERNEL_ENTRIES (MAX_KERNEL_ORDER * MAX_KERNEL_ORDER)

static int64_t entries(const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (lw_has_trait(problem, LW_TAKES_BANDS)) return sizes.n;
    int64_t cols = lw_max(sizes.n, lw_has_trait(problem, LW_MIRRORS) ? sizes.m : sizes.k);
    return (int64_t)lw_bytes((size_t)sizes.m, (size_t)cols);
}

/* An oblong matrix counts as a square one of the same area. */
static bool is_within(const lw_problem *problem, int64_t order) {
    lw_sizes sizes = problem->sizes;
    if (lw_is_general_product(problem))
        return lw_max(lw_max(sizes.m, sizes.n), sizes.nrhs) <= order;
    /* With as many right-hand sides as rows, OpenBLAS catches up at half the order. */
    int64_t more_columns =
        lw_has_trait(problem, LW_TAKES_BANDS) ? 0 : lw_min(sizes.nrhs - 1, sizes.n);
    return entries(problem) + 3 * sizes.m * lw_max(more_columns, 0) <= order * order &&
           sizes.nrhs <= 8 * order;
}

/* OpenBLAS makes many passes to decompose a thin matrix, so there it is the work that counts. */
static bool suits_one_lane(const lw_problem *problem) {
    int64_t order = lw_one_lane_limit(problem->primitive, problem->dtype);
    lw_sizes sizes = problem->sizes;
    if (is_within(problem, order)) return true;
    return lw_has_trait(problem, LW_ITERATES) && sizes.nrhs <= 1 &&
           entries(problem) <= order * order * order / lw_max(sizes.n, order / 4);
}

/* A short batch leaves lanes or threads idle, and the lanes' lead shrinks with the order. */
static int64_t lanes_order(const lw_context *context, const lw_problem *problem) {
    int64_t count = lw_count_for_path(context, problem->count),
            lanes = lw_kernels_for(problem->dtype, false)->lanes;
    lw_job singly = {.problem = problem, .grain = 1, .nanoseconds = 0.2 * lw_item_work(problem)};
    int64_t share = lw_ceil_div(count, lw_useful_threads(context, &singly));
    double occupancy = (double)share / (double)(lw_ceil_div(share, lanes) * lanes);
    return (int64_t)(occupancy * lw_lanes_limit(problem->primitive, problem->dtype));
}

static bool fills_lanes(const lw_context *context, const lw_problem *problem) {
    int64_t count = lw_count_for_path(context, problem->count);
    return count > 1 && 2 * count >= lw_kernels_for(problem->dtype, false)->lanes;
}

/* In a short batch, OpenBLAS does better by splitting each large product among the threads. */
static int64_t row_product_order(const lw_context *context, const lw_problem *problem) {
    int64_t count = lw_count_for_path(context, problem->count);
    if (count < 4 || count < 4 * lw_thread_limit(context)) return 0;
    int order = LW_CPU_ROW_PRODUCT_ORDER_PER_LANE * lw_kernels_for(LW_FLOAT32, false)->lanes;
    return lw_min(order >> lw_is_complex(problem->dtype), MAX_KERNEL_ORDER);
}

/* Whether OpenBLAS would spend most of its time on packing, or on the call. */
static bool is_thin(lw_sizes sizes) {
    int64_t low = lw_min(sizes.m, sizes.nrhs), high = lw_max(sizes.m, sizes.nrhs);
    int64_t least = lw_min(low, sizes.n), middle = lw_max(low, lw_min(high, sizes.n));
    return middle <= (least < 4 ? LW_CPU_THIN_PRODUCT_ORDER : LW_CPU_LONG_PRODUCT_ORDER) &&
           (low > 1 || sizes.n <= LW_CPU_MOST_ROW_TERMS);
}

static bool suits_row_product(const lw_context *context, const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    if (!lw_has_trait(problem, LW_MULTIPLIES)) return false;
    /* The unrolled kernels are better where they move whole matrices. */
    bool is_square = sizes.m == sizes.n && (sizes.nrhs <= 1 || sizes.nrhs == sizes.n);
    if (is_square && (sizes.n <= 4 || (fills_lanes(context, problem) &&
                                       lw_find_fixed(lw_kernels_for(problem->dtype, false),
                                                     problem->primitive, sizes.n))))
        return false;
    if (lw_has_trait(problem, LW_MIRRORS)) return is_within(problem, LW_CPU_ROW_SYRK_ORDER);
    return is_within(problem, LW_CPU_ROW_PRODUCT_ORDER) || is_thin(sizes) ||
           is_within(problem, row_product_order(context, problem));
}

/* Every lane factors the same matrix, so where a batch could fill them it takes more to repay. */
static bool suits_columns(const lw_context *context, const lw_problem *problem, int64_t order) {
    lw_sizes sizes = problem->sizes;
    return sizes.nrhs >= LW_CPU_MANY_COLUMNS && !lw_has_trait(problem, LW_MULTIPLIES) &&
           entries(problem) <= order * order &&
           (sizes.nrhs >= 16 * sizes.n || !fills_lanes(context, problem)) &&
           lw_takes(LW_FAST_ACROSS_COLUMNS);
}

static int run_kernel_path(lw_context *context, const lw_problem *problem) {
    bool fits = entries(problem) <= MAX_KERNEL_ENTRIES;
    if (!fits && !lw_has_trait(problem, LW_TAKES_BANDS))
        return lw_fail(LW_ERROR_UNSUPPORTED, problem->name,
                       "the kernel path takes up to %d entries, not %" PRId64 " x %" PRId64,
                       MAX_KERNEL_ENTRIES, problem->sizes.m, problem->sizes.n);
    int status;
    if (suits_row_product(context, problem) && lw_try_row_product(context, problem, &status))
        return status;
    if (suits_columns(context, problem, MAX_KERNEL_ORDER)) return lw_run_columns(context, problem);
    return fits && fills_lanes(context, problem) ? lw_run_lanes(context, problem)
                                                 : lw_run_one_lane(context, problem, LW_KERNEL);
}

/* Whatever its length, a band suits the kernels if it is narrow. */
static bool is_wide_band(const lw_context *context, const lw_problem *problem) {
    if (!lw_has_trait(problem, LW_HAS_WIDTH)) return false;
    bool has_lanes = entries(problem) <= MAX_KERNEL_ENTRIES && fills_lanes(context, problem);
    int64_t limit = lw_one_lane_limit(problem->primitive, problem->dtype);
    return problem->sizes.k > (has_lanes ? lw_max(limit, lanes_order(context, problem)) : limit);
}

int lw_cpu_run(lw_context *context, const lw_problem *problem) {
    if (problem->dtype == LW_INT32) return lw_run_bytes(context, problem);
    if (lw_is_degenerate(problem)) return lw_run_one_lane(context, problem, LW_KERNEL);
    if (lw_has_trait(problem, LW_IS_STEP))
        return fills_lanes(context, problem) && entries(problem) <= LW_CPU_STEP_ENTRIES
                   ? lw_run_lanes(context, problem)
                   : lw_run_one_lane(context, problem, LW_KERNEL);
    if (!(problem->flags & LW_PATH_KERNEL) && is_wide_band(context, problem))
        return lw_run_openblas(context, problem);
    if (!(problem->flags & LW_PATH_VENDOR) && entries(problem) <= MAX_KERNEL_ENTRIES &&
        lw_can_join_columns(problem))
        return lw_run_joined_columns(context, problem);
    if (problem->flags & LW_PATH_VENDOR) return lw_run_openblas(context, problem);
    if ((problem->flags & LW_PATH_KERNEL) || lw_has_trait(problem, LW_HAS_WIDTH))
        return run_kernel_path(context, problem);

    int status;
    if (suits_row_product(context, problem) && lw_try_row_product(context, problem, &status))
        return status;
    if (suits_columns(context, problem, LW_CPU_MANY_COLUMNS_ORDER))
        return lw_run_columns(context, problem);
    if (fills_lanes(context, problem) && is_within(problem, lanes_order(context, problem)))
        return lw_run_lanes(context, problem);
    if (suits_one_lane(problem)) return lw_run_one_lane(context, problem, LW_KERNEL);
    return lw_run_openblas(context, problem);
}
