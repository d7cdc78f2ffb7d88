"""Eigenproblems and the SVD."""

from typing import Literal

from lapackwrap import _flags
from lapackwrap._bridge.driver import Routine
from lapackwrap._options import Array, Out, Path, Stream, choice, switch, triangle
from lapackwrap.lapack._results import SVD, Eigenpairs, GeneralEigenpairs, Schur

_SYEVD = Routine("syevd")
_SYGVD = Routine("sygvd")
_STEVD = Routine("stevd")
_GEEV = Routine("geev")
_GEES = Routine("gees")
_GESDD = Routine("gesdd")
_GESVD = Routine("gesvd")


def syevd(
    a: Array,
    *,
    lower: bool = True,
    vectors: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Eigenpairs:
    """The eigenpairs of symmetric or Hermitian `a`, of which one triangle is read.

    a (..., n, n) -> w (..., n), real and ascending, and v (..., n, n), a vector per column.

    >>> w, v, info = lapack.syevd([[2.0, 1.0], [1.0, 2.0]])
    >>> w, v[:, 0].round(3)
    (array([1., 3.]), array([ 0.707, -0.707]))
    """
    skip = 0 if switch("syevd", "vectors", vectors) else 0b10
    flags = triangle("syevd", lower)
    return Eigenpairs(*_SYEVD((a,), flags, skip, out, copy, threads, stream, path))


def sygvd(
    a: Array,
    b: Array,
    *,
    lower: bool = True,
    vectors: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Eigenpairs:
    """Solve `a v = w b v` for Hermitian `a` and positive definite `b`, with `v^H b v = I`.

    a (..., n, n), b (..., n, n) -> w (..., n), v (..., n, n). An `info` of n + i means that the
    leading minor of `b` of order i is not positive definite.

    >>> lapack.sygvd([[2.0, 1.0], [1.0, 2.0]], 2 * np.eye(2)).w
    array([0.5, 1.5])
    """
    skip = 0 if switch("sygvd", "vectors", vectors) else 0b10
    flags = triangle("sygvd", lower)
    return Eigenpairs(*_SYGVD((a, b), flags, skip, out, copy, threads, stream, path))


def stevd(
    d: Array,
    e: Array,
    *,
    vectors: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Eigenpairs:
    """The eigenpairs of a real symmetric tridiagonal matrix.

    d (..., n), e (..., n - 1) -> w (..., n), v (..., n, n).

    >>> lapack.stevd([2.0, 2.0], [1.0]).w
    array([1., 3.])
    """
    skip = 0 if switch("stevd", "vectors", vectors) else 0b10
    return Eigenpairs(*_STEVD((d, e), 0, skip, out, copy, threads, stream, path))


def geev(
    a: Array,
    *,
    left: bool = False,
    right: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> GeneralEigenpairs:
    """The eigenvalues of a general matrix, and its left and right unit eigenvectors.

    a (..., n, n) -> w (..., n), vl (..., n, n), vr (..., n, n), all complex.

    >>> lapack.geev([[1.0, -2.0], [2.0, 1.0]]).w
    array([1.+2.j, 1.-2.j])
    """
    skip = 0 if switch("geev", "left", left) else 0b010
    skip |= 0 if switch("geev", "right", right) else 0b100
    return GeneralEigenpairs(*_GEEV((a,), 0, skip, out, copy, threads, stream, path))


def gees(
    a: Array,
    *,
    vectors: bool = True,
    sort: Literal["lhp", "rhp", "iuc", "ouc"] | None = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Schur:
    """The Schur form `a = z t z^H`, which is real for real `a`.

    a (..., n, n) -> t (..., n, n), z (..., n, n), w (..., n) complex, sdim (...). `sort` puts first
    the `sdim` eigenvalues in the left or right half plane, or inside or outside the unit circle.

    >>> t, z, w, sdim, info = lapack.gees([[1.0, 5.0], [0.0, -2.0]], sort="lhp")
    >>> w.real, int(sdim)
    (array([-2.,  1.]), 1)
    """
    skip = 0 if switch("gees", "vectors", vectors) else 0b10
    return Schur(*_GEES((a,), choice("gees", "sort", sort), skip, out, copy, threads, stream, path))


def gesdd(
    a: Array,
    *,
    full_matrices: bool = True,
    vectors: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> SVD:
    """The SVD `a = u diag(s) vh`, by divide and conquer for large matrices.

    a (..., m, n) -> u (..., m, m), s (..., p), vh (..., n, n), with p = min(m, n). Without
    `full_matrices`, u is (..., m, p) and vh is (..., p, n).

    >>> u, s, vh, info = lapack.gesdd([[3.0], [4.0]], full_matrices=False)
    >>> u.ravel(), s, vh
    (array([0.6, 0.8]), array([5.]), array([[1.]]))
    """
    flags, skip = _svd_options("gesdd", full_matrices, vectors)
    return SVD(*_GESDD((a,), flags, skip, out, copy, threads, stream, path))


def gesvd(
    a: Array,
    *,
    full_matrices: bool = True,
    vectors: bool = True,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> SVD:
    """Like `gesdd`, by QR iteration: a (..., m, n) -> u, s (..., min(m, n)), vh.

    >>> lapack.gesvd([[3.0, 0.0], [0.0, -4.0]], vectors=False).s
    array([4., 3.])
    """
    flags, skip = _svd_options("gesvd", full_matrices, vectors)
    return SVD(*_GESVD((a,), flags, skip, out, copy, threads, stream, path))


def _svd_options(routine: str, full_matrices: bool, vectors: bool) -> tuple[int, int]:
    flags = 0 if switch(routine, "full_matrices", full_matrices) else _flags.REDUCED
    # Unwanted vectors are still sized, and the size of full ones could overflow.
    return (flags, 0) if switch(routine, "vectors", vectors) else (_flags.REDUCED, 0b101)
