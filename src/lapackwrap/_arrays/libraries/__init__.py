"""The array libraries. Each module is imported only once an array of its library turns up."""

import sys
from enum import Enum
from importlib import import_module
from typing import Any

import numpy as np

from lapackwrap._arrays.libraries.base import Library
from lapackwrap._arrays.libraries.numpy import NumPy
from lapackwrap._errors import Traced

NUMPY = NumPy(lambda item: check("an item of a list", item))

_ARRAY_CLASSES = {"torch": "Tensor", "cupy": "ndarray", "jax": "Array"}

# Options pass through `check` too, so their types are here.
BY_TYPE: dict[type, Library] = dict.fromkeys(
    (np.ndarray, list, tuple, bool, int, float, complex, str, type(None)), NUMPY
)


def library_of(array: Any) -> Library:
    """NumPy also stands for lists, buffers and whatever else `numpy.asarray` takes."""
    return BY_TYPE.get(type(array)) or _identify(array)


def check(label: str, value: Any, may_be_traced: bool = False) -> None:
    """Refuses a scalar or array that is read outside the driver, as if it were an operand."""
    library = library_of(value)
    if library is not NUMPY:
        try:
            library.check(value)
        except TypeError as error:
            if not (may_be_traced and isinstance(error, Traced)):
                raise TypeError(f"{label}: {error}") from None


def _identify(array: Any) -> Library:
    if isinstance(array, np.ndarray | np.generic | Enum):
        return BY_TYPE.setdefault(type(array), NUMPY)
    for module, array_class in _ARRAY_CLASSES.items():
        if isinstance(array, getattr(sys.modules.get(module), array_class, ())):
            return BY_TYPE.setdefault(type(array), _load(module, "LIBRARY"))
    if hasattr(array, "__dlpack__") and hasattr(array, "__dlpack_device__"):
        return _load("protocols", "DLPACK")
    if hasattr(array, "__cuda_array_interface__"):
        return _load("protocols", "CUDA_INTERFACE")
    return NUMPY


def _load(module: str, name: str) -> Library:
    library: Library = getattr(import_module(f"{__name__}.{module}"), name)
    return library
