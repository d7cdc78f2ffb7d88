/* Exact products of 8-bit integers: our kernel, or cuBLAS's tensor cores. Those take
 * signed bytes with adjacent terms, in whole aligned packets. */
#include "adapters.h"
#include "cuda/engines.h"
#include "cuda/thresholds.h"

/* No sum of so many overflows, so it does not matter whether cuBLAS would wrap. */
#define MOST_TERMS (1 << 16)

static void launch(lw_chunk *chunk, const char *entry, int64_t each, const void *arguments) {
    int signs = (lw_input(chunk->problem, LW_SLOT_A)->dtype == LW_INT8) |
                (lw_input(chunk->problem, LW_SLOT_B)->dtype == LW_INT8) << 1;
    lw_program kernel = {"cuda/large/products/bytes.cu", entry, .constants = {{"SIGNS", signs}}};
    int64_t threads = (int64_t)lw_bytes((size_t)chunk->count, (size_t)each);
    int64_t blocks = lw_min(lw_ceil_div(threads, LW_HELPER_THREADS), 1 << 20);
    lw_launch_program(chunk, kernel, LW_FLOAT32, (lw_launch){blocks, LW_HELPER_THREADS, 0},
                      arguments);
}

static lw_byte_product product_of(const lw_chunk *chunk) {
    const lw_scalar *scalars = chunk->problem->parameters.scalars;
    return (lw_byte_product){lw_input_stack(chunk, LW_SLOT_A),
                             lw_input_stack(chunk, LW_SLOT_B),
                             lw_input_stack(chunk, LW_SLOT_C),
                             lw_result_stack(chunk, LW_SLOT_C),
                             .count = chunk->count,
                             .alpha = (uint32_t)(int32_t)scalars[LW_ALPHA].re,
                             .beta = (uint32_t)(int32_t)scalars[LW_BETA].re};
}

static void queue_kernel(lw_chunk *chunk) {
    lw_byte_product p = product_of(chunk);
    int64_t squares =
        lw_ceil_div(p.result.rows, LW_BYTE_SQUARE) * lw_ceil_div(p.result.cols, LW_BYTE_SQUARE);
    launch(chunk, "multiply_bytes", squares, &p);
}

static bool has_whole_packets(lw_stack a) {
    int64_t sizes = a.rows | a.cols | a.col_stride | a.batch_strides[0];
    return a.row_stride == lw_itemsize(a.dtype) && lw_suits_blas(a) &&
           ((uintptr_t)a.data | (uintptr_t)sizes) % LW_BYTE_PACKET == 0;
}

static int64_t in_packets(int64_t length) {
    return lw_ceil_div(length, LW_BYTE_PACKET) * LW_BYTE_PACKET;
}

/* For a factor whose terms run down its columns. */
static lw_stack packed(lw_chunk *chunk, lw_stack a) {
    bool needs_ones = a.dtype == LW_UINT8;
    if (!needs_ones && has_whole_packets(a)) return a;
    lw_byte_packing p = {
        a, lw_take_stack(chunk, LW_INT8, in_packets(a.rows), in_packets(a.cols + needs_ones)),
        chunk->count};
    launch(chunk, "pack_bytes", p.to.rows / LW_BYTE_PACKET * p.to.cols, &p);
    return p.to;
}

static void multiply_by_cublas(lw_chunk *chunk, lw_byte_product p) {
    lw_stack a = lw_transposed(packed(chunk, lw_transposed(p.a)));
    lw_stack b = packed(chunk, p.b);
    bool is_direct = p.alpha == 1 && !p.beta && p.a.dtype == LW_INT8 && p.b.dtype == LW_INT8 &&
                     (has_whole_packets(p.result) || has_whole_packets(lw_transposed(p.result)));
    p.packed = is_direct ? p.result : lw_transposed(lw_take_stack(chunk, LW_INT32, b.cols, a.rows));
    lw_multiply(chunk, LW_ONE, a, b, LW_ZERO, p.packed);
    if (!is_direct) launch(chunk, "finish_bytes", p.result.rows * p.result.cols, &p);
}

static void queue_cublas(lw_chunk *chunk) {
    lw_byte_product whole = product_of(chunk), part = whole;
    lw_usage before = chunk->used;
    for (int64_t first = 0; first < whole.a.cols && !chunk->error; first += MOST_TERMS) {
        int64_t terms = lw_min(whole.a.cols - first, MOST_TERMS);
        part.a = lw_block(whole.a, 0, first, whole.a.rows, terms);
        part.b = lw_block(whole.b, first, 0, terms, whole.b.cols);
        multiply_by_cublas(chunk, part);
        lw_give_back(chunk, before);
        part.addend = part.result, part.beta = 1;
    }
}

int lw_cuda_run_bytes(const lw_cuda_call *call, const lw_problem *problem) {
    lw_sizes sizes = problem->sizes;
    bool is_thin = lw_min(sizes.m, sizes.nrhs) < LW_GPU_CUBLAS_SIDE;
    bool is_small = sizes.n <= (is_thin ? LW_GPU_LONGEST_SUM : LW_GPU_CUBLAS_TILE);
    if (lw_is_degenerate(problem) || (problem->flags & LW_PATH_KERNEL) ||
        (is_small && !(problem->flags & LW_PATH_VENDOR)))
        return lw_run_chunks(call, problem,
                             (lw_adapter){queue_kernel, LW_KERNEL, .most_matrices = INT32_MAX});
    lw_problem regrouped = lw_regroup_product(problem);
    return lw_run_chunks(call, &regrouped,
                         (lw_adapter){queue_cublas, LW_VENDOR, .most_matrices = UINT16_MAX});
}
