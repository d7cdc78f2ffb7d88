import numpy as np
import pytest
from numpy.testing import assert_array_equal

from allocations import peak_bytes
from lapackwrap import blas, explain, lapack, linalg

SMALL = np.broadcast_to(np.eye(3), (100_000, 3, 3))


@pytest.mark.parametrize("routine", [lapack.inv, linalg.inv, "inv", "linalg.inv", "cholesky"])
def test_routines_go_by_function_or_name(routine):
    assert explain(routine, SMALL).path == "kernel"
    assert explain(routine, SMALL, path="vendor").path == "vendor"


def test_aliases_and_products_are_routines():
    assert explain("heevd", SMALL).path == explain(blas.gemm, SMALL, SMALL).path == "kernel"


def test_a_large_matrix_goes_to_the_vendor_and_needs_workspace():
    plan = explain("syevd", np.eye(600))
    assert plan.path == "vendor" and plan.workspace_bytes > 600 * 600 and plan.copies == ()


def test_threads_follow_the_work_and_the_limit():
    assert explain("syevd", SMALL, threads=1).threads == 1
    assert explain("syevd", SMALL[0], threads=2).threads == 1
    assert explain("syevd", SMALL, threads=2).threads == 2


def test_nothing_is_computed_converted_or_allocated():
    integers = np.ones((100_000, 3, 3), int)
    out = np.zeros(integers.shape)

    def plans():
        return [explain("inv", integers), explain("inv", integers, out=out)]

    assert peak_bytes(plans) < integers.nbytes / 10
    assert [plan.copies for plan in plans()] == [("a",)] * 2
    assert_array_equal(out, 0)


def test_a_bad_call_is_refused_as_it_would_be():
    with pytest.raises(ValueError, match="must be square"):
        explain("inv", np.ones((2, 3)))
    with pytest.raises(ValueError, match="copy=False"):
        explain("inv", [[1.0]], copy=False)


@pytest.mark.parametrize(
    ("routine", "error"),
    [("nothing", ValueError), ("blas.inv", ValueError), (np.linalg.inv, TypeError), (3, TypeError)],
)
def test_only_our_routines_are_explained(routine, error):
    with pytest.raises(error, match="is not a routine"):
        explain(routine, SMALL)
