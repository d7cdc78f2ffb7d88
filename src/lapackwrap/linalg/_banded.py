"""Band systems and tridiagonal eigenproblems, as in scipy.linalg."""

from collections.abc import Sequence
from functools import partial
from operator import index
from typing import Any, Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.dtypes import EXACT
from lapackwrap._arrays.generic import ndim_of
from lapackwrap._flags import UPPER
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures
from lapackwrap.linalg._scipy_rules import arithmetic_type, index_range
from lapackwrap.linalg._types import Array, Options

_SINGULAR = Failures("singular matrix", NONFINITE_MESSAGE)
_INDEFINITE = Failures("{from_one}th leading minor not positive definite", NONFINITE_MESSAGE)
_UNCONVERGED = Failures("Eigenvalues did not converge", NONFINITE_MESSAGE)


def _widening_integers(*names: str) -> str:
    """Unlike its neighbours in SciPy, solve_banded takes even the smallest as float64."""
    return arithmetic_type(*("float64" if name in EXACT else name for name in names))


_solver = partial(
    Direct, cores=(Core.MATRIX, Core.MATRIX_OR_VECTOR), results="x", promote=arithmetic_type
)
_SOLVE_BANDED = _solver(
    "solve_banded", "gbsv", failures=_SINGULAR, finite="b", promote=_widening_integers
)
# By check_finite. Without it, NaN in the matrix still fails, as it does in cholesky.
_SOLVEH_BANDED = {
    True: _solver("solveh_banded", "pbsv", failures=_INDEFINITE, finite="b"),
    False: _solver("solveh_banded", "pbsv", failures=_INDEFINITE),
}

_eigensolver = partial(
    Direct,
    "eigh_tridiagonal",
    cores=(Core.VECTOR, Core.VECTOR),
    failures=_UNCONVERGED,
    promote=arithmetic_type,
)
# By eigvals_only.
_ALL_PAIRS = {True: _eigensolver("stevd", results="w"), False: _eigensolver("stevd", results="w v")}
_SOME_PAIRS = {
    True: _eigensolver("stevx", results="w"),
    False: _eigensolver("stevx", results="w v"),
}

_SELECTIONS = {
    spelling: word
    for number, word in enumerate(("all", "value", "index"))
    for spelling in (number, word, word[0])
}
# SciPy lets the first three select, and the last give no vectors.
_DRIVERS = ("auto", "stemr", "stebz", "stev", "stevd", "sterf")


def solve_banded(
    l_and_u: tuple[int, int],
    ab: Array,
    b: Array,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solve ``a @ x = b`` for a band matrix, as `scipy.linalg.solve_banded`.

    Shapes: ab (..., l + u + 1, n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    a has l diagonals below the main one and u above, and ``ab[u + i - j, j]`` is ``a[i, j]``.
    A singular matrix raises `LinAlgError`. The `overwrite_` options are ignored: use ``out=b``.

    >>> solve_banded((1, 1), [[0, 1, 1], [2, 2, 2], [1, 1, 0]], [4, 8, 8])
    array([1., 2., 3.])
    """
    try:
        below, above = map(index, l_and_u)
    except (TypeError, ValueError):
        raise ValueError(
            f"solve_banded: l_and_u must be two integers, for the whole stack, not {l_and_u!r}"
        ) from None
    return _SOLVE_BANDED.run(options, (ab, b), 0, check_finite, (below, above))


def solveh_banded(
    ab: Array,
    b: Array,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    lower: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solve ``a @ x = b`` for a positive definite band matrix, as `scipy.linalg.solveh_banded`.

    Shapes: ab (..., u + 1, n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    The rows of ab are the diagonals of one triangle, stored as for `solve_banded`. A matrix that is
    not positive definite raises `LinAlgError`. The `overwrite_` options are ignored: use ``out=b``.

    >>> solveh_banded([[0, 2, 2], [4, 5, 5]], [8, 18, 19])
    array([1., 2., 3.])
    """
    return _SOLVEH_BANDED[bool(check_finite)].run(options, (ab, b), 0 if lower else UPPER)


def eigh_tridiagonal(
    d: Array,
    e: Array,
    eigvals_only: bool = False,
    select: str | int = "a",
    select_range: Sequence[float] | None = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
    **options: Unpack[Options],
) -> Any:
    """Eigenpairs of real symmetric tridiagonal matrices, as `scipy.linalg.eigh_tridiagonal`.

    Shapes: d (..., n), e (..., n - 1) -> w (..., k) ascending, and v (..., n, k) as columns.
    `select` is "a" for all, "i" for those from ``select_range[0]`` to ``select_range[1]`` counting
    from 0, or for one matrix "v", for the values above the first up to the second.
    `tol` and `lapack_driver` do not change the method.

    >>> eigh_tridiagonal([2, 2], [1], eigvals_only=True, select="i", select_range=(1, 1))
    array([3.])
    """
    selection = _SELECTIONS.get(select.lower() if isinstance(select, str) else select)
    if selection is None:
        raise ValueError(f"eigh_tridiagonal: select must be 'a', 'v' or 'i', not {select!r}")
    drivers = _DRIVERS[: 3 if selection != "all" else 6 if eigvals_only else 5]
    if lapack_driver not in drivers:
        raise ValueError(f"eigh_tridiagonal: for this call lapack_driver must be one of {drivers}")
    if selection == "index":
        pairs = index_range("eigh_tridiagonal", "select_range", select_range, d)
        return _SOME_PAIRS[bool(eigvals_only)].run(options, (d, e), 0, check_finite, pairs)
    if selection == "value":
        low, high = _value_range(select_range, d, e, options)
    found = _ALL_PAIRS[bool(eigvals_only)].run(options, (d, e), 0, check_finite)
    if selection == "all":
        return found
    w = found if eigvals_only else found[0]
    is_wanted = ~((w <= low) | (w > high))  # which keeps the NaN of a failure
    return w[is_wanted] if eigvals_only else (w[is_wanted], found[1][:, is_wanted])


def _value_range(bounds: Any, d: Array, e: Array, options: Options) -> tuple[float, float]:
    if ndim_of(d) > 1 or ndim_of(e) > 1 or options.get("out") is not None:
        raise ValueError(
            "eigh_tridiagonal: select='v' takes one matrix and no out=, since the number of "
            "eigenvalues in a range is not known beforehand; select by index"
        )
    if bounds is None or ndim_of(bounds) != 1 or len(bounds) != 2 or not bounds[0] <= bounds[1]:
        raise ValueError(
            f"eigh_tridiagonal: select_range must be two numbers in order, not {bounds!r}"
        )
    return float(bounds[0]), float(bounds[1])
