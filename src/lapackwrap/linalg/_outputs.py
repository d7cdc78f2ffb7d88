"""`out=` for results that come from array arithmetic, which the driver does not see."""

import numpy as np

from lapackwrap._libraries import check, library_of
from lapackwrap.linalg._arrays import dtype_name_of, shape_of
from lapackwrap.linalg._call import Call
from lapackwrap.linalg._types import Array, Results


def store(call: Call, values: Results, outputs: Results) -> Results:
    """Copies each value to its output, if it has one, once all are known to fit."""
    if call.out is None:
        return values
    pairs = list(zip(values, outputs, strict=True))
    for value, output in pairs:
        if output is not None:
            check_output(call, output, value, shape_of(value))
    for value, output in pairs:
        if output is not None:
            output[...] = value
    return tuple(value if output is None else output for value, output in pairs)


def check_output(call: Call, output: Array, like: Array, shape: tuple[int, ...]) -> None:
    """`like` has the result's library, device and dtype."""
    library = library_of(like)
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
