"""Condition numbers, as in numpy.linalg."""

import math
from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.dtypes import FULL
from lapackwrap._arrays.generic import (
    beside,
    dtype_name_of,
    namespace_of,
    shape_of,
    with_arithmetic,
)
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._errors import LinAlgError
from lapackwrap._flags import IN_DOUBLE, REDUCED
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import composite
from lapackwrap.linalg._singular import GESDD, NO_SVD, SKIP_U_AND_VH
from lapackwrap.linalg._types import Array, Options, Results

_INV = Routine("inv")


def cond(x: Array, p: float | str | None = None, **options: Unpack[Options]) -> Array:
    """The condition number of each matrix, as `numpy.linalg.cond`.

    Shapes: x (..., m, n) -> (...). `p` is None or 2, -2, or for square matrices 1, -1, inf, -inf,
    "fro" or "nuc". A matrix that is singular or holds Inf gives inf, and NaN gives NaN.

    >>> cond([[[1, 0], [0, 4]], [[1, 1], [1, 1]]], p=1)
    array([ 4., inf])
    """
    if 0 in (shape := shape_of(x))[-2:]:
        raise LinAlgError(f"cond is not defined on empty arrays (x has shape {shape})")
    if p is None or p in (2, -2):
        return _spectral_cond("cond", options, x, p == -2)[0]
    if p not in (1, -1, math.inf, -math.inf, "f", "fro", "nuc"):
        raise ValueError(f"Invalid norm order for matrices (cond: p is {p!r})")
    return _cond_by_inverse("cond", options, x, p)[0]


@composite(Core.MATRIX)
def _spectral_cond(call: PublicCall, a: Array, reciprocal: bool) -> Results:
    flags, failures = REDUCED | IN_DOUBLE, Failures(NO_SVD.positive)
    s = call.run(GESDD, (_near_one(call, a),), flags, SKIP_U_AND_VH, None, failures)[1]
    ratio = s[..., -1] / s[..., 0] if reciprocal else s[..., 0] / s[..., -1]
    return (_infinite_unless_nan_given(ratio, beside(a, s)),)


@composite(Core.SQUARE)
def _cond_by_inverse(call: PublicCall, a: Array, p: float | str) -> Results:
    scaled = _near_one(call, a)
    (inverse,) = call.run(_INV, (scaled,), IN_DOUBLE)
    scaled = library_of(inverse).astype(beside(scaled, inverse), dtype_name_of(inverse))
    product = _norm(call, scaled, p) * _norm(call, inverse, p)
    return (_infinite_unless_nan_given(product, beside(a, inverse)),)


def _near_one(call: PublicCall, a: Array) -> Array:
    """Each matrix times a power of two, so that its inverse and its norm stay in range."""
    dtype, shape = dtype_name_of(a), shape_of(a)
    is_refused = len(shape) < 2 or (call.copy is False and isinstance(a, list | tuple))
    if call.explains or is_refused or dtype not in FULL:
        return a
    size = np.dtype(dtype).itemsize * math.prod(shape)
    library_of(a).require_room(call.name, size, a, call.stream)
    a = with_arithmetic(a)
    a, library, limit = beside(a, a), library_of(a), -np.finfo(dtype).minexp
    if library.flushes_singles:
        a = library.astype(a, np.promote_types(dtype, "float64").name)
    xp = namespace_of(a)
    exponent = xp.floor(xp.log2(xp.max(abs(a), axis=(-2, -1), keepdims=True)))
    scaled = a * 2.0 ** -xp.clip(xp.where(xp.isfinite(exponent), exponent, 0), -limit, limit)
    return library.astype(scaled, dtype) if library.flushes_singles else scaled


def _infinite_unless_nan_given(condition: Array, a: Array) -> Array:
    xp = namespace_of(condition)
    holds_nan = xp.any(xp.isnan(a), axis=(-2, -1))
    return xp.where(xp.isnan(condition) & ~holds_nan, math.inf, condition)


def _norm(call: PublicCall, a: Array, p: float | str) -> Array:
    xp = namespace_of(a)
    if p == "nuc":
        return xp.sum(call.assist(GESDD, (a,), skip=SKIP_U_AND_VH)[1], axis=-1)
    sizes = abs(a)
    if isinstance(p, str):
        # Scaled, or the squares of a matrix or of its inverse would overflow.
        scale = xp.max(sizes, axis=(-2, -1))
        return scale * xp.sqrt(xp.sum((sizes / scale[..., None, None]) ** 2, axis=(-2, -1)))
    sums = xp.sum(sizes, axis=-2 if abs(p) == 1 else -1)
    return xp.max(sums, axis=-1) if p > 0 else xp.min(sums, axis=-1)
