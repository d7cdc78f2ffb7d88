"""Types a call of a `lapack` function, and writes the few lines that Numba compiles for it.

The function itself, run on tiny arrays, says what its results are and what is wrong with a call.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.extending import overload, register_jitable
from numba.np.numpy_support import as_dtype, from_dtype

from lapackwrap import _flags as flags
from lapackwrap._numba.core_call import (
    MAX_DIMS,
    check_status,
    make_call,
    resume_flushing,
    suspend_flushing,
)
from lapackwrap.lapack._forms import CONSTANT_OPTIONS, FORMS, Form

_COMMON_FLAGS: dict[str, flags.Choices] = {
    "path": {"auto": 0, "vendor": flags.PATH_VENDOR, "kernel": flags.PATH_KERNEL},
    "copy": {None: 0, False: flags.NO_COPY},
}
# These decide the types of the results, or whether the call compiles at all.
_CONSTANTS = (*CONSTANT_OPTIONS, "copy", "stream")
# These refuse empty arrays, so they are tried at order 1, with the integers that suit it.
_AT_ORDER_ONE: dict[str, dict[str, int]] = {
    "gbsv": {"kl": 0, "ku": 0},
    "pbsv": {},
    "syevx": {"il": 1, "iu": 1},
}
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
    own = inspect.signature(function).parameters.values()
    parameters = [inspect.Parameter(each.name, kind, default=each.default) for each in own]
    guard = inspect.Parameter(_GUARD, kind, default=_GUARD)
    parameters.insert(sum(each.kind is kind for each in own), guard)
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
    form = FORMS[name]
    others = list(inspect.signature(function).parameters)[len(form.inputs) :]
    inputs = {key: arguments[key] for key in form.inputs}
    numbers = [key for key in form.real_inputs if isinstance(inputs[key], types.Number)]
    inputs |= {key: types.Array(types.unliteral(inputs[key]), 0, "C") for key in numbers}
    inputs = {key: _array_type(name, key, argument) for key, argument in inputs.items()}
    options = {key: _constant(arguments[key]) for key in others if key != "out"}
    for key in _CONSTANTS:
        if options.get(key) is _UNKNOWN:
            raise TypingError(f"{name}: {key} must be a constant inside a jitted function")

    sample = _run_on_samples(function, inputs, options)
    outputs = _output_types(name, sample, arguments["out"])
    # A real input follows the type of the others, unless the routine has no others.
    leading = [key for key in inputs if key not in form.integer_inputs + form.real_inputs]
    floats = [as_dtype(inputs[key].dtype) for key in leading or form.real_inputs if inputs[key]]
    dtype = np.result_type(*(each if each.kind in "fc" else np.float64 for each in floats))
    operands = "".join(f"{_converted(k, t, form, dtype)}, " for k, t in inputs.items())
    parameters = "".join(f"{-1 if options[key] is None else key}, " for key in form.parameters)
    choices = form.flags | _COMMON_FLAGS
    flag_word = " | ".join(_flag(k, options[k], choices[k]) for k in options if k in choices)
    threads = "0" if options["threads"] is None else "at_least_one(threads)"
    out = "out" if any(outputs) else "None"
    body = (
        f"status, results = call(({operands}), {out}, ({parameters}), {flag_word}, {threads}); "
        "check_status(status); return results"
    )
    return body, {
        "call": make_call(
            name, [*form.parameters.values()], _result_type(sample, outputs), outputs
        ),
        "check_status": check_status,
        "choose": _choose,
        "as_int32": _as_int32,
        "as_type": _as_type,
        "at_least_one": _at_least_one,
        "scalar_type": dtype.type,
        "as_array": np.asarray,
        "real_type": np.finfo(dtype).dtype.type,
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


def _run_on_samples(
    function: Callable[..., Any], inputs: dict[str, Any], options: dict[str, Any]
) -> Any:
    size = int(function.__name__ in _AT_ORDER_ONE)
    arrays = [t and np.ones((size,) * t.ndim, as_dtype(t.dtype)) for t in inputs.values()]
    # What is valid for an integer or a path depends on the sizes.
    kinds = FORMS[function.__name__].parameters
    by_size = ["path", *(key for key in kinds if kinds[key] == "integer")]
    known = {k: v for k, v in options.items() if v is not _UNKNOWN and k not in by_size}
    known |= _AT_ORDER_ONE.get(function.__name__, {})
    # Any value will do for a number that has no default.
    for key, parameter in inspect.signature(function).parameters.items():
        if key in kinds and parameter.default is parameter.empty:
            known.setdefault(key, 1)
    try:
        return function(*arrays, **known)
    except (TypeError, ValueError) as error:
        raise TypingError(f"{error} (sizes are shown as {size} while compiling)") from None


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


def _converted(key: str, array: Any, form: Form, dtype: np.dtype[Any]) -> str:
    if array is None:
        return "None"
    if key in form.real_inputs:
        is_ready = array.ndim and as_dtype(array.dtype) == np.finfo(dtype).dtype
        return key if is_ready else f"as_type(as_array({key}), real_type)"
    if key in form.integer_inputs:
        return key if array.dtype == types.int32 else f"as_int32({key})"
    return key if as_dtype(array.dtype) == dtype else f"as_type({key}, scalar_type)"


def _flag(key: str, value: Any, choices: flags.Choices) -> str:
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
