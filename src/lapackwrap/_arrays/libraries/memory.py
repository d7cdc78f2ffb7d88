"""Raw memory as an ndarray."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapackwrap._arrays.cuda import Queue
from lapackwrap._arrays.view import CPU, View

_WORTH_A_SEARCH = 1 << 15


def typestr(dtype: str) -> str:
    """NumPy has no bfloat16 of its own, so its bits pass as integers."""
    return np.dtype("uint16" if dtype == "bfloat16" else dtype).str


class _Interface:
    def __init__(self, view: View) -> None:
        self.view = view
        self.__array_interface__ = {
            "version": 3,
            # NumPy takes a null pointer for a missing one. Nothing is read from an empty array.
            "data": (view.pointer or view.itemsize, view.readonly),
            "typestr": typestr(view.dtype),
            "shape": view.shape,
            "strides": view.strides,
        }


def stand_in(view: View) -> NDArray[Any]:
    """An ndarray at the view's addresses. On a GPU only its layout may be used."""
    return np.asarray(_Interface(view))


def read(view: View, stream: int | None) -> NDArray[Any]:
    """The view's values, in place on the CPU and copied from a GPU. bfloat16 becomes float32."""
    array = stand_in(view)
    if view.device != CPU:
        low, high = np.lib.array_utils.byte_bounds(array) if array.size else (view.pointer,) * 2
        span = np.empty(high - low, np.uint8)
        if array.size:
            Queue(view.device, stream or 0).copy_and_wait(span.ctypes.data, low, span.size)
        array = np.ndarray(array.shape, array.dtype, span, view.pointer - low, array.strides)
    if view.dtype == "bfloat16":
        return np.asarray(array.astype(np.uint32) << 16).view(np.float32)
    return array


def is_seen_to_be_zero(view: View, stream: int | None) -> bool:
    """Searches a long int32 array on its GPU, which is quicker than reading it. Else False."""
    count = math.prod(view.shape)
    if view.device == CPU or count < _WORTH_A_SEARCH or not stand_in(view).flags.forc:
        return False
    try:
        return not Queue(view.device, stream or 0).has_nonzero(view.pointer, count)
    except MemoryError:  # reading takes none of the device's
        return False


def write(values: NDArray[Any], view: View, stream: int | None) -> None:
    """Fills a C-ordered view. For bfloat16 the values must fit exactly."""
    if view.dtype == "bfloat16":
        values = values.astype(np.float32).view(np.uint32) >> 16
    values = np.asarray(values, typestr(view.dtype), order="C")
    if view.device == CPU:
        stand_in(view)[...] = values
    elif values.size:
        queue = Queue(view.device, stream or 0)
        queue.copy_and_wait(view.pointer, values.ctypes.data, values.nbytes)
