"""The devices that tests run on, behind one way to move arrays there and back."""

import functools
import importlib

import numpy as np
import pytest


@functools.cache
def why_no_gpu():
    """The reason that GPU tests cannot run here, or None."""
    try:
        import cupy
    except ImportError:
        return "needs CuPy and a CUDA device: CuPy is not installed"
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        return f"needs a CUDA device: {error}"
    return None if count else "needs a CUDA device: none was found"


class Device:
    def __init__(self, name, library):
        self.name = name
        self.is_gpu = name == "gpu"
        self._library = library

    def __repr__(self):
        return self.name

    @property
    def xp(self):
        """NumPy or CuPy."""
        return importlib.import_module(self._library)

    def put(self, array):
        """A copy of a NumPy array on this device. None passes through."""
        return None if array is None else self.xp.array(array)

    def get(self, array):
        """A NumPy copy of an array on this device. None passes through."""
        if array is None:
            return None
        return array.get() if self.is_gpu else np.array(array)

    def view(self, buffer, shape, offset, steps):
        """Any view of a flat array on this device. The offset and steps count elements."""
        strides = tuple(step * buffer.itemsize for step in steps)
        if self.is_gpu:
            pointer = buffer.data + offset * buffer.itemsize
            return self.xp.ndarray(shape, buffer.dtype, pointer, strides)
        return np.ndarray(shape, buffer.dtype, buffer, offset * buffer.itemsize, strides)

    @property
    def marks(self):
        return [pytest.mark.gpu] if self.is_gpu else []


CPU = Device("cpu", "numpy")
GPU = Device("gpu", "cupy")
DEVICES = (CPU, GPU)
