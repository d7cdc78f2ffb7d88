"""Forward errors of the functions of a matrix, beside the condition number and SciPy's errors."""

import functools
import itertools
import warnings
import zlib

import numpy as np
import pytest
import scipy.linalg

from contract.routes import every_dtype, every_route, normal
from lapackwrap import linalg
from table import extended
from table.algebra import adjoint

COUNT, N = 12, 5
ROTATION = np.array([[0.0, -1], [1, 0]])


def frobenius(a):
    return np.sqrt((abs(a) ** 2).sum(axis=(-2, -1))).astype(float)


def exponential(a):
    """In extended precision, and of any size."""
    a = extended.extended(a)
    level = np.linalg.eigvals(a.astype(complex)).real.max(axis=-1)[..., None, None]
    return extended.expm(a - level * np.eye(a.shape[-1])) * np.exp(extended.extended(level))


def derivative(function, x):
    """As a matrix that acts on the flattened one, from the function of [x, e; 0, x]."""
    count, n, _ = x.shape
    blocks = np.zeros((count, n * n, 2 * n, 2 * n), np.result_type(x, float))
    blocks[..., :n, :n] = blocks[..., n:, n:] = x[:, None]
    blocks[..., :n, n:] = np.eye(n * n).reshape(-1, n, n)
    return function(blocks)[..., :n, n:].reshape(count, n * n, n * n).mT


def draw(family, dtype, count):
    """Matrices whose eigenvalues have imaginary parts under pi, but for the last two families."""
    rng = np.random.default_rng(zlib.crc32(family.encode()))
    g = normal(rng, dtype, count, N, N) / 3
    q = np.linalg.qr(normal(rng, dtype, count, N, N)).Q
    w = rng.uniform(-1, 1, (count, 1, N)) * np.eye(N)
    match family:
        case "random":
            return g
        case "small":
            return g / 1000
        case "defective":
            return q @ (0.3 * np.eye(N) + np.eye(N, k=1)) @ adjoint(q)
        case "far from normal":
            return q @ (w + 12 * np.triu(g, 1)) @ adjoint(q)
        case "triangular":
            return 4 * w + 30 * np.triu(g, 1)
        case "near the cut":
            w[:, :2, :2] = 3.1 * ROTATION
            return q @ w @ adjoint(q)
        case "hermitian":
            x = q @ (2 * w) @ adjoint(q)
            return x + adjoint(x)
        case "large":
            return 20 * g
        case "stiff":
            rates = 10 ** rng.uniform(-2, 4, (count, N, N))
            return rates - rates.sum(axis=-1, keepdims=True) * np.eye(N)


def cube(x):
    return x @ x @ x


# Name -> ours or SciPy's, and a function that undoes it.
INVERSES = {
    "logm": (lambda la, a, **how: la.logm(a, **how), None),
    "sqrtm": (lambda la, a, **how: la.sqrtm(a, **how), lambda x: x @ x),
    "cube root": (lambda la, a, **how: la.fractional_matrix_power(a, 1 / 3, **how), cube),
}
FAMILIES = ("random", "small", "defective", "far from normal", "triangular", "near the cut")
FAMILIES += ("hermitian",)


@functools.cache
def problem(name, family, dtype):
    """Matrices of the type, the function's values in extended precision, and the condition."""
    # Any logarithm through eigh errs 1.6 times as much as SciPy's, which few matrices cannot tell
    # from twice as much.
    x = draw(family, dtype, 25 * COUNT if (name, family) == ("logm", "hermitian") else COUNT)
    if name == "expm":
        a = x.astype(dtype)
        right, slopes = exponential(a), derivative(scipy.linalg.expm, a)
    else:
        undo = INVERSES[name][1]
        if undo:
            x = scipy.linalg.expm(x / (2 if name == "sqrtm" else 3))
        exact = (undo or exponential)(extended.extended(x))
        a = exact.astype(dtype)
        slopes = np.linalg.inv(derivative(undo or scipy.linalg.expm, x))
        # A step of Newton's accounts for the rounding of the input.
        right = x + (slopes @ (a - exact).reshape(len(a), -1, 1)).reshape(x.shape)
    condition = np.linalg.norm(slopes, 2, axis=(1, 2)) * frobenius(a) / frobenius(right)
    return a, right, np.maximum(condition, 1)


def roundings(found, right, dtype):
    return frobenius(found - right) / (np.finfo(dtype).eps * frobenius(right))


def check_errors(errors, reference, condition):
    assert (errors <= 30 * N * condition).all()
    # Single errors scatter widely, and those of a few roundings say nothing of a method.
    assert np.exp(np.log(np.maximum(errors, 4) / np.maximum(reference, 4)).mean()) <= 2


def evaluate(name, module, a, **how):
    return module.expm(a, **how) if name == "expm" else INVERSES[name][0](module, a, **how)


@functools.cache
def errors_of_scipy(name, family, dtype):
    if family == "triangular" and name != "expm":  # where it does not keep to single precision
        dtype = np.result_type(dtype, float).name
    a, right, _ = problem(name, family, dtype)
    with warnings.catch_warnings(action="ignore"):
        return roundings(np.stack([evaluate(name, scipy.linalg, x) for x in a]), right, dtype)


@pytest.mark.sampled
@every_route
@every_dtype
@pytest.mark.parametrize(
    ("name", "family"),
    [*itertools.product(["expm", *INVERSES], FAMILIES), ("expm", "large"), ("expm", "stiff")],
)
def test_function(route, dtype, name, family):
    a, right, condition = problem(name, family, dtype)
    ours = route(functools.partial(evaluate, name, linalg), a, hermitian=family == "hermitian")
    assert ours.dtype == dtype
    check_errors(roundings(ours, right, dtype), errors_of_scipy(name, family, dtype), condition)


@pytest.mark.sampled
@every_route
@every_dtype
@pytest.mark.parametrize(("rows", "spread"), [(N, 10), (N, 1e4), (3 * N, 100)])
def test_polar_factors(route, dtype, rows, spread, rng):
    left, right = (np.linalg.qr(normal(rng, dtype, COUNT, k, N)).Q for k in (rows, N))
    a = (left * np.geomspace(1, 1 / spread, N) @ right).astype(dtype)
    u, s, v = extended.svd(a)
    ours = route(linalg.polar, a)
    theirs = map(np.stack, zip(*map(scipy.linalg.polar, a), strict=True))
    right = u @ adjoint(v), v * s[:, None] @ adjoint(v)
    for x, y, exact, condition in zip(ours, theirs, right, (spread, 1), strict=True):
        check_errors(roundings(x, exact, dtype), roundings(y, exact, dtype), condition)
