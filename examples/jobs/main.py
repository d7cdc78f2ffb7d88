"""Runs each job with NumPy and with lapackwrap, and compares the results and the times."""

import timeit
import types
from functools import partial

import alignment
import density
import kalman
import numpy as np
import riemannian_mean
import scipy.linalg

from lapackwrap import linalg

# NumPy's users take the one function that it lacks from SciPy.
numpy_linalg = types.SimpleNamespace(
    **vars(np.linalg), solve_triangular=scipy.linalg.solve_triangular
)

for job in (kalman, density, alignment, riemannian_mean):
    data = job.generate()
    before, after = partial(job.run, numpy_linalg, *data), partial(job.run, linalg, *data)
    expected = before()
    difference = abs(after() - expected).max() / abs(expected).max()
    slow, fast = (min(timeit.repeat(form, number=1, repeat=3)) for form in (before, after))
    print(f"{job.__name__}, relative difference: {difference:.0e}")
    print(f"{job.__name__}, times as fast: {slow / fast:.1f}")
