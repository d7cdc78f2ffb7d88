"""What is peculiar to band systems: their widths, their length, and the rules that they share."""

import itertools

import numpy as np
import pytest

import lapackwrap
from devices import CPU, GPU
from lapackwrap import lapack
from table.algebra import adjoint, hermitian, widen
from table.banded import square_of, stored
from table.bound import Bound, column_norms

from .routes import Route, every_dtype, is_complex, normal

ROUTES = (
    Route(CPU, "auto"),
    Route(CPU, "auto", is_batched=False),
    Route(CPU, "vendor"),
    Route(GPU, "auto"),
)
every_route = pytest.mark.parametrize(
    "route", [pytest.param(route, id=str(route), marks=route.device.marks) for route in ROUTES]
)
COUNT = 20


def banded(a, below, above):
    return np.triu(np.tril(a, above), -below)


def solve(route, a, b, below, above):
    return route(lapack.gbsv, stored(a, below, above), b, kl=below, ku=above)


def solve_definite(route, a, b, width, lower):
    widths = (width, 0) if lower else (0, width)
    return route(lapack.pbsv, stored(a, *widths), b, lower=lower)


def ones(a):
    return np.ones((*a.shape[:2], 1), a.dtype)


@every_route
@pytest.mark.parametrize("n", [1, 2, 3, 7])
def test_every_width_with_pivots_anywhere(route, n, rng):
    widths = itertools.product((0, 1, 2, 8), repeat=2) if route.device is CPU else [(2, 8)]
    for below, above in widths:
        a = banded(normal(rng, "complex128", 9, n, n), below, above)
        x, info = solve(route, a, ones(a), below, above)
        assert not info.any()
        Bound(a.dtype, n).solves(widen(a), widen(x), ones(a))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(("below", "above"), [(70, 45), (1, 120)])
def test_wide_bands(device, dtype, below, above, rng):
    """LAPACK works in blocks here, and a GPU has a whole warp for each matrix."""
    a = (banded(normal(rng, dtype, 2, 150, 150), below, above) + 3 * np.eye(150)).astype(dtype)
    definite = hermitian(banded(a, 0, above), lower=False) + 60 * np.eye(150, dtype=dtype)
    for path in ("auto", "kernel"):
        route = Route(device, path)
        Bound(dtype, 150).solves(widen(a), solve(route, a, ones(a), below, above)[0], ones(a))
        for lower in (True, False):
            x, _ = solve_definite(route, definite, ones(a), above, lower)
            Bound(dtype, 150).solves(widen(definite), x, ones(a))


def product(ab, x, below, above):
    n = x.shape[1]
    b = np.zeros_like(x)
    for offset in range(-above, below + 1):
        cols = slice(max(-offset, 0), n - max(offset, 0))
        b[:, cols.start + offset : cols.stop + offset] += (
            ab[:, above + offset, cols, None] * x[:, cols]
        )
    return b


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize("width", [1, 2])
def test_long_systems_take_memory_in_proportion(device, batch, width, rng):
    workspaces = []
    for n in (1_000, 10_000, 100_000):
        ab = rng.uniform(-1, 1, (batch, 2 * width + 1, n))
        ab[:, width] = 2 * width + 1
        for k in range(1, width + 1):
            ab[:, width - k, k:] = ab[:, width + k, :-k]
        x = rng.standard_normal((batch, n, 1))
        b = device.put(product(ab, x, width, width))
        calls = (
            (lapack.gbsv, device.put(ab), b, width, width),
            (lapack.pbsv, device.put(ab[:, width:]), b),
        )
        for function, *arguments in calls:
            error = column_norms(device.get(function(*arguments).x) - x)
            Bound(x.dtype, 1).small("x", error, column_norms(x))
            workspaces.append(lapackwrap.explain(function, *arguments).workspace_bytes / n)
    assert max(workspaces) < 16 * 8 * 16  # numbers for each row, in each of the widest lanes


