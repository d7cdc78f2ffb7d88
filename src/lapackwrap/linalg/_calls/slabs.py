"""Bounds the temporaries of NumPy arithmetic by taking a large batch in slabs."""

import itertools
import math
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.room import require_on_host
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.outputs import check_output, store
from lapackwrap.linalg._types import Array, Results

_SLAB_BYTES = 4 << 20
_LEAST_MATRICES = 2 * (os.cpu_count() or 1)


def in_slabs(
    call: PublicCall,
    compute: Callable[..., Results],
    cores: Sequence[Core],
    arguments: Sequence[Any],
    outputs: Results,
) -> Results:
    """The results of `compute(call, *arguments)`, each in its output if it has one.

    NumPy does not warn meanwhile about the NaN of failed matrices."""
    with np.errstate(all="ignore"):
        is_large = max([getattr(x, "nbytes", 0) for x in arguments]) > _SLAB_BYTES
        if not is_large or call.explains or not (batches := _batch_shapes(cores, arguments)):
            return store(call, compute(call, *arguments), outputs)
        if any(_may_overlap(output, arguments[i]) for output in outputs for i in batches):
            unstored = _gather(call, compute, arguments, batches, (None,) * len(outputs))
            return store(call, unstored, outputs)
        return _gather(call, compute, arguments, batches, outputs)


def _may_overlap(output: Array, operand: Array) -> bool:
    return isinstance(output, np.ndarray) and np.may_share_memory(output, operand)


def _batch_shapes(cores: Sequence[Core], arguments: Sequence[Any]) -> dict[int, tuple[int, ...]]:
    """By position, for the operands that have a batch. Empty unless they are all NumPy's."""
    batches = {}
    for position, (core, operand) in enumerate(zip(cores, arguments, strict=False)):
        if core is Core.SCALAR and not hasattr(operand, "__len__"):
            continue
        if not isinstance(operand, np.ndarray):
            return {}
        if batch := operand.shape[: operand.ndim - core.rank(operand.ndim)]:
            batches[position] = batch
    return batches


def _gather(
    call: PublicCall,
    compute: Callable[..., Results],
    arguments: Sequence[Any],
    batches: dict[int, tuple[int, ...]],
    outputs: Results,
) -> Results:
    batch = np.broadcast_shapes(*batches.values())
    if 0 in batch:
        return store(call, compute(call, *arguments), outputs)
    from_end = len(batch) - int(np.argmax(batch))
    length = batch[-from_end]
    nbytes = max(arguments[position].nbytes for position in batches)
    least = math.ceil(_LEAST_MATRICES * length / math.prod(batch))
    size = min(length, max(length * _SLAB_BYTES // nbytes, least))

    def cut(array: Array, shape: tuple[int, ...], start: int) -> Array:
        if len(shape) < from_end or shape[-from_end] == 1:
            return array
        return array[(slice(None),) * (len(shape) - from_end) + (slice(start, start + size),)]

    results = _whole_results(call, compute(call, *_emptied(arguments, batches)), batch, outputs)
    info = None
    # The last slab overlaps the one before, so that all take the same path and round alike.
    for start in itertools.chain(range(0, length - size, size), [length - size]):
        slab = [cut(x, batches.get(position, ()), start) for position, x in enumerate(arguments)]
        call.info = None
        values = compute(call, *slab)
        for result, value in zip(results, values, strict=True):
            cut(result, batch, start)[...] = value
        if call.info is not None:
            info = np.zeros(batch, np.int32) if info is None else info
            cut(info, batch, start)[...] = call.info
    call.info = info
    return results


def _emptied(arguments: Sequence[Any], batches: dict[int, tuple[int, ...]]) -> list[Any]:
    """The same problem with a batch of nothing, which gives the results' types without work."""
    emptied = list(arguments)
    # The first is the matrix, which would be factored even if it had no batch.
    for position, batch in ({0: ()} | batches).items():
        emptied[position] = np.asarray(arguments[position])[(None, *[0] * len(batch))][:0]
    return emptied


def _whole_results(
    call: PublicCall, empty: Results, batch: tuple[int, ...], outputs: Results
) -> Results:
    pairs = list(zip(empty, outputs, strict=True))
    item_bytes = 0
    for like, output in pairs:
        if output is None:
            item_bytes += like.itemsize * math.prod(like.shape[1:])
        else:
            check_output(call, output, like, batch + like.shape[1:])
    require_on_host(call.name, item_bytes * math.prod(batch))
    return tuple(
        np.empty(batch + like.shape[1:], like.dtype) if output is None else output
        for like, output in pairs
    )
