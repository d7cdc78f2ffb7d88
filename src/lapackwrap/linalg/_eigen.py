"""Eigenvalues and eigenvectors, as in numpy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._flags import UPPER
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._types import Array, EighResult, EigResult, Options

_TRIANGLES = {"L": 0, "U": UPPER}
NO_EIGENVALUES = Failures("Eigenvalues did not converge", "Array must not contain infs or NaNs")

_A = (Core.SQUARE,)
_EIGH = Direct("eigh", "syevd", _A, "w v", EighResult, wrapped="v", failures=NO_EIGENVALUES)
_EIGVALSH = Direct("eigvalsh", "syevd", _A, "w", failures=NO_EIGENVALUES)
_EIG = Direct("eig", "geev", _A, "w vr", EigResult, wrapped="vr", failures=NO_EIGENVALUES)
_EIGVALS = Direct("eigvals", "geev", _A, "w", failures=NO_EIGENVALUES)


def _triangle(uplo: str) -> int:
    try:
        return _TRIANGLES[uplo.upper()]
    except KeyError:
        raise ValueError("UPLO argument must be 'L' or 'U'") from None


def eigh(a: Array, UPLO: str = "L", **options: Unpack[Options]) -> EighResult:
    """Eigenvalues and eigenvectors of symmetric or Hermitian matrices, as `numpy.linalg.eigh`.

    Shapes: a (..., n, n) -> eigenvalues (..., n) ascending, eigenvectors (..., n, n) as columns.
    Only the triangle that `UPLO` names is read. Each vector's largest entry is real and positive.

    >>> w, v = eigh([[41, 12], [12, 34]])
    >>> w
    array([25., 50.])
    >>> v
    array([[-0.6,  0.8],
           [ 0.8,  0.6]])
    """
    result: EighResult = _EIGH.run(options, (a,), 0 if UPLO == "L" else _triangle(UPLO))
    return result


def eigvalsh(a: Array, UPLO: str = "L", **options: Unpack[Options]) -> Array:
    """Eigenvalues of symmetric or Hermitian matrices, as `numpy.linalg.eigvalsh`.

    Shapes: a (..., n, n) -> (..., n) ascending. Only the triangle that `UPLO` names is read.

    >>> eigvalsh([[2, 1j], [-1j, 2]])
    array([1., 3.])
    """
    return _EIGVALSH.run(options, (a,), 0 if UPLO == "L" else _triangle(UPLO))


def eig(a: Array, **options: Unpack[Options]) -> EigResult:
    """Eigenvalues and right eigenvectors of general matrices, as `numpy.linalg.eig`.

    Shapes: a (..., n, n) -> eigenvalues (..., n), eigenvectors (..., n, n) as unit columns.
    Both are always complex.

    >>> w, v = eig([[2, 3], [0, 6]])
    >>> w
    array([2.+0.j, 6.+0.j])
    >>> v[:, 1].real
    array([0.6, 0.8])
    """
    result: EigResult = _EIG.run(options, (a,))
    return result


def eigvals(a: Array, **options: Unpack[Options]) -> Array:
    """Eigenvalues of general matrices, as `numpy.linalg.eigvals`.

    Shapes: a (..., n, n) -> (..., n), always complex and in no fixed order.

    >>> sorted(eigvals([[1, -4], [4, 1]]).tolist(), key=lambda w: w.imag)
    [(1-4j), (1+4j)]
    """
    return _EIGVALS.run(options, (a,))
