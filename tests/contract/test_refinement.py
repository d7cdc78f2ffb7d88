"""Where rows are balanced, solutions are refined until the residual is small in every row."""

import numpy as np
import pytest

from lapackwrap import lapack
from uneven import assert_small_in_every_row, uneven_systems

from .routes import MEDIUM_ORDER, band_solution, every_dtype, every_route, normal

pytestmark = [pytest.mark.sampled, every_route, every_dtype]

# OpenBLAS's engine takes the last in two strips.
ORDERS = [3, 4, 7, 12, 24, MEDIUM_ORDER, 70]


def count_for(route, n):
    return max(19, 30_000 // n**2 if route.is_batched else 1_500 // n)


@pytest.mark.parametrize("n", ORDERS)
@pytest.mark.parametrize("nrhs", [1, 3])
def test_solutions(route, dtype, n, nrhs, rng):
    a, b = uneven_systems(rng, dtype, count_for(route, n), n, nrhs)
    assert_small_in_every_row(a, b, *route(lapack.gesv, a, b))


@pytest.mark.parametrize("n", ORDERS)
def test_inverses(route, dtype, n, rng):
    a, _ = uneven_systems(rng, dtype, count_for(route, n), n, 1)
    assert_small_in_every_row(a, np.eye(n), *route(lapack.inv, a))


@pytest.mark.parametrize(("n", "width"), [(5, 1), (30, 2), (70, 5)])
def test_bands(route, dtype, n, width, rng):
    a, b = uneven_systems(rng, dtype, count_for(route, n), n, 2, width)
    assert_small_in_every_row(a, b, *band_solution(route, a, b, width))


@pytest.mark.parametrize("n", [4, 12, 70])
@pytest.mark.parametrize("lower", [True, False])
def test_one_triangle_is_read_again(route, dtype, n, lower, rng):
    a, b = uneven_systems(rng, dtype, count_for(route, n), n, 1, is_hermitian=True)
    given = np.where(np.tri(n, dtype=bool) if lower else np.tri(n, dtype=bool).T, a, np.nan)
    assert_small_in_every_row(a, b, *route(lapack.sysv, given, b, lower=lower))


@pytest.mark.parametrize("n", [4, 12, 70])
def test_in_place_and_by_columns(route, dtype, n, rng):
    a, b = uneven_systems(rng, dtype, count_for(route, n), n, 3)

    def solve(a, b, **options):
        return lapack.gesv(a.mT, b, out=b, **options)

    def invert(a, **options):
        return lapack.inv(a, out=a, **options)

    assert_small_in_every_row(a, b, *route(solve, a.mT.copy(), b.copy()))
    assert_small_in_every_row(a, np.eye(n), *route(invert, a.copy()))


@pytest.mark.parametrize(("n", "nrhs"), [(4, 21), (7, 333), (40, 1400)])
def test_many_columns_and_a_shared_matrix(route, dtype, n, nrhs, rng):
    a, b = uneven_systems(rng, dtype, 400 // n, n, nrhs)
    assert_small_in_every_row(a, b, *route(lapack.gesv, a, b))
    shared, vectors = a[:, None], b.mT[:, :100, :, None]
    assert_small_in_every_row(shared, vectors, *route(lapack.gesv, shared, vectors))


@pytest.mark.parametrize("n", [4, 12, 70])
@pytest.mark.parametrize("end", [-1, 1])
def test_near_the_ends_of_the_range(route, dtype, n, end, rng):
    a, b = uneven_systems(rng, dtype, count_for(route, n), n, 1)
    size = 2.0 ** (end * (66 if np.finfo(dtype).bits == 32 else 900))
    assert_small_in_every_row(a * size, b * size, *route(lapack.gesv, a * size, b * size))


@pytest.mark.parametrize("n", [MEDIUM_ORDER, 150])
@pytest.mark.parametrize("above", [4, 149])
def test_factors_that_spread_over_several_precisions(route, dtype, n, above, rng):
    """One heavy row is enough. The factors of a lopsided band then drift by a bit for each row."""
    a = np.triu(np.tril(normal(rng, dtype, 5, n, n), above), -1).astype(dtype)
    a[:, 0] *= 1e10
    b = normal(rng, dtype, 5, n, 2).astype(dtype)
    assert_small_in_every_row(a, b, *route(lapack.gesv, a, b))
    if above < n - 1:
        assert_small_in_every_row(a, b, *band_solution(route, a, b, above))


@pytest.mark.parametrize("n", [MEDIUM_ORDER, 150])
@pytest.mark.parametrize("end", [-1, 1])
def test_spread_factors_with_a_solution_near_the_ends_of_the_range(route, dtype, n, end, rng):
    """The rows that the factors make small would underflow, or their first errors overflow."""
    is_single = np.finfo(dtype).bits == 32
    a = np.triu(np.tril(normal(rng, dtype, 5, n, n), 4), -1)
    a[:, 0] *= 2.0**34
    b = np.zeros((5, n, 8))
    b[:, np.linspace(1, n // 3, 8, dtype=int), range(8)] = 2.0 ** (end * (80 if is_single else 960))
    a, b = a.astype(dtype), b.astype(dtype)
    for x, info in (route(lapack.gesv, a, b), band_solution(route, a, b, 4)):
        plain, wide = a.astype(np.clongdouble), x.astype(np.clongdouble)
        residuals = abs(b - plain @ wide)[:, 1:].max(axis=1) / abs(wide).max(axis=1)
        assert not info.any() and residuals.max() < 30 * n * np.finfo(dtype).eps


@pytest.mark.parametrize("n", [4, 12, MEDIUM_ORDER])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_column_that_is_not_finite_stays_so(route, dtype, n, poison, rng):
    a, b = uneven_systems(rng, dtype, 19, n, 3)
    b[..., 1] *= 2.0 ** (np.finfo(dtype).maxexp // 2)
    b[:, 0, 1] = poison
    x, info = route(lapack.gesv, a, b)
    assert not np.isfinite(x[..., 1]).all(axis=1).any()
    assert_small_in_every_row(a, b[..., ::2], x[..., ::2], info)


@pytest.mark.parametrize("n", [4, 12, MEDIUM_ORDER])
def test_a_matrix_that_fails_gets_no_solution(route, dtype, n, rng):
    a, b = uneven_systems(rng, dtype, 19, n, 2)
    b *= 2.0 ** (np.finfo(dtype).maxexp // 2)
    a[0, :, 1], a[1, 2, 2] = 0, np.nan
    x, info = route(lapack.gesv, a, b)
    assert info[0] > 0 and info[1] == -1 and np.isnan(x[:2]).all()
    assert_small_in_every_row(a[2:], b[2:], x[2:], info[2:])
