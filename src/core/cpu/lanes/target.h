/* Instantiates the kernels for the CPU. The build defines LW_BITS (32 or 64), LW_COMPLEX and
 * LW_VECTOR_BYTES (0 for one matrix at a time); the including file defines LW_FIXED_SIZE. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LW_INLINE static inline __attribute__((always_inline))
#define LW_UNROLL_TILE _Pragma("GCC unroll 16")
#define LW_KEEP_ROLLED _Pragma("GCC unroll 1")
#define LW_UNROLL_INNER LW_UNROLL
#if LW_FIXED_SIZE
#define LW_FUNCTION LW_INLINE
#define LW_UNROLL LW_UNROLL_TILE
#else
#define LW_FUNCTION static __attribute__((unused))
#define LW_UNROLL
#endif

#if LW_BITS == 32
typedef float number;
typedef int32_t whole_number;
typedef uint32_t number_bits;
#define LW_MATH(function) function##f
enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127 };
#else
typedef double number;
typedef int64_t whole_number;
typedef uint64_t number_bits;
#define LW_MATH(function) function
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };
#endif
typedef ptrdiff_t extent;

#if LW_VECTOR_BYTES
#include "simd.h"
#else
#include "one_lane.h"
#include "quads.h"
#endif

enum { PARTS = LW_COMPLEX ? 2 : 1 };
typedef real unaligned_real __attribute__((aligned(sizeof(number)), may_alias));

/* A tile's sums fill half the registers: eight hide the latency of two multiply-add units. */
enum {
    IN_REGISTERS = LW_FIXED_SIZE,
    HAS_TEAMS = 0,
    BLOCK = IN_REGISTERS ? 1 : 4,
    STRIP = IN_REGISTERS ? 1 : 4,
    TILE_COLS = IN_REGISTERS ? 1
    : LW_COMPLEX             ? 2
                             : 4,
    TILE_ROWS = IN_REGISTERS ? 1
    : LW_VECTOR_BYTES == 64  ? 4
                             : 2
};

LW_INLINE real inverse_root(real x) {
#if LW_VECTOR_BYTES == 64
    /* The divider takes these vectors in halves. An estimate y is good to 14 bits, and the series
     * for (1 - r)^(-1/2) supplies the rest. */
    real y = X86(rsqrt14)(x), r = fused(-x * y, y, splat(1));
    real series =
        LW_BITS == 32 ? splat(0.5) : fused(fused(r, splat(0.3125), splat(0.375)), r, splat(0.5));
    return fused(y * r, series, y);
#else
    /* The root and the division run side by side. */
    return square_root(x) * (1 / x);
#endif
}

LW_INLINE extent team_rank(void) { return 0; }
LW_INLINE extent team_size(void) { return 1; }
LW_INLINE void team_sync(void) {}
LW_INLINE real team_sum(real x) { return x; }
LW_INLINE real team_max(real x) { return x; }
LW_INLINE void team_argmax(real *value, integer *index) { (void)value, (void)index; }
LW_INLINE extent team_broadcast(extent x) { return x; }

#include "cpu/fast/seldom.h"
