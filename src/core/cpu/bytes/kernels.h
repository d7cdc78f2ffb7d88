/* Exact products of 8-bit integers. Sums are unsigned, so that they wrap. */
#pragma once

#include "plan/problem.h"

/* The most that a kernel takes at once. A's block stays in the second-level cache, and a panel of
 * B in the first. */
enum { LW_BYTE_BLOCK_LINES = 384, LW_BYTE_BLOCK_TERMS = 512 };

/* The largest tile of any build. */
enum { LW_BYTE_TILE_ROWS = 4, LW_BYTE_TILE_COLS = 64 };

/* The rows of A, or the columns of B. */
typedef struct lw_byte_lines {
    const uint8_t *data;
    int64_t count, line_stride, term_stride;
    bool is_signed;
} lw_byte_lines;

typedef struct lw_sums {
    char *data;
    int64_t row_stride, col_stride;
} lw_sums;

/* result = alpha a b + beta addend. With a beta of 0 the addend is not read. */
typedef struct lw_byte_block {
    lw_byte_lines a, b;
    int64_t terms;
    lw_sums addend, result;
    uint32_t alpha, beta;
} lw_byte_block;

/* A word for every two terms of the rows and of one panel, and one more for each row. */
static inline size_t lw_byte_scratch(int64_t rows, int64_t terms) {
    return (size_t)((rows + LW_BYTE_TILE_ROWS + LW_BYTE_TILE_COLS) * (terms / 2 + 2)) * 4;
}

/* The builds of tiles.c. */
typedef void lw_byte_kernel(const lw_byte_block *block, void *scratch);
lw_byte_kernel lw_baseline_bytes, lw_avx2_bytes, lw_avx_vnni_bytes, lw_avx512_vnni_bytes,
    lw_dotprod_bytes;

/* With AVX2, multiplies part of the batch if its factors fit in 16 bytes each, and tells whether it
 * has. `block` describes one whole product. */
bool lw_multiply_tiny_bytes(const lw_problem *problem, const lw_byte_block *block, int64_t begin,
                            int64_t end);
