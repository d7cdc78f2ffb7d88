"""Condition numbers, as in numpy.linalg."""

import math
from typing import Unpack

from lapackwrap import _flags
from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import shape_of
from lapackwrap._errors import LinAlgError
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._singular import NO_SVD
from lapackwrap.linalg._types import Array, Options

_SPECTRAL = Direct("cond", "cond", (Core.MATRIX,), "cond", failures=Failures(NO_SVD.positive))
_BY_INVERSE = Direct("cond", "cond", (Core.SQUARE,), "cond")

_NORMS: dict[float | str | None, int] = {
    None: _flags.NORM_2,
    2: _flags.NORM_2,
    -2: _flags.NORM_MINUS_2,
    1: _flags.NORM_1,
    -1: _flags.NORM_MINUS_1,
    math.inf: _flags.NORM_INF,
    -math.inf: _flags.NORM_MINUS_INF,
    "f": _flags.NORM_FROBENIUS,
    "fro": _flags.NORM_FROBENIUS,
    "nuc": _flags.NORM_NUCLEAR,
}


def cond(x: Array, p: float | str | None = None, **options: Unpack[Options]) -> Array:
    """The condition number of each matrix, as `numpy.linalg.cond`.

    Shapes: x (..., m, n) -> (...). `p` is None or 2, -2, or for square matrices 1, -1, inf, -inf,
    "fro" or "nuc". A matrix that is singular or holds Inf gives inf, and NaN gives NaN.

    >>> cond([[[1, 0], [0, 4]], [[1, 1], [1, 1]]], p=1)
    array([ 4., inf])
    """
    if 0 in (shape := shape_of(x))[-2:]:
        raise LinAlgError(f"cond is not defined on empty arrays (x has shape {shape})")
    norm = next((norm for known, norm in _NORMS.items() if p == known), None)
    if norm is None:
        raise ValueError(f"Invalid norm order for matrices (cond: p is {p!r})")
    form = _SPECTRAL if p in (None, 2, -2) else _BY_INVERSE
    return form.run(options, (x,), 0, True, (norm,))
