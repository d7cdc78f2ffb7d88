"""Batches with more axes than a C descriptor holds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lapackwrap import blas, explain, lapack

BATCH = (2, 3, 2, 1, 2, 2, 2, 2, 2)


def scrambled(device, values, rank):
    """The same values with the batch axes reversed in memory, so that none of them merge."""
    batch_rank = values.ndim - rank
    order = (*reversed(range(batch_rank)), *range(batch_rank, values.ndim))
    return device.put(values.transpose(order).copy()).transpose(order)


@pytest.fixture
def a(rng):
    return rng.standard_normal((*BATCH, 3, 3)) + 5 * np.eye(3)


@pytest.mark.parametrize("merges", [True, False])
@pytest.mark.parametrize("b_shape", [(3,), (3, 2), (2, 1, 3, 2), (*BATCH, 3, 1)])
def test_solutions_are_right(device, rng, a, merges, b_shape):
    b = rng.standard_normal(b_shape)
    x, info = lapack.gesv(device.put(a) if merges else scrambled(device, a, 2), device.put(b))
    assert_allclose(device.get(x), np.linalg.solve(a, b), atol=1e-13)
    assert_array_equal(device.get(info), np.zeros(BATCH, np.int32), strict=True)


def test_info_lands_at_its_matrix(a):
    place = tuple(size - 1 for size in BATCH)
    a[place] = 0
    info = lapack.inv(np.asfortranarray(a)).info
    assert [tuple(index) for index in np.argwhere(info)] == [place]


def test_a_result_may_have_more_axes_than_the_inputs(rng):
    x, y = rng.standard_normal((2, *BATCH[:7], 3))
    assert_allclose(blas.ger(x, y), x[..., None] * y[..., None, :])


@pytest.mark.parametrize("batch", [(1,) * 62, (2, 0, *BATCH), (0,) * 9])
def test_trivial_batches_keep_their_shape(batch):
    det, info = lapack.det(np.full((*batch, 1, 1), 2.0))
    assert_array_equal(det, np.full(batch, 2.0), strict=True)
    assert info.shape == batch


def test_in_place(device, a):
    work = scrambled(device, a, 2)
    lapack.inv(work, out=work)
    assert_allclose(device.get(work), np.linalg.inv(a), atol=1e-13)


def test_overlap_between_distant_matrices_is_refused(a):
    a = np.asfortranarray(a)
    before = a.copy()
    with pytest.raises(ValueError, match="inv overlaps a"):
        lapack.inv(a, out=a[::-1])
    repeated = np.lib.stride_tricks.as_strided(before, strides=(0, *before.strides[1:]))
    with pytest.raises(ValueError, match="inv overlaps itself"):
        lapack.inv(a, out=repeated)
    assert_array_equal(a, before)


def test_batches_must_broadcast(a):
    with pytest.raises(ValueError, match=r"gesv: b has batch shape \(3,\)"):
        lapack.gesv(a, np.ones((3, 3, 1)))


def test_explain(a):
    assert explain("inv", np.asfortranarray(a)).path == "kernel"
