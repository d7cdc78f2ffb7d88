"""Arithmetic in the library of the operands, with the keywords of every function."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from lapackwrap._arrays.generic import any_lazy, namespace_of, with_arithmetic
from lapackwrap._arrays.libraries import NUMPY, library_of
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.outputs import store
from lapackwrap.linalg._types import Array, Options


def evaluate(
    name: str,
    options: Options,
    compute: Callable[..., Array],
    operands: Sequence[Array],
    *parameters: Any,
) -> Array:
    """Returns ``compute(xp, options, *operands, *parameters)``.

    There the operands all belong to the module `xp`, and the options are for the routines.
    """
    if not options and set(map(type, operands)) == {np.ndarray}:
        return compute(np, options, *operands, *parameters)
    call = PublicCall(name, **options)
    outputs = call.outputs(1)
    if call.info_out is not None:
        raise ValueError(f"{name}: out has 2 entries, but this function has no info")
    xp, arrays = _in_one_library(call, operands)
    for_routines = options.copy()
    for_routines.pop("out", None)
    library = library_of(arrays[0])
    scope = nullcontext() if call.stream is None else library.on_stream(arrays[0], call.stream)
    with scope, library.numpy_promotion():
        return store(call, (compute(xp, for_routines, *arrays, *parameters),), outputs)[0]


def _in_one_library(call: PublicCall, operands: Sequence[Array]) -> tuple[Any, list[Array]]:
    """Lists and ndarrays join the library of any other operand."""
    arrays = [_as_array(call, operand) for operand in operands]
    if any_lazy(*arrays):
        if call.out is not None or call.stream is not None:
            raise TypeError(f"{call.name}: out= and stream= need arrays in memory, not Dask's")
        xp = sys.modules["dask.array"]
        return xp, [xp.asarray(array) for array in arrays]
    xp, *others = {namespace_of(array) for array in arrays} - {np} or {np}
    if others:
        raise TypeError(f"{call.name}: the arrays belong to different libraries")
    return xp, [x if namespace_of(x) is xp else xp.asarray(x) for x in arrays]


def _as_array(call: PublicCall, x: Array) -> Array:
    library = library_of(x)
    if any_lazy(x) or library.xp not in (None, np):
        return x
    if library is not NUMPY:
        return with_arithmetic(x)
    NUMPY.device_of(x)  # which refuses a mask
    if call.copy is False and isinstance(x, list | tuple | range):
        raise ValueError(f"{call.name}: copy=False, but a {type(x).__name__} must be converted")
    return x if isinstance(x, np.ndarray) else NUMPY.to_host(x)


# PyTorch has its own spelling of these.


def cast(xp: Any, x: Array, dtype: object) -> Array:
    return x.to(dtype) if xp.__name__ == "torch" else x.astype(dtype)


def indices(xp: Any, count: int, like: Array) -> Array:
    """0 to count - 1 as int32, on the device of `like`."""
    place = {"device": like.device} if xp.__name__ == "torch" else {}
    return xp.arange(count, dtype=xp.int32, **place)


def take_rows(xp: Any, a: Array, rows: Array) -> Array:
    if xp.__name__ == "torch":
        return xp.take_along_dim(a, rows[..., None].long(), -2)
    return xp.take_along_axis(a, rows[..., None], -2)


def identity(xp: Any, rows: int, columns: int, like: Array) -> Array:
    """Of the type of `like`, and on its device."""
    return cast(xp, indices(xp, rows, like)[:, None] == indices(xp, columns, like), like.dtype)
