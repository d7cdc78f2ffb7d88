"""PyTorch's backward pass, made from a derivative in forward form.

The derivative is applied to `Linear` records in place of tangents. They compute nothing, and
`pull_back` then applies the adjoint of each step, from the last to the first.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch

from lapackwrap._integrations.traced.calls import Call, Shape, broadcast, present
from lapackwrap._integrations.traced.derivatives.tables import ADJOINTS
from lapackwrap._integrations.traced.derivatives.vocabulary import ZERO
from lapackwrap._options import Array

Step: TypeAlias = Callable[[Array], Array]


def _unchanged(g: Array) -> Array:
    return g


def _conjugate(factor: Any) -> Any:
    return factor.conj() if isinstance(factor, torch.Tensor) else factor.conjugate()


class Linear:
    """A tensor of this shape and type that depends linearly on its `sources`.

    Each source comes with the adjoint of that dependence. `tape` lists the records in order."""

    def __init__(
        self, tape: list["Linear"], shape: Shape, dtype: Any, *sources: tuple["Linear", Step]
    ) -> None:
        self.tape, self.shape, self.dtype, self.sources = tape, tuple(shape), dtype, sources
        self.ndim = len(self.shape)
        tape.append(self)

    def _then(self, step: Step, shape: Shape | None = None, dtype: Any = None) -> "Linear":
        shape = self.shape if shape is None else shape
        return Linear(self.tape, shape, dtype or self.dtype, (self, step))

    def _with(self, other: Any) -> tuple[Shape, Any]:
        """The shape and type of an elementwise result. Only a complex operand changes the type."""
        is_complex = (
            other.dtype.is_complex if hasattr(other, "dtype") else isinstance(other, complex)
        )
        shape = broadcast(self.shape, getattr(other, "shape", ()))
        return shape, self.dtype.to_complex() if is_complex else self.dtype

    def _plus(self, other: "Linear", step: Step) -> "Linear":
        if other is ZERO:
            return self
        return Linear(self.tape, *self._with(other), (self, _unchanged), (other, step))

    def __add__(self, other: "Linear") -> "Linear":
        return self._plus(other, _unchanged)

    def __sub__(self, other: "Linear") -> "Linear":
        return self._plus(other, torch.neg)

    def __neg__(self) -> "Linear":
        return self._then(torch.neg)

    def __mul__(self, factor: Any) -> "Linear":
        return self._then(lambda g: g * _conjugate(factor), *self._with(factor))

    def __truediv__(self, divisor: Any) -> "Linear":
        return self._then(lambda g: g / _conjugate(divisor), *self._with(divisor))

    def conj(self) -> "Linear":
        return self._then(torch.conj)

    @property
    def real(self) -> "Linear":
        return self._then(_unchanged, dtype=self.dtype.to_real())

    @property
    def imag(self) -> "Linear":
        return self._then(lambda g: g * 1j, dtype=self.dtype.to_real())

    @property
    def mT(self) -> "Linear":
        *batch, m, n = self.shape
        return self._then(lambda g: g.transpose(-1, -2), (*batch, n, m))

    def sum(self, axis: int) -> "Linear":
        kept = list(self.shape)
        del kept[axis]
        return self._then(lambda g: g.unsqueeze(axis).expand(self.shape), tuple(kept))

    def __getitem__(self, index: tuple[Any, ...]) -> "Linear":
        split = self.ndim - sum(entry is not None for entry in index[1:])
        whole = tuple(map(int, self.shape[split:]))
        part = np.broadcast_to(0, whole)[index].shape

        def embed(g: Array) -> Array:
            if math.prod(part) == math.prod(whole):
                return g.reshape(self.shape)
            embedded = g.new_zeros(self.shape)
            embedded[index] = g
            return embedded

        return self._then(embed, (*self.shape[:split], *part))


def pad(a: Array, above: int, below: int) -> Array:
    """`Framework.pad`, of a tensor or a record."""
    if not isinstance(a, Linear):
        return torch.constant_pad_nd(a, (0, 0, above, below))
    *batch, m, n = a.shape
    return a._then(lambda g: pad(g, -above, -below), (*batch, m + above + below, n))


def record(call: Call, inputs: Sequence[Any]) -> Linear:
    """The result of a routine that is linear in the one of its inputs that is a record."""
    (source,) = (x for x in inputs if isinstance(x, Linear))
    others = [None if x is source else x for x in inputs]
    (form,) = present(call.forms(inputs))
    return source._then(lambda g: ADJOINTS[call.routine](call, g, *others), form.shape)


def pull_back(
    tape: list[Linear], cotangents: Iterable[tuple[Linear | None, Array]]
) -> dict[Linear, Array]:
    """The cotangents of the records that have no sources, from those of results."""
    sums: dict[Linear, Array] = {}

    def add(to: Linear, g: Array) -> None:
        g = g.sum_to_size(to.shape)
        g = g.to(to.dtype) if to.dtype.is_complex else g.real
        sums[to] = sums[to] + g if to in sums else g

    for result, g in cotangents:
        if result is not None and g is not None:
            add(result, g)
    while tape:  # emptied, since it and its records refer to each other
        latest = tape.pop()
        if latest.sources and latest in sums:
            g = sums.pop(latest)
            for source, step in latest.sources:
                add(source, step(g))
    return sums
