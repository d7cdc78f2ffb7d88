"""QR, LQ and least squares.

`size` is the shape (m, n) of `a`, and `tau` has min(m, n) entries. Right-hand sides and `nrhs` are
as for the square systems.
"""

from typing import ClassVar

from lapackwrap._options import Array, Side, Trans
from lapackwrap.device._solver import Solver, matrix, workspace
from lapackwrap.device._source import Operand, Routine


def _factors(m: int, n: int) -> tuple[Operand, Operand]:
    return matrix("a", m, n), Operand("tau", (min(m, n),))


class _Factorize(Solver):
    _is_lq: ClassVar[bool]

    def __post_init__(self) -> None:
        m, n = self._rectangle()
        a, tau = _factors(m, n)
        factorize, form = ("gelqf", "orglq") if self._is_lq else ("geqrf", "orgqr")
        length, count = (n, m) if self._is_lq else (m, n)
        work = workspace(length * (count | 1) + count)
        self._define(
            (m, n),
            factorize=Routine(factorize, (), (a, tau)),
            form_q=Routine(form, (), (a, tau.read_only(), work))
            if length >= count
            else f"a has room for {count} orthonormal vectors, but their length is {length}",
        )

    def factorize(self, a: Array, tau: Array) -> int:
        """`a` and `tau` become the triangular factor and the reflectors of Q, as in LAPACK."""
        self._on_host()

    def form_q(self, a: Array, tau: Array, work: Array) -> int:
        """`a` becomes as much of Q as it holds, given the results of `factorize`."""
        self._on_host()


class QRFactorize(_Factorize):
    """a = Q R: `a` (m, n), `tau`, and `work` for `form_q`, which needs m >= n.

    >>> solver = QRFactorize(size=(9, 4), dtype="float64", execution="block")
    >>> solver.tau_size, solver.workspace_size
    (4, 49)
    """

    _is_lq = False


class LQFactorize(_Factorize):
    """a = L Q: `a` (m, n), `tau`, and `work` for `form_q`, which needs m <= n.

    >>> LQFactorize(size=(4, 9), dtype="float64", execution="block").tau_shape
    (4,)
    """

    _is_lq = True


class _Multiply(Solver):
    _is_lq: ClassVar[bool]

    side: Side = "L"
    trans: Trans = "N"
    nrhs: int | None = None

    def __post_init__(self) -> None:
        m, n = self._rectangle()
        a, tau = _factors(m, n)
        name, order = ("ormlq", n) if self._is_lq else ("ormqr", m)
        options = self._header_options()
        operands = a.read_only(), tau.read_only(), self._sides("c", order)
        self._define((m, n), multiply=Routine(name, options, operands))

    def multiply(self, a: Array, tau: Array, c: Array) -> int:
        """`c` becomes op(Q) c, or c op(Q) on the right."""
        self._on_host()


class QRMultiply(_Multiply):
    """Applies the Q in `a` (m, n) and `tau` from `QRFactorize` to `c` (m, nrhs), or (nrhs, m).

    >>> QRMultiply(size=(9, 4), dtype="float64", execution="block", trans="T", nrhs=2).c_shape
    (9, 2)
    """

    _is_lq = False


class LQMultiply(_Multiply):
    """Applies the Q in `a` (m, n) and `tau` from `LQFactorize` to `c` (n, nrhs), or (nrhs, n).

    >>> LQMultiply(size=(4, 9), dtype="float64", execution="block", side="R", nrhs=2).c_shape
    (2, 9)
    """

    _is_lq = True


class LeastSquaresSolver(Solver):
    """op(a) x = b by least squares or least norm: `a` (m, n) of full rank, `b` (max(m, n), nrhs).

    >>> LeastSquaresSolver(size=(3, 10), dtype="float32", execution="thread").b_shape
    (10, 1)
    """

    trans: Trans = "N"
    nrhs: int | None = None

    def __post_init__(self) -> None:
        m, n = self._rectangle()
        operands = *_factors(m, n), self._sides("b", max(m, n))
        solve = Routine("gels", self._header_options(), operands)
        self._define((m, n), solve=solve)

    def solve(self, a: Array, tau: Array, b: Array) -> int:
        """The first rows of `b` hold the right-hand sides, and then x.

        `a` and `tau` become the results of `QRFactorize`, or of `LQFactorize` if m < n.
        """
        self._on_host()
