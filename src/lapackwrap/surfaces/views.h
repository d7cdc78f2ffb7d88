/* From the arguments of lapackwrap.single and lapackwrap.batched to those of the core. These are C
 * macros because Cython has no function over memoryviews of every rank. */
#pragma once

#include <complex.h>

#include "lapackwrap.h"

/* Leaves the axes beyond `ndim` unset: clearing them would cost as much as a small solve. */
static inline const lw_array *describe(lw_array *array, const void *data, int32_t dtype, int ndim,
                                       const Py_ssize_t *shape, const Py_ssize_t *strides) {
    array->data = (void *)data;
    array->dtype = dtype;
    array->device = LW_CPU;
    array->device_index = 0;
    array->ndim = ndim;
    array->flags = array->reserved[0] = array->reserved[1] = array->reserved[2] = 0;
    for (int axis = 0; axis < ndim; axis++) {
        array->shape[axis] = shape[axis];
        array->strides[axis] = strides[axis];
    }
    return array;
}

#define DTYPE_OF(pointer)                                                                          \
    _Generic(*(pointer),                                                                           \
        float: LW_FLOAT32,                                                                         \
        double: LW_FLOAT64,                                                                        \
        float complex: LW_COMPLEX64,                                                               \
        double complex: LW_COMPLEX128,                                                             \
        int32_t: LW_INT32)

/* `like` is a pointer of the view's element type, which Cython's slice does not record. */
#define FROM_VIEW(array, view, ndim, like)                                                         \
    ((PyObject *)(view).memview == Py_None                                                         \
         ? NULL                                                                                    \
         : describe(array, (view).data, DTYPE_OF(like), ndim, (view).shape, (view).strides))

#define FROM_POINTER(array, pointer)                                                               \
    ((pointer) ? describe(array, pointer, DTYPE_OF(pointer), 0, NULL, NULL) : NULL)

#define FROM_SCALAR(value) ((lw_scalar){creal(value), cimag(value)})
