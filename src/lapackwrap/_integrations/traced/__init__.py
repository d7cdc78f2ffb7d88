"""Routines as operators of PyTorch and JAX, for arrays that are more than their memory.

Imported only once such an array is seen.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from operator import index

from lapackwrap._arrays import dtypes
from lapackwrap._arrays.generic import dtype_name_of, is_traced, with_arithmetic
from lapackwrap._arrays.libraries import library_of
from lapackwrap._bridge.driver import Routine
from lapackwrap._flags import NO_COPY
from lapackwrap._integrations.traced.calls import Call
from lapackwrap._integrations.traced.framework import Framework, Inspector, framework_of
from lapackwrap._options import Array

# Beyond any index, and exact in single precision.
_HUGE_INDEX = 2.0**30

# The oldest (major, minor) on which the tests have passed.
_OLDEST = {"torch": (2, 11), "jax": (0, 8)}


class TooOld(RuntimeError):
    pass


@cache
def load(framework: str) -> None:
    """Defines our operator in it."""
    version, oldest = str(import_module(framework).__version__), _OLDEST[framework]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        raise TooOld(
            f"lapackwrap needs {framework} {oldest[0]}.{oldest[1]} or later to differentiate, "
            f"trace or map a call, and this is {version}; plain arrays work with it"
        )
    import_module(f"{__name__}.{framework}")


def run_traced(
    name: str,
    routine: Routine,
    inputs: Sequence[Array],
    flags: int,
    skip: int,
    parameters: Sequence[float | None],
    threads: int | None,
    promote: Callable[..., str | None] | None,
    inspect: Inspector | None,
) -> tuple[Array, ...]:
    """What the driver would return, with None for `info`: that goes to `inspect` instead."""
    like = next(filter(is_traced, inputs))
    load(library_of(like).xp.__name__.partition(".")[0])
    framework = framework_of(like)
    numbers = tuple(x if x is None or isinstance(x, int) else float(x) for x in parameters)
    call = Call(routine.name, flags & ~NO_COPY, skip, numbers, threads and index(threads))
    arrays = [x if x is None else with_arithmetic(x) for x in inputs]
    arrays = _converted(name, routine, arrays, promote, framework, like, bool(flags & NO_COPY))
    forms = call.forms(arrays, name)

    # A lone vector would pass for a matrix once `vmap` has given it an axis.
    ranked = zip(arrays, routine.ranks, strict=False)
    matrices = [x[:, None] if x is not None and x.ndim < rank else x for x, rank in ranked]
    results = [
        x[..., 0] if form and x.ndim > len(form.shape) else x
        for x, form in zip(framework.run(call, matrices, inspect), forms, strict=True)
    ]
    return (*results, *[None] * routine.has_info)


def _converted(
    name: str,
    routine: Routine,
    inputs: Sequence[Array],
    promote: Callable[..., str | None] | None,
    framework: Framework,
    like: Array,
    forbids_copies: bool,
) -> list[Array]:
    """The driver's conversions, made by the framework so that derivatives pass through them."""
    given = {routine.names[i]: dtype_name_of(x) for i, x in enumerate(inputs) if x is not None}
    apart = routine.integers | routine.reals
    promoted = {k: dtype for k, dtype in given.items() if not apart >> routine.names.index(k) & 1}
    chosen = promote(*promoted.values()) if promote else None
    common = dtypes.common_dtype(
        name, promoted, routine.is_product, routine.takes_half, False, chosen
    )

    def convert(i: int, x: Array) -> Array:
        operand, dtype = routine.names[i], common
        own = given[operand]
        if routine.reals >> i & 1:
            dtype = dtypes.real_dtype(name, operand, own, common)
        elif routine.integers >> i & 1:
            dtype = "int32"
            dtypes.check_integers(name, operand, own, x.shape)
        dtype = framework.supported(dtype)
        if forbids_copies and own != dtype:
            raise ValueError(
                f"{name}: {operand} is {own}, not {dtype}, and copy=False forbids a copy"
            )
        if dtype == "int32" != own:  # a plain cast would wrap a huge index around into a valid one
            x = framework.asarray(x, like, "float32").clip(-_HUGE_INDEX, _HUGE_INDEX)
        return framework.asarray(x, like, dtype)

    return [None if x is None else convert(i, x) for i, x in enumerate(inputs)]
