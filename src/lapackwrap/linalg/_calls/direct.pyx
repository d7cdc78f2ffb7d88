# cython: boundscheck=False, wraparound=False
"""For the functions that are one routine of the core, and so need only be declared."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_SET_ITEM
from libc.stdint cimport uint32_t

from lapackwrap._bindings cimport *
from lapackwrap._bridge.call cimport INFO_IF_FAILED, INFO_NEVER, Call, new_call
from lapackwrap._bridge.driver cimport (
    Routine,
    copy_flags,
    path_flags,
    set_parameters,
    set_threads,
)
from lapackwrap._bridge.operands cimport perform

from functools import partial

from numpy import count_nonzero

from lapackwrap._arrays import libraries
from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import any_lazy
from lapackwrap._bridge.runtime import call_with_subnormals
from lapackwrap._errors import Traced
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import report, reword
from lapackwrap.linalg._calls.outputs import wrap_like
from lapackwrap.linalg._calls.second_try import with_second_try

cnp.import_array()

cdef extern from "Python.h":
    tuple new_tuple_of_type "PyType_GenericAlloc"(type, Py_ssize_t)

# No Dask array is among these, and looking here first spares a Python call.
cdef dict known_types = libraries.BY_TYPE


@cython.final
@cython.auto_pickle(False)
cdef class Direct:
    """The function `name`, which runs `routine` on operands that have these `cores`.

    results     The routine's results that it returns, by name. The others are not computed.
    named       The type of the tuple, if it returns several.
    wrapped     The results that take the ndarray subclass of the last matrix.
    failures    What it reports of `info`.
    retries     Whether a matrix that fails in single precision is tried again in double.
    promote     From the operands' dtypes to that of the arithmetic, if NumPy's rule is not meant.
    finite      The operands that `check_finite` is about, where the routine does not screen them.
    """

    cdef str name
    cdef Routine routine
    cdef tuple cores, wrapped, finite, declaration
    cdef type named
    cdef object failures, promote
    cdef bint retries
    cdef int count, last_matrix
    cdef int positions[LW_MAX_OPERANDS]  # of its results among the routine's
    cdef unsigned skip
    cdef Call idle  # making one is a twentieth of a small call, so the last is used again

    def __init__(
        self,
        name: str,
        routine: str,
        cores: tuple,
        results: str,
        named: type = tuple,
        wrapped: str = "",
        failures: object = None,
        retries: cython.bint = False,
        promote: object = None,
        finite: str = "",
    ) -> None:
        if not issubclass(named, tuple):
            raise TypeError(f"{named} is not a tuple type")
        self.declaration = (
            name, routine, cores, results, named, wrapped, failures, retries, promote, finite
        )
        self.name, self.routine, self.cores, self.named = name, Routine(routine), cores, named
        self.failures, self.retries, self.promote = failures, retries, promote
        names, first = self.routine.names, self.routine.input_count
        self.wrapped = tuple([results.split().index(result) for result in wrapped.split()])
        self.last_matrix = len(cores) - 1 - cores.count(Core.SCALAR)
        self.finite = tuple([names.index(operand) for operand in finite.split()])
        self.skip = (1 << self.routine.result_count - self.routine.has_info) - 1
        for result in results.split():
            self.positions[self.count] = names.index(result, first) - first
            self.skip ^= 1 << self.positions[self.count]
            self.count += 1

    def __reduce__(self) -> tuple:
        return Direct, self.declaration

    def run(
        self,
        options: dict,
        inputs: tuple,
        flags: uint32_t = 0,
        check_finite: cython.bint = True,
        parameters: tuple = (),
        /,
    ) -> object:
        """What the function returns: its one result, or a tuple of several."""
        cdef Py_ssize_t i
        for i in range(len(inputs)):
            if not cnp.PyArray_CheckExact(inputs[i]):
                return self.run_on_any(options, inputs, flags, check_finite, parameters)
        return self.compute(options, inputs, flags, check_finite, parameters)

    def __call__(self, name: str, options: dict, *arguments: object) -> tuple:
        """As an `Operation`, for Dask's tasks."""
        *inputs, flags, check_finite, parameters = arguments
        answer = self.run(options, tuple(inputs), flags, check_finite, parameters)
        return (answer,) if self.count == 1 else tuple(answer)

    cdef object run_on_any(self, dict options, tuple inputs, uint32_t flags, bint check_finite,
                           tuple parameters):
        """Adds what is no concern of plain ndarrays: Dask, lists and subclasses."""
        cdef bint is_known = True
        for operand in inputs:
            is_known &= type(operand) in known_types
        if not is_known and any_lazy(*inputs):
            from lapackwrap._integrations.dask import map_over_chunks

            PublicCall(self.name, **options)  # which checks them
            arguments = (*inputs, flags, check_finite, parameters)
            lazy = map_over_chunks(self, self.cores, self.name, options, arguments)
            return lazy[0] if self.count == 1 else tuple.__new__(self.named, lazy)

        # The core keeps subnormals by itself, but NumPy's reading of a list does not.
        cdef uint32_t flush_bits = lw_suspend_flushing()
        try:
            answer = self.compute(options, inputs, flags, check_finite, parameters)
        finally:
            lw_resume_flushing(flush_bits)
        like = inputs[min(self.last_matrix, len(inputs) - 1)]
        if not self.wrapped or not cnp.PyArray_CheckExact(answer if self.count == 1 else answer[0]):
            return answer
        if self.count == 1:
            return wrap_like(like, answer, options)
        results = list(answer)
        for i in self.wrapped:
            results[i] = wrap_like(like, results[i], options)
        return tuple.__new__(self.named, results)

    cdef inline object compute(self, dict options, tuple inputs, uint32_t flags, bint check_finite,
                               tuple parameters):
        cdef Call call = self.take_call(flags)
        cdef bint raises = True
        cdef tuple results
        cdef int i
        if parameters:
            call.parameters = self.routine.defaults
            set_parameters(call, parameters)
        out = stream = None
        for key, value in options.items():
            if key == "errors" and (value == "nan" or value == "raise"):
                raises = value != "nan"
            elif key == "threads":
                set_threads(call, value)
            elif key == "out":
                out = value if value is None else self.arrange_out(value)
            elif key == "path":
                call.flags |= path_flags(call, value)
            elif key == "copy":
                call.flags |= copy_flags(call, value)
            elif key == "stream":
                stream = value
            else:
                PublicCall(self.name, **options)  # which refuses it
        cdef bint reports = raises and self.failures is not None
        call.info_mode = INFO_IF_FAILED if reports else INFO_NEVER
        if self.finite and check_finite and raises and not call.flags & LW_PLAN_ONLY:
            screened = [inputs[position] for position in self.finite]
            call.screen = partial(PublicCall(self.name, **options).require_finite, screened)

        try:
            try:
                results = perform(call, inputs, out, stream)
            except Traced as refusal:
                PublicCall(self.name, **options).check_traceable(refusal)
                results = None
            if results is None:
                results = self.trace(options, inputs, flags, check_finite, parameters)
            elif reports and results[len(results) - 1] is not None:
                results = self.examine(options, inputs, flags, check_finite, results)
        except Exception as error:
            reword(self.name, error, self.cores, inputs)
            raise
        if call.is_reusable():
            self.idle = call

        if self.count == 1:
            return as_numpy_gives(results[self.positions[0]], out)
        answer = new_tuple_of_type(self.named, self.count)
        for i in range(self.count):
            result = as_numpy_gives(results[self.positions[i]], out)
            Py_INCREF(result)
            PyTuple_SET_ITEM(answer, i, result)
        return answer

    cdef inline Call take_call(self, uint32_t flags):
        cdef Call call = self.idle
        if call is None:
            call = new_call(self.routine, self.name, flags, self.skip, INFO_NEVER)
            call.promote = self.promote
        else:
            self.idle, call.flags = None, flags
        call.context.threads = 0
        return call

    cdef object arrange_out(self, object out):
        """`out=` as the routine takes it, with a place for the results that are skipped."""
        cdef int i
        if self.count == 1 and not isinstance(out, tuple):
            return out
        if not isinstance(out, tuple) or not self.count <= len(out) <= self.count + 1:
            PublicCall(self.name, out=out).outputs(self.count)  # which refuses it
        cdef list arranged = [None] * self.routine.result_count
        for i in range(self.count):
            arranged[self.positions[i]] = out[i]
        if len(out) > self.count and out[self.count] is not None:
            if not self.routine.has_info:
                raise ValueError(f"{self.name}: out has 2 entries, but a product has no info")
            arranged[len(arranged) - 1] = out[self.count]
        return tuple(arranged)

    cdef tuple trace(self, dict options, tuple inputs, uint32_t flags, bint check_finite,
                     tuple parameters):
        call = PublicCall(self.name, **options)
        inspect = None
        if call.raises and (self.failures is not None or self.finite and check_finite):
            inspect = partial(self.inspect, options, flags, check_finite)
        return call.trace(self.routine, inputs, flags, self.skip, parameters, self.promote, inspect)

    def inspect(
        self, options: dict, flags: uint32_t, check_finite: cython.bint, inputs: tuple,
        results: tuple,
    ) -> tuple:
        """What `compute` does about failures, for a framework that has got down to values."""
        if inputs and check_finite:
            PublicCall(self.name, **options).require_finite([inputs[i] for i in self.finite])
        if self.failures is None or results[len(results) - 1] is None:
            return results
        return self.examine(options, inputs, flags, check_finite, results)

    cdef tuple examine(self, dict options, tuple inputs, uint32_t flags, bint check_finite,
                       tuple results):
        """Raises or warns for the failed matrices, unless a second try mends them."""
        call = PublicCall(self.name, **options)
        call.info = results[len(results) - 1]
        if not call.may_have_failed() or not count_nonzero(info := call.host_info()):
            return results
        if self.retries and inputs:
            mended = call_with_subnormals(
                with_second_try, call, self.routine, inputs, flags, results[0]
            )
            results, info = (mended, call.info), call.host_info()
        failures = self.failures if check_finite else self.failures._replace(nonfinite=None)
        report(self.name, failures, info)
        return results


cdef inline object as_numpy_gives(object result, object out):
    """A scalar in place of a new ndarray of no dimensions."""
    if out is None and cnp.PyArray_CheckExact(result) and not cnp.PyArray_NDIM(<cnp.ndarray>result):
        return cnp.PyArray_ToScalar(cnp.PyArray_DATA(<cnp.ndarray>result), <cnp.ndarray>result)
    return result
