from libc.stdint cimport uint32_t

from lapackwrap._call cimport Signature


cdef class Driver(Signature):
    cdef object quick_product(self, tuple inputs, uint32_t flags)
