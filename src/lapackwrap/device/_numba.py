"""Teaches numba-cuda the solvers: their constants, and methods that link to the header's code."""

import dataclasses
import functools
import inspect
from typing import Any

try:
    from llvmlite import ir
    from numba.cuda import CUSource, cgutils, types
    from numba.cuda.core.errors import TypingError
    from numba.cuda.datamodel.models import OpaqueModel
    from numba.cuda.descriptor import cuda_target
    from numba.cuda.extending import (
        infer_getattr,
        lower_builtin,
        lower_getattr_generic,
        register_model,
    )
    from numba.cuda.np.numpy_support import from_dtype
    from numba.cuda.typing.templates import AbstractTemplate, AttributeTemplate, signature
except ImportError as error:
    raise ImportError(f"lapackwrap.device needs numba-cuda 0.30 in a kernel: {error}") from error

from lapackwrap.device._source import HeaderCall, Operand

METHODS = "factorize", "solve", "multiply", "form_q"
WORD = ir.IntType(64)


class SolverType(types.Dummy):  # type: ignore[misc]
    """A solver is all in its type, and has no value at run time."""

    def __init__(
        self, solver: object, calls: dict[str, HeaderCall | str], constants: dict[str, Any]
    ) -> None:
        self.solver_class, self.calls, self.constants = type(solver), calls, constants
        super().__init__(repr(solver))

    @property
    def key(self) -> object:
        return self.solver_class, *self.calls.items(), *self.constants.items()


register_model(SolverType)(OpaqueModel)


# ---- Typing ----


def constant_type(value: Any) -> Any:
    """A literal where it can be, so that it can size a local or shared array."""
    if isinstance(value, tuple):
        return types.Tuple([types.literal(length) for length in value])
    return types.literal(value) if isinstance(value, int) else types.DType(from_dtype(value))


@infer_getattr
class Attributes(AttributeTemplate):  # type: ignore[misc]
    key = SolverType

    def generic_resolve(self, owner: SolverType, name: str) -> Any:
        if name in owner.calls:
            return types.BoundFunction(method_template(name), owner)
        if name in owner.constants:
            return constant_type(owner.constants[name])
        return None


@functools.cache
def method_template(method: str) -> type:
    class Method(AbstractTemplate):  # type: ignore[misc]
        key = SolverType, method

        def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
            try:
                return type_call(self.this, method, args, kws)
            except TypeError as error:
                raise TypingError(f"{self.this.solver_class.__name__}.{method}: {error}") from None

    return Method


def type_call(owner: SolverType, method: str, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
    call = owner.calls[method]
    if isinstance(call, str):
        raise TypeError(call)
    operands, kind = call.routine.operands, inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = inspect.Signature([inspect.Parameter(o.name, kind) for o in operands])
    arrays = parameters.bind(*args, **kws).args
    for operand, array in zip(operands, arrays, strict=True):
        check_array(call, operand, array)
    return signature(types.int32, *arrays, recvr=owner).replace(pysig=parameters)


def check_array(call: HeaderCall, operand: Operand, array: Any) -> None:
    if not isinstance(array, types.Array):
        raise TypeError(f"{operand.name} must be an array, not {array}")
    dtype = operand.dtype(call.dtype)
    if array.dtype != from_dtype(dtype):
        raise TypeError(f"{operand.name} must have dtype {dtype}, not {array.dtype}")
    ranks = [full_rank(call, operand)]
    if operand.count_axis is not None and operand.as_single().shape[operand.count_axis] == 1:
        ranks.insert(0, ranks[0] - 1)
    if array.ndim not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise TypeError(f"{operand.name} must have rank {wanted}, not {array.ndim}")
    if operand.is_written and not array.mutable:
        raise TypeError(f"{operand.name} is overwritten, and so must not be read-only")


def full_rank(call: HeaderCall, operand: Operand) -> int:
    return len(operand.shape) + (call.matrices > 1)


# ---- Lowering ----


@lower_getattr_generic(SolverType)  # type: ignore[untyped-decorator]
def lower_constant(context: Any, builder: Any, owner: SolverType, _: Any, name: str) -> Any:
    value = owner.constants[name]
    if isinstance(value, tuple):
        lengths = [context.get_constant(types.intp, length) for length in value]
        return context.make_tuple(builder, constant_type(value), lengths)
    if isinstance(value, int):
        return context.get_constant(types.intp, value)
    return context.get_dummy_value()


@functools.cache
def linkable(call: HeaderCall) -> tuple[str, Any]:
    """One object for equal calls, or a kernel would define their function twice."""
    name, text = call.source()
    return name, CUSource(text, name=f"{name}.cu")


def as_stack(
    context: Any, builder: Any, call: HeaderCall, operand: Operand, kind: Any, value: Any
) -> Any:
    """The pointer, sizes and strides of an array, with an axis added for each that it lacks."""
    array = context.make_array(kind)(context, builder, value)
    sizes, strides = (cgutils.unpack_tuple(builder, part) for part in (array.shape, array.strides))
    axes = list(zip(sizes, strides, strict=True))
    if call.matrices == 1:
        axes.insert(0, (WORD(1), WORD(0)))
    if len(axes) == 2:
        axes.insert(1 if operand.count_axis == 0 else 2, (WORD(1), WORD(0)))
    sizes, strides = zip(*axes, strict=True)
    return builder.bitcast(array.data, ir.IntType(8).as_pointer()), *sizes, *strides


def lower_call(method: str, context: Any, builder: Any, sig: Any, args: tuple[Any, ...]) -> Any:
    call, kinds = sig.args[0].calls[method], sig.args[1:]
    operands = tuple(
        operand if kind.ndim == full_rank(call, operand) else operand.as_single()
        for operand, kind in zip(call.routine.operands, kinds, strict=True)
    )
    routine = dataclasses.replace(call.routine, operands=operands)
    name, source = linkable(dataclasses.replace(call, routine=routine))
    context.active_code_library.add_linking_file(source)

    given = zip(operands, kinds, args[1:], strict=True)
    words = [word for array in given for word in as_stack(context, builder, call, *array)]
    prototype = ir.FunctionType(ir.IntType(32), [word.type for word in words])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), words)


for _method in METHODS:
    lower_builtin((SolverType, _method), SolverType, types.VarArg(types.Any))(
        functools.partial(lower_call, _method)
    )

# This module is first imported in the middle of a compilation.
cuda_target.typing_context.refresh()
cuda_target.target_context.refresh()
