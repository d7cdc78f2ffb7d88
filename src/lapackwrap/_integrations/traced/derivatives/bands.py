"""Derivatives of the solutions of band systems, in time and memory linear in their order."""

from collections.abc import Iterator
from dataclasses import replace

from lapackwrap._flags import UPPER
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.derivatives.tables import adjoint_of, derivative
from lapackwrap._integrations.traced.derivatives.vocabulary import ZERO, apply, joined, rows
from lapackwrap._integrations.traced.framework import framework_of
from lapackwrap._options import Array


def _padded(a: Array, above: int, below: int, like: Array) -> Array:
    return a if a is ZERO or above == below == 0 else framework_of(like).pad(a, above, below)


def _lowered(a: Array, distance: int, like: Array) -> Array:
    """With its rows moved down. Those that leave are lost, as the corners of a band must be."""
    return _padded(a, distance, -distance, like)


def _diagonals(ab: Array, count: int, above: int, n: int) -> Iterator[tuple[int, Array]]:
    """Each as a column, after its distance below the main one, which is at most n."""
    for row in range(count):
        yield max(-n, min(row - above, n)), rows(ab[..., row, :])


def tridiagonal_product(dl: Array, d: Array, du: Array, x: Array) -> Array:
    below = _padded(rows(dl) * x[..., :-1, :], 1, 0, x)
    return rows(d) * x + below + _padded(rows(du) * x[..., 1:, :], 0, 1, x)


@derivative("gtsv", needs="x")
def gtsv(call: Call, dl: Array, d: Array, du: Array, b: Array, x: Array, *tangents: Array) -> Array:
    ddl, dd, ddu, db = tangents
    return apply(call, dl, d, du, db - tridiagonal_product(ddl, dd, ddu, x))


@adjoint_of("gtsv")
def gtsv_adjoint(call: Call, g: Array, dl: Array, d: Array, du: Array, _: None) -> Array:
    return apply(call, du.conj(), d.conj(), dl.conj(), g)


@derivative("gbsv", needs="x")
def gbsv(call: Call, ab: Array, b: Array, x: Array, dab: Array, db: Array) -> Array:
    count, n = map(int, ab.shape[-2:])
    for distance, change in _diagonals(dab, count, call.integers[1], n):
        db = db - _lowered(change * x, distance, x)
    return apply(call, ab, db)


@adjoint_of("gbsv")
def gbsv_adjoint(call: Call, g: Array, ab: Array, _: None) -> Array:
    count, n = map(int, ab.shape[-2:])
    diagonals = _diagonals(ab.conj(), count, call.integers[1], n)
    mirrored = [_lowered(diagonal, distance, ab).mT for distance, diagonal in diagonals]
    return apply(replace(call, parameters=call.parameters[::-1]), joined(mirrored[::-1], -2), g)


@derivative("pbsv", needs="x")
def pbsv(call: Call, ab: Array, b: Array, x: Array, dab: Array, db: Array) -> Array:
    count, n = map(int, ab.shape[-2:])
    for distance, change in _diagonals(dab, count, count - 1 if call.flags & UPPER else 0, n):
        if distance:
            db = db - _lowered(change * x, distance, x) - change.conj() * _lowered(x, -distance, x)
        else:
            db = db - change.real * x
    return apply(call, ab, db)
