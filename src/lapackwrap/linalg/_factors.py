"""LU and Cholesky factors, and solutions from factors, as in scipy.linalg."""

from functools import partial
from typing import Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._flags import PIVOTS_FROM_ZERO, SYMMETRIC, UNIT_DIAGONAL, UPPER
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures
from lapackwrap.linalg._scipy_rules import arithmetic_type, transpose_flag
from lapackwrap.linalg._types import Array, Options

_ZERO_PIVOT = Failures(
    "Diagonal number {from_one} is exactly zero. Singular matrix.",
    NONFINITE_MESSAGE,
    positive_only_warns=True,
)
_ZERO_DIAGONAL = Failures("singular matrix: resolution failed at diagonal {from_zero}")
_INDEFINITE = Failures(
    "{from_one}-th leading minor of the array is not positive definite", NONFINITE_MESSAGE
)
_ONLY_BAD_PIVOTS = Failures()

_as_scipy = partial(Direct, promote=arithmetic_type)
_A_AND_B = (Core.SQUARE, Core.MATRIX_OR_VECTOR)
_LU_AND_B = (Core.SQUARE, Core.VECTOR, Core.MATRIX_OR_VECTOR)
_LU_FACTOR = _as_scipy("lu_factor", "getrf", (Core.MATRIX,), "lu piv", failures=_ZERO_PIVOT)
_LU_SOLVE = _as_scipy("lu_solve", "getrs", _LU_AND_B, "x", failures=_ONLY_BAD_PIVOTS, finite="b")
_CHO_FACTOR = _as_scipy("cho_factor", "potrf", (Core.SQUARE,), "c", failures=_INDEFINITE)
_CHO_SOLVE = _as_scipy("cho_solve", "potrs", _A_AND_B, "x", finite="c b")
_LDL = _as_scipy(
    "ldl", "ldl", (Core.SQUARE,), "lu d perm", failures=Failures(nonfinite=NONFINITE_MESSAGE)
)
_SOLVE_TRIANGULAR = _as_scipy(
    "solve_triangular", "trtrs", _A_AND_B, "x", failures=_ZERO_DIAGONAL, finite="a b"
)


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
    result: tuple[Array, Array] = _LU_FACTOR.run(options, (a,), PIVOTS_FROM_ZERO, check_finite)
    return result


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
    return _LU_SOLVE.run(options, (lu, piv, b), flags, check_finite)


def cho_factor(
    a: Array,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> tuple[Array, bool]:
    """The Cholesky factor of each matrix, for `cho_solve`, as `scipy.linalg.cho_factor`.

    Shapes: a (..., n, n) -> c (..., n, n), lower. Only the factor's triangle of `a` is read, and
    the other is zero in `c`. A matrix that is not positive definite, or not finite, raises
    `LinAlgError` whatever `check_finite` is. `overwrite_a` is ignored: use ``out=a``.

    >>> cho_solve(cho_factor([[4, 2], [2, 17]]), [8, 36])
    array([1., 2.])
    """
    return _CHO_FACTOR.run(options, (a,), 0 if lower else UPPER), lower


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
    return _CHO_SOLVE.run(options, (c, b), flags, check_finite)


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
    return _SOLVE_TRIANGULAR.run(options, (a, b), flags, check_finite)


def ldl(
    A: Array,
    lower: bool = True,
    hermitian: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> tuple[Array, Array, Array]:
    """The factors of ``A = lu @ d @ lu.H``, or of ``lu @ d @ lu.T``, as `scipy.linalg.ldl`.

    Shapes: A (..., n, n) -> lu (..., n, n), d (..., n, n), perm (..., n). `d` has diagonal blocks
    of order 1 and 2, and ``lu[perm]`` is a unit triangle on the side of `A` that is read. A
    singular matrix has factors too. `overwrite_a` is ignored.

    >>> lu, d, perm = ldl([[1, 4], [4, 8]])
    >>> lu[perm], d.diagonal()
    (array([[1. , 0. ],
           [0.5, 1. ]]), array([ 8., -1.]))
    """
    flags = (0 if lower else UPPER) | (0 if hermitian else SYMMETRIC)
    result: tuple[Array, Array, Array] = _LDL.run(options, (A,), flags, check_finite)
    return result
