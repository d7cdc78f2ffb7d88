"""ldl, and solve with SciPy's keywords."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

from lapackwrap import LinAlgError, linalg
from linalg_calls import adjoint, assert_same, random
from table.algebra import widen
from table.bound import Bound

SWAP, TINY, BLOCK = np.array([[0, 3.0], [3, 0]]), 2.0**-60, np.array([[1, 2j], [3, 1 - 1j]])
# Each needs blocks of order 2, and has so many negative eigenvalues.
HOLLOW = {
    "swap": (SWAP, 1),
    "tiny diagonal": (SWAP + TINY * np.eye(2), 1),
    "ones": (1 - np.eye(5), 4),
    "saddle": (np.block([[0 * BLOCK, BLOCK], [adjoint(BLOCK), 0 * BLOCK]]), 2),
}
STRUCTURES = ["diagonal", "tridiagonal", "lower triangular", "upper triangular"]
STRUCTURES += ["sym", "symmetric", "her", "hermitian", "pos", "positive definite"]
STRUCTURES += ["gen", "general", "banded", None]


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("batch", [(), (19,)])
@pytest.mark.parametrize("name", HOLLOW)
def test_ldl_without_a_usable_diagonal(device, name, batch, lower):
    a, negatives = HOLLOW[name]
    factors = linalg.ldl(device.put(np.tile(a, (*batch, 1, 1))), lower)
    lu, d, perm = map(device.get, factors)
    Bound(a.dtype, len(a)).reproduces("lu d lu^H - a", widen(lu) @ d @ adjoint(lu), a)
    unit = np.take_along_axis(lu, perm[..., None], axis=-2)
    assert ((np.triu if lower else np.tril)(unit) == np.eye(len(a))).all()
    assert not np.tril(d, -2).any() and ((np.linalg.eigvalsh(d) < 0).sum(-1) == negatives).all()


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize(("dtype", "hermitian"), [("d", True), ("D", True), ("D", False)])
@pytest.mark.parametrize("shape", [(9, 6, 6), (70, 70)])
def test_ldl_is_scipys(rng, shape, dtype, hermitian, lower):
    a = random(rng, shape, dtype) * (1 - np.eye(shape[-1]))
    assert_same(linalg.ldl(a, lower, hermitian), tuple(scipy.linalg.ldl(a, lower, hermitian)))


def test_ldl_of_a_large_singular_matrix():
    """LAPACK's blocked code leaves a column that has become zero as it was at the start."""
    a = np.ones((150, 150))
    lu, d, _ = linalg.ldl(a)
    assert_array_equal(lu @ d @ lu.T, a)


def test_ldl_of_a_matrix_that_is_not_finite():
    a = np.array([SWAP, SWAP + np.diag([0, np.inf])])
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.ldl(a)
    lu, d, perm = linalg.ldl(a, lower=False, check_finite=False)
    assert np.isnan([lu[1], d[1]]).all() and (d[0] == SWAP).all() and (perm == [0, 1]).all()


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("assume_a", STRUCTURES)
def test_solve_reads_what_scipys_reads(device, rng, assume_a, dtype):
    a, b = random(rng, (3, 5, 5), dtype) + np.diag([9] * 5).astype(dtype), random(rng, 5, dtype)
    for lower in (True, False):
        options = {"assume_a": assume_a, "lower": lower}
        x = linalg.solve(device.put(a), device.put(b), **options)
        assert_same(x, scipy.linalg.solve(a, b, **options), device.get)
        # SciPy refuses complex matrices, so the transpose is taken for it.
        x = linalg.solve(device.put(a), device.put(b), transposed=True, **options)
        other = {"lower triangular": "upper triangular", "upper triangular": "lower triangular"}
        options = {"assume_a": other.get(assume_a, assume_a), "lower": not lower}
        assert_same(x, scipy.linalg.solve(a.mT, b, **options), device.get)


@pytest.mark.parametrize("assume_a", STRUCTURES)
def test_solve_refuses_what_scipys_refuses(assume_a):
    with pytest.raises(LinAlgError, match="singular"):
        linalg.solve([[1, 0], [0, 0]], [1, 1], assume_a=assume_a)
    with pytest.raises(ValueError, match="square"):
        linalg.solve(np.ones((2, 3)), [1, 1], assume_a=assume_a)
    for a, b in [([[np.nan]], [1]), ([[1]], [np.nan])]:
        with pytest.raises(ValueError, match="infs or NaNs"):
            linalg.solve(a, b, assume_a=assume_a)
        assert np.isnan(linalg.solve(a, b, assume_a=assume_a, check_finite=False))


def test_an_unknown_structure_is_named():
    with pytest.raises(ValueError, match="hollow is not a recognized"):
        linalg.solve(SWAP, SWAP, assume_a="hollow")


@pytest.mark.parametrize("assume_a", ["gen", "sym", "pos"])
def test_solve_tries_single_precision_again_in_double(assume_a):
    a = np.float32([[1, 1], [1, 1 + 2.0**-23]])
    assert_allclose(linalg.solve(a, a, assume_a=assume_a), np.eye(2), atol=1e-6)
