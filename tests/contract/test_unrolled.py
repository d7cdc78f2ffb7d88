"""The CPU's kernels of fixed size, at each order, on whole groups that are read where they lie."""

import itertools

import numpy as np
import pytest

from lapackwrap import linalg
from table import DTYPES, ROUTINES, Case
from table.design import parametrize, spread

from .test_failures import check_spoilt, spoil

NAMES = ("potrs", "getrs", "getrf", "trsm", "trtrs", "det", "slogdet", "inv", "gemm", "syrk")
NAMES += ("expm", "powm", "polar", "sytrf", "sytrs", "sysv", "chud")
BATCH = 32


def cases():
    for name, dtype in itertools.product(NAMES, DTYPES):
        yield Case(ROUTINES[name], dtype, 1, 1, 1, BATCH)


@parametrize("case", cases())
def test_every_order(case):
    variants = spread(case.routine.every_variant(), case)
    ways = spread([{}, {"layout": "F", "out": "C"}, {"layout": "batch_last", "out": "batch_last"}])
    for n in range(1, 5 if "complex" in case.dtype else 9):
        for nrhs, how in [(1, {}), (n, next(ways))]:
            sized = case.but(m=n, n=n, nrhs=nrhs, options=next(variants))
            sized.verify(sized.make(garbage=np.nan), **how)
        if sized.fits_in_place():
            sized.verify(in_place=True)
        if case.routine.spoil:
            inputs, expected = spoil(sized)
            check_spoilt(sized, inputs, sized.run(inputs), expected)


@pytest.mark.parametrize("dtype", DTYPES[:2])
def test_pivots_that_count_from_zero(rng, dtype):
    a, x = rng.standard_normal((2, BATCH, 5, 5)).astype(dtype)
    lu, piv = linalg.lu_factor(a)
    np.testing.assert_array_equal(piv, linalg.lu_factor(a, path="vendor")[1])
    np.testing.assert_allclose(a @ linalg.lu_solve((lu, piv), a @ x), a @ x, atol=1e-4)


@pytest.mark.parametrize("dtype", DTYPES[:2])
def test_logarithms_are_right_to_two_ulps(dtype):
    x = np.concatenate([np.linspace(0.5, 2, 4096), np.geomspace(1e-14, 1e14, 4096)]).astype(dtype)
    exact = np.log(x.astype(np.longdouble))
    error = abs(linalg.slogdet(-x[:, None, None]).logabsdet - exact)
    # Where the general kernel runs, it takes the exponent out first.
    assert (error <= 2 * np.finfo(dtype).eps * np.maximum(abs(exact), 0.5)).all()
    assert not linalg.slogdet(np.tile(np.eye(3, dtype=dtype), (BATCH, 1, 1))).logabsdet.any()
