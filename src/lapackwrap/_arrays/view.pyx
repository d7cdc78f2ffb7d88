"""Any library's array as a pointer, a dtype, a device, a shape and strides."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from libc.stdint cimport INT64_MAX, int64_t, uint64_t, uintptr_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

from lapackwrap._bindings cimport (
    LW_ARRAY_CONJUGATED,
    LW_ARRAY_READONLY,
    LW_BFLOAT16,
    LW_CPU,
    LW_CUDA,
    LW_MAX_DIMS,
    lw_array,
    lw_is_integer,
    lw_itemsize,
    lw_real_dtype,
)

import numpy as np

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    cnp.ndarray new_from_dtype "PyArray_NewFromDescr"(
        type, cnp.dtype, int, const cnp.npy_intp *, void *, void *, int, void *
    )

CPU = HOST

# Both are indexed by lw_dtype. NumPy has no bfloat16 until ml_dtypes is imported.
cdef tuple NAMES = (
    None, "float32", "float64", "complex64", "complex128", "int32", "float16", "bfloat16",
    "int8", "uint8",
)
cdef tuple DTYPES = tuple([None if name == "bfloat16" else np.dtype(name) for name in NAMES])
cdef dict CODES = {name: code for code, name in enumerate(NAMES)}


@cython.freelist(16)
@cython.no_gc
@cython.auto_pickle(False)
cdef class View:
    """Memory that `array` or `owner` keeps alive, on CUDA device `device` or on the CPU.

    Strides count `unit` bytes; None means C order. `defect` ends the sentence "the operand is ..."
    when it cannot be used without a copy.
    """

    def __init__(
        self,
        array: object,
        pointer: uintptr_t,
        dtype: str,
        device: cython.int,
        shape: object,
        strides: object,
        unit: int64_t = 1,
        *,
        readonly: cython.bint = False,
        owner: object = None,
    ) -> None:
        cdef int axis
        cdef Py_ssize_t ndim = len(shape)
        if ndim > MAX_DIMS:
            raise ValueError(f"an array has {ndim} axes, and the limit is {MAX_DIMS}")
        self.array = array
        self.pointer = pointer
        self.dtype = dtype
        self.code = CODES.get(dtype, 0)
        self.device = device
        self.flags = LW_ARRAY_READONLY if readonly else 0
        self.owner = owner
        self.ndim = ndim
        for axis in range(self.ndim):
            self.sizes[axis] = shape[axis]
            if strides is not None:
                # Unsigned, so that a producer's overflow cannot become undefined behaviour.
                self.steps[axis] = <int64_t>(<uint64_t><int64_t>strides[axis] * <uint64_t>unit)
        if strides is None:
            self.lay_out_in_c_order()
        if not self.is_aligned():
            self.defect = "unaligned"

    @property
    def shape(self) -> tuple:
        return tuple([self.sizes[axis] for axis in range(self.ndim)])

    @property
    def strides(self) -> tuple:
        return tuple([self.steps[axis] for axis in range(self.ndim)])

    @property
    def itemsize(self) -> int:
        return lw_itemsize(self.code) if self.code else np.dtype(self.dtype).itemsize

    @property
    def readonly(self) -> bool:
        return self.flags & LW_ARRAY_READONLY != 0

    def conjugate(self) -> None:
        """Makes the view stand for the conjugates of the values in memory."""
        self.flags ^= LW_ARRAY_CONJUGATED

    def with_layout(self, shape: object, strides: object, offset: int64_t = 0) -> View:
        """The same memory, from `offset` bytes on, seen through other axes."""
        cdef View view = View(
            self.array, self.pointer + offset, self.dtype, self.device, shape, strides, owner=self
        )
        view.flags = self.flags
        return view

    cpdef uint64_t span(self, uint64_t itemsize) noexcept:
        """The bytes from the lowest element to the end of the highest, or 0 if there is none."""
        cdef int axis
        cdef uint64_t total = itemsize
        for axis in range(self.ndim):
            if self.sizes[axis] == 0:
                return 0
            total += <uint64_t>(self.sizes[axis] - 1) * <uint64_t>llabs(self.steps[axis])
        return total

    cdef double count(self) noexcept:
        cdef int axis
        cdef double total = 1
        for axis in range(self.ndim):
            total *= self.sizes[axis]
        return total

    cdef View distinct(self):
        """With every broadcast axis cut to one element. If it has none, the view itself."""
        cdef int axis
        cdef View view = self
        for axis in range(self.ndim):
            if self.steps[axis] == 0 and self.sizes[axis] > 1 and self.count():
                if view is self:
                    view = self.with_layout(self.shape, self.strides)
                view.sizes[axis] = 1
        return view

    cdef View broadcast_like(self, View other):
        cdef int axis
        cdef View view = self.with_layout(other.shape, self.strides)
        for axis in range(self.ndim):
            if self.sizes[axis] != other.sizes[axis]:
                view.steps[axis] = 0
        return view

    cdef void fill(self, lw_array *array) noexcept:
        # The core refuses an ndim over its limit, so further axes can be left out.
        cdef size_t size = min(self.ndim, LW_MAX_DIMS) * sizeof(int64_t)
        memset(array, 0, sizeof(lw_array))
        array.data = <void *>self.pointer
        array.dtype = self.code
        array.device = LW_CPU if self.device == HOST else LW_CUDA
        array.device_index = max(self.device, 0)
        array.ndim = self.ndim
        array.flags = self.flags
        memcpy(array.shape, self.sizes, size)
        memcpy(array.strides, self.steps, size)

    @cython.cdivision(True)
    cdef int lay_out_in_c_order(self) except -1:
        cdef int axis
        cdef int64_t step = self.itemsize
        for axis in reversed(range(self.ndim)):
            self.steps[axis] = step
            if self.sizes[axis] > 1:
                if step > INT64_MAX // self.sizes[axis]:
                    raise ValueError(f"an array of shape {self.shape} is too big")
                step *= self.sizes[axis]
        return 0

    cdef bint is_aligned(self) noexcept:
        cdef int axis
        cdef uintptr_t bits = self.pointer
        for axis in range(self.ndim):
            if self.sizes[axis] == 0:
                return True
            if self.sizes[axis] > 1:
                bits |= <uintptr_t>self.steps[axis]
        return self.code == 0 or bits & (lw_itemsize(lw_real_dtype(self.code)) - 1) == 0


cdef str name_of_code(int code):
    return NAMES[code]


cdef View view_ndarray(cnp.ndarray array):
    cdef View view = View.__new__(View)
    cdef int axis
    view.array = array
    view.pointer = <uintptr_t>cnp.PyArray_DATA(array)
    view.code = code_of_typenum(cnp.PyArray_TYPE(array))
    if view.code:
        view.dtype = NAMES[view.code]
    else:
        view.dtype = array.dtype.name
        view.code = CODES.get(view.dtype, 0)
    view.device = HOST
    view.flags = 0 if cnp.PyArray_ISWRITEABLE(array) else LW_ARRAY_READONLY
    view.ndim = cnp.PyArray_NDIM(array)
    for axis in range(view.ndim):
        view.sizes[axis] = cnp.PyArray_DIM(array, axis)
        view.steps[axis] = cnp.PyArray_STRIDE(array, axis)
    if cnp.PyArray_ISBYTESWAPPED(array):
        view.defect = "byte-swapped"
    elif not view.is_aligned():
        view.defect = "unaligned"
    return view


def are_plain_matrices(one: object, other: object) -> bool:
    """Whether both are plain ndarrays of floating-point numbers, with two axes or more."""
    return is_plain_matrix(one) and is_plain_matrix(other)


cdef inline bint is_plain_matrix(object array) noexcept:
    if not cnp.PyArray_CheckExact(array) or cnp.PyArray_NDIM(<cnp.ndarray>array) < 2:
        return False
    cdef int code = code_of_typenum(cnp.PyArray_TYPE(<cnp.ndarray>array))
    return code != 0 and not lw_is_integer(code)


def view_of(array: cnp.ndarray) -> View:
    return view_ndarray(array)


cdef View view_description(const lw_array *array):
    """A view, with no memory yet, of a result that the core has described."""
    cdef View view = View.__new__(View)
    view.code = array.dtype
    view.dtype = NAMES[view.code]
    view.device = HOST if array.device == LW_CPU else array.device_index
    view.ndim = array.ndim
    memcpy(view.sizes, array.shape, array.ndim * sizeof(int64_t))
    memcpy(view.steps, array.strides, array.ndim * sizeof(int64_t))
    return view


@cython.boundscheck(False)
@cython.wraparound(False)
cdef cnp.ndarray new_ndarray(int ndim, const int64_t *shape, int code):
    cdef cnp.dtype dtype = <cnp.dtype>(np.dtype(NAMES[code]) if code == LW_BFLOAT16
                                       else DTYPES[code])
    Py_INCREF(dtype)  # NumPy steals a reference
    return new_from_dtype(cnp.ndarray, dtype, ndim, <cnp.npy_intp *>shape, NULL, NULL, 0, NULL)
