#include "contraction.h"

#include <string.h>

#include "base/error.h"
#include "routines.h"

#define MAX_BATCH_AXES (LW_MAX_DIMS - 2)

static bool encloses(const lw_axis *outer, const lw_axis *inner) {
    for (int i = 0; i < LW_CONTRACTION_OPERANDS; i++) {
        int64_t span;
        if (__builtin_mul_overflow(inner->strides[i], inner->size, &span) ||
            span != outer->strides[i])
            return false;
    }
    return true;
}

/* Removes one axis if it can. */
static bool shorten(lw_axes *axes) {
    for (lw_axis *outer = axes->axis, *end = outer + axes->count; outer < end; outer++) {
        for (lw_axis *inner = axes->axis; inner < end; inner++) {
            if (outer->size != 1 && (inner == outer || !encloses(outer, inner))) continue;
            inner->size *= outer->size;
            *outer = axes->axis[--axes->count];
            return true;
        }
    }
    return false;
}

static void sort_by_size(lw_axes *axes) {
    for (int i = 1; i < axes->count; i++) {
        lw_axis axis = axes->axis[i];
        int place = i;
        for (; place > 0 && axes->axis[place - 1].size > axis.size; place--)
            axes->axis[place] = axes->axis[place - 1];
        axes->axis[place] = axis;
    }
}

void lw_simplify_axes(lw_axes *axes) {
    while (shorten(axes))
        continue;
    sort_by_size(axes);
}

int64_t lw_axes_volume(const lw_axes *axes) {
    int64_t volume = 1;
    for (int i = 0; i < axes->count; i++)
        volume *= axes->axis[i].size;
    return volume;
}

lw_array lw_through_axes(const lw_contraction *contraction, int operand, const lw_axes *axes) {
    lw_array array = contraction->operands[operand];
    array.ndim = axes->count;
    for (int i = 0; i < axes->count; i++) {
        array.shape[i] = axes->axis[i].size;
        array.strides[i] = axes->axis[i].strides[operand];
    }
    return array;
}

static lw_axis pop_axis(lw_axes *axes) {
    return axes->count ? axes->axis[--axes->count] : (lw_axis){.size = 1};
}

static lw_array matrices(const lw_contraction *contraction, int operand, lw_axes batch,
                         lw_axis rows, lw_axis cols) {
    lw_push_axis(&batch, rows);
    lw_push_axis(&batch, cols);
    return lw_through_axes(contraction, operand, &batch);
}

static void advance_to(lw_array *operands, const lw_axes *axes, int64_t position) {
    for (int i = 0; i < axes->count; position /= axes->axis[i++].size)
        lw_advance(operands, &axes->axis[i], position % axes->axis[i].size);
}

int lw_contract(lw_context *context, const lw_contraction *contraction, uint32_t flags) {
    lw_axes rows = contraction->rows, cols = contraction->cols, passes = contraction->summed;
    lw_axis m = pop_axis(&rows), n = pop_axis(&cols), k = pop_axis(&passes);
    lw_axes looped = contraction->batch, batch = {0};
    lw_append_axes(&looped, &rows);
    lw_append_axes(&looped, &cols);
    sort_by_size(&looped);
    while (looped.count && batch.count < MAX_BATCH_AXES)
        lw_push_axis(&batch, pop_axis(&looped));

    const lw_array first[] = {matrices(contraction, LW_FIRST, batch, m, k),
                              matrices(contraction, LW_SECOND, batch, k, n),
                              matrices(contraction, LW_PRODUCT, batch, m, n)};
    lw_routine gemm = lw_gemm_routine;
    gemm.name = "dot_general";
    int64_t piece_count = lw_axes_volume(&looped), pass_count = lw_axes_volume(&passes);
    for (int64_t piece = 0; piece < piece_count; piece++) {
        for (int64_t pass = 0; pass < pass_count; pass++) {
            lw_array at[LW_CONTRACTION_OPERANDS];
            memcpy(at, first, sizeof at);
            advance_to(at, &looped, piece);
            advance_to(at, &passes, pass);
            const lw_array *sum = &at[LW_PRODUCT];
            const lw_array *operands[] = {&at[LW_FIRST], &at[LW_SECOND], pass ? sum : NULL, sum};
            lw_parameters parameters = {
                .scalars = {[LW_ALPHA] = {1, 0}, [LW_BETA] = {pass > 0, 0}}};
            int status = lw_private_call(&gemm, context, operands, &parameters, flags);
            if (status || (flags & LW_PLAN_ONLY)) return status;
            if (lw_is_cancelled(context))
                return lw_fail(LW_ERROR_CANCELLED, gemm.name, "cancelled");
        }
    }
    return 0;
}
