"""An exact dependence is found though rounding hides it, and nothing else is taken for one."""

import itertools

import numpy as np
import pytest

from lapackwrap import LinAlgError, lapack, linalg
from table.algebra import adjoint, diagonal

from .routes import MEDIUM_ORDER, every_dtype, every_route, is_complex, normal

pytestmark = [pytest.mark.sampled, every_route, every_dtype]

COUNT = 60


def integers(rng, dtype, *shape, largest=9):
    parts = rng.integers(-largest, largest + 1, (2, COUNT, *shape))
    return parts[0] + 1j * parts[1] if is_complex(dtype) else parts[0].astype(float)


def laplacians(rng, n):
    weights = np.triu(rng.integers(0, 6, (COUNT, n, n)) + np.eye(n, k=1), 1)
    weights = weights + weights.mT
    return np.eye(n) * weights.sum(axis=1)[:, None] - weights


def singular(kind, rng, dtype, n):
    a = integers(rng, dtype, n, n)
    if kind.startswith("equal"):
        a = normal(rng, dtype, COUNT, n, n)
    match kind.split()[0]:
        case "equal":
            a[:, -1] = a[:, 0]
        case "multiple":
            a[:, n // 2] = 3 * a[:, 0]
        case "sum":
            a[:, 0] = a[:, 1] + a[:, -1]
        case "product":
            a = integers(rng, dtype, n, n - 1, largest=3) @ integers(
                rng, dtype, n - 1, n, largest=3
            )
        case "outer":
            a = integers(rng, dtype, n, 1) @ integers(rng, dtype, 1, n)
        case "laplacian":
            a = laplacians(rng, n)
        case "units":
            a[:, -1] = 3 * a[:, 0]
            a *= 2.0 ** rng.integers(-20, 20, (COUNT, n, 1))
    return (a.mT if kind.endswith("columns") else a).astype(dtype)


KINDS = [
    *(f"{how} {lines}" for how in ("equal", "multiple", "sum") for lines in ("rows", "columns")),
    *("units rows", "units columns", "product", "outer", "laplacian"),
]


def numpy_raises(function, matrices):
    count = 0
    for a in matrices:
        try:
            function(a)
        except np.linalg.LinAlgError:
            count += 1
    return count


def failures(route, function, *arrays):
    return np.count_nonzero(route(function, *arrays)[-1])


@pytest.mark.parametrize("n", [2, 3, 8, 13, 40, MEDIUM_ORDER])
@pytest.mark.parametrize("kind", KINDS)
def test_singular_matrices_fail_as_often_as_in_numpy(route, dtype, kind, n, rng):
    a = singular(kind, rng, dtype, n)
    least = max(numpy_raises(np.linalg.inv, a), 0.8 * COUNT)
    assert failures(route, lapack.inv, a) >= least
    for nrhs in (1, 5):
        assert failures(route, lapack.gesv, a, np.ones((COUNT, n, nrhs), dtype)) >= least
    assert np.count_nonzero(route(linalg.det, a) == 0) >= least
    assert np.count_nonzero(route(linalg.slogdet, a)[1] == -np.inf) >= least


def banded_with_dependent_rows(rng, dtype, n, count, diagonal):
    """The first rows depend on each other. Each later step magnifies what rounding left of one."""
    band = np.eye(n, k=-1) + diagonal * np.eye(n) + np.eye(n, k=1)
    a = np.tile(band, (COUNT, 1, 1)).astype(dtype)
    left, right = (integers(rng, dtype, *s) + 10 for s in ((count, count - 1), (count - 1, count)))
    a[:, :count] = 0
    a[:, :count, :count] = left @ right / 8**count
    return a


@pytest.mark.parametrize(("n", "diagonal"), [(7, 40), (13, 9), (40, 4), (43, 4), (130, 4)])
@pytest.mark.parametrize("count", [2, 3])
def test_a_dependence_that_grows_into_an_ordinary_pivot(route, dtype, count, n, diagonal, rng):
    a = banded_with_dependent_rows(rng, dtype, n, count, diagonal)
    least = max(numpy_raises(np.linalg.inv, a), 0.8 * COUNT)
    assert failures(route, lapack.inv, a) >= least
    for b in (np.ones((COUNT, n, 1), dtype), a[..., :5]):
        assert failures(route, lapack.gesv, a, b) >= least
    assert np.count_nonzero(route(linalg.det, a) == 0) >= least
    for design in (a, np.concatenate([a, a], axis=1)):
        assert failures(route, lapack.gels, design, design[..., :1]) >= 0.8 * COUNT


@pytest.mark.parametrize("n", [8, 13, 40, 130])
def test_a_huge_inverse_is_no_dependence(route, dtype, n):
    """Substitution is exact in these, whose condition numbers are over 10^22."""
    step = 2.0 ** max(100 // n, 1) if n < 100 else 1.5
    a = np.tile(np.eye(n) - step * np.eye(n, k=1), (3, 1, 1)).astype(dtype)
    for function in (lapack.gesv, lapack.gels):
        x, info = route(function, a, a.sum(axis=2, keepdims=True))
        assert not info.any() and (x == 1).all()


@pytest.mark.parametrize("n", [2, 3, 8, 40])
@pytest.mark.parametrize("kind", ["multiple rows", "equal columns", "outer"])
def test_getrf_leaves_a_zero_for_a_lost_pivot(route, dtype, kind, n, rng):
    lu, _, info = route(lapack.getrf, singular(kind, rng, dtype, n))
    assert np.count_nonzero(info) >= 0.8 * COUNT
    assert (diagonal(lu)[info > 0, info[info > 0] - 1] == 0).all()


def test_singular_matrices_of_digits(route, dtype):
    digits = np.array(list(itertools.product(range(1, 10), repeat=4)))
    a = digits[digits[:, 0] * digits[:, 3] == digits[:, 1] * digits[:, 2]].reshape(-1, 2, 2)
    a, b = a.astype(dtype), np.tile(np.array([[1], [-1]], dtype), (len(a), 1, 1))
    assert route(lapack.inv, a)[1].all()
    assert route(lapack.gtsv, a[:, 1, :1], diagonal(a), a[:, 0, 1:], b)[1].all()
    for function in (linalg.inv, linalg.cholesky):
        with pytest.raises(LinAlgError):
            route(function, np.full((3, 3, 3), 7, dtype))


@pytest.mark.parametrize("n", [2, 100])
@pytest.mark.parametrize("is_shared", [False, True])
def test_a_singular_block_of_a_tridiagonal_matrix(route, dtype, n, is_shared, rng):
    """Factors of two digits leave a multiplier that is rounded, and a product that is too."""
    blocks = rng.integers(1, 100, (COUNT, 2, 1)) * rng.integers(1, 100, (COUNT, 1, 2))
    blocks[::2, 1] *= -1
    k, (below, above), on = (n - 1) // 2, np.zeros((2, COUNT, n - 1)), np.ones((COUNT, n))
    below[:, k], on[:, k : k + 2], above[:, k] = blocks[:, 1, 0], diagonal(blocks), blocks[:, 0, 1]
    diagonals = [x.astype(dtype)[:, None] for x in (below, on, above)]
    b = np.ones((COUNT, 1 + is_shared, n, 1), dtype)
    assert (route(lapack.gtsv, *diagonals, b)[1] == k + 2).all()
    # These have solutions, which leave no residual to give the matrix away.
    b[:, :, k : k + 2] = blocks[:, None, :, :1]
    for consistent in (b, 0 * b):
        assert (route(lapack.gtsv, *diagonals, consistent)[1] == k + 2).all()


@pytest.mark.parametrize("n", [2, 3, 8, 13, 40, MEDIUM_ORDER])
@pytest.mark.parametrize("kind", ["gram", "constant", "laplacian"])
def test_semidefinite_matrices_fail_as_often_as_in_numpy(route, dtype, kind, n, rng):
    x = integers(rng, dtype, n, n - 1)
    constant = np.ones((n, n)) * np.arange(1, COUNT + 1)[:, None, None]
    a = {"gram": x @ adjoint(x), "constant": constant, "laplacian": laplacians(rng, n)}[kind]
    a = a.astype(dtype)
    least = max(numpy_raises(np.linalg.cholesky, a), 0.75 * COUNT)
    assert failures(route, lapack.potrf, a) >= least
    assert failures(route, lapack.posv, a, np.ones((COUNT, n, 1), dtype)) >= least
    assert failures(route, lapack.sygvd, a, a) >= least


def barely_regular(rng, dtype, n, spectrum, definite=False):
    """Their condition number is 0.9 / (10 n eps)."""
    smallest = 10 * n * float(np.finfo(dtype).eps) / 0.9
    values = {
        "one small": np.r_[np.ones(n - 1), smallest],
        "one large": np.r_[1, np.full(n - 1, smallest)],
        "geometric": np.geomspace(1, smallest, n),
    }[spectrum]
    left, right = np.linalg.qr(normal(rng, dtype, 2, COUNT, n, n)).Q
    return left * values @ adjoint(left if definite else right)


@pytest.mark.parametrize("n", [2, 3, 8, 13, 40, MEDIUM_ORDER])
@pytest.mark.parametrize("spectrum", ["one small", "one large", "geometric"])
@pytest.mark.parametrize("span", [0, 3, 25])
def test_regular_matrices_never_fail_in_any_units(route, dtype, span, spectrum, n, rng):
    rows, columns = 2.0 ** rng.integers(-span, span + 1, (2, COUNT, n, 1))
    b = np.ones((COUNT, n, 1), dtype)
    a = (rows * barely_regular(rng, dtype, n, spectrum) * columns.mT).astype(dtype)
    assert failures(route, lapack.inv, a) == failures(route, lapack.gesv, a, b) == 0
    assert np.isfinite(route(linalg.slogdet, a)[1]).all()

    a = (rows * barely_regular(rng, dtype, n, spectrum, definite=True) * rows.mT).astype(dtype)
    assert failures(route, lapack.potrf, a) == failures(route, lapack.posv, a, b) == 0

    a = (barely_regular(rng, dtype, n, spectrum) * columns.mT).astype(dtype)
    assert failures(route, lapack.gels, a, b) == failures(route, lapack.getrf, a) == 0


def test_small_pivots_that_are_exact(route, dtype):
    tiny = np.finfo(dtype).eps ** 2
    a = np.array(
        [
            [[1, 1, 1], [0, tiny, 1], [0, 0, tiny]],
            [
                [1, 1 / tiny, 1 / tiny],
                [1, 1, 0],
                [1, 0, 1],
            ],  # the first row can wipe out the others
        ],
        dtype,
    )
    x = route(linalg.solve, a, a[..., 2:])
    np.testing.assert_allclose(x, [[[0], [0], [1]]] * 2, atol=8 * np.finfo(dtype).eps)
    assert failures(route, lapack.gels, a[:1], a[:1]) == failures(route, lapack.getrf, a[:1]) == 0


def test_what_is_singular_only_to_single_precision_is_solved_in_double(route, dtype):
    step = float(np.finfo(np.float32).eps)
    a = np.array([[[2, 0], [0, 4]], [[1, 1], [1, 1 + step]]], dtype)
    wide, close = a.astype(complex), np.testing.assert_allclose
    close(route(linalg.inv, a), np.linalg.inv(wide), rtol=1e-6)
    close(route(linalg.solve, a, a), [np.eye(2)] * 2, atol=1e-6)
    close(route(linalg.cholesky, a, upper=True), np.linalg.cholesky(wide, upper=True), rtol=1e-6)


# ---- Ranks ----


def with_dummies(rng, dtype, m, levels):
    """An intercept, a column in large units, and a dummy for every level: one too many."""
    level = rng.permuted(np.tile(np.arange(m) % levels, (6, 1)), axis=1)
    level[::2].sort()
    raw = rng.integers(1000, 3000, (6, m, 1))
    dummies = level[..., None] == np.arange(levels)
    return np.concatenate([raw**0, raw, dummies], axis=2).astype(dtype)


@pytest.mark.parametrize(("m", "levels"), [(5, 2), (30, 3), (100, 7), (3000, 3)])
def test_a_redundant_dummy(route, dtype, m, levels, rng):
    a = with_dummies(rng, dtype, m, levels)
    b = normal(rng, dtype, len(a), m, 1).astype(dtype)
    assert route(lapack.gels, a, b)[1].all()
    assert route(lapack.gels, adjoint(a), b[:, : levels + 2])[1].all()
    assert not route(lapack.gels, a[..., :-1], b)[1].any()

    right = np.linalg.pinv(a.astype(complex), rcond=1e-11)
    tolerance = np.finfo(dtype).eps ** 0.5 * abs(right).max()
    assert abs(route(linalg.pinv, a) - right).max() < tolerance
    assert abs(route(linalg.pinv, adjoint(a)) - adjoint(right)).max() < tolerance
    for x, rank in (route(linalg.lstsq, a, b)[::2], route(lapack.gelsd, a, b)[::2]):
        assert (rank == levels + 1).all() and abs(x - right @ b).max() < tolerance * m**0.5


@pytest.mark.parametrize("n", [2, 3, 5, 8, 13, 16, 40])
@pytest.mark.parametrize("hermitian", [False, True])
def test_graph_laplacians(route, dtype, hermitian, n, rng):
    a = laplacians(rng, n)
    a[0] = n * np.eye(n) - 1
    right = np.linalg.inv(a + 1 / n) - 1 / n
    found = route(linalg.pinv, a.astype(dtype), hermitian=hermitian)
    assert abs(found - right).max() < 30 * n * np.finfo(dtype).eps * np.linalg.cond(a + 1).max()
    assert (route(linalg.matrix_rank, a.astype(dtype), hermitian=hermitian) == n - 1).all()


def raw_designs():
    years = np.arange(2000.0, 2025)
    yield "trend over years", np.stack([years**0, years], axis=1)
    yield "parabola over years", np.stack([years**0, years, years**2], axis=1)
    t = np.arange(100_000.0)
    yield "many rows", np.stack([t**0, t, t % 7], axis=1)
    yield "image transform", np.array([[0.5, 0, 4000], [0, 0.5, 3000], [0, 0, 1]])
    yield "small units", np.stack([t[:5000] ** 0, t[:5000] % 13 * 2.0**-39], axis=1)


@pytest.mark.parametrize("design", [pytest.param(a, id=name) for name, a in raw_designs()])
def test_a_direction_that_the_data_determine_is_kept(route, dtype, design):
    a = np.array([design] * 3, dtype)
    scales = abs(design).max(axis=0)[:, None]
    right = np.linalg.pinv(design / scales.T) / scales
    tolerance = 1e-4 * abs(right).max(axis=1, keepdims=True)
    assert (abs(route(linalg.pinv, a) - right) < tolerance).all()
    if np.linalg.matrix_rank(design) == design.shape[1]:
        b = a[..., -1:] + a[..., :1]
        x, _, rank, _ = route(linalg.lstsq, a, b)
        assert (rank == design.shape[1]).all()
        np.testing.assert_allclose(x[0], right @ b[0], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("n", [3, 5, 8])
@pytest.mark.parametrize("span", [0, 12])
def test_gels_reports_a_repeated_column(route, dtype, span, n, rng):
    """Zeros and light rows keep the first reflector's error from the last row, but not for good."""
    a = rng.integers(0, 2, (60, n, n)) * 2.0 ** rng.integers(0, span + 1, (60, n, 1))
    a[..., -1] = a[..., 0]
    assert failures(route, lapack.gels, a.astype(dtype), np.ones((60, n, 1), dtype)) == 60
