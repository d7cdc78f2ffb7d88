"""A call of a routine apart from its arrays, as a framework records it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from lapackwrap._arrays.dtypes import HALF
from lapackwrap._arrays.generic import dtype_name_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._options import Array

# An axis of the batch may be a framework's symbol.
Shape: TypeAlias = tuple[Any, ...]

# Ends the name of a linear map that is no routine of the core. It takes a square matrix and an
# argument, as `gesv` does.
MAP = "_map"


class Form(NamedTuple):
    shape: Shape
    dtype: str


@dataclass(frozen=True)
class Call:
    """Its inputs have one type and equally many batch axes, and none lacks an axis of its own."""

    routine: str
    flags: int = 0
    skip: int = 0  # a bit for each result that is not computed
    parameters: tuple[float | None, ...] = ()
    threads: int | None = None
    reports: bool = False  # whether `info` is among its results

    @property
    def is_map(self) -> bool:
        return self.routine.endswith(MAP)

    @property
    def signature(self) -> Routine:
        return _signature(self.routine)

    @property
    def result_names(self) -> tuple[str, ...]:
        """Skipped or not."""
        return _result_names(self.routine, self.reports)

    @property
    def integers(self) -> list[int]:
        """The parameters, where all are whole numbers."""
        return [int(x or 0) for x in self.parameters]

    def bits(self, names: Iterable[str]) -> int:
        return sum(1 << self.result_names.index(name) for name in names)

    def wants(self, *names: str) -> bool:
        """Whether it computes any of these results."""
        return bool(self.bits(names) & ~self.skip)

    def only(self, *names: str) -> "Call":
        return replace(self, skip=self.bits(self.result_names) & ~self.bits(names))

    def spread(self, computed: Iterable[Any]) -> list[Any]:
        """The computed results, with None in the places of the others."""
        remaining = iter(computed)
        return [next(remaining) if self.wants(name) else None for name in self.result_names]

    def computed(self, results: Iterable[Any]) -> list[Any]:
        """The reverse of `spread`."""
        return [x for name, x in zip(self.result_names, results, strict=True) if self.wants(name)]

    def batch_shape(self, inputs: Sequence[Array]) -> Shape:
        ranked = zip(inputs, self.signature.ranks, strict=False)
        return broadcast(*(x.shape[: -rank or None] for x, rank in ranked if x is not None))

    def forms(self, inputs: Sequence[Array], name: str | None = None) -> list[Form | None]:
        """Those of the results. Raises whatever the call itself would, under `name`."""
        cores = tuple(
            None if x is None else _stand_in(x, rank)
            for x, rank in zip(inputs, self.signature.ranks, strict=False)
        )
        described = _describe(Call("gesv") if self.is_map else self, cores, name)
        batch = self.batch_shape(inputs)
        return [form and Form((*batch, *form.shape), form.dtype) for form in described]


def broadcast(*shapes: Shape) -> Shape:
    sizes = []
    for axis in zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1):
        longer = [size for size in axis if size != 1] or [1]
        if any(size != longer[0] for size in longer):
            listed = " and ".join(str(tuple(shape)) for shape in shapes)
            raise ValueError(f"the batch shapes {listed} do not broadcast")
        sizes.append(longer[0])
    return tuple(reversed(sizes))


def present(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if value is not None]


@cache
def _signature(name: str) -> Routine:
    return Routine("gesv" if name.endswith(MAP) else name)


@cache
def _result_names(name: str, reports: bool) -> tuple[str, ...]:
    signature = _signature(name)
    return signature.names[
        signature.input_count : -1 if signature.has_info and not reports else None
    ]


def _stand_in(x: Array, rank: int) -> Form:
    """An empty batch of such operands, or one that has too few axes as it is."""
    core = tuple(map(int, x.shape[max(len(x.shape) - rank, 0) :]))
    return Form((0, *core) if len(core) == rank else core, dtype_name_of(x))


@lru_cache(maxsize=1024)
def _describe(call: Call, cores: tuple[Form | None, ...], name: str | None) -> list[Form | None]:
    """Runs the call on an empty batch. NumPy lacks a half type, so float32 stands in for both."""
    half = next((form.dtype for form in present(cores) if form.dtype in HALF), None)
    arrays = tuple(
        form and np.zeros(form.shape, "float32" if half else form.dtype) for form in cores
    )
    try:
        results = call.signature(
            arrays, call.flags, call.skip, parameters=call.parameters, name=name
        )
    except ValueError as error:
        error.add_note("In these shapes a leading 0 stands for the batch.")
        raise
    return [
        None if x is None else Form(x.shape[1:], half or x.dtype.name)
        for x in results[: len(call.result_names)]
    ]
