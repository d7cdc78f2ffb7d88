from lapackwrap._call cimport Signature


cdef class Driver(Signature):
    pass
