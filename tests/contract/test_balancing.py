"""Eliminations of sparse matrices keep their digits in any units of the rows and columns."""

import itertools

import numpy as np
import pytest

from lapackwrap import lapack, linalg

from .routes import MEDIUM_ORDER, band_solution, every_dtype, every_route, is_complex

pytestmark = [pytest.mark.sampled, every_route, every_dtype]


def toeplitz(n, diagonals):
    return sum(value * np.eye(n, k=k) for k, value in diagonals.items())


# Well-conditioned matrices on which a poor scaling makes each step pass over the same row, and
# magnify its error.
SHAPES = {
    "tridiagonal": lambda n: toeplitz(n, {-1: 1, 0: 2.2, 1: 1}),
    "dominant": lambda n: toeplitz(n, {-1: 1, 0: 30, 1: 1}),
    "pentadiagonal": lambda n: toeplitz(n, {-2: -1, -1: -1, 0: 5, 1: -1, 2: -1}),
    "lopsided": lambda n: toeplitz(n, {-1: 0.5, 0: 3, 1: 2}),
    "bidiagonal": lambda n: toeplitz(n, {-1: 1, 0: 2}),
    "periodic": lambda n: toeplitz(n, {1 - n: -1, -1: -1, 0: 3, 1: -1, n - 1: -1}),
    "shuffled": lambda n: toeplitz(n, {-1: 1, 0: 3, 1: 1})[np.arange(n) * 7 % n],
}


def units_in_turn(n, dtype, rng):
    """Pairs of units for rows and for columns, which span under half of the type's range."""
    span = 30 if np.finfo(dtype).bits == 32 else 120
    slope = np.linspace(-span, span, n) / 2
    scattered = rng.uniform(-span, span, n) / 3
    pairs = [(slope, 0 * slope), (0 * slope, slope), (slope, slope), (slope / 2, slope)]
    pairs += [(slope, slope / 2), (slope / 2, abs(slope))]
    pairs += [(scattered, slope), (slope, scattered)]
    bits = np.array([sign * np.array(pair) for sign, pair in itertools.product((1, -1), pairs)])
    return 2 ** bits[:, 0, :, None], 2 ** bits[:, 1, None, :]


def turned(plain, dtype):
    return plain * (0.6 + 0.8j if is_complex(dtype) else 1)


def due_error(plain, dtype):
    return 10 * np.finfo(dtype).eps * np.linalg.cond(plain)


@pytest.mark.parametrize("n", [8, 13, 40, MEDIUM_ORDER])
@pytest.mark.parametrize("shape", SHAPES)
def test_units_that_drift_or_scatter(route, dtype, shape, n, rng):
    plain, right = turned(SHAPES[shape](n), dtype), np.cos(np.arange(n))[:, None]
    is_band = not np.triu(plain, 3).any()
    rows, columns = units_in_turn(n, dtype, rng)
    if shape == "shuffled":
        rows = rows[:, np.arange(n) * 7 % n]
    a, b = (rows * plain * columns).astype(dtype), (rows * (plain @ right)).astype(dtype)
    tolerance = due_error(plain, dtype)

    solutions = [route(lapack.gesv, a, b)]
    if is_band:
        solutions.append(band_solution(route, a, b, 2 if shape == "pentadiagonal" else 1))
    for x, info in solutions:
        assert not info.any() and abs(x * columns.mT - right).max() < tolerance
    x, info = route(lapack.inv, a)
    inverse = np.linalg.inv(plain)
    assert not info.any()
    assert abs(columns.mT * x * rows.mT - inverse).max() < tolerance * abs(inverse).max()
    expected = np.linalg.slogdet(plain)[1] + np.log(rows * columns.mT).sum(axis=(1, 2))
    np.testing.assert_allclose(route(linalg.slogdet, a)[1], expected, tolerance, n * tolerance)


def test_a_long_band_whose_units_drift_slowly(route, dtype, rng):
    """So weak a diagonal loses its pivots to a drift of 4% from row to row."""
    n = 400
    plain, right = toeplitz(n, {-1: -1, 0: 2.001, 1: -1}), np.cos(np.arange(n))[:, None]
    rows, columns = units_in_turn(n, dtype, rng)
    a, b = (rows * plain * columns).astype(dtype), (rows * (plain @ right)).astype(dtype)
    for x, info in (route(lapack.gesv, a, b), band_solution(route, a, b, 1)):
        assert not info.any() and abs(x * columns.mT - right).max() < due_error(plain, dtype)


