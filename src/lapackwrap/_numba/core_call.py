"""Emits the machine code of a call: descriptors on the stack, results, and the core's routine."""

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from lapackwrap._bridge import driver

MAX_DIMS = 8

_I32, _I64, _POINTER = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
_AXES = ir.ArrayType(_I64, MAX_DIMS)

# These mirror lapackwrap.h, whose layouts and values never change, and lw_parameters.
_LW_ARRAY = ir.LiteralStructType([_POINTER, *[_I32] * 5, ir.ArrayType(_I32, 3), _AXES, _AXES])
_DATA, _DTYPE, _NDIM, _FLAGS, _SHAPE, _STRIDES = 0, 1, 4, 5, 7, 8
_COMPLEX = ir.LiteralStructType([ir.DoubleType()] * 2)
_LW_PARAMETERS = ir.LiteralStructType(
    [ir.ArrayType(_COMPLEX, 2), ir.ArrayType(ir.DoubleType(), 1), ir.ArrayType(_I64, 2)]
)
_KINDS = {"scalar": types.complex128, "real": types.float64, "integer": types.int64}
_DTYPES = {"float32": 1, "float64": 2, "complex64": 3, "complex128": 4, "int32": 5}
_READONLY = 1
_ERROR_TYPE, _ERROR_UNSUPPORTED, _ERROR_MEMORY = -101, -105, -106

_FUNCTIONS = {
    "lw_private_describe_results": _I32,
    "lw_private_call": _I32,
    "lw_context_create": _POINTER,
    "lw_context_set_threads": _I32,
    "lw_context_destroy": ir.VoidType(),
    "lw_last_error": _POINTER,
    "lw_private_suspend_flushing": _I32,
    "lw_private_resume_flushing": ir.VoidType(),
}


def bind_symbols(routines: Iterable[str]) -> None:
    """Code refers to the core by name and not by address, so that Numba can cache it."""
    core = ctypes.CDLL(driver.__file__)  # which finds the symbols of the library that it links
    core.lw_private_routine.restype = ctypes.c_void_p
    for name in _FUNCTIONS:
        binding.add_symbol(_symbol(name), ctypes.cast(core[name], ctypes.c_void_p).value)
    for name in routines:
        binding.add_symbol(_symbol(name), core.lw_private_routine(name.encode()))


def _symbol(name: str) -> str:
    return f"lapackwrap.{name}"


suspend_flushing = types.ExternalFunction(_symbol("lw_private_suspend_flushing"), types.uint32())
resume_flushing = types.ExternalFunction(
    _symbol("lw_private_resume_flushing"), types.void(types.uint32)
)


def make_call(routine: str, kinds: list[str], result_type: Any, outputs: Sequence[Any]) -> Any:
    """An intrinsic that returns the status and the results, which are null after an error."""

    def call(
        typing_context: Any, inputs: Any, out: Any, parameters: Any, flags: Any, threads: Any
    ) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            emitter = _Emitter(context, builder, routine)
            given = emitter.given_results(out, arguments[1], outputs)
            emitter.add_inputs(inputs, arguments[0])
            emitter.set_parameters(kinds, arguments[2])
            values = emitter.run(result_type, given, *arguments[3:])
            return context.make_tuple(builder, signature.return_type, values)

        numbers = (types.Tuple([_KINDS[kind] for kind in kinds]), types.uint32, types.int32)
        return types.Tuple([types.int32, result_type])(inputs, out, *numbers), generate

    return intrinsic(call)


