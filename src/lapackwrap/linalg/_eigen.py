"""Eigenvalues and eigenvectors, as in numpy.linalg."""

from collections.abc import Sequence
from typing import Any, Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._flags import UPPER
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._scipy_rules import index_range
from lapackwrap.linalg._types import Array, EighResult, EigResult, Options

_TRIANGLES = {"L": 0, "U": UPPER}
NO_EIGENVALUES = Failures("Eigenvalues did not converge", "Array must not contain infs or NaNs")

_A = (Core.SQUARE,)
_EIGH = Direct("eigh", "syevd", _A, "w v", EighResult, wrapped="v", failures=NO_EIGENVALUES)
_EIGVALSH = Direct("eigvalsh", "syevd", _A, "w", failures=NO_EIGENVALUES)
_EIG = Direct("eig", "geev", _A, "w vr", EigResult, wrapped="vr", failures=NO_EIGENVALUES)
_EIGVALS = Direct("eigvals", "geev", _A, "w", failures=NO_EIGENVALUES)

_INDEFINITE_B = NO_EIGENVALUES._replace(
    positive="B is not positive definite, or the eigenvalues did not converge"
)
# By whether b and a subset are given.
_VARIANTS = {
    (True, False): ("sygvd", _A + _A, _INDEFINITE_B),
    (False, True): ("syevx", _A, NO_EIGENVALUES),
    (True, True): ("sygvx", _A + _A, _INDEFINITE_B),
}
_EIGH_WITH = {
    given: Direct("eigh", routine, cores, "w v", EighResult, wrapped="v", failures=failures)
    for given, (routine, cores, failures) in _VARIANTS.items()
}
_EIGVALSH_WITH = {
    given: Direct("eigvalsh", routine, cores, "w", failures=failures)
    for given, (routine, cores, failures) in _VARIANTS.items()
}

# A test for this very string is quicker than a comparison, and safe on an array.
_LOWER = "L"


def _triangle(uplo: str) -> int:
    if not isinstance(uplo, str):
        raise TypeError("UPLO argument must be 'L' or 'U'; a second matrix is passed as b=")
    try:
        return _TRIANGLES[uplo.upper()]
    except KeyError:
        raise ValueError("UPLO argument must be 'L' or 'U'") from None


def _run_variant(
    name: str, a: Array, uplo: str, b: Array, subset: Sequence[int] | None, options: Options
) -> Any:
    pairs = () if subset is None else index_range(name, "subset_by_index", subset, a)
    variant = (_EIGH_WITH if name == "eigh" else _EIGVALSH_WITH)[b is not None, subset is not None]
    return variant.run(options, (a,) if b is None else (a, b), _triangle(uplo), True, pairs)


def eigh(
    a: Array,
    UPLO: str = "L",
    b: Array | None = None,
    subset_by_index: Sequence[int] | None = None,
    **options: Unpack[Options],
) -> EighResult:
    """Eigenvalues and eigenvectors of symmetric or Hermitian matrices, as `numpy.linalg.eigh`.

    Shapes: a (..., n, n) -> eigenvalues (..., n) ascending, eigenvectors (..., n, n) as columns.
    Only the triangle that `UPLO` names is read. Each vector's largest entry is real and positive.

    As in SciPy, a positive definite `b` makes the problem ``a @ v = w * b @ v``, and
    `subset_by_index` gives the first and last of the pairs to return, counting from 0.

    >>> w, v = eigh([[41, 12], [12, 34]])
    >>> w
    array([25., 50.])
    >>> v
    array([[-0.6,  0.8],
           [ 0.8,  0.6]])
    """
    result: EighResult = (
        _EIGH.run(options, (a,), 0 if UPLO is _LOWER else _triangle(UPLO))
        if b is None and subset_by_index is None
        else _run_variant("eigh", a, UPLO, b, subset_by_index, options)
    )
    return result


def eigvalsh(
    a: Array,
    UPLO: str = "L",
    b: Array | None = None,
    subset_by_index: Sequence[int] | None = None,
    **options: Unpack[Options],
) -> Array:
    """Eigenvalues of symmetric or Hermitian matrices, as `numpy.linalg.eigvalsh`.

    Shapes: a (..., n, n) -> (..., n) ascending. Only the triangle that `UPLO` names is read.
    `b` and `subset_by_index` are those of `eigh`.

    >>> eigvalsh([[2, 1j], [-1j, 2]])
    array([1., 3.])
    """
    if b is None and subset_by_index is None:
        return _EIGVALSH.run(options, (a,), 0 if UPLO is _LOWER else _triangle(UPLO))
    return _run_variant("eigvalsh", a, UPLO, b, subset_by_index, options)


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
