/* Products of a size at which cuBLAS beats the batch kernel, but so few that it would spend longer
 * on the host than they take on the device. */
#include <math.h>

#include "chunk.h"
#include "cuda/engines.h"
#include "cuda/thresholds.h"

#define TERMS_FOR_A_THREAD 16
#define STEPS_TO_FINISH_A_TILE 2

static const lw_helper entry_multiplier = {"cuda/large/products/short_products.cu",
                                           "multiply_by_entries"};
static const lw_helper tile_multiplier = {"cuda/large/products/short_products.cu",
                                          "multiply_by_tiles"};

static int64_t tiles_in(int64_t length) { return lw_ceil_div(length, LW_PRODUCT_TILE); }

static int64_t result_cols(const lw_problem *problem) {
    return lw_has_trait(problem, LW_MIRRORS) ? problem->sizes.m : problem->sizes.nrhs;
}

/* Tiles would be mostly empty. */
static bool is_thin(const lw_problem *problem) {
    return problem->sizes.m == 1 || problem->sizes.n == 1 || result_cols(problem) == 1;
}

bool lw_is_short_product(const lw_cuda_device *device, const lw_problem *problem, int64_t count) {
    if (!lw_has_trait(problem, LW_MULTIPLIES)) return false;
    if (lw_is_half(lw_input(problem, LW_SLOT_A)->dtype)) return false;
    int64_t rows = problem->sizes.m, cols = result_cols(problem), terms = problem->sizes.n;
    double share = (double)count / device->multiprocessors;
    int slowdown = lw_cuda_slowdown(device, problem->dtype);
    if (is_thin(problem))
        return terms <= LW_GPU_SHORT_THIN_TERMS &&
               share * (double)rows * (double)cols * (double)terms * slowdown <=
                   LW_GPU_SHORT_THIN_WORK;
    double waves = ceil(share * (double)tiles_in(rows) * (double)tiles_in(cols));
    double steps = waves * (double)(tiles_in(terms) + STEPS_TO_FINISH_A_TILE);
    return steps * (double)lw_itemsize(problem->dtype) * slowdown <= LW_GPU_SHORT_TILED_WORK;
}

static lw_short_product describe(const lw_chunk *chunk) {
    bool is_mirrored = lw_has_trait(chunk->problem, LW_MIRRORS);
    bool is_hermitian = is_mirrored && lw_has_option(chunk, LW_OPTION_ADJOINT);
    lw_slot slot = is_mirrored ? LW_SLOT_U : LW_SLOT_C;
    lw_stack left = lw_transposed(lw_input_stack(chunk, LW_SLOT_A));
    lw_stack right = is_hermitian  ? lw_conjugated(left)
                     : is_mirrored ? left
                                   : lw_input_stack(chunk, LW_SLOT_B);
    lw_stack result = lw_result_stack(chunk, slot), addend = {0};
    if (lw_has_option(chunk, LW_OPTION_ADDEND)) addend = lw_input_stack(chunk, slot);
    /* Neighbouring threads go down a column of the result. */
    bool flips = lw_lies_along_rows(result);
    return (lw_short_product){flips ? right : left,
                              flips ? left : right,
                              flips ? lw_transposed(addend) : addend,
                              flips ? lw_transposed(result) : result,
                              chunk->problem->parameters.scalars[LW_ALPHA],
                              chunk->problem->parameters.scalars[LW_BETA],
                              is_mirrored,
                              is_hermitian,
                              .count = (uint32_t)chunk->count};
}

static void queue_product(lw_chunk *chunk) {
    lw_short_product product = describe(chunk);
    int64_t rows = product.result.rows, cols = product.result.cols, terms = product.left.rows;
    if (!is_thin(chunk->problem)) {
        product.left_lies_along_rows = lw_lies_along_rows(product.left);
        product.right_lies_along_rows = lw_lies_along_rows(product.right);
        lw_launch_helper(chunk, &tile_multiplier, chunk->dtype,
                         chunk->count * tiles_in(rows) * tiles_in(cols), &product);
        return;
    }
    int64_t threads = lw_ceil_div(terms, TERMS_FOR_A_THREAD);
    product.team = threads == 1                 ? 1
                   : threads <= LW_WARP_THREADS ? LW_WARP_THREADS
                                                : LW_HELPER_THREADS;
    lw_launch_helper(chunk, &entry_multiplier, chunk->dtype,
                     lw_ceil_div(chunk->count * rows * cols * product.team, LW_HELPER_THREADS),
                     &product);
}

int lw_cuda_run_short_product(const lw_cuda_call *call, const lw_problem *problem) {
    lw_cuda_record_plan(call, LW_KERNEL, 0);
    if (problem->count == 0 || (problem->flags & LW_PLAN_ONLY)) return 0;
    lw_chunk whole = {call, problem, problem->dtype, .count = problem->count, .run = 1};
    queue_product(&whole);
    return whole.error;
}
