"""JAX's primitives in terms of our routines, with its order and conventions of results."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jax.lax import linalg

from lapackwrap import _flags
from lapackwrap._integrations.traced.calls import Call, present
from lapackwrap._integrations.traced.derivatives.vocabulary import apply, run
from lapackwrap._integrations.traced.jax import FRAMEWORK
from lapackwrap._options import Array


class Reach(NamedTuple):
    """Where we are faster. `tools/bench reach` shows the leads on both sides."""

    largest_order: int
    least_entries: int  # in the whole batch


class Translation(NamedTuple):
    """Both functions get the operands and the primitive's parameters."""

    compute: Callable[..., list[Array]]
    takes: Callable[..., bool] = lambda *operands, **parameters: True
    cpu: Reach = Reach(128, 2**10)
    cuda: Reach = Reach(128, 2**18)
    may_fail: bool = True  # if so, `compute` ends with whether any matrix did


def _reporting(routine: str, a: Array, flags: int = 0, skip: int = 0) -> list[Array]:
    *results, info = present(run(Call(routine, flags, skip, reports=True), a))
    return [*results, info.any().astype(jnp.int32)]


def _eigh(a: Array, lower: bool, **_: Any) -> list[Array]:
    w, v, has_failed = _reporting("syevd", a, 0 if lower else _flags.UPPER)
    return [v, w, has_failed]


def _svd(a: Array, full_matrices: bool, compute_uv: bool, **_: Any) -> list[Array]:
    if not compute_uv:
        return _reporting("gesdd", a, _flags.REDUCED, Call("gesdd").only("s").skip)
    u, s, vh, has_failed = _reporting("gesdd", a, 0 if full_matrices else _flags.REDUCED)
    return [s, u, vh, has_failed]


def _is_plain(a: Any, algorithm: Any, subset_by_index: Any, **_: Any) -> bool:
    return algorithm in (None, linalg.SvdAlgorithm.DEFAULT) and subset_by_index is None


def _lu(a: Array) -> list[Array]:
    lu, piv, has_failed = _reporting("getrf", a, _flags.PIVOTS_FROM_ZERO)
    m = a.shape[-2]
    if m > a.shape[-1]:
        return [lu, piv, linalg.lu_pivots_to_permutation(piv, m), has_failed]
    # A solve whose factors are the identity only swaps, and is far quicker than JAX's loop.
    places = jnp.arange(m, dtype=jnp.float32)[:, None]
    unit = FRAMEWORK.identity(m, m, places)
    order = apply(Call("getrs", _flags.PIVOTS_FROM_ZERO), unit, piv, places)
    return [lu, piv, order[..., 0].astype(jnp.int32), has_failed]


def _qr(a: Array, full_matrices: bool, **_: Any) -> list[Array]:
    return _reporting("qr", a, 0 if full_matrices else _flags.REDUCED)


def _triangular_solve(
    a: Array,
    b: Array,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    conjugate_a: bool,
    unit_diagonal: bool,
) -> list[Array]:
    flags = (0 if left_side else _flags.RIGHT) | (0 if lower else _flags.UPPER)
    flags |= _flags.UNIT_DIAGONAL if unit_diagonal else 0
    if transpose_a:
        flags |= _flags.CONJ_TRANS if conjugate_a else _flags.TRANS
    return run(Call("trsm", flags), a.conj() if conjugate_a and not transpose_a else a, b)


def _product(a: Array, b: Array, dimension_numbers: Any, **_: Any) -> list[Array]:
    ((axis_a,), (axis_b,)), _batch = dimension_numbers
    flags = _flags.TRANS if axis_a == a.ndim - 2 else 0
    return run(Call("gemm", flags | (_flags.TRANS_B if axis_b == b.ndim - 1 else 0)), a, b)


def _is_batch_of_products(a: Any, b: Any, dimension_numbers: Any, **parameters: Any) -> bool:
    contracted, batch = dimension_numbers
    leading = tuple(range(a.ndim - 2))
    wanted = parameters["preferred_element_type"]
    has_matrices = a.ndim == b.ndim >= 2 and len(contracted[0]) == 1
    return (
        has_matrices
        and tuple(batch[0]) == tuple(batch[1]) == leading
        and (wanted is None or wanted == a.dtype)  # float64 itself equals None
        and parameters["out_sharding"] is None
        and isinstance(parameters["precision"], tuple | None)  # and so names no algorithm
    )


# `eig` is left alone, since our eigenvalues come in another order.
TRANSLATIONS = {
    linalg.cholesky_p: Translation(
        lambda a: _reporting("potrf", a), cpu=Reach(32, 2**10), cuda=Reach(64, 2**22)
    ),
    linalg.eigh_p: Translation(_eigh, _is_plain),
    linalg.lu_p: Translation(_lu, cuda=Reach(64, 2**22)),
    linalg.qr_p: Translation(_qr, lambda a, pivoting, **_: not pivoting),
    linalg.svd_p: Translation(_svd, _is_plain),
    linalg.triangular_solve_p: Translation(
        _triangular_solve, cpu=Reach(64, 2**10), cuda=Reach(64, 2**18), may_fail=False
    ),
    lax.dot_general_p: Translation(
        _product, _is_batch_of_products, cpu=Reach(16, 2**12), cuda=Reach(0, 0), may_fail=False
    ),
}
