"""Diagonals, traces and transposes, as in numpy.linalg."""

from typing import Any, Unpack

from lapackwrap.linalg._arithmetic.arrays import evaluate
from lapackwrap.linalg._types import Array, Options


def diagonal(x: Array, /, *, offset: int = 0, **options: Unpack[Options]) -> Array:
    """A diagonal of each matrix, as `numpy.linalg.diagonal`.

    Shapes: x (..., m, n) -> (..., k). A positive `offset` is above the main diagonal.
    The result is a view, where the library has those.

    >>> diagonal([[1, 2, 3], [4, 5, 6]], offset=1)
    array([2, 6])
    """
    return evaluate("diagonal", options, _diagonal, (x,), offset)


def _diagonal(xp: Any, options: Options, x: Array, offset: int) -> Array:
    return xp.diagonal(x, offset, -2, -1)


def trace(x: Array, /, *, offset: int = 0, dtype: Any = None, **options: Unpack[Options]) -> Array:
    """The sum of a diagonal of each matrix, as `numpy.linalg.trace`.

    Shapes: x (..., m, n) -> (...). `dtype` is the type of the sum, as the array's library names it.

    >>> trace([[[1, 2], [3, 4]], [[5, 6], [7, 8]]])
    array([ 5, 13])
    """
    return evaluate("trace", options, _trace, (x,), offset, dtype)


def _trace(xp: Any, options: Options, x: Array, offset: int, dtype: Any) -> Array:
    if xp.__name__ == "numpy":  # whose subclasses may have a trace of their own
        return xp.trace(x, offset, -2, -1, dtype)
    return xp.diagonal(x, offset, -2, -1).sum(-1, dtype=dtype)


def matrix_transpose(x: Array, /, **options: Unpack[Options]) -> Array:
    """The transpose of each matrix, as `numpy.linalg.matrix_transpose`.

    Shapes: x (..., m, n) -> (..., n, m). The result is a view, where the library has those.

    >>> matrix_transpose([[1, 2, 3]]).shape
    (3, 1)
    """
    return evaluate("matrix_transpose", options, _matrix_transpose, (x,))


def _matrix_transpose(xp: Any, options: Options, x: Array) -> Array:
    if x.ndim < 2:
        raise ValueError(f"Input array must be at least 2-dimensional, but it is {x.ndim}")
    return xp.swapaxes(x, -1, -2)
