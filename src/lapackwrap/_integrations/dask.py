"""Maps an operation over the chunks of Dask arrays. Imported only once one is seen."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from lapackwrap._arrays.axes import Core, check_matrices
from lapackwrap._arrays.generic import any_lazy
from lapackwrap._bridge.plan import Probe
from lapackwrap._errors import LinAlgError
from lapackwrap._options import Array

Results: TypeAlias = tuple[Array, ...]


@dataclass(frozen=True)
class _Task:
    """An operation with all of its arguments but the chunks, which go to `positions`."""

    operation: Callable[..., Results]
    name: str
    options: Mapping[str, Any]
    arguments: tuple[Any, ...]
    positions: tuple[int, ...]

    @property
    def __name__(self) -> str:
        """Names the tasks in Dask's graphs and dashboard."""
        return self.name

    def results(self, chunks: Sequence[Array]) -> Results:
        arguments = list(self.arguments)
        for position, chunk in zip(self.positions, chunks, strict=True):
            arguments[position] = chunk
        return self.operation(self.name, self.options, *arguments)

    def __call__(self, *chunks: Array) -> Any:
        try:
            results = self.results(chunks)
        except LinAlgError as error:
            error.add_note("The indices and info are those of one chunk of the Dask array.")
            raise
        return results if len(results) > 1 else results[0]


def map_over_chunks(
    operation: Callable[..., Results],
    cores: Sequence[Core],
    name: str,
    options: Mapping[str, Any],
    arguments: Sequence[Any],
) -> Results:
    is_explained = isinstance(options.get("path"), Probe)
    if options.get("out") is not None or options.get("stream") is not None or is_explained:
        raise TypeError(f"{name}: out=, stream= and explain need arrays in memory, not Dask's")
    check_matrices(name, cores, arguments)
    operands = {
        position: _chunked(name, core, operand)
        for position, (core, operand) in enumerate(zip(cores, arguments, strict=False))
        if core is not Core.SCALAR or any_lazy(operand) or np.ndim(operand) > 0
    }
    others = tuple(None if i in operands else x for i, x in enumerate(arguments))
    # Dask runs a task on every core already.
    if options.get("threads") is None:
        options = {**options, "threads": 1}
    task = _Task(operation, name, options, others, tuple(operands))

    # An empty batch gives the results' types and shapes, and any error in the call itself, now.
    ranks = [cores[position].rank(x.ndim) for position, x in operands.items()]
    samples = [_empty_batch(cores[position], x) for position, x in operands.items()]
    batch_rank = max(sample.ndim - rank for sample, rank in zip(samples, ranks, strict=True))
    results = task.results(samples)
    shapes = [result.shape[batch_rank:] for result in results]

    axis_names = (f"d{i}" for i in itertools.count())
    inputs = [list(itertools.islice(axis_names, rank)) for rank in ranks]
    outputs = [{next(axis_names): size for size in shape} for shape in shapes]
    signature = "->".join(
        ",".join(f"({','.join(axes)})" for axes in side) for side in (inputs, outputs)
    )
    metas = tuple(meta_from_array(result, ndim=1) for result in results)
    lazy = da.apply_gufunc(
        task,
        signature,
        *operands.values(),
        output_sizes={axis: size for axes in outputs for axis, size in axes.items()},
        meta=metas if len(metas) > 1 else metas[0],
        allow_rechunk=True,  # which here can only align the operands' batches
    )
    return tuple(lazy) if len(metas) > 1 else (lazy,)


def _chunked(name: str, core: Core, operand: Array) -> Array:
    if not any_lazy(operand):
        operand = operand if hasattr(operand, "shape") else np.asarray(operand)
        rank = core.rank(operand.ndim)
        return da.from_array(operand, chunks=("auto",) * (operand.ndim - rank) + (-1,) * rank)
    axes = range(-core.rank(operand.ndim), 0)
    if split := {axis: -1 for axis in axes if operand.numblocks[axis] > 1}:
        raise ValueError(
            f"{name}: each matrix must lie in one chunk, but a Dask array of shape {operand.shape} "
            f"has chunks of {operand.chunksize}. Chunk only the batch, with .rechunk({split})"
        )
    if any(np.isnan(operand.shape[axis]) for axis in axes):
        raise ValueError(
            f"{name}: the matrices of a Dask array of shape {operand.shape} have no known size. "
            "Call .compute_chunk_sizes() first"
        )
    return operand


def _empty_batch(core: Core, operand: Array) -> Array:
    shape = operand.shape[operand.ndim - core.rank(operand.ndim) :]
    is_lone_vector = core is Core.MATRIX_OR_VECTOR and operand.ndim < 2
    return np.zeros_like(meta_from_array(operand), shape=shape if is_lone_vector else (0, *shape))
