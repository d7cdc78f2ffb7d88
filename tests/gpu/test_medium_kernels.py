"""Each form of the kernels for medium orders, on few enough cases for tools/check-kernels."""

import pytest

from devices import GPU
from table import ROUTINES, Case
from table.design import parametrize
from table.draw import magnify_a_dependence, with_hidden_dependence

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("unpooled")]


def cases(names, *forms, **options):
    for name in names.split():
        for dtype, m, n, batch in forms:
            shape = ROUTINES[name].fit(m, n)
            yield Case(ROUTINES[name], dtype, *shape, 3, batch, options, GPU, "kernel")


# A team is part of a warp, a warp or a block. The last two have merges that are launched apart.
SPECTRA = [("float32", 16, 15, 11), ("complex64", 23, 29, 5), ("float64", 70, 67, 2)]
# No card's shared memory holds this one.
CREWS = [("complex128", 131, 129, 1)]
# In shared memory, and in the workspace.
SYSTEMS = [("float32", 59, 59, 3), ("complex128", 70, 70, 2)]


@parametrize("case", cases("syevd syevx gesdd", *SPECTRA, *CREWS))
def test_spectra(case):
    case.verify(layout="mixed", out="mixed")


@parametrize("case", cases("syevd gesdd", *SPECTRA[:2], ("float64", 35, 34, 2)))
@pytest.mark.parametrize("structure", ["graded_up", "ones"])
def test_spectra_that_take_other_branches(case, structure):
    case.verify(case.make(structure=structure))


@parametrize("case", cases("potrf posv gesv inv", *SYSTEMS))
def test_systems(case):
    case.verify(layout="mixed", out="mixed")
    case.but(nrhs=1).verify()
    case.verify(case.make(scale="tiny"))
    case.verify(case.make(structure="graded_up"))
    assert case.run(with_hidden_dependence(case))["info"][:2].tolist() == [2, 0]


@parametrize("case", cases("gesv inv", *SYSTEMS))
def test_magnified_dependences(case):
    for form in (case, case.but(nrhs=1)):
        info = form.run(with_hidden_dependence(form, magnify_a_dependence))["info"]
        assert info[:2].tolist() == [case.n, 0]


@pytest.mark.parametrize("name", ["syevd", "gesdd"])
def test_values_of_many_small_matrices(cupy, name):
    batch = 48 * cupy.cuda.Device().attributes["MultiProcessorCount"] + 1
    (case,) = cases(name, ("float32", 15, 15, batch), vectors=False)
    case.verify()


@pytest.mark.parametrize("name", ["syevd", "gesdd"])
def test_values_by_bisection(name):
    (case,) = cases(name, ("float32", 259, 257, 1), vectors=False)
    case.but(path="vendor").verify()
