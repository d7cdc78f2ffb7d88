#include "array.h"

#include "context.h"
#include "error.h"
#include "numbers.h"

/* Leaves room to add the extents of two arrays and the distance between them. */
#define MAX_BYTES (INT64_MAX / 8)

static bool size_overflows(const lw_array *array) {
    int64_t bytes = lw_itemsize(array->dtype), span = 0;
    for (int axis = 0; axis < array->ndim; axis++) {
        int64_t length = array->shape[axis], reach;
        if (length < 2) continue;
        if (__builtin_mul_overflow(bytes, length, &bytes) || bytes > MAX_BYTES ||
            __builtin_mul_overflow(array->strides[axis], length - 1, &reach) || reach > MAX_BYTES ||
            reach < -MAX_BYTES)
            return true;
        span += reach < 0 ? -reach : reach;
    }
    return span > MAX_BYTES;
}

int lw_check_array(const char *routine, const char *name, const lw_array *array) {
    if (!array) return lw_fail(LW_ERROR_ARGUMENT, routine, "%s is required", name);
    if (array->ndim < 0 || array->ndim > LW_MAX_DIMS)
        return lw_fail(LW_ERROR_ARGUMENT, routine, "%s has %d axes, and the limit is %d", name,
                       array->ndim, LW_MAX_DIMS);
    if ((array->flags & ~(uint32_t)(LW_ARRAY_READONLY | LW_ARRAY_CONJUGATED)) ||
        (array->reserved[0] | array->reserved[1] | array->reserved[2]))
        return lw_fail(LW_ERROR_ARGUMENT, routine, "%s has unknown flags or reserved bits", name);
    if (!lw_itemsize(array->dtype))
        return lw_fail(LW_ERROR_TYPE, routine, "%s has the unknown dtype %d", name, array->dtype);

    uint64_t address_bits = (uintptr_t)array->data;
    for (int axis = 0; axis < array->ndim; axis++) {
        if (array->shape[axis] < 0)
            return lw_fail(LW_ERROR_SHAPE, routine, "%s has a negative size in its shape %s", name,
                           lw_format_shape(array->ndim, array->shape).text);
        if (array->shape[axis] > 1) address_bits |= (uint64_t)array->strides[axis];
    }
    if (size_overflows(array))
        return lw_fail(LW_ERROR_SHAPE, routine, "%s is too large, with shape %s and strides %s",
                       name, lw_format_shape(array->ndim, array->shape).text,
                       lw_format_shape(array->ndim, array->strides).text);
    uint64_t alignment = (uint64_t)lw_itemsize(lw_real_dtype(array->dtype));
    if ((address_bits & (alignment - 1)) && !lw_is_empty(array))
        return lw_fail(LW_ERROR_ARGUMENT, routine, "%s is not aligned for %s", name,
                       lw_dtype_name(array->dtype));
    return 0;
}

int lw_check_placement(const char *routine, const char *name, const lw_array *array,
                       const lw_context *context, uint32_t flags) {
    if (array->device != context->device || array->device_index != context->device_index)
        return lw_fail(LW_ERROR_ARGUMENT, routine,
                       "%s is on device (%d, %d), but the context is for (%d, %d)", name,
                       array->device, array->device_index, context->device, context->device_index);
    if (!array->data && !lw_is_empty(array) && !(flags & LW_PLAN_ONLY))
        return lw_fail(LW_ERROR_ARGUMENT, routine, "%s has a null data pointer", name);
    return 0;
}

int lw_check_writable(const char *routine, const char *name, const lw_array *array) {
    if (array->flags & LW_ARRAY_READONLY)
        return lw_fail(LW_ERROR_ARGUMENT, routine, "the result %s is read-only", name);
    if (lw_overlaps_itself(array))
        return lw_fail(LW_ERROR_OVERLAP, routine,
                       "the result %s overlaps itself, with shape %s and strides %s", name,
                       lw_format_shape(array->ndim, array->shape).text,
                       lw_format_shape(array->ndim, array->strides).text);
    return 0;
}

int lw_check_flags(const char *routine, uint32_t flags, uint32_t accepted) {
    static const uint32_t exclusive[] = {
        LW_PATH_VENDOR | LW_PATH_KERNEL,
        LW_TRANS | LW_CONJ_TRANS,
        LW_TRANS_B | LW_CONJ_TRANS_B,
        LW_SORT_LHP | LW_SORT_RHP | LW_SORT_IUC | LW_SORT_OUC,
        LW_REORDER_RCM | LW_REORDER_AMD | LW_REORDER_METIS,
    };
    accepted |= LW_PATH_VENDOR | LW_PATH_KERNEL | LW_NO_COPY | LW_PLAN_ONLY;
    if (flags & ~accepted)
        return lw_fail(LW_ERROR_ARGUMENT, routine, "the flags 0x%x do not apply",
                       flags & ~accepted);
    for (size_t i = 0; i < sizeof exclusive / sizeof *exclusive; i++) {
        uint32_t chosen = flags & exclusive[i];
        if (chosen & (chosen - 1))
            return lw_fail(LW_ERROR_ARGUMENT, routine, "the flags 0x%x exclude each other", chosen);
    }
    return 0;
}

bool lw_is_same_array(const lw_array *a, const lw_array *b) {
    if (a->data != b->data || a->ndim != b->ndim || a->dtype != b->dtype) return false;
    for (int axis = 0; axis < a->ndim; axis++)
        if (a->shape[axis] != b->shape[axis] ||
            (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]))
            return false;
    return true;
}
