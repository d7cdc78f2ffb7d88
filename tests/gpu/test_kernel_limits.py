"""Our kernels on batches beyond the limits of NVIDIA's routines, and without enough memory."""

import pytest

import lapackwrap
from lapackwrap import blas, lapack

pytestmark = pytest.mark.gpu


@pytest.fixture
def normal(cupy):
    """Draws on the device, and gives its memory back afterwards."""
    rng = cupy.random.default_rng(0)
    yield lambda *shape: rng.standard_normal(shape, dtype=cupy.float32)
    cupy.get_default_memory_pool().free_all_blocks()


def product(a, b):
    return (a[..., :, :, None] * b[..., None, :, :]).sum(-2)


def need(cupy, gibibytes):
    if cupy.cuda.Device().mem_info[0] < gibibytes << 30:
        pytest.skip(f"needs {gibibytes} GiB of free device memory")


def test_five_million_matrices(cupy, normal):
    need(cupy, 3)
    a = normal(5_000_000, 3, 3)
    a += a.swapaxes(1, 2).copy()
    assert lapackwrap.explain(lapack.syevd, a).workspace_bytes == 0
    w, v, info = lapack.syevd(a)
    assert not info.any()
    assert abs(product(a, v) - v * w[:, None, :]).max() < 2e-5
    u, s, vh, info = lapack.gesdd(a)
    assert not info.any()
    assert abs(product(u * s[:, None, :], vh) - a).max() < 3e-5


@pytest.mark.parametrize("is_batch_last", [False, True])
def test_more_elements_than_int32_counts(cupy, normal, is_batch_last):
    need(cupy, 14)
    n, period = 16, 1000
    repeats = 2**31 // (n * n * period) + 2
    few = normal(period, n, n)
    few = product(few, few.swapaxes(1, 2)) + cupy.eye(n, dtype=cupy.float32)
    if is_batch_last:
        a = cupy.tile(few.transpose(1, 2, 0), (1, 1, repeats)).transpose(2, 0, 1)
    else:
        a = cupy.tile(few, (repeats, 1, 1))
    assert a.size > 2**31
    info = lapack.potrf(a, out=a).info
    assert not info.any()
    assert abs(product(a[:period], a[:period].swapaxes(1, 2)) - few).max() < 1e-4
    for start in (period * (repeats // 2), len(a) - period):
        assert (a[start : start + period] == a[:period]).all()


@pytest.mark.parametrize("n", [3, 40])
def test_six_hundred_thousand_right_hand_sides(cupy, normal, n):
    a, b = normal(n, n) + 3 * n**0.5 * cupy.eye(n, dtype=cupy.float32), normal(n, 600_000)
    x, info = lapack.gesv(a, b, path="kernel")
    assert info == 0
    assert abs(blas.gemm(a, x, path="kernel") - b).max() < 2e-5
    assert abs(a.astype(float) @ x.astype(float) - b).max() < 2e-5


def test_workspace_does_not_grow_with_the_batch(cupy):
    def workspace(batch):
        a = cupy.broadcast_to(cupy.zeros((300, 300)), (batch, 300, 300))
        return lapackwrap.explain(lapack.gehrd, a).workspace_bytes

    assert 0 < workspace(1) < workspace(10_000) == workspace(1_000_000) <= 257 << 20


def test_running_out_of_memory_leaves_the_library_usable(cupy):
    huge = cupy.broadcast_to(cupy.ones(()), (500_000, 500_000))
    with pytest.raises(MemoryError):
        lapack.det(huge, path="kernel")
    assert lapack.det(2 * cupy.eye(200), path="kernel").det == 2.0**200


@pytest.mark.parametrize("n", [3, 20, 200])
def test_kernels_replay_in_a_graph(cupy, normal, n):
    """The largest size takes a workspace."""
    a, b = normal(6, n, n).astype(float), normal(6, n, 1).astype(float)
    x, info = lapack.gesv(a, b, path="kernel")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        lapack.gesv(a, b, out=(x, info), path="kernel")
        graph = stream.end_capture()
        b *= 2
        graph.launch(stream)
        assert abs(product(a, x) - b).max() < 1e-8
