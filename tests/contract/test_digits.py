"""Forward errors against extended precision, beside those of LAPACK in the same precision.

A small backward error says nothing about the digits of a small eigenvalue or coefficient. Here each
error is measured in the units of the quantity itself.
"""

import functools
import itertools

import numpy as np
import pytest
import scipy.linalg

from lapackwrap import lapack, linalg
from table import extended
from table.algebra import adjoint, diagonal, tridiagonal

from .routes import MEDIUM_ORDER, every_dtype, every_route, is_complex, normal

pytestmark = [pytest.mark.sampled, every_route, every_dtype]

# Rounding differs between two good methods, and a family's worst case by about this much.
SLACK = 10
ORDERS = ("falling", "rising", "shuffled")


def count_for(n):
    return 18 if n <= 12 else 2


def units(rng, dtype, n, order, share=1):
    """Powers of two that span a share of 2^14 in single precision, or of 2^40 in double."""
    span = share * (14 if np.finfo(dtype).bits == 32 else 40)
    exponents = np.tile(np.linspace(span / 2, -span / 2, n).round(), (count_for(n), 1))
    if order == "shuffled":
        exponents = rng.permuted(exponents, axis=1)
    return 2.0 ** (-exponents if order == "rising" else exponents)


def in_units(a, rows, columns):
    return a * rows[:, :, None] * columns[:, None, :]


def with_spectrum(rng, dtype, m, values):
    count, n = count_for(len(values)), len(values)
    left, right = (np.linalg.qr(normal(rng, dtype, count, k, n)).Q for k in (m, n))
    return left * values @ adjoint(right)


def correlations(rng, dtype, n):
    x = normal(rng, dtype, count_for(n), n, 4 * n)
    return hermitian_part(x @ adjoint(x) / (4 * n))


def hermitian_part(a):
    return (a + adjoint(a)) / 2


def check_beside_lapack(error, ours, theirs, dtype, n):
    """`error` tells the relative error of a batch of results."""
    allowed = max(SLACK * error(theirs), 30 * n * np.finfo(dtype).eps)
    assert error(ours) <= allowed, f"{error(ours):.3g}, and LAPACK's is {error(theirs):.3g}"


def each(function, *arrays):
    return np.array([function(*items) for items in zip(*arrays, strict=True)])


def relative(right, scale=None):
    scale = abs(right) if scale is None else scale
    return lambda found: float((abs(found - right) / scale).max())


# ---- Eigenproblems ----


@functools.cache
def hermitian_problem(family, dtype, n):
    rng = np.random.default_rng(n)
    c = correlations(rng, dtype, n)
    if family in ORDERS:
        d = units(rng, dtype, n, family)
    elif family == "two groups":
        # Uncorrelated, and with their units interleaved.
        group = np.arange(n) < n // 2
        c *= group == group[:, None]
        d = units(rng, dtype, n, "falling")[:, np.r_[0:n:2, 1:n:2]]
    elif family == "indefinite":
        c = c / 4 + np.diag((-1.0) ** np.arange(n)) * (3 if is_complex(dtype) else 2)
        d = units(rng, dtype, n, "shuffled")
    else:
        q = np.linalg.qr(normal(rng, dtype, count_for(n), n, n)).Q
        values = 1 + np.arange(n) % 2 + 8 * np.finfo(dtype).eps * rng.random(n)
        c, d = hermitian_part(q * values @ adjoint(q)), np.ones((count_for(n), n))
    a = in_units(c, d, d).astype(dtype)
    return a, *extended.eigh(a)


HERMITIAN_FAMILIES = (*ORDERS, "two groups", "indefinite", "clustered")


