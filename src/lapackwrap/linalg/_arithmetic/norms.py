"""Norms, as in numpy.linalg, which are right wherever the norm itself is in range."""

import functools
import math
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import norm as numpy_norm

from lapackwrap._arrays.dtypes import HALF
from lapackwrap._arrays.generic import dtype_name_of
from lapackwrap.linalg._arithmetic.arrays import cast, evaluate
from lapackwrap.linalg._arithmetic.vectors import conjugated_dot, suits_kernel
from lapackwrap.linalg._singular import svdvals
from lapackwrap.linalg._types import Array, Options

Order: TypeAlias = float | str | None
Axis: TypeAlias = int | tuple[int, ...] | None

# Along longer rows NumPy adds in pairs, which is more accurate than a dot product.
_LONGEST_ROW_FOR_KERNEL = 128


def norm(
    x: Array,
    ord: Order = None,
    axis: Axis = None,
    keepdims: bool = False,
    **options: Unpack[Options],
) -> Array:
    """A norm of vectors or of matrices, as `numpy.linalg.norm`.

    One `axis` gives `vector_norm`, and a pair `matrix_norm`. With none, `x` is one vector or one
    matrix, or if `ord` is None too, all of its entries are one vector.

    >>> norm([[3e200, 4e200], [0, 1]], axis=1)
    array([5.e+200, 1.e+000])
    """
    return evaluate("norm", options, _norm, (x,), ord, axis, keepdims)


def _norm(xp: Any, options: Options, x: Array, ord: Order, axis: Axis, keepdims: bool) -> Array:
    if axis is None and ord is None:
        return _vector_norm(xp, options, x, 2, None, keepdims)
    if axis is None:
        axis = tuple(range(x.ndim))
    elif not isinstance(axis, tuple):
        try:
            axis = (int(axis),)
        except (TypeError, ValueError):
            raise TypeError("'axis' must be None, an integer or a tuple of integers") from None
    if len(axis) not in (1, 2):
        raise ValueError("Improper number of dimensions to norm.")
    return (_vector_norm if len(axis) == 1 else _matrix_norm)(xp, options, x, ord, axis, keepdims)


def vector_norm(
    x: Array,
    /,
    *,
    axis: Axis = None,
    keepdims: bool = False,
    ord: float = 2,
    **options: Unpack[Options],
) -> Array:
    """The norm of the vectors along some axes, or of all entries, as `numpy.linalg.vector_norm`.

    `ord` is any real p, for ``sum(abs(x) ** p) ** (1 / p)``. Inf and -inf give the largest and the
    smallest magnitude, and 0 counts the entries that are not zero.

    >>> vector_norm([[3, -4], [0, 2]], axis=-1, ord=1)
    array([7., 2.])
    """
    return evaluate("vector_norm", options, _vector_norm, (x,), ord, axis, keepdims)


def _vector_norm(
    xp: Any, options: Options, x: Array, ord: Order, axis: Axis, keepdims: bool
) -> Array:
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order '{ord}' for vectors")
    if axis is None and ord == 2 and not keepdims and suits_kernel(x):  # the commonest call
        return _scaled_where_needed(options, x.ravel("K"), 2)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    rows = _moved_last(xp, x, axes)
    if len(axes) != 1:
        kept = x.ndim - len(axes)
        rows = rows.reshape((*rows.shape[:kept], math.prod(rows.shape[kept:])))
    norms = _of_rows(xp, options, rows, 2 if ord is None else ord)
    return _with_axes(xp, norms, x, axes) if keepdims else norms


def matrix_norm(
    x: Array, /, *, keepdims: bool = False, ord: Order = "fro", **options: Unpack[Options]
) -> Array:
    """The norm of each matrix, as `numpy.linalg.matrix_norm`.

    Shapes: x (..., m, n) -> (...). `ord` is "fro"; 2, -2 or "nuc" for the largest, the smallest or
    the sum of the singular values; 1 or -1 for the largest or the smallest sum of magnitudes in a
    column; or inf or -inf for those in a row.

    >>> matrix_norm([[[3, 0], [0, -4]], [[0, 2], [1, 0]]], ord="nuc")
    array([7., 3.])
    """
    return evaluate("matrix_norm", options, _matrix_norm, (x,), ord, (-2, -1), keepdims)


