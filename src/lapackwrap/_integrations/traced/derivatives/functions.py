"""Derivatives of the functions of a matrix and of `polar`, to any order at repeated values too.

They apply linear maps whose own derivatives are given here, so that no framework differentiates
the eigenvectors inside.
"""

from collections.abc import Callable
from dataclasses import replace

from lapackwrap._arrays.generic import namespace_of
from lapackwrap._flags import HERMITIAN, LEFT
from lapackwrap._integrations.traced.calls import MAP, Call
from lapackwrap._integrations.traced.derivatives.systems import self_adjoint
from lapackwrap._integrations.traced.derivatives.tables import adjoint_of, derivative, linear_map
from lapackwrap._integrations.traced.derivatives.vocabulary import (
    ZERO,
    Adjoint,
    adjoint,
    apply,
    columns,
    from_triangle,
    hermitian_part,
    identity,
    is_complex,
    joined,
    product,
    rows,
    run,
    size_of,
)
from lapackwrap._options import Array

_FUNCTIONS = ("expm", "logm", "sqrtm", "general_powm")
_FRECHET_MAPS = tuple(name + MAP for name in _FUNCTIONS)
_LYAPUNOV = Call("lyapunov" + MAP)


@derivative(*_FUNCTIONS, "powm")
def function(call: Call, a: Array, da: Array) -> Array:
    if call.routine == "powm":
        call = replace(call, routine="general_powm", flags=HERMITIAN)
    frechet = replace(call, routine=call.routine + MAP)
    return apply(frechet, a, hermitian_part(da) if call.flags & HERMITIAN else da)


@linear_map(*_FRECHET_MAPS)
def frechet(call: Call, a: Array, e: Array) -> Array:
    """The derivative of f at a in the direction e, which is a corner of f([[a, e], [0, a]])."""
    name = call.routine.removesuffix(MAP)
    is_polynomial = any(t is not None and t % 1 == 0 for t in call.parameters)
    if call.flags & HERMITIAN and not is_polynomial:
        return _in_eigenbasis(a, e, lambda w: _divided_differences(name, w, *call.parameters))
    block, corner = _block(call, a, e)
    return corner(apply(Call(name, parameters=call.parameters), block))


@derivative(*_FRECHET_MAPS)
def frechet_derivative(call: Call, a: Array, e: Array, da: Array, de: Array) -> Array:
    if da is ZERO:
        return apply(call, a, de)
    block, corner = _block(call, a, e)
    first, second = identity(block)[:, : a.shape[-1]], identity(block)[:, a.shape[-1] :]
    da = hermitian_part(da) if call.flags & HERMITIAN else da
    twice = product(first, da, Adjoint(first)) + product(second, da, Adjoint(second))
    return apply(call, a, de) + corner(apply(replace(call, flags=0), block, twice))


@adjoint_of(*_FRECHET_MAPS)
def frechet_adjoint(call: Call, g: Array, a: Array, _: None) -> Array:
    return apply(call, a if call.flags & HERMITIAN else adjoint(a), g)


def _block(call: Call, a: Array, e: Array) -> tuple[Array, Callable[[Array], Array]]:
    """[[a, e], [0, a]] with e scaled to the size of a, and what takes a result's corner back."""
    xp, n = namespace_of(a), a.shape[-1]
    a = from_triangle(a) if call.flags & HERMITIAN else a
    size_a, size_e = size_of(a), size_of(e)
    e = e / size_e * size_a
    a = xp.broadcast_to(a, e.shape)
    halves = [joined(half, -1) for half in ([a, e], [xp.zeros_like(e), a])]
    return joined(halves, -2), lambda f: f[..., :n, n:] / size_a * size_e


def _in_eigenbasis(a: Array, e: Array, factors_of: Callable[[Array], Array]) -> Array:
    """Multiplies each entry of e, in the basis of a's eigenvectors, by a function of its values."""
    w, v = run(Call("syevd"), a)
    return product(v, product(Adjoint(v), e, v) * factors_of(w), Adjoint(v))


def _divided_differences(name: str, w: Array, t: float | None = None) -> Array:
    """(f(w[i]) - f(w[j])) / (w[i] - w[j]) without cancellation, and f' where they are equal."""
    xp = namespace_of(w)
    if name != "expm":  # as in the function itself, what rounding has made negative is zero
        noise = (8 + 2 * w.shape[-1]) * xp.finfo(w.dtype).eps * abs(w[..., -1:])
        w = xp.where((w < 0) & (w >= -noise), 0, w)
    low, high = xp.minimum(rows(w), columns(w)), xp.maximum(rows(w), columns(w))
    gap = high - low
    if name == "expm":
        return xp.exp(high) * xp.where(gap == 0, 1, -xp.expm1(-gap) / gap)
    if name == "sqrtm":
        return 1 / (xp.sqrt(low) + xp.sqrt(high))
    log_ratio = xp.log1p(gap / low)
    if t is None:
        return xp.where(gap == 0, xp.where(low > 0, 1 / low, xp.nan), log_ratio / gap)
    return high ** (t - 1) * xp.where(gap == 0, t, xp.expm1(-t * log_ratio) / xp.expm1(-log_ratio))


@linear_map(_LYAPUNOV.routine)
def lyapunov(call: Call, p: Array, c: Array) -> Array:
    """The x of p x + x p = c - c^H, for Hermitian p."""

    def factors_of(w: Array) -> Array:
        sums = rows(w) + columns(w)
        # A real x has no diagonal. The rounding errors there would be divided by a tiny value.
        return 1 / sums if is_complex(p) else namespace_of(w).where(identity(w) > 0, 0, 1 / sums)

    return _in_eigenbasis(p, c - adjoint(c), factors_of)


@derivative(_LYAPUNOV.routine, needs="x")
def lyapunov_derivative(call: Call, p: Array, c: Array, x: Array, dp: Array, dc: Array) -> Array:
    return apply(call, p, dc - product(hermitian_part(dp), x))


adjoint_of(_LYAPUNOV.routine)(self_adjoint)


@derivative("polar", needs="u")
def polar(call: Call, a: Array, u: Array, da: Array) -> tuple[Array, Array]:
    if a.shape[-2] < a.shape[-1]:
        du = adjoint(_tall_polar(adjoint(a), adjoint(u), adjoint(da)))
    else:
        du = _tall_polar(a, u, da)
    if call.flags & LEFT:
        return du, hermitian_part(product(da, Adjoint(u)) + product(a, Adjoint(du)))
    return du, hermitian_part(product(Adjoint(u), da) + product(Adjoint(du), a))


def _tall_polar(a: Array, u: Array, da: Array) -> Array:
    p, inner = product(Adjoint(u), a), product(Adjoint(u), da)
    du = product(u, apply(_LYAPUNOV, p, inner))
    if a.shape[-2] == a.shape[-1]:
        return du
    return du + product(da - product(u, inner), apply(Call("inv"), p))
