"""The path from a Python routine's arguments to the core, shared by all of them."""

cimport cython
from cpython.long cimport PyLong_AsDouble
from cpython.number cimport PyNumber_Index
from libc.stdint cimport INT32_MAX, uint32_t

from lapackwrap._arrays.view cimport View, view_description
from lapackwrap._bindings cimport *
from lapackwrap._bridge.call cimport (
    HAS_GIL,
    INFO_ALWAYS,
    INFO_IF_FAILED,
    INFO_NEVER,
    Call,
    Signature,
    fill_all,
    new_call,
)
from lapackwrap._bridge.operands cimport perform

import numpy as np

from lapackwrap._arrays.libraries import check
from lapackwrap._bridge import folding
from lapackwrap._bridge.plan import Probe

cdef enum:
    MAX_BATCH_DIMS = LW_MAX_DIMS - 2

cdef dict PATHS = {"auto": 0, "vendor": LW_PATH_VENDOR, "kernel": LW_PATH_KERNEL}
cdef dict INFO_MODES = {"always": INFO_ALWAYS, "failed": INFO_IF_FAILED, "never": INFO_NEVER}
cdef tuple COMPLEX_SCALARS = (complex, np.complexfloating)
cdef object AUTO = "auto"
cdef object MOST_THREADS = INT32_MAX


@cython.auto_pickle(False)
cdef class Driver(Signature):
    def __call__(
        self,
        inputs: tuple,
        flags: uint32_t = 0,
        skip: cython.uint = 0,
        out: object = None,
        copy: object = None,
        threads: object = None,
        stream: object = None,
        path: object = "auto",
        parameters: tuple = (),
        info: str = "always",
        name: str | None = None,
        dtype: str | None = None,
    ) -> tuple:
        """Returns every result in the C function's order, with None for the bits of `skip`.

        `parameters` are in that order too; those that are None or left off take their defaults.
        `info` is "always", "never", or "failed" to make it on the CPU only if a matrix fails.
        `dtype` sets the type of the arithmetic, and `name` the routine's name in messages.
        Keywords cost half a microsecond here, so busy callers use none.
        """
        cdef Call call = new_call(self, name or self.name, flags, skip, INFO_MODES[info])
        call.flags |= path_flags(call, path) | copy_flags(call, copy)
        call.dtype = dtype
        set_parameters(call, parameters)
        set_threads(call, threads)
        return perform(call, inputs, out, stream)


cdef int set_parameters(Call call, tuple parameters) except -1:
    if len(parameters) > call.signature.parameter_count:
        raise TypeError(f"{call.name} does not take {len(parameters)} parameters")
    for i in range(len(parameters)):
        if (number := parameters[i]) is not None:
            set_parameter(call, &call.signature.parameters[i], number)
    return 0


cdef int set_threads(Call call, object threads) except -1:
    if threads is not None:
        count = PyNumber_Index(threads)
        if count < 1:
            raise ValueError(f"{call.name}: threads must be at least 1, not {threads}")
        call.context.threads = INT32_MAX if count > MOST_THREADS else count
    return 0


cdef uint32_t path_flags(Call call, object path) except? 0:
    if path is AUTO:
        return 0
    if not isinstance(path, str) and type(path) is Probe:
        return LW_PLAN_ONLY | path_flags(call, path.path)
    if not isinstance(path, str) or path not in PATHS:
        raise ValueError(f"{call.name}: path must be 'auto', 'vendor' or 'kernel', not {path!r}")
    return PATHS[path]


cdef uint32_t copy_flags(Call call, object copy) except? 0:
    if copy is None:
        return 0
    if copy is not False and copy is not np.False_:
        raise ValueError(f"{call.name}: copy must be None or False, not {copy!r}")
    return LW_NO_COPY


cdef inline int set_parameter(Call call, const lw_parameter *parameter, object number) except -1:
    # Reading a tensor as a number would drop its derivative, or fix its value in a trace.
    if type(number) is not float and type(number) is not int:
        check(f"{call.name}: {parameter.name.decode()}", number)
    if parameter.kind == LW_KIND_SCALAR:
        set_scalar(call, parameter.name, &call.parameters.scalars[parameter.position], number)
    elif parameter.kind == LW_KIND_REAL:
        call.parameters.reals[parameter.position] = number
    else:
        call.parameters.integers[parameter.position] = number
    return 0


cdef inline int set_scalar(Call call, const char *name, lw_scalar *scalar, object number) except -1:
    cdef double complex value
    if type(number) is float or type(number) is int:
        scalar.re = PyLong_AsDouble(number) if type(number) is int else <double>number
        scalar.im = 0
        return 0
    try:
        value = number
    except TypeError:
        raise TypeError(f"{call.name}: {name.decode()} must be a number, not {number!r}") from None
    if value.imag != 0 or isinstance(number, COMPLEX_SCALARS):
        call.has_complex_scalar = True
    scalar.re, scalar.im = value.real, value.imag
    return 0


