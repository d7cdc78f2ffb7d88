"""The singular value decomposition and what numpy.linalg derives from it."""

import enum
import math
import sys
from typing import Unpack

import numpy as np

from lapackwrap._driver import Routine
from lapackwrap._errors import LinAlgError
from lapackwrap._flags import CONJ_TRANS, CONJ_TRANS_B, REDUCED
from lapackwrap._libraries import library_of
from lapackwrap.linalg._arrays import (
    beside,
    dtype_name_of,
    epsilon_of,
    namespace_of,
    ndim_of,
    shape_of,
    transposed,
    with_arithmetic,
    wrap_like,
)
from lapackwrap.linalg._call import Call
from lapackwrap.linalg._eigen import hermitian_eigen
from lapackwrap.linalg._failures import Failures
from lapackwrap.linalg._operands import Core, check_matrices
from lapackwrap.linalg._operation import composite, operation
from lapackwrap.linalg._outputs import store
from lapackwrap.linalg._types import Array, Options, Results, SVDResult

_GEMM = Routine("gemm")
_GESDD = Routine("gesdd")
_INV = Routine("inv")

_SKIP_U_AND_VH = 0b101
_NO_SVD = Failures("SVD did not converge", "SVD did not converge: the array holds infs or NaNs")

# NumPy's 1e-15 as a multiple of the epsilon, since that would cut nothing off in single precision.
_PINV_DEFAULT_EPSILONS = 1e-15 / sys.float_info.epsilon


class _Default(enum.Enum):
    """Tells an absent `rtol` from None, which NumPy gives another meaning."""

    RTOL = enum.auto()

    def __repr__(self) -> str:
        return "<no value>"


def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    **options: Unpack[Options],
) -> SVDResult | Array:
    """The singular value decomposition ``a = (U * S) @ Vh``, as `numpy.linalg.svd`.

    Shapes, with p = min(m, n): a (..., m, n) -> U (..., m, m), S (..., p) descending,
    Vh (..., n, n). Without `full_matrices` U is (..., m, p) and Vh is (..., p, n); without
    `compute_uv` the result is S alone. With `hermitian` only the lower triangle is read.
    The largest entry of each column of U is real and positive.

    >>> u, s, vh = svd([[3, 0], [4, 0], [0, 2]], full_matrices=False)
    >>> s
    array([5., 2.])
    >>> u[:2, 0]
    array([0.6, 0.8])
    """
    if not compute_uv:
        return (_hermitian_svdvals if hermitian else _svdvals)("svd", options, a)[0]
    flags = 0 if full_matrices else REDUCED
    if hermitian:
        u, s, vh = _hermitian_svd("svd", options, a)
    elif (result := _GESDD.quick(options, a, None, flags, 0, SVDResult)) is not None:
        return result
    else:
        u, s, vh = _svd("svd", options, a, flags)
    return SVDResult(wrap_like(a, u, options), s, wrap_like(a, vh, options))


@operation(Core.MATRIX)
def _svd(call: Call, a: Array, flags: int) -> Results:
    return call.run(_GESDD, (a,), flags, out=call.outputs(3), failures=_NO_SVD)


@composite(Core.SQUARE, results=3)
def _hermitian_svd(call: Call, a: Array) -> Results:
    w, v = hermitian_eigen(call, a, vectors=True)
    xp = namespace_of(w)
    order = xp.argsort(-abs(w), axis=-1)
    w = xp.take_along_axis(w, order, axis=-1)
    u = xp.take_along_axis(v, order[..., None, :], axis=-1)
    adjoint = xp.conj(transposed(u))
    return u, abs(w), xp.where(w[..., None] < 0, -adjoint, adjoint)


def svdvals(x: Array, /, **options: Unpack[Options]) -> Array:
    """The singular values of each matrix, as `numpy.linalg.svdvals`.

    Shapes: x (..., m, n) -> (..., min(m, n)) descending.

    >>> svdvals([[3, 0], [4, 0], [0, 2]])
    array([5., 2.])
    """
    if (result := _GESDD.quick(options, x, None, REDUCED, _SKIP_U_AND_VH)) is not None:
        return result[1]
    return _svdvals("svdvals", options, x)[0]


def _singular_values(call: Call, a: Array, out: Results | None = None) -> Array:
    return call.run(_GESDD, (a,), REDUCED, _SKIP_U_AND_VH, out, _NO_SVD)[1]


@operation(Core.MATRIX)
def _svdvals(call: Call, a: Array) -> Results:
    return (_singular_values(call, a, (None, *call.outputs(1), None)),)


