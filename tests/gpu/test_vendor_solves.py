"""Solves with enough right-hand sides to go to cuBLAS, and with too many rows for shared memory."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from devices import GPU
from lapackwrap import lapack
from table import ROUTINES, Case
from table.case import select
from table.design import crossed, parametrize, spread

pytestmark = pytest.mark.gpu


def many_columns(names="gesv getrs posv potrs trtrs trsm"):
    for name in names.split():
        routine = ROUTINES[name]
        dtypes, variants = spread(routine.dtypes, name), spread(routine.every_variant(), name)
        for n, batch in [(35, 3), (35, 1), (70, 1), (9, 4)]:
            nrhs = 1 + 2**19 // (n * batch)
            yield Case(routine, next(dtypes), n, n, nrhs, batch, next(variants), GPU, "vendor")


@parametrize("case scale", crossed(many_columns(), lambda routine: routine.scales))
def test_scales(case, scale):
    case.verify(case.make(scale=scale))


@parametrize("case layout", crossed(many_columns(), ["C", "F", "sliced"]))
def test_layouts_and_in_place(case, layout):
    case.verify(layout=layout, out="F" if layout == "sliced" else "C")
    case.verify(layout=layout, in_place=True)


@parametrize("case", many_columns("gesv getrs posv potrs trtrs"))
def test_failures(case):
    inputs = case.make()
    expected = case.routine.spoil(SimpleNamespace(**select(inputs, 0)), 5, case.settings)
    results = case.run(inputs)
    assert results["info"].tolist() == [expected] + [0] * (case.batch - 1)
    assert (np.isnan(results["x"][0]) == bool(expected)).all()
    case.check(select(inputs, np.s_[1:]), select(results, np.s_[1:]))


@parametrize(
    "case",
    (
        Case(ROUTINES[name], dtype, 60, 60, 0, 150, device=GPU, path="vendor")
        for name, dtype in itertools.product(["inv", "getri"], ["float32", "complex128"])
    ),
)
def test_inverses(case):
    case.verify(case.make(scale="tiny"))
    case.verify(in_place=True)


@pytest.mark.parametrize("name", ["getrf", "gels"])
def test_panels_too_tall_for_shared_memory(name):
    Case(ROUTINES[name], "complex128", 1700, 10, 1, 16, device=GPU, path="vendor").verify()


def test_a_column_too_long_for_shared_memory(cupy):
    n, tiny = 14_000, 2.0**-1060
    a, i = cupy.zeros((n, n), complex), cupy.arange(n)
    a[i, i], a[i[1:], i[:-1]] = tiny, -tiny
    x, info = lapack.trtrs(a, cupy.full(n, tiny, complex), path="vendor")
    assert info == 0 and (x == i + 1).all()
