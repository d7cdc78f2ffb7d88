"""Which stream work goes on, how long operands live, and graph capture, from Python."""

import concurrent.futures
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

from devices import GPU
from foreign import CudaInterfaceOnly, DLPackOnly, jax_device, torch_device
from lapackwrap import blas, lapack, linalg

pytestmark = pytest.mark.gpu

A = np.float32([[4, 2], [1, 10]]) * np.ones((64, 1, 1), np.float32)
INVERSE = np.linalg.inv(A)

SPIN = """extern "C" __global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}"""


@pytest.fixture
def torch():
    torch_device(GPU)
    return pytest.importorskip("torch")


@pytest.fixture
def late(cupy):
    """Makes an array that the current stream fills with A only after about half a second.

    Everything is warmed up first, since compiling or loading a kernel may wait for the device.
    """
    spin, values = cupy.RawKernel(SPIN, "spin"), cupy.array(A)

    def make(cycles=10**9):
        array = cupy.zeros_like(values)
        spin((1,), (1,), (np.int64(cycles),))
        array += values
        return array

    lapack.inv(make(0))
    lapack.inv(DLPackOnly(values))
    linalg.inv(values, errors="nan")
    blas.gemm(values, cupy.full_like(values, np.nan))
    cupy.cuda.runtime.deviceSynchronize()
    return make


def test_work_follows_cupy_s_current_stream_and_the_host_does_not_wait(cupy, late):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = late()
        results = lapack.inv(a).inv, linalg.inv(a, errors="nan"), blas.gemm(a, a)
        assert not stream.done
        assert_allclose([x.get() for x in results], [INVERSE, INVERSE, A @ A], rtol=1e-5)


def test_each_thread_has_its_own_current_stream(cupy, late):
    def work(_):
        with cupy.cuda.Stream(non_blocking=True):
            return lapack.inv(late(10**7)).inv.get()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(work, range(16))), [INVERSE] * 16, rtol=1e-5)


@pytest.mark.parametrize("as_handle", [False, True])
def test_a_given_stream_waits_for_the_current_one(cupy, late, as_handle):
    other = cupy.cuda.Stream(non_blocking=True)
    with cupy.cuda.Stream(non_blocking=True):
        inverse = lapack.inv(late(), stream=other.ptr if as_handle else other).inv
    assert not other.done
    assert_allclose(inverse.get(stream=other), INVERSE, rtol=1e-5)


def test_an_operand_lives_until_another_stream_is_done_with_it(cupy, late):
    other, a, released = cupy.cuda.Stream(non_blocking=True), cupy.array(A), threading.Event()
    weakref.finalize(a, released.set)
    with other:
        late()
    inverse = lapack.inv(a, stream=other).inv
    del a
    reused = cupy.full_like(inverse, np.nan)
    assert not released.is_set()
    assert_allclose(inverse.get(stream=other), INVERSE, rtol=1e-5)
    assert released.wait(30) and cupy.isnan(reused).all()


@pytest.mark.parametrize("wrap", [CudaInterfaceOnly, DLPackOnly])
def test_protocols_order_producer_and_consumer(cupy, late, wrap):
    producer = cupy.cuda.Stream(non_blocking=True)
    with producer:
        inverse = lapack.inv(wrap(late())).inv
    with cupy.cuda.Stream(non_blocking=True):
        assert_allclose(cupy.from_dlpack(inverse).get(), INVERSE, rtol=1e-5)


def test_two_libraries_on_two_streams(cupy, torch, late):
    identity = torch.eye(2, device="cuda")
    blas.gemm(identity, cupy.array(A))
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        out = cupy.zeros(A.shape, A.dtype)
        product = blas.gemm(identity, late())
        assert_allclose(product.cpu(), A)
        blas.gemm(identity, late(), out=out)
        assert_allclose(out.get(), A)


@pytest.mark.parametrize("is_current", [True, False])
def test_pytorch_streams(torch, is_current):
    values, stream = torch.tensor(A, device="cuda"), torch.cuda.Stream()
    a = torch.zeros_like(values)
    lapack.inv(values.clone())
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**9)
        a.copy_(values)
    with torch.cuda.stream(stream if is_current else None):
        inverse = lapack.inv(a, stream=None if is_current else stream).inv
    assert not stream.query()
    stream.synchronize()
    assert_allclose(inverse.cpu(), INVERSE, rtol=1e-5)


