cimport cython
from libc.stdint cimport uint32_t

from lapackwrap._bindings cimport LW_MAX_OPERANDS, lw_array, lw_routine
from lapackwrap._bridge.call cimport Call, Signature

cdef enum:
    KEPT_DESCRIPTIONS = 4

# A call's inputs and results, without their memory. An absent input has dtype 0.
cdef struct Description:
    lw_array arrays[LW_MAX_OPERANDS]
    uint32_t flags


cdef class Driver(Signature):
    pass


@cython.final
cdef class Routine(Driver):
    cdef const lw_routine *routine
    cdef bint has_formulas  # whether some shape depends on the parameters
    cdef Description kept[KEPT_DESCRIPTIONS]  # guarded by the GIL

    cdef bint needs_folding(self, list operands) except -1


cdef int set_parameters(Call call, tuple parameters) except -1
cdef int set_threads(Call call, object threads) except -1
cdef uint32_t path_flags(Call call, object path) except? 0
cdef uint32_t copy_flags(Call call, object copy) except? 0
