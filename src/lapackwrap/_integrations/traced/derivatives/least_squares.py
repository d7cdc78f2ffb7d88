"""Derivatives of QR factors, pseudoinverses, fits and condition numbers."""

import sys

from lapackwrap import _flags
from lapackwrap._arrays.generic import namespace_of
from lapackwrap._flags import HERMITIAN, REDUCED, RIGHT, UPPER
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.derivatives.spectra import gesdd
from lapackwrap._integrations.traced.derivatives.tables import derivative
from lapackwrap._integrations.traced.derivatives.vocabulary import (
    ZERO,
    Adjoint,
    adjoint,
    apply,
    from_triangle,
    hermitian_part,
    identity,
    product,
    rows,
    run,
    size_of,
    solve_triangular,
    total,
    triangle,
)
from lapackwrap._options import Array


def _singular_values(a: Array, da: Array) -> tuple[Array, Array]:
    call = Call("gesdd", REDUCED)
    u, s, vh = run(call, a)
    return s, gesdd(call.only("s"), a, u, s, vh, da)[1]


@derivative("qr", needs="q r")
def qr(call: Call, a: Array, q: Array, r: Array, da: Array) -> tuple[Array, Array]:
    k = q.shape[-1]
    if k > a.shape[-1]:
        raise NotImplementedError("qr: the complete Q of a tall matrix has no derivative")
    # PyTorch cannot always batch a slice that takes everything.
    change = solve_triangular(r[..., :k], da[..., :k] if k < a.shape[-1] else da, RIGHT | UPPER)
    inner = product(Adjoint(q), change)
    below = inner * (triangle(r[..., :k]) - identity(q) / 2)
    rotation = below - adjoint(below)
    dr = (product(Adjoint(q), da) - product(rotation, r)) * triangle(r, UPPER)
    return change + product(q, rotation - inner), dr


@derivative("pinv", needs="x")
def pinv(call: Call, a: Array, _: Array, x: Array, da: Array, __: Array) -> Array:
    if call.flags & HERMITIAN:
        a, da = from_triangle(a), hermitian_part(da)
    if a.shape[-2] < a.shape[-1]:
        return adjoint(_tall_pinv(adjoint(a), adjoint(x), adjoint(da)))
    return _tall_pinv(a, x, da)


def _tall_pinv(a: Array, x: Array, da: Array) -> Array:
    """Golub and Pereyra's formula for a constant rank, with no square of the longer side."""
    outside_range = adjoint(da) - product(Adjoint(da), a, x)
    change = product(x, da)
    null_space = identity(a) - product(x, a)
    inside = product(null_space, Adjoint(change)) - change
    return product(inside, x) + product(x, Adjoint(x), outside_range)


@derivative("lstsq", needs="x residuals")
def lstsq(
    call: Call, a: Array, b: Array, x: Array, residuals: Array, da: Array, db: Array
) -> tuple[Array, ...]:
    (rcond,) = call.parameters
    cutoff = rcond if rcond and rcond > 0 else int(max(a.shape[-2:])) * sys.float_info.epsilon
    residual, change = b - product(a, x), db - product(da, x)
    dx = ds = ZERO
    if call.wants("x") and a.shape[-1]:
        inverse = apply(Call("pinv", parameters=(cutoff,)), a)
        pulled = product(Adjoint(da), product(Adjoint(inverse), x))
        size = size_of(a)  # whose square may be out of range
        tilted = product(Adjoint(inverse * size), product(Adjoint(da), residual / size))
        dx = product(inverse, change + tilted - product(a, pulled)) + pulled
    if call.wants("s") and da is not ZERO:
        ds = _singular_values(a, da)[1]
    return dx, (change * (2 * residual.conj())).real.sum(-2), ZERO, ds


@derivative("cond", needs="cond")
def cond(call: Call, a: Array, value: Array, da: Array) -> Array:
    (norm,) = call.parameters
    if norm in (_flags.NORM_2, _flags.NORM_MINUS_2):
        s, ds = _singular_values(a, da)
        relative = ds / s
        return (relative[..., 0] - relative[..., -1]) * (value if norm == _flags.NORM_2 else -value)
    x = apply(Call("inv"), a)
    return (_relative_change(norm, a, da) - _relative_change(norm, x, product(x, da, x))) * value


def _relative_change(norm: float | None, a: Array, da: Array) -> Array:
    """Of a norm, which is the inner product of a matrix with the norm's gradient."""
    xp = namespace_of(a)
    if norm == _flags.NORM_FROBENIUS:
        gradient = a / size_of(a)
    elif norm == _flags.NORM_NUCLEAR:
        gradient = run(Call("polar"), a)[0]
    else:
        if norm in (_flags.NORM_1, _flags.NORM_MINUS_1):
            a, da = a.mT, da.mT
        sums = abs(a).sum(-1)
        extreme = xp.amax if norm in (_flags.NORM_1, _flags.NORM_INF) else xp.amin
        gradient = a / xp.where(a == 0, 1, abs(a)) * rows(sums == rows(extreme(sums, -1)))
    return total((da * gradient.conj()).real) / total((a * gradient.conj()).real)
