"""The CPU's products along rows, whose columns go in strips of up to four vectors."""

import numpy as np

import lapackwrap
from lapackwrap import blas
from table import DTYPES, ROUTINES, Case
from table.design import parametrize, spread
from table.products import ALPHAS

WIDEST_STRIP_BYTES = 256


def cases():
    """Four matrices for each thread count as a long batch, in which larger products run so too."""
    for dtype in DTYPES:
        yield Case(ROUTINES["gemm"], dtype, 5, 5, batch=4, path="kernel", threads=1)


@parametrize("case", cases())
def test_every_length_of_row(case):
    heights, depths, alphas = spread((5, 6, 7, 8)), spread((1, 2, 9)), spread(ALPHAS)
    for length in range(1, 2 * WIDEST_STRIP_BYTES // np.dtype(case.dtype).itemsize + 3):
        sized = case.but(m=next(heights), n=next(depths), options={"alpha": next(alphas)})
        sized.but(nrhs=length).verify(layout="padded", out="padded")
        sized.but(m=length, nrhs=sized.m).verify(layout="padded_F", out="padded_F")


@parametrize("case", cases())
def test_batch_axes_that_cannot_be_merged(case):
    case.but(nrhs=17, batch=12).verify(batch_shape=(3, 4), layout="padded", out="C")


@parametrize("case", cases())
def test_long_sums_on_several_threads(case):
    case.but(m=70, n=101, nrhs=67, batch=9, threads=2).verify(out="C")


@parametrize("case", cases())
def test_the_plan_does_not_depend_on_where_the_factors_are(case):
    """Or a workspace would not serve the next call, and a matrix's bits would move with it."""
    x = np.ones((8, 100, 100), case.dtype)
    first, other = (lapackwrap.explain(blas.gemm, x.mT, x[i], threads=1) for i in (0, 3))
    assert (first.path, first.workspace_bytes) == (other.path, other.workspace_bytes)
