/* The kernel of along_rows.h for real results of very few columns: each entry is a dot product, and
 * a `real` holds terms of it, which are adjacent in both factors. */
#define LW_FIXED_SIZE 0
#include "along_rows.h"
#include "cpu/lanes/shuffles.h"

/* So many sums run side by side, each in two halves, which hides the latency of an addition. */
enum { SUMS = 4 };

LW_INLINE number sum_of_lanes(real x) {
    chunk sum = ((const chunk *)&x)[0];
    TILE (part, LANES / CHUNK - 1)
        sum += ((const chunk *)&x)[part + 1];
    return CHUNK == 2 ? sum[0] + sum[1] : (sum[0] + sum[CHUNK - 2]) + (sum[1] + sum[CHUNK - 1]);
}

/* Places in the four operands, or the steps between them. */
typedef struct places {
    int64_t a, b, c, addend;
} places;

LW_INLINE places moved(places at, places step, int64_t count) {
    return (places){at.a + count * step.a, at.b + count * step.b, at.c + count * step.c,
                    at.addend + count * step.addend};
}

LW_INLINE real add_terms(const char *a, const char *b, int64_t k, real sum) {
    return fused(*(const unaligned_real *)((const number *)a + k),
                 *(const unaligned_real *)((const number *)b + k), sum);
}

LW_INLINE void find_sums(const lw_row_operands *p, places at, places step, int count) {
    const char *a = p->a.data + at.a, *b = p->b.data + at.b;
    int64_t k = 0;
    number sums[SUMS] = {0};
    if (p->k >= LANES) {
        real halves[SUMS][2];
        TILE (i, count)
            halves[i][0] = halves[i][1] = splat(0);
        for (; k + 2 * LANES <= p->k; k += 2 * LANES)
            TILE (i, count)
                TILE (half, 2)
                    halves[i][half] = add_terms(a + i * step.a, b + i * step.b, k + half * LANES,
                                                halves[i][half]);
        if (k + LANES <= p->k) {
            TILE (i, count)
                halves[i][0] = add_terms(a + i * step.a, b + i * step.b, k, halves[i][0]);
            k += LANES;
        }
        TILE (i, count)
            sums[i] = sum_of_lanes(halves[i][0] + halves[i][1]);
    }
    for (; k < p->k; k++)
        TILE (i, count)
            sums[i] += ((const number *)(a + i * step.a))[k] * ((const number *)(b + i *step.b))[k];

    TILE (i, count) {
        number x = sums[i] * (number)p->alpha.re;
        if (p->addend.data)
            x += *(const number *)(p->addend.data + at.addend + i * step.addend) *
                 (number)p->beta.re;
        *(number *)(p->c.data + at.c + i * step.c) = x;
    }
}

LW_INLINE void find_line(const lw_row_operands *p, places at, places step, int64_t length) {
    for (; length >= SUMS; length -= SUMS, at = moved(at, step, SUMS)) {
        find_sums(p, at, step, SUMS);
        /* The last sums step back over some that are done, unless those could be the addend. */
        if (length > SUMS + 1 && length < 2 * SUMS && !p->addend.data) {
            at = moved(at, step, length - 2 * SUMS);
            length = 2 * SUMS;
        }
    }
    for (; length > 0; length--, at = moved(at, step, 1))
        find_sums(p, at, step, 1);
}

/* The sums that run together are those of a column, or if that is short, of a few products. */
void LW_BUILT(multiply_columns)(lw_row_operands *restrict p) {
    enum { PRODUCTS = 4 * SUMS };
    places down = {p->a.row_stride, 0, p->c.row_stride, p->addend.row_stride};
    places across = {0, p->b.col_stride, p->c.col_stride, p->addend.col_stride};
    places onward = {p->a.stride, p->b.stride, p->c.stride, p->addend.stride}, at = {0};
    if (p->m >= SUMS || p->m > p->count) {
        for (int64_t item = 0; item < p->count; item++, at = moved(at, onward, 1))
            for (int64_t j = 0; j < p->n; j++)
                find_line(p, moved(at, across, j), down, p->m);
        return;
    }
    for (int64_t left = p->count; left > 0; left -= PRODUCTS, at = moved(at, onward, PRODUCTS))
        for (int64_t i = 0; i < p->m; i++)
            for (int64_t j = 0; j < p->n; j++)
                find_line(p, moved(moved(at, down, i), across, j), onward, lw_min(left, PRODUCTS));
}
