"""The CPU's products along rows, whose columns go in strips of up to four vectors."""

import numpy as np

from table import DTYPES, ROUTINES, Case
from table.design import parametrize, spread
from table.products import ALPHAS

WIDEST_STRIP_BYTES = 256
GEMM = ROUTINES["gemm"]


def cases():
    for dtype in DTYPES:
        yield Case(GEMM, dtype, 4, 5, batch=3, path="kernel")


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
def test_a_long_batch_of_larger_products(case):
    case.but(m=70, n=101, nrhs=67, batch=9, path="auto", threads=2).verify(out="C")
