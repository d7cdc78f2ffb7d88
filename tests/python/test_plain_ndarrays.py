"""Plain ndarrays reach the core without views, and must be treated as any other array is."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from foreign import DLPackOnly
from lapackwrap import LinAlgError, blas, lapack, linalg


class Subclass(np.ndarray):
    """Takes the way of every array that is not plain."""


@pytest.mark.parametrize("batch", [(), (1,), (113,), (114,), (3, 400)])
@pytest.mark.parametrize("wrap", [np.asarray, lambda a: a.view(Subclass), DLPackOnly])
def test_the_codes_of_a_failed_batch_of_any_length(batch, wrap):
    a = np.tile(np.eye(3), (*batch, 1, 1))
    expected = np.zeros(batch, np.int32)
    last = (-1,) * len(batch)
    a[last][1, 1], expected[last] = -1, 2
    with pytest.raises(LinAlgError) as caught:
        linalg.cholesky(wrap(a))
    assert_array_equal(caught.value.info, expected, strict=True)


def test_a_failure_is_reported_when_the_input_is_written_over():
    a = np.array([np.eye(2), np.ones((2, 2))])
    with pytest.raises(LinAlgError) as caught:
        linalg.inv(a, out=a)
    assert caught.value.info.tolist() == [0, 2]


def test_a_warning_names_the_callers_line():
    with pytest.warns(RuntimeWarning, match="exactly zero") as caught:
        linalg.lu_factor(np.ones((2, 2)))
    assert caught[0].filename == __file__


def test_a_call_is_not_described_as_the_one_before(rng):
    a, c = rng.standard_normal((3, 3)), rng.standard_normal((4, 3, 3))
    tall = rng.standard_normal((5, 3))
    calls = [
        (lambda: blas.gemm(a, a), a @ a),
        (lambda: blas.gemm(a, a, c, beta=1), a @ a + c),
        (lambda: blas.gemm(a, a), a @ a),
        (lambda: blas.gemm(a + 0j, a + 0j), a @ a + 0j),
        (lambda: blas.gemm(a, a[:, :2]), a @ a[:, :2]),
        (lambda: blas.gemm(a, a[None, :, :2]), a @ a[None, :, :2]),
        (lambda: blas.gemm(tall, tall, trans_a="T"), tall.T @ tall),
        (lambda: blas.gemm(tall, tall, trans_b="T"), tall @ tall.T),
    ]
    for call, expected in calls:
        np.testing.assert_allclose(call(), expected, atol=1e-13, strict=True)


def test_an_unaligned_array_is_copied_after_an_aligned_one():
    unaligned = np.zeros(33, np.uint8)[1:].view(float).reshape(2, 2)
    unaligned[...] = 2 * np.eye(2)
    for a in (unaligned.copy(), unaligned):
        assert_array_equal(lapack.inv(a).inv, np.eye(2) / 2)
    with pytest.raises(ValueError, match="out for inv is unaligned"):
        lapack.inv(np.eye(2), out=unaligned)