def test_jax_waits_for_a_busy_stream(cupy, late):
    jax = pytest.importorskip("jax")
    a, stream = jax.device_put(A, jax_device(GPU)), cupy.cuda.Stream(non_blocking=True)
    (2 * lapack.inv(2 * a).inv).block_until_ready()
    with stream:
        late()
    inverse = 2 * lapack.inv(2 * a, stream=stream).inv
    assert_allclose(inverse, INVERSE, rtol=1e-5)


def test_results_and_workspace_come_from_pytorch_s_pool(torch):
    a = torch.eye(300, device="cuda").repeat(8, 1, 1)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    w = lapack.syevd(a, vectors=False).w
    assert w.nbytes <= torch.cuda.memory_allocated() - before < a.nbytes
    assert torch.cuda.max_memory_allocated() - before >= a.nbytes / 8


@pytest.mark.parametrize(("n", "path"), [(3, "kernel"), (40, "kernel"), (40, "vendor")])
def test_pytorch_graphs_replay(torch, rng, n, path):
    def draw():
        return torch.tensor(rng.standard_normal((50, n, n)) + n * np.eye(n), device="cuda")

    a, graph = draw(), torch.cuda.CUDAGraph()
    linalg.inv(a, errors="nan", path=path)
    with torch.cuda.graph(graph):
        inverse = linalg.inv(a, errors="nan", path=path)
    for _ in range(2):
        a.copy_(draw())
        graph.replay()
        assert_allclose((a @ inverse).cpu(), np.broadcast_to(np.eye(n), a.shape), atol=1e-12)


def test_a_cupy_graph_writes_to_no_memory_that_was_given_back(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a, out = cupy.array(A), cupy.zeros(A.shape, A.dtype)
        lapack.inv(a, out=out)
        stream.begin_capture()
        lapack.inv(a, out=out)
        graph = stream.end_capture()
        others = [cupy.full(len(A), 7, np.int32) for _ in range(8)]
        a *= 2
        graph.launch(stream)
        assert_allclose(out.get(), INVERSE / 2, rtol=1e-5)
        assert all((other == 7).all() for other in others)


@pytest.mark.parametrize("function", [linalg.solve, linalg.solve_triangular])
def test_a_call_that_would_wait_to_raise_refuses_capture_and_queues_nothing(cupy, function):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a, out = cupy.array(A), cupy.zeros(A.shape, A.dtype)
        function(a, a)
        out += 1
        stream.begin_capture()
        try:
            with pytest.raises(NotImplementedError, match="CUDA graph; pass errors='nan'"):
                function(a, a, out=out)
            out += 1
        finally:
            graph = stream.end_capture()
        graph.launch(stream)
        assert (out == 2).all()


def test_a_result_too_large_for_cupy_is_a_memory_error(cupy):
    a = cupy.array(A)
    with pytest.raises(MemoryError):
        lapack.inv(cupy.broadcast_to(a[0], (2**40, 2, 2)))
    assert_allclose(lapack.inv(a).inv.get(), INVERSE, rtol=1e-5)


def test_bad_streams_and_mixed_devices_are_refused(cupy):
    with pytest.raises(TypeError, match="stream must be a CUDA stream"):
        lapack.inv(cupy.array(A), stream="default")
    with pytest.raises(ValueError, match="a is on CUDA device 0 but inv is on the CPU"):
        lapack.inv(cupy.array(A), out=A.copy())


OURS_FIRST = """
import cupy, lapackwrap
lapackwrap.lapack.syevd(cupy.eye(200), path="vendor")
import torch
"""


@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize("start", [OURS_FIRST, "import torch, lapackwrap\n"], ids=["us", "torch"])
def test_both_import_orders_with_pytorch(start):
    check = """
a = torch.eye(200, device="cuda") + 1
for path in ("vendor", "auto"):
    assert torch.allclose(lapackwrap.linalg.inv(a, path=path), torch.linalg.inv(a), atol=1e-4)
"""
    subprocess.run([sys.executable, "-c", start + check], check=True, timeout=300)
