"""The words in which derivatives are written, for either framework.

A tangent may be an array, `ZERO`, or a record from which PyTorch's backward pass is made. So only
what all three have is applied to one: sums, products with arrays, `mT`, `conj`, `real`, `imag`,
`sum`, indexing after an ellipsis, and the routines that are linear in it.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from lapackwrap._arrays.generic import dtype_name_of, namespace_of
from lapackwrap._flags import CONJ_TRANS, CONJ_TRANS_B, UNIT_DIAGONAL, UPPER
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.framework import framework_of
from lapackwrap._options import Array


class _Zero:
    """The tangent of what does not change. It costs no arithmetic."""

    def _itself(self, *arguments: object) -> "_Zero":
        return self

    def __add__(self, other: Array) -> Array:
        return other

    def __sub__(self, other: Array) -> Array:
        return -other

    __radd__ = __rsub__ = __add__
    __neg__ = __mul__ = __truediv__ = __getitem__ = conj = sum = _itself
    mT = real = imag = property(_itself)


ZERO: Any = _Zero()


class Adjoint(NamedTuple):
    """A factor of a product that is taken as its conjugate transpose, with no copy."""

    of: Array


def run(call: Call, *inputs: Array) -> list[Array]:
    return framework_of(*inputs).run(call, inputs)


def apply(call: Call, *inputs: Array) -> Array:
    """The one result of a call, which is linear in any input that is a tangent."""
    return ZERO if any(x is ZERO for x in inputs) else run(call, *inputs)[0]


def product(*factors: Array) -> Array:
    """From left to right."""
    return reduce(_multiply, factors)


def _multiply(a: Array, b: Array) -> Array:
    flags = 0
    if isinstance(a, Adjoint):
        a, flags = a.of, CONJ_TRANS
    if isinstance(b, Adjoint):
        b, flags = b.of, flags | CONJ_TRANS_B
    return apply(Call("gemm", flags), a, b)


def solve_triangular(a: Array, b: Array, flags: int = 0) -> Array:
    return apply(Call("trsm", flags), a, b)


def adjoint(a: Array) -> Array:
    return a.mT.conj()


def hermitian_part(a: Array) -> Array:
    """As in both frameworks, a Hermitian matrix is taken to change into another such."""
    return (a + adjoint(a)) / 2


def from_triangle(a: Array, flags: int = 0) -> Array:
    """The Hermitian matrix that the triangle named by `flags` stands for."""
    xp = namespace_of(a)
    below = xp.tril(adjoint(a) if flags & UPPER else a, -1)
    return below + adjoint(below) + identity(a) * rows(diagonal(a).real)


def is_complex(a: Array) -> bool:
    return dtype_name_of(a).startswith("complex")


def identity(like: Array, m: int | None = None, n: int | None = None) -> Array:
    """In the type of `like`, and by default of the order of its columns' count."""
    m = like.shape[-1] if m is None else m
    return framework_of(like).identity(int(m), int(m if n is None else n), like)


def indices(like: Array, count: int) -> Array:
    return framework_of(like).indices(int(count), like)


def triangle(like: Array, flags: int = 0) -> Array:
    """Ones where a triangular matrix with these flags has entries of its own."""
    xp, offset = namespace_of(like), 1 if flags & UNIT_DIAGONAL else 0
    ones = identity(like, *like.shape[-2:]) * 0 + 1
    return xp.triu(ones, offset) if flags & UPPER else xp.tril(ones, -offset)


def resized(a: Array, m: int, n: int, like: Array) -> Array:
    """Cut, or padded with zeros, to m x n."""
    a = a[..., :m, :n]
    if a.shape[-2] < m:
        a = product(identity(like, m, a.shape[-2]), a)
    return product(a, identity(like, a.shape[-1], n)) if a.shape[-1] < n else a


def joined(parts: Sequence[Array], axis: int) -> Array:
    return framework_of(*parts).concatenate(parts, axis)


def diagonal(a: Array) -> Array:
    return a.diagonal(0, -2, -1)


def rows(x: Array) -> Array:
    """A vector as the factors of a matrix's rows."""
    return x[..., None]


def columns(x: Array) -> Array:
    return x[..., None, :]


def total(a: Array) -> Array:
    return a.sum(-1).sum(-1)


def size_of(a: Array) -> Array:
    """A power of two near each matrix's largest entry, which divides exactly and has no tangent."""
    xp = namespace_of(a)
    largest = xp.amax(abs(a), (-2, -1))[..., None, None]
    return xp.exp2(xp.floor(xp.log2(xp.where(largest == 0, 1, largest))))
