"""solve_banded, solveh_banded, eigh_tridiagonal and the keywords of eigh, beside SciPy's."""

import inspect

import numpy as np
import pytest
import scipy.linalg

from lapackwrap import LinAlgError, lapack, linalg
from linalg_calls import adjoint, as_tuple, assert_same, random
from table.algebra import tridiagonal, widen
from table.bound import Bound, norm

DTYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("name", ["solve_banded", "solveh_banded", "eigh_tridiagonal"])
def test_signature_is_scipys(name):
    ours = list(inspect.signature(getattr(linalg, name)).parameters.values())[:-1]
    theirs = inspect.signature(getattr(scipy.linalg, name)).parameters.values()
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize("dtype", [*DTYPES, "int8", "int64"])
@pytest.mark.parametrize("b_shape", [(6,), (6, 2), (3, 6, 2)])
def test_solutions_are_scipys(rng, dtype, b_shape):
    for above in (0, 1, 3):
        ab, b = random(rng, (3, 4, 6), dtype), random(rng, b_shape, dtype)
        ab[:, above] = 20
        calls = [("solve_banded", ((3 - above, above), ab, b), {})]
        calls += [("solveh_banded", (ab, b), {"lower": above == 0})] * (above != 1)
        for name, arguments, options in calls:
            expected = getattr(scipy.linalg, name)(*arguments, **options)
            assert_same(getattr(linalg, name)(*arguments, **options), expected)


def test_failures_of_the_solvers():
    ab, b = np.array([[[1.0, 1], [4, 4]], [[1, 2], [1, 4]]]), np.ones(2)
    with pytest.raises(LinAlgError, match=r"2th leading minor not positive definite.*\[1\]"):
        linalg.solveh_banded(ab, b)
    with pytest.raises(LinAlgError, match="singular matrix"):
        linalg.solve_banded((0, 1), ab * [1, 0], b)
    assert np.isnan(linalg.solveh_banded(ab, b, errors="nan")).tolist() == [[0, 0], [1, 1]]

    for call in (lambda *x, **o: linalg.solve_banded((0, 1), *x, **o), linalg.solveh_banded):
        for operands in ((ab[0] * np.nan, b), (ab[0], b * np.inf)):
            with pytest.raises(ValueError, match="must not contain infs or NaNs"):
                call(*operands)
        assert np.isnan(call(ab[0], b * np.nan, check_finite=False)).all()
    with pytest.raises(LinAlgError):
        linalg.solveh_banded([[0, 1], [4, np.nan]], b, check_finite=False)


