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
    int64_t b_last, b_row_stride, b_stride;
    bool scales; /* whether alpha is not 1 */
} strip;

LW_INLINE int64_t offset_of(int j, int vectors, int64_t last) {
    return j > 0 && j == vectors - 1 ? last : j * LW_VECTOR_BYTES;
}

LW_INLINE unaligned_real *vector_at(const char *place) { return (unaligned_real *)place; }

LW_INLINE char *row_of(const lw_series *x, int64_t item, int64_t row) {
    return x->data + item * x->stride + row * x->row_stride;
}

/* Asks for the next run's memory at an even pace, since a burst would stall the arithmetic. */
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
LW_INLINE void finish_row(const lw_row_operands *p, int64_t item, int64_t row, const strip *s,
                          int vectors, real sums[][PARTS]) {
    real x[LONE_ROW_VECTORS];
    TILE (j, vectors)
        x[j] = LW_COMPLEX ? sums[j][0] + times_i(sums[j][PARTS - 1]) : sums[j][0];
    if (__builtin_expect(s->scales, 0))
        TILE (j, vectors)
            x[j] = times_scalar(x[j], p->alpha);
    if (__builtin_expect(p->addend.data != NULL, 0)) {
        const char *addend = row_of(&p->addend, item, row) + s->first;
        TILE (j, vectors)
            x[j] += times_scalar(*vector_at(addend + offset_of(j, vectors, s->last)), p->beta);
    }
    TILE (j, vectors)
        *vector_at(row_of(&p->c, item, row) + s->first + offset_of(j, vectors, s->last)) = x[j];
}

/* Real and imaginary parts of a multiply the rows of b separately, and meet at the end. */
LW_INLINE void multiply_tile(const lw_row_operands *p, int64_t item, int64_t row, int rows,
                             const strip *s, int vectors, lookahead *l) {
    real sums[ROWS][LONE_ROW_VECTORS][PARTS];
    TILE (i, rows)
        TILE (j, vectors)
            TILE (part, PARTS)
                sums[i][j][part] = splat(0);

    const char *a = row_of(&p->a, item, row), *b = s->b + item * s->b_stride;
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
        finish_row(p, item, row + i, s, vectors, sums[i]);
}

/* Copies a strip of each b to where its rows are dense and aligned. */
LW_INLINE void copy_strip(const lw_row_operands *p, strip *s, int vectors) {
    int64_t row_stride = p->b.row_stride, col_stride = p->b.col_stride, k = p->k;
    char *columns[MOST_VECTORS][LANES];
    TILE (j, vectors) {
        size_t col = (size_t)(s->first + offset_of(j, vectors, s->last)) / ITEMSIZE;
        TILE (entry, LANES / PARTS)
            columns[j][entry] = p->b.data + (int64_t)(col + entry) * col_stride;
    }
    for (int64_t item = 0; item < (p->b.stride ? p->count : 1); item++) {
        real *room = (real *)p->room + item * k * vectors;
        int64_t start = item * p->b.stride;
        if (col_stride == ITEMSIZE) {
            for (int64_t i = 0; i < k; i++)
                TILE (j, vectors)
                    room[i * vectors + j] = *vector_at(columns[j][0] + start + i * row_stride);
        } else if (!LW_COMPLEX && row_stride == ITEMSIZE && k >= CHUNK) {
            for (int64_t end = CHUNK; end < k + CHUNK; end += CHUNK) {
                int64_t i = lw_min(end, k) - CHUNK;
                TILE (j, vectors)
                    move_chunk(true, columns[j], start + i * ITEMSIZE, room + i * vectors + j,
                               vectors, 1);
            }
        } else {
            for (int64_t i = 0; i < k; i++)
                TILE (j, vectors)
                    TILE (entry, LANES / PARTS)
                        memcpy((char *)(room + i * vectors + j) + entry * ITEMSIZE,
                               columns[j][entry] + start + i * row_stride, ITEMSIZE);
        }
    }
    s->b = p->room;
    s->b_row_stride = vectors * LW_VECTOR_BYTES;
    s->b_last = s->b_row_stride - LW_VECTOR_BYTES;
    s->b_stride = p->b.stride ? k * s->b_row_stride : 0;
}

/* clang-format off */
#if LW_COMPLEX
#  define HEIGHTS(X, vectors) X(1, vectors) X(2, vectors)
#else
#  define HEIGHTS(X, vectors) X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors)
#endif

/* A function for each shape of tile: with more in one, GCC spills from the inner loop. */
#define DEFINE_TILES(rows, vectors)                                                             \
    static void tiles_##rows##_##vectors(const lw_row_operands *restrict p, int64_t first,      \
                                         const strip *restrict s, lookahead *restrict l) {      \
        for (int64_t item = 0; item < p->count; item++) {                                       \
            int64_t row = first;                                                                \
            do multiply_tile(p, item, row, rows, s, vectors, l);                                \
            while (rows == ROWS && (row += ROWS) <= p->m - ROWS);                               \
        }                                                                                       \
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
    bool scales = p->alpha.re != 1 || p->alpha.im != 0;
    for (int64_t first = 0, left = lw_ceil_div(row_bytes, LW_VECTOR_BYTES); left > 0;) {
        int width = (int)(left <= MOST_VECTORS ? left : lw_min(left / 2, MOST_VECTORS));
        bool copies_b = p->b.col_stride != ITEMSIZE || p->m >= ROWS_THAT_REPAY_A_COPY;
        if (p->m == 1 && !copies_b && left >= LONE_ROW_VECTORS && left != LONE_ROW_VECTORS + 1)
            width = LONE_ROW_VECTORS;
        int64_t last = lw_min(width * LW_VECTOR_BYTES, row_bytes - first) - LW_VECTOR_BYTES;
        strip s = {first, last, p->b.data + first, last, p->b.row_stride, p->b.stride, scales};
        if (copies_b) copies[width](p, &s);
        if (p->m >= ROWS) tiles[width][ROWS](p, 0, &s, l);
        if (rest) tiles[width][rest](p, p->m - rest, &s, l);
        first += width * LW_VECTOR_BYTES, left -= width;
    }
}

/* Small products take each step in runs, since a step costs as much to start as to take. */
void LW_BUILT(multiply_rows)(lw_row_operands *p) {
    int64_t row_bytes = p->n * ITEMSIZE, left = p->count;
    int64_t strips = lw_ceil_div(row_bytes, MOST_VECTORS * LW_VECTOR_BYTES);
    int64_t smallest_operand = lw_min(p->m * p->n, p->k * lw_min(p->m, p->n)) * ITEMSIZE;
    int64_t pace = lw_ceil_div(smallest_operand, strips * lw_ceil_div(p->m, ROWS) * p->k);
    int64_t bytes = (p->m + 2 * p->k) * row_bytes + p->m * p->k * ITEMSIZE;
    int64_t run = p->count = lw_max(LW_RUN_BYTES / bytes, 1);
    for (; left > run; left -= run, lw_skip_products(p, run))
        multiply(p, &(lookahead){row_of(&p->a, run, 0), row_of(&p->b, run, 0),
                                 row_of(&p->c, run, 0), .pace = pace});
    p->count = left;
    multiply(p, &(lookahead){.pace = 0});
}
