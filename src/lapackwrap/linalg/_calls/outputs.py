"""What the driver does not do for results: `out=` after array arithmetic, and subclasses."""

import numpy as np

from lapackwrap._arrays.generic import dtype_name_of, shape_of
from lapackwrap._arrays.libraries import check, library_of
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._types import Array, Options, Results


def store(call: PublicCall, values: Results, outputs: Results) -> Results:
    """Copies each value to its output, if it has one, once all are known to fit."""
    if call.out is None:
        return values
    pairs = list(zip(values, outputs, strict=True))
    for value, output in pairs:
        if output is not None:
            _check_output(call, output, value)
    for value, output in pairs:
        if output is not None:
            output[...] = value
    return tuple(value if output is None else output for value, output in pairs)


def _check_output(call: PublicCall, output: Array, like: Array) -> None:
    library, shape = library_of(like), shape_of(like)
    if not hasattr(output, "shape") or library_of(output) is not library:
        raise TypeError(f"{call.name}: out must be an array of the same library as the input")
    check(f"{call.name}: out", output)
    if library.device_of(output) != library.device_of(like):
        raise ValueError(f"{call.name}: out must be on the same device as the input")
    if (given := dtype_name_of(output)) != (needed := dtype_name_of(like)):
        raise TypeError(f"{call.name}: out is {given}, not {needed}")
    if shape_of(output) != shape:
        raise ValueError(f"{call.name}: out has shape {shape_of(output)}, not {shape}")
    if isinstance(output, np.ndarray) and not output.flags.writeable:
        raise ValueError(f"{call.name}: out is read-only")


def wrap_like(source: Array, result: Array, options: Options) -> Array:
    """Gives a new NumPy result the ndarray subclass of `source`, as numpy.linalg does."""
    if type(result) is not np.ndarray or type(source) is np.ndarray:
        return result
    if options.get("out") is not None or not hasattr(source, "__array_wrap__"):
        return result
    return source.__array_wrap__(result)