@cython.final
@cython.auto_pickle(False)
cdef class Routine(Driver):
    """A routine of the core's table, by its name without "lw_"."""

    def __init__(self, name: str) -> None:
        cdef const lw_operand *operand
        self.routine = lw_private_routine(name.encode())
        if self.routine == NULL:
            raise ValueError(f"there is no routine {name!r}")
        self.name = name
        self.names = self.ranks = self.overwrites = ()
        self.takes_half = self.routine.traits & LW_TAKES_HALF
        self.takes_bytes = self.routine.traits & LW_TAKES_BYTES
        self.is_product = self.routine.primitive in (LW_GEMM, LW_SYRK)
        self.can_be_brief = self.is_product or self.routine.traits & LW_SKIPS_PLANNER
        self.parameters, self.defaults = self.routine.parameters, self.routine.defaults
        self.parameter_count = self.routine.parameter_count
        self.input_count = self.routine.input_count
        self.result_count = self.routine.operand_count - self.input_count
        for i in range(self.routine.operand_count):
            operand = &self.routine.operands[i]
            self.integers |= (operand.type == LW_TYPE_INT32) << i
            if self.routine.operands[0].type != LW_TYPE_REAL:
                self.reals |= (operand.type == LW_TYPE_REAL) << i
            self.optional |= (operand.traits & LW_IS_OPTIONAL != 0) << i
            self.names += (operand.name.decode(),)
            self.ranks += (operand.rank,)
            self.overwrites += (operand.over,)
            self.has_info = operand.slot == LW_SLOT_INFO
            self.has_formulas |= operand.formula != NULL

    cdef int describe_arrays(self, const lw_array **inputs, lw_array *results, uint32_t flags,
                             const lw_parameters *parameters) noexcept:
        """The core takes longer to describe a small call than to compute it, and loops repeat the
        same few calls, so its answers are kept by the last size of the first input."""
        cdef int i, status, first = self.input_count
        cdef int ndim = inputs[0].ndim if inputs[0] else 0
        if not HAS_GIL or self.has_formulas or not 0 < ndim <= LW_MAX_DIMS:
            return lw_private_describe_results(self.routine, inputs, results, flags, parameters)
        cdef Description *kept = &self.kept[<size_t>inputs[0].shape[ndim - 1] % KEPT_DESCRIPTIONS]
        if not describes(kept, inputs, first, flags):
            kept.arrays[0].dtype = 0
            status = lw_private_describe_results(self.routine, inputs, &kept.arrays[first], flags,
                                                 parameters)
            if status < 0:
                return status
            kept.flags = flags
            for i in range(first):
                kept.arrays[i].dtype = 0
                if inputs[i]:
                    kept.arrays[i] = inputs[i][0]
        for i in range(self.result_count):
            results[i] = kept.arrays[first + i]
        return 0

    cdef list describe(self, Call call, list inputs):
        cdef lw_array arrays[LW_MAX_OPERANDS]
        cdef lw_array results[LW_MAX_OPERANDS]
        cdef const lw_array *pointers[LW_MAX_OPERANDS]
        batch = None
        if self.needs_folding(inputs):
            batch, inputs = folding.split_batch(call.name, self, inputs)
        fill_all(inputs, arrays, pointers)
        status = self.describe_arrays(pointers, results, call.flags, &call.parameters)
        check_status(status, call.name)
        views = [view_description(&results[i]) for i in range(self.result_count)]
        if batch is None:
            return views
        return [view.with_layout(batch + view.shape, None) for view in views]

    cdef int execute(self, Call call, list operands) except -1:
        cdef bint failed = False
        if not self.needs_folding(operands):
            return call.run(operands)
        for piece in folding.pieces(call.name, self, operands, MAX_BATCH_DIMS):
            failed |= call.run(piece)
            if call.flags & LW_PLAN_ONLY:
                break
        return failed

    cdef bint needs_folding(self, list operands) except -1:
        cdef View view
        for i in range(self.input_count):
            view = operands[i]
            if view is not None and view.ndim > MAX_BATCH_DIMS:
                if view.ndim - <int>self.ranks[i] > MAX_BATCH_DIMS:
                    return True
        return False

    cdef int invoke(self, lw_context *context, const lw_array **operands,
                    const lw_parameters *parameters, uint32_t flags) noexcept nogil:
        return lw_private_call(self.routine, context, operands, parameters, flags)


cdef inline bint describes(const Description *kept, const lw_array **inputs, int count,
                           uint32_t flags) noexcept:
    cdef int i
    for i in range(count):
        if (inputs[i] != NULL) != (kept.arrays[i].dtype != 0):
            return False
        if inputs[i] and not have_same_form(inputs[i], &kept.arrays[i]):
            return False
    return flags == kept.flags
