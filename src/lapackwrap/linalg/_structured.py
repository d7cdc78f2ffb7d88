"""The solvers that SciPy's `solve` chooses by `assume_a`."""

from functools import partial
from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core, check_matrices
from lapackwrap._arrays.generic import any_lazy, namespace_of, with_arithmetic
from lapackwrap._flags import SYMMETRIC, TRANS, UPPER
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures
from lapackwrap.linalg._scipy_rules import arithmetic_type
from lapackwrap.linalg._types import Array, Options

SCIPYS_KEYWORDS = frozenset(
    {"assume_a", "lower", "transposed", "check_finite", "overwrite_a", "overwrite_b"}
)

_SINGULAR = Failures("A singular matrix detected", NONFINITE_MESSAGE)
_INDEFINITE = Failures("Matrix is singular, or not positive definite", NONFINITE_MESSAGE)

_A_AND_B = (Core.SQUARE, Core.MATRIX_OR_VECTOR)
_solver = partial(
    Direct, "solve", results="x", failures=_SINGULAR, promote=arithmetic_type, finite="b"
)
_GENERAL = _solver("gesv", _A_AND_B, retries=True)
_HERMITIAN = _solver("sysv", _A_AND_B, retries=True)
_DEFINITE = _solver("posv", _A_AND_B, failures=_INDEFINITE, retries=True)
_TRIANGULAR = _solver("trtrs", _A_AND_B, finite="a b")
_TRIDIAGONAL = _solver("gtsv", (*[Core.VECTOR] * 3, Core.MATRIX_OR_VECTOR))

_FROM_ONE_TRIANGLE = {
    **dict.fromkeys(("sym", "symmetric"), (_HERMITIAN, SYMMETRIC)),
    **dict.fromkeys(("her", "hermitian"), (_HERMITIAN, 0)),
    **dict.fromkeys(("pos", "positive definite"), (_DEFINITE, 0)),
}
_TRIANGLES = {"lower triangular": 0, "upper triangular": UPPER}


def solve_as_scipy(
    a: Array,
    b: Array,
    assume_a: str | None = None,
    lower: bool = False,
    transposed: bool = False,
    check_finite: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    **options: Unpack[Options],
) -> Array:
    if assume_a in _TRIANGLES:
        flags = _TRIANGLES[assume_a] | (TRANS if transposed else 0)
        return _TRIANGULAR.run(options, (a, b), flags, check_finite)
    if transposed:
        a, xp = _as_matrices(a)
        a, lower = xp.swapaxes(a, -1, -2), not lower
    if assume_a in _FROM_ONE_TRIANGLE:
        solver, flags = _FROM_ONE_TRIANGLE[assume_a]
        return solver.run(options, (a, b), flags | (0 if lower else UPPER), check_finite)
    if assume_a in ("diagonal", "tridiagonal"):
        a, xp = _as_matrices(a)
        below, on, above = (xp.diagonal(a, offset, -2, -1) for offset in (-1, 0, 1))
        if assume_a == "diagonal":
            below = above = xp.zeros_like(below)
        return _TRIDIAGONAL.run(options, (below, on, above, b), 0, check_finite)
    # The width of a band could be learnt only by reading it, and waiting for a GPU.
    if assume_a in (None, "gen", "general", "banded"):
        return _GENERAL.run(options, (a, b), 0, check_finite)
    raise ValueError(f"{assume_a} is not a recognized matrix structure")


def _as_matrices(a: Array) -> tuple[Array, Array]:
    """`a` with its library's arithmetic, and the module of that. NumPy's hands on to Dask's."""
    check_matrices("solve", _A_AND_B, (a,))
    return (a, np) if any_lazy(a) else (a := with_arithmetic(a), namespace_of(a))
