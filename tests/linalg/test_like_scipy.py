"""The functions that have scipy.linalg's signatures, beside SciPy's."""

import inspect
import warnings

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

from lapackwrap import linalg
from linalg_calls import adjoint, as_tuple, assert_same, random

DTYPES = ["float32", "float64", "complex64", "complex128"]
CALLS = {
    "cho_solve": lambda f, a, b, **options: f((a, False), b, **options),
    "hessenberg": lambda f, a, b, **options: f(a, calc_q=True, **options),
    "lu": lambda f, a, b, **options: f(a, **options),
    "ldl": lambda f, a, b, **options: f(a, lower=False, **options),
    "lu_factor": lambda f, a, b, **options: f(a, **options),
    "lu_solve": lambda f, a, b, **options: f((a, np.arange(a.shape[-1])), b, **options),
    "schur": lambda f, a, b, **options: f(a, **options),
    "solve_triangular": lambda f, a, b, **options: f(a, b, **options),
}


def ours(name, a, b, **options):
    return CALLS[name](getattr(linalg, name), a, b, **options)


def theirs(name, a, b):
    return CALLS[name](getattr(scipy.linalg, name), a, b)


def dominant(rng, shape, dtype):
    return random(rng, shape, dtype) + 6 * np.eye(shape[-1], dtype=dtype)


@pytest.mark.parametrize("name", [*CALLS, "cho_factor"])
def test_signature_is_scipys(name):
    parameters = list(inspect.signature(getattr(linalg, name)).parameters.values())[:-1]
    expected = inspect.signature(getattr(scipy.linalg, name)).parameters.values()
    assert [(p.name, p.default) for p in parameters] == [(p.name, p.default) for p in expected]


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("dtype", ["?", "i1", "i4", "i8", "e", "f", ">f8", "g", "F", "D"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_types_are_scipys(name, dtype):
    if (name, dtype) == ("schur", "i1"):
        pytest.skip("SciPy's schur alone widens small integers")
    if (name, dtype) == ("lu", ">f8"):
        pytest.skip("SciPy's lu cannot read the other byte order")
    a = np.triu(np.ones((3, 3))).astype(dtype)
    assert_same(ours(name, a, a), theirs(name, a, a))


@pytest.mark.parametrize("name", CALLS)
def test_empty_and_oblong_matrices(name):
    assert_same(ours(name, np.ones((0, 0)), np.ones(0)), theirs(name, np.ones((0, 0)), np.ones(0)))
    for result in as_tuple(ours(name, np.ones((0, 3, 3)), np.ones(3))):
        assert result.shape[:2] == (0, 3)
    if name not in ("lu", "lu_factor"):
        with pytest.raises(ValueError, match="square"):
            ours(name, np.ones((3, 2)), np.ones(3))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5, 5), (6, 3), (3, 6)])
def test_lu_factor(rng, dtype, shape):
    a = random(rng, (3, *shape), dtype)
    lu, piv = linalg.lu_factor(a)
    assert piv.dtype == np.int32
    for i in range(3):
        assert_same((lu[i], piv[i]), scipy.linalg.lu_factor(a[i]))


OBLONG = [(5, 5), (7, 3), (3, 6), (1, 4), (4, 1), (40, 40), (170, 165)]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", OBLONG)
@pytest.mark.parametrize("form", [{}, {"p_indices": True}, {"permute_l": True}], ids=str)
def test_lu(rng, device, dtype, shape, form):
    a = random(rng, (2, 2, *shape), dtype)
    a[0, 1, :, 0] = 0
    results = tuple(map(device.get, linalg.lu(device.put(a), **form)))
    for result, expected in zip(results, scipy.linalg.lu(a, **form), strict=True):
        assert result.dtype == expected.dtype
        assert_allclose(result, expected, atol=1e-10)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("shape", OBLONG[:5])
@pytest.mark.parametrize("mode", ["full", "economic", "r", "raw"])
def test_pivoted_qr(rng, device, dtype, shape, mode):
    def flat(results):
        return (*results[0], *results[1:]) if mode == "raw" else results

    a = random(rng, (3, *shape), dtype)
    results = flat(linalg.qr(device.put(a), mode, pivoting=True))
    for i in range(3):
        expected = flat(scipy.linalg.qr(a[i], mode=mode, pivoting=True))
        assert_same(tuple(x[i] for x in results), expected, device.get)


