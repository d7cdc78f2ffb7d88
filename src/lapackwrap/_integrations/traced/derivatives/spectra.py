"""Derivatives of eigenvalues, singular values and their vectors.

Those of vectors divide by the gaps between values, and so are not finite at repeated ones.
"""

from lapackwrap._arrays.generic import namespace_of
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.derivatives.bands import tridiagonal_product
from lapackwrap._integrations.traced.derivatives.tables import derivative
from lapackwrap._integrations.traced.derivatives.vocabulary import (
    ZERO,
    Adjoint,
    adjoint,
    apply,
    columns,
    hermitian_part,
    identity,
    indices,
    is_complex,
    product,
    resized,
    rows,
    run,
)
from lapackwrap._options import Array

_ALL_PAIRS = {"syevx": "syevd", "sygvx": "sygvd", "stevx": "stevd"}


def _inverse_gaps(w: Array) -> Array:
    """1 / (w[j] - w[i]), with zeros on the diagonal."""
    unit = identity(w)
    return (1 - unit) / (columns(w) - rows(w) + unit)


def _along(v: Array, dv: Array) -> Array:
    """The real part of the inner product of each pair of columns."""
    return (dv * v.conj()).real.sum(-2)


def _turns(v: Array, dv: Array) -> Array:
    """i times the angle by which dv turns each column's real and positive entry. The sign rule
    turns it back."""
    if not is_complex(v):
        return ZERO
    xp, m = namespace_of(v), int(v.shape[-2])
    # The rule takes the first of the entries that tie, as a Toeplitz matrix's always do.
    tie = columns(xp.amax(abs(v), -2)) * (1 - 16 * m * float(xp.finfo(v.dtype).eps))
    is_chosen = rows(indices(v, m)) == columns(xp.argmax(xp.minimum(v.real, tie), -2))
    return columns((dv.imag * is_chosen).sum(-2) / (v.real * is_chosen).sum(-2)) * 1j


def _eigenvectors(w: Array, basis: Array, v: Array, change: Array, first: int = 0) -> Array:
    """The tangent of `v`, which are the columns of `basis` from `first`, up to their signs."""
    gaps = _inverse_gaps(w)
    gaps = gaps if basis is v else gaps[..., first : first + v.shape[-1]]
    dv = product(basis, product(Adjoint(basis), change) * gaps)
    return dv - _turns(v, dv) * v


def _eigenpairs(
    call: Call, inputs: tuple[Array, ...], w: Array, v: Array, change: Array
) -> tuple[Array, Array]:
    """`change` is that of the residual, with the pairs held. A range turns towards all vectors."""
    dv = ZERO
    if call.wants("v") and call.parameters:
        values, basis = run(Call(_ALL_PAIRS[call.routine], call.flags), *inputs)
        dv = _eigenvectors(values, basis, v, change, call.integers[0] - 1)
    elif call.wants("v"):
        dv = _eigenvectors(w, v, v, change)
    return _along(v, change), dv


@derivative("syevd", "syevx", needs="w v")
def syevd(call: Call, a: Array, w: Array, v: Array, da: Array) -> tuple[Array, Array]:
    return _eigenpairs(call, (a,), w, v, product(hermitian_part(da), v))


@derivative("sygvd", "sygvx", needs="w v")
def sygvd(
    call: Call, a: Array, b: Array, w: Array, v: Array, da: Array, db: Array
) -> tuple[Array, Array]:
    stretch = product(hermitian_part(db), v)
    change = product(hermitian_part(da), v) - stretch * columns(w)
    dw, dv = _eigenpairs(call, (a, b), w, v, change)
    return dw, dv - columns(_along(v, stretch)) * (v / 2)


@derivative("stevd", "stevx", needs="w v")
def stevd(
    call: Call, d: Array, e: Array, w: Array, v: Array, dd: Array, de: Array
) -> tuple[Array, Array]:
    return _eigenpairs(call, (d, e), w, v, tridiagonal_product(de, dd, de, v))


@derivative("hermitian_svd", needs="u s vh")
def hermitian_svd(
    call: Call, a: Array, u: Array, s: Array, vh: Array, da: Array
) -> tuple[Array, Array, Array]:
    signs = namespace_of(a).sign((u * vh.mT).real.sum(-2))
    change = product(hermitian_part(da), u)
    du = _eigenvectors(s * signs, u, u, change) if call.wants("u", "vh") else ZERO
    return du, _along(u, change) * signs, adjoint(du) * rows(signs)


@derivative("geev", needs="w vr")
def geev(call: Call, a: Array, w: Array, v: Array, da: Array) -> tuple[Array, Array, Array]:
    inner = apply(Call("gesv"), v, product(da * (1 + 0j), v))
    dv = ZERO
    if call.wants("vr"):
        dv = product(v, inner * _inverse_gaps(w))
        dv = dv - (columns(_along(v, dv)) + _turns(v, dv)) * v
    return (inner * identity(v)).sum(-1), ZERO, dv


@derivative("gesdd", needs="u s vh")
def gesdd(
    call: Call, a: Array, whole_u: Array, s: Array, vh: Array, da: Array
) -> tuple[Array, Array, Array]:
    (m, n), k = a.shape[-2:], s.shape[-1]
    whole_v = adjoint(vh)
    u, v = whole_u[..., :k], whole_v[..., :k]
    change = product(da, v)
    if not call.wants("u", "vh"):
        return ZERO, _along(u, change), ZERO

    inner = product(Adjoint(u), change)
    together = (inner + adjoint(inner)) * (_inverse_gaps(s) / 2)
    # The diagonal of a real difference is zero, even where a value is.
    sums = columns(s) + rows(s) + (0 if is_complex(a) else identity(s))
    apart = (inner - adjoint(inner)) / (2 * sums)
    du, dv = product(u, together + apart), product(v, together - apart)
    if m > k:
        du = du + (change - product(u, inner)) / columns(s)
    if n > k:
        dv = dv + (product(Adjoint(da), u) - product(v, Adjoint(inner))) / columns(s)
    turns = _turns(u, du)
    du, dv = _completed(whole_u, du - turns * u), _completed(whole_v, dv - turns * v)
    return du, _along(u, change), adjoint(dv)


def _completed(basis: Array, leading: Array) -> Array:
    """The tangent of a basis from that of its leading columns. Only the span of the others is
    determined, so they turn no more than it does."""
    (m, count), k = basis.shape[-2:], leading.shape[-1]
    if count == k:
        return leading
    others = basis * (indices(basis, count) >= k)
    following = product(basis[..., :k], product(Adjoint(leading), others))
    return resized(leading, m, count, basis) - following
