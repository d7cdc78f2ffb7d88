/* The kernel of along_rows.h. Here a `real` holds adjacent numbers of one row. */
#define LW_FIXED_SIZE 0
#include "along_rows.h"
#include "cpu/lanes/target.h"

/* The vectors in a strip. A tile's sums fill half the registers. */
#if LW_VECTOR_BYTES == 64
#define WIDTHS(X) X(1) X(2) X(3) X(4)
#define MOST_VECTORS 4
#else
#define WIDTHS(X) X(1) X(2)
#define MOST_VECTORS 2
#endif

enum { ROWS = LW_LEAST_PRODUCT_ROWS / PARTS };
_Static_assert(sizeof(real[MOST_VECTORS]) <= LW_WIDEST_STRIP_BYTES, "a strip fits its room");

/* The last vector of a row steps back over the one before, so none is ragged. */
typedef struct strip {
    int64_t first, last; /* the offsets of those two vectors in a row */
    int vectors;
} strip;

LW_INLINE unaligned_real *vector_in(const char *row, strip columns, int j) {
    int64_t offset = j == columns.vectors - 1 ? columns.last : columns.first + j * LW_VECTOR_BYTES;
    return (unaligned_real *)(row + offset);
}

/* Asks for the next product's memory at an even pace, since a burst would stall the arithmetic. */
typedef struct lookahead {
    const char *a, *b, *c;
    int64_t asked, due, pace;
} lookahead;

LW_INLINE void look_ahead(lookahead *l) {
    if (__builtin_expect((l->due += l->pace) <= l->asked, 1)) return;
    __builtin_prefetch(l->a + l->asked);
    __builtin_prefetch(l->b + l->asked);
    __builtin_prefetch(l->c + l->asked);
    l->asked += LW_CACHE_LINE_BYTES;
}

/* A complex row times i. */
LW_INLINE real times_i(real x) {
    real signs = to_real((lane_numbers() & 1) * 2 - 1);
#if defined(X86)
    return X86(shuffle)(x, x, LW_BITS == 32 ? 0xb1 : 0x55 & ((1 << LANES) - 1)) * signs;
#else
    real swapped = x;
    EACH_LANE(lane) swapped[lane] = x[lane ^ 1];
    return swapped * signs;
#endif
}

/* Real and imaginary parts of a multiply the rows of b separately, and meet at the end. */
LW_INLINE void multiply_tile(const lw_row_operands *p, int64_t row, strip columns, lookahead *l) {
    real sums[ROWS][MOST_VECTORS][PARTS];
    TILE (i, ROWS)
        TILE (j, columns.vectors)
            TILE (part, PARTS)
                sums[i][j][part] = splat(0);

    const char *a = p->a + row * p->a_row_stride;
    const real *b = p->room, *end = b + p->k * columns.vectors;
    for (; b < end; a += p->a_col_stride, b += columns.vectors) {
        look_ahead(l);
        TILE (i, ROWS) {
            TILE (part, PARTS) {
                real left = splat(((const number *)(a + i * p->a_row_stride))[part]);
                TILE (j, columns.vectors)
                    sums[i][j][part] = fused(left, b[j], sums[i][j][part]);
            }
        }
    }

    TILE (i, ROWS) {
        TILE (j, columns.vectors) {
            real sum = sums[i][j][0];
            if (LW_COMPLEX) sum += times_i(sums[i][j][PARTS - 1]);
            real scaled = sum * (number)p->alpha.re;
            if (LW_COMPLEX && p->alpha.im != 0) scaled += times_i(sum) * (number)p->alpha.im;
            *vector_in(p->c + (row + i) * p->c_row_stride, columns, j) = scaled;
        }
    }
}

LW_INLINE void copy_strip(const lw_row_operands *p, strip columns) {
    real *room = p->room;
    for (int64_t i = 0; i < p->k; i++)
        TILE (j, columns.vectors)
            *room++ = *vector_in(p->b + i * p->b_row_stride, columns, j);
}

/* clang-format off */
/* A function for each tile: with more in one, GCC spills from the inner loop. */
#define DEFINE_TILE(vectors)                                                                  \
    static void tile_##vectors(const lw_row_operands *restrict p, int64_t row, int64_t first, \
                               int64_t last, lookahead *restrict l) {                         \
        if (row == 0) copy_strip(p, (strip){first, last, vectors});                           \
        multiply_tile(p, row, (strip){first, last, vectors}, l);                              \
    }
#define LIST_TILE(vectors) tile_##vectors,
WIDTHS(DEFINE_TILE)
static __typeof__(&tile_1) const tiles[] = {NULL, WIDTHS(LIST_TILE)};
/* clang-format on */

/* The last two strips share evenly, since a narrow one leaves the arithmetic waiting for loads. */
LW_INLINE void multiply(const lw_row_operands *p, int64_t row_bytes, lookahead l) {
    for (int64_t first = 0; first < row_bytes;) {
        int64_t left = lw_ceil_div(row_bytes - first, LW_VECTOR_BYTES);
        int64_t width = left < 2 * MOST_VECTORS && left > MOST_VECTORS ? (left + 1) / 2
                                                                       : lw_min(left, MOST_VECTORS);
        int64_t end = lw_min(first + width * LW_VECTOR_BYTES, row_bytes);
        for (int64_t row = 0; row < p->m; row += ROWS)
            tiles[width](p, lw_min(row, p->m - ROWS), first, end - LW_VECTOR_BYTES, &l);
        first = end;
    }
}

void LW_BUILT(multiply_rows)(const lw_row_operands *operands) {
    lw_row_operands p = *operands;
    int64_t itemsize = PARTS * sizeof(number), row_bytes = p.n * itemsize;
    int64_t strips = lw_ceil_div(row_bytes, MOST_VECTORS * LW_VECTOR_BYTES);
    int64_t smallest_operand = lw_min(p.m * p.n, p.k * lw_min(p.m, p.n)) * itemsize;
    int64_t pace = lw_ceil_div(smallest_operand, strips * lw_ceil_div(p.m, ROWS) * p.k);
    while (--p.count > 0) {
        multiply(&p, row_bytes,
                 (lookahead){p.a + p.a_stride, p.b + p.b_stride, p.c + p.c_stride, .pace = pace});
        p.a += p.a_stride;
        p.b += p.b_stride;
        p.c += p.c_stride;
    }
    multiply(&p, row_bytes, (lookahead){.pace = 0});
}
