"""For the functions that are more than one routine, and so cannot be `Direct`.

A public function checks its own options and hands its arrays to an operation: a function of a
`PublicCall`, the arrays and further arguments, which returns a tuple of arrays.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from lapackwrap._arrays.axes import Core
from lapackwrap._arrays.generic import any_lazy, is_traced, scalar_or_array
from lapackwrap._arrays.libraries import BY_TYPE, NUMPY, check, library_of
from lapackwrap._bridge.runtime import call_with_subnormals
from lapackwrap.linalg._calls.call import PublicCall
from lapackwrap.linalg._calls.failures import report, reword
from lapackwrap.linalg._calls.outputs import store
from lapackwrap.linalg._types import Options, Results

Compute: TypeAlias = Callable[..., Results]


class Operation:
    """Adds Dask, NumPy's exceptions and NumPy's scalars to a computation."""

    def __init__(self, compute: Compute, cores: tuple[Core, ...]) -> None:
        self.compute = compute
        self.cores = cores
        # The driver checks the operands, but not the tolerances and options that follow them.
        self.operand_count = sum(core is not Core.SCALAR for core in cores)
        self.__module__ = compute.__module__

    def __reduce__(self) -> str:
        return self.compute.__name__

    def __call__(self, name: str, options: Options, *arguments: Any) -> Results:
        call = PublicCall(name, **options)
        for argument in arguments[self.operand_count :]:
            if BY_TYPE.get(type(argument)) is not NUMPY:
                check(name, argument, may_be_traced=is_traced(arguments[0]))
        if any_lazy(*arguments):
            from lapackwrap._integrations.dask import map_over_chunks

            return map_over_chunks(self, self.cores, name, options, arguments)
        try:
            results = call_with_subnormals(self.compute, call, *arguments)
        except Exception as error:
            reword(name, error, self.cores, arguments)
            raise
        if call.failures is not None and call.may_have_failed():
            report(name, call.failures, call.host_info())
        for result in results:
            if type(result) is np.ndarray and not result.ndim and call.out is None:
                return tuple(map(scalar_or_array, results))
        return results


def operation(*cores: Core) -> Callable[[Compute], Operation]:
    """For a computation whose routine writes the results, so that it passes `out=` on."""
    return lambda compute: Operation(compute, cores)


def composite(*cores: Core, results: int = 1) -> Callable[[Compute], Operation]:
    """For one that goes on with array arithmetic, whose results are copied to `out=`."""

    def decorate(compute: Compute) -> Operation:
        @functools.wraps(compute)
        def compute_and_store(call: PublicCall, *arguments: Any) -> Results:
            # Its stream is asked for before the driver sees it.
            check(call.name, arguments[0], may_be_traced=True)
            outputs, library = call.outputs(results), library_of(arguments[0])
            with library.on_stream(arguments[0], call.stream), library.numpy_promotion():
                values = store(call, compute(call, *arguments), outputs)
                if call.info_out is not None:
                    store(call, (call.info,), (call.info_out,))
            return values

        return Operation(compute_and_store, cores)

    return decorate