@composite(Core.SQUARE)
def _hermitian_svdvals(call: Call, a: Array) -> Results:
    s = abs(hermitian_eigen(call, a, vectors=False)[0])
    xp = namespace_of(s)
    return (xp.take_along_axis(s, xp.argsort(-s, axis=-1), axis=-1),)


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
def _spectral_cond(call: Call, a: Array, reciprocal: bool) -> Results:
    s = call.run(_GESDD, (a,), REDUCED, _SKIP_U_AND_VH, failures=Failures(_NO_SVD.positive))[1]
    ratio = s[..., -1] / s[..., 0] if reciprocal else s[..., 0] / s[..., -1]
    return (_infinite_unless_nan_given(ratio, beside(a, s)),)


@composite(Core.SQUARE)
def _cond_by_inverse(call: Call, a: Array, p: float | str) -> Results:
    (inverse,) = call.run(_INV, (a,))
    a = library_of(inverse).astype(beside(a, inverse), dtype_name_of(inverse))
    product = _norm(call, a, p) * _norm(call, inverse, p)
    return (_infinite_unless_nan_given(product, a),)


def _infinite_unless_nan_given(condition: Array, a: Array) -> Array:
    xp = namespace_of(condition)
    holds_nan = xp.any(xp.isnan(a), axis=(-2, -1))
    return xp.where(xp.isnan(condition) & ~holds_nan, math.inf, condition)


def _norm(call: Call, a: Array, p: float | str) -> Array:
    xp = namespace_of(a)
    if p == "nuc":
        return xp.sum(call.assist(_GESDD, (a,), skip=_SKIP_U_AND_VH)[1], axis=-1)
    sizes = abs(a)
    if isinstance(p, str):
        # Scaled, or the squares of a matrix or of its inverse would overflow.
        scale = xp.max(sizes, axis=(-2, -1))
        return scale * xp.sqrt(xp.sum((sizes / scale[..., None, None]) ** 2, axis=(-2, -1)))
    sums = xp.sum(sizes, axis=-2 if abs(p) == 1 else -1)
    return xp.max(sums, axis=-1) if p > 0 else xp.min(sums, axis=-1)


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
def _vector_rank(call: Call, a: Array) -> Results:
    a = with_arithmetic(a)
    with library_of(a).on_stream(a, call.stream):
        xp = namespace_of(a)
        return store(call, (xp.count_nonzero(xp.any(a != 0)),), call.outputs(1))


@composite(Core.MATRIX, Core.SCALAR, Core.SCALAR)
def _matrix_rank(call: Call, a: Array, tol: Array, rtol: Array, hermitian: bool) -> Results:
    s = hermitian_eigen(call, a, vectors=False)[0] if hermitian else _singular_values(call, a)
    cutoff = _relative_cutoff(a, s, rtol) if tol is None else _per_matrix(tol, s)
    return (namespace_of(s).sum(abs(s) > cutoff, axis=-1),)


def _per_matrix(tolerance: Array, s: Array) -> Array:
    # A number stays on the host, since moving it to a GPU could wait.
    return (
        tolerance
        if isinstance(tolerance, float | int | np.number)
        else beside(tolerance, s)[..., None]
    )


def _relative_cutoff(a: Array, s: Array, rtol: Array) -> Array:
    """`s` holds singular values or eigenvalues, so that the largest is at one end."""
    largest = namespace_of(s).maximum(abs(s[..., :1]), abs(s[..., -1:]))
    if rtol is None:
        rtol = max(shape_of(a)[-2:]) * epsilon_of(s)
    elif rtol is _Default.RTOL:
        rtol = _PINV_DEFAULT_EPSILONS * epsilon_of(s)
    return largest * _per_matrix(rtol, s)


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
    of the largest count as zero. The default is 1e-15 in double precision and 5e-7 in single;
    ``rtol=None`` means max(m, n) epsilons.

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
def _pinv(call: Call, a: Array, rtol: Array, hermitian: bool) -> Results:
    if hermitian:
        s, u = hermitian_eigen(call, a, vectors=True)
        v, v_flag = u, 0
    else:
        u, s, v = call.run(_GESDD, (a,), REDUCED, failures=_NO_SVD)
        v_flag = CONJ_TRANS
    kept = namespace_of(s).where(abs(s) > _relative_cutoff(a, s, rtol), s, math.inf)
    scaled = u * (1 / kept)[..., None, :]
    return call.assist(_GEMM, (v, scaled, None), v_flag | CONJ_TRANS_B)
