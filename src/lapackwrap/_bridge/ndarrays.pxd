from lapackwrap._bridge.call cimport Call

cdef enum:
    # Inputs with fewer elements are scanned or converted in a few milliseconds.
    REHEARSED_ELEMENTS = 1 << 22


cdef tuple compute_on_ndarrays(Call call, tuple inputs, object out)
