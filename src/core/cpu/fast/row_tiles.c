/* The kernel of along_rows.h for results whose rows are dense and at least a vector long. A `real`
 * holds adjacent numbers of one row, and the columns are taken in strips of a few vectors. */
#define LW_FIXED_SIZE 0
#include <string.h>

#include "along_rows.h"
#include "cpu/lanes/shuffles.h"

/* The vectors in a strip: as many as leave registers for a tile's operands. */
#if LW_VECTOR_BYTES == 64
#define WIDTHS(X) X(1) X(2) X(3) X(4)
#define MOST_VECTORS 4
#elif LW_VECTOR_BYTES == 32
#define WIDTHS(X) X(1) X(2) X(3)
#define MOST_VECTORS 3
#else
#define WIDTHS(X) X(1) X(2)
#define MOST_VECTORS 2
#endif

enum {
    ROWS = 4 / PARTS,
    ITEMSIZE = PARTS * sizeof(number),
    ROWS_THAT_REPAY_A_COPY = 20,
    LONE_ROW_VECTORS = 8 /* a single row of a needs so many sums to hide their latency */
};
_Static_assert(sizeof(real[MOST_VECTORS]) <= LW_WIDEST_STRIP_BYTES, "a strip fits its room");

/* The last vector of a row steps back over the one before, so none is ragged. */
typedef struct strip {
    int64_t first, last; /* the offset of the first vector in a row, and of the last from that */
    const char *b;       /* the same vectors of b, or of their copy */
    int64_t b_last, b_row_stride;
} strip;

LW_INLINE int64_t offset_of(int j, int vectors, int64_t last) {
    return j > 0 && j == vectors - 1 ? last : j * LW_VECTOR_BYTES;
}

LW_INLINE unaligned_real *vector_at(const char *place) { return (unaligned_real *)place; }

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

LW_INLINE real times_scalar(real x, lw_scalar factor) {
    real scaled = x * (number)factor.re;
    return LW_COMPLEX && factor.im != 0 ? scaled + times_i(x) * (number)factor.im : scaled;
}

/* The addend may be the result, so all of its row is read first. */
LW_INLINE void finish_row(const lw_row_operands *p, int64_t row, const strip *s, int vectors,
                          real sums[][PARTS]) {
    real x[LONE_ROW_VECTORS];
    TILE (j, vectors)
        x[j] = times_scalar(LW_COMPLEX ? sums[j][0] + times_i(sums[j][PARTS - 1]) : sums[j][0],
                            p->alpha);
    if (p->addend.data) {
        const char *addend = p->addend.data + row * p->addend.row_stride + s->first;
        TILE (j, vectors)
            x[j] += times_scalar(*vector_at(addend + offset_of(j, vectors, s->last)), p->beta);
    }
    TILE (j, vectors)
        *vector_at(p->c.data + row * p->c.row_stride + s->first + offset_of(j, vectors, s->last)) =
            x[j];
}

/* Real and imaginary parts of a multiply the rows of b separately, and meet at the end. */
LW_INLINE void multiply_tile(const lw_row_operands *p, int64_t row, int rows, const strip *s,
                             int vectors, lookahead *l) {
    real sums[ROWS][LONE_ROW_VECTORS][PARTS];
    TILE (i, rows)
        TILE (j, vectors)
            TILE (part, PARTS)
                sums[i][j][part] = splat(0);

    const char *a = p->a.data + row * p->a.row_stride, *b = s->b;
    int64_t left_to_do = p->k;
    do {
        look_ahead(l);
        real right[LONE_ROW_VECTORS];
        TILE (j, vectors)
            right[j] = *vector_at(b + offset_of(j, vectors, s->b_last));
        TILE (i, rows) {
            TILE (part, PARTS) {
                real left = splat(((const number *)(a + i * p->a.row_stride))[part]);
                TILE (j, vectors)
                    sums[i][j][part] = fused(left, right[j], sums[i][j][part]);
            }
        }
        a += p->a.col_stride, b += s->b_row_stride;
    } while (--left_to_do);

    TILE (i, rows)
        finish_row(p, row + i, s, vectors, sums[i]);
}

