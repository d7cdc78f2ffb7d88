"""The singular value decomposition, as in numpy.linalg."""

from functools import partial
from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._flags import REDUCED
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._eigen import NO_EIGENVALUES
from lapackwrap.linalg._types import Array, Options, SVDResult

NO_SVD = Failures("SVD did not converge", "SVD did not converge: the array holds infs or NaNs")

_A = (Core.MATRIX,)
_SVD = Direct("svd", "gesdd", _A, "u s vh", SVDResult, wrapped="u vh", failures=NO_SVD)
_S_ALONE = Direct("svd", "gesdd", _A, "s", failures=NO_SVD)
_SVDVALS = Direct("svdvals", "gesdd", _A, "s", failures=NO_SVD)

_by_eigenpairs = partial(Direct, "svd", "hermitian_svd", (Core.SQUARE,), failures=NO_EIGENVALUES)
_HERMITIAN_SVD = _by_eigenpairs("u s vh", SVDResult, wrapped="u vh")
_HERMITIAN_S_ALONE = _by_eigenpairs("s")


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
    if hermitian:
        return (_HERMITIAN_SVD if compute_uv else _HERMITIAN_S_ALONE).run(options, (a,))
    if compute_uv:
        return _SVD.run(options, (a,), 0 if full_matrices else REDUCED)
    return _S_ALONE.run(options, (a,), REDUCED)


def svdvals(x: Array, /, **options: Unpack[Options]) -> Array:
    """The singular values of each matrix, as `numpy.linalg.svdvals`.

    Shapes: x (..., m, n) -> (..., min(m, n)) descending.

    >>> svdvals([[3, 0], [4, 0], [0, 2]])
    array([5., 2.])
    """
    return _SVDVALS.run(options, (x,), REDUCED)
