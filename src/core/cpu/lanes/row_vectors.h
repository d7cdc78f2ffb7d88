/* With one matrix at a time, the vector unit can run along its rows. */
#pragma once

#include "group.h"
#include "kernels/loops.h"

#if defined(__AVX2__)
#define ROW_VECTOR_BYTES 32
#else
#define ROW_VECTOR_BYTES 16
#endif

enum { WIDTH = ROW_VECTOR_BYTES / sizeof(number) };
typedef number row_vector
    __attribute__((vector_size(ROW_VECTOR_BYTES), aligned(sizeof(number)), may_alias));

#if defined(__FMA__)
#include <immintrin.h>
#endif

LW_INLINE row_vector fused_rows(row_vector a, row_vector b, row_vector c) {
#if defined(__FMA__) && LW_BITS == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__FMA__)
    return _mm256_fmadd_pd(a, b, c);
#else
    return a * b + c;
#endif
}

LW_INLINE row_vector broadcast(number x) { return x - (row_vector){0}; }

#if defined(__FMA__) && !LW_COMPLEX && !LW_FIXED_SIZE
#define LW_HAS_QUADS
#define LW_HAS_DOT_PRODUCTS
#if LW_BITS == 32
#define QUAD(name) _mm_##name##_ps
#else
#define QUAD(name) _mm256_##name##_pd
#endif

/* Four wide in either precision, since blocks of four columns make the lengths. */
typedef number quad
    __attribute__((vector_size(4 * sizeof(number)), aligned(sizeof(number)), may_alias));

/* sums[i][j] -= row i of a times row j of b, over as much of `length` as it returns. */
LW_INLINE extent subtract_dot_products(real sums[4][4], int rows, int cols, const real *a,
                                       extent a_step, const real *b, extent b_step, extent length) {
    if (length < 4) return 0;
    quad partial[4][4];
    TILE (i, rows)
        TILE (j, 4)
            partial[i][j] = (quad){0};
    extent k = 0;
    for (; k + 4 <= length; k += 4)
        TILE (i, rows)
            TILE (j, cols)
                partial[i][j] = QUAD(fmadd)(*(const quad *)(a + i * a_step + k),
                                            *(const quad *)(b + j * b_step + k), partial[i][j]);
    TILE (i, rows) {
        quad first = QUAD(hadd)(partial[i][0], partial[i][1]),
             second = QUAD(hadd)(partial[i][2], partial[i][3]);
#if LW_BITS == 32
        quad totals = _mm_hadd_ps(first, second);
#else
        quad totals =
            _mm256_permute2f128_pd(first, second, 0x21) + _mm256_blend_pd(first, second, 0xc);
#endif
        TILE (j, cols)
            sums[i][j] -= totals[j];
    }
    return k;
}
#endif

/* A complex row times i. */
LW_INLINE row_vector times_i(row_vector x) {
    row_vector swapped = x, signs = x;
    TILE (lane, WIDTH) {
        swapped[lane] = x[lane ^ 1];
        signs[lane] = lane % 2 ? 1 : -1;
    }
    return swapped * signs;
}

/* Real and imaginary parts of a multiply the rows of b separately, and meet at the end. */
LW_INLINE void multiply_row_tile(const lw_row_operands *s, const char *a, const char *b, char *c,
                                 int rows, int vectors, int64_t second) {
    row_vector sums[4][2][2];
    TILE (i, rows)
        TILE (j, vectors)
            sums[i][j][0] = sums[i][j][1] = broadcast(0);
    for (int64_t k = 0; k < s->k; k++, a += s->a_col_stride, b += s->b_row_stride) {
        TILE (i, rows) {
            TILE (part, 1 + LW_COMPLEX) {
                row_vector left = broadcast(((const number *)(a + i * s->a_row_stride))[part]);
                TILE (j, vectors)
                    sums[i][j][part] =
                        fused_rows(left, *(const row_vector *)(b + j * second), sums[i][j][part]);
            }
        }
    }
    TILE (i, rows) {
        TILE (j, vectors) {
            row_vector sum = sums[i][j][0];
            if (LW_COMPLEX) sum += times_i(sums[i][j][1]);
            row_vector scaled = sum * (number)s->alpha.re;
            if (LW_COMPLEX && s->alpha.im != 0) scaled += times_i(sum) * (number)s->alpha.im;
            *(row_vector *)(c + i * s->c_row_stride + j * second) = scaled;
        }
    }
}

/* Tiles at the edges step back and compute some entries twice, so none is ragged. */
LW_FUNCTION __attribute__((unused)) void multiply_rows(const lw_row_operands *shape, const char *a,
                                                       const char *b, char *c) {
    const lw_row_operands s = *shape;
    enum { ROWS = LW_COMPLEX ? 2 : 4 };
    int64_t last = s.n * (1 + LW_COMPLEX) * (int64_t)sizeof(number) - ROW_VECTOR_BYTES;
    for (int64_t row = 0; row < s.m; row += ROWS) {
        int64_t i = lw_min(row, s.m - ROWS), col = 0;
        const char *a_rows = a + i * s.a_row_stride;
        char *c_rows = c + i * s.c_row_stride;
        for (; col < last; col += 2 * ROW_VECTOR_BYTES)
            multiply_row_tile(&s, a_rows, b + col, c_rows + col, ROWS, 2,
                              lw_min(ROW_VECTOR_BYTES, last - col));
        if (col < last + ROW_VECTOR_BYTES)
            multiply_row_tile(&s, a_rows, b + last, c_rows + last, ROWS, 1, 0);
    }
}
