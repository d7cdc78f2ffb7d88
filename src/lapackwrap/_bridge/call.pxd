cimport cython
from libc.stdint cimport uint32_t

from lapackwrap._bindings cimport lw_array, lw_context, lw_parameter, lw_parameters

# What threads share without a lock is kept only where the GIL guards it.
cdef extern from *:
    """
    #ifdef Py_GIL_DISABLED
    #define HAS_GIL 0
    #else
    #define HAS_GIL 1
    #endif
    """
    const bint HAS_GIL

# When a call returns `info`. A GPU cannot tell at once that nothing failed, and so gives it anyway.
cdef enum:
    INFO_ALWAYS
    INFO_IF_FAILED
    INFO_NEVER


cdef class Signature:
    cdef readonly str name
    cdef readonly tuple names  # inputs, then results
    cdef readonly tuple ranks  # of each operand's matrix or vector
    cdef readonly tuple overwrites  # for each operand, the input that it may be, or -1
    cdef readonly int input_count, result_count  # info counts as a result
    cdef readonly bint has_info, is_product, takes_half
    cdef bint takes_bytes
    cdef str result_dtype  # if the caller chose it
    cdef readonly unsigned integers, optional  # a bit per operand
    cdef readonly unsigned reals  # likewise, for those that take the real type of the others
    cdef bint can_be_brief  # whether the smallest calls end at once, and wait for no other thread
    cdef const lw_parameter *parameters
    cdef int parameter_count
    cdef lw_parameters defaults

    cdef int describe_arrays(self, const lw_array **inputs, lw_array *results, uint32_t flags,
                             const lw_parameters *parameters) noexcept
    cdef list describe(self, Call call, list inputs)
    cdef int execute(self, Call call, list operands) except -1
    cdef int invoke(self, lw_context *context, const lw_array **operands,
                    const lw_parameters *parameters, uint32_t flags) noexcept nogil


@cython.final
cdef class Call:
    cdef Signature signature
    cdef str name
    cdef uint32_t flags
    cdef unsigned skip  # a bit per unwanted result
    cdef int info_mode
    cdef bint has_complex_scalar
    cdef str dtype  # of the arithmetic, if the caller chose it
    cdef object promote  # or a function of the inputs' dtypes, for when they must be converted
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

    cdef list given_results(self, object out)
    cdef void watch_for_signals(self) noexcept
    cdef int run(self, list operands) except -1
    cdef int plan(self, list operands) except -1
    cdef int run_once(self, list operands, uint32_t flags) except -1
    cdef int invoke(self, const lw_array **operands, uint32_t flags) except -1

    cdef inline bint is_reusable(self) noexcept:
        """Whether it can be kept: it holds nothing of its operands or of its thread."""
        return (
            HAS_GIL and self.library is None and self.screen is None and self.context.cancel == NULL
        )


cdef void fill_all(list views, lw_array *arrays, const lw_array **pointers) noexcept


cdef inline Call new_call(Signature signature, str name, uint32_t flags, unsigned skip,
                          int info_mode):
    cdef Call call = Call.__new__(Call)
    call.signature, call.name = signature, name
    call.flags, call.skip, call.info_mode = flags, skip, info_mode
    call.parameters = signature.defaults
    return call
