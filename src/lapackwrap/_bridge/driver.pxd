from libc.stdint cimport uint32_t

from lapackwrap._bindings cimport lw_routine
from lapackwrap._bridge.call cimport Call, Signature


cdef class Driver(Signature):
    cdef const lw_routine *routine  # null if the core's table has none

    cdef Call new_call(self, uint32_t flags, unsigned skip, int info_mode)
    cdef object quick_product(self, tuple inputs, uint32_t flags)
