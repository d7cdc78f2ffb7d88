"""Each fast path is taken where it is meant to be, and agrees with the general code."""

import itertools

import numpy as np
import pytest

from benchmarks.tuning.fast_paths import NAMES, USES, watched
from devices import CPU, GPU
from lapackwrap._bridge.runtime import instruction_set
from table import DTYPES, ROUTINES, Case
from table.bound import Bound
from table.case import present, select
from table.design import parametrize, spread

from .test_failures import spoil


def is_built(name, dtype):
    """Some paths need an instruction set. Short columns need eight lanes."""
    lacking = {
        "baseline": ["unrolled", "unguarded", "short_columns", "down_columns"],
        "neon": ["short_columns", "down_columns"],
        "avx2": ["short_columns"] if dtype == np.float64 else [],
        "avx512": [],
    }
    return name not in lacking[instruction_set()]


def cases():
    for name, uses in USES.items():
        for use in uses:
            dtypes = spread(DTYPES if use.takes_complex else DTYPES[:2], name)
            for routine, n in itertools.product(use.routines.split(), use.orders):
                nrhs = n if routine == "gemm" else min(use.columns, 70)
                batch = min(use.batch or 1, 67 if use.is_shared else 35)
                device = GPU if use.is_on_gpu else CPU
                case = Case(
                    ROUTINES[routine], next(dtypes), n, n, nrhs, batch, {}, device, use.path
                )
                yield case, name, (batch,) if use.batch else (), use.is_shared


def test_every_fast_path_has_cases():
    assert list(USES) == NAMES


@parametrize("case name batch_shape is_shared", cases())
def test_agrees_with_the_general_code(case, name, batch_shape, is_shared, request):
    if case.device is CPU and request.config.getoption("quick"):
        pytest.skip("the quick build lacks the tuned kernels")
    if case.device is CPU and not is_built(name, np.dtype(case.dtype)):
        pytest.skip(f"{name} is not built for this instruction set")

    def run(inputs):
        if is_shared:
            return case.fetch(case.call(select(inputs, 0) | {"b": inputs["b"]}))
        return case.run(inputs, batch_shape=batch_shape)

    for inputs in [case.make(), *([spoil(case)[0]] if case.routine.spoil else [])]:
        with watched() as taken:
            fast = run(inputs)
        assert name in taken
        with watched(*NAMES) as taken:
            general = run(inputs)
        assert not taken
        # The table's matrices are well conditioned, and their eigenvalues are apart.
        tolerance = 4 * Bound(case.dtype, case.n).tolerance
        for result, expected in present(general).items():
            size = np.nan_to_num(abs(expected)).max() if expected.dtype.kind != "i" else 0
            np.testing.assert_allclose(fast[result], expected, 0, tolerance * size, err_msg=result)
    with watched(name) as taken:
        case.verify(batch_shape=batch_shape)
    assert name not in taken