@pytest.mark.parametrize("n", [3, 4, 7, 12, 44])
@pytest.mark.parametrize("family", HERMITIAN_FAMILIES)
def test_eigenvalues_in_any_order_and_from_either_triangle(route, dtype, family, n):
    a, right, _ = hermitian_problem(family, dtype, n)
    # LAPACK at its best: with the large variables first, or else in the order given.
    order = np.argsort(-abs(diagonal(a)))
    ordered = np.take_along_axis(np.take_along_axis(a, order[:, None], 2), order[..., None], 1)
    solve = functools.partial(scipy.linalg.eigvalsh, driver="ev")
    theirs = min(each(solve, a), each(solve, ordered), key=relative(right))
    for triangle, half in (("L", np.tril(a)), ("U", np.triu(a))):
        check_beside_lapack(
            relative(right), route(linalg.eigvalsh, half, UPLO=triangle), theirs, dtype, n
        )
        w = route(linalg.eigh, half, UPLO=triangle)[0]
        check_beside_lapack(relative(right), w, theirs, dtype, n)


@pytest.mark.parametrize("n", [3, 7, 44])
@pytest.mark.parametrize("order", ORDERS)
def test_eigenvectors_whiten_a_covariance_in_mixed_units(route, dtype, order, n):
    a, _, _ = hermitian_problem(order, dtype, n)
    w, v = map(extended.extended, route(linalg.eigh, a))
    whitening = v / np.sqrt(w)[:, None]
    white = adjoint(whitening) @ extended.extended(a) @ whitening
    assert abs(white - np.eye(n)).max() < np.sqrt(np.finfo(dtype).eps) * 30


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n", [24, 70])
def test_one_small_variable_among_many_large_ones(route, dtype, n, sign):
    """In most orders a reduction by reflectors makes its variance noise, and LAPACK's does."""
    small = float(np.finfo(dtype).eps)
    scales = np.where(np.arange(n) == np.array([[0], [n // 2], [n - 1]]), small, 1)
    a = (sign * in_units(np.eye(n) + 1, scales, scales)).astype(dtype)
    error, tolerance = relative(small**2 * (n + 1) / n), 30 * n * small
    for values in (route(linalg.eigvalsh, a), route(linalg.eigh, a)[0]):
        assert error((sign * values).min(axis=1)) < tolerance
    for values in (route(linalg.svdvals, a), route(linalg.svd, a)[1]):
        assert error(values[:, -1]) < tolerance


def test_single_precision_past_jacobis_sizes_is_as_good_as_numpy(route, dtype):
    """Jacobi's method ends at order 128 for an indefinite matrix, and at 1,024 for the SVD."""
    n = 1030 if str(route) == "cpu-auto" and dtype == "float64" else 130
    dtype, rng = np.complex64 if is_complex(dtype) else np.float32, np.random.default_rng(n)
    c = correlations(rng, dtype, n) / 4 + np.diag((-1.0) ** np.arange(n)) * 3
    # The second matrix is ordinary, and follows the first through the same scratch.
    scales = units(rng, dtype, n, "shuffled", share=0.7) ** np.array([[1], [0]])
    a = in_units(c, scales, scales).astype(dtype)
    right, tolerance = np.linalg.eigvalsh(a.astype(complex)), 30 * n * np.finfo(dtype).eps
    assert relative(right)(route(linalg.eigh, a)[0]) < tolerance
    assert relative(-np.sort(-abs(right)))(route(linalg.svdvals, a)) < tolerance


def test_a_weak_correlation_between_the_largest_variables(route, dtype):
    """No order of the variables saves a reduction by reflectors here."""
    ratio = np.finfo(dtype).eps ** 0.5
    c = np.array([[1, ratio, 0.5], [ratio, 1, 0.5], [0.5, 0.5, 1]])
    graded = c * np.outer(*[[1 / ratio, 1, ratio]] * 2)
    a = np.array([graded[np.ix_(p, p)] for p in itertools.permutations(range(3))], dtype)
    error = relative(extended.eigh(a)[0])(route(linalg.eigvalsh, a))
    assert error < 30 * 3 * np.finfo(dtype).eps


@functools.cache
def generalized_problem(graded, order, dtype, n):
    rng = np.random.default_rng(n)
    d, even = units(rng, dtype, n, order), np.ones((1, n))
    scales = {"a": (d, even), "b": (even, d), "both": (d, d)}[graded]
    # A diagonal b keeps the grading of the reduced problem plain, and its reference exact.
    a = in_units(correlations(rng, dtype, n), scales[0], scales[0]).astype(dtype)
    b = in_units(np.eye(n) * np.ones((len(a), 1, 1)), scales[1], scales[1]).astype(dtype)
    right = extended.eigh(in_units(extended.extended(a), 1 / scales[1], 1 / scales[1]))[0]
    return a, b, right


@pytest.mark.parametrize("n", [3, 7, 44])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("graded", ["a", "b", "both"])
def test_generalized_eigenvalues(route, dtype, graded, order, n):
    a, b, right = generalized_problem(graded, order, dtype, n)
    w, _, info = route(lapack.sygvd, a, b)
    assert not info.any() and relative(right)(w) < np.sqrt(np.finfo(dtype).eps) * 30
    theirs = each(functools.partial(scipy.linalg.eigvalsh, driver="gv"), a, b)
    check_beside_lapack(relative(right), w, theirs, dtype, n)


@pytest.mark.parametrize("n", [3, 7, 20])
@pytest.mark.parametrize("order", ["falling", "rising"])
def test_graded_tridiagonal_matrices(route, dtype, order, n):
    dtype = np.finfo(dtype).dtype
    rng = np.random.default_rng(n)
    scales = units(rng, dtype, n, order, share=1.5)
    d = (scales**2 * rng.uniform(1, 2, scales.shape)).astype(dtype)
    e = (scales[:, 1:] * scales[:, :-1] * rng.uniform(-0.4, 0.4, d[:, 1:].shape)).astype(dtype)
    right = extended.eigh(tridiagonal(e, d, e))[0]
    theirs = each(functools.partial(scipy.linalg.eigvalsh_tridiagonal, lapack_driver="stev"), d, e)
    check_beside_lapack(relative(right), route(lapack.stevd, d, e)[0], theirs, dtype, n)


# ---- The SVD and least squares ----

RECTANGULAR_FAMILIES = [
    *(f"{order} {lines}" for order in ORDERS for lines in ("columns", "rows")),
    "polynomial",
    "clustered",
]
SHAPES = [(3, 3), (4, 4), (7, 7), (21, 6), (6, 9), (70, 30)]


@functools.cache
def rectangular_problem(family, dtype, m, n):
    rng, p = np.random.default_rng([m, n]), min(m, n)
    if family == "polynomial":
        t = np.arange(m) + rng.random((count_for(p), m))
        a = (t[..., None] ** np.arange(min(p, 6))).astype(dtype)
    else:
        values = 1 + np.arange(p) % 2 if family == "clustered" else np.geomspace(2, 0.5, p)
        a = with_spectrum(rng, dtype, max(m, n), values)
        a = a if m >= n else adjoint(a)
        if family != "clustered":
            order, lines = family.split()
            scales = units(rng, dtype, n if lines == "columns" else m, order, share=0.9)[:1]
            a = a * (scales[:, None, :] if lines == "columns" else scales[:, :, None])
        a = a.astype(dtype)
    is_tall = a.shape[1] >= a.shape[2]
    return a, extended.svd(a if is_tall else adjoint(a))[1], extended.pinv(a)


@pytest.mark.parametrize(("m", "n"), SHAPES)
@pytest.mark.parametrize("family", RECTANGULAR_FAMILIES)
def test_singular_values(route, dtype, family, m, n):
    a, right, _ = rectangular_problem(family, dtype, m, n)
    theirs = each(scipy.linalg.svdvals, a)
    check_beside_lapack(relative(right), route(linalg.svdvals, a), theirs, dtype, max(m, n))
    s = route(linalg.svd, a, full_matrices=False)[1]
    theirs = each(lambda x: scipy.linalg.svd(x, full_matrices=False)[1], a)
    check_beside_lapack(relative(right), s, theirs, dtype, max(m, n))


@pytest.mark.parametrize(("m", "n"), SHAPES)
@pytest.mark.parametrize("family", RECTANGULAR_FAMILIES)
def test_least_squares_and_pseudoinverses_beside_numpy(route, dtype, family, m, n):
    a, _, inverse = rectangular_problem(family, dtype, m, n)
    # Each coefficient is measured in its own unit, which its row of the inverse tells.
    unit = abs(inverse).max(axis=2, keepdims=True)
    ours, theirs = route(linalg.pinv, a), np.linalg.pinv(a)
    check_beside_lapack(relative(inverse, unit), ours, theirs, dtype, max(m, n))

    b = normal(np.random.default_rng(0), dtype, len(a), m, 2).astype(dtype)
    ours, theirs = route(linalg.lstsq, a, b)[0], each(lambda *x: np.linalg.lstsq(*x)[0], a, b)
    check_beside_lapack(relative(inverse @ b, unit), ours, theirs, dtype, max(m, n))


@pytest.mark.parametrize(("m", "n"), [(5, 6), (6, 9)])
def test_wide_pseudoinverses_beside_numpy_at_its_best(route, dtype, m, n):
    """NumPy keeps the most digits where the columns fall. Only one matrix in ten shows a loss."""
    rng = np.random.default_rng([m, n])
    parts = [with_spectrum(rng, dtype, n, np.geomspace(2, 0.5, m)) for _ in range(10)]
    a = (adjoint(np.concatenate(parts)) * units(rng, dtype, n, "falling", 0.9)[0]).astype(dtype)
    inverse = extended.pinv(a)
    error = relative(inverse, abs(inverse).max(axis=2, keepdims=True))
    check_beside_lapack(error, route(linalg.pinv, a), np.linalg.pinv(a), dtype, n)


@pytest.mark.parametrize("n", [3, 6, 30])
def test_least_norm_solutions_of_deficient_designs(route, dtype, n):
    """With the first column there twice, the least norm gives each copy half its coefficient."""
    problems = [rectangular_problem(f"{order} columns", dtype, 3 * n, n) for order in ORDERS]
    design, _, inverse = map(np.concatenate, zip(*problems, strict=True))
    a = np.concatenate([design, design[..., :1]], axis=2)
    inverse = np.concatenate([inverse[:, :1] / 2, inverse[:, 1:], inverse[:, :1] / 2], axis=1)
    b = normal(np.random.default_rng(0), dtype, len(a), 3 * n, 1).astype(dtype)
    x, _, rank, _ = route(linalg.lstsq, a, b)
    assert (rank == n).all()
    # A rounding error can move weight between the copies, but their sum is well determined.
    theirs = each(lambda *x: np.linalg.lstsq(*x)[0], a, b)
    fit = extended.extended(a) @ inverse @ b
    error = relative(fit, abs(fit).max())
    check_beside_lapack(lambda x: error(extended.extended(a) @ x), x, theirs, dtype, 3 * n)


@pytest.mark.parametrize(("m", "n"), [(3, 2), (4, 4), (9, 4), (70, 33)])
def test_a_heavy_row_may_come_last(route, dtype, m, n):
    """As when a constraint is appended with a large weight. Unpivoted, it wipes out the top row."""
    rng, limits = np.random.default_rng(n), np.finfo(dtype)
    core = with_spectrum(rng, dtype, m, np.geomspace(2, 0.5, n))
    core[:, -1] = 1  # the sum of the unknowns is constrained
    tolerance = 30 * m * limits.eps * np.linalg.cond(core)[:, None, None]
    weights = np.ones((len(core), m, 1))
    weights[::2, -1] = 64 / limits.eps
    a, x = (core * weights).astype(dtype), normal(rng, dtype, len(core), n, 2)
    found, info = route(lapack.gels, a, (extended.extended(a) @ x).astype(dtype))
    assert not info.any() and (abs(found - x) < tolerance).all()

    b = adjoint(extended.extended(a)) @ (core @ x / weights)
    y, info = route(lapack.gels, adjoint(a), b.astype(dtype))
    residual = adjoint(extended.extended(a)) @ y - b
    assert not info.any() and (abs(residual) < tolerance * abs(b).max()).all()


# ---- Elimination ----


@pytest.mark.parametrize("n", [2, 3, 7, 12, 44, MEDIUM_ORDER])
@pytest.mark.parametrize(
    ("pattern", "lines"),
    [*itertools.product(["dense", "lower", "banded"], ["rows", "columns"]), ("dense", "both")],
)
def test_solutions_and_determinants_in_any_units(route, dtype, pattern, lines, n):
    """The units span more than the type's largest number, so a multiplier can underflow."""
    rng = np.random.default_rng(n)
    core = with_spectrum(rng, dtype, n, np.geomspace(2, 0.5, n))
    if pattern != "dense":
        core = np.tril(core, 0 if pattern == "lower" else 1) + 4 * np.eye(n)
        core = core if pattern == "lower" else np.triu(core, -1)
    core = core.astype(dtype)
    share = (10 if np.finfo(dtype).bits == 32 else 30) * (0.2 if lines == "both" else 1)
    rows, columns = (
        units(rng, dtype, n, "shuffled", share * (lines in (which, "both")))
        for which in ("rows", "columns")
    )
    a, inverse = in_units(core, rows, columns).astype(dtype), extended.inv(core)
    tolerance = 30 * n * np.finfo(dtype).eps

    found = in_units(extended.extended(route(linalg.inv, a)), columns, rows)
    assert abs(found - inverse).max() < tolerance
    for nrhs in (1, 5):
        b = normal(rng, dtype, len(a), n, nrhs).astype(dtype)
        x = route(linalg.solve, a, (b * rows[..., None]).astype(dtype)) * columns[..., None]
        assert abs(x - inverse @ b).max() < tolerance * abs(b).max()
    sign, logarithm = np.linalg.slogdet(core.astype(complex))
    logarithm += np.log(rows).sum(axis=1) + np.log(columns).sum(axis=1)
    found = route(linalg.slogdet, a)
    assert abs(found[0] - sign).max() < tolerance
    assert (abs(found[1] - logarithm) < tolerance * (1 + abs(logarithm)) + 1e-11).all()
    if n <= 12:
        right = sign * np.exp(logarithm)
        assert relative(right)(route(linalg.det, a)) < tolerance + 1e-11


@pytest.mark.parametrize("n", [3, 7, 12, 44])
def test_inverses_of_bands_with_rows_and_columns_in_unlike_units(route, dtype, n):
    """Zeros hide such units from any few passes over the matrix, so this may only match LAPACK."""
    rng = np.random.default_rng(n)
    core = (np.triu(np.tril(normal(rng, dtype, 18, n, n), 1), -1) / 2 + 4 * np.eye(n)).astype(dtype)
    rows, columns = 2.0 ** rng.integers(-12, 13, (2, 18, n))
    a, right = in_units(core, rows, columns).astype(dtype), extended.inv(core)

    def error(inverse):
        return relative(right, 1)(in_units(inverse, columns, rows))

    theirs = each(
        lambda x: scipy.linalg.lu_solve(scipy.linalg.lu_factor(x), np.eye(n, dtype=dtype)), a
    )
    check_beside_lapack(error, route(linalg.inv, a), theirs, dtype, n)


@pytest.mark.parametrize("p", [None, -2, 1, -np.inf, "fro", "nuc"])
def test_condition_numbers_at_any_scale(route, dtype, p):
    limits, core = np.finfo(dtype), np.array([[4.0, 1, 0], [1, 3, 1], [0, 2, 5]])
    exponents = [limits.minexp - 12, limits.minexp, 0, limits.maxexp - 3]
    a = np.ldexp(core, np.reshape(exponents, (-1, 1, 1))).astype(dtype)
    assert relative(np.linalg.cond(core, p))(route(linalg.cond, a, p=p)) < 90 * limits.eps


def test_subnormals_survive_promotion(route, dtype):
    b = np.float32([[[3e-42, 0], [1e-45, 1]]])
    assert (route(linalg.solve, np.eye(2, dtype=dtype)[None], b) == b).all()