@pytest.mark.parametrize("kind", ["chain", "scattered"])
def test_entries_of_many_sizes_keep_the_error_bound(route, dtype, kind, rng):
    """Balancing alone would leave these with large residuals."""
    n, count = 40, 100 if route.is_batched else 20
    rates = 10 ** rng.uniform(0, 5 if np.finfo(dtype).bits == 32 else 8, (count, n, n))
    if kind == "chain":
        rates *= toeplitz(n, {-1: 1, 1: 1})
        a = np.eye(n) * (1 + rates.sum(axis=1, keepdims=True)) - rates
    else:
        a = rates * ((rng.random(rates.shape) < 2 / n) | np.eye(n, dtype=bool))
    a, b = a.astype(dtype), (a @ rng.standard_normal((count, n, 1))).astype(dtype)
    x, info = route(lapack.gesv, a, b)
    residuals = abs(b - a @ x).sum(axis=(1, 2)) / abs(x).sum(axis=(1, 2)) / abs(a).sum(1).max(1)
    assert np.count_nonzero(info) <= count // 20
    assert residuals[info == 0].max() < 30 * n * np.finfo(dtype).eps


@pytest.mark.parametrize("end", [-1, 1])
@pytest.mark.parametrize("n", [40, MEDIUM_ORDER])
def test_factors_do_not_take_a_right_hand_side_out_of_range(route, dtype, n, end, rng):
    """The factors of a triangle spread far beyond the units of its rows."""
    plain, right = toeplitz(n, {-1: -1, 0: 1}), np.cos(np.arange(n))[:, None]
    size = 2.0 ** (end * (np.finfo(dtype).maxexp - 16))
    rows = 2.0 ** (rng.integers(-8, 8, (4, n, 1)) - 8 * end)
    a, b = (rows * plain).astype(dtype), (rows * (plain @ right) * size).astype(dtype)
    many = np.tile(b, 2**17 // n + 1)  # enough to go to cuBLAS
    for x, info in (
        route(lapack.gesv, a, b),
        route(lapack.gesv, a, many),
        band_solution(route, a, b, 1),
    ):
        assert not info.any() and abs(x / size - right).max() < due_error(plain, dtype)


@pytest.mark.parametrize("n", [8, 13])
def test_neighbours_that_take_more_steps_change_no_bit(route, dtype, n, rng):
    rows, columns = units_in_turn(n, dtype, rng)
    plain = np.array([SHAPES[shape](n) for shape in SHAPES])
    a = np.concatenate([(rows * plain[:, None] * columns).reshape(-1, n, n), plain]).astype(dtype)
    order = rng.permutation(len(a))
    np.testing.assert_array_equal(route(lapack.inv, a[order])[0], route(lapack.inv, a)[0][order])


def test_a_triangle_whose_columns_span_the_type(route, dtype):
    """Levelling its rows gains little, and would take entries of the inverse to zero."""
    is_single = np.finfo(dtype).bits == 32
    units = np.array([1e15, 1e30, 1e-30, 1e30] if is_single else [1e100, 1e-250, 1e250])
    triangle = np.tri(len(units)) + 2 * np.eye(len(units))
    x = route(linalg.inv, np.tile(triangle * units, (3, 1, 1)).astype(dtype))
    assert abs(x * units[:, None] - np.linalg.inv(triangle)).max() < 4 * np.finfo(dtype).eps


def test_a_column_with_nan_is_not_scaled_for_its_neighbours(route, dtype):
    limits = np.finfo(dtype)
    a, b = np.tile(np.eye(3, dtype=dtype), (32, 1, 1)), np.ones((32, 3, 1), dtype)
    b[0, :, 0] = np.nan, 10.3 * limits.tiny, limits.max / 3
    alone = band_solution(route, a, b, 0)[0][0]
    a[1, 0, 0], b[1] = 1e6, 100 * limits.tiny
    np.testing.assert_array_equal(band_solution(route, a, b, 0)[0][0], alone)


STEPS = [(3, 1), (2.7, 1), (1, 3), (1, 1 / 3), (3, 3), (1 / 3, 1 / 3)]


@pytest.mark.parametrize(("row_step", "column_step"), STEPS)
@pytest.mark.parametrize("n", [30, MEDIUM_ORDER])
def test_a_band_in_units_that_drift(route, dtype, row_step, column_step, n):
    """In single precision these span more of the range than those of units_in_turn."""
    band = toeplitz(n, {-1: 1, 0: 3, 1: 1})
    rows, columns = (float(s) ** (np.arange(n)[:, None] - n // 2) for s in (row_step, column_step))
    a, right = np.tile(rows * band * columns.T, (3, 1, 1)).astype(dtype), np.cos(np.arange(n))
    b = np.tile(rows * (band @ right)[:, None], (3, 1, 1)).astype(dtype)
    tolerance = 100 * np.finfo(dtype).eps
    for x, info in (route(lapack.gesv, a, b), band_solution(route, a, b, 1)):
        assert not info.any() and abs((x * columns)[..., 0] - right).max() < tolerance
    x, info = route(lapack.inv, a)
    assert not info.any() and abs(columns * x * rows.T - np.linalg.inv(band)).max() < tolerance
