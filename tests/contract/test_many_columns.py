"""One matrix against many right-hand sides on the CPU, as columns or as a batch that shares it."""

import numpy as np

from table import ROUTINES, Case
from table.case import select
from table.design import parametrize, spread

from .test_failures import check_spoilt, spoil

SOLVERS = [r for r in ROUTINES.values() if r.rhs and r.name != "gemm"]
# More than one block of the widest lanes, and a ragged tail.
MANY = 16 * 16 + 21


def cases(where=lambda routine: True):
    for routine in filter(where, SOLVERS):
        dtypes, variants = spread(routine.dtypes, routine), spread(routine.few_variants(), routine)
        for shape, path in [((3, 3), "auto"), ((9, 6), "kernel"), ((5, 7), "auto")]:
            size = routine.fit(*shape)
            yield Case(routine, next(dtypes), *size, MANY, 3, next(variants), path=path)


@parametrize("case", cases())
def test_columns(case):
    for layout in ("padded", "padded_F", "negative"):
        case.verify(layout=layout, out=layout)
    if case.fits_in_place():
        case.verify(in_place=True)


@parametrize("case", cases(lambda routine: routine.spoil))
def test_a_failure_takes_all_the_columns_of_its_matrix_alone(case):
    case = case.but(batch=5)
    inputs, expected = spoil(case)
    check_spoilt(case, inputs, case.run(inputs, out="C"), expected)


@parametrize("case", cases(lambda routine: routine.name == "gesv"))
def test_threads_share_the_columns(case):
    case = case.but(nrhs=40 * MANY, batch=1, threads=2)
    inputs = case.make()
    np.testing.assert_equal(case.verify(inputs), case.but(threads=1).run(inputs))


def as_batches(cases):
    for case in cases:
        yield case.but(nrhs=1, batch=70)


@parametrize("case", as_batches(cases()))
def test_runs_of_a_batch_that_share_a_matrix(case):
    rhs, inputs = case.routine.rhs, case.make()
    arrays = select(inputs, np.s_[:2, None]) | {rhs: inputs[rhs]}
    rows, columns = np.indices((2, case.batch)).reshape(2, -1)
    results = select(case.fetch(case.call(arrays)), (rows, columns))
    case.check(select(inputs, rows) | {rhs: inputs[rhs][columns]}, results)


@parametrize("case", as_batches(cases(lambda r: r.spoil and r.in_place.get("x") == "b")))
def test_a_failure_reaches_its_whole_run_and_no_other(case):
    inputs, expected = spoil(case)
    x, *_, info = case.call(select(inputs, np.s_[:2, None]) | {"b": inputs["b"]})
    assert (info == expected[:2, None]).all()
    assert (np.isnan(x) == (expected[:2, None, None, None] != 0)).all()
