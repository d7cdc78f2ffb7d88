from lapackwrap._arrays.view cimport View
from lapackwrap._bridge.call cimport Call


cdef tuple perform(Call call, tuple inputs, object out, object stream)
cdef View allocate(Call call, int i, View view, bint from_numpy=*)
