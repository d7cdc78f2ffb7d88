/* Sizes, and how the types of numbers are related. */
#pragma once

#include <float.h>
#include <stdbool.h>

#include "lapackwrap.h"

static inline int64_t lw_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t lw_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t lw_ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }

static inline bool lw_is_complex(int dtype) {
    return dtype == LW_COMPLEX64 || dtype == LW_COMPLEX128;
}

static inline bool lw_is_half(int dtype) { return dtype == LW_FLOAT16 || dtype == LW_BFLOAT16; }

static inline bool lw_is_byte(int dtype) { return dtype == LW_INT8 || dtype == LW_UINT8; }
static inline bool lw_is_integer(int dtype) { return dtype == LW_INT32 || lw_is_byte(dtype); }

static inline lw_dtype lw_real_dtype(int dtype) {
    return dtype == LW_COMPLEX64 ? LW_FLOAT32 : dtype == LW_COMPLEX128 ? LW_FLOAT64 : dtype;
}

static inline double lw_epsilon(int dtype) {
    return lw_real_dtype(dtype) == LW_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

static inline lw_dtype lw_complex_dtype(int dtype) {
    return dtype == LW_FLOAT32 ? LW_COMPLEX64 : dtype == LW_FLOAT64 ? LW_COMPLEX128 : dtype;
}

static inline lw_dtype lw_double_dtype(int dtype) {
    return lw_is_complex(dtype) ? LW_COMPLEX128 : LW_FLOAT64;
}
