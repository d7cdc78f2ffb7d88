"""Solutions, inverses, determinants and Cholesky factors, as in numpy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._flags import UPPER
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._structured import SCIPYS_KEYWORDS, solve_as_scipy
from lapackwrap.linalg._types import Array, Options, SlogdetResult, SolveOptions

_SINGULAR = Failures("Singular matrix")
_INDEFINITE = Failures(
    "Matrix is not positive definite", "Matrix is not positive definite: it holds infs or NaNs"
)

_A, _A_AND_B = (Core.SQUARE,), (Core.SQUARE, Core.MATRIX_OR_VECTOR)
_SOLVE = Direct("solve", "gesv", _A_AND_B, "x", wrapped="x", failures=_SINGULAR, retries=True)
_INV = Direct("inv", "inv", _A, "inv", wrapped="inv", failures=_SINGULAR, retries=True)
_DET = Direct("det", "det", _A, "det")
_SLOGDET = Direct("slogdet", "slogdet", _A, "sign logabsdet", SlogdetResult)
_CHOLESKY = Direct("cholesky", "potrf", _A, "c", wrapped="c", failures=_INDEFINITE, retries=True)


def solve(a: Array, b: Array, **options: Unpack[SolveOptions]) -> Array:
    """Solve ``a @ x = b``, as `numpy.linalg.solve`.

    Shapes: a (..., n, n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    A singular matrix raises `LinAlgError`. One that is broadcast is factored once.

    With any of the keywords of `scipy.linalg.solve` it follows that function. `assume_a` is then
    "gen", "sym", "her", "pos", "diagonal", "tridiagonal", "banded", "lower triangular" or
    "upper triangular". The second to fourth read the upper triangle, or with `lower` the other.

    >>> solve([[[2, 0], [0, 4]], [[1, 1], [0, 1]]], [2, 8])
    array([[ 1.,  2.],
           [-6.,  8.]])
    >>> solve([[0, 3], [0, 0]], [6, 3], assume_a="sym")
    array([1., 2.])
    """
    # Named in the signature, their defaults would slow every small call.
    if options and not SCIPYS_KEYWORDS.isdisjoint(options):
        return solve_as_scipy(a, b, **options)
    return _SOLVE.run(options, (a, b))


def inv(a: Array, **options: Unpack[Options]) -> Array:
    """The inverse of each matrix, as `numpy.linalg.inv`.

    Shapes: a (..., n, n) -> (..., n, n). A singular matrix raises `LinAlgError`.

    >>> inv([[[2]], [[0]], [[4]]], errors="nan").ravel()
    array([0.5 ,  nan, 0.25])
    """
    return _INV.run(options, (a,))


def det(a: Array, **options: Unpack[Options]) -> Array:
    """The determinant of each matrix, as `numpy.linalg.det`.

    Shapes: a (..., n, n) -> (...).

    >>> det([[[2, 1], [0, 4]], [[0, 1], [1, 0]]])
    array([ 8., -1.])
    """
    return _DET.run(options, (a,))


def slogdet(a: Array, **options: Unpack[Options]) -> SlogdetResult:
    """The sign and the logarithm of the size of each determinant, as `numpy.linalg.slogdet`.

    Shapes: a (..., n, n) -> sign (...), logabsdet (...). A singular matrix gives 0 and -inf.

    >>> sign, logabsdet = slogdet([[0, 1e300], [1e300, 0]])
    >>> print(sign, logabsdet.round(2))
    -1.0 1381.55
    """
    result: SlogdetResult = _SLOGDET.run(options, (a,))
    return result


def cholesky(a: Array, /, *, upper: bool = False, **options: Unpack[Options]) -> Array:
    """The lower factor L of ``a = L @ L.H``, or its adjoint, as `numpy.linalg.cholesky`.

    Shapes: a (..., n, n) -> (..., n, n). Only the factor's triangle of `a` is read.
    A matrix that is not positive definite, or not finite, raises `LinAlgError`.

    >>> cholesky([[4, 2], [2, 10]])
    array([[2., 0.],
           [1., 3.]])
    """
    return _CHOLESKY.run(options, (a,), UPPER if upper else 0)
