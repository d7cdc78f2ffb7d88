from libc.stdint cimport uint32_t

from lapackwrap._bridge.call cimport Call, Signature


cdef class Driver(Signature):
    cdef Call new_call(self, uint32_t flags, unsigned skip, int info_mode)
    cdef object quick_product(self, tuple inputs, uint32_t flags)
