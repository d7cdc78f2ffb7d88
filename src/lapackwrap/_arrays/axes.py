"""Which axes of an operand are its matrix, and which are the batch."""

import enum
from collections.abc import Sequence

from lapackwrap._arrays.generic import shape_of
from lapackwrap._errors import LinAlgError
from lapackwrap._options import Array


class Core(enum.Enum):
    SCALAR = enum.auto()
    VECTOR = enum.auto()
    MATRIX = enum.auto()
    SQUARE = enum.auto()
    MATRIX_OR_VECTOR = enum.auto()  # a vector only when there is no batch

    def rank(self, ndim: int) -> int:
        """How many of an operand's `ndim` axes are not the batch."""
        return min(ndim, 0 if self is Core.SCALAR else 1 if self is Core.VECTOR else 2)


def check_matrices(name: str, cores: Sequence[Core], operands: Sequence[Array]) -> None:
    """Raises for the wrong shapes that NumPy calls a LinAlgError and not a ValueError."""
    for core, operand in zip(cores, operands, strict=False):
        if core not in (Core.MATRIX, Core.SQUARE):
            continue
        shape = shape_of(operand)
        if len(shape) < 2:
            problem = (
                f"{len(shape)}-dimensional array given. Array must be at least two-dimensional"
            )
        elif core is Core.SQUARE and shape[-1] != shape[-2]:
            problem = "Last 2 dimensions of the array must be square"
        else:
            continue
        raise LinAlgError(f"{problem} ({name}: the matrix has shape {shape})") from None
