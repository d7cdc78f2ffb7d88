"""The path from a Python routine's arguments to the core, shared by all of them."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_SET_ITEM
from cpython.type cimport PyType_IsSubtype
from libc.stdint cimport INT32_MAX, uint32_t
from libc.string cimport memset

from lapackwrap._bindings cimport *
from lapackwrap._bridge.call cimport Call, Signature, fill_all
from lapackwrap._bridge.operands cimport INFO_ALWAYS, INFO_IF_FAILED, INFO_NEVER, perform
from lapackwrap._arrays.view cimport View, code_of_typenum, new_ndarray, view_description

from operator import index

import numpy as np

from lapackwrap._arrays.libraries import check, library_of
from lapackwrap._bridge import folding
from lapackwrap._bridge.plan import Probe

cnp.import_array()

cdef extern from "Python.h":
    tuple new_tuple_of_type "PyType_GenericAlloc"(type, Py_ssize_t)

cdef enum:
    MAX_BATCH_DIMS = LW_MAX_DIMS - 2
    QUICK_ELEMENTS = 1024  # the shortcut is for operands up to this size
    QUICK_PRODUCT_ELEMENTS = 1 << 20  # products never fail, and these end before Ctrl-C matters
    GIL_ELEMENTS = 64  # up to this size, releasing the GIL costs a good part of the call

cdef dict PATHS = {"auto": 0, "vendor": LW_PATH_VENDOR, "kernel": LW_PATH_KERNEL}
cdef dict INFO_MODES = {"always": INFO_ALWAYS, "failed": INFO_IF_FAILED, "never": INFO_NEVER}
cdef tuple COMPLEX_SCALARS = (complex, np.complexfloating)
cdef object AUTO = "auto"
cdef object NAN = "nan"
cdef object ZERO = 0
cdef object ONE = 1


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
        screen: object = None,
    ) -> tuple:
        """Returns every result in the C function's order, with None for the bits of `skip`.

        `parameters` are in that order too; those that are None or left off take their defaults.
        `info` is "always", "never", or "failed" to make it on the CPU only if a matrix fails.
        `dtype` sets the type of the arithmetic, and `name` the routine's name in messages.
        `screen` is called with no arguments once the call is known to fit, before it computes.
        Keywords cost half a microsecond here, so busy callers use none.
        """
        cdef bint has_defaults = (
            out is None and copy is None and threads is None and stream is None and path is AUTO
            and dtype is None
        )
        if has_defaults and self.is_product and is_unscaled(parameters):
            product = self.quick_product(inputs, flags)
            if product is not None:
                return (product,)

        cdef Call call = self.new_call(flags, skip, INFO_MODES[info])
        call.name = name or self.name
        call.flags |= path_flags(call, path) | copy_flags(call, copy)
        call.dtype, call.screen = dtype, screen
        if len(parameters) > (self.routine.parameter_count if self.routine else 0):
            raise TypeError(f"{call.name} does not take {len(parameters)} parameters")
        for i in range(len(parameters)):
            if parameters[i] is not None:
                set_parameter(call, &self.routine.parameters[i], parameters[i])
        if threads is not None:
            if index(threads) < 1:
                raise ValueError(f"{call.name}: threads must be at least 1, not {threads}")
            call.context.threads = min(index(threads), INT32_MAX)
        return perform(call, inputs, out, stream)

    cdef Call new_call(self, uint32_t flags, unsigned skip, int info_mode):
        cdef Call call = Call.__new__(Call)
        call.signature, call.name = self, self.name
        call.flags, call.skip, call.info_mode = flags, skip, info_mode
        if self.routine:
            call.parameters = self.routine.defaults
        return call

    cdef object quick_product(self, tuple inputs, uint32_t flags):
        return None


@cython.boundscheck(False)
cdef inline bint is_unscaled(tuple scalars) noexcept:
    """Whether a product's alpha and beta, if it has them, are the defaults."""
    return (len(scalars) < 1 or scalars[0] is ONE) and (len(scalars) < 2 or scalars[1] is ZERO)


cdef uint32_t path_flags(Call call, object path) except? 0:
    if path is AUTO:
        return 0
    if type(path) is Probe:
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


cdef int set_parameter(Call call, const lw_parameter *parameter, object number) except -1:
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


