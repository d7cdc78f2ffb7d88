"""Functions of a matrix where other libraries have gone wrong, and where there is no value."""

import itertools
import math

import numpy as np
import pytest
import scipy.linalg

from contract.routes import every_dtype, every_route, is_complex, normal
from lapackwrap import LinAlgError, lapack, linalg
from table.algebra import adjoint, widen
from table.functions import NOT_REAL, OVERFLOW, SINGULAR

real_dtypes = pytest.mark.parametrize("dtype", ["float32", "float64"])
either_way = pytest.mark.parametrize("hermitian", [False, True])

# Orthogonal and symmetric, with no rounding.
MIRROR = scipy.linalg.hadamard(4) / 2
BESIDE = np.array([[1.0, -2], [1, -1]])  # whose square is -I


def copies(a, dtype="float64"):
    """Enough to fill some lanes."""
    return np.tile(np.asarray(a, dtype), (9, 1, 1))


def with_spectrum(*w):
    return MIRROR * w @ MIRROR


def bound(dtype, n):
    return 30 * n * np.finfo(dtype).eps


def assert_close(found, right, tolerance):
    """Beside the largest entry of each matrix."""
    errors = abs(widen(found) - right)
    assert (errors <= tolerance * abs(np.asarray(right)).max((-2, -1), keepdims=True)).all()


def infos(route, function, a, *arguments, **options):
    """The distinct codes, once failed matrices are seen to be NaN and others finite."""
    f, info = route(lambda x, **how: function(x, *arguments, **options, **how), a)
    assert np.isnan(f[info != 0]).all() and np.isfinite(f[info == 0]).all()
    return set(info.tolist())


# ---- The exponential ----


@every_route
@pytest.mark.parametrize(("slow", "fast"), [(-1, -4097), (-200, -8392), (-2000, -3024)])
def test_rates_of_decay_that_are_far_apart(route, slow, fast):
    s, f = math.exp(slow), math.exp(fast)
    chain = route(linalg.expm, copies([[slow, 0], [-fast, fast]]))
    assert_close(chain, [[s, 0], [-fast * (s - f) / (slow - fast), f]], bound(float, 2))
    pair = np.array([[1, 1], [1, -1]])
    mixed = route(linalg.expm, copies(pair * [slow, fast] @ pair / 2))
    assert_close(mixed, pair * [s, f] @ pair / 2, bound(float, 2) * -fast)


@every_route
@every_dtype
def test_a_slow_mode_keeps_its_digits_beside_a_fast_one(route, dtype):
    a = scipy.linalg.block_diag(BESIDE, [[-1e9]])
    right = scipy.linalg.block_diag(math.cos(1) * np.eye(2) + math.sin(1) * BESIDE, [[0]])
    assert_close(route(linalg.expm, copies(a, dtype)), right, bound(dtype, 3))


@every_route
@every_dtype
def test_each_entry_of_a_diagonal_is_exact(route, dtype):
    w = np.array([-80, 0, 1e-3, 80]) + (np.array([100j, 1e30j, 0, 0]) if is_complex(dtype) else 0)
    a = copies(np.diag(w) + np.eye(4, k=-1), dtype)
    found = np.diagonal(route(linalg.expm, a), 0, 1, 2)
    assert (abs(found / np.exp(widen(a[0].diagonal())) - 1) < 4 * np.finfo(dtype).eps).all()


@every_route
@either_way
@pytest.mark.parametrize(
    ("dtype", "t"),
    [("f", 1e6), ("f", 1e12), ("f", 1e30), ("d", 1e7), ("d", 1e40), ("d", 1e200), ("d", 3e307)],
)
def test_a_huge_negative_definite_matrix_gives_zeros(route, hermitian, dtype, t):
    a = copies(-t * with_spectrum(1, 2, 3, 5), dtype)
    assert not route(linalg.expm, a, hermitian=hermitian).any()


@every_route
@pytest.mark.parametrize(("dtype", "step"), [("f", 10), ("d", 10), ("d", 20), ("d", 100)])
def test_unlike_units_do_not_cost_digits(route, dtype, step):
    w, units = np.array([-2, -1, 0.5, 1]), 2.0 ** (step * np.arange(4))
    ratios = units / units[:, None]
    found = route(linalg.expm, copies(with_spectrum(*w) * ratios, dtype))
    assert_close(found / ratios, with_spectrum(*np.exp(w)), bound(dtype, 4))