def laplacians(rng, dtype, n, width):
    weights = banded(np.triu(rng.integers(1, 9, (COUNT, n, n)), 1), 0, width)
    a = np.eye(n) * (weights + weights.mT).sum(axis=1)[:, None] - weights - weights.mT
    turns = 1j ** rng.integers(0, 4, (COUNT, n, 1)) if is_complex(dtype) else np.ones((1, n, 1))
    return (turns * a * adjoint(turns)).astype(dtype)


@every_route
@every_dtype
@pytest.mark.parametrize(("n", "width"), [(3, 1), (40, 1), (13, 2), (40, 5)])
@pytest.mark.sampled
def test_a_pivot_that_is_only_rounding_error_fails(route, dtype, n, width, rng):
    a = laplacians(rng, dtype, n, width)
    units = (2.0 ** rng.integers(-20, 20, (COUNT, n, 1))).astype(dtype)
    outcomes = [solve(route, each, ones(a), width, width) for each in (a, a * units, a * units.mT)]
    for lower, each in ((True, a), (False, a), (True, units * a * units.mT)):
        outcomes.append(solve_definite(route, each, ones(a), width, lower))
    for x, info in outcomes:
        assert np.count_nonzero(info) >= 0.8 * COUNT
        assert np.array_equal(np.isnan(x).all(axis=(1, 2)), info > 0)


@every_route
@every_dtype
@pytest.mark.parametrize(("n", "width"), [(16, 1), (200, 1), (40, 2), (40, 5)])
@pytest.mark.sampled
def test_a_dependence_that_would_grow_into_an_ordinary_pivot(route, dtype, n, width, rng):
    """Each step down the band would magnify what rounding left of the dependent row."""
    a = np.tile(np.eye(n, k=-1) + 4 * np.eye(n) + np.eye(n, k=1), (COUNT, 1, 1)).astype(dtype)
    left, right = rng.integers(1, 100, (2, COUNT, 2, 1))
    a[:, :2] = 0
    a[:, :2, :2] = left * right.mT * (1 + 2j if is_complex(dtype) else 1) / 2**10
    assert solve(route, a, ones(a), width, width)[1].all()


@every_route
@every_dtype
@pytest.mark.parametrize(("n", "width"), [(3, 1), (40, 1), (13, 2), (40, 5)])
@pytest.mark.sampled
def test_regular_bands_never_fail_in_any_units(route, dtype, n, width, rng):
    """Their condition number is 0.9 / (10 n eps)."""
    a = laplacians(rng, dtype, n, width)
    largest = np.linalg.eigvalsh(a.astype(complex))[:, -1:, None]
    a = (a + largest * 10 * n * np.finfo(dtype).eps / 0.9 * np.eye(n)).astype(dtype)
    units = (2.0 ** rng.integers(-25, 26, (COUNT, n, 1))).astype(dtype)
    for each in (a, a * units, a * units.mT):
        assert not solve(route, each, ones(a), width, width)[1].any()
    for lower, each in itertools.product((True, False), (a, units * a * units.mT)):
        assert not solve_definite(route, each, ones(a), width, lower)[1].any()


