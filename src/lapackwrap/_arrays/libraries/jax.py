"""JAX arrays, which are immutable and show no stream: DLPack orders the work both ways."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp

from lapackwrap._arrays.libraries.base import USE_LINALG, Library
from lapackwrap._arrays.libraries.protocols import DLPack
from lapackwrap._arrays.view import CPU, View
from lapackwrap._errors import Traced


@contextmanager
def _exactly() -> Iterator[None]:
    """No silent narrowing of 64-bit types, no tracing, and MemoryError for a full device."""
    enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64
    try:
        with enable_x64(True), jax.ensure_compile_time_eval():
            yield
    except jax.errors.JaxRuntimeError as error:
        if LIBRARY.is_out_of_memory(error):
            raise MemoryError(str(error)) from None
        raise


def _staying(array: Any) -> AbstractContextManager[object]:
    """Arithmetic on an uncommitted array would otherwise move to the default device."""
    (device,) = array.devices()
    scope: AbstractContextManager[object] = jax.default_device(device)
    return scope


@cache
def _gpu(ordinal: int) -> Any:
    return next(gpu for gpu in jax.local_devices(backend="gpu") if gpu.local_hardware_id == ordinal)


class JAX(DLPack):
    xp = jnp

    def check(self, array: Any) -> None:
        if isinstance(array, jax.core.Tracer):
            raise Traced(f"a traced array has no values; {USE_LINALG}")
        if array.is_deleted():
            raise TypeError("the array has been deleted, or donated to a jitted function")
        if len(array.sharding.device_set) > 1:
            raise Traced(f"the array is sharded over several devices; {USE_LINALG}")

    def device_of(self, array: Any) -> int:
        self.check(array)
        return super().device_of(array)

    def detached(self, array: Any) -> Any:
        return jax.lax.stop_gradient(array)

    @contextmanager
    def numpy_promotion(self) -> Iterator[None]:
        with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
            yield

    def view_for_writing(self, array: Any, device: int, stream: int | None) -> View:
        raise TypeError("JAX arrays are immutable")

    def allocate(self, size: int, device: int, stream: int | None) -> tuple[Any, int]:
        if device == CPU:
            return super().allocate(size, device, stream)
        # JAX reserves most of the device, so results come from its pool: a new array that only we
        # ever see lends its bytes.
        with _exactly(), jax.default_device(_gpu(device)):
            block = jnp.zeros(max(size, 1), jnp.uint8)
            view = self.view(block, device, stream)
        return view, view.pointer

    def is_out_of_memory(self, error: RuntimeError) -> bool:
        return "RESOURCE_EXHAUSTED" in str(error)

    def model(self, inputs: Sequence[Any]) -> Any:
        return next((array for array in inputs if array.committed), inputs[0])

    def finish(self, result: Any, like: Any) -> Any:
        with _exactly():
            array = jax.dlpack.from_dlpack(result, device=like.device)
        if like.committed:
            return array
        # DLPack always commits, and no public function undoes that without a visit to the host.
        return type(array)(array.aval, array.sharding, [array], committed=False, _skip_checks=True)

    def _scope_of(
        self, array: Any, device: int, stream: int | None
    ) -> AbstractContextManager[object]:
        return _staying(array)

    def converted(self, view: View, dtype: str, stream: int | None) -> View:
        with _exactly(), _staying(view.array):
            return Library.converted(self, view, dtype, stream)

    def astype(self, array: Any, dtype: str) -> Any:
        with _exactly():
            return array.astype(dtype)


LIBRARY = JAX()
