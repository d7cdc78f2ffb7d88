"""Tensors as matrices, as in numpy.linalg."""

import math
from collections.abc import Sequence
from operator import index
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lapackwrap._errors import LinAlgError
from lapackwrap.linalg._arithmetic.arrays import evaluate
from lapackwrap.linalg._square import inv, solve
from lapackwrap.linalg._types import Array, Options

Axes = int | Sequence[int]


def tensordot(
    x1: Array, x2: Array, /, *, axes: int | Sequence[Axes] = 2, **options: Unpack[Options]
) -> Array:
    """The sum of products over some axes, as `numpy.linalg.tensordot`.

    `axes` is a pair with those of `x1` and those of `x2`, or else a count of the last of `x1` and
    the first of `x2`. The result has the other axes of `x1`, then those of `x2`. For batch axes
    that both share, see `blas.dot_general`.

    >>> tensordot(np.ones((5, 2, 3)), np.ones((2, 3)))
    array([6., 6., 6., 6., 6.])
    """
    return evaluate("tensordot", options, _tensordot, (x1, x2), axes)


def _tensordot(xp: Any, options: Options, x1: Array, x2: Array, axes: Any) -> Array:
    if np.iterable(axes):  # PyTorch takes no bare axis, and Dask misreads a negative one
        of_x1, of_x2 = axes
        axes = normalize_axis_tuple(of_x1, x1.ndim), normalize_axis_tuple(of_x2, x2.ndim)
    return xp.tensordot(x1, x2, axes)


def tensorsolve(
    a: Array,
    b: Array,
    axes: Sequence[int] | None = None,
    *,
    batch_ndim: int = 0,
    **options: Unpack[Options],
) -> Array:
    """Solve ``tensordot(a, x, axes=x.ndim) = b``, as `numpy.linalg.tensorsolve`.

    Shapes: a (..., *rows, *columns), b (..., *rows) -> x (..., *columns), where the rows and the
    columns are equally many in all. `axes` names axes of `a` to move to its end first. The first
    `batch_ndim` axes of both operands are a batch, and broadcast.

    >>> tensorsolve(2 * np.eye(4).reshape(4, 2, 2), [2, 4, 6, 8])
    array([[1., 2.],
           [3., 4.]])
    """
    return evaluate("tensorsolve", options, _tensorsolve, (a, b), axes, batch_ndim)


def _tensorsolve(
    xp: Any, options: Options, a: Array, b: Array, axes: Sequence[int] | None, batch_ndim: int
) -> Array:
    _check_batch("tensorsolve", batch_ndim, min(a.ndim, b.ndim))
    if axes is not None:
        if any(axis % a.ndim < batch_ndim for axis in axes):
            raise ValueError(f"tensorsolve: axes {axes} would move an axis of the batch")
        a = xp.moveaxis(a, tuple(axes), tuple(range(-len(axes), 0)))
    columns = a.shape[b.ndim :]
    n = math.prod(columns)
    if math.prod(a.shape[batch_ndim:]) != n * n:
        raise LinAlgError(
            "Input arrays must satisfy the requirement prod(a.shape[b.ndim:]) == "
            f"prod(a.shape[:b.ndim]) (tensorsolve: a is {a.shape} and b is {b.shape})"
        )
    if math.prod(b.shape[batch_ndim:]) != n:
        raise ValueError(f"tensorsolve: b is {b.shape}, but a {a.shape} has {n} rows")
    matrices = a.reshape((*a.shape[:batch_ndim], n, n))
    x = solve(matrices, b.reshape((*b.shape[:batch_ndim], n, 1)), **options)
    return x.reshape((*x.shape[:-2], *columns))


def tensorinv(a: Array, ind: int = 2, *, batch_ndim: int = 0, **options: Unpack[Options]) -> Array:
    """The inverse of a tensor under `tensordot`, as `numpy.linalg.tensorinv`.

    Shapes: a (..., *rows, *columns) -> (..., *columns, *rows), where the rows are `ind` axes, and
    as many in all as the columns. The first `batch_ndim` axes are a batch.

    >>> tensorinv(np.eye(6).reshape(1, 2, 3, 6), batch_ndim=1).shape
    (1, 6, 2, 3)
    """
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    return evaluate("tensorinv", options, _tensorinv, (a,), ind, batch_ndim)


def _tensorinv(xp: Any, options: Options, a: Array, ind: int, batch_ndim: int) -> Array:
    _check_batch("tensorinv", batch_ndim, a.ndim)
    split = batch_ndim + ind
    batch, rows, columns = a.shape[:batch_ndim], a.shape[batch_ndim:split], a.shape[split:]
    a = np.asarray(a) if xp is np else a
    inverse = inv(a.reshape((*batch, math.prod(rows), math.prod(columns))), **options)
    return inverse.reshape((*batch, *columns, *rows))


def _check_batch(name: str, batch_ndim: int, most: int) -> None:
    if not 0 <= index(batch_ndim) <= most:
        raise ValueError(f"{name}: batch_ndim must be from 0 to {most}, not {batch_ndim}")