def test_pivoted_qr_shows_the_rank_and_has_numpys_modes(rng):
    a = rng.standard_normal((50, 6, 2)) @ rng.standard_normal((50, 2, 4))
    q, r, order = linalg.qr(a, pivoting=True)
    assert_same(q @ r, np.take_along_axis(a, order[:, None], -1))
    assert_array_equal((abs(linalg.diagonal(r)) > 1e-12).sum(-1), 2)
    assert q.shape == (50, 6, 4)
    assert linalg.qr(a, "complete", pivoting=True)[0].shape == (50, 6, 6)
    with pytest.raises(ValueError, match="Unrecognized mode 'e'"):
        linalg.qr(a, "e", pivoting=True)


@pytest.mark.parametrize("dtype", ["i1", "i8", "e", "f", "F", "D"])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cho_factor(dtype, lower):
    a = np.array([[4, 2, 1], [0, 9, 3], [1, 1, 16]], dtype)  # each triangle is another matrix
    c, flag = linalg.cho_factor([a, a], lower)
    assert flag is lower
    assert_same(c[1], (np.tril if lower else np.triu)(scipy.linalg.cho_factor(a, lower)[0]))
    assert_same(scipy.linalg.cho_solve((c, flag), a), linalg.cho_solve((c, flag), a))


@pytest.mark.parametrize("check_finite", [False, True])
def test_cho_factor_fails_as_cholesky_does(check_finite):
    with pytest.raises(np.linalg.LinAlgError, match=r"^2-th leading minor .* at \[1\]"):
        linalg.cho_factor([np.eye(2), [[1, 2], [2, 1]]], check_finite=check_finite)
    with pytest.raises(ValueError, match="must not contain infs or NaNs"):
        linalg.cho_factor([[1, np.nan], [0, 1]], check_finite=check_finite)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("b_shape", [(5,), (5, 2)])
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_solves_from_factors(rng, dtype, b_shape, trans):
    a, b = dominant(rng, (5, 5), dtype), random(rng, b_shape, dtype)
    factors = scipy.linalg.lu_factor(a[::-1])
    assert_same(linalg.lu_solve(factors, b, trans), scipy.linalg.lu_solve(factors, b, trans))
    for lower in (False, True):
        factor = scipy.linalg.cho_factor(a @ adjoint(a), lower)
        assert_same(linalg.cho_solve(factor, b), scipy.linalg.cho_solve(factor, b))
        for unit in (False, True):
            expected = scipy.linalg.solve_triangular(a, b, trans, lower, unit)
            assert_same(linalg.solve_triangular(a, b, trans, lower, unit), expected)
            assert_same(linalg.solve_triangular(a, b, "NTC"[trans], lower, unit), expected)


def test_cho_solve_takes_a_flag_for_each_matrix():
    c = np.tile([[2.0, 9], [1, 4]], (2, 1, 1))
    assert_allclose(linalg.cho_solve((c, np.array([True, True])), [8, 36]), [[1, 2]] * 2)
    with pytest.raises(ValueError, match="all lower or all upper"):
        linalg.cho_solve((c, np.array([True, False])), [8, 36])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 2, 6])
def test_hessenberg(rng, dtype, n):
    a = random(rng, (2, n, n), dtype)
    h, q = linalg.hessenberg(a, calc_q=True)
    assert_array_equal(np.tril(h, -2), 0)
    assert_same(q @ h @ adjoint(q), a)
    assert_same(linalg.hessenberg(a), h)
    if n > 2:
        assert_same((h[1], q[1]), scipy.linalg.hessenberg(a[1], calc_q=True))


