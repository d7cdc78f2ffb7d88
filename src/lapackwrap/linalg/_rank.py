"""Ranks and pseudo-inverses, as in numpy.linalg.

They are judged in double precision, as NumPy's are: a cutoff above the rounding error of single
precision would drop directions that the data determine.
"""

import enum
import math
import sys
from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core, check_matrices
from lapackwrap._arrays.generic import (
    beside,
    epsilon_of,
    namespace_of,
    ndim_of,
    shape_of,
    transposed,
    with_arithmetic,
)
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import CONJ_TRANS, CONJ_TRANS_B, IN_DOUBLE, REDUCED, TRANS
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.operation import composite, operation
from lapackwrap.linalg._calls.outputs import store, wrap_like
from lapackwrap.linalg._eigen import hermitian_eigen
from lapackwrap.linalg._singular import GESDD, NO_SVD, SKIP_U_AND_VH
from lapackwrap.linalg._types import Array, Options, Results

_GEMM = Routine("gemm")
_GEMV = Routine("gemv")

_NUMPY_CUTOFF = 1e-15


class _Default(enum.Enum):
    """Tells an absent `rtol` from None, which NumPy gives another meaning."""

    RTOL = enum.auto()

    def __repr__(self) -> str:
        return "<no value>"


def matrix_rank(
    A: Array,
    tol: Array = None,
    hermitian: bool = False,
    *,
    rtol: Array = None,
    **options: Unpack[Options],
) -> Array:
    """How many singular values of each matrix exceed a tolerance, as `numpy.linalg.matrix_rank`.

    Shapes: A (..., m, n), tol or rtol (...) -> (...). The tolerance is `tol`, or the largest
    singular value times `rtol`, which defaults to max(m, n) epsilons.

    >>> matrix_rank([[[1, 2], [2, 4]], [[1, 0], [0, 1]]])
    array([1, 2])
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    if ndim_of(A) < 2:
        (rank,) = _vector_rank("matrix_rank", options, A)
        return int(rank) if isinstance(rank, np.integer) else rank
    if hermitian:
        check_matrices("matrix_rank", (Core.SQUARE,), (A,))
    return _matrix_rank("matrix_rank", options, A, tol, rtol, hermitian)[0]


@operation(Core.MATRIX_OR_VECTOR)
def _vector_rank(call: PublicCall, a: Array) -> Results:
    a = with_arithmetic(a)
    with library_of(a).on_stream(a, call.stream):
        xp = namespace_of(a)
        return store(call, (xp.count_nonzero(xp.any(a != 0)),), call.outputs(1))


@composite(Core.MATRIX, Core.SCALAR, Core.SCALAR)
def _matrix_rank(call: PublicCall, a: Array, tol: Array, rtol: Array, hermitian: bool) -> Results:
    if hermitian:
        s = hermitian_eigen(call, a, IN_DOUBLE, vectors=False)[0]
    else:
        s = call.run(GESDD, (a,), REDUCED | IN_DOUBLE, SKIP_U_AND_VH, None, NO_SVD)[1]
    cutoff = _relative_cutoff(a, s, rtol) if tol is None else _per_matrix(tol, s)
    return (namespace_of(s).sum(abs(s) > cutoff, axis=-1),)


def _per_matrix(tolerance: Array, s: Array) -> Array:
    # A number stays on the host, since moving it to a GPU could wait.
    return (
        tolerance
        if isinstance(tolerance, float | int | np.number)
        else beside(tolerance, s)[..., None]
    )


def _largest(s: Array) -> Array:
    """`s` holds singular values or eigenvalues, so that the largest is at one end."""
    return namespace_of(s).maximum(abs(s[..., :1]), abs(s[..., -1:]))


def _relative_cutoff(a: Array, s: Array, rtol: Array) -> Array:
    if rtol is None:
        rtol = max(shape_of(a)[-2:]) * epsilon_of(s)
    return _largest(s) * _per_matrix(rtol, s)


def _default_cutoff(call: PublicCall, s: Array, vectors: Array, longer_side: int) -> Array:
    """NumPy's, or for each value the rounding error that it may carry, if that is larger.

    `vectors` holds as columns those of the shorter side. Sums along the longer one err in
    proportion to the lines that a vector combines, so a real direction of small columns is kept."""
    xp, eps, largest = namespace_of(s), sys.float_info.epsilon, _largest(s)
    weights = abs(vectors) ** 2
    (line_squares,) = call.assist(_GEMV, (weights, (s / largest) ** 2, None))
    (combined,) = call.assist(_GEMV, (weights, line_squares, None), TRANS)
    floor = max(_NUMPY_CUTOFF, 3 * math.sqrt(shape_of(s)[-1]) * eps)
    error = longer_side * eps * xp.sqrt(combined)
    return largest * xp.where(error > floor, error, floor)


def pinv(
    a: Array,
    rcond: Array = None,
    hermitian: bool = False,
    *,
    rtol: Array = _Default.RTOL,
    **options: Unpack[Options],
) -> Array:
    """The Moore-Penrose pseudo-inverse of each matrix, as `numpy.linalg.pinv`.

    Shapes: a (..., m, n), rcond or rtol (...) -> (..., n, m). Singular values up to that fraction
    of the largest count as zero. The default is 1e-15, or the rounding error of the
    decomposition where that is larger; ``rtol=None`` means max(m, n) epsilons.

    >>> pinv([[3], [4]])
    array([[0.12, 0.16]])
    """
    if rcond is not None and rtol is not _Default.RTOL:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    if hermitian:
        check_matrices("pinv", (Core.SQUARE,), (a,))
    (inverse,) = _pinv("pinv", options, a, rtol if rcond is None else rcond, hermitian)
    return wrap_like(a, inverse, options)


@composite(Core.MATRIX, Core.SCALAR)
def _pinv(call: PublicCall, a: Array, rtol: Array, hermitian: bool) -> Results:
    if hermitian:
        s, u = hermitian_eigen(call, a, IN_DOUBLE, vectors=True)
        v, v_flag = u, 0
    else:
        u, s, v = call.run(GESDD, (a,), REDUCED | IN_DOUBLE, failures=NO_SVD)
        v_flag = CONJ_TRANS
    if rtol is _Default.RTOL:
        m, n = shape_of(u)[-2], shape_of(v)[-1]
        cutoff = _default_cutoff(call, s, transposed(v) if m > n else u, max(m, n))
    else:
        cutoff = _relative_cutoff(a, s, rtol)
    kept = namespace_of(s).where(abs(s) > cutoff, s, math.inf)
    scaled = u * (1 / kept)[..., None, :]
    return call.assist(_GEMM, (v, scaled, None), v_flag | CONJ_TRANS_B)
