"""PyTorch tensors, read through their attributes: DLPack is slower and hides their lazy signs."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray

from lapackwrap._libraries.base import Library
from lapackwrap._streams import DEFAULT_STREAM
from lapackwrap._view import CPU, View

_DTYPES = {
    str(dtype).removeprefix("torch."): dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype)
}
_NAMES_AND_SIZES = {dtype: (name, dtype.itemsize) for name, dtype in _DTYPES.items()}


def _stream_handle(device: int) -> int:
    return int(torch.cuda.current_stream(device).cuda_stream)


# The public route builds a Stream object, which takes several microseconds.
_current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", _stream_handle)


@cache
def _device(ordinal: int) -> Any:
    return torch.device("cpu") if ordinal == CPU else torch.device("cuda", ordinal)


class PyTorch(Library):
    xp = torch
    has_pool = True

    def device_of(self, array: Any) -> int:
        if array.requires_grad:
            raise TypeError("the tensor requires gradients, which would be lost; pass .detach()")
        if array.layout is not torch.strided:
            raise TypeError(f"the tensor's layout is {array.layout}; pass .to_dense()")
        if not (array.is_cuda or array.is_cpu):
            raise TypeError(f"only the CPU and CUDA are supported, not {array.device}")
        device: int = array.get_device()
        return device

    def view(self, array: Any, device: int, stream: int | None) -> View:
        dtype, itemsize = _NAMES_AND_SIZES[array.dtype]
        view = View(array, array.data_ptr(), dtype, device, array.shape, array.stride(), itemsize)
        if array.is_neg():
            view.defect = "lazily negated"
        if array.is_conj():
            view.conjugate()
        return view

    def mark_written(self, array: Any) -> None:
        # So that autograd notices if it had saved the old values.
        if not array.is_inference():
            torch.autograd.graph.increment_version(array)

    def empty(
        self, shape: tuple[int, ...], dtype: str, device: int, stream: int | None
    ) -> tuple[Any, int]:
        try:
            # Naming the size spares PyTorch's parser a third of the call.
            result = torch.empty(size=shape, dtype=_DTYPES[dtype], device=_device(device))
        except RuntimeError as error:
            if isinstance(error, torch.cuda.OutOfMemoryError) or "allocate" in str(error):
                raise MemoryError(str(error)) from None
            raise
        return result, result.data_ptr()

    def current_stream(self, array: Any, device: int) -> int:
        return _current_stream(device)

    def stream_scope(self, device: int, stream: int) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object]
        if stream == _current_stream(device):
            scope = torch.cuda.device(device)
        elif stream == DEFAULT_STREAM:
            scope = torch.cuda.stream(torch.cuda.default_stream(device))
        else:
            scope = torch.cuda.stream(torch.cuda.ExternalStream(stream, device))
        return scope

    def astype(self, array: Any, dtype: str) -> Any:
        return array.to(_DTYPES[dtype], copy=True)

    def to_host(self, array: Any, stream: Any = None) -> NDArray[Any]:
        with self.on_stream(array, stream):
            widened = array.float() if array.dtype is torch.bfloat16 else array
            values: NDArray[Any] = widened.numpy(force=True)
        return values


LIBRARY = PyTorch()
