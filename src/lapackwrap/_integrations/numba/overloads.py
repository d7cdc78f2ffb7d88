"""Types a call of a `lapack` function, and writes the few lines that Numba compiles for it.

The function itself, run on empty arrays, says what its results are and what is wrong with a call.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.extending import overload, register_jitable
from numba.np.numpy_support import as_dtype, from_dtype

from lapackwrap import _flags as flags
from lapackwrap._bridge.driver import Routine
from lapackwrap._integrations.numba.core_call import (
    MAX_DIMS,
    check_status,
    make_call,
    resume_flushing,
    suspend_flushing,
)
from lapackwrap._options import CHOICES

_FLAGS: dict[str, Mapping[Any, int]] = {
    "pivot": {True: 0, False: flags.NO_PIVOT},
    "lower": {True: 0, False: flags.UPPER},
    "unit_diagonal": {False: 0, True: flags.UNIT_DIAGONAL},
    "full_matrices": {True: 0, False: flags.REDUCED},
    "path": {"auto": 0, "vendor": flags.PATH_VENDOR, "kernel": flags.PATH_KERNEL},
    "copy": {None: 0, False: flags.NO_COPY},
    **CHOICES,
}
# In the order that the call takes them, each with the core's value for None.
_NUMBERS = {"rcond": -1.0, "ilo": 1, "ihi": -1, "threads": 0}
# These decide the types of the results, or whether the call compiles at all.
_CONSTANTS = ("pivot", "vectors", "left", "right", "sort", "copy", "stream")
_INTEGER_INPUTS = ("piv", "jpvt")
_INT32_MIN, _INT32_MAX = -(2**31), 2**31 - 1
_UNKNOWN = object()
_GUARD = "_by_position"


def add_overload(function: Callable[..., Any]) -> None:
    signature = _overload_signature(function)

    def define(body: str, names: dict[str, Any]) -> Any:
        """Overloads need the function's own parameters. No text here comes from a caller."""
        scope = {"__name__": __name__, **names}
        exec(f"def {function.__name__}{signature}:\n    {body}", scope)
        return scope[function.__name__]

    def implement(arguments: dict[str, Any]) -> Any:
        return define(*_implementation(function, arguments))

    overload(function, prefer_literal=True)(
        define("return implement(locals())", {"implement": implement})
    )


def _overload_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Numba has no keyword-only parameters, so one more catches an option given by position."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter(parameter.name, kind, default=parameter.default)
        for parameter in inspect.signature(function).parameters.values()
    ]
    guard = inspect.Parameter(_GUARD, kind, default=_GUARD)
    parameters.insert(Routine(function.__name__).input_count, guard)
    return inspect.Signature(parameters)