/* Copies a strip of b to where its rows are dense and aligned. */
LW_INLINE void copy_strip(const lw_row_operands *p, strip *s, int vectors) {
    int64_t row_stride = p->b.row_stride, col_stride = p->b.col_stride, k = p->k, i = 0;
    real *room = p->room;
    char *columns[MOST_VECTORS][LANES];
    TILE (j, vectors) {
        size_t col = (size_t)(s->first + offset_of(j, vectors, s->last)) / ITEMSIZE;
        TILE (lane, LANES)
            columns[j][lane] = p->b.data + (int64_t)(col + lane / PARTS) * col_stride +
                               lane % PARTS * (int64_t)sizeof(number);
    }
    if (col_stride == ITEMSIZE)
        for (; i < k; i++)
            TILE (j, vectors)
                room[i * vectors + j] = *vector_at(columns[j][0] + i * row_stride);
    if (!LW_COMPLEX && row_stride == ITEMSIZE)
        for (; i + CHUNK <= k; i += CHUNK)
            TILE (j, vectors)
                move_chunk(true, columns[j], i * ITEMSIZE, room + i * vectors + j, vectors, 1);
    for (; i < k; i++)
        TILE (j, vectors)
            move_number(true, columns[j], i * row_stride, room + i * vectors + j);
    s->b = p->room;
    s->b_row_stride = vectors * LW_VECTOR_BYTES;
    s->b_last = s->b_row_stride - LW_VECTOR_BYTES;
}

/* clang-format off */
#if LW_COMPLEX
#  define HEIGHTS(X, vectors) X(1, vectors) X(2, vectors)
#else
#  define HEIGHTS(X, vectors) X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors)
#endif

/* A function for each shape of tile: with more in one, GCC spills from the inner loop. */
#define DEFINE_TILES(rows, vectors)                                                             \
    static void tiles_##rows##_##vectors(const lw_row_operands *restrict p, int64_t row,        \
                                         const strip *restrict s, lookahead *restrict l) {      \
        do multiply_tile(p, row, rows, s, vectors, l);                                          \
        while (rows == ROWS && (row += ROWS) <= p->m - ROWS);                                   \
    }
#define DEFINE_WIDTH(vectors)                                                                   \
    HEIGHTS(DEFINE_TILES, vectors)                                                              \
    static void copy_##vectors(const lw_row_operands *restrict p, strip *restrict s) {          \
        copy_strip(p, s, vectors);                                                              \
    }
#define LIST_COPY(vectors) [vectors] = copy_##vectors,
#define LIST_TILES(rows, vectors) [vectors][rows] = tiles_##rows##_##vectors,
#define LIST_WIDTH(vectors) HEIGHTS(LIST_TILES, vectors)
WIDTHS(DEFINE_WIDTH)
DEFINE_TILES(1, LONE_ROW_VECTORS)
static __typeof__(&tiles_1_1) const tiles[][ROWS + 1] = {
    WIDTHS(LIST_WIDTH) LIST_TILES(1, LONE_ROW_VECTORS)};
static __typeof__(&copy_1) const copies[] = {WIDTHS(LIST_COPY)};
/* clang-format on */

/* The last two strips share evenly, since a narrow one leaves the arithmetic waiting for loads.
 * The wider comes last, so that no vector steps back into another strip. */
LW_INLINE void multiply(const lw_row_operands *p, lookahead *l) {
    int64_t row_bytes = p->n * ITEMSIZE, rest = p->m & (ROWS - 1);
    for (int64_t first = 0, left = lw_ceil_div(row_bytes, LW_VECTOR_BYTES); left > 0;) {
        int width = (int)(left <= MOST_VECTORS ? left : lw_min(left / 2, MOST_VECTORS));
        bool copies_b = p->b.col_stride != ITEMSIZE || p->m >= ROWS_THAT_REPAY_A_COPY;
        if (p->m == 1 && !copies_b && left >= LONE_ROW_VECTORS && left != LONE_ROW_VECTORS + 1)
            width = LONE_ROW_VECTORS;
        int64_t last = lw_min(width * LW_VECTOR_BYTES, row_bytes - first) - LW_VECTOR_BYTES;
        strip s = {first, last, p->b.data + first, last, p->b.row_stride};
        if (copies_b) copies[width](p, &s);
        if (p->m >= ROWS) tiles[width][ROWS](p, 0, &s, l);
        if (rest) tiles[width][rest](p, p->m - rest, &s, l);
        first += width * LW_VECTOR_BYTES, left -= width;
    }
}

void LW_BUILT(multiply_rows)(lw_row_operands *p) {
    int64_t strips = lw_ceil_div(p->n * ITEMSIZE, MOST_VECTORS * LW_VECTOR_BYTES);
    int64_t smallest_operand = lw_min(p->m * p->n, p->k * lw_min(p->m, p->n)) * ITEMSIZE;
    int64_t pace = lw_ceil_div(smallest_operand, strips * lw_ceil_div(p->m, ROWS) * p->k);
    for (; --p->count > 0; lw_next_product(p))
        multiply(p, &(lookahead){p->a.data + p->a.stride, p->b.data + p->b.stride,
                                 p->c.data + p->c.stride, .pace = pace});
    multiply(p, &(lookahead){.pace = 0});
}