@every_route
@every_dtype
def test_rotations_by_any_angle(route, dtype, rng):
    t = rng.permutation(np.geomspace(1e-6, 50, 64)).astype("f").astype("d")[:, None, None]
    unit = np.array([[0, 1j], [1j, 0]] if is_complex(dtype) else [[0, -1], [1, 0]])
    right = np.cos(t) * np.eye(2) + np.sin(t) * unit
    found = route(linalg.expm, (t * unit).astype(dtype))
    assert_close(found, right, bound(dtype, 2) * np.maximum(t, 1))


@every_route
@real_dtypes
def test_the_exponential_of_a_nilpotent_matrix_is_exact(route, dtype):
    a = np.array([0, 1, 3e10, np.finfo(dtype).max], dtype)[:, None, None] * np.eye(
        2, k=1, dtype=dtype
    )
    assert (route(linalg.expm, a) == a + np.eye(2)).all()


@every_route
@either_way
@every_dtype
def test_an_exponential_that_overflows_fails(route, hermitian, dtype):
    for size in (1000, 1e30, np.finfo(dtype).max):
        a = copies(np.full((3, 3), size), dtype)
        assert infos(route, lapack.expm, a, hermitian=hermitian) == {OVERFLOW}


# ---- Logarithms, roots and powers ----


@every_route
@pytest.mark.parametrize("w", [1j, 8j, -1 + 1j, -1 + 1j / 64])
def test_a_pair_of_eigenvalues_off_the_cut_has_a_real_logarithm(route, w):
    found = route(linalg.logm, copies(w.real * np.eye(2) + w.imag * BESIDE))
    assert found.dtype == float
    right = np.log(w).real * np.eye(2) + np.log(w).imag * BESIDE
    assert_close(found, right, bound(float, 2) * max(1, 1 / w.imag))


@every_route
@real_dtypes
@pytest.mark.parametrize("epsilons", [16, 4096])
def test_a_plane_rotation_by_almost_a_half_turn(route, dtype, epsilons):
    """Any nearer, and the Schur form may put its eigenvalues on the cut."""
    unit, gap = np.array([[0, -1], [1, 0]]), epsilons * float(np.finfo(dtype).eps)
    a, angle = copies(math.sin(gap) * unit - math.cos(gap) * np.eye(2), dtype), math.pi - gap
    assert_close(route(linalg.logm, a), angle * unit, bound(dtype, 2))
    root = math.cos(angle / 2) * np.eye(2) + math.sin(angle / 2) * unit
    assert_close(route(linalg.sqrtm, a), root, bound(dtype, 2))


def singular_roots():
    gaps = np.zeros((4, 4))
    gaps[::2, ::2] = [[2, 1], [1, 2]]
    return {
        "zero": np.zeros((3, 3)),
        "gaps": gaps,
        "ones": np.ones((4, 4)),
        "oblique": np.outer([1.0, 2, 1], [2, 1, -1]),
        "dense": with_spectrum(0, 0, 1, 3),
        "triangular": np.array([[0.0, 0, 1], [0, 0, 2], [0, 0, 2]]),
        "zeros apart": np.outer([1.0, 2, 0], [0, 1, 3]),
    }


@every_route
@every_dtype
@pytest.mark.parametrize("name", singular_roots())
def test_roots_of_a_singular_matrix(route, dtype, name):
    x = singular_roots()[name]
    for hermitian in (False, True)[: 1 + (x == x.T).all()]:
        found = route(linalg.sqrtm, copies(x @ x, dtype), hermitian=hermitian)
        assert found.dtype == dtype
        assert_close(widen(found) @ widen(found), x @ x, bound(dtype, len(x)))
        assert_close(found, x, bound(dtype, len(x)) ** (1 if not hermitian else 0.5))
    found = route(linalg.fractional_matrix_power, copies(x @ x @ x, dtype), t=2 / 3)
    assert_close(found, x @ x, bound(dtype, len(x)))


