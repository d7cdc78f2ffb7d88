/* Screening for NaN and Inf, and exact scaling by powers of two.
 *
 * A matrix is moved only as far as the edge of the range in which LAPACK is accurate, so ordinary
 * input is untouched and small entries beside large ones survive. */
#pragma once

#include "block.h"

/* The exponents between which the largest entry should lie. */
typedef struct ob_range {
    int low, high;
} ob_range;

/* Rounding errors do not underflow here, and sums of a million entries do not overflow. */
static inline ob_range ob_wide_range(int dtype) {
    return ob_is_single(dtype) ? (ob_range){-94, 106} : (ob_range){-960, 1000};
}

/* Nor do those of products and quotients of two such matrices. */
static inline ob_range ob_narrow_range(int dtype) {
    return ob_is_single(dtype) ? (ob_range){-30, 30} : (ob_range){-250, 250};
}

/* As the low end of a range, never scales a matrix up. */
enum { OB_BELOW_ALL_EXPONENTS = -1075 };

enum { OB_NOT_FINITE = INT32_MIN };

/* The even power of two that brings `a` into the range, or OB_NOT_FINITE. `a` is column-major or
 * row-major. */
int ob_find_shift(ob_block a, ob_range range);

/* A quick test that no column of a column-major block needs a shift. Zero columns fail it. */
bool ob_has_ordinary_columns(const ob_block *a, ob_range range);

void ob_apply_shift(ob_block a, int shift);

/* Multiplies by 2^shift. */
static inline void ob_shift(ob_block a, int shift) {
    if (shift != 0) ob_apply_shift(a, shift);
}

/* The same for the entries with j - i >= diagonal. */
void ob_shift_upper(ob_block a, int64_t diagonal, int shift);

/* Zeros the real and imaginary parts that are below the rounding error of the largest. This keeps
 * the backward error but costs small eigenvalues their digits, so it is a last resort. */
void ob_drop_tiny_entries(ob_block a);

/* The sizes of the real and imaginary parts that are not zero. */
typedef struct ob_span {
    double smallest, largest;
} ob_span;

ob_span ob_find_span(ob_block a);

/* What a triangular factor's diagonal means for solving with it. */
typedef struct ob_diagonal_report {
    int first_zero;  /* counted from 1, or 0 */
    bool is_extreme; /* some entry is outside the wide range */
    double smallest;
} ob_diagonal_report;

ob_diagonal_report ob_inspect_diagonal(ob_block a);
