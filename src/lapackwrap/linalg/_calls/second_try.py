"""A matrix that is singular only to single precision is tried again in double, as NumPy has it."""

from lapackwrap._arrays.generic import (
    beside,
    dtype_name_of,
    namespace_of,
    ndim_of,
    shape_of,
    with_arithmetic,
)
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import IN_DOUBLE
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._types import Array


def with_second_try(
    call: PublicCall, routine: Routine, inputs: tuple[Array, ...], flags: int, result: Array
) -> Array:
    """The one result of a routine for which `call.info` shows a failure. Mends that too."""
    library = library_of(result)
    if dtype_name_of(result) not in ("float32", "complex64") or library.xp is None:
        return result
    with library.on_stream(result, call.stream):
        return _try_again(call, routine, inputs, flags, result)


def _try_again(
    call: PublicCall, routine: Routine, inputs: tuple[Array, ...], flags: int, result: Array
) -> Array:
    xp = namespace_of(result)
    info = beside(call.info, result)
    # Each use of a mask would search the whole batch again.
    failed = xp.where(info > 0) if ndim_of(info) else info > 0

    def failed_part(x: Array) -> Array:
        x = beside(with_arithmetic(x), result)
        if ndim_of(x) == 1:
            return x
        shape = shape_of(info) + shape_of(x)[-2:]
        return (x if shape_of(x) == shape else xp.broadcast_to(x, shape))[failed]

    redone, _ = call.assist(routine, tuple(map(failed_part, inputs)), flags | IN_DOUBLE)
    # NaN also comes from an input that the first try has written over.
    is_mended = xp.all(xp.isfinite(redone), axis=tuple(range(1, ndim_of(redone))))
    call.info = _scattered(call.info, failed, xp.where(is_mended, 0, info[failed]))
    return _scattered(result, failed, redone)


def _scattered(array: Array, where: Array, values: Array) -> Array:
    if hasattr(array, "at"):  # JAX's arrays are immutable
        return array.at[where].set(values)
    array[where] = values
    return array
