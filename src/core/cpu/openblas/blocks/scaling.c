#include "scaling.h"

#include <math.h>
#include <string.h>

#include "vectors.h"

/* The word that holds the exponent of 2^exponent, or 0 below the normal numbers. */
static int32_t leading_word(bool is_single, int exponent) {
    int32_t biased = (int32_t)lw_max(exponent + (is_single ? 127 : 1023), 0);
    return biased << (is_single ? 23 : 20);
}

/* Magnitudes order like their leading words, with NaN above all. So OR collects the signs of the
 * differences from two bounds, which takes one pass at the speed of loads. */
typedef struct bounds {
    int32_t low, high;
    int32_t even_mask; /* the lesser word of a double is ignored */
} bounds;

typedef struct verdict {
    ob_words8 above_low, above_high;
} verdict;

OB_INLINE void judge(verdict *so_far, bounds limits, const char *data, int64_t bytes) {
    int32_t even = limits.even_mask, odd = INT32_MAX;
    ob_words8 mask = {even, odd, even, odd, even, odd, even, odd}, words = {0};
    int64_t last = bytes - (int64_t)sizeof words;
    for (int64_t at = 0; at < last; at += sizeof words) {
        memcpy(&words, data + at, sizeof words);
        so_far->above_low |= limits.low - (words & mask);
        so_far->above_high |= limits.high - (words & mask);
    }
    /* The last vector overlaps the one before, or is padded with zeros. */
    if (last >= 0) {
        memcpy(&words, data + last, sizeof words);
    } else {
        ob_words8 padded = {0};
        memcpy(&padded, data, (size_t)bytes);
        words = padded;
    }
    so_far->above_low |= limits.low - (words & mask);
    so_far->above_high |= limits.high - (words & mask);
}

OB_INLINE bool has_negative(const ob_words8 *words) {
    ob_words4 halves[2];
    memcpy(halves, words, sizeof halves);
    ob_longs2 both = (ob_longs2)(halves[0] | halves[1]);
    return (uint64_t)(both[0] | both[1]) & 0x8000000080000000u;
}

OB_CLONED static bool is_in_range(const ob_block *a, ob_range range, bool each_column) {
    bool is_single = ob_is_single(a->dtype);
    bounds limits = {leading_word(is_single, range.low), leading_word(is_single, range.high),
                     is_single ? INT32_MAX : 0};
    int64_t bytes = a->rows * lw_itemsize(a->dtype), cols = a->cols;
    if (a->col_stride == bytes && !each_column) {
        bytes *= cols;
        cols = 1;
    }
    verdict so_far = {{0}, {0}};
    for (int64_t j = 0; j < cols; j++) {
        judge(&so_far, limits, a->data + j * a->col_stride, bytes);
        if (!each_column && j + 1 < cols) continue;
        if (!has_negative(&so_far.above_low)) return false;
        so_far.above_low = (ob_words8){0};
    }
    return !has_negative(&so_far.above_high);
}

bool ob_has_ordinary_columns(const ob_block *a, ob_range range) {
    return is_in_range(a, range, true);
}

/* Within a factor of two of the modulus, and never overflowing. NaN gives NaN. */
static inline double magnitude(lw_scalar value) {
    double re = fabs(value.re), im = fabs(value.im);
    return re > im || isnan(re) ? (isnan(im) ? im : re) : im;
}

int ob_find_shift(ob_block a, ob_range range) {
    if (!ob_ld(a)) a = ob_transposed(a);
    if (is_in_range(&a, range, false)) return 0;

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

void ob_drop_tiny_entries(ob_block a) {
    double tiny = ldexp(lw_epsilon(a.dtype), -ob_find_shift(a, (ob_range){0, 1}));
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            lw_scalar value = ob_get(a, i, j);
            if (fabs(value.re) < tiny) value.re = 0;
            if (fabs(value.im) < tiny) value.im = 0;
            ob_set(a, i, j, value);
        }
    }
}

ob_span ob_find_span(ob_block a) {
    ob_span found = {INFINITY, 0};
    for (int part = 0; part <= lw_is_complex(a.dtype); part++) {
        ob_block parts = ob_component(a, part);
        for (int64_t j = 0; j < a.cols; j++) {
            for (int64_t i = 0; i < a.rows; i++) {
                double size = fabs(ob_get(parts, i, j).re);
                if (size > found.largest) found.largest = size;
                if (size > 0 && size < found.smallest) found.smallest = size;
            }
        }
    }
    return found;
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
    ob_diagonal_report report = {.smallest = INFINITY};
    for (int64_t i = lw_min(a.rows, a.cols) - 1; i >= 0; i--) {
        double size = magnitude(ob_get(a, i, i));
        if (size < report.smallest) report.smallest = size;
        if (size >= low && size <= high) continue;
        report.is_extreme = true;
        if (size == 0) report.first_zero = (int)lw_min(i + 1, INT32_MAX);
    }
    return report;
}