@every_route
@every_dtype
@pytest.mark.parametrize("width", [1, 3])
def test_rows_and_columns_in_unlike_units_keep_the_digits(route, dtype, width, rng):
    n, limits = 12, np.finfo(dtype)
    a = banded(rng.integers(-2, 3, (5, n, n)), width, width) + 6 * width * np.eye(n)
    x = rng.integers(1, 9, (5, n, 1))
    rows = 2.0 ** rng.integers(-limits.maxexp // 2, limits.maxexp // 2, (5, n, 1))
    found, _ = solve(route, (rows * a).astype(dtype), (rows * (a @ x)).astype(dtype), width, width)
    Bound(dtype, n).small("x, with unlike rows", found - x, x)

    # The reciprocal of this column's pivot would overflow.
    cols = np.where(np.arange(n) == 4, float(limits.smallest_normal) / 64, 1)[:, None]
    b = (a @ x * 2.0**-20).astype(dtype)
    found, _ = solve(route, (a * cols.T).astype(dtype), b, width, width)
    Bound(dtype, n).small("x, with a subnormal column", found * cols * 2.0**20 - x, 8)


@every_route
@pytest.mark.parametrize("width", [1, 2])
def test_a_subnormal_system_keeps_its_solution(route, width):
    x = np.array([[[1.0], [-1], [2], [0], [3]]] * 5)
    a = np.ldexp(banded(7 * np.eye(5) + np.ones((5, 5, 5)), width, width), -1028)
    Bound(a.dtype, 5).small("gbsv", solve(route, a, a @ x, width, width)[0] - x, 3)
    Bound(a.dtype, 5).small("pbsv", solve_definite(route, a, a @ x, width, False)[0] - x, 3)


@every_route
@every_dtype
@pytest.mark.parametrize(
    "whole",
    [
        [[-2, 3], [3, 2617]],
        [[-1911, -2, -88], [-2, 3, 3], [-88, 3, 3]],
        np.kron(np.eye(26), [[-2, 3], [3, 2617]]),
    ],
    ids=len,
)
def test_balancing_keeps_the_digits_of_a_subnormal_right_hand_side(route, dtype, whole):
    """Some rows of these are scaled down, by the dense solvers too."""
    whole, unit = np.array([whole] * COUNT, dtype), np.finfo(dtype).smallest_subnormal
    a, b, n = whole * unit, ones(whole) * unit, whole.shape[-1]
    found = [route(function, a, b) for function in (lapack.gesv, lapack.sysv)]
    for x, info in [*found, solve(route, a, b, n - 1, n - 1)]:
        assert not info.any()
        Bound(dtype, n).solves(widen(whole), widen(x), ones(whole))


@pytest.mark.parametrize("width", [1, 2])
def test_rare_precautions_leave_the_neighbours_alone(width, rng):
    a = banded(normal(rng, "float64", 16, 9, 9), width, width)
    plain, _ = solve(ROUTES[0], a, ones(a), width, width)
    a[0, 3] *= 1e30
    a[5] *= 1e-300
    a[10] = laplacians(rng, "float64", 9, width)[0]
    x, _ = solve(ROUTES[0], a, ones(a), width, width)
    assert np.delete(x, [0, 5, 10], 0).tobytes() == np.delete(plain, [0, 5, 10], 0).tobytes()


def test_the_layout_is_scipys():
    ab = np.array([[[0, 12, 23], [11, 22, 33], [21, 32, 0], [31, 0, 0]]])
    assert square_of(ab, 2, 1).tolist() == [[[11, 12, 0], [21, 22, 23], [31, 32, 33]]]


@pytest.mark.parametrize(
    ("rows", "kl", "ku", "words"),
    [
        (4, 1, 1, r"\(4, 5\).*kl \+ ku \+ 1"),
        (2, 1, 1, r"\(2, 5\).*kl \+ ku \+ 1"),
        (3, -1, 3, "kl and ku must be 0 or more"),
        (0, -1, 0, "kl and ku must be 0 or more"),
        (3, 2**63 - 1, 2**63 - 1, r"kl \+ ku \+ 1"),
    ],
)
def test_wrong_widths_are_refused(device, rows, kl, ku, words):
    b = device.put(np.ones(5))
    with pytest.raises(ValueError, match=f"gbsv: .*{words}"):
        lapack.gbsv(device.put(np.ones((rows, 5))), b, kl, ku, out=b)
    with pytest.raises(ValueError, match="pbsv: ab has 0 rows"):
        lapack.pbsv(device.put(np.ones((0, 5))), b, out=b)
    assert (device.get(b) == 1).all()
