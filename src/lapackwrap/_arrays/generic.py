"""What `linalg` needs to know and do about arrays of any library."""

import functools
import sys
from typing import Any

import numpy as np

from lapackwrap._arrays.libraries import library_of
from lapackwrap._errors import Traced
from lapackwrap._options import Array

_FINITE_CHECK_ELEMENTS = 1 << 16


def namespace_of(x: Array) -> Any:
    """The module that does elementwise arithmetic on `x`."""
    xp = library_of(x).xp
    if xp is None and hasattr(x, "__array_namespace__"):
        return x.__array_namespace__()
    if xp is None:
        raise TypeError(
            "this function needs the arithmetic of the array's own library, and none is known: "
            "view the array as a CuPy, PyTorch or JAX array first"
        )
    return xp


def shape_of(x: Array) -> tuple[int, ...]:
    try:
        shape = getattr(x, "shape", None)
    except RuntimeError:  # a nested tensor has none, and PyTorch calls that an internal error
        library_of(x).check(x)
        raise
    return library_of(x).shape(x) if shape is None else tuple(shape)


def ndim_of(x: Array) -> int:
    return getattr(x, "ndim", None) or len(shape_of(x))


def scalar_or_array(x: Array) -> Array:
    """NumPy returns a scalar for an array of no dimensions, and the other libraries do not."""
    return x[()] if type(x) is np.ndarray and not x.ndim else x


def dtype_name_of(x: Array) -> str:
    dtype = getattr(x, "dtype", None)
    return library_of(x).dtype_name(x) if dtype is None else name_of_dtype(dtype)


@functools.cache
def name_of_dtype(dtype: object) -> str:
    return getattr(dtype, "name", None) or str(dtype).rpartition(".")[2]


def any_lazy(*values: object) -> bool:
    dask = sys.modules.get("dask.array")
    return dask is not None and any(isinstance(value, dask.Array) for value in values)


def is_traced(x: Array) -> bool:
    """Whether its framework must see what is done with it. Raises if it can be no operand."""
    try:
        library_of(x).check(x)
    except Traced:
        return True
    return False


def with_arithmetic(x: Array) -> Array:
    """`x` itself, or a NumPy view if it is a list, a buffer or a bare DLPack array on the CPU."""
    if is_traced(x):
        return x
    library = library_of(x)
    is_bare = library.xp in (None, np) and not hasattr(x, "__array_namespace__")
    return library.to_host(x) if is_bare and not library.on_gpu(x) else x


def beside(x: Array, other: Array) -> Array:
    """`x` as an array of the library and device of `other`."""
    source, target = library_of(x), library_of(other)
    if source is target and hasattr(x, "shape"):
        return np.asarray(x) if isinstance(other, np.ndarray) else x
    return target.from_host(source.to_host(x), other)


def transposed(x: Array) -> Array:
    return x.swapaxes(-1, -2) if hasattr(x, "swapaxes") else namespace_of(x).matrix_transpose(x)


def all_finite(x: Array, stream: object) -> bool:
    library = library_of(x)
    if library.xp is not None and library.on_gpu(x):
        with library.on_stream(x, stream):
            return bool(library.xp.all(library.xp.isfinite(x)))
    host = library.to_host(x, stream)
    if host.dtype.kind not in "fc":
        return True
    if host.size <= _FINITE_CHECK_ELEMENTS:
        return bool(np.isfinite(host).all())
    # In pieces, so that the mask does not grow with the batch.
    pieces = np.nditer(
        host, ["external_loop", "buffered", "zerosize_ok"], buffersize=_FINITE_CHECK_ELEMENTS
    )
    return all(np.isfinite(piece).all() for piece in pieces)
