"""PyTorch tensors, read through their attributes: DLPack is slower and hides their lazy signs."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, empty
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._functorch import is_functorch_wrapped_tensor, is_legacy_batchedtensor
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version

from lapackwrap._arrays.libraries.base import USE_LINALG, Library
from lapackwrap._arrays.streams import DEFAULT_STREAM
from lapackwrap._arrays.view import CPU, View
from lapackwrap._errors import Traced

_DTYPES = {
    str(dtype).removeprefix("torch."): dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype)
}
_TRAITS = {dtype: (name, dtype.itemsize, dtype.is_complex) for name, dtype in _DTYPES.items()}

_TRACERS = (FakeTensor, FunctionalTensor)

_OR_DETACH = f"{USE_LINALG}, or pass .detach()"
_NO_MEMORY = "the tensor has no memory of its own: it is a zero tensor or a transform's wrapper"


def _stream_handle(device: int) -> int:
    return int(torch.cuda.current_stream(device).cuda_stream)


# The public route builds a Stream object, which takes several microseconds.
_current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", _stream_handle)


@cache
def _device(ordinal: int) -> Any:
    return torch.device("cpu") if ordinal == CPU else torch.device("cuda", ordinal)


def _why_not_strided(tensor: Any) -> TypeError:
    if tensor.is_nested:
        return TypeError("the tensor is nested; pass the tensors of .unbind() one at a time")
    if tensor.layout is not torch.strided:
        return TypeError(f"the tensor's layout is {tensor.layout}; pass .to_dense()")
    is_wrapper = is_functorch_wrapped_tensor(tensor) or is_legacy_batchedtensor(tensor)
    return (Traced if is_wrapper else TypeError)(_NO_MEMORY)


def _has_tangent(tensor: Any) -> bool:
    """Below autograd, where forward mode is off, asking would fail."""
    return forward_ad._is_fwd_grad_enabled() and forward_ad.unpack_dual(tensor).tangent is not None


class PyTorch(Library):
    xp = torch
    has_pool = True

    def check_mode(self) -> None:
        # Whatever watches PyTorch's operators would see results allocated and never written.
        if _is_tracing():
            raise TypeError("torch.jit.trace cannot record this call; make it outside the trace")
        if _are_functorch_transforms_active():
            raise Traced(f"torch.func cannot transform this call; {USE_LINALG}")
        # Tracing before dispatch has no mode on that stack. It has a function mode, which is
        # several times quicker to ask about than its key.
        if _len_torch_dispatch_stack() or (
            _is_torch_function_mode_enabled()
            and torch._C._dispatch_tls_is_dispatch_key_included(torch._C.DispatchKey.PreDispatch)
        ):
            raise Traced(
                "a dispatch mode, as of make_fx, torch.export or fake tensors, cannot see this "
                f"call; {USE_LINALG}"
            )

    def device_of(self, array: Any) -> int:
        cls = type(array)
        if cls is not Tensor and cls.__torch_dispatch__ is not Tensor.__torch_dispatch__:
            raise (Traced if cls in _TRACERS else TypeError)(
                f"a {cls.__name__} defines its own operators, so its memory may not hold its "
                "values; pass a plain tensor"
            )
        if array.requires_grad and torch.is_grad_enabled():
            raise Traced(f"the tensor requires gradients, which would be lost; {_OR_DETACH}")
        if array.is_cpu:
            return CPU
        if not array.is_cuda:
            error = Traced if array.is_meta else TypeError
            raise error(f"only the CPU and CUDA are supported, not {array.device}")
        device: int = array.get_device()
        return device

    def view(self, array: Any, device: int, stream: int | None) -> View:
        dtype, itemsize, is_complex = _TRAITS[array.dtype]
        try:
            pointer, shape, strides = array.data_ptr(), array.shape, array.stride()
            stored = array.untyped_storage().nbytes()
        except RuntimeError:
            raise _why_not_strided(array) from None
        view = View(array, pointer, dtype, device, shape, strides, itemsize)
        if span := view.span(itemsize):
            offset = array.storage_offset() * itemsize
            if offset + span > stored:
                raise TypeError(
                    f"the tensor's storage was freed or shrunk: it has {stored} bytes, and the "
                    f"tensor needs {offset + span}"
                )
            if pointer == offset:  # from a null base
                raise TypeError(_NO_MEMORY)
        if forward_ad._current_level >= 0 and _has_tangent(array):
            raise Traced(f"the tensor's forward-mode tangent would be lost; {_OR_DETACH}")
        if array.is_neg():
            view.defect = "lazily negated"
        if is_complex and array.is_conj():
            view.conjugate()
        return view

    def check(self, array: Any) -> None:
        self.check_mode()
        self.view(array, self.device_of(array), None)

    def detached(self, array: Any) -> Any:
        return array.detach()

    def mark_written(self, array: Any) -> None:
        # So that autograd notices if it had saved the old values. Inference tensors are skipped.
        increment_version(array)

    def empty(
        self, shape: tuple[int, ...], dtype: str, device: int, stream: int | None
    ) -> tuple[Any, int]:
        try:
            # Naming the size spares PyTorch's parser a third of the call.
            result = empty(size=shape, dtype=_DTYPES[dtype], device=_device(device))
        except RuntimeError as error:
            if self.is_out_of_memory(error):
                raise MemoryError(str(error)) from None
            raise
        return result, result.data_ptr()

    def is_out_of_memory(self, error: RuntimeError) -> bool:
        return isinstance(error, torch.cuda.OutOfMemoryError) or "allocate" in str(error)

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
        try:
            return array.to(_DTYPES[dtype], copy=True)
        except RuntimeError as error:
            if self.is_out_of_memory(error):
                raise MemoryError(str(error)) from None
            raise

    def to_host(self, array: Any, stream: Any = None) -> NDArray[Any]:
        with self.on_stream(array, stream):
            widened = array.float() if array.dtype is torch.bfloat16 else array
            values: NDArray[Any] = widened.numpy(force=True)
        return values


LIBRARY = PyTorch()
