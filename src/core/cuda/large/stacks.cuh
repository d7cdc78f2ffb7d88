/* How stacks hold their numbers, and how those are scaled. */
#pragma once

#include "base/half.h"
#include "block.cuh"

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

template <typename part> inline scalar get_parts(const lw_stack &a, const char *entry) {
    const part *parts = (const part *)entry;
    if (!holds_complex(a)) return from_real(parts[0]);
    return make_scalar(parts[0], a.conjugated ? -parts[1] : parts[1]);
}

template <typename part> inline void put_parts(const lw_stack &a, char *entry, scalar value) {
    ((part *)entry)[0] = (part)re(value);
    if (holds_complex(a)) ((part *)entry)[1] = (part)(a.conjugated ? -im(value) : im(value));
}

inline scalar get(const lw_stack &a, const char *column, int64_t row) {
    const char *entry = column + row * a.row_stride;
    if (holds_half(a)) return from_real(lw_widen_half(a.dtype, *(const uint16_t *)entry));
    return holds_single(a) ? get_parts<float>(a, entry) : get_parts<real>(a, entry);
}

inline void put(const lw_stack &a, char *column, int64_t row, scalar value) {
    char *entry = column + row * a.row_stride;
    if (holds_half(a))
        *(uint16_t *)entry = lw_narrow_half(a.dtype, (float)re(value));
    else if (holds_single(a))
        put_parts<float>(a, entry, value);
    else
        put_parts<real>(a, entry, value);
}

inline int64_t get_integer(const lw_stack &a, const char *column, int64_t row) {
    const char *entry = column + row * a.row_stride;
    return a.dtype == LW_INT64 ? *(const int64_t *)entry : *(const int32_t *)entry;
}

/* ---- Workspace, which is dense ---- */

template <typename entry = scalar>
inline entry *dense_column(const lw_stack &a, int64_t f, int64_t col = 0) {
    return (entry *)column_of(a, f, col);
}

/* For a block that has one matrix to itself. */
template <typename entry = scalar> inline entry *own_entries(const lw_stack &a) {
    return dense_column<entry>(a, blockIdx.x);
}

inline math::matrix own_matrix(const lw_stack &a) {
    return math::make_matrix(own_entries(a), a.rows, a.cols, 1, a.rows);
}

inline math::matrix as_column(scalar *x, int64_t length) {
    return math::make_matrix(x, length, 1, 1, 0);
}

/* A reflector's first entry is 1, whatever is stored there. */
inline scalar reflector_entry(const scalar *v, int64_t i) { return i == 0 ? one() : v[i]; }

inline scalar *shared_numbers() {
    extern __shared__ real shared_parts[];
    return (scalar *)shared_parts;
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
        constexpr int highest = MAX_EXPONENT - DIGITS, lowest = -MAX_EXPONENT / 4;
        if (peak >= lowest) shift = peak > highest ? highest - peak : 0;
    }
    return scaling.power * (scaling.aim >= LW_ROOT_TO_ONE ? shift / 2 : shift);
}
