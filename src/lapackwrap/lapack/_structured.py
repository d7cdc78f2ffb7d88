"""Positive definite, triangular, tridiagonal and sparse systems."""

from typing import Literal

from lapackwrap._bridge.driver import Routine
from lapackwrap._bridge.special import SparseQR
from lapackwrap._options import (
    Array,
    Out,
    Path,
    Stream,
    Trans,
    choice,
    pivoting,
    triangle,
    triangular,
)
from lapackwrap.lapack._results import Cholesky, Solution

_POTRF = Routine("potrf")
_POTRS = Routine("potrs")
_POSV = Routine("posv")
_TRTRS = Routine("trtrs")
_GTSV = Routine("gtsv")


def potrf(
    a: Array,
    *,
    lower: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Cholesky:
    """Factor `a = c c^H`, or `c^H c` if not `lower`: a (..., n, n) -> c (..., n, n).

    Only that triangle of `a` is read, and the other of `c` is zero. A positive `info` is the order
    of the first leading minor that is not positive definite.

    >>> lapack.potrf([[4.0, 2.0], [2.0, 10.0]]).c.tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """
    return Cholesky(*_POTRF((a,), triangle("potrf", lower), 0, out, copy, threads, stream, path))


def potrs(
    c: Array,
    b: Array,
    *,
    lower: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve `a x = b` with the factor from `potrf`.

    c (..., n, n), b (..., n, nrhs) or (n,) -> x (..., n, nrhs) or (..., n).

    >>> c = lapack.potrf([[4.0, 2.0], [2.0, 10.0]]).c
    >>> lapack.potrs(c, [8.0, 22.0]).x
    array([1., 2.])
    """
    return Solution(*_POTRS((c, b), triangle("potrs", lower), 0, out, copy, threads, stream, path))


def posv(
    a: Array,
    b: Array,
    *,
    lower: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve `a x = b` for positive definite `a`, of which one triangle is read.

    a (..., n, n), b (..., n, nrhs) or (n,) -> x (..., n, nrhs) or (..., n).

    >>> lapack.posv([[4.0, 2.0], [2.0, 10.0]], [8.0, 22.0]).x
    array([1., 2.])
    """
    return Solution(*_POSV((a, b), triangle("posv", lower), 0, out, copy, threads, stream, path))


def trtrs(
    a: Array,
    b: Array,
    *,
    lower: bool = True,
    trans: Trans = "N",
    unit_diagonal: bool = False,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve `op(a) x = b` for triangular `a`. A zero on its diagonal is a failure.

    a (..., n, n), b (..., n, nrhs) or (n,) -> x (..., n, nrhs) or (..., n).

    >>> lapack.trtrs([[2.0, 0.0], [1.0, 4.0]], [2.0, 9.0]).x
    array([1., 2.])
    """
    flags = triangular("trtrs", lower, trans, unit_diagonal)
    return Solution(*_TRTRS((a, b), flags, 0, out, copy, threads, stream, path))


def gtsv(
    dl: Array,
    d: Array,
    du: Array,
    b: Array,
    *,
    pivot: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve a tridiagonal system, given its lower, main and upper diagonals.

    dl (..., n - 1), d (..., n), du (..., n - 1), b (..., n, nrhs) or (n,) -> x (..., n, nrhs) or
    (..., n).

    >>> lapack.gtsv([1.0, 1.0], [2.0, 2.0, 2.0], [1.0, 1.0], [4.0, 8.0, 8.0]).x
    array([1., 2., 3.])
    """
    flags = pivoting("gtsv", pivot)
    return Solution(*_GTSV((dl, d, du, b), flags, 0, out, copy, threads, stream, path))


def csrlsvqr(
    data: Array,
    indices: Array,
    indptr: Array,
    b: Array,
    *,
    tol: float = 0.0,
    reorder: Literal["rcm", "amd", "metis"] | None = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Solution:
    """Solve one sparse system by QR, on a GPU, and wait for it.

    data (nnz,), indices (nnz,), indptr (n + 1,), b (n,) -> x (n,). The matrix is in CSR form,
    counted from 0. It is singular if a diagonal entry of R is at most `tol`.

    >>> import cupy
    >>> csr = map(cupy.array, ([2.0, 1.0, 4.0], [0, 0, 1], [0, 1, 3]))
    >>> lapack.csrlsvqr(*csr, cupy.array([2.0, 9.0])).x
    array([1., 2.])
    """
    flags = choice("csrlsvqr", "reorder", reorder)
    return Solution(
        *SparseQR(tol)((data, indices, indptr, b), flags, 0, out, copy, threads, stream, path)
    )
