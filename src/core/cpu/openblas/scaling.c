#include "scaling.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "vectors.h"

/* The word that holds the exponent of 2^exponent. */
static int32_t leading_word(bool is_single, int exponent) {
    return is_single ? (exponent + 127) << 23 : (exponent + 1023) << 20;
}

/* Magnitudes order like their leading words, with NaN above all. The sign of a difference with a
 * bound is kept by OR, which makes this one pass at the speed of loads. */
OB_CLONED static bool is_in_range(ob_block a, ob_range range) {
    bool is_single = ob_is_single(a.dtype);
    int32_t low = leading_word(is_single, range.low), high = leading_word(is_single, range.high);
    int32_t odd = INT32_MAX, even = is_single ? INT32_MAX : 0;
    ob_words8 mask = {even, odd, even, odd, even, odd, even, odd}, above_low = {0},
              above_high = {0};
    int32_t any_above_low = 0, any_above_high = 0;

    int64_t bytes = a.rows * lw_itemsize(a.dtype), step = sizeof mask;
    if (a.col_stride == bytes) {
        bytes *= a.cols;
        a.cols = 1;
    }
    for (int64_t j = 0; j < a.cols; j++) {
        const char *column = ob_at(a, 0, j);
        for (int64_t at = 0; bytes >= step && at < bytes; at += step) {
            ob_words8 words;
            memcpy(&words, column + lw_min(at, bytes - step), sizeof words);
            above_low |= low - (words & mask);
            above_high |= high - (words & mask);
        }
        for (int64_t at = 0; bytes < step && at < bytes; at += 4) {
            int32_t word;
            memcpy(&word, column + at, sizeof word);
            any_above_low |= low - (word & (at % 8 ? odd : even));
            any_above_high |= high - (word & (at % 8 ? odd : even));
        }
    }
    for (int lane = 0; lane < 8; lane++) {
        any_above_low |= above_low[lane];
        any_above_high |= above_high[lane];
    }
    return any_above_low < 0 && any_above_high >= 0;
}

/* Within a factor of two of the modulus, and never overflowing. NaN gives NaN. */
static inline double magnitude(lw_scalar value) {
    double re = fabs(value.re), im = fabs(value.im);
    return re > im || isnan(re) ? (isnan(im) ? im : re) : im;
}

int ob_find_shift(ob_block a, ob_range range) {
    if (!ob_ld(a)) a = ob_transposed(a);
    if (is_in_range(a, range)) return 0;

    double largest = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            double size = magnitude(ob_get(a, i, j));
            if (!isfinite(size)) return OB_NOT_FINITE;
            if (size > largest) largest = size;
        }
    }
    if (largest == 0) return 0;
    int exponent = ilogb(largest);
    if (exponent < range.low) return (range.low - exponent + 1) & -2;
    return exponent > range.high ? (range.high - exponent) & -2 : 0;
}

void ob_apply_shift(ob_block a, int shift) {
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            lw_scalar value = ob_get(a, i, j);
            ob_set(a, i, j, (lw_scalar){ldexp(value.re, shift), ldexp(value.im, shift)});
        }
    }
}

void ob_shift_upper(ob_block a, int64_t diagonal, int shift) {
    for (int64_t j = 0; shift != 0 && j < a.cols; j++)
        ob_apply_shift(ob_part(a, 0, j, lw_min(j - diagonal + 1, a.rows), 1), shift);
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)leading_word(false, exponent) << 32;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ob_diagonal_report ob_inspect_diagonal(ob_block a) {
    ob_range range = ob_wide_range(a.dtype);
    double low = power_of_two(range.low), high = power_of_two(range.high);
    double smallest_normal = ob_is_single(a.dtype) ? FLT_MIN : DBL_MIN;
    ob_diagonal_report report = {0};
    for (int64_t i = lw_min(a.rows, a.cols) - 1; i >= 0; i--) {
        double size = magnitude(ob_get(a, i, i));
        if (size >= low && size <= high) continue;
        report.is_extreme = true;
        if (size == 0)
            report.first_zero = (int)lw_min(i + 1, INT32_MAX);
        else if (!(size >= smallest_normal))
            report.has_subnormal = true;
    }
    return report;
}
