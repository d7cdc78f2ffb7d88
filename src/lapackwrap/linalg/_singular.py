"""The singular value decomposition, as in numpy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import namespace_of, transposed
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import REDUCED
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import composite
from lapackwrap.linalg._calls.outputs import wrap_like
from lapackwrap.linalg._eigen import hermitian_eigen
from lapackwrap.linalg._types import Array, Options, Results, SVDResult

GESDD = Routine("gesdd")

SKIP_U_AND_VH = 0b101
NO_SVD = Failures("SVD did not converge", "SVD did not converge: the array holds infs or NaNs")

_A = (Core.MATRIX,)
_SVD = Direct("svd", "gesdd", _A, "u s vh", SVDResult, wrapped="u vh", failures=NO_SVD)
_S_ALONE = Direct("svd", "gesdd", _A, "s", failures=NO_SVD)
_SVDVALS = Direct("svdvals", "gesdd", _A, "s", failures=NO_SVD)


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
    if not hermitian:
        if compute_uv:
            return _SVD.run(options, (a,), 0 if full_matrices else REDUCED)
        return _S_ALONE.run(options, (a,), REDUCED)
    if not compute_uv:
        return _hermitian_svdvals("svd", options, a)[0]
    u, s, vh = _hermitian_svd("svd", options, a)
    return SVDResult(wrap_like(a, u, options), s, wrap_like(a, vh, options))


@composite(Core.SQUARE, results=3)
def _hermitian_svd(call: PublicCall, a: Array) -> Results:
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
    return _SVDVALS.run(options, (x,), REDUCED)


@composite(Core.SQUARE)
def _hermitian_svdvals(call: PublicCall, a: Array) -> Results:
    s = abs(hermitian_eigen(call, a, vectors=False)[0])
    xp = namespace_of(s)
    return (xp.take_along_axis(s, xp.argsort(-s, axis=-1), axis=-1),)
