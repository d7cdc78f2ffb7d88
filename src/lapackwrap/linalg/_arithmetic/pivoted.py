"""Pivoted factorizations as separate factors, as in scipy.linalg."""

from typing import Any, Unpack

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import dtype_name_of, is_traced, namespace_of
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import PIVOTS_FROM_ZERO, REDUCED
from lapackwrap.linalg._arithmetic.arrays import cast, identity, indices, take_rows
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.direct import Direct
from lapackwrap.linalg._calls.failures import NONFINITE_MESSAGE, Failures
from lapackwrap.linalg._calls.operation import composite
from lapackwrap.linalg._factors import lu_solve
from lapackwrap.linalg._scipy_rules import arithmetic_type
from lapackwrap.linalg._types import Array, Options, Results

_GETRF = Routine("getrf")
_GEQP3 = Routine("geqp3")
_QR = Direct("qr", "qr", (Core.MATRIX,), "q r")
_FORM_Q = Direct("qr", "orgqr", (Core.MATRIX, Core.VECTOR), "q")
_APPLY_Q = Direct("qr", "ormqr", (Core.MATRIX, Core.VECTOR, Core.MATRIX), "product")

_NOT_FINITE = Failures(nonfinite=NONFINITE_MESSAGE)


def _for_further_routines(call: PublicCall) -> Options:
    return {"errors": "nan", "threads": call.threads, "stream": call.stream}


def lu(
    a: Array,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
    **options: Unpack[Options],
) -> tuple[Array, ...]:
    """The factors of ``a = P @ L @ U``, as `scipy.linalg.lu`.

    Shapes, with k = min(m, n): a (..., m, n) -> P (..., m, m), L (..., m, k), U (..., k, n).
    With `p_indices` P is (..., m), and names the rows of L that make up ``P @ L``. With `permute_l`
    the results are ``P @ L`` and U. A singular matrix is no failure. `overwrite_a` is ignored.

    >>> p, l, u = lu([[1, 3], [2, 4]], p_indices=True)
    >>> l[p] @ u
    array([[1., 3.],
           [2., 4.]])
    """
    if permute_l:
        return _permuted_lu("lu", options, a, bool(check_finite))
    return _plu("lu", options, a, bool(check_finite), bool(p_indices))


@composite(Core.MATRIX, results=3)
def _plu(call: PublicCall, a: Array, check_finite: bool, p_indices: bool) -> Results:
    xp, p, lower, upper = _lu_factors(call, a, check_finite)
    if not p_indices:
        p = cast(xp, p[..., None] == indices(xp, p.shape[-1], p), upper.real.dtype)
    return p, lower, upper


@composite(Core.MATRIX, results=2)
def _permuted_lu(call: PublicCall, a: Array, check_finite: bool) -> Results:
    xp, p, lower, upper = _lu_factors(call, a, check_finite)
    return take_rows(xp, lower, p), upper


def _lu_factors(call: PublicCall, a: Array, check_finite: bool) -> tuple[Any, Array, Array, Array]:
    failures, dtype = _NOT_FINITE if check_finite else None, arithmetic_type(dtype_name_of(a))
    both, swaps = call.run(_GETRF, (a,), PIVOTS_FROM_ZERO, failures=failures, dtype=dtype)
    xp, m, k = namespace_of(both), both.shape[-2], swaps.shape[-1]
    is_below = indices(xp, m, both)[:, None] > indices(xp, k, both)
    lower = xp.where(is_below, both[..., :k], identity(xp, m, k, both))
    return xp, _permutation(call, xp, swaps, m), lower, xp.triu(both[..., :k, :])


def _permutation(call: PublicCall, xp: Any, swaps: Array, m: int) -> Array:
    """Where the swaps take each of m rows."""
    places = indices(xp, m, swaps)
    if swaps.shape[-1] == m:
        # A solve with the identity as its factors does nothing but swap, and all in one call.
        numbers = cast(xp, places, xp.float32)
        factors = identity(xp, m, m, numbers), swaps
        return cast(xp, lu_solve(factors, numbers, "T", **_for_further_routines(call)), xp.int32)
    # That identity could dwarf a tall matrix.
    places = xp.broadcast_to(places, (*swaps.shape[:-1], m))
    for row in range(swaps.shape[-1]):
        other = swaps[..., row, None]
        places = xp.where(places == row, other, xp.where(places == other, row, places))
    return places


def pivoted_qr(a: Array, mode: str, options: Options) -> tuple[Any, ...]:
    if mode == "r":
        return _r_alone("qr", options, a)
    if mode == "raw":
        factors, tau, r, order = _reflectors_and_r("qr", options, a)
        return (factors, tau), r, order
    if mode not in ("reduced", "economic", "complete", "full"):
        raise ValueError(f"Unrecognized mode '{mode}'")
    return _q_and_r("qr", options, a, mode in ("complete", "full"))


def _qr_factors(call: PublicCall, a: Array) -> tuple[Any, Array, Array, Array]:
    factors, from_one, tau = call.run(_GEQP3, (a, None))
    return namespace_of(factors), factors, tau, from_one - 1


def _differentiable_qr(call: PublicCall, a: Array, flags: int) -> Results:
    """Reflectors have no derivative, so the columns are put in their order and factored again."""
    xp, _, _, order = _qr_factors(call, library_of(a).detached(a))
    return *_QR.run(_for_further_routines(call), (take_rows(xp, a.mT, order).mT,), flags), order


@composite(Core.MATRIX, results=2)
def _r_alone(call: PublicCall, a: Array) -> Results:
    xp, factors, _, order = _qr_factors(call, a)
    return xp.triu(factors), order


@composite(Core.MATRIX, results=4)
def _reflectors_and_r(call: PublicCall, a: Array) -> Results:
    xp, factors, tau, order = _qr_factors(call, a)
    return factors, tau, xp.triu(factors[..., : tau.shape[-1], :]), order


@composite(Core.MATRIX, results=3)
def _q_and_r(call: PublicCall, a: Array, is_complete: bool) -> Results:
    if is_traced(a):
        return _differentiable_qr(call, a, 0 if is_complete else REDUCED)
    xp, factors, tau, order = _qr_factors(call, a)
    m, k, options = factors.shape[-2], tau.shape[-1], _for_further_routines(call)
    if is_complete and k < m:
        q = _APPLY_Q.run(options, (factors, tau, identity(xp, m, m, factors)))
        return q, xp.triu(factors), order
    return _FORM_Q.run(options, (factors[..., :k], tau)), xp.triu(factors[..., :k, :]), order
