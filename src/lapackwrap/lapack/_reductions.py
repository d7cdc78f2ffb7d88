"""Reductions to tridiagonal and Hessenberg form."""

from operator import index

from lapackwrap._bridge.driver import Routine
from lapackwrap._options import Array, Out, Path, Stream, triangle
from lapackwrap.lapack._results import Reflectors, Tridiagonal, Unitary

_SYTRD = Routine("sytrd")
_ORGTR = Routine("orgtr")
_GEHRD = Routine("gehrd")
_ORGHR = Routine("orghr")


def sytrd(
    a: Array,
    *,
    lower: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Tridiagonal:
    """Reduce Hermitian `a = Q T Q^H`, where T is real with diagonal `d` and off-diagonal `e`.

    a (..., n, n) -> factors (..., n, n), d (..., n), e (..., n - 1), tau (..., n - 1).

    >>> factors, d, e, tau, info = lapack.sytrd([[1.0, 3.0, 4.0], [3.0, 2.0, 0.0], [4.0, 0.0, 2.0]])
    >>> d, e[:1]
    (array([1., 2., 2.]), array([-5.]))
    """
    return Tridiagonal(*_SYTRD((a,), triangle("sytrd", lower), 0, out, copy, threads, stream, path))


def orgtr(
    factors: Array,
    tau: Array,
    *,
    lower: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Unitary:
    """Form Q from `sytrd`: factors (..., n, n), tau (..., n - 1) -> q (..., n, n).

    >>> reduced = lapack.sytrd([[1.0, 3.0, 4.0], [3.0, 2.0, 0.0], [4.0, 0.0, 2.0]])
    >>> lapack.orgtr(reduced.factors, reduced.tau).q[1:, 1]
    array([-0.6, -0.8])
    """
    flags = triangle("orgtr", lower)
    return Unitary(*_ORGTR((factors, tau), flags, 0, out, copy, threads, stream, path))


def gehrd(
    a: Array,
    *,
    ilo: int = 1,
    ihi: int | None = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Reflectors:
    """Reduce `a = Q H Q^H` to Hessenberg form: a (..., n, n) -> factors, tau (..., n - 1).

    `factors` holds H and, below its subdiagonal, the Householder vectors of Q. Rows and columns
    outside `ilo` to `ihi`, counted from 1, are taken to be triangular already.

    >>> lapack.gehrd([[1.0, 2.0, 0.0], [3.0, 1.0, 0.0], [4.0, 0.0, 1.0]]).factors[:2, 0]
    array([ 1., -5.])
    """
    last = _last_row("gehrd", ihi)
    return Reflectors(
        *_GEHRD((a,), 0, 0, out, copy, threads, stream, path, ilo=index(ilo), ihi=last)
    )


def orghr(
    factors: Array,
    tau: Array,
    *,
    ilo: int = 1,
    ihi: int | None = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Unitary:
    """Form Q from `gehrd`: factors (..., n, n), tau (..., n - 1) -> q (..., n, n).

    >>> factors, tau, _ = lapack.gehrd([[1.0, 2.0, 0.0], [3.0, 1.0, 0.0], [4.0, 0.0, 1.0]])
    >>> lapack.orghr(factors, tau).q[1:, 1]
    array([-0.6, -0.8])
    """
    last = _last_row("orghr", ihi)
    return Unitary(
        *_ORGHR((factors, tau), 0, 0, out, copy, threads, stream, path, ilo=index(ilo), ihi=last)
    )


def _last_row(routine: str, ihi: int | None) -> int:
    """The core spells None as a negative number."""
    if ihi is not None and index(ihi) < 0:
        raise ValueError(f"{routine}: ihi must be None or from ilo to n, not {ihi}")
    return -1 if ihi is None else index(ihi)
