"""LU factors, and what they solve."""

from lapackwrap._bridge.driver import Routine
from lapackwrap._options import Array, Out, Path, Stream, Trans, choice, pivoting
from lapackwrap.lapack._results import LU, Determinant, Inverse, LogDeterminant, Solution

_GETRF = Routine("getrf")
_GETRS = Routine("getrs")
_GESV = Routine("gesv")
_GETRI = Routine("getri")
_INV = Routine("inv")
_DET = Routine("det")
_SLOGDET = Routine("slogdet")


def getrf(
    a: Array,
    *,
    pivot: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> LU:
    """Factor `a = P L U`: a (..., m, n) -> lu (..., m, n), piv (..., min(m, n)).

    `lu` holds U and, below the diagonal, the unit triangle L. Row i was swapped with row
    `piv[i] - 1`. Without `pivot`, `piv` is None. A positive `info` is the position of the first
    zero pivot; with pivoting the factors are valid all the same.

    >>> lu, piv, info = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    >>> lu.tolist(), piv.tolist()
    ([[2.0, 4.0], [0.5, 1.0]], [2, 2])
    """
    return LU(
        *_GETRF(
            (a,), pivoting("getrf", pivot), 0 if pivot else 0b10, out, copy, threads, stream, path
        )
    )


def getrs(
    lu: Array,
    piv: Array | None,
    b: Array,
    *,
    trans: Trans = "N",
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve `op(a) x = b` with the results of `getrf`; `piv` is None if it did not pivot.

    lu (..., n, n), piv (..., n), b (..., n, nrhs) or (n,) -> x (..., n, nrhs) or (..., n).

    >>> lu, piv, _ = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    >>> lapack.getrs(lu, piv, [7.0, 10.0]).x
    array([1., 2.])
    """
    flags = choice("getrs", "trans", trans)
    return Solution(*_GETRS((lu, piv, b), flags, 0, out, copy, threads, stream, path))


def gesv(
    a: Array,
    b: Array,
    *,
    pivot: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve `a x = b`. A matrix that is broadcast over the batch is factored once.

    a (..., n, n), b (..., n, nrhs) or (n,) -> x (..., n, nrhs) or (..., n).

    >>> x, info = lapack.gesv([2 * np.eye(2), np.zeros((2, 2))], [2.0, 4.0])
    >>> x.tolist(), info.tolist()
    ([[1.0, 2.0], [nan, nan]], [0, 1])
    """
    return Solution(*_GESV((a, b), pivoting("gesv", pivot), 0, out, copy, threads, stream, path))


def getri(
    lu: Array,
    piv: Array | None,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Inverse:
    """Invert with the results of `getrf`: lu (..., n, n), piv (..., n) -> inv (..., n, n).

    >>> lu, piv, _ = lapack.getrf([[1.0, 3.0], [2.0, 4.0]])
    >>> lapack.getri(lu, piv).inv.tolist()
    [[-2.0, 1.5], [1.0, -0.5]]
    """
    return Inverse(*_GETRI((lu, piv), 0, 0, out, copy, threads, stream, path))


def inv(
    a: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Inverse:
    """Invert: a (..., n, n) -> inv (..., n, n).

    >>> lapack.inv([[1.0, 3.0], [2.0, 4.0]]).inv.tolist()
    [[-2.0, 1.5], [1.0, -0.5]]
    """
    return Inverse(*_INV((a,), 0, 0, out, copy, threads, stream, path))


def det(
    a: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Determinant:
    """The determinant: a (..., n, n) -> det (...). Zero is a result, not a failure.

    >>> lapack.det([[[1.0, 3.0], [2.0, 4.0]], np.eye(2)]).det
    array([-2.,  1.])
    """
    return Determinant(*_DET((a,), 0, 0, out, copy, threads, stream, path))


def slogdet(
    a: Array,
    *,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> LogDeterminant:
    """The determinant as `sign * exp(logabsdet)`: a (..., n, n) -> sign (...), logabsdet (...).

    >>> sign, logabsdet, info = lapack.slogdet(np.diag([1e300, -1e300]))
    >>> sign, logabsdet.round(2)
    (array(-1.), np.float64(1381.55))
    """
    return LogDeterminant(*_SLOGDET((a,), 0, 0, out, copy, threads, stream, path))
