"""Products take float16 and bfloat16, and accumulate in float32."""

import itertools

import ml_dtypes
import numpy as np
import pytest

import lapackwrap
from devices import CPU, GPU
from table import Case
from table.design import parametrize, settings, spread

# CuPy lacks bfloat16, which the tests with PyTorch cover.
HALVES = {CPU: ("float16", np.dtype(ml_dtypes.bfloat16).name), GPU: ("float16",)}


def half_cases():
    for routine, device, path in settings(lambda routine: getattr(routine, "takes_half", False)):
        variants = spread(routine.every_variant(), routine, device, path)
        layouts = spread(("C", "F", "mixed", "batch_last"), routine, device, path)
        shapes = [(3, 3), (9, 12), (70, 300)] + [(1, 1), (8, 8), (32, 17)] * (device is CPU)
        for dtype, shape in itertools.product(HALVES[device], shapes):
            case = Case(routine, dtype, *routine.fit(*shape), 5, 9, next(variants), device, path)
            yield case, next(layouts)


@parametrize("case layout", half_cases())
def test_half_precision(case, layout):
    case.verify(layout=layout)
    case.verify(layout=layout, out=layout, in_place=case.fits_in_place())


@pytest.mark.parametrize("path", ["auto", "vendor"])
def test_half_precision_accumulates_in_float32(device, path):
    """A float16 sum of ones stops at 2048, and the partial sums here overflow float16."""
    ones = device.put(np.ones((2, 5000), np.float16))
    assert device.get(lapackwrap.blas.dot(ones, ones, path=path)).tolist() == [5000, 5000]
    a = device.put(np.float16([[60000, 60000, -60000, -59008]] * 2))
    product = lapackwrap.blas.gemm(a, ones[:, :4].T, path=path)
    assert (device.get(product) == 992).all()
