"""The table is complete, and its checks notice a wrong answer."""

import numpy as np
import pytest

import spec
from lapackwrap import blas, lapack
from table import ROUTINES, Case
from table.bound import Bound
from table.case import present
from table.design import parametrize


def test_every_dense_routine_is_in_the_table():
    public = {getattr(module, name) for module in (lapack, blas) for name in module.__all__}
    functions = {item for item in public if not isinstance(item, type)}
    described = {routine.function for routine in ROUTINES.values()}
    assert functions - described == {lapack.csrlsvqr, blas.dot_general}
    assert set(ROUTINES) == set(spec.ROUTINES)


@parametrize(
    "case",
    (
        Case(routine, dtype, *routine.fit(5, 4), 2, 2, options)
        for routine in ROUTINES.values()
        for dtype, options in zip(routine.dtypes[::-1], routine.few_variants()[:2], strict=False)
    ),
)
def test_a_small_error_in_any_entry_is_noticed(case):
    inputs = case.make()
    results = case.verify(inputs)
    nudge = 300 * Bound(case.dtype, 5).tolerance
    for name, array in present(results).items():
        entries = array.reshape(case.batch, -1)[-1]
        for i, right in enumerate(entries.copy()):
            entries[i] = np.nan_to_num(right) + (1 if array.dtype.kind == "i" else nudge)
            with pytest.raises((AssertionError, IndexError)):
                case.check(inputs, results)
                print(f"entry {i} of {name}")
            entries[i] = right


@pytest.mark.parametrize("turn", [-1, np.exp(0.01j)])
def test_a_wrong_sign_is_noticed(turn):
    case = Case(ROUTINES["syevd"], "complex128", 4, 4)
    inputs = case.make()
    results = case.verify(inputs)
    results["v"][-1, :, 2] *= turn
    with pytest.raises(AssertionError, match="sign"):
        case.check(inputs, results)
