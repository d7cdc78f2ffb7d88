"""Sorts a Schur form by a Python function, which the C core cannot call.

Selected blocks rise past the others by the direct swaps of Bai and Demmel.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lapackwrap._bridge.driver import Routine

Selector: TypeAlias = Callable[..., object]
_Array: TypeAlias = NDArray[Any]

_GEES = Routine("gees")
_GESV = Routine("gesv")
_QR = Routine("qr")

# What a swap may leave below the blocks, in epsilons of their largest entry. LAPACK allows as much.
_SWAP_TOLERANCE = 20


def reorder_all(t: _Array, z: _Array, w: _Array, select: Selector) -> tuple[_Array, _Array]:
    """Sorts t and z in place and returns sdim and info. Matrices that hold NaN are left alone."""
    is_selected = _of_complex_number(select) if np.isrealobj(t) else select
    batch, n = w.shape[:-1], w.shape[-1]
    sdim, info = np.zeros(batch, np.int32), np.zeros(batch, np.int32)
    for index in np.ndindex(batch):
        if np.isnan(w[index]).any():
            continue
        selected = [bool(is_selected(value)) for value in w[index].tolist()]
        count = _reorder(t[index], z[index], selected)
        if count is None:
            t[index] = z[index] = np.nan
            info[index] = n + 1
        else:
            sdim[index] = count
    return sdim, info


def _of_complex_number(select: Selector) -> Selector:
    """For a real form SciPy passes both parts, or the real one to a function that takes one."""
    try:
        inspect.signature(select).bind(0.0, 0.0)
    except (TypeError, ValueError):
        return lambda value: select(value.real)
    return lambda value: select(value.real, value.imag)


def _reorder(t: _Array, z: _Array, selected: list[bool]) -> int | None:
    """The number of eigenvalues now in front, or None if two blocks were too close to swap."""
    n, front, start = len(t), 0, 0
    while start < n:
        size = 2 if start + 1 < n and t[start + 1, start] else 1
        if any(selected[start : start + size]):
            position = start
            while position > front:
                above = 2 if position - front > 1 and t[position - 1, position - 2] else 1
                position -= above
                if not _swap(t, z, position, above, size):
                    return None
            front += size
        start += size
    return front


def _swap(t: _Array, z: _Array, start: int, p: int, q: int) -> bool:
    """Exchanges the block of order p at `start` with the block of order q that follows it."""
    span = slice(start, start + p + q)
    pair = t[span, span].copy()
    a, b, c = pair[:p, :p], pair[p:, p:], pair[:p, p:]
    if p == q == 1:
        basis = np.vstack([c, b - a])
    else:
        # With a x - x b = c, the columns of (-x, I) span the invariant subspace of b.
        eye_p, eye_q = np.eye(p, dtype=t.dtype), np.eye(q, dtype=t.dtype)
        sylvester = np.kron(a, eye_q) - np.kron(eye_p, b.T)
        basis = np.vstack([-_GESV((sylvester, c.ravel()))[0].reshape(p, q), eye_q])
    _transform(t, z, span, _QR((basis,))[0])

    left_below = t[span, span][q:, :q]
    precision = np.finfo(t.dtype)
    limit = _SWAP_TOLERANCE * max(precision.eps * abs(pair).max(), precision.smallest_subnormal)
    if not abs(left_below).max() <= limit:
        return False
    left_below[...] = 0
    for first, size in ((start, q), (start + q, p)):
        if size == 2:
            _standardize(t, z, slice(first, first + 2))
    if p == q == 1:
        t[start, start], t[start + 1, start + 1] = b[0, 0], a[0, 0]
    return True


def _standardize(t: _Array, z: _Array, span: slice) -> None:
    """Gives a block of order 2 LAPACK's form: equal diagonal entries, or triangular."""
    block, rotation = _GEES((t[span, span],))[:2]
    _transform(t, z, span, rotation)
    t[span, span] = block


def _transform(t: _Array, z: _Array, span: slice, unitary: _Array) -> None:
    t[span, span.start :] = unitary.conj().T @ t[span, span.start :]
    t[: span.stop, span] = t[: span.stop, span] @ unitary
    z[:, span] = z[:, span] @ unitary
