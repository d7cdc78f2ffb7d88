"""Ranks and pseudo-inverses, as in numpy.linalg."""

import enum
from typing import Unpack

import numpy as np

from lapackwrap._arrays.axes import Core, check_matrices
from lapackwrap._arrays.generic import (
    any_lazy,
    beside,
    dtype_name_of,
    is_traced,
    namespace_of,
    ndim_of,
    shape_of,
    with_arithmetic,
)
from lapackwrap._arrays.libraries import check, library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import ABSOLUTE, HERMITIAN
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.operation import composite, operation
from lapackwrap.linalg._calls.outputs import store
from lapackwrap.linalg._eigen import NO_EIGENVALUES
from lapackwrap.linalg._singular import NO_SVD
from lapackwrap.linalg._types import Array, Options, Results

_MATRIX_RANK = Routine("matrix_rank")

_PINV, _HERMITIAN_PINV = (
    Direct("pinv", "pinv", (core, Core.SCALAR), "x", wrapped="x", failures=failures)
    for core, failures in ((Core.MATRIX, NO_SVD), (Core.SQUARE, NO_EIGENVALUES))
)


class _Default(enum.Enum):
    """Tells an absent `rtol` from None, which NumPy gives another meaning."""

    RTOL = enum.auto()

    def __repr__(self) -> str:
        return "<no value>"


def matrix_rank(
    A: Array,
    tol: Array = None,
    hermitian: bool = False,
    *,
    rtol: Array = None,
    **options: Unpack[Options],
) -> Array:
    """How many singular values of each matrix exceed a tolerance, as `numpy.linalg.matrix_rank`.

    Shapes: A (..., m, n), tol or rtol (...) -> (...). The tolerance is `tol`, or the largest
    singular value times `rtol`, which defaults to max(m, n) epsilons.

    >>> matrix_rank([[[1, 2], [2, 4]], [[1, 0], [0, 1]]])
    array([1, 2])
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    if ndim_of(A) < 2:
        (rank,) = _vector_rank("matrix_rank", options, A)
        return int(rank) if isinstance(rank, np.integer) else rank
    if hermitian:
        check_matrices("matrix_rank", (Core.SQUARE,), (A,))
    flags = (HERMITIAN if hermitian else 0) | (0 if tol is None else ABSOLUTE)
    tolerances, tolerance = _for_core("matrix_rank", rtol if tol is None else tol, A)
    return _matrix_rank("matrix_rank", options, A, tolerances, tolerance, flags)[0]


@operation(Core.MATRIX_OR_VECTOR)
def _vector_rank(call: PublicCall, a: Array) -> Results:
    a = with_arithmetic(a)
    with library_of(a).on_stream(a, call.stream):
        xp = namespace_of(a)
        return store(call, (xp.count_nonzero(xp.any(a != 0)),), call.outputs(1))


@composite(Core.MATRIX, Core.SCALAR)
def _matrix_rank(
    call: PublicCall, a: Array, tolerances: Array, tolerance: float | None, flags: int
) -> Results:
    failures = NO_EIGENVALUES if flags & HERMITIAN else NO_SVD
    (rank,) = call.run(
        _MATRIX_RANK, (a, tolerances), flags, failures=failures, parameters=(tolerance,)
    )
    # A sum has the library's own type for counts, as in NumPy.
    return (rank if library_of(rank).xp is None else rank[..., None].sum(-1),)


def _for_core(name: str, tolerance: Array, a: Array) -> tuple[Array, float | None]:
    """As an array or else as a number, which need not go to a GPU but cannot be negative."""
    if tolerance is None:
        return None, None
    if isinstance(tolerance, float | int | np.floating) and tolerance >= 0:
        return None, float(tolerance)
    check(name, tolerance, may_be_traced=library_of(a) is library_of(tolerance))
    if is_traced(a):
        return tolerance, None
    is_apart = not any_lazy(a, tolerance) and library_of(a) is not library_of(tolerance)
    return beside(tolerance, a) if is_apart else tolerance, None


def pinv(
    a: Array,
    rcond: Array = None,
    hermitian: bool = False,
    *,
    rtol: Array = _Default.RTOL,
    **options: Unpack[Options],
) -> Array:
    """The Moore-Penrose pseudo-inverse of each matrix, as `numpy.linalg.pinv`.

    Shapes: a (..., m, n), rcond or rtol (...) -> (..., n, m). Singular values up to that fraction
    of the largest count as zero. The default is 1e-15, or the rounding error of the
    decomposition where that is larger; ``rtol=None`` means max(m, n) epsilons.

    >>> pinv([[3], [4]])
    array([[0.12, 0.16]])
    """
    if rcond is not None and rtol is not _Default.RTOL:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    if rtol is None:
        is_single = dtype_name_of(a) in ("float32", "complex64")
        rcond = max(shape_of(a)[-2:], default=0) * np.finfo("f" if is_single else "d").eps
    elif rtol is not _Default.RTOL:
        rcond = rtol
    tolerances, tolerance = _for_core("pinv", rcond, a)
    form, flags = (_HERMITIAN_PINV, HERMITIAN) if hermitian else (_PINV, 0)
    return form.run(options, (a, tolerances), flags, True, (tolerance,))
