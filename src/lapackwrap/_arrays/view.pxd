cimport numpy as cnp
from libc.stdint cimport int64_t, uint32_t, uint64_t, uintptr_t

from lapackwrap._bindings cimport (
    LW_COMPLEX64,
    LW_COMPLEX128,
    LW_FLOAT16,
    LW_FLOAT32,
    LW_FLOAT64,
    LW_INT8,
    LW_INT32,
    LW_UINT8,
    lw_array,
)

cdef enum:
    MAX_DIMS = 64  # NumPy's limit
    HOST = -1  # in place of a CUDA ordinal


cdef class View:
    cdef readonly object array
    cdef readonly uintptr_t pointer
    cdef readonly str dtype
    cdef readonly int device, ndim
    cdef public str defect
    cdef object owner
    cdef int code  # an lw_dtype, or 0
    cdef uint32_t flags
    cdef int64_t sizes[MAX_DIMS]
    cdef int64_t steps[MAX_DIMS]

    cpdef uint64_t span(self, uint64_t itemsize) noexcept
    cdef double count(self) noexcept
    cdef View distinct(self)
    cdef View broadcast_like(self, View other)
    cdef void fill(self, lw_array *array) noexcept
    cdef int lay_out_in_c_order(self) except -1
    cdef bint is_aligned(self) noexcept


cdef str name_of_code(int code)
cdef View view_ndarray(cnp.ndarray array)
cdef View view_description(const lw_array *array)
cdef cnp.ndarray new_ndarray(int ndim, const int64_t *shape, int code)


cdef inline int code_of_typenum(int typenum) noexcept:
    if typenum == cnp.NPY_FLOAT64:
        return LW_FLOAT64
    if typenum == cnp.NPY_FLOAT32:
        return LW_FLOAT32
    if typenum == cnp.NPY_COMPLEX128:
        return LW_COMPLEX128
    if typenum == cnp.NPY_COMPLEX64:
        return LW_COMPLEX64
    if typenum == cnp.NPY_INT32:
        return LW_INT32
    if typenum == cnp.NPY_INT8 or typenum == cnp.NPY_UINT8:
        return LW_INT8 if typenum == cnp.NPY_INT8 else LW_UINT8
    return LW_FLOAT16 if typenum == cnp.NPY_FLOAT16 else 0
