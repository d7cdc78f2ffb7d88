/* Turns 16 bytes of each lane's matrix into CHUNK cells, and back. Loads and stores do the moves
 * across the 16-byte parts of a vector, so only cheap shuffles within the parts remain. */
#pragma once

#include "target.h"

#if LW_VECTOR_BYTES

#define LANE(x, lane) (x)[lane]
enum { CHUNK = 16 / sizeof(number) };
typedef number chunk __attribute__((vector_size(16), aligned(sizeof(number)), may_alias));

/* Part p of the vector belongs to items[p * CHUNK]. */
LW_INLINE real load_parts(char *const *items, int64_t offset) {
#define PART(p) ((chunk *)(items[(p) * CHUNK] + offset))
#if LW_VECTOR_BYTES == 64
    __m512 x = _mm512_castps128_ps512((__m128)*PART(0));
    x = _mm512_insertf32x4(x, (__m128)*PART(1), 1);
    x = _mm512_insertf32x4(x, (__m128)*PART(2), 2);
    return (real)_mm512_insertf32x4(x, (__m128)*PART(3), 3);
#elif LW_VECTOR_BYTES == 32
    return (real)_mm256_set_m128((__m128)*PART(1), (__m128)*PART(0));
#else
    return *PART(0);
#endif
}

LW_INLINE void store_parts(char *const *items, int64_t offset, real x) {
#if LW_VECTOR_BYTES == 64
    *PART(0) = (chunk)_mm512_castps512_ps128((__m512)x);
    *PART(1) = (chunk)_mm512_extractf32x4_ps((__m512)x, 1);
    *PART(2) = (chunk)_mm512_extractf32x4_ps((__m512)x, 2);
    *PART(3) = (chunk)_mm512_extractf32x4_ps((__m512)x, 3);
#elif LW_VECTOR_BYTES == 32
    *PART(0) = (chunk)_mm256_castps256_ps128((__m256)x);
    *PART(1) = (chunk)_mm256_extractf128_ps((__m256)x, 1);
#else
    *PART(0) = x;
#endif
#undef PART
}

/* Interleaves the lower or upper halves of each part of a and b. */
LW_INLINE real interleave(real a, real b, bool upper) {
#if defined(X86)
    return upper ? X86(unpackhi)(a, b) : X86(unpacklo)(a, b);
#elif defined(NEON)
    return upper ? NEON(vzip2q)(a, b) : NEON(vzip1q)(a, b);
#else
    real mixed = a;
    EACH_LANE(lane) mixed[lane] = (lane % 2 ? b : a)[lane / 2 + upper * LANES / 2];
    return mixed;
#endif
}

/* A perfect shuffle, repeated, transposes each CHUNK x CHUNK square. */
LW_INLINE void transpose_parts(real *x) {
    TILE (round, CHUNK / 2) {
        real old[CHUNK];
        TILE (i, CHUNK)
            old[i] = x[i];
        TILE (i, CHUNK)
            x[i] = interleave(old[i / 2], old[i / 2 + CHUNK / 2], i % 2);
    }
}

#if defined(X86) && LW_BITS == 32
#define LW_HAS_TRIPLES
/* In each part, two numbers of a and then two of b. */
#define PAIRS(a, i, j, b, k, l) X86(shuffle)(a, b, _MM_SHUFFLE(l, k, j, i))

/* Three numbers in each lane are less than a chunk, but with no gaps four lanes make three. */
LW_INLINE void move_triples(bool loads, char *const *items, real *cells) {
    if (loads) {
        real first = load_parts(items, 0), second = load_parts(items, 16),
             third = load_parts(items, 32);
        real early = PAIRS(first, 1, 2, second, 0, 1), late = PAIRS(second, 2, 3, third, 1, 2);
        cells[0] = PAIRS(first, 0, 3, late, 0, 2);
        cells[1] = PAIRS(early, 0, 2, late, 1, 3);
        cells[2] = PAIRS(early, 1, 3, third, 0, 3);
    } else {
        real xy = PAIRS(cells[0], 0, 2, cells[1], 0, 2), yz = PAIRS(cells[1], 1, 3, cells[2], 1, 3),
             zx = PAIRS(cells[2], 0, 2, cells[0], 1, 3);
        store_parts(items, 0, PAIRS(xy, 0, 2, zx, 0, 2));
        store_parts(items, 16, PAIRS(yz, 0, 2, xy, 1, 3));
        store_parts(items, 32, PAIRS(zx, 1, 3, yz, 1, 3));
    }
}
#undef PAIRS
#endif

#else

#define LANE(x, lane) (x)
enum { CHUNK = 1 };
LW_INLINE real load_parts(char *const *items, int64_t offset) {
    return *(number *)(items[0] + offset);
}
LW_INLINE void store_parts(char *const *items, int64_t offset, real x) {
    *(number *)(items[0] + offset) = x;
}
LW_INLINE void transpose_parts(real *x) { (void)x; }

#endif

/* Loads or stores the number at `offset` in each lane's matrix. */
LW_INLINE void move_number(bool loads, char *const *items, int64_t offset, real *cell) {
    real x = loads ? splat(0) : *cell;
    TILE (lane, LANES) {
        number *outside = (number *)(items[lane] + offset);
        if (loads)
            LANE(x, lane) = *outside;
        else
            *outside = LANE(x, lane);
    }
    if (loads) *cell = x;
}

/* The same for CHUNK numbers, as elements of `parts` cells that are `step` cells apart. */
LW_INLINE void move_chunk(bool loads, char *const *items, int64_t offset, real *cells, int64_t step,
                          int parts) {
    real x[CHUNK];
    TILE (i, CHUNK)
        x[i] = loads ? load_parts(items + i, offset) : cells[i / parts * step + i % parts];
    transpose_parts(x);
    TILE (i, CHUNK) {
        if (loads)
            cells[i / parts * step + i % parts] = x[i];
        else
            store_parts(items + i, offset, x[i]);
    }
}
