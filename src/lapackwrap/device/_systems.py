"""Solvers of square systems.

`b` is (n, nrhs), or (n) for one right-hand side. With `nrhs=None` it may have any number of
columns, and `b_shape` tells one; a given `nrhs` is compiled in, which is faster.
"""

from typing import ClassVar

from lapackwrap._options import Array, Side, Trans
from lapackwrap.device._solver import Solver, matrix, workspace
from lapackwrap.device._source import Operand, Routine


class CholeskySolver(Solver):
    """Positive definite systems: `a` (n, n), of which one triangle is read, and `b` (n, nrhs).

    >>> solver = CholeskySolver(size=12, dtype="float64", execution="block", nrhs=2)
    >>> solver.a_shape, solver.b_shape, solver.block_dim
    ((12, 12), (12, 2), 32)
    """

    lower: bool = True
    nrhs: int | None = None

    def __post_init__(self) -> None:
        n, options = self._order(), self._header_options()
        a, b = matrix("a", n, n), self._sides("b", n)
        self._define(
            n,
            factorize=Routine("potrf", options, (a,)),
            solve=Routine("potrs", options, (a.read_only(), b)),
        )

    def factorize(self, a: Array) -> int:
        """`a` becomes its Cholesky factor, with zeros in the other triangle."""
        self._on_host()

    def solve(self, a: Array, b: Array) -> int:
        """`b` becomes the solution, given the factor from `factorize`."""
        self._on_host()


class _LU(Solver):
    _pivots: ClassVar[bool]

    trans: Trans = "N"
    nrhs: int | None = None

    def __post_init__(self) -> None:
        m, n = self._rectangle()
        a, b = matrix("a", m, n), self._sides("b", n)
        factors = (a, Operand("piv", (min(m, n),), "index")) if self._pivots else (a,)
        options = self._header_options(pivot=self._pivots)
        solve = Routine("getrs", options, (*map(Operand.read_only, factors), b))
        self._define(
            (m, n),
            factorize=Routine(
                "getrf", self._header_options(pivot=self._pivots, trans="N"), factors
            ),
            solve=solve if m == n else f"the matrix must be square, not {m} x {n}",
        )


class LUSolver(_LU):
    """LU without pivoting: `a` (m, n), which must be square to solve op(a) x = `b` (n, nrhs).

    >>> LUSolver(size=4, dtype="float32", execution="thread").pivot_size
    0
    """

    _pivots = False

    def factorize(self, a: Array) -> int:
        """`a` becomes L and U. A zero pivot is a failure."""
        self._on_host()

    def solve(self, a: Array, b: Array) -> int:
        """`b` becomes the solution, given the factors from `factorize`."""
        self._on_host()


class LUPivotSolver(_LU):
    """LU with partial pivoting: as `LUSolver`, with `piv` (min(m, n)) of int32, counted from 1.

    >>> solver = LUPivotSolver(size=8, dtype="complex64", execution="block", batches_per_block=16)
    >>> solver.a_shape, solver.piv_shape, solver.block_dim
    ((16, 8, 8), (16, 8), 64)
    """

    _pivots = True

    def factorize(self, a: Array, piv: Array) -> int:
        """`a` becomes L and U, and `piv` the pivots. A singular matrix keeps its factors."""
        self._on_host()

    def solve(self, a: Array, piv: Array, b: Array) -> int:
        """`b` becomes the solution, given the results of `factorize`."""
        self._on_host()


class TriangularSolver(Solver):
    """op(a) x = b, or x op(a) = b on the right: `a` (n, n) and `b` (n, nrhs), or (nrhs, n).

    >>> TriangularSolver(size=5, dtype="float64", execution="thread", side="R", nrhs=3).b_shape
    (3, 5)
    """

    side: Side = "L"
    lower: bool = True
    trans: Trans = "N"
    unit_diagonal: bool = False
    nrhs: int | None = None

    def __post_init__(self) -> None:
        n, options = self._order(), self._header_options()
        operands = matrix("a", n, n).read_only(), self._sides("b", n)
        self._define(n, solve=Routine("trsm", options, operands))

    def solve(self, a: Array, b: Array) -> int:
        """`b` becomes x. A zero on the diagonal is a failure."""
        self._on_host()


class TridiagonalSolver(Solver):
    """Tridiagonal systems: `dl` (n - 1), `d` (n), `du` (n - 1), `b` (n, nrhs) and `work`.

    >>> solver = TridiagonalSolver(size=20, dtype="float32", execution="thread")
    >>> solver.dl_shape, solver.workspace_size
    ((19,), 100)
    """

    pivot: bool = True
    nrhs: int | None = None

    def __post_init__(self) -> None:
        n, options = self._order(), self._header_options()
        lengths = {"dl": n - 1, "d": n, "du": n - 1}
        diagonals = [Operand(name, (length,)).read_only() for name, length in lengths.items()]
        operands = *diagonals, self._sides("b", n), workspace(5 * n)
        self._define(n, solve=Routine("gtsv", options, operands))

    def solve(self, dl: Array, d: Array, du: Array, b: Array, work: Array) -> int:
        """`b` becomes the solution. The diagonals are only read."""
        self._on_host()
