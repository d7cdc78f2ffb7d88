from lapackwrap._bridge.call cimport Call
from lapackwrap._arrays.view cimport View

cdef enum:
    INFO_ALWAYS
    INFO_IF_FAILED
    INFO_NEVER


cdef tuple perform(Call call, tuple inputs, object out, object stream)
cdef View allocate(Call call, int i, View view)
