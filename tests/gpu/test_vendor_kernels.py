"""Our kernels around NVIDIA's routines, on few enough cases for tools/check-kernels."""

import itertools

import pytest

from devices import GPU
from table import ROUTINES, Case
from table.design import parametrize, spread
from table.draw import magnify_a_dependence, sparse_signs, with_hidden_dependence

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("unpooled")]

SERVED = [r for r in ROUTINES.values() if r.has_gpu_vendor]
# (m, n, batch): a lone matrix for cuSOLVER, and a batch for our panels. Both end in ragged tiles.
SIZES = [(133, 130, 1), (37, 41, 5)]


def cases():
    for routine in SERVED:
        dtypes = spread(routine.dtypes, routine.name)
        variants = spread(routine.every_variant(), routine.name)
        for m, n, batch in SIZES:
            shape = routine.fit(m, n)
            yield Case(routine, next(dtypes), *shape, 3, batch, next(variants), GPU, "vendor")


@parametrize("case", cases())
def test_every_routine(case):
    case.verify(layout="mixed", out="mixed")
    for scale in case.routine.scales[:1]:
        case.verify(case.make(scale=scale))


def redone_cases():
    for name, dtype in itertools.product(["geqrf", "sytrd", "syevd"], ["float32", "complex64"]):
        yield Case(ROUTINES[name], dtype, 131, 131, 0, 1, device=GPU, path="vendor")


@parametrize("case", redone_cases())
def test_columns_whose_squares_underflow(case):
    case.verify(case.make(structure="ones"))


@pytest.mark.parametrize(("dtype", "small"), [("complex64", 8.3e-23), ("complex128", 5.6e-158)])
def test_entries_that_defeat_both_eigensolvers(dtype, small):
    case = Case(ROUTINES["syevd"], dtype, 5, 5, 0, 1000, device=GPU, path="vendor")
    case.verify({"a": sparse_signs(case, 1, small, small)})


@pytest.mark.parametrize("name", ["syevd", "gesdd", "gesv", "inv"])
def test_graded_matrices_among_others(name):
    case = Case(ROUTINES[name], "complex64", 37, 37, 3, 5, device=GPU, path="vendor")
    inputs = case.make(structure="graded_up")
    inputs["a"][2] = case.make()["a"][2]
    case.verify(inputs)


@pytest.mark.parametrize("name", ["getrf", "gesv", "potrf", "gels"])
def test_lost_pivots(name):
    case = Case(ROUTINES[name], "float64", 37, 37, 3, 3, device=GPU, path="vendor")
    assert case.run(with_hidden_dependence(case))["info"].tolist() == [2, 0, 2]


@pytest.mark.parametrize("name", ["gesv", "inv", "gels"])
def test_magnified_dependences(name):
    case = Case(ROUTINES[name], "float64", 37, 37, 3, 3, device=GPU, path="vendor")
    inputs = with_hidden_dependence(case, magnify_a_dependence)
    assert case.run(inputs)["info"].tolist() == [37, 0, 37]


def test_a_move_that_takes_large_tiles():
    Case(ROUTINES["potrf"], "complex64", 70, 70, 0, 60, device=GPU, path="vendor").verify()


def test_general_eigenvectors_in_conjugate_pairs():
    Case(ROUTINES["geev"], "float64", 256, 256, 0, 1, device=GPU, path="vendor").verify()
