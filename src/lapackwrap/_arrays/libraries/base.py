"""What the call path asks of an array library."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapackwrap._arrays.libraries import memory
from lapackwrap._arrays.streams import DEFAULT_STREAM, find_cuda, handle_of, refuse_capture
from lapackwrap._arrays.view import CPU, View
from lapackwrap._errors import Traced

INT32_RANGE = (-(2**31), 2**31 - 1)
USE_LINALG = "use the functions of lapackwrap.linalg"


class Library(ABC):
    """`device` is a CUDA ordinal or CPU. `stream` is a handle, or None on the CPU."""

    # The library's module of array functions, if it is known.
    xp: Any = None

    # Whether `allocate` and `empty` draw on a pool that orders reuse on the current stream, so
    # that memory may be let go while work on it is queued. Such results need no `finish`.
    has_pool = False

    def check_mode(self) -> None:  # noqa: B027
        """Raises TypeError if the library is tracing or transforming the calling thread.

        Here and below that is `Traced` if the library can run the routine as an operator."""

    @abstractmethod
    def device_of(self, array: Any) -> int:
        """Also raises TypeError, with the reason, for an array that cannot be an operand."""

    @abstractmethod
    def view(self, array: Any, device: int, stream: int | None) -> View:
        """Raises TypeError too, if there is more to the array than what its memory holds."""

    def check(self, array: Any) -> None:  # noqa: B027
        """The same refusals, for an array that is read as a number or by the library itself."""

    def detached(self, array: Any) -> Any:
        """The same values, through which no derivative passes."""
        return array

    def numpy_promotion(self) -> AbstractContextManager[object]:
        """Lets our own arithmetic mix ranks and types, which a program may have forbidden."""
        return nullcontext()

    def view_for_writing(self, array: Any, device: int, stream: int | None) -> View:
        return self.view(array, device, stream)

    def mark_written(self, array: Any) -> None:  # noqa: B027
        """Tells the library that an array has changed."""

    @abstractmethod
    def empty(
        self, shape: tuple[int, ...], dtype: str, device: int, stream: int | None
    ) -> tuple[Any, int]:
        """A C-ordered result and its address."""

    def model(self, inputs: Sequence[Any]) -> Any:
        """Which of a call's inputs from this library its results take after."""
        return inputs[0]

    def is_out_of_memory(self, error: RuntimeError) -> bool:
        """For a library whose arithmetic has an error of its own in place of MemoryError."""
        return False

    def finish(self, result: Any, like: Any) -> Any:
        """Turns a result of `empty`, once its work is queued, into the library's array."""
        return result

    def allocate(self, size: int, device: int, stream: int) -> tuple[Any, int]:
        """Workspace: its owner and its address."""
        return self.empty((size,), "uint8", device, stream)

    def current_stream(self, array: Any, device: int) -> int:
        return DEFAULT_STREAM

    def producer_stream(self, array: Any, device: int) -> int | None:
        """The stream that may still be writing the array, unless `view` does the waiting."""
        return self.current_stream(array, device)

    def stream_scope(self, device: int, stream: int) -> AbstractContextManager[object]:
        """Within it, the library computes and allocates on this device and stream."""
        return nullcontext()

    def converted(self, view: View, dtype: str, stream: int | None) -> View:
        """A sound copy of an operand in another type. The view may be the array's first corner."""
        array = view.array
        if array.shape != view.shape:
            array = array[tuple(map(slice, view.shape))]
        if dtype == "int32" and view.dtype != "int32":
            # A plain cast would wrap a huge index around into a valid one.
            array = self.astype(array, "float64").clip(*INT32_RANGE)
        return self.view(self.astype(array, dtype), view.device, stream)

    def astype(self, array: Any, dtype: str) -> Any:
        """The library's array in that type, with none of a view's defects."""
        return self.from_host(self.to_host(array), array, dtype)

    def to_host(self, array: Any, stream: Any = None) -> NDArray[Any]:
        """The values as an ndarray. On a GPU this waits for `stream` or the current one."""
        view, handle = self._view_on(array, stream)
        return memory.read(view, handle)

    def is_seen_to_be_zero(self, info: Any, stream: Any) -> bool:
        """If not, `to_host` must tell."""
        return memory.is_seen_to_be_zero(*self._view_on(info, stream))

    def refuse_capture(self, name: str, array: Any, stream: Any) -> None:
        device, handle = self._place(array, stream)
        if handle is not None:
            refuse_capture(name, device, handle)

    def from_host(self, values: NDArray[Any], like: Any, dtype: str | None = None) -> Any:
        """The library's array of these values, on the device of `like`."""
        device, stream = self._place(like, None)
        return self.finish(self._filled(values, dtype, device, stream).array, like)

    def dtype_name(self, array: Any) -> str:
        return self._view_on(array, None)[0].dtype

    def shape(self, array: Any) -> tuple[int, ...]:
        return self._view_on(array, None)[0].shape

    def on_gpu(self, array: Any) -> bool:
        return self.device_of(array) != CPU

    def on_stream(self, array: Any, stream: Any) -> AbstractContextManager[object]:
        """Makes the array's device, and `stream` if there is one, current for `xp`."""
        try:
            device, handle = self._place(array, stream)
        except Traced:
            if stream is not None:
                raise
            return nullcontext()
        return self._scope_of(array, device, handle)

    def _scope_of(
        self, array: Any, device: int, stream: int | None
    ) -> AbstractContextManager[object]:
        return nullcontext() if stream is None else self.stream_scope(device, stream)

    def _place(self, array: Any, stream: Any) -> tuple[int, int | None]:
        device = self.device_of(array)
        if device == CPU:
            return device, None
        find_cuda()
        return device, self.current_stream(array, device) if stream is None else handle_of(stream)

    def _view_on(self, array: Any, stream: Any) -> tuple[View, int | None]:
        device, handle = self._place(array, stream)
        return self.view(array, device, handle), handle

    def _filled(
        self, values: NDArray[Any], dtype: str | None, device: int, stream: int | None
    ) -> View:
        values = np.asarray(values)
        dtype = dtype or values.dtype.name
        result, pointer = self.empty(values.shape, dtype, device, stream)
        view = View(result, pointer, dtype, device, values.shape, None)
        memory.write(values, view, stream)
        return view
