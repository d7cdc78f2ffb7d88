# cython: boundscheck=False, wraparound=False
"""Plain ndarrays that need no conversion go to the core as they are, with no view or library."""

cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.string cimport memset

from lapackwrap._arrays.view cimport code_of_typenum, name_of_code, new_ndarray
from lapackwrap._bindings cimport *
from lapackwrap._bridge.call cimport INFO_ALWAYS, INFO_IF_FAILED, Call, Signature

cnp.import_array()

# Bounds on the elements of the largest operand.
cdef enum:
    GIL_ELEMENTS = 64  # up to this size, releasing the GIL costs a good part of the call
    SHORT_ELEMENTS = 1024  # up to this size, a call ends before Ctrl-C matters

cdef struct Operands:
    lw_array arrays[LW_MAX_OPERANDS]
    const lw_array *pointers[LW_MAX_OPERANDS]  # null for those that are absent
    double largest


cdef tuple compute_on_ndarrays(Call call, tuple inputs, object out):
    """Returns the results, or None before anything is computed if the operands need more care."""
    cdef Signature signature = call.signature
    cdef Operands operands
    cdef int i, first = signature.input_count, count = signature.result_count
    cdef int info = count - 1 if signature.has_info else -1
    if call.flags & LW_PLAN_ONLY or not take_inputs(call, inputs, &operands):
        return None
    cdef lw_array *described = &operands.arrays[first]
    if signature.describe_arrays(operands.pointers, described, call.flags, &call.parameters) < 0:
        return None
    cdef list given = None if out is None else call.given_results(out)
    if given is not None and not take_given(given, &operands, first):
        return None
    if call.screen is not None:
        call.screen()

    cdef tuple results = PyTuple_New(count)
    cdef unsigned skip = call.skip
    if info >= 0 and call.info_mode != INFO_ALWAYS:
        skip |= 1 << info
    for i in range(count):
        if operands.pointers[first + i]:
            result = given[i]
        else:
            result = None if skip >> i & 1 else give_memory(&operands, first + i)
        Py_INCREF(result)
        PyTuple_SET_ITEM(results, i, result)

    if call.info_mode != INFO_IF_FAILED or info < 0 or operands.pointers[first + info]:
        invoke(call, &operands)
        return results
    # Info adds up to a tenth to a short call, and the exception that follows a failure usually
    # takes longer than the call. So a short one with intact inputs asks only once it has failed.
    if operands.largest <= SHORT_ELEMENTS and (given is None or not is_in_place(&operands, first)):
        if not invoke(call, &operands):
            return results
    codes = give_memory(&operands, first + info)
    return (*results[:info], codes) if invoke(call, &operands) else results


cdef inline bint take_inputs(Call call, tuple inputs, Operands *operands) except -1:
    """Whether all are plain, of one floating type but for indices, and known to fit."""
    cdef int i, wanted, code = 0
    memset(operands.pointers, 0, sizeof(operands.pointers))
    operands.largest = 0
    if not 0 < len(inputs) <= call.signature.input_count or inputs[0] is None:
        return False
    for i in range(len(inputs)):
        if inputs[i] is None:
            continue
        if not describe(inputs[i], &operands.arrays[i]):
            return False
        code = operands.arrays[0].dtype
        wanted = lw_real_dtype(code) if call.signature.reals >> i & 1 else code
        if operands.arrays[i].dtype != (LW_INT32 if call.signature.integers >> i & 1 else wanted):
            return False
        admit(operands, i)
    if call.has_complex_scalar and code not in (LW_COMPLEX64, LW_COMPLEX128):
        return False
    if call.dtype is not None and call.dtype != name_of_code(code):
        return False
    return operands.largest < REHEARSED_ELEMENTS


cdef bint take_given(list given, Operands *operands, int first) except -1:
    """Whether each array of `out` is plain, writable, and just like the result described."""
    cdef lw_array array
    cdef int i
    for i, result in enumerate(given, first):
        if result is None:
            continue
        if not describe(result, &array) or not cnp.PyArray_ISWRITEABLE(<cnp.ndarray>result):
            return False
        if not have_same_form(&array, &operands.arrays[i]):
            return False
        operands.arrays[i] = array
        admit(operands, i)
    return True


cdef bint is_in_place(Operands *operands, int first) noexcept:
    cdef int i, j
    for i in range(first):
        for j in range(first, LW_MAX_OPERANDS):
            if operands.pointers[i] and operands.pointers[j]:
                if operands.arrays[i].data == operands.arrays[j].data:
                    return True
    return False


cdef inline int invoke(Call call, Operands *operands) except -1:
    """1 if some matrix failed, else 0."""
    cdef bint is_brief = call.signature.can_be_brief and not call.flags & LW_PATH_VENDOR
    cdef int status
    if is_brief and operands.largest <= GIL_ELEMENTS:
        status = call.signature.invoke(&call.context, operands.pointers, &call.parameters,
                                       call.flags)
    else:
        if operands.largest > SHORT_ELEMENTS:
            call.watch_for_signals()
        status = call.invoke(operands.pointers, call.flags)
    return 0 if status == 0 else check_status(status, call.name)


cdef inline bint describe(object operand, lw_array *description) noexcept:
    if not cnp.PyArray_CheckExact(operand):
        return False
    cdef cnp.ndarray array = <cnp.ndarray>operand
    cdef int axis, ndim = cnp.PyArray_NDIM(array)
    cdef int code = code_of_typenum(cnp.PyArray_TYPE(array))
    if code == 0 or ndim > LW_MAX_DIMS or not cnp.PyArray_ISBEHAVED_RO(array):
        return False
    description.data = cnp.PyArray_DATA(array)
    description.dtype = code
    description.device = LW_CPU
    description.device_index = description.flags = 0
    description.ndim = ndim
    memset(description.reserved, 0, sizeof(description.reserved))
    for axis in range(ndim):
        description.shape[axis] = cnp.PyArray_DIM(array, axis)
        description.strides[axis] = cnp.PyArray_STRIDE(array, axis)
    return True


cdef inline void admit(Operands *operands, int i) noexcept:
    operands.pointers[i] = &operands.arrays[i]
    operands.largest = max(operands.largest, element_bound(&operands.arrays[i]))


cdef inline double element_bound(const lw_array *array) noexcept:
    """The number of elements, with empty axes counted as 1: a batch of nothing takes time too."""
    cdef double count = 1
    cdef int axis
    for axis in range(array.ndim):
        count *= max(array.shape[axis], 1)
    return count


cdef inline object give_memory(Operands *operands, int i):
    cdef lw_array *result = &operands.arrays[i]
    array = new_ndarray(result.ndim, result.shape, result.dtype)
    result.data = cnp.PyArray_DATA(<cnp.ndarray>array)
    admit(operands, i)
    return array
