"""CuPy arrays, read through their attributes, which is several times faster than DLPack."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cupy
import numpy as np

from lapackwrap._arrays.cuda import DeviceMemory, Queue
from lapackwrap._arrays.dtypes import FULL
from lapackwrap._arrays.libraries.base import Library
from lapackwrap._arrays.streams import DEFAULT_STREAM, LEGACY_STREAM
from lapackwrap._arrays.view import View

_SINGLE = ("float32", "complex64")

_current_device = cupy.cuda.runtime.getDevice
_current_stream = cupy.cuda.get_current_stream

# CuPy's pool knows nothing of graphs. Callers keep their results, but most drop `info` unseen, and
# every replay would then write to memory that has a new owner.
_captured: list[Any] = []


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return dtype.name


@cache
def _dtype(name: str) -> np.dtype[Any]:
    return np.dtype(name)


def _is_capturing(device: int, stream: int) -> bool:
    return stream != DEFAULT_STREAM and Queue(device, stream).is_capturing()


class _ForeignStream:
    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


def _stream_object(handle: int) -> Any:
    if handle == DEFAULT_STREAM:
        return cupy.cuda.Stream.null
    if hasattr(cupy.cuda.Stream, "from_external"):  # CuPy 14 deprecates ExternalStream
        return cupy.cuda.Stream.from_external(_ForeignStream(handle))
    return cupy.cuda.ExternalStream(handle)


class CuPy(Library):
    xp = cupy
    has_pool = True

    def device_of(self, array: Any) -> int:
        device: int = array.data.device_id
        return device

    def view(self, array: Any, device: int, stream: int | None) -> View:
        return View(array, array.data.ptr, _name(array.dtype), device, array.shape, array.strides)

    def empty(
        self, shape: tuple[int, ...], dtype: str, device: int, stream: int | None
    ) -> tuple[Any, int]:
        if _current_device() == device:
            result = cupy.ndarray(shape, _dtype(dtype))
        else:
            with cupy.cuda.Device(device):
                result = cupy.ndarray(shape, _dtype(dtype))
        if dtype == "int32" and _is_capturing(device, stream or DEFAULT_STREAM):
            _captured.append(result)
        return result, result.data.ptr

    def allocate(self, size: int, device: int, stream: int) -> tuple[Any, int]:
        if _is_capturing(device, stream):
            # CuPy's pool would hand the block out again while the graph still uses it. This way
            # the graph itself allocates and frees.
            queue = Queue(device, stream)
            workspace = DeviceMemory(size, queue, queue)
            return workspace, workspace.pointer
        if _current_device() != device:
            return super().allocate(size, device, stream)
        memory = cupy.cuda.alloc(size)  # in a third of the time of an array
        return memory, memory.ptr

    def current_stream(self, array: Any, device: int) -> int:
        handle: int = _current_stream(device).ptr
        return DEFAULT_STREAM if handle == LEGACY_STREAM else handle

    @contextmanager
    def stream_scope(self, device: int, stream: int) -> Iterator[None]:
        with cupy.cuda.Device(device):
            if stream == self.current_stream(None, device):
                yield
            else:
                with _stream_object(stream):
                    yield

    def converted(self, view: View, dtype: str, stream: int | None) -> View:
        with cupy.cuda.Device(view.device):
            return super().converted(view, dtype, stream)

    def astype(self, array: Any, dtype: str) -> Any:
        if _name(array.dtype) not in _SINGLE or dtype not in FULL:
            return array.astype(dtype)
        # Our kernel keeps the subnormals.
        source, stream = self._view_on(array.ravel(), None)
        result = self.empty(source.shape, dtype, source.device, stream)[0]
        target = self.view(result, source.device, stream)
        Queue(source.device, stream or DEFAULT_STREAM).copy_view(target, source)
        return result.reshape(array.shape)


LIBRARY = CuPy()