class _Emitter:
    def __init__(self, context: Any, builder: Any, routine: str) -> None:
        self.context = context
        self.builder = builder
        self.routine = builder.module.globals.get(_symbol(routine)) or ir.GlobalVariable(
            builder.module, ir.IntType(8), _symbol(routine)
        )
        self.inputs: list[Any] = []
        self.parameters = self.stack(_LW_PARAMETERS(None))

    def given_results(self, out_type: Any, out: Any, outputs: Sequence[Any]) -> list[Any]:
        is_tuple = isinstance(out_type, types.BaseTuple)
        return [
            output and (self.builder.extract_value(out, i) if is_tuple else out)
            for i, output in enumerate(outputs)
        ]

    def add_inputs(self, tuple_type: Any, values: Any) -> None:
        for i, member in enumerate(tuple_type):
            self.inputs.append(self.describe(member, self.builder.extract_value(values, i)))

    def set_parameters(self, kinds: list[str], values: Any) -> None:
        for i, kind in enumerate(kinds):
            place = self.field(self.parameters, list(_KINDS).index(kind), kinds[:i].count(kind))
            self.builder.store(self.builder.extract_value(values, i), place)

    def run(self, result_type: Any, given: Sequence[Any], flags: Any, threads: Any) -> list[Any]:
        builder = self.builder
        status = cgutils.alloca_once(builder, _I32)
        results = self.stack(self.context.get_value_type(result_type)(None))
        shapes = cgutils.alloca_once(builder, _LW_ARRAY, size=len(result_type))
        arguments = (self.routine, self.table(self.inputs), shapes, flags, self.parameters)
        builder.store(self.invoke("lw_private_describe_results", *arguments), status)

        with cgutils.if_likely(builder, self.is_fine(status)):
            operands = list(self.inputs)
            for i, member in enumerate(result_type):
                slot = cgutils.gep_inbounds(builder, results, 0, i)
                operands.append(
                    self.provide(member, given[i], cgutils.gep(builder, shapes, i), slot)
                )
            builder.store(self.call_routine(operands, flags, threads), status)
            # Numba does not release what is alive when an exception is raised.
            with cgutils.if_unlikely(builder, builder.not_(self.is_fine(status))):
                self.context.nrt.decref(builder, result_type, builder.load(results))
                builder.store(results.type.pointee(None), results)
        return [builder.load(status), builder.load(results)]

    def provide(self, member: Any, value: Any, description: Any, slot: Any) -> Any:
        """Fills a result's slot in the named tuple, and returns its descriptor."""
        builder = self.builder
        if isinstance(member, types.Number):
            builder.store(builder.bitcast(slot, _POINTER), self.field(description, _DATA))
            return description
        if value is not None:
            self.context.nrt.incref(builder, member, value)
        elif isinstance(member, types.Array):
            value = self.allocate(member, description)
        else:
            return self.describe(member, None)
        builder.store(value, slot)
        return self.describe(member, value)

    def allocate(self, array_type: Any, description: Any) -> Any:
        shape_type = types.UniTuple(types.intp, array_type.ndim)
        sizes = [self.field(description, _SHAPE, axis) for axis in range(array_type.ndim)]
        shape = cgutils.pack_array(self.builder, [self.builder.load(size) for size in sizes])
        dtype = array_type.dtype
        return self.context.compile_internal(
            self.builder, lambda shape: np.empty(shape, dtype), array_type(shape_type), [shape]
        )

    def describe(self, array_type: Any, value: Any) -> Any:
        """A pointer to an lw_array, or null for None."""
        if not isinstance(array_type, types.Array):
            return _LW_ARRAY.as_pointer()(None)
        builder = self.builder
        array = self.context.make_array(array_type)(self.context, builder, value)
        description = self.stack(_LW_ARRAY(None))
        builder.store(builder.bitcast(array.data, _POINTER), self.field(description, _DATA))
        builder.store(_I32(_DTYPES[array_type.dtype.name]), self.field(description, _DTYPE))
        builder.store(_I32(array_type.ndim), self.field(description, _NDIM))
        builder.store(_I32(0 if array_type.mutable else _READONLY), self.field(description, _FLAGS))
        for axis in range(array_type.ndim):
            for index, values in ((_SHAPE, array.shape), (_STRIDES, array.strides)):
                builder.store(
                    builder.extract_value(values, axis), self.field(description, index, axis)
                )
        return description

    def call_routine(self, operands: Sequence[Any], flags: Any, threads: Any) -> Any:
        builder = self.builder
        handle = self.stack(_POINTER(None))
        is_limited = cgutils.is_true(builder, threads)
        with builder.if_then(is_limited):
            builder.store(self.invoke("lw_context_create"), handle)
        context = builder.load(handle)
        has_context = cgutils.is_not_null(builder, context)
        with builder.if_then(has_context):
            self.invoke("lw_context_set_threads", context, threads)
        arguments = (self.routine, context, self.table(operands), self.parameters, flags)
        status = self.invoke("lw_private_call", *arguments)
        with builder.if_then(has_context):
            self.invoke("lw_context_destroy", context)
        return status

    def is_fine(self, status: Any) -> Any:
        return self.builder.icmp_signed(">=", self.builder.load(status), _I32(0))

    def stack(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def table(self, pointers: Sequence[Any]) -> Any:
        return self.stack(cgutils.pack_array(self.builder, pointers))

    def field(self, pointer: Any, *indices: int) -> Any:
        return cgutils.gep_inbounds(self.builder, pointer, 0, *indices)

    def invoke(self, name: str, *arguments: Any) -> Any:
        return _invoke(self.builder, name, arguments)


def _invoke(builder: Any, name: str, arguments: Sequence[Any]) -> Any:
    plain = [builder.bitcast(x, _POINTER) if cgutils.is_pointer(x.type) else x for x in arguments]
    prototype = ir.FunctionType(_FUNCTIONS[name], [argument.type for argument in plain])
    function = cgutils.get_or_insert_function(builder.module, prototype, _symbol(name))
    return builder.call(function, plain)


@intrinsic
def _last_error(typing_context: Any) -> Any:
    """A string over this thread's message, which stays until its next call of the core."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        text = cgutils.create_struct_proxy(types.unicode_type)(context, builder)
        text.data = _invoke(builder, "lw_last_error", ())
        strlen = ir.FunctionType(_I64, [_POINTER])
        measure = cgutils.get_or_insert_function(builder.module, strlen, "strlen")
        text.length = builder.call(measure, [text.data])
        text.kind = text.is_ascii = _I32(1)
        text.hash = _I64(-1)
        return text._getvalue()

    return types.unicode_type(), generate


@register_jitable
def check_status(status: int) -> None:
    if status >= 0:
        return
    message = _last_error()
    if status == _ERROR_TYPE:
        raise TypeError(message)
    if status == _ERROR_UNSUPPORTED:
        raise NotImplementedError(message)
    if status == _ERROR_MEMORY:
        raise MemoryError(message)
    raise ValueError(message)