def _matrix_norm(
    xp: Any, options: Options, x: Array, ord: Order, axis: tuple[int, ...], keepdims: bool
) -> Array:
    axes = normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    if axes[0] == axes[1]:
        raise ValueError("Duplicate axes given.")
    if ord in (None, "fro", "f"):
        return _vector_norm(xp, options, x, 2, tuple(sorted(axes)), keepdims)
    if ord in (2, -2, "nuc"):
        s = svdvals(_moved_last(xp, x, axes), **options)
        if ord == -2 and not s.shape[-1]:
            raise ValueError("An empty matrix has no smallest singular value")
        norms = (s if ord == "nuc" else s[..., :1] if ord == 2 else s[..., -1:]).sum(-1)
    elif ord in (1, -1, math.inf, -math.inf) and not isinstance(ord, str | None):
        lines = _moved_last(xp, x, axes[::-1] if abs(ord) == 1 else axes)
        norms = _of_rows(xp, options, _of_rows(xp, options, lines, 1), ord * math.inf)
    else:
        raise ValueError("Invalid norm order for matrices.")
    return _with_axes(xp, norms, x, axes) if keepdims else norms


def _moved_last(xp: Any, x: Array, axes: tuple[int, ...]) -> Array:
    x = np.asarray(x) if xp is np else x
    last = tuple(range(x.ndim - len(axes), x.ndim))
    return x if axes == last else xp.moveaxis(x, axes, last)


def _with_axes(xp: Any, norms: Array, x: Array, axes: tuple[int, ...]) -> Array:
    norms = np.asarray(norms) if xp is np else norms
    return norms[tuple(None if axis in axes else slice(None) for axis in range(x.ndim))]


def _of_rows(xp: Any, options: Options, x: Array, p: float) -> Array:
    """The p-norms along the last axis."""
    dtype = dtype_name_of(x)
    if dtype in HALF:
        return cast(xp, _of_rows(xp, options, cast(xp, x, xp.float32), p), x.dtype)
    if dtype.startswith(("bool", "int", "uint")):
        return _of_rows(xp, options, x * 1.0, p)
    # The reciprocal of a tiny entry overflows too.
    may_leave_range = math.isfinite(p) and not -0.5 < p <= 1
    if not (may_leave_range and dtype.startswith(("float", "complex")) and x.shape[-1]):
        return _plain(xp, x, p)
    return _scaled_where_needed(options, x, p) if xp is np else _scaled(xp, x, p)


def _plain(xp: Any, x: Array, p: float) -> Array:
    """NumPy's function is bound early, since a program may put ours in its place."""
    return (numpy_norm if xp is np else xp.linalg.norm)(x, p, -1)


def _scaled_where_needed(options: Options, x: Array, p: float) -> Array:
    """Scaling takes several passes, and NumPy's results are there to be looked at."""
    is_short = x.shape[-1] <= _LONGEST_ROW_FOR_KERNEL and x.strides[-1] == x.itemsize
    if p == 2 and (x.ndim == 1 or is_short) and suits_kernel(x):
        norms = np.sqrt(conjugated_dot(options, x, x).real)
    else:
        with np.errstate(all="ignore"):
            norms = _plain(np, x, p)
    low, high = _safe_range(norms.dtype, float(p))
    if x.ndim == 1:
        return norms if low < norms < high or not x.any() else _scaled_quietly(x, p)
    if (is_doubtful := ~((low < norms) & (norms < high))).any():
        norms[is_doubtful] = _scaled_quietly(x[is_doubtful], p)
    return norms


@functools.lru_cache
def _safe_range(dtype: np.dtype[Any], p: float) -> tuple[Any, Any]:
    """A norm within it has lost nothing to the overflow or underflow of its terms."""
    low = (np.finfo(dtype).tiny / np.finfo(dtype).eps ** 2) ** (1 / max(abs(p), 1))
    return low, 1 / low


def _scaled_quietly(x: Array, p: float) -> Array:
    with np.errstate(all="ignore"):
        return _scaled(np, abs(x), p)


def _scaled(xp: Any, x: Array, p: float) -> Array:
    size = _plain(xp, x, p * math.inf)
    # A power of two rounds nothing, and has no derivative that could overflow.
    tiny = np.finfo(dtype_name_of(size)).tiny.item()
    unit = 2 ** xp.floor(xp.log2(xp.clip(size, tiny, 1 / tiny)))
    x, size = x / unit[..., None], size / unit
    if p == 2:
        return _plain(xp, x, p) * unit
    # A high power stays in range only if the deciding entry is 1.
    size = xp.where((size > 0) & (size < math.inf), size, 1)
    return _plain(xp, x / size[..., None], p) * size * unit