@every_route
def test_dust_on_a_singular_matrix_does_not_grow(route):
    x = singular_roots()["gaps"]
    a = copies(x @ x + 1e-33 * np.triu(np.ones((4, 4)), 1))
    assert_close(route(linalg.sqrtm, a), x, bound(float, 4))


@every_route
@every_dtype
def test_a_nilpotent_block_has_no_root(route, dtype):
    block = np.diag([1.0, 0, 0], 1) + np.diag([0, 0, 1, 2])
    dense = [[2, 4], [-1, -2]], MIRROR @ block @ MIRROR, MIRROR @ np.eye(4, k=1) @ MIRROR
    for a in (5 * np.eye(2, k=1), 5 * np.eye(3, k=1), block, *dense):
        assert infos(route, lapack.sqrtm, copies(a, dtype)) == {SINGULAR}


@every_route
@every_dtype
@pytest.mark.parametrize("n", [4, 8])
def test_only_a_nilpotent_block_is_refused_however_rounding_splits_it(route, dtype, n, rng):
    """Hadamard's matrices keep every entry exact."""
    mirrors = [scipy.linalg.hadamard(n)[:, rng.permutation(n)] for _ in range(60)]
    mirrors *= rng.choice([-1, 1], (60, n, 1))
    forms = rng.integers(1, 5, (60, 1, n)) * np.diag([0, 0, *[1] * (n - 2)])
    for coupling, expected in ((0, 0), (rng.integers(1, 4, 60), SINGULAR)):
        forms[:, 0, 1] = coupling
        a = (mirrors @ forms @ mirrors.mT / n).astype(dtype)
        assert infos(route, lapack.sqrtm, a) == {expected}


@every_route
@either_way
@every_dtype
def test_a_singular_matrix_has_no_logarithm_or_negative_power(route, hermitian, dtype):
    singular = np.zeros((2, 2)), np.ones((3, 3)), with_spectrum(0, 1, 2, -3), [[63, 21], [21, 7]]
    for a in singular:
        assert infos(route, lapack.logm, copies(a, dtype), hermitian=hermitian) == {SINGULAR}
        for t in (-0.5, -1, -2.25):
            with pytest.raises(LinAlgError, match="singular"):
                route(linalg.fractional_matrix_power, copies(a, dtype), t=t, hermitian=hermitian)


@every_route
@real_dtypes
def test_a_covariance_in_mixed_units_is_whitened(route, dtype, rng):
    x = normal(rng, dtype, 9, 4, 12) * np.array([1e-6, 1, 1e3, 1e-2])[:, None]
    a = (x @ x.mT).astype(dtype)
    white = widen(route(lambda x, **how: lapack.powm(x, -0.5, **how), a)[0])
    assert_close(white @ a @ white, np.eye(4), 10 * bound(dtype, 4))


@every_route
@every_dtype
def test_rounding_does_not_make_a_covariance_indefinite(route, dtype, rng):
    x = normal(rng, dtype, 40, 6, 2).astype(dtype)
    a = x @ adjoint(x)
    found = route(linalg.sqrtm, a, hermitian=True)
    assert found.dtype == dtype and (found == adjoint(found)).all()
    assert_close(widen(found) @ widen(found), a, bound(dtype, 6))


@every_route
@either_way
@every_dtype
def test_a_negative_eigenvalue_is_taken_from_above_the_cut(route, hermitian, dtype, rng):
    q = np.linalg.qr(normal(rng, dtype, 9, 4, 4)).Q
    w = np.array([-4, -0.5, 1, 2])
    a = (q * w @ adjoint(q)).astype(dtype)
    functions = {
        linalg.logm: np.log,
        linalg.sqrtm: np.sqrt,
        lambda x, **how: linalg.fractional_matrix_power(x, -1.3, **how): lambda z: z**-1.3,
    }
    for ours, scalar in functions.items():
        found = route(ours, a, hermitian=hermitian)
        assert found.dtype == np.result_type(dtype, "F")
        assert_close(found, q * scalar(w + 0j) @ adjoint(q), bound(dtype, 4))
    for function in (lapack.logm, lapack.sqrtm):
        codes = infos(route, function, a, hermitian=hermitian)
        assert codes == {0 if is_complex(dtype) else NOT_REAL}


