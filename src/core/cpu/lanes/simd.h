/* The kernels' vocabulary for a matrix in each lane: vector extensions, and an intrinsic wherever
 * the compiler would not find the instruction. */
#pragma once

enum { LANES = LW_VECTOR_BYTES / sizeof(number) };
typedef number real __attribute__((vector_size(LW_VECTOR_BYTES)));
typedef whole_number integer __attribute__((vector_size(LW_VECTOR_BYTES)));
typedef number_bits lane_bits __attribute__((vector_size(LW_VECTOR_BYTES)));
typedef __typeof__((real){0} < (real){0}) mask;

#define EACH_LANE(lane) LW_UNROLL_TILE for (int lane = 0; lane < LANES; lane++)

/* clang-format off */
#if defined(__x86_64__)
#  include <immintrin.h>
#  if LW_BITS == 32
#    define X86_TYPED(name) name##_ps
#  else
#    define X86_TYPED(name) name##_pd
#  endif
#  if LW_VECTOR_BYTES == 64
#    define X86(name) X86_TYPED(_mm512_##name)
#  elif LW_VECTOR_BYTES == 32
#    define X86(name) X86_TYPED(_mm256_##name)
#  else
#    define X86(name) X86_TYPED(_mm_##name)
#  endif
#elif defined(__aarch64__)
#  include <arm_neon.h>
#  if LW_BITS == 32
#    define NEON(name) name##_f32
#  else
#    define NEON(name) name##_f64
#  endif
#endif
/* clang-format on */

LW_INLINE real splat(number x) { return x - (real){0}; }
LW_INLINE integer splat_integer(extent x) { return (whole_number)x + (integer){0}; }
LW_INLINE real to_real(integer x) { return __builtin_convertvector(x, real); }
LW_INLINE integer to_integer(real x) { return __builtin_convertvector(x, integer); }

LW_INLINE real pick_real(mask m, real a, real b) {
#if defined(X86) && LW_VECTOR_BYTES == 32
    return X86(blendv)(b, a, (real)m);
#elif defined(X86) && LW_VECTOR_BYTES == 16
    /* With C's operators GCC 12 can crash, as SSE2 compares no 64-bit integers. */
    return X86(or)(X86 (and)((real)m, a), X86(andnot)((real)m, b));
#else
    return (real)((m & (mask)a) | (~m & (mask)b));
#endif
}

LW_INLINE integer pick_integer(mask m, integer a, integer b) {
    return (integer)pick_real(m, (real)a, (real)b);
}

LW_INLINE real pick_if_equal(integer i, integer j, real a, real b) {
#if LW_VECTOR_BYTES == 64 && LW_BITS == 32
    return _mm512_mask_mov_ps(b, _mm512_cmpeq_epi32_mask((__m512i)i, (__m512i)j), a);
#elif LW_VECTOR_BYTES == 64
    return _mm512_mask_mov_pd(b, _mm512_cmpeq_epi64_mask((__m512i)i, (__m512i)j), a);
#else
    return pick_real(i == j, a, b);
#endif
}

LW_INLINE mask inverted(mask m) { return ~m; }

LW_INLINE bool any(mask m) {
#if defined(X86) && LW_VECTOR_BYTES == 64
    return _mm512_test_epi32_mask((__m512i)m, (__m512i)m) != 0;
#elif defined(X86)
    return X86(movemask)((real)m) != 0;
#elif defined(NEON)
    return vmaxvq_u32((uint32x4_t)m) != 0;
#else
    whole_number bits = 0;
    EACH_LANE(lane) bits |= m[lane];
    return bits != 0;
#endif
}

LW_INLINE extent lane_of(integer x, int lane) { return x[lane]; }

LW_INLINE integer lane_numbers(void) {
    integer numbers = {0};
    EACH_LANE(lane) numbers[lane] = lane;
    return numbers;
}

LW_INLINE mask only_lane(int lane) { return lane_numbers() == lane; }

LW_INLINE void set_real_lane(real *x, int lane, real value) {
    if (LW_VECTOR_BYTES == 64)
        *x = pick_real(only_lane(lane), value, *x);
    else
        ((number *)x)[lane] = value[lane];
}

