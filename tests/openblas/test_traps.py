"""Inputs that OpenBLAS gets wrong, hangs on or prints about when it is called directly."""

import ctypes
import mmap

import numpy as np
import pytest

import lapackwrap
from lapackwrap import blas, lapack
from table import DTYPES

from .processes import isolated, our_openblas

VENDOR = {"path": "vendor"}


@isolated
def test_nonfinite_input_is_reported_at_once():
    for dtype in DTYPES:
        for poison in (np.inf, np.nan):
            small, large = np.ones((3, 3), dtype) + np.eye(3, dtype=dtype), np.eye(200, dtype=dtype)
            small[0, 0] = large[150, 20] = poison
            infos = [lapack.gelsd(small, small[1], **VENDOR).info]
            for routine in ("gesdd", "gesvd", "gees", "geev", "syevd", "potrf"):
                infos += [getattr(lapack, routine)(a, **VENDOR).info for a in (small, large)]
            infos += [lapack.stevd(small[0].real, small[1, 1:].real, **VENDOR).info]
            assert set(map(int, infos)) == {-1}


@pytest.mark.parametrize("dtype", DTYPES)
def test_potrf_reports_a_nan_of_its_own_making(dtype):
    limits = np.finfo(dtype)
    for n in (3, 130):
        a = np.eye(n, dtype=dtype)
        a[0, 0], a[2, 0] = limits.tiny, limits.max / 2**30
        assert lapack.potrf(a, **VENDOR).info == 3


@pytest.mark.parametrize("routine", [lapack.gels, lapack.gelsd])
@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_one_infinite_right_hand_side_leaves_the_others(routine, shape, rng):
    a, b = rng.standard_normal(shape), rng.standard_normal((shape[0], 3))
    want = np.linalg.pinv(a) @ b
    b[1, 1] = np.inf
    x = routine(a, b, **VENDOR).x
    np.testing.assert_allclose(x[:, ::2], want[:, ::2], atol=1e-12)
    assert not np.isfinite(x[:, 1]).all()


def test_gels_fails_on_a_zero_matrix():
    assert lapack.gels(np.zeros((4, 2)), np.ones(4), **VENDOR).info == 1


@pytest.mark.parametrize(("rcond", "rank"), [(0.0, 3), (1e-30, 2), (0.5, 1), (1.0, 0), (7.0, 0)])
def test_gelsd_takes_any_rcond_at_its_word(rcond, rank):
    diagonal = np.array([1, 1e-20, 1e-40])
    found = lapack.gelsd(np.diag(diagonal), diagonal, rcond=rcond, **VENDOR)
    assert found.rank == rank
    np.testing.assert_allclose(found.x, np.arange(3) < rank)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", "CF")
