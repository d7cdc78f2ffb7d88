"""Hermitian and tridiagonal eigenproblems."""

from typing import Unpack

from numpy.typing import DTypeLike

from lapackwrap._options import Array
from lapackwrap.device._solver import Execution, Launch, Shape, Solver, matrix, workspace
from lapackwrap.device._source import Operand, Routine


class EigenSolver(Solver):
    """Symmetric or Hermitian `a` (n, n), of which one triangle is read, real `w` (n) and `work`.

    >>> solver = EigenSolver(size=3, dtype="float32", execution="thread")
    >>> solver.w_shape, solver.workspace_size
    ((3,), 27)
    """

    a_shape: Shape
    w_shape: Shape
    work_shape: Shape

    def __init__(
        self,
        size: int,
        dtype: DTypeLike,
        execution: Execution,
        *,
        lower: bool = True,
        vectors: bool = True,
        **launch: Unpack[Launch],
    ) -> None:
        n, options = self._order(size), self._header_options(lower=lower, vectors=vectors)
        a = matrix("a", n, n) if vectors else matrix("a", n, n).read_only()
        operands = a, Operand("w", (n,), "real"), workspace(n * (n | 1) + 6 * n)
        self._define(n, dtype, execution, launch, solve=Routine("syevd", options, operands))

    def solve(self, a: Array, w: Array, work: Array) -> int:
        """`w` becomes the eigenvalues, ascending, and the columns of `a` the eigenvectors.

        With `vectors=False`, `a` is only read.
        """
        self._on_host()


class TridiagonalEigenSolver(Solver):
    """A real tridiagonal matrix with diagonal `d` (n) and `e` (n - 1), `v` (n, n) and `work`.

    >>> TridiagonalEigenSolver(size=16, dtype="float64", execution="block").v_shape
    (16, 16)
    """

    d_shape: Shape
    e_shape: Shape
    v_shape: Shape
    work_shape: Shape

    def __init__(
        self,
        size: int,
        dtype: DTypeLike,
        execution: Execution,
        *,
        vectors: bool = True,
        **launch: Unpack[Launch],
    ) -> None:
        n, options = self._order(size), self._header_options(vectors=vectors)
        if self._dtype(dtype).kind == "c":
            raise TypeError(f"{self._name}: dtype must be float32 or float64, not {dtype!r}")
        d, e = Operand("d", (n,), is_view=True), Operand("e", (n - 1,)).read_only()
        v = [matrix("v", n, n)] if vectors else []
        solve = Routine("stevd", options, (d, e, *v, workspace(4 * n)))
        self._define(n, dtype, execution, launch, solve=solve)

    def solve(self, d: Array, e: Array, *v_and_work: Array) -> int:
        """`solve(d, e, v, work)`, or `solve(d, e, work)` with `vectors=False`.

        `d` becomes the eigenvalues, ascending, and the columns of `v` the eigenvectors.
        """
        self._on_host()
