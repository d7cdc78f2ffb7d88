"""Whole jobs, each written once against a module like `numpy.linalg`, with their NumPy glue."""

import types
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

from benchmarks.duel import Calls, Duel, normal, suite_of
from benchmarks.records import share_of_goal
from examples.jobs import alignment, density, kalman, riemannian_mean
from lapackwrap import linalg

# NumPy's users take the one function that it lacks from SciPy.
NUMPY = types.SimpleNamespace(**vars(np.linalg), solve_triangular=scipy.linalg.solve_triangular)


def weighted_fits(la: Any, design: Any, weights: Any, signals: Any) -> Any:
    return la.matmul(la.pinv(weights * design), weights * signals)


def fit_inputs(n: int, batch: int) -> list[Any]:
    return [normal(65, n), np.exp(normal(batch, 65, 1) / 2), normal(batch, 65, 1) + 1]


def largest_root(la: Any, coefficients: Any) -> Any:
    """The largest modulus among the roots of each polynomial, whose highest power comes first."""
    count, n = len(coefficients), coefficients.shape[1] - 1
    companions = np.tile(np.eye(n, k=-1), (count, 1, 1))
    companions[:, 0] = -coefficients[:, 1:] / coefficients[:, :1]
    return abs(la.eigvals(companions)).max(1)


def job(name: str, program: Any, make: Any, n: int, batch: int, goal: float) -> Duel:
    def prepare(n: int, batch: int) -> Calls:
        inputs = make(n, batch)
        return Calls(partial(program, linalg, *inputs), partial(program, NUMPY, *inputs))

    return Duel(name, n, batch, goal * share_of_goal(), prepare)


def example(module: types.ModuleType, goal: float) -> Duel:
    """One of the manual's, at the size that it has there."""
    n, batch = module.generate.__defaults__
    return job(module.__name__.rpartition(".")[2], module.run, module.generate, n, batch, goal)


DUELS = [
    example(kalman, 4),
    example(density, 3),
    example(alignment, 15),
    example(riemannian_mean, 8),
    job("weighted_fits", weighted_fits, fit_inputs, 7, 8_000, 4),
    job("largest_root", largest_root, lambda n, batch: [normal(batch, n + 1)], 4, 20_000, 6),
]

SUITES = [suite_of("programs", "whole jobs, on one thread", "numpy", DUELS, 1)]
