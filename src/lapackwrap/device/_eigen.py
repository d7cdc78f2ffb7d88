"""Hermitian and tridiagonal eigenproblems."""

from lapackwrap._options import Array
from lapackwrap.device._solver import Solver, matrix, workspace
from lapackwrap.device._source import Operand, Routine


class EigenSolver(Solver):
    """Symmetric or Hermitian `a` (n, n), of which one triangle is read, real `w` (n) and `work`.

    >>> solver = EigenSolver(size=3, dtype="float32", execution="thread")
    >>> solver.w_shape, solver.workspace_size
    ((3,), 27)
    """

    lower: bool = True
    vectors: bool = True

    def __post_init__(self) -> None:
        n, options = self._order(), self._header_options()
        a = matrix("a", n, n) if self.vectors else matrix("a", n, n).read_only()
        operands = a, Operand("w", (n,), "real"), workspace(n * (n | 1) + 6 * n)
        self._define(n, solve=Routine("syevd", options, operands))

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

    vectors: bool = True

    def __post_init__(self) -> None:
        n, options = self._order(), self._header_options()
        if self._dtype().kind == "c":
            raise TypeError(f"{self._name}: dtype must be float32 or float64, not {self.dtype!r}")
        d, e = Operand("d", (n,), is_view=True), Operand("e", (n - 1,)).read_only()
        v = [matrix("v", n, n)] if self.vectors else []
        solve = Routine("stevd", options, (d, e, *v, workspace(4 * n)))
        self._define(n, solve=solve)

    def solve(self, d: Array, e: Array, *v_and_work: Array) -> int:
        """`solve(d, e, v, work)`, or `solve(d, e, work)` with `vectors=False`.

        `d` becomes the eigenvalues, ascending, and the columns of `v` the eigenvectors.
        """
        self._on_host()
