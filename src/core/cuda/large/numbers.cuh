/* Numbers of the dtype that IS_DOUBLE and IS_COMPLEX select, and how stacks hold them. */
#pragma once

#include "arguments.h"
#include "base/half.h"

#if IS_DOUBLE
typedef double real;
constexpr int DIGITS = 53, MOST_EXPONENT = 1023;
#else
typedef float real;
constexpr int DIGITS = 24, MOST_EXPONENT = 127;
#endif

constexpr real EPSILON = real(1) / (1ll << (DIGITS - 1));
constexpr int WARP = LW_WARP_THREADS, NOWHERE = 0x7fffffff;
constexpr unsigned ALL_LANES = 0xffffffff;

/* For a real dtype, the compiler drops `im` along with all that computes it. */
struct number {
    real re, im;
};

inline number make_number(real re, real im) { return {re, IS_COMPLEX ? im : 0}; }
inline number from_scalar(lw_scalar x) { return make_number(x.re, x.im); }
inline real not_a_number() { return lw_bits_float(0x7fc00000); }
inline number void_number() { return make_number(not_a_number(), not_a_number()); }

inline number operator+(number a, number b) { return make_number(a.re + b.re, a.im + b.im); }
inline number operator-(number a, number b) { return make_number(a.re - b.re, a.im - b.im); }
inline number operator*(number a, real b) { return make_number(a.re * b, a.im * b); }
inline number operator/(number a, real b) { return make_number(a.re / b, a.im / b); }

