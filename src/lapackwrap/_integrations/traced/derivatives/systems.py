"""Derivatives of solutions, of the factors that give them, and of determinants."""

from dataclasses import replace

from lapackwrap._arrays.generic import namespace_of
from lapackwrap._flags import (
    CONJ_TRANS,
    PIVOTS_FROM_ZERO,
    RIGHT,
    SYMMETRIC,
    TRANS,
    UNIT_DIAGONAL,
    UPPER,
)
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.derivatives.tables import adjoint_of, derivative
from lapackwrap._integrations.traced.derivatives.vocabulary import (
    ZERO,
    Adjoint,
    adjoint,
    apply,
    diagonal,
    hermitian_part,
    identity,
    indices,
    is_complex,
    joined,
    product,
    resized,
    rows,
    run,
    solve_triangular,
    total,
    triangle,
)
from lapackwrap._options import Array


def _as_flagged(a: Array, flags: int) -> Array:
    return Adjoint(a) if flags & CONJ_TRANS else a.mT if flags & TRANS else a


@derivative("gesv", needs="x")
def gesv(call: Call, a: Array, b: Array, x: Array, da: Array, db: Array) -> Array:
    return apply(call, a, db - product(da, x))


@adjoint_of("gesv")
def gesv_adjoint(call: Call, g: Array, a: Array, _: None) -> Array:
    return apply(call, adjoint(a), g)


@derivative("trtrs", "trsm", needs="x")
def trsm(call: Call, a: Array, b: Array, x: Array, da: Array, db: Array) -> Array:
    da = _as_flagged(da * triangle(a, call.flags), call.flags)
    return apply(call, a, db - (product(x, da) if call.flags & RIGHT else product(da, x)))


@adjoint_of("trtrs", "trsm", "getrs")
def flagged_adjoint(call: Call, g: Array, *inputs: Array) -> Array:
    if call.flags & TRANS:
        return apply(replace(call, flags=call.flags ^ TRANS), *inputs[:-1], g.conj()).conj()
    return apply(replace(call, flags=call.flags ^ CONJ_TRANS), *inputs[:-1], g)


@derivative("posv", "sysv", needs="x")
def hermitian_solve(call: Call, a: Array, b: Array, x: Array, da: Array, db: Array) -> Array:
    da = (da + da.mT) / 2 if call.flags & SYMMETRIC else hermitian_part(da)
    return apply(call, a, db - product(da, x))


@adjoint_of("posv", "potrs", "sysv", "pbsv")
def self_adjoint(call: Call, g: Array, a: Array, _: None) -> Array:
    return apply(call, a.conj() if call.flags & SYMMETRIC else a, g)


@derivative("inv", needs="inv")
def inv(call: Call, a: Array, x: Array, da: Array) -> Array:
    return -product(x, da, x)


@derivative("potrf", needs="c")
def potrf(call: Call, a: Array, c: Array, da: Array) -> Array:
    lower = adjoint(c) if call.flags & UPPER else c
    whitened = solve_triangular(lower, hermitian_part(da))
    whitened = solve_triangular(lower, whitened, RIGHT | CONJ_TRANS)
    dc = product(lower, whitened * (triangle(c) - identity(c) / 2))
    return adjoint(dc) if call.flags & UPPER else dc


@derivative("potrs", needs="x")
def potrs(call: Call, c: Array, b: Array, x: Array, dc: Array, db: Array) -> Array:
    if call.flags & UPPER:
        lower, d_lower = adjoint(c), adjoint(dc)
    else:
        lower, d_lower = c, dc
    lower, d_lower = namespace_of(c).tril(lower), d_lower * triangle(c)
    change = product(d_lower, product(Adjoint(lower), x))
    return apply(call, c, db - change - product(lower, product(Adjoint(d_lower), x)))


def _permuted(piv: Array, b: Array, flags: int, like: Array) -> Array:
    """The rows of b in the order of the pivots, by a solve whose factors are the identity."""
    unit = identity(like, piv.shape[-1])
    return apply(Call("getrs", flags & (PIVOTS_FROM_ZERO | CONJ_TRANS)), unit, piv, b)


@derivative("getrf", needs="lu piv")
def getrf(call: Call, a: Array, lu: Array, piv: Array, da: Array) -> Array:
    xp, (m, n) = namespace_of(a), a.shape[-2:]
    if m > n:
        in_place = indices(a, m)[n:] + (0 if call.flags & PIVOTS_FROM_ZERO else 1)
        piv = joined([piv, piv[..., :1] * 0 + in_place], -1)
    # Both factors are made square, and regular, by the identity.
    lower = xp.tril(resized(lu, m, m, a), -1) + identity(a, m)
    upper = xp.triu(resized(lu, n, n, a)) + identity(a) * (indices(a, n) >= m)
    inner = solve_triangular(lower, _permuted(piv, da, call.flags, a))
    inner = solve_triangular(upper, inner, RIGHT | UPPER)
    below = inner * triangle(a, UNIT_DIAGONAL)
    return product(lower, below) + product(inner - below, upper)


@derivative("getrs", needs="x")
def getrs(
    call: Call, lu: Array, piv: Array, b: Array, x: Array, dlu: Array, _: Array, db: Array
) -> Array:
    if dlu is ZERO:
        return apply(call, lu, piv, db)
    xp = namespace_of(lu)
    d_lower = dlu * triangle(lu, UNIT_DIAGONAL)
    da = product(d_lower, xp.triu(lu)) + product(xp.tril(lu, -1) + identity(lu), dlu - d_lower)
    da = _permuted(piv, da, call.flags | CONJ_TRANS, lu)
    return apply(call, lu, piv, db - product(_as_flagged(da, call.flags), x))


@derivative("slogdet", needs="sign")
def slogdet(call: Call, a: Array, sign: Array, da: Array) -> tuple[Array, Array]:
    change = total(da * apply(Call("inv"), a).mT)
    return (change.imag * (1j * sign) if is_complex(a) else ZERO), change.real


@derivative("det")
def det(call: Call, a: Array, da: Array) -> Array:
    return total(da * _cofactors(a))


def _cofactors(a: Array) -> Array:
    """Of a singular matrix too. Polynomials keep every derivative right there, up to order 3."""
    xp, n = namespace_of(a), a.shape[-1]

    def shifted(down: int, right: int) -> Array:
        return xp.roll(a, (down, right), (-2, -1))

    if n == 2:
        return shifted(1, 1) * (2 * identity(a) - 1)
    if n == 3:
        return shifted(1, 1) * shifted(2, 2) - shifted(1, 2) * shifted(2, 1)

    # The determinant times the inverse stays accurate if a zero pivot is made a tiny one.
    lu, piv = run(Call("getrf", PIVOTS_FROM_ZERO), a)
    sizes = abs(diagonal(lu))
    least = rows(xp.amin(xp.where(sizes == 0, 1, sizes), -1))
    lu = lu + identity(a) * rows(xp.where(sizes == 0, least * xp.finfo(a.dtype).eps, 0))
    determinant = xp.where(piv == indices(a, n), diagonal(lu), -diagonal(lu)).prod(-1)
    inverse = apply(Call("getrs", PIVOTS_FROM_ZERO), lu, piv, identity(a))
    return inverse.mT * determinant[..., None, None]