SORTS = {
    "lhp": "lhp",
    "rhp": "rhp",
    "iuc": "iuc",
    "ouc": "ouc",
    "one part": lambda x: x.real > 0.3,
    "both parts": lambda x, y=0: abs(x.imag + y) > 0.7,
    "one of a pair": lambda x, y=0: x.imag + y > 0.2,
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("output", ["real", "complex"])
@pytest.mark.parametrize("sort", SORTS)
def test_sorted_schur_form(rng, dtype, output, sort):
    n = 12
    a = random(rng, (4, n, n), dtype) / 3
    t, z, sdim = linalg.schur(a, output, sort=SORTS[sort])
    bound = 30 * n * np.finfo(dtype).eps
    assert abs(z @ t @ adjoint(z) - a).max() < bound * abs(a).max()
    assert abs(z @ adjoint(z) - np.eye(n)).max() < bound
    assert_array_equal(np.tril(t, -1 if np.iscomplexobj(t) else -2), 0)
    for i in range(4):
        expected, _, count = scipy.linalg.schur(a[i], output, sort=SORTS[sort])
        assert (t.dtype, sdim[i]) == (expected.dtype, count)
        assert_array_equal(t[i, count:, :count], 0)
        front, expected_front = (np.linalg.eigvals(x[:count, :count]) for x in (t[i], expected))
        assert all(abs(front - value).min() < np.sqrt(bound) for value in expected_front)
        for j in np.flatnonzero(t[i].diagonal(-1)):
            assert t[i, j, j] == t[i, j + 1, j + 1]
            assert t[i, j, j + 1] * t[i, j + 1, j] < 0


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_sorting_by_a_function_at_extreme_scales(rng, scale):
    a = rng.standard_normal((8, 8))
    t, z, sdim = linalg.schur(scale * a, sort=lambda x, y: x > 0)
    assert type(sdim) is int
    assert sdim == (np.linalg.eigvals(a).real > 0).sum()
    assert_same(z @ (t / scale) @ z.T, a)


HARD_TO_SWAP = [[1, 1, 1, -1], [-1, 1, 2, 1], [0, 0, 1, 1e6], [0, 0, -1e-6, 1]]


def test_blocks_that_cannot_be_swapped_are_reported():
    """At an order where the sorting is LAPACK's."""
    a = scipy.linalg.block_diag(HARD_TO_SWAP, np.eye(196))
    answers = iter([False, False, True, True] + [False] * 196)
    with pytest.raises(np.linalg.LinAlgError, match="could not be separated") as caught:
        linalg.schur(a, sort=lambda x, y: next(answers))
    assert caught.value.info == 201


def test_the_kernel_swaps_those_blocks():
    answers = iter([False, False, True, True])
    t, z, sdim = linalg.schur(HARD_TO_SWAP, sort=lambda x, y: next(answers))
    assert sdim == 2 and not t[2:, :2].any()
    assert abs(z @ t @ z.T - HARD_TO_SWAP).max() < 30 * 4 * np.finfo(float).eps * 1e6


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_check_finite(name, bad):
    a, b = np.eye(3), np.ones(3)
    (b if name == "lu_solve" else a[0])[0] = bad
    for call in (theirs, ours):
        with pytest.raises(ValueError, match="must not contain infs or NaNs"):
            call(name, a, b)
    ours(name, a, b, errors="nan")
    if name != "schur":
        ours(name, a, b, check_finite=False)


def test_check_finite_reaches_the_end_of_a_long_batch():
    b = np.ones((100_000, 2, 2))[..., :1]
    b[-1, -1] = np.inf
    with pytest.raises(ValueError, match="must not contain infs or NaNs"):
        linalg.solve_triangular(np.eye(2), b)


def test_singular_lu_warns_the_caller_and_keeps_its_factors():
    a = np.array([[1.0, 2], [2, 4]])
    with pytest.warns(scipy.linalg.LinAlgWarning, match="Diagonal number 2 is exactly") as record:
        factors = linalg.lu_factor(a)
    assert record[0].filename == __file__
    assert_same(factors, (np.array([[2, 4], [0.5, 0]]), np.array([1, 1])))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        linalg.lu_factor(a, errors="nan")
        assert np.isnan(linalg.lu_solve(factors, [1, 1])).all()


def test_bad_arguments():
    with pytest.raises(np.linalg.LinAlgError, match="resolution failed at diagonal 1"):
        linalg.solve_triangular([[1, 1], [0, 0]], [1, 1])
    with pytest.raises(np.linalg.LinAlgError, match="pivots are out of range"):
        linalg.lu_solve((np.eye(2), [1, 2]), [1, 1])
    with pytest.raises(ValueError, match="trans must be"):
        linalg.solve_triangular(np.eye(2), [1, 1], trans=3)
    with pytest.raises(ValueError, match="'real', or 'complex'"):
        linalg.schur(np.eye(2), output="both")
    with pytest.raises(ValueError, match="'sort' parameter"):
        linalg.schur(np.eye(2), sort="up")