@every_route
@either_way
@pytest.mark.parametrize("t", [-3, -1, 0, 1, 2, 5, 6])
def test_whole_powers_are_real(route, hermitian, t):
    w = np.array([-2, -1, 1, 1.5])
    found = route(
        linalg.fractional_matrix_power, copies(with_spectrum(*w)), t=t, hermitian=hermitian
    )
    assert found.dtype == float
    assert_close(found, with_spectrum(*w**t), bound(float, 4))


@every_route
@pytest.mark.parametrize("t", [-2.5, -1e-3, 0.1, 1 - 1e-12, 3.7])
def test_powers_of_a_jordan_block(route, t):
    right = 2**t * (np.eye(3) + t / 2 * np.eye(3, k=1) + t * (t - 1) / 8 * np.eye(3, k=2))
    found = route(linalg.fractional_matrix_power, copies(2 * np.eye(3) + np.eye(3, k=1)), t=t)
    assert_close(found, right, bound(float, 3))


@every_route
@either_way
@every_dtype
def test_values_in_range_whose_eigenvalues_are_not(route, hermitian, dtype):
    top, w = float(np.finfo(dtype).max) / 3, np.array([7.0, 1, 1, 1])
    a = copies(with_spectrum(*w) * top, dtype)
    tolerance = bound(dtype, 4)
    found = route(linalg.sqrtm, a, hermitian=hermitian)
    assert_close(found, with_spectrum(*w**0.5) * top**0.5, tolerance)
    found = route(linalg.logm, a, hermitian=hermitian)
    assert_close(found, with_spectrum(*np.log(w) + math.log(top)), tolerance)
    found = route(linalg.fractional_matrix_power, a, t=-0.25, hermitian=hermitian)
    assert_close(found, with_spectrum(*w**-0.25) * top**-0.25, tolerance)


# ---- The polar decomposition ----


def reflector(*v):
    return np.eye(len(v)) - 2 * np.outer(v, v) / np.dot(v, v)


@every_route
@real_dtypes
def test_a_negative_determinant_goes_to_the_orthogonal_factor(route, dtype):
    problems = [
        (reflector(1, 2), 3 * np.eye(2)),
        (reflector(1, 2), np.array([[3, 1], [1, 2]])),
        (reflector(1, 2, 2), np.array([[4, 1, 0], [1, 3, 1], [0, 1, 2]])),
    ]
    for (u, p), side in itertools.product(problems, ("right", "left")):
        found = route(linalg.polar, copies(u @ p if side == "right" else p @ u, dtype), side=side)
        assert_close(found[0], u, bound(dtype, len(u)))
        assert_close(found[1], p, bound(dtype, len(u)))


@every_route
@real_dtypes
@pytest.mark.parametrize(("n", "side"), [(1, "right"), (3, "right"), (3, "left"), (9, "right")])
def test_the_nearest_rotation(route, dtype, n, side, rng):
    a = normal(rng, dtype, 20, n, n).astype(dtype)
    a[0], a[1, 0], a[2] = 0, 0, -np.eye(n)
    u, p = map(widen, route(linalg.polar, a, side=side, rotation=True))
    tolerance = bound(dtype, n)
    assert (abs(np.linalg.det(u.astype(float)) - 1) < tolerance).all() and (p == p.mT).all()
    assert_close(u.mT @ u, np.eye(n), tolerance)
    assert_close(u @ p if side == "right" else p @ u, a, tolerance)
    # No other rotation has a larger inner product with the matrix.
    s = np.linalg.svdvals(a.astype(float))
    s[:, -1] *= np.sign(np.linalg.det(a.astype(float)))
    assert (abs((u * a).sum(axis=(1, 2)) - s.sum(axis=1)) <= tolerance * abs(s[:, 0])).all()


@every_route
@every_dtype
def test_a_stretch_that_overflows_fails_both_factors(route, dtype):
    u, p, info = route(lapack.polar, copies(np.full((5, 1), np.finfo(dtype).max / 2), dtype))
    assert (info == OVERFLOW).all() and np.isnan(u).all() and np.isnan(p).all()
