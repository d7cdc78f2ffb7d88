"""Derivatives of products."""

from lapackwrap._flags import CONJ_TRANS, CONJ_TRANS_B, TRANS
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.derivatives.tables import adjoint_of, derivative
from lapackwrap._integrations.traced.derivatives.vocabulary import (
    Adjoint,
    apply,
    columns,
    product,
    rows,
)
from lapackwrap._options import Array


@derivative("gemm")
def gemm(call: Call, a: Array, b: Array, _: None, da: Array, db: Array, __: Array) -> Array:
    return apply(call, da, b) + apply(call, a, db)


@adjoint_of("gemm")
def gemm_adjoint(call: Call, g: Array, a: Array, b: Array, _: None) -> Array:
    flips_a, flips_b = call.flags & CONJ_TRANS, call.flags & CONJ_TRANS_B
    if a is None and flips_a:
        return product(Adjoint(b) if flips_b else b, Adjoint(g))
    if a is None:
        return product(g, b if flips_b else Adjoint(b))
    if flips_b:
        return product(Adjoint(g), Adjoint(a) if flips_a else a)
    return product(a if flips_a else Adjoint(a), g)


@derivative("gemv")
def gemv(call: Call, a: Array, x: Array, _: None, da: Array, dx: Array, __: Array) -> Array:
    if call.flags & TRANS:
        return (product(columns(x), da) + product(columns(dx), a))[..., 0, :]
    return (product(da, rows(x)) + product(a, rows(dx)))[..., 0]


@adjoint_of("gemv")
def gemv_adjoint(call: Call, g: Array, a: Array, x: Array, _: None) -> Array:
    if x is None:
        return product(a.conj() if call.flags & TRANS else Adjoint(a), rows(g))[..., 0]
    x = x.conj()
    return rows(x) * columns(g) if call.flags & TRANS else rows(g) * columns(x)


@derivative("dot")
def dot(call: Call, x: Array, y: Array, dx: Array, dy: Array) -> Array:
    return (dx * y + dy * x).sum(-1)


@adjoint_of("dot")
def dot_adjoint(call: Call, g: Array, x: Array, y: Array) -> Array:
    return g[..., None] * (y if x is None else x).conj()