def test_subnormal_pivots(dtype, order):
    t = np.finfo(dtype).tiny / 1024
    large = np.eye(100, dtype=dtype)
    large[:2, :2] = [[2 * t, 1], [t, 1]]
    assert lapack.getrf(large, **VENDOR).lu[1, :2].tolist() == [0.5, 0.5]

    a = np.array([[2 * t, 1], [t, 1]], dtype, order=order)
    b = a[:, 0].copy()
    np.testing.assert_array_equal(lapack.gesv(a, b, **VENDOR).x, [1, 0])
    lu, piv, info = lapack.getrf(a, out=(a, np.empty(2, np.int32)), **VENDOR)
    assert info == 0
    np.testing.assert_array_equal(lu, np.array([[2 * t, 1], [0.5, 0.5]], dtype))
    np.testing.assert_array_equal(
        lapack.getrs(lu, piv, np.stack([b, b], 1), **VENDOR).x, [[1, 1], [0, 0]]
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_solve_whose_terms_leave_the_range_at_either_end(dtype):
    limits = np.finfo(dtype)
    t, big = float(limits.tiny) / 1024, 2.0 ** (limits.maxexp - 40)
    unit = 1j if np.dtype(dtype).kind == "c" else -1
    # x[0] = 3 t / big underflows, but x[1] needs it. The product in row 3 overflows.
    a = np.diag([big, t, 1 / big, big]).astype(dtype)
    a[1, 0], a[3, 2] = big * unit, big
    x = blas.trsm(a, np.array([3 * t, 0, unit, 0], dtype), lower=True, **VENDOR)
    np.testing.assert_array_equal(x, [0, -3 * unit, big * unit, -big * unit])


@pytest.mark.parametrize(("dtype", "big"), [("float32", 2.0**84), ("complex128", 1e200)])
def test_a_generalised_problem_that_spans_the_range(dtype, big):
    a, b = np.diag([1, 1]).astype(dtype), np.diag([big, 1 / big]).astype(dtype)
    w, v, _ = lapack.sygvd(a, b, **VENDOR)
    tolerance = 60 * np.finfo(dtype).eps
    np.testing.assert_allclose(w, [1 / big, big], rtol=tolerance)
    np.testing.assert_allclose(v, np.diag([big**-0.5, big**0.5]), rtol=tolerance)


@pytest.mark.parametrize("nrhs", [1, 9])
def test_reflectors_may_be_in_read_only_memory(nrhs, rng, tmp_path):
    a = rng.standard_normal((6, 6)) + 1j * rng.standard_normal((6, 6))
    factors, tau, _ = lapack.gelqf(a, **VENDOR)
    (tmp_path / "factors").write_bytes(factors.tobytes())
    with open(tmp_path / "factors") as file:
        pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    c = rng.standard_normal((6, nrhs)) + 0j
    product = lapack.ormlq(np.ndarray((6, 6), complex, pages), tau, c, **VENDOR).c
    np.testing.assert_allclose(np.tril(factors) @ product, a @ c, atol=1e-12)


def test_geqp3_does_not_take_old_pivots_for_fixed_columns():
    a = np.stack([np.diag([1.0, 2, 3])] * 2)
    out = (np.empty_like(a), np.ones((2, 3), np.int32), np.empty((2, 3)))
    assert lapack.geqp3(a, out=out, **VENDOR).jpvt.tolist() == [[3, 2, 1]] * 2


def test_a_workspace_size_beyond_single_precision_is_not_rounded_down():
    """cgelsd's rwork, by its manual's formula, is the first length that a float cannot hold."""
    n, nrhs, levels, leaf = 8089, 1001, 9, 25
    rwork = 10 * n + 2 * n * leaf + 8 * n * levels + 3 * leaf * nrhs + n * (1 + nrhs) + 2 * nrhs
    a = np.broadcast_to(np.complex64(1), (n, n))
    plan = lapackwrap.explain(lapack.gelsd, a, a[:, :nrhs], **VENDOR)
    assert plan.workspace_bytes > 8 * n * n + 8 * n * nrhs + 4 * rwork


@pytest.mark.parametrize("n", [5, 64])
def test_a_projector_with_one_repeated_eigenvalue(n):
    w = lapack.syevd(np.eye(n) - 1 / n, **VENDOR).w
    np.testing.assert_allclose(w, np.arange(n) > 0, atol=30 * n * np.finfo(float).eps)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (7, 7)])
def test_a_beta_of_zero_ignores_what_the_result_held(shape):
    a, b = np.ones((shape[0], 3), complex), np.ones((3, shape[1]), complex)
    out = np.full(shape, np.nan, complex)
    assert (blas.gemm(a, b, out=out, **VENDOR) == 3).all()


@isolated
def test_openblas_prints_no_complaints():
    invalid, info = ctypes.c_int64(-1), ctypes.c_int64(0)
    size = ctypes.byref(invalid)
    our_openblas().scipy_dgetrf2_64_(size, size, None, size, None, ctypes.byref(info))
    assert info.value == -1
