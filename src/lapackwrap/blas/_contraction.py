"""The product that has no batch of matrices to describe."""

from lapackwrap._arrays.dtypes import name_of
from lapackwrap._bridge.contraction import DimensionNumbers
from lapackwrap._bridge.special import DotGeneral
from lapackwrap._options import Array, Out, Path, Stream


def dot_general(
    a: Array,
    b: Array,
    dimension_numbers: DimensionNumbers,
    *,
    dtype: object = None,
    out: Out = None,
    copy: bool | None = None,
    threads: int | None = None,
    stream: Stream = None,
    path: Path = "auto",
) -> Array:
    """Contract any axes of `a` and `b`, as `jax.lax.dot_general` does. Nothing broadcasts.

    `dimension_numbers` is `((a_contracted, b_contracted), (a_batch, b_batch))`. The result has the
    shape (batch axes..., other axes of a..., other axes of b...). `dtype` is its type, by default
    that of the operands; "float32" keeps the sums of half-precision operands unrounded. Operands of
    int8 or uint8 give exact sums, which wrap in int32.

    >>> blas.dot_general(np.ones((5, 2, 3)), np.ones((3, 5, 4)), (([2], [0]), ([0], [1]))).shape
    (5, 2, 4)
    """
    contraction = DotGeneral(dimension_numbers, None if dtype is None else name_of(dtype))
    return contraction((a, b), 0, 0, out, copy, threads, stream, path)[0]