inline number operator*(number a, number b) {
    if (!IS_COMPLEX) return a * b.re;
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

inline number conjugate(number a) { return make_number(a.re, -a.im); }
inline bool is_zero(number a) { return a.re == 0 && (!IS_COMPLEX || a.im == 0); }
inline bool is_finite(number a) { return isfinite(a.re) && (!IS_COMPLEX || isfinite(a.im)); }
inline real magnitude(number a) { return IS_COMPLEX ? hypot(a.re, a.im) : fabs(a.re); }

inline real square(number a) { return a.re * a.re + (IS_COMPLEX ? a.im * a.im : 0); }
inline real pivot_size(number a) { return fabs(a.re) + (IS_COMPLEX ? fabs(a.im) : 0); }

inline int exponent_field(float x) { return __float_as_int(x) >> 23; }
inline int exponent_field(double x) { return __double2hiint(x) >> 20; }

/* Of the larger part, and 0 unless that is finite and not zero. */
inline int exponent_of(number a) {
    if (is_zero(a) || !is_finite(a)) return 0;
    real size = IS_COMPLEX ? fmax(fabs(a.re), fabs(a.im)) : fabs(a.re);
    int field = exponent_field(size);
    return (field ? field : exponent_field(size * (1ll << DIGITS)) - DIGITS) - MOST_EXPONENT;
}

/* a 2^shift */
inline number shifted(number a, int shift) {
    return shift ? make_number(scalbn(a.re, shift), scalbn(a.im, shift)) : a;
}

inline number operator/(number a, number b) {
    if (!IS_COMPLEX || is_zero(b)) return a / b.re;
    int of_a = exponent_of(a), of_b = exponent_of(b);
    a = shifted(a, -of_a), b = shifted(b, -of_b);
    return shifted(a * conjugate(b) / square(b), of_a - of_b);
}

/* ---- Stacks ---- */

inline char *column_of(const lw_stack &a, int64_t f, int64_t col) {
    int64_t item = a.first_item + f * a.item_step, offset = 0;
    if (a.item_cols) {
        item += (a.first_col + col) / a.item_cols;
        col = (a.first_col + col) % a.item_cols;
    }
#pragma unroll 1
    for (int axis = a.batch_rank - 1; axis > 0; axis--) {
        offset += item % a.batch_shape[axis] * a.batch_strides[axis];
        item /= a.batch_shape[axis];
    }
    return a.data + offset + item * a.batch_strides[0] + col * a.col_stride;
}

inline bool holds_complex(const lw_stack &a) {
    return IS_COMPLEX && (a.dtype == LW_COMPLEX64 || a.dtype == LW_COMPLEX128);
}

inline bool holds_half(const lw_stack &a) {
    return !IS_DOUBLE && !IS_COMPLEX && a.dtype != LW_FLOAT32;
}

/* In a call that computes in double. */
inline bool holds_single(const lw_stack &a) {
    return IS_DOUBLE && (a.dtype == LW_FLOAT32 || a.dtype == LW_COMPLEX64);
}

template <typename part> inline number get_parts(const lw_stack &a, const char *entry) {
    const part *parts = (const part *)entry;
    if (!holds_complex(a)) return {parts[0], 0};
    return {parts[0], a.conjugated ? -parts[1] : parts[1]};
}

template <typename part> inline void put_parts(const lw_stack &a, char *entry, number value) {
    ((part *)entry)[0] = (part)value.re;
    if (holds_complex(a)) ((part *)entry)[1] = (part)(a.conjugated ? -value.im : value.im);
}

inline number get(const lw_stack &a, const char *column, int64_t row) {
    const char *entry = column + row * a.row_stride;
    if (holds_half(a)) return {lw_widen_half(a.dtype, *(const uint16_t *)entry), 0};
    return holds_single(a) ? get_parts<float>(a, entry) : get_parts<real>(a, entry);
}

inline void put(const lw_stack &a, char *column, int64_t row, number value) {
    char *entry = column + row * a.row_stride;
    if (holds_half(a))
        *(uint16_t *)entry = lw_narrow_half(a.dtype, (float)value.re);
    else if (holds_single(a))
        put_parts<float>(a, entry, value);
    else
        put_parts<real>(a, entry, value);
}

inline int64_t get_integer(const lw_stack &a, const char *column, int64_t row) {
    const char *entry = column + row * a.row_stride;
    return a.dtype == LW_INT64 ? *(const int64_t *)entry : *(const int32_t *)entry;
}

/* Consecutive numbers, in the workspace or in shared memory. */
struct dense {
    real *parts;

    dense operator+(int64_t i) const { return {parts + (i << IS_COMPLEX)}; }

    number operator[](int64_t i) const {
        const real *at = (*this + i).parts;
        return {at[0], IS_COMPLEX ? at[IS_COMPLEX] : 0};
    }

    void set(int64_t i, number value) const {
        real *at = (*this + i).parts;
        at[0] = value.re;
        if (IS_COMPLEX) at[IS_COMPLEX] = value.im;
    }
};

inline dense dense_column(const lw_stack &a, int64_t f, int64_t col) {
    return {(real *)column_of(a, f, col)};
}

inline dense shared_numbers() {
    extern __shared__ real shared_parts[];
    return {shared_parts};
}

/* ---- Scaling ---- */

/* The power of two for row, column or matrix `index`. */
inline int shift_of(const lw_scaling &scaling, int64_t f, int64_t index) {
    int64_t length = scaling.peaks_per_matrix;
    int biased = index < length ? scaling.peaks[f * length + index] : 0;
    if (!biased) return 0;
    int peak = biased - LW_PEAK_BIAS, shift = -peak;
    if (scaling.aim == LW_OFF_EXTREMES || scaling.aim == LW_ROOT_OFF_EXTREMES) {
        /* Room for growth above, and below for pivots that cancellation has shrunk. */
        constexpr int highest = MOST_EXPONENT - DIGITS, lowest = -MOST_EXPONENT / 4;
        if (peak >= lowest) shift = peak > highest ? highest - peak : 0;
    }
    return scaling.power * (scaling.aim >= LW_ROOT_TO_ONE ? shift / 2 : shift);
}

/* ---- Warps and blocks ---- */

inline int lane_index() { return threadIdx.x % WARP; }
inline int warp_index() { return threadIdx.x / WARP; }
inline int64_t warp_in_grid() { return (int64_t)blockIdx.x * LW_HELPER_WARPS + warp_index(); }

inline number broadcast(number a, int lane) {
    return {__shfl_sync(ALL_LANES, a.re, lane),
            IS_COMPLEX ? __shfl_sync(ALL_LANES, a.im, lane) : 0};
}

template <typename value> inline value exchange(value a, int mask) {
    return __shfl_xor_sync(ALL_LANES, a, mask);
}

inline number exchange(number a, int mask) {
    return {exchange(a.re, mask), IS_COMPLEX ? exchange(a.im, mask) : 0};
}

template <typename value> inline value warp_sum(value a) {
    for (int mask = WARP / 2; mask; mask /= 2)
        a = a + exchange(a, mask);
    return a;
}

template <typename value> inline value warp_max(value a) {
    for (int mask = WARP / 2; mask; mask /= 2) {
        value other = exchange(a, mask);
        if (other > a) a = other;
    }
    return a;
}

inline int warp_min(int a) { return -warp_max(-a); }

/* Gives each of a warp's first lanes the value of one warp of the block, and the rest `neutral`. */
template <typename value> inline value gather_warps(value a, value neutral) {
    __shared__ value of_warps[LW_HELPER_WARPS];
    if (lane_index() == 0) of_warps[warp_index()] = a;
    __syncthreads();
    a = lane_index() < LW_HELPER_WARPS ? of_warps[lane_index()] : neutral;
    __syncthreads();
    return a;
}

template <typename value> inline value block_sum(value a) {
    return warp_sum(gather_warps(warp_sum(a), value{}));
}

template <typename value> inline value block_max(value a) {
    return warp_max(gather_warps(warp_max(a), a));
}

inline int block_min(int a) { return -block_max(-a); }

#define KERNEL(name, type, arguments)                                                              \
    extern "C" __global__ void __launch_bounds__(LW_HELPER_THREADS)                                \
        name(const __grid_constant__ type arguments)
