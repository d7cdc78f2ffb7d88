"""Arrays of which we know only that they speak DLPack or the CUDA array interface."""

import math
import sys
from typing import Any

import numpy as np

from lapackwrap._arrays import cuda, dlpack
from lapackwrap._arrays.cuda import DeviceMemory, Queue
from lapackwrap._arrays.libraries import memory
from lapackwrap._arrays.libraries.base import INT32_RANGE, Library
from lapackwrap._arrays.libraries.exported import ExportedArray, export
from lapackwrap._arrays.streams import DEFAULT_STREAM, LEGACY_STREAM, find_cuda, handle_of
from lapackwrap._arrays.view import CPU, View

# JAX copies a host buffer that is less aligned than this.
_HOST_ALIGNMENT = 64


class _Foreign(Library):
    """Results live in our own memory, and conversions go through NumPy."""

    def allocate(self, size: int, device: int, stream: int | None) -> tuple[Any, int]:
        if device == CPU:
            block = np.empty(size + _HOST_ALIGNMENT, np.uint8)
            return block, block.ctypes.data + -block.ctypes.data % _HOST_ALIGNMENT
        # The caller's stream may be gone by the time that the result is dropped.
        owner = DeviceMemory(size, Queue(device, stream or 0), Queue(device, DEFAULT_STREAM))
        return owner, owner.pointer

    def empty(
        self, shape: tuple[int, ...], dtype: str, device: int, stream: int | None
    ) -> tuple[Any, int]:
        size = math.prod(shape) * np.dtype(memory.typestr(dtype)).itemsize
        owner, pointer = self.allocate(size, device, stream)
        return ExportedArray(View(owner, pointer, dtype, device, shape, None), stream), pointer

    def converted(self, view: View, dtype: str, stream: int | None) -> View:
        values = memory.read(view, stream)
        if dtype == "int32":
            values = values.astype(np.float64).clip(*INT32_RANGE)
        return self._filled(values, dtype, view.device, stream)


class DLPack(_Foreign):
    def device_of(self, array: Any) -> int:
        return dlpack.to_ordinal(*array.__dlpack_device__())

    def view(self, array: Any, device: int, stream: int | None) -> View:
        options = {} if device == CPU else {"stream": stream or LEGACY_STREAM}
        view = dlpack.view_capsule(array, export(array, (1, 0), **options))
        if view.device != device:
            raise BufferError("__dlpack__ and __dlpack_device__ name different devices")
        return view

    def producer_stream(self, array: Any, device: int) -> int | None:
        return None

    def finish(self, result: Any, like: Any) -> Any:
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(result)
        result._outlive_stream()
        view = result._view
        return memory.stand_in(view) if view.device == CPU and view.dtype != "bfloat16" else result


class CudaInterface(_Foreign):
    def device_of(self, array: Any) -> int:
        interface = array.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise TypeError("a masked array's mask would be ignored")
        find_cuda()
        return cuda.device_of(interface["data"][0]) if math.prod(interface["shape"]) else 0

    def view(self, array: Any, device: int, stream: int | None) -> View:
        interface = array.__cuda_array_interface__
        pointer, readonly = interface["data"]
        dtype = np.dtype(interface["typestr"])
        if not dtype.isnative:
            raise TypeError("byte-swapped arrays are not supported on a GPU")
        shape, strides = interface["shape"], interface.get("strides")
        return View(array, pointer or 0, dtype.name, device, shape, strides, readonly=readonly)

    def current_stream(self, array: Any, device: int) -> int:
        return self.producer_stream(array, device) or DEFAULT_STREAM

    def producer_stream(self, array: Any, device: int) -> int | None:
        stream = array.__cuda_array_interface__.get("stream")
        return None if stream is None else handle_of(stream)

    def finish(self, result: Any, like: Any) -> Any:
        result._outlive_stream()
        if getattr(like, "__cuda_ndarray__", False):
            return sys.modules["numba.cuda"].as_cuda_array(result, sync=False)
        return result


DLPACK = DLPack()
CUDA_INTERFACE = CudaInterface()
