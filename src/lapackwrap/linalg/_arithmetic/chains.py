"""Powers and products of several matrices, as in numpy.linalg."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from lapackwrap._arrays.axes import Core, check_matrices
from lapackwrap._arrays.generic import is_traced, scalar_or_array
from lapackwrap.linalg._arithmetic.arrays import evaluate, identity
from lapackwrap.linalg._matmul import matmul
from lapackwrap.linalg._square import inv
from lapackwrap.linalg._types import Array, Options


def matrix_power(a: Array, n: int, **options: Unpack[Options]) -> Array:
    """Each matrix to the whole power `n`, as `numpy.linalg.matrix_power`.

    Shapes: a (..., m, m) -> (..., m, m). Integers stay exact, unless `n` is negative. Then the
    inverse is taken first, and a singular matrix raises `LinAlgError`.

    >>> matrix_power([[1, 1], [1, 0]], 10)
    array([[89, 55],
           [55, 34]])
    """
    return evaluate("matrix_power", options, _matrix_power, (a,), n)


def _matrix_power(xp: Any, options: Options, a: Array, n: int) -> Array:
    check_matrices("matrix_power", (Core.SQUARE,), (a,))
    try:
        n = operator.index(n)
    except TypeError:
        raise TypeError(f"exponent must be an integer (matrix_power: n is {n!r})") from None
    if n == 0:
        # An empty triangle stays in PyTorch's graph, as its own zeroth power does.
        zeros = xp.triu(a, a.shape[-1]) if is_traced(a) else xp.zeros_like(a)
        return zeros + identity(xp, a.shape[-1], a.shape[-1], a)
    power = base = inv(a, **options) if n < 0 else a
    for bit in reversed(range(abs(n).bit_length() - 1)):
        power = matmul(power, power, **options)
        if abs(n) >> bit & 1:
            power = matmul(power, base, **options)
    return power


def multi_dot(arrays: Iterable[Array], **options: Unpack[Options]) -> Array:
    """The product of two or more matrices in the cheapest order, as `numpy.linalg.multi_dot`.

    Shapes: arrays (..., m, k), (..., k, l), ..., (..., p, n) -> (..., m, n). The first and the last
    may be one vector each, and the result then lacks that axis. Batches broadcast, and the order
    takes their lengths into account.

    >>> multi_dot([[1, 1], [[[1, 2], [3, 4]], [[5, 6], [7, 8]]], [1, 0]])
    array([ 4, 12])
    """
    arrays = tuple(arrays)
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    return evaluate("multi_dot", options, _multi_dot, arrays)


def _multi_dot(xp: Any, options: Options, first: Array, *others: Array) -> Array:
    *middle, last = others
    if not middle:
        return matmul(first, last, **options)
    chain = [first[None] if first.ndim == 1 else first, *middle]
    chain.append(last[:, None] if last.ndim == 1 else last)
    if min(x.ndim for x in chain) < 2:
        check_matrices("multi_dot", [Core.MATRIX] * len(chain), chain)
    splits = _cheapest_splits([x.shape for x in chain])

    def product(start: int, stop: int) -> Array:
        if stop - start == 1:
            return chain[start]
        split = splits[start, stop]
        return matmul(product(start, split), product(split, stop), **options)

    row, column = (0 if x.ndim == 1 else slice(None) for x in (first, last))
    whole = product(0, len(chain))
    return scalar_or_array(whole[..., row, column]) if 1 in (first.ndim, last.ndim) else whole


def _cheapest_splits(shapes: Sequence[Sequence[int]]) -> dict[tuple[int, int], int]:
    """For each run of the chain, where its last product joins its two parts."""
    sizes = [shape[-2] for shape in shapes] + [shapes[-1][-1]]
    counts = [math.prod(shape[:-2]) for shape in shapes]
    costs = {(start, start + 1): 0 for start in range(len(shapes))}
    splits = {}
    for length in range(2, len(shapes) + 1):
        for start in range(len(shapes) - length + 1):
            stop = start + length
            entries = max(counts[start:stop]) * sizes[start] * sizes[stop]
            costs[start, stop], splits[start, stop] = min(
                (costs[start, split] + costs[split, stop] + entries * sizes[split], split)
                for split in range(start + 1, stop)
            )
    return splits