cdef int set_scalar(Call call, const char *name, lw_scalar *scalar, object number) except -1:
    cdef double complex value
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
        self.is_product = self.routine.primitive in (LW_GEMM, LW_SYRK)
        self.input_count = self.routine.input_count
        self.result_count = self.routine.operand_count - self.input_count
        for i in range(self.routine.operand_count):
            operand = &self.routine.operands[i]
            self.integers |= (operand.type == LW_TYPE_INT32) << i
            self.optional |= (operand.traits & LW_IS_OPTIONAL != 0) << i
            self.names += (operand.name.decode(),)
            self.ranks += (operand.rank,)
            self.overwrites += (operand.over,)
            self.has_info = operand.slot == LW_SLOT_INFO

    cdef list describe(self, Call call, list inputs):
        cdef lw_array arrays[LW_MAX_OPERANDS]
        cdef lw_array results[LW_MAX_OPERANDS]
        cdef const lw_array *pointers[LW_MAX_OPERANDS]
        batch = None
        if self.needs_folding(inputs):
            batch, inputs = folding.split_batch(call.name, self, inputs)
        fill_all(inputs, arrays, pointers)
        status = lw_private_describe_results(self.routine, pointers, results, call.flags,
                                             &call.parameters)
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

    def quick(
        self,
        options: dict,
        a: object,
        b: object = None,
        flags: uint32_t = 0,
        skip: cython.uint = 0,
        cls: type = tuple,
        /,
    ) -> object:
        """The shortcut of `linalg`, for usual arrays and no options but `errors="nan"`.

        Returns the result, or a tuple `cls` of several, without info. None means that something is
        unusual, be it an operand or a failed matrix, and that the full call must be made.
        """
        if not PyType_IsSubtype(cls, tuple):
            raise TypeError(f"{cls} is not a tuple type")
        if options and not (len(options) == 1 and options.get("errors") is NAN):
            return None
        if cnp.PyArray_CheckExact(a):
            return self.shortcut(cls, a, b, flags, skip)
        can_fail_quietly = options or self.is_product
        if can_fail_quietly and (b is None or type(b) is type(a)) and library_of(a).has_pool:
            return self.run_unchecked(cls, (a,) if b is None else (a, b), flags, skip)
        return None

    cdef object run_unchecked(self, type cls, tuple inputs, uint32_t flags, unsigned skip):
        """Converts nothing, since `linalg` has rules of its own for that."""
        cdef int i, count = self.result_count - self.has_info
        cdef Call call = self.new_call(flags | LW_NO_COPY, skip, INFO_NEVER)
        try:
            results = perform(call, inputs, None, None)
        except Exception:  # the full call raises it again, under the function's own name
            return None
        if count == 1:
            return results[0]
        answer = new_tuple_of_type(cls, count)
        for i in range(count):
            fill_tuple(answer, i, results[i])
        return answer

    cdef object quick_product(self, tuple inputs, uint32_t flags):
        if len(inputs) > 2 and inputs[2] is not None:
            return None
        return self.shortcut(tuple, inputs[0], inputs[1], flags, 0)

    cdef object shortcut(self, type cls, object a, object b, uint32_t flags, unsigned skip):
        cdef lw_array arrays[LW_MAX_OPERANDS]
        cdef const lw_array *pointers[LW_MAX_OPERANDS]
        cdef lw_array *results = &arrays[self.input_count]
        cdef int i, status, count = self.result_count - self.has_info
        cdef double largest = 0
        memset(pointers, 0, sizeof(pointers))
        pointers[0] = &arrays[0]
        if not describe_plain(a, &arrays[0]):
            return None
        if b is not None:
            pointers[1] = &arrays[1]
            if not describe_plain(b, &arrays[1]):
                return None
        if lw_private_describe_results(self.routine, pointers, results, flags, NULL) < 0:
            return None
        for i in range(count):
            if not skip >> i & 1:
                pointers[self.input_count + i] = &results[i]
        for i in range(self.input_count + count):
            if pointers[i]:
                largest = max(largest, element_bound(pointers[i]))
        if largest > (QUICK_PRODUCT_ELEMENTS if self.is_product else QUICK_ELEMENTS):
            return None

        if count == 1:
            answer = give_memory(results)
        else:
            answer = new_tuple_of_type(cls, count)
            for i in range(count):
                fill_tuple(answer, i, None if skip >> i & 1 else give_memory(&results[i]))

        if largest <= GIL_ELEMENTS:
            status = lw_private_call(self.routine, NULL, pointers, NULL, flags)
        else:
            with nogil:
                status = lw_private_call(self.routine, NULL, pointers, NULL, flags)
        return answer if status == 0 else None


cdef inline void fill_tuple(object blank, int i, object item) noexcept:
    Py_INCREF(item)
    PyTuple_SET_ITEM(blank, i, item)


cdef inline bint describe_plain(object operand, lw_array *description) noexcept:
    if not cnp.PyArray_CheckExact(operand):
        return False
    cdef cnp.ndarray array = <cnp.ndarray>operand
    cdef int axis, ndim = cnp.PyArray_NDIM(array)
    cdef int code = code_of_typenum(cnp.PyArray_TYPE(array))
    if code == 0 or ndim > LW_MAX_DIMS or cnp.PyArray_ISBYTESWAPPED(array):
        return False
    description.data = cnp.PyArray_DATA(array)
    description.dtype = code
    description.device = LW_CPU
    description.device_index = description.flags = 0
    description.ndim = ndim
    memset(description.reserved, 0, sizeof(description.reserved))
    for axis in range(ndim):
        description.shape[axis] = cnp.PyArray_DIM(array, axis)
        description.strides[axis] = cnp.PyArray_STRIDE(array, axis)
    return True


cdef inline double element_bound(const lw_array *array) noexcept:
    """The number of elements, with empty axes counted as 1: a batch of nothing takes time too."""
    cdef double count = 1
    for axis in range(array.ndim):
        count *= max(array.shape[axis], 1)
    return count


cdef inline object give_memory(lw_array *result):
    cdef cnp.ndarray array = new_ndarray(result.ndim, result.shape, result.dtype)
    result.data = cnp.PyArray_DATA(array)
    return array
