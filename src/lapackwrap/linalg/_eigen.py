"""Eigenvalues and eigenvectors, as in numpy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import UPPER
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._calls.outputs import wrap_like
from lapackwrap.linalg._types import Array, EighResult, EigResult, Options, Results

_GEEV = Routine("geev")
_SYEVD = Routine("syevd")

_SKIP_V = _SKIP_VL = 0b10
_SKIP_VR = 0b100

_TRIANGLES = {"L": 0, "U": UPPER}
_NO_EIGENVALUES = Failures("Eigenvalues did not converge", "Array must not contain infs or NaNs")


def _triangle(uplo: str) -> int:
    try:
        return _TRIANGLES[uplo.upper()]
    except KeyError:
        raise ValueError("UPLO argument must be 'L' or 'U'") from None


def hermitian_eigen(
    call: PublicCall, a: Array, flags: int = 0, *, vectors: bool, out: Results | None = None
) -> Results:
    """w, and v or None."""
    return call.run(_SYEVD, (a,), flags, 0 if vectors else _SKIP_V, out, _NO_EIGENVALUES)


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
    flags = 0 if UPLO == "L" else _triangle(UPLO)
    if (result := _SYEVD.quick(options, a, None, flags, 0, EighResult)) is not None:
        return result
    w, v = _eigh("eigh", options, a, flags)
    return EighResult(w, wrap_like(a, v, options))


@operation(Core.SQUARE)
def _eigh(call: PublicCall, a: Array, flags: int) -> Results:
    return hermitian_eigen(call, a, flags, vectors=True, out=call.outputs(2))


def eigvalsh(a: Array, UPLO: str = "L", **options: Unpack[Options]) -> Array:
    """Eigenvalues of symmetric or Hermitian matrices, as `numpy.linalg.eigvalsh`.

    Shapes: a (..., n, n) -> (..., n) ascending. Only the triangle that `UPLO` names is read.

    >>> eigvalsh([[2, 1j], [-1j, 2]])
    array([1., 3.])
    """
    flags = _triangle(UPLO)
    if (result := _SYEVD.quick(options, a, None, flags, _SKIP_V)) is not None:
        return result[0]
    return _eigvalsh("eigvalsh", options, a, flags)[0]


@operation(Core.SQUARE)
def _eigvalsh(call: PublicCall, a: Array, flags: int) -> Results:
    return hermitian_eigen(call, a, flags, vectors=False, out=(*call.outputs(1), None))[:1]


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
    w, v = _eig("eig", options, a)
    return EigResult(w, wrap_like(a, v, options))


@operation(Core.SQUARE)
def _eig(call: PublicCall, a: Array) -> Results:
    w, v = call.outputs(2)
    w, _, v = call.run(_GEEV, (a,), 0, _SKIP_VL, (w, None, v), _NO_EIGENVALUES)
    return w, v


def eigvals(a: Array, **options: Unpack[Options]) -> Array:
    """Eigenvalues of general matrices, as `numpy.linalg.eigvals`.

    Shapes: a (..., n, n) -> (..., n), always complex and in no fixed order.

    >>> sorted(eigvals([[1, -4], [4, 1]]).tolist(), key=lambda w: w.imag)
    [(1-4j), (1+4j)]
    """
    return _eigvals("eigvals", options, a)[0]


@operation(Core.SQUARE)
def _eigvals(call: PublicCall, a: Array) -> Results:
    out = (*call.outputs(1), None, None)
    return call.run(_GEEV, (a,), 0, _SKIP_VL | _SKIP_VR, out, _NO_EIGENVALUES)[:1]
