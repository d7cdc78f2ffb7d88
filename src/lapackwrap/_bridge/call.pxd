from libc.stdint cimport uint32_t

from lapackwrap._bindings cimport lw_array, lw_context, lw_parameters


cdef class Signature:
    cdef readonly str name
    cdef readonly tuple names  # inputs, then results
    cdef readonly tuple ranks  # of each operand's matrix or vector
    cdef readonly tuple overwrites  # for each operand, the input that it may be, or -1
    cdef readonly int input_count, result_count  # info counts as a result
    cdef readonly bint has_info, is_product, takes_half
    cdef str result_dtype  # if the caller chose it
    cdef unsigned integers, optional  # a bit per operand

    cdef list describe(self, Call call, list inputs)
    cdef int execute(self, Call call, list operands) except -1
    cdef int invoke(self, lw_context *context, const lw_array **operands,
                    const lw_parameters *parameters, uint32_t flags) noexcept nogil


cdef class Call:
    cdef Signature signature
    cdef str name
    cdef uint32_t flags
    cdef unsigned skip  # a bit per unwanted result
    cdef int info_mode
    cdef bint has_complex_scalar
    cdef str dtype  # of the arithmetic, if the caller chose it
    cdef lw_parameters parameters
    cdef lw_context context

    cdef object library  # of the results
    cdef object like  # an input from that library
    cdef int device
    cdef object stream  # its handle, or None on the CPU
    cdef list copies  # the names of the operands that are copied whole
    cdef list blocks  # in a plan, the bytes of each array that would be made
    cdef object screen  # looks at the inputs' values, once the call is known to fit

    cdef double next_poll
    cdef object pending_error  # raised in a callback
    cdef dict scratch

    cdef int run(self, list operands) except -1
    cdef int plan(self, list operands) except -1
    cdef int run_once(self, list operands, uint32_t flags) except -1


cdef void fill_all(list views, lw_array *arrays, const lw_array **pointers) noexcept
