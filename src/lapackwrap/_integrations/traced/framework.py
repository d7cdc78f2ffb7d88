"""What the derivatives ask of PyTorch or JAX."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from lapackwrap._arrays.libraries import library_of
from lapackwrap._integrations.traced.calls import Call, present
from lapackwrap._options import Array

# Gets a call's inputs and its results with `info`, where those have values. It raises for failed
# matrices or mends them, and returns the results.
Inspector: TypeAlias = Callable[[tuple[Array, ...], tuple[Array, ...]], tuple[Array, ...]]


class Framework(ABC):
    xp: Any
    # PyTorch has these under NumPy's names too, but cannot batch those.
    concatenate: Callable[[Sequence[Array], int], Array]
    moveaxis: Callable[[Array, int, int], Array]

    @abstractmethod
    def bind(self, call: Call, inputs: Sequence[Array], inspect: Inspector | None) -> list[Array]:
        """The results without `info`, as those of an operator that the framework can transform."""

    @abstractmethod
    def asarray(self, values: Any, like: Array, dtype: str) -> Array:
        """The framework's array in that type, on the device of `like`."""

    @abstractmethod
    def identity(self, m: int, n: int, like: Array) -> Array:
        """In the type and on the device of `like`."""

    @abstractmethod
    def indices(self, count: int, like: Array) -> Array:
        """From 0, as int32 on the device of `like`."""

    @abstractmethod
    def pad(self, a: Array, above: int, below: int) -> Array:
        """With that many more rows, of zeros. A negative count takes rows away."""

    def supported(self, dtype: str) -> str:
        """The type that stands for `dtype` in this framework."""
        return dtype

    def run(
        self, call: Call, inputs: Sequence[Array], inspect: Inspector | None = None
    ) -> list[Array]:
        """`bind`, for inputs that may lack batch axes or leave off optional ones."""
        signature = call.signature
        padded = [*inputs, *[None] * (signature.input_count - len(inputs))]
        pairs = list(zip(padded, signature.ranks, strict=False))
        most = max(x.ndim - rank for x, rank in pairs if x is not None)
        aligned = [
            x if x is None or x.ndim - rank == most else x[(None,) * (most + rank - x.ndim)]
            for x, rank in pairs
        ]
        return self.bind(call, aligned, inspect)

    def run_mapped(
        self,
        call: Call,
        inputs: Sequence[Array],
        axes: Sequence[int | None],
        inspect: Inspector | None = None,
    ) -> list[Array]:
        """The rule of `vmap`: the mapped axis becomes the first of the batch."""
        moved = [
            x if axis is None else self.moveaxis(x, axis, 0)
            for x, axis in zip(inputs, axes, strict=True)
        ]
        return present(self.run(call, moved, inspect))


# By the module of array functions. Each framework enters itself when it is first needed.
FRAMEWORKS: dict[Any, Framework] = {}


def framework_of(*values: Any) -> Framework:
    """That of the first value which has one: a tangent may be only a record."""
    modules = (library_of(value).xp for value in values)
    return next(FRAMEWORKS[xp] for xp in modules if xp in FRAMEWORKS)
