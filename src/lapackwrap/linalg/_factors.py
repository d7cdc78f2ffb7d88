"""LU factors, and solutions from factors, as in scipy.linalg."""

from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import PIVOTS_FROM_ZERO, UNIT_DIAGONAL, UPPER
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._calls.operation import operation
from lapackwrap.linalg._scipy_rules import arithmetic_type, nonfinite_message, transpose_flag
from lapackwrap.linalg._types import Array, Options, Results

_GETRF = Routine("getrf")
_GETRS = Routine("getrs")
_POTRS = Routine("potrs")
_TRTRS = Routine("trtrs")

_ZERO_PIVOT = "Diagonal number {from_one} is exactly zero. Singular matrix."
_ZERO_DIAGONAL = Failures("singular matrix: resolution failed at diagonal {from_zero}")
_ONLY_BAD_PIVOTS = Failures()


def lu_factor(
    a: Array, overwrite_a: bool = False, check_finite: bool = True, **options: Unpack[Options]
) -> tuple[Array, Array]:
    """The pivoted LU factors of each matrix, as `scipy.linalg.lu_factor`.

    Shapes: a (..., m, n) -> lu (..., m, n), piv (..., min(m, n)) counting from 0.
    A singular matrix warns and keeps its factors. `overwrite_a` is ignored: use ``out=(a, None)``.

    >>> lu, piv = lu_factor([[1, 3], [2, 4]])
    >>> lu
    array([[2. , 4. ],
           [0.5, 1. ]])
    >>> piv
    array([1, 1], dtype=int32)
    """
    if (results := _GETRF.quick(options, a, None, PIVOTS_FROM_ZERO)) is None:
        results = _lu_factor("lu_factor", options, a, check_finite)
    lu, piv = results
    return lu, piv


@operation(Core.MATRIX)
def _lu_factor(call: PublicCall, a: Array, check_finite: bool) -> Results:
    failures = Failures(_ZERO_PIVOT, nonfinite_message(check_finite), positive_only_warns=True)
    out = call.outputs(2)
    return call.run(_GETRF, (a,), PIVOTS_FROM_ZERO, 0, out, failures, dtype=arithmetic_type(a))


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int | str = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solve ``a @ x = b`` from the results of `lu_factor`, as `scipy.linalg.lu_solve`.

    Shapes: lu (..., n, n), piv (..., n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    `trans` is 0, or 1 for the transpose of a, or 2 for its adjoint. Singular factors give NaN.
    `overwrite_b` is ignored: use ``out=b``.

    >>> lu_solve(lu_factor([[1, 3], [2, 4]]), [7, 10])
    array([1., 2.])
    """
    lu, piv = lu_and_piv
    flags = PIVOTS_FROM_ZERO | transpose_flag("lu_solve", trans)
    return _lu_solve("lu_solve", options, lu, piv, b, flags, check_finite)[0]


@operation(Core.SQUARE, Core.VECTOR, Core.MATRIX_OR_VECTOR)
def _lu_solve(
    call: PublicCall, lu: Array, piv: Array, b: Array, flags: int, check_finite: bool
) -> Results:
    finite = (b,) if check_finite else ()
    out, dtype = call.outputs(1), arithmetic_type(lu, b)
    return call.run(_GETRS, (lu, piv, b), flags, 0, out, _ONLY_BAD_PIVOTS, dtype, finite=finite)


def cho_solve(
    c_and_lower: tuple[Array, bool],
    b: Array,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solve ``a @ x = b`` from the Cholesky factor of a, as `scipy.linalg.cho_solve`.

    Shapes: c (..., n, n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    A singular factor gives NaN. `overwrite_b` is ignored: use ``out=b``.

    >>> cho_solve(([[2, 0], [1, 4]], True), [8, 36])
    array([1., 2.])
    """
    c, lower = c_and_lower
    flags = 0 if _one_triangle(lower) else UPPER
    return _cho_solve("cho_solve", options, c, b, flags, check_finite)[0]


@operation(Core.SQUARE, Core.MATRIX_OR_VECTOR)
def _cho_solve(call: PublicCall, c: Array, b: Array, flags: int, check_finite: bool) -> Results:
    finite = (c, b) if check_finite else ()
    out, dtype = call.outputs(1), arithmetic_type(c, b)
    return call.run(_POTRS, (c, b), flags, 0, out, dtype=dtype, finite=finite)


def _one_triangle(lower: Array) -> bool:
    """For a stack, SciPy's `cho_factor` repeats its flag once for every matrix."""
    if not getattr(lower, "ndim", 0):
        return bool(lower)
    if lower.any() and not lower.all():
        raise ValueError("cho_solve: the factors of a stack must be all lower or all upper")
    return bool(lower.all())


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solve ``a @ x = b`` for triangular a, as `scipy.linalg.solve_triangular`.

    Shapes: a (..., n, n), b (..., n, k) -> x (..., n, k); or b (n,) -> x (..., n).
    `trans` is 0 or "N", 1 or "T", 2 or "C". A zero on the diagonal raises `LinAlgError`.
    `overwrite_b` is ignored: use ``out=b``.

    >>> solve_triangular([[2, 1], [0, 4]], [4, 8])
    array([1., 2.])
    """
    flags = transpose_flag("solve_triangular", trans)
    flags |= (0 if lower else UPPER) | (UNIT_DIAGONAL if unit_diagonal else 0)
    return _solve_triangular("solve_triangular", options, a, b, flags, check_finite)[0]


@operation(Core.SQUARE, Core.MATRIX_OR_VECTOR)
def _solve_triangular(
    call: PublicCall, a: Array, b: Array, flags: int, check_finite: bool
) -> Results:
    finite = (a, b) if check_finite else ()
    out, dtype = call.outputs(1), arithmetic_type(a, b)
    return call.run(_TRTRS, (a, b), flags, 0, out, _ZERO_DIAGONAL, dtype, finite=finite)