def assert_same_pairs(found, expected):
    """Apart from the vectors' signs."""
    w, *v = as_tuple(found)
    their_w, *their_v = as_tuple(expected)
    assert_same((w, *map(np.abs, v)), (their_w, *map(np.abs, their_v)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("eigvals_only", [False, True])
@pytest.mark.parametrize(
    "selection", [(), ("i", (1, 3)), ("index", np.array([5, 5])), ("V", (0.5, 6.5)), (1, (90, 91))]
)
def test_tridiagonal_pairs_are_scipys(rng, dtype, eigvals_only, selection):
    arguments = 2 * np.arange(6, dtype=dtype), random(rng, 5, dtype), eigvals_only, *selection
    assert_same_pairs(
        linalg.eigh_tridiagonal(*arguments), scipy.linalg.eigh_tridiagonal(*arguments)
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("subset", [None, (0, 0), (1, 3), (0, 4)])
@pytest.mark.parametrize("has_b", [False, True])
def test_keywords_of_eigh_are_scipys(rng, dtype, subset, has_b):
    a = random(rng, (9, 5, 5), dtype) + np.diag(5 * np.arange(5)).astype(dtype)
    b = random(rng, (9, 5, 5), dtype) / 8
    keywords = {"b": b @ adjoint(b) + np.eye(5, dtype=dtype) if has_b else None}
    keywords["subset_by_index"] = subset
    expected = tuple(scipy.linalg.eigh(a, lower=False, **keywords))
    assert_same_pairs(linalg.eigh(a, "U", **keywords), expected)
    assert_same(linalg.eigvalsh(a, "U", **keywords), expected[0])


def check_some_pairs(a, w, v, expected):
    bound, a, v = Bound(a.dtype, a.shape[-1]), widen(a), widen(v)
    bound.small("w", w - expected, norm(a)[..., None])
    bound.small("a v - w v", norm(a @ v - v * w[..., None, :]), norm(a))
    bound.orthonormal("v", v)
    bound.signed("v", v)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("n", [6, 23, 70])
@pytest.mark.parametrize("path", ["auto", "vendor"])
def test_a_range_may_cut_through_equal_values(device, dtype, n, path, rng):
    """LAPACK's own syevx writes out of bounds on the first of these."""
    q = np.linalg.qr(random(rng, (n, n), dtype)).Q
    spectra = np.array([[0, *[1] * (n - 1)], [0, 0, 0.5, *[1] * (n - 3)], [0] * n, [1] * n])
    a = np.array([np.eye(n) - 1 / n, q * spectra[1] @ adjoint(q), 0 * q, np.eye(n)], dtype)
    for low, high in ((0, 0), (0, 1), (1, 3), (n - 2, n - 1), (n - 1, n - 1)):
        found = linalg.eigh(device.put(a), subset_by_index=(low, high), path=path)
        check_some_pairs(a, *map(device.get, found), spectra[:, low : high + 1])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_few_pairs_of_long_tridiagonal_matrices(device, dtype, rng):
    """Glued copies have clusters that defeat inverse iteration, and zeros split a matrix."""
    n, eps = 105, np.finfo(dtype).eps
    d = np.array([rng.standard_normal(n), *[np.tile(abs(np.arange(-10, 11)) + 1, 5)] * 3], dtype)
    e = np.ones((4, n - 1), dtype)
    e[1:, 20::21] = [[0], [eps], [eps**0.5]]
    a = tridiagonal(e, d, e)
    for scale in (1, np.finfo(dtype).max ** -0.7):
        for low, high in ((0, 2), (50, 51), (n - 6, n - 1)):
            operands = device.put(d * scale), device.put(e * scale)
            w, v = map(device.get, linalg.eigh_tridiagonal(*operands, False, "i", (low, high)))
            expected = np.linalg.eigvalsh(a.astype(float))[:, low : high + 1] * scale
            check_some_pairs(a * scale, w, v, expected)
            alone = device.get(linalg.eigh_tridiagonal(*operands, True, "i", (low, high)))
            check_some_pairs(a * scale, alone, v, expected)


@pytest.mark.parametrize("n", [7, 70])
@pytest.mark.parametrize("path", ["auto", "vendor"])
def test_a_few_pairs_of_a_generalized_problem(device, n, path, rng):
    a, b = random(rng, (2, n, n), "complex128")
    a, b = a + adjoint(a), b @ adjoint(b) + n * np.eye(n)
    found = linalg.eigh(device.put(a), b=device.put(b), subset_by_index=(3, 5), path=path)
    expected = scipy.linalg.eigh(a, b, subset_by_index=(3, 5))
    assert_same_pairs(tuple(map(device.get, found)), expected)


@pytest.mark.parametrize("given", [(-1, 1), (2, 1), (0, 3), (0, 2**70), (1,), (0.0, 1.0), 1])
def test_bad_index_ranges_are_refused(given):
    with pytest.raises(ValueError, match="eigh: subset_by_index"):
        linalg.eigh(np.eye(3), subset_by_index=given)
    with pytest.raises(ValueError, match="eigh_tridiagonal: select_range"):
        linalg.eigh_tridiagonal(np.ones(3), np.ones(2), select="i", select_range=given)


@pytest.mark.parametrize(("il", "iu"), [(0, 1), (2, 1), (1, 4), (4, 4), (-(2**62), 2**62)])
def test_syevx_refuses_them_too(device, il, iu):
    with pytest.raises(ValueError, match=f"syevx: 1 <= il <= iu <= n .* {il}, {iu} and 3"):
        lapack.syevx(device.put(np.eye(3)), il, iu)


def test_other_refusals():
    d, e = np.ones(3), np.ones(2)
    with pytest.raises(TypeError, match="passed as b="):
        linalg.eigh(np.eye(2), np.eye(2))
    with pytest.raises(LinAlgError, match="B is not positive definite"):
        linalg.eigh(np.eye(2), b=-np.eye(2), subset_by_index=(0, 0))
    with pytest.raises(ValueError, match="l_and_u must be two integers"):
        linalg.solve_banded(([0, 1], [1, 0]), np.ones((2, 2, 3)), d)
    with pytest.raises(TypeError, match="complex"):
        linalg.eigh_tridiagonal(d * 1j, e)
    with pytest.raises(ValueError, match="one matrix"):
        linalg.eigh_tridiagonal([d, d], e, select="v", select_range=(0, 1))
    for wrong in ({"select": "x"}, {"lapack_driver": "x"}, {"select": "v", "select_range": (1, 0)}):
        with pytest.raises(ValueError, match=[*wrong][-1]):
            linalg.eigh_tridiagonal(d, e, **wrong)