LW_INLINE extent highest_lane(integer x) {
    whole_number highest = x[0];
    EACH_LANE(lane) highest = x[lane] > highest ? x[lane] : highest;
    return highest;
}

LW_INLINE extent lowest_lane(integer x) { return -highest_lane(-x); }

LW_INLINE real fused(real a, real b, real c) {
#if defined(__FMA__)
    return X86(fmadd)(a, b, c);
#elif defined(NEON)
    return NEON(vfmaq)(c, a, b);
#else
    return a * b + c;
#endif
}

#if defined(__AVX2__) && !LW_COMPLEX && !LW_FIXED_SIZE
/* GCC would load a factor that two terms share once for each. */
#define LW_HOLD_IN_REGISTER(x) __asm__("" : "+v"(x))
#endif

#if defined(__FMA__)
/* GCC would negate a factor that several terms share, at the cost of an instruction. */
#define LW_HAS_FUSED_SUBTRACT
LW_INLINE real fused_subtract(real a, real b, real c) { return X86(fnmadd)(a, b, c); }
#endif

LW_INLINE real square_root(real x) {
#if defined(X86)
    return X86(sqrt)(x);
#elif defined(NEON)
    return NEON(vsqrtq)(x);
#else
    EACH_LANE(lane) x[lane] = LW_MATH(sqrt)(x[lane]);
    return x;
#endif
}

#if defined(X86)
LW_INLINE real larger(real a, real b) { return X86(max)(a, b); }
LW_INLINE real smaller(real a, real b) { return X86(min)(a, b); }
#else
LW_INLINE real larger(real a, real b) { return pick_real(a > b, a, b); }
LW_INLINE real smaller(real a, real b) { return pick_real(a < b, a, b); }
#endif

LW_INLINE real absolute(real x) { return (real)((lane_bits)x & ~(lane_bits)splat(-0.0)); }

LW_INLINE real with_sign_of(real x, real sign) {
    return (real)((lane_bits)absolute(x) | ((lane_bits)sign & (lane_bits)splat(-0.0)));
}

LW_INLINE integer exponent_of(real x) {
    return (integer)((lane_bits)x >> FRACTION_BITS) - EXPONENT_BIAS;
}
LW_INLINE real power_of_two(integer exponent) {
    return (real)((lane_bits)(exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* For 0, NaN and x > 0 far from the ends of the type. With x = 2^e m and m near 1, log m = 2
 * atanh((m - 1) / (m + 1)), whose series gains five bits a term. */
LW_INLINE real logarithm(real x) {
    integer exponent = exponent_of(x * (number)0.7071067811865476) + 1;
    real m = x * power_of_two(-exponent), s = (m - 1) / (m + 1), square = s * s, series = splat(0);
    LW_UNROLL_TILE
    for (int k = LW_BITS == 32 ? 4 : 10; k > 0; k--)
        series = fused(series, square, splat((number)(2.0 / (2 * k + 1))));
    real log_of_two = splat((number)0.6931471805599453);
    real finite = fused(to_real(exponent), log_of_two, fused(series, s * square, s + s));
    return pick_real(x == 0, splat(-INFINITY), finite);
}

/* These are too seldom needed to be worth their series. */
#define BY_LANE(call)                                                                              \
    LW_KEEP_ROLLED for (int i = 0; i < LANES; i++) x[i] = call;                                    \
    return x
LW_INLINE real exponential(real x) { BY_LANE(LW_MATH(exp)(x[i])); }
LW_INLINE real sine(real x) { BY_LANE(LW_MATH(sin)(x[i])); }
LW_INLINE real cosine(real x) { BY_LANE(LW_MATH(cos)(x[i])); }
LW_INLINE real raised(real x, real power) { BY_LANE(LW_MATH(pow)(x[i], power[i])); }
LW_INLINE real angle_of(real x, real y) { BY_LANE(LW_MATH(atan2)(y[i], x[i])); }
#undef BY_LANE
