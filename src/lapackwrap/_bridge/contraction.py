"""The axes of `dot_general`."""

import math
from collections.abc import Iterator, Sequence
from operator import index
from typing import NamedTuple, TypeAlias

import numpy as np

from lapackwrap._arrays.cuda import Queue
from lapackwrap._arrays.libraries.memory import stand_in
from lapackwrap._arrays.view import CPU, View
from lapackwrap._bridge.folding import Axis, merged, slices

_Pair: TypeAlias = tuple[Sequence[int], Sequence[int]]
DimensionNumbers: TypeAlias = tuple[_Pair, _Pair]


class Contraction(NamedTuple):
    a_contracted: tuple[int, ...]
    b_contracted: tuple[int, ...]
    a_batch: tuple[int, ...]
    b_batch: tuple[int, ...]


# The form that operands of any rank can be brought to: (batch, free, contracted).
CANONICAL = Contraction((2,), (2,), (0,), (0,))


def parse(numbers: DimensionNumbers) -> Contraction:
    try:
        (a_contracted, b_contracted), (a_batch, b_batch) = numbers
        groups = (a_contracted, b_contracted, a_batch, b_batch)
        axes = Contraction(*(tuple(map(index, group)) for group in groups))
    except (TypeError, ValueError):
        raise TypeError(
            "dot_general: dimension_numbers must be ((a_contracted, b_contracted), "
            f"(a_batch, b_batch)), four sequences of axes, not {numbers!r}"
        ) from None
    if len(axes.a_contracted) != len(axes.b_contracted) or len(axes.a_batch) != len(axes.b_batch):
        raise ValueError(f"dot_general: the axes of a and b do not pair up in {numbers!r}")
    return axes


def _free(name: str, view: View, named: tuple[int, ...]) -> tuple[int, ...]:
    free = tuple(axis for axis in range(view.ndim) if axis not in named)
    if len(free) + len(named) != view.ndim:
        raise ValueError(f"dot_general: {named} are not distinct axes of {name} {view.shape}")
    return free


def _groups(axes: Contraction, a: View, b: View) -> list[list[tuple[int, ...]]]:
    """The axes of a, b and the result that make up each axis of the canonical form."""
    a_free = _free("a", a, axes.a_batch + axes.a_contracted)
    b_free = _free("b", b, axes.b_batch + axes.b_contracted)
    rows = len(axes.a_batch)
    cols = rows + len(a_free)
    result = tuple(range(cols + len(b_free)))
    return [
        [axes.a_batch, a_free, axes.a_contracted],
        [axes.b_batch, b_free, axes.b_contracted],
        [result[:rows], result[rows:cols], result[cols:]],
    ]


def result_shape(axes: Contraction, a: View, b: View) -> list[int]:
    (batch, a_free, _), (_, b_free, _), _ = _groups(axes, a, b)
    a_shape, b_shape = a.shape, b.shape
    for i, j in zip(batch + axes.a_contracted, axes.b_batch + axes.b_contracted, strict=True):
        if a_shape[i] != b_shape[j]:
            raise ValueError(
                f"dot_general: axis {i} of a {a_shape} and axis {j} of b {b_shape} differ in size"
            )
    return [a_shape[axis] for axis in batch + a_free] + [b_shape[axis] for axis in b_free]


class Flattened(NamedTuple):
    """An operand on its way to the canonical form."""

    permuted: View
    shape: tuple[int, ...]
    view: View | None  # None if that takes a copy


def flattened(axes: Contraction, operands: Sequence[View]) -> Iterator[Flattened]:
    for view, groups in zip(operands, _groups(axes, *operands[:2]), strict=True):
        runs = [[Axis(view.shape[i], (view.strides[i],)) for i in group] for group in groups]
        order = [axis for run in runs for axis in run]
        permuted = view.with_layout([i.size for i in order], [i.strides[0] for i in order])
        shape = tuple(math.prod(axis.size for axis in run) for run in runs)
        runs = [merged(run) or [Axis(1, (0,))] for run in runs]
        is_viewable = 0 in shape or all(len(run) == 1 for run in runs)
        flat = view.with_layout(shape, [run[0].strides[0] for run in runs])
        yield Flattened(permuted, shape, flat if is_viewable else None)


def copy(to: View, source: View, stream: int | None, limit: int) -> None:
    """Copies memory as it is, whether or not the views are marked as conjugated."""
    if to.device == CPU:
        np.copyto(stand_in(to), stand_in(source))
        return
    for pair in slices([to, source], [0, 0], to.shape, limit):
        Queue(to.device, stream or 0).copy_view(*pair)
