"""Results for libraries that take them through DLPack or the CUDA array interface."""

from typing import Any

from lapackwrap._arrays import dlpack
from lapackwrap._arrays.cuda import Queue
from lapackwrap._arrays.libraries.memory import stand_in, typestr
from lapackwrap._arrays.streams import DEFAULT_STREAM, LEGACY_STREAM, handle_of
from lapackwrap._arrays.view import CPU, View

_NO_SYNCHRONIZATION = -1


class ExportedArray:
    """A C-ordered result. Pass it to your library's `from_dlpack` or `asarray`."""

    def __init__(self, view: View, stream: int | None) -> None:
        self._view = view
        self._stream = stream or DEFAULT_STREAM

    def __repr__(self) -> str:
        place = "the CPU" if self._view.device == CPU else f"CUDA device {self._view.device}"
        return f"<{self._view.dtype} array of shape {self.shape} on {place}>"

    def _outlive_stream(self) -> None:
        """Moves to the default stream, since the caller may destroy the one that computed it."""
        device = self._view.device
        if self._stream != DEFAULT_STREAM and not Queue(device, self._stream).is_capturing():
            Queue(device, DEFAULT_STREAM).wait_for(self._stream)
            self._stream = DEFAULT_STREAM

    @property
    def shape(self) -> tuple[int, ...]:
        return self._view.shape

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        view = self._view
        if view.device == CPU or view.dtype == "bfloat16":
            raise AttributeError(f"{self} has no __cuda_array_interface__")
        return {
            "version": 3,
            "data": (0 if 0 in view.shape else view.pointer, False),
            "typestr": typestr(view.dtype),
            "shape": view.shape,
            "strides": None,
            "stream": self._stream or LEGACY_STREAM,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.from_ordinal(self._view.device)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        view = self._view
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError(f"{self} can be shared, but not copied")
        if view.device != CPU and stream != _NO_SYNCHRONIZATION:
            consumer = DEFAULT_STREAM if stream is None else handle_of(stream)
            if consumer != self._stream:
                Queue(view.device, consumer).wait_for(self._stream)
        # NumPy builds the capsule, whose deleter then keeps our memory alive from any thread.
        capsule = export(stand_in(view), max_version)
        dlpack.relabel(capsule, view.device, view.dtype == "bfloat16")
        return capsule


def export(array: Any, max_version: tuple[int, int] | None, **options: Any) -> Any:
    try:
        return array.__dlpack__(max_version=max_version, **options)
    except TypeError:  # a producer from before DLPack 1.0
        return array.__dlpack__(**options)
