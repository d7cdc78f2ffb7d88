"""The solver that has no batch of matrices to describe."""

from typing import Literal

from lapackwrap import _flags
from lapackwrap._bridge.special import SparseQR
from lapackwrap._options import Array, Out, Path, Stream, choice
from lapackwrap.lapack._results import Solution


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
    flags = choice("csrlsvqr", "reorder", reorder, _flags.REORDER_CHOICES)
    return Solution(
        *SparseQR(tol)((data, indices, indptr, b), flags, 0, out, copy, threads, stream, path)
    )
