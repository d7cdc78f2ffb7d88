/* Products with the vector unit running along the rows of one matrix, so that nothing is packed
 * into lanes. */
#pragma once

#include "cpu/lanes/group.h"

/* A build for one lane supplies the products with the narrowest vectors. */
#define LW_NARROWEST_BYTES 16
#if defined(LW_VECTOR_BYTES) && LW_VECTOR_BYTES == 0
#undef LW_VECTOR_BYTES
#define LW_VECTOR_BYTES LW_NARROWEST_BYTES
#endif

#define LW_WIDEST_STRIP_BYTES 256
#define LW_RUN_BYTES 8192

/* Matrices at even distances. Strides are in bytes. */
typedef struct lw_series {
    char *data;
    int64_t stride, row_stride, col_stride;
} lw_series;

/* c = alpha a b, plus beta addend if that has data, `count` times. */
typedef struct lw_row_operands {
    lw_series a, b, c, addend;
    int64_t count, m, k, n;
    lw_scalar alpha, beta;
    void *room; /* for k rows of a strip, or LW_RUN_BYTES if that is more */
} lw_row_operands;

static inline void lw_skip_products(lw_row_operands *p, int64_t count) {
    p->a.data += count * p->a.stride;
    p->b.data += count * p->b.stride;
    p->c.data += count * p->c.stride;
    if (p->addend.data) p->addend.data += count * p->addend.stride;
}
