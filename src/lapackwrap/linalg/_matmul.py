"""The matrix product, as in numpy.linalg."""

import functools
from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import (
    dtype_name_of,
    namespace_of,
    ndim_of,
    with_arithmetic,
)
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import TRANS
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._calls.outputs import store, wrap_like
from lapackwrap.linalg._types import Array, Options, Results

_DOT = Routine("dot")
_GEMM = Routine("gemm")
_GEMV = Routine("gemv")

_FLOATS = frozenset({"float16", "bfloat16", "float32", "float64", "complex64", "complex128"})


def matmul(x1: Array, x2: Array, /, **options: Unpack[Options]) -> Array:
    """The product ``x1 @ x2``, as `numpy.linalg.matmul`.

    Shapes: x1 (..., m, k), x2 (..., k, n) -> (..., m, n). An operand of shape (k,) is a vector,
    and the result lacks its axis. Integers are multiplied exactly, by the array's own library.

    >>> matmul([[[1.0, 2.0]], [[3.0, 4.0]]], [10.0, 1.0])
    array([[12.],
           [34.]])
    """
    if (product := _GEMM.quick(options, x1, x2)) is not None:
        return product
    (product,) = _matmul("matmul", options, x1, x2)
    if type(product) is not np.ndarray:
        return product
    return wrap_like(max(x1, x2, key=_subclass_priority), product, options)


def _subclass_priority(x: Array) -> tuple[bool, float]:
    is_subclass = isinstance(x, np.ndarray) and type(x) is not np.ndarray
    return is_subclass, getattr(x, "__array_priority__", 0.0)


@operation(Core.MATRIX_OR_VECTOR, Core.MATRIX_OR_VECTOR)
def _matmul(call: PublicCall, x1: Array, x2: Array) -> Results:
    out = call.outputs(1)
    if call.info_out is not None:
        raise ValueError("matmul: out has 2 entries, but a product has no info")
    if not _has_float_product(dtype_name_of(x1), dtype_name_of(x2)):
        return _library_product(call, x1, x2, out)
    match ndim_of(x1), ndim_of(x2):
        case 1, 1:
            return call.multiply(_DOT, (x1, x2))
        case _, 1:
            return call.multiply(_GEMV, (x1, x2, None))
        case 1, _:
            return call.multiply(_GEMV, (x2, x1, None), TRANS)
        case _:
            return call.multiply(_GEMM, (x1, x2, None))


@functools.cache
def _has_float_product(*dtypes: str) -> bool:
    others = [dtype for dtype in dtypes if dtype not in _FLOATS]
    return not others or (len(others) == 1 and others[0].startswith(("int", "uint", "bool")))


def _library_product(call: PublicCall, x1: Array, x2: Array, out: Results) -> Results:
    if call.path != "auto":
        types = f"{dtype_name_of(x1)} and {dtype_name_of(x2)}"
        raise NotImplementedError(f"matmul: {types} are left to their library, and have no path")
    if np.ma.isMaskedArray(x1) or np.ma.isMaskedArray(x2):
        raise TypeError("matmul: masked arrays are refused, since the mask would be ignored")
    x1, x2 = with_arithmetic(x1), with_arithmetic(x2)
    with library_of(x1).on_stream(x1, call.stream):
        return store(call, (namespace_of(x1).matmul(x1, x2),), out)
