/* float16 and bfloat16 to and from float32, rounding to nearest even. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "lapackwrap.h"

static inline uint32_t lw_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float lw_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float lw_widen_half(int dtype, uint16_t half) {
    if (dtype == LW_BFLOAT16) return lw_bits_float((uint32_t)half << 16);
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, size = half & 0x7fff;
    uint32_t subnormal = lw_float_bits((float)(int32_t)size * 0x1p-24f);
    uint32_t rebiased = (size << 13) + (size >= 0x7c00 ? 224u << 23 : 112u << 23);
    return lw_bits_float(sign | (size < 0x400 ? subnormal : rebiased));
}

static inline uint16_t lw_narrow_half(int dtype, float value) {
    uint32_t bits = lw_float_bits(value), sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    bool is_nan = size > 0x7f800000;
    if (dtype == LW_BFLOAT16)
        return (uint16_t)(is_nan ? sign | 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    /* Adding 1/2 makes the hardware round at the spacing of float16's subnormals. */
    uint32_t subnormal = lw_float_bits(lw_bits_float(size) + 0.5f) - lw_float_bits(0.5f);
    uint32_t normal = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    uint32_t finite = size < lw_float_bits(0x1p-14f) ? subnormal : normal;
    return (uint16_t)(sign | (is_nan ? 0x7e00 : size >= lw_float_bits(0x1p16f) ? 0x7c00 : finite));
}