def _implementation(
    function: Callable[..., Any], arguments: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The body for arguments of these types, and the names that it uses."""
    name = function.__name__
    if _constant(arguments[_GUARD]) != _GUARD:
        raise TypingError(
            f"{name}: options go by name only. Inside a try block Numba may drop their names, "
            "so make such a call in a jitted function of its own"
        )
    parameters = list(inspect.signature(function).parameters)
    count = Routine(name).input_count
    inputs = {key: _array_type(name, key, arguments[key]) for key in parameters[:count]}
    options = {key: _constant(arguments[key]) for key in parameters[count:] if key != "out"}
    for key in _CONSTANTS:
        if options.get(key) is _UNKNOWN:
            raise TypingError(f"{name}: {key} must be a constant inside a jitted function")

    sample = _run_on_nothing(function, inputs, options)
    outputs = _output_types(name, sample, arguments["out"])
    floats = [as_dtype(t.dtype) for key, t in inputs.items() if t and key not in _INTEGER_INPUTS]
    dtype = np.result_type(*(each if each.kind in "fc" else np.float64 for each in floats))
    operands = "".join(f"{_converted(key, array, dtype)}, " for key, array in inputs.items())
    numbers = ", ".join(_number(key, options.get(key)) for key in _NUMBERS)
    flag_word = " | ".join(_flag(key, options[key]) for key in options if key in _FLAGS)
    out = "out" if any(outputs) else "None"
    body = (
        f"status, results = call(({operands}), {out}, {flag_word}, {numbers}); "
        "check_status(status); return results"
    )
    return body, {
        "call": make_call(name, _result_type(sample, outputs), outputs),
        "check_status": check_status,
        "choose": _choose,
        "as_int32": _as_int32,
        "as_type": _as_type,
        "at_least_one": _at_least_one,
        "scalar_type": dtype.type,
    }


def _constant(argument: Any) -> Any:
    """The value of an argument, if it is known when compiling. Defaults arrive as themselves."""
    if isinstance(argument, types.Omitted):
        return argument.value
    if isinstance(argument, types.Literal):
        return argument.literal_value
    if isinstance(argument, types.NoneType):
        return None
    return _UNKNOWN if isinstance(argument, types.Type) else argument


def _array_type(name: str, key: str, argument: Any) -> Any:
    if _constant(argument) is None:
        return None
    if not isinstance(argument, types.Array):
        raise TypingError(f"{name}: {key} must be an array, not {argument}")
    if argument.ndim > MAX_DIMS:
        raise TypingError(f"{name}: {key} has over {MAX_DIMS} axes; reshape its batch")
    return argument


def _run_on_nothing(
    function: Callable[..., Any], inputs: dict[str, Any], options: dict[str, Any]
) -> Any:
    arrays = [t and np.empty((0,) * t.ndim, as_dtype(t.dtype)) for t in inputs.values()]
    # What is valid for these depends on the sizes.
    by_size = ("ilo", "ihi", "path")
    known = {k: v for k, v in options.items() if v is not _UNKNOWN and k not in by_size}
    try:
        return function(*arrays, **known)
    except (TypeError, ValueError) as error:
        raise TypingError(f"{error} (sizes are shown as 0 while compiling)") from None


def _output_types(name: str, sample: Any, out: Any) -> list[Any]:
    """The type of the `out=` array of each result, or None."""
    outputs: list[Any] = [None] * len(sample)
    if isinstance(out, types.BaseTuple):
        if len(out) not in (len(sample) - 1, len(sample)):
            fields = ", ".join(sample._fields)
            raise TypingError(f"{name}: out has {len(out)} entries, but the results are ({fields})")
        outputs[: len(out)] = out.types
    else:
        outputs[next(i for i, result in enumerate(sample) if result is not None)] = out
    for i, field in enumerate(sample._fields):
        outputs[i] = _array_type(name, f"out for {field}", outputs[i])
        if outputs[i] and sample[i] is None:
            raise TypingError(f"{name}: out has an array for {field}, which is not computed")
        if outputs[i] and as_dtype(outputs[i].dtype) != sample[i].dtype:
            raise TypingError(f"{name}: out for {field} must be {sample[i].dtype}")
    return outputs


def _result_type(sample: Any, outputs: list[Any]) -> Any:
    """A result with no axes is a scalar, which needs no allocation."""

    def type_of(result: Any) -> Any:
        if result is None:
            return types.none
        element = from_dtype(result.dtype)
        return types.Array(element, result.ndim, "C") if result.ndim else element

    members = [output or type_of(result) for result, output in zip(sample, outputs, strict=True)]
    return types.BaseTuple.from_types(members, type(sample))


def _converted(key: str, array: Any, dtype: np.dtype[Any]) -> str:
    if array is None:
        return "None"
    if key in _INTEGER_INPUTS:
        return key if array.dtype == types.int32 else f"as_int32({key})"
    return key if as_dtype(array.dtype) == dtype else f"as_type({key}, scalar_type)"


def _number(key: str, value: Any) -> str:
    if value is None:
        return repr(_NUMBERS[key])
    return f"at_least_one({key})" if key == "threads" else key


def _flag(key: str, value: Any) -> str:
    choices = _FLAGS[key]
    if True in choices:
        if value is _UNKNOWN:
            return f"({choices[True]} if {key} else {choices[False]})"
        return str(choices[bool(value)])
    if value in choices:
        return str(choices[value])
    message = f"{key} must be one of {', '.join(map(repr, choices))}"
    return f"choose({key}, {tuple(choices)}, {tuple(choices.values())}, {message!r})"


@register_jitable
def _choose(value: str, keys: tuple[str, ...], bits: tuple[int, ...], message: str) -> int:
    for i in range(len(keys)):
        if value == keys[i]:
            return bits[i]
    raise ValueError(message)


@register_jitable
def _as_int32(indices: Any) -> Any:
    # A plain cast would wrap a huge index around into a valid one.
    return np.minimum(np.maximum(indices, _INT32_MIN), _INT32_MAX).astype(np.int32)


@register_jitable
def _as_type(array: Any, scalar_type: Any) -> Any:
    """Keeps subnormals. The allocation comes first, since it may raise."""
    converted = np.empty(array.shape, scalar_type)
    suspended = suspend_flushing()
    for index in np.ndindex(array.shape):
        converted[index] = array[index]
    resume_flushing(suspended)
    return converted


@register_jitable
def _at_least_one(threads: int) -> int:
    if threads < 1:
        raise ValueError("threads must be at least 1")
    return min(threads, _INT32_MAX)
