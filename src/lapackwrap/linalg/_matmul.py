"""The matrix product, as in numpy.linalg."""

import functools
from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import (
    dtype_name_of,
    name_of_dtype,
    namespace_of,
    ndim_of,
    with_arithmetic,
)
from lapackwrap._arrays.libraries import library_of
from lapackwrap._arrays.view import are_plain_matrices
from lapackwrap._flags import TRANS
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._calls.outputs import store, wrap_like
from lapackwrap.linalg._types import Array, Options, Results

_CORES = (Core.MATRIX_OR_VECTOR, Core.MATRIX_OR_VECTOR)
_TWO_VECTORS = Direct("matmul", "dot", _CORES, "out")
_VECTOR_LAST = Direct("matmul", "gemv", _CORES, "out")
_VECTOR_FIRST = Direct("matmul", "gemv", _CORES, "out")
_TWO_MATRICES = Direct("matmul", "gemm", _CORES, "out")

_FLOATS = frozenset({"float16", "bfloat16", "float32", "float64", "complex64", "complex128"})


def matmul(x1: Array, x2: Array, /, **options: Unpack[Options]) -> Array:
    """The product ``x1 @ x2``, as `numpy.linalg.matmul`.

    Shapes: x1 (..., m, k), x2 (..., k, n) -> (..., m, n). An operand of shape (k,) is a vector,
    and the result lacks its axis. Integers are multiplied exactly, by the array's own library.

    >>> matmul([[[1.0, 2.0]], [[3.0, 4.0]]], [10.0, 1.0])
    array([[12.],
           [34.]])
    """
    if are_plain_matrices(x1, x2):  # choosing in Python would add a quarter to a small product
        return _TWO_MATRICES.run(options, (x1, x2))
    try:
        form = _form_of(x1.dtype, x2.dtype, x1.ndim, x2.ndim)
    except AttributeError:  # as for a list
        form = _form_of(dtype_name_of(x1), dtype_name_of(x2), ndim_of(x1), ndim_of(x2))
    if form is None:
        (product,) = _library_product("matmul", options, x1, x2)
    elif form is _VECTOR_FIRST:
        product = form.run(options, (x2, x1), TRANS)
    else:
        product = form.run(options, (x1, x2))
    if type(x1) is type(x2) is np.ndarray or type(product) is not np.ndarray:
        return product
    return wrap_like(max(x1, x2, key=_subclass_priority), product, options)


def _subclass_priority(x: Array) -> tuple[bool, float]:
    is_subclass = isinstance(x, np.ndarray) and type(x) is not np.ndarray
    return is_subclass, getattr(x, "__array_priority__", 0.0)


@functools.lru_cache(maxsize=1024)
def _form_of(dtype1: object, dtype2: object, ndim1: int, ndim2: int) -> Direct | None:
    """None if the product is not of floating-point numbers."""
    others = [name for name in map(name_of_dtype, (dtype1, dtype2)) if name not in _FLOATS]
    if others and not (len(others) == 1 and others[0].startswith(("int", "uint", "bool"))):
        return None
    if ndim2 == 1:
        return _TWO_VECTORS if ndim1 == 1 else _VECTOR_LAST
    return _VECTOR_FIRST if ndim1 == 1 else _TWO_MATRICES


@operation(*_CORES)
def _library_product(call: PublicCall, x1: Array, x2: Array) -> Results:
    out = call.outputs(1)
    if call.info_out is not None:
        raise ValueError("matmul: out has 2 entries, but a product has no info")
    if call.path != "auto":
        types = f"{dtype_name_of(x1)} and {dtype_name_of(x2)}"
        raise NotImplementedError(f"matmul: {types} are left to their library, and have no path")
    if np.ma.isMaskedArray(x1) or np.ma.isMaskedArray(x2):
        raise TypeError("matmul: masked arrays are refused, since the mask would be ignored")
    x1, x2 = with_arithmetic(x1), with_arithmetic(x2)
    with library_of(x1).on_stream(x1, call.stream):
        return store(call, (namespace_of(x1).matmul(x1, x2),), out)
