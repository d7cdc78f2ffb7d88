"""Products of vectors, as in numpy.linalg."""

from typing import Any, Unpack

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._flags import CONJ
from lapackwrap.linalg._arithmetic.arrays import evaluate
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._types import Array, Options

_DOT = Direct("vecdot", "dot", (Core.VECTOR, Core.VECTOR), "out")


def suits_kernel(x: Array) -> bool:
    return type(x) is np.ndarray and x.dtype.char in "fdFD"


def conjugated_dot(options: Options, x1: Array, x2: Array) -> Array:
    return _DOT.run(options, (x1, x2), CONJ)


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1, **options: Unpack[Options]) -> Array:
    """The sum of ``conj(x1) * x2`` along an axis, as `numpy.linalg.vecdot`.

    Shapes: x1 (..., n), x2 (..., n) -> (...), for the default `axis`.

    >>> vecdot([[1.0, 2.0], [3.0, 4.0]], [10.0, 1.0])
    array([12., 34.])
    """
    return evaluate("vecdot", options, _vecdot, (x1, x2), axis)


def _vecdot(xp: Any, options: Options, x1: Array, x2: Array, axis: int) -> Array:
    if xp is np and not (suits_kernel(x1) and suits_kernel(x2)):
        return xp.vecdot(x1, x2, axis=axis)
    if axis != -1:
        x1, x2 = xp.moveaxis(x1, axis, -1), xp.moveaxis(x2, axis, -1)
    if xp is np:
        return conjugated_dot(options, x1, x2)
    if not x1.ndim or x1.shape[-1:] != x2.shape[-1:]:
        raise ValueError(f"vecdot: {x1.shape} and {x2.shape} have no vectors of the same length")
    return (x1.conj() * x2).sum(-1)


def outer(x1: Array, x2: Array, /, **options: Unpack[Options]) -> Array:
    """The outer product of two vectors, as `numpy.linalg.outer`, but of two stacks of them too.

    Shapes: x1 (m,), x2 (n,) -> (m, n); or x1 (..., m), x2 (..., n) -> (..., m, n) if both have a
    batch axis.

    >>> outer([1, 2], [1, 10, 100])
    array([[  1,  10, 100],
           [  2,  20, 200]])
    """
    return evaluate("outer", options, _outer, (x1, x2))


def _outer(xp: Any, options: Options, x1: Array, x2: Array) -> Array:
    if not (x1.ndim == x2.ndim == 1 or min(x1.ndim, x2.ndim) > 1):
        raise ValueError(
            "Input arrays must be one-dimensional, or both be stacks of vectors "
            f"(outer: x1 is {x1.shape} and x2 is {x2.shape})"
        )
    if xp is np:
        x1, x2 = np.asarray(x1), np.asarray(x2)
    return x1[..., :, None] * x2[..., None, :]


def cross(x1: Array, x2: Array, /, *, axis: int = -1, **options: Unpack[Options]) -> Array:
    """The cross product of vectors of three entries, as `numpy.linalg.cross`.

    Shapes: x1 (..., 3), x2 (..., 3) -> (..., 3), for the default `axis`.

    >>> cross([[1, 0, 0], [0, 0, 1]], [0, 1, 0])
    array([[ 0,  0,  1],
           [-1,  0,  0]])
    """
    return evaluate("cross", options, _cross, (x1, x2), axis)


def _cross(xp: Any, options: Options, x1: Array, x2: Array, axis: int) -> Array:
    if x1.shape[axis] != 3 or x2.shape[axis] != 3:
        raise ValueError(
            "Both input arrays must be (arrays of) 3-dimensional vectors "
            f"(cross: x1 is {x1.shape} and x2 is {x2.shape})"
        )
    if xp is np:
        return np.cross(x1, x2, axis=axis)
    # Dask has no cross product, and PyTorch's neither adds axes nor promotes types.
    a, b = xp.moveaxis(x1, axis, -1), xp.moveaxis(x2, axis, -1)
    entries = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return xp.moveaxis(xp.stack(entries, -1), -1, axis)
