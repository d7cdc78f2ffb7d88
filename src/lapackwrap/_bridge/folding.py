"""Batches with more axes than the core takes: merge those that allow it, and loop over the rest."""

from collections.abc import Iterator, Sequence
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np

from lapackwrap._arrays.libraries.memory import stand_in
from lapackwrap._arrays.view import View
from lapackwrap._bridge.call import Signature


class Axis(NamedTuple):
    """An axis that several arrays share, with its stride in each."""

    size: int
    strides: tuple[int, ...]


def merged(axes: Sequence[Axis]) -> list[Axis]:
    """Fewer axes that visit the same elements in the same order."""
    kept: list[Axis] = []
    for axis in axes:
        if axis.size == 0:
            return [axis]
        if kept and kept[-1].strides == tuple(axis.size * stride for stride in axis.strides):
            kept[-1] = Axis(kept[-1].size * axis.size, axis.strides)
        elif axis.size > 1:
            kept.append(axis)
    return kept


def slices(
    views: Sequence[View], ranks: Sequence[int], batch: Sequence[int], limit: int
) -> Iterator[list[View]]:
    """Covers the batch with views that have at most `limit` axes before their last `ranks`."""
    strides = [_batch_strides(*pair, len(batch)) for pair in zip(views, ranks, strict=True)]
    axes = merged([Axis(*pair) for pair in zip(batch, zip(*strides, strict=True), strict=True)])
    axes.sort(key=lambda axis: axis.size)
    looped, inner = axes[:-limit], axes[-limit:]
    for position in product(*(range(axis.size) for axis in looped)):
        yield [
            view.with_layout(
                (*(axis.size for axis in inner), *view.shape[view.ndim - rank :]),
                (*(axis.strides[i] for axis in inner), *view.strides[view.ndim - rank :]),
                sum(map(mul, position, (axis.strides[i] for axis in looped))),
            )
            # A right-hand side is one vector only as long as it has no batch axes.
            if view.ndim > rank
            else view
            for i, (view, rank) in enumerate(zip(views, ranks, strict=True))
        ]


def _batch_strides(view: View, rank: int, batch_rank: int) -> list[int]:
    own = [view.strides[axis] * (view.shape[axis] != 1) for axis in range(view.ndim - rank)]
    return [0] * (batch_rank - len(own)) + own


def split_batch(
    name: str, signature: Signature, inputs: Sequence[View | None]
) -> tuple[tuple[int, ...], list[View | None]]:
    """The shape of the batch, and the inputs without their batch axes."""
    batch: list[int] = []
    items: list[View | None] = []
    for view, operand, rank in zip(inputs, signature.names, signature.ranks, strict=False):
        if view is not None:
            own = view.shape[: max(view.ndim - rank, 0)]
            batch[:0] = [1] * (len(own) - len(batch))
            if any(1 != p != q != 1 for p, q in zip(own[::-1], batch[::-1], strict=False)):
                raise ValueError(
                    f"{name}: {operand} has batch shape {own}, which does not broadcast with "
                    f"{tuple(batch)}"
                )
            for axis, size in enumerate(own, len(batch) - len(own)):
                batch[axis] = size if batch[axis] == 1 else batch[axis]
            view = view.with_layout(view.shape[len(own) :], view.strides[len(own) :])
        items.append(view)
    return tuple(batch), items


def pieces(
    name: str, signature: Signature, operands: Sequence[View | None], limit: int
) -> Iterator[list[View | None]]:
    """The operands of calls that together do the work of one."""
    batch, _ = split_batch(name, signature, operands[: signature.input_count])
    present = {i: view for i, view in enumerate(operands) if view is not None}
    check_overlap(name, signature, present)
    ranks = [
        min(signature.ranks[i], view.ndim) if i < signature.input_count else view.ndim - len(batch)
        for i, view in present.items()
    ]
    for views in slices(list(present.values()), ranks, batch, limit):
        piece = dict(zip(present, views, strict=True))
        yield [piece.get(i) for i in range(len(operands))]


def check_overlap(name: str, signature: Signature, operands: dict[int, View]) -> None:
    """The core sees one piece at a time, so the whole arrays are compared here."""
    for i, result in operands.items():
        if i < signature.input_count or 0 in result.shape:
            continue
        if _may_overlap_itself(result):
            raise ValueError(f"{name}: {signature.names[i]} overlaps itself")
        for j, other in operands.items():
            if j >= i or (j == signature.overwrites[i] and _layout(other) == _layout(result)):
                continue
            if np.shares_memory(stand_in(result), stand_in(other)):
                raise ValueError(f"{name}: {signature.names[i]} overlaps {signature.names[j]}")


def _layout(view: View) -> object:
    return view.pointer, view.shape, _batch_strides(view, 0, view.ndim)


def _may_overlap_itself(view: View) -> bool:
    extent = view.itemsize
    for stride, size in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if size > 1 and stride < extent:
            return True
        extent += stride * (size - 1)
    return False
