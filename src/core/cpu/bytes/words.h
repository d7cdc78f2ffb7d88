/* What tiles.c asks of an instruction set. A word holds TERMS consecutive terms of a line, and
 * `dot` adds to each lane of `sums` the products of the terms in that lane of a and b. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))

/* The dot instructions take bytes: signed ones in b, and on x86 unsigned ones in a. Without them,
 * terms are widened to 16 bits. A tile has as many vectors in a row as the registers allow. */
/* clang-format off */
#if defined(__AVX512VNNI__)
enum { LANES = 16, TERMS = 4, VECTORS = 4, TAKES_SIGNED_A = false };
#elif defined(__AVXVNNI__)
enum { LANES = 8, TERMS = 4, VECTORS = 3, TAKES_SIGNED_A = false };
#elif defined(__AVX2__)
enum { LANES = 8, TERMS = 2, VECTORS = 2, TAKES_SIGNED_A = true };
#elif defined(__ARM_FEATURE_DOTPROD)
enum { LANES = 4, TERMS = 4, VECTORS = 4, TAKES_SIGNED_A = true };
#else
enum { LANES = 4, TERMS = 2, VECTORS = 2, TAKES_SIGNED_A = true };
#endif
/* clang-format on */

typedef uint32_t words __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE words dot(words sums, words a, words b) {
#if defined(__AVX512VNNI__)
    return (words)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
#elif defined(__AVXVNNI__)
    return (words)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)a, (__m256i)b);
#elif defined(__AVX2__)
    return sums + (words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return sums + (words)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif defined(__ARM_FEATURE_DOTPROD)
    return (words)vdotq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
#else
    typedef int32_t halves __attribute__((vector_size(sizeof(words))));
    return sums + (words)(((halves)(a << 16) >> 16) * ((halves)(b << 16) >> 16) +
                          ((halves)a >> 16) * ((halves)b >> 16));
#endif
}

/* Consecutive bytes, one to a lane. */
INLINE words spread(const uint8_t *bytes) {
#if defined(__AVX512VNNI__)
    return (words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
#elif defined(__AVX2__)
    return (words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
#else
    return (words){bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
}
