/* Products with the vector unit running along the rows of one matrix. The columns are taken in
 * strips of a few vectors, and each strip of b is first copied to where it is dense and aligned. */
#pragma once

#include "cpu/lanes/group.h"

#define LW_LEAST_PRODUCT_ROWS 4
#define LW_WIDEST_STRIP_BYTES 256

/* c = alpha a b for `count` products at even distances. The rows of b and c are dense and at least
 * a vector long. Strides are in bytes. */
typedef struct lw_row_operands {
    const char *a, *b;
    char *c;
    int64_t count, m, k, n;
    int64_t a_stride, b_stride, c_stride;
    int64_t a_row_stride, a_col_stride, b_row_stride, c_row_stride;
    lw_scalar alpha;
    void *room; /* for k rows of a strip */
} lw_row_operands;
