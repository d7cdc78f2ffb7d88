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
from lapackwrap.linalg._calls.failures import Failures
from lapackwrap.linalg._types import Array, Results


def run_with_second_try(
    call: PublicCall, routine: Routine, inputs: tuple[Array, ...], flags: int, failures: Failures
) -> Results:
    """As `call.run`, for a routine with one result."""
    (result,) = call.run(routine, inputs, flags, 0, call.outputs(1), failures)
    if not (call.raises and call.may_have_failed()):
        call.failures = None
    elif dtype_name_of(result) in ("float32", "complex64") and library_of(result).xp is not None:
        with library_of(result).on_stream(result, call.stream):
            result = _try_again(call, routine, inputs, flags, result)
    return (result,)


def _try_again(
    call: PublicCall, routine: Routine, inputs: tuple[Array, ...], flags: int, result: Array
) -> Array:
    xp = namespace_of(result)
    info = beside(call.info, result)
    failed = info > 0

    def failed_part(x: Array) -> Array:
        x = beside(with_arithmetic(x), result)
        if ndim_of(x) == 1:
            return x
        shape = shape_of(failed) + shape_of(x)[-2:]
        return xp.broadcast_to(x, shape)[failed]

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
