/* A product of two arrays over any axes, expressed as batched gemm. */
#pragma once

#include "base/context.h"

enum { LW_FIRST, LW_SECOND, LW_PRODUCT, LW_CONTRACTION_OPERANDS };

/* An axis and its stride in each operand, which is 0 in one that lacks it. */
typedef struct lw_axis {
    int64_t size;
    int64_t strides[LW_CONTRACTION_OPERANDS];
} lw_axis;

typedef struct lw_axes {
    int count;
    lw_axis axis[2 * LW_MAX_DIMS];
} lw_axes;

typedef struct lw_contraction {
    lw_array operands[LW_CONTRACTION_OPERANDS]; /* their own axes are ignored */
    lw_axes batch, rows, cols, summed;
} lw_contraction;

/* Drops axes of length 1, joins those that are contiguous in every operand, in any order, and
 * sorts what is left with the longest last. */
void lw_simplify_axes(lw_axes *axes);

/* The product of the lengths. */
int64_t lw_axes_volume(const lw_axes *axes);

/* An operand seen through these axes. */
lw_array lw_through_axes(const lw_contraction *contraction, int operand, const lw_axes *axes);

/* Computes without copying. The longest of the rows, cols and summed axes make the matrices, other
 * summed axes take a pass each, and the rest are the batch. No summed axis may be empty but the
 * last. */
int lw_contract(lw_context *context, const lw_contraction *contraction, uint32_t flags);

static inline void lw_push_axis(lw_axes *axes, lw_axis axis) { axes->axis[axes->count++] = axis; }

static inline void lw_append_axes(lw_axes *axes, const lw_axes *more) {
    for (int i = 0; i < more->count; i++)
        lw_push_axis(axes, more->axis[i]);
}

/* Moves every operand `steps` along an axis. A plan's pointers may be null. */
static inline void lw_advance(lw_array *operands, const lw_axis *axis, int64_t steps) {
    for (int i = 0; i < LW_CONTRACTION_OPERANDS; i++)
        if (operands[i].data)
            operands[i].data = (char *)operands[i].data + steps * axis->strides[i];
}
