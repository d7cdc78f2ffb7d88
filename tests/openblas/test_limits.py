"""Too little memory, too large sizes, and batches too long to wait for."""

import contextlib
import mmap
import os
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from lapackwrap import blas, lapack

from .processes import isolated, memory_bytes
from .systems import THREADED, overlapping, solve, system

MIB = 2**20
MAP_NORESERVE = 0x4000
LIMITS = {"VmSize": resource.RLIMIT_AS, "VmData": resource.RLIMIT_DATA}


@contextlib.contextmanager
def capped(field, spare_bytes):
    before = resource.getrlimit(LIMITS[field])
    resource.setrlimit(LIMITS[field], (memory_bytes(field) + spare_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(LIMITS[field], before)


@isolated
def test_repeated_calls_touch_no_new_pages():
    """In a young process, glibc gives a workspace and a result that are freed together back."""
    a = np.ones((256, 256))
    faults = []
    for _ in range(20):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        lapack.getrf(a, threads=1)
        faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
    assert faults[0] > 0  # otherwise faults are not being counted
    assert sum(faults[-10:]) < a.nbytes // mmap.PAGESIZE, faults


def test_inherited_malloc_settings_do_not_reach_the_fault_count(monkeypatch):
    """Either setting makes glibc map every result anew, whatever becomes of the workspace."""
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.trim_threshold=65536")
    test_repeated_calls_touch_no_new_pages()


@pytest.mark.native
@pytest.mark.parametrize("field", LIMITS)
@isolated
def test_openblas_is_refused_until_there_is_room_for_it(field):
    a, b = system(THREADED)
    refusals = 0
    for spare in range(4, 400, 12):
        try:
            with capped(field, spare * MIB):
                solve(a, b, threads=2)
        except MemoryError:
            refusals += 1
    assert 0 < refusals < 10


@pytest.mark.parametrize("field", LIMITS)
@isolated
def test_without_room_for_more_buffers_calls_take_turns(field):
    operands = [system(THREADED), system(150, (8,))] * 3
    solve(*operands[0], threads=1)
    started = threading.Barrier(len(operands))
    with ThreadPoolExecutor(len(operands)) as pool:
        list(pool.map(lambda _: started.wait(), operands))
        with capped(field, 24 * MIB):
            list(pool.map(lambda pair: solve(*pair, threads=2), operands * 5))


@pytest.mark.native
@isolated
def test_a_failed_allocation_changes_nothing():
    a, b = system(100)
    solve(a, b)
    huge, out = np.broadcast_to(1.0, (8000, 8000)), np.full(8000, 7.0)
    with capped("VmSize", 100 * MIB):
        with pytest.raises(MemoryError, match="gesv"):
            lapack.gesv(huge, huge[0], out=(out,))
        with pytest.raises(MemoryError):
            lapack.inv(huge)
        solve(a, b)
    assert (out == 7).all()


@isolated
def test_sizes_that_overflow_are_refused_at_once():
    square = np.broadcast_to(np.float32(1), (2**30, 2**30))
    tall = np.broadcast_to(np.float32(1), (2**59, 2))
    many = np.broadcast_to(np.float32(1), (2**29, 2**28, 3, 3))
    calls = [
        lambda: lapack.det(square),
        lambda: lapack.det(many),
        lambda: lapack.gesdd(tall, vectors=False),
        lambda: lapack.gesdd(tall),
        lambda: lapack.gels(tall, tall[:, 0]),
        lambda: lapack.gelsd(tall.T, tall[0]),
        lambda: lapack.gesv(many[:, :1], many[:, 0]),
        lambda: blas.gemm(tall, tall.T),
    ]
    with capped("VmSize", 1024 * MIB):
        for call in calls:
            with pytest.raises((MemoryError, ValueError)):
                call()


@pytest.mark.native
@pytest.mark.parametrize(("path", "n"), [("vendor", 200), ("kernel", 30)])
@isolated
def test_ctrl_c_stops_a_long_batch(path, n):
    """Processor time is counted, so a busy machine does not matter."""
    a = overlapping(2_000_000, n)
    signalled = []

    def interrupt():
        signalled.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        lapack.slogdet(a, path=path, threads=2)
    assert time.process_time() - signalled[0] < 1
    solve(*system(n, (8,)), path)


@pytest.mark.parametrize(("path", "count"), [("auto", 10_000_000), ("vendor", 1_000_000)])
@isolated
def test_memory_beyond_the_results_is_flat(path, count):
    a, b = overlapping(count, 3, np.float32), np.ones(3, np.float32)
    x, info = np.full((count, 3), np.nan, np.float32), np.full(count, 7, np.int32)
    lapack.gesv(a[:10_000], b, path=path, threads=2)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = memory_bytes("VmHWM")
    lapack.gesv(a, b, out=(x, info), path=path, threads=2)
    assert memory_bytes("VmHWM") - before < 2 * MIB
    assert info.max() <= 3
    np.testing.assert_allclose(a[-1] @ x[-1], b, atol=1e-4)


def spread_out(values, axis):
    """The same values, with the last index of one axis over 2^31 elements from the first."""
    steps = [stride // values.itemsize for stride in values.strides]
    steps[axis] = 2**31 // (values.shape[axis] - 1) + 2**16
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    pages = mmap.mmap(-1, (2**31 + 2**23) * values.itemsize, flags)
    array = np.ndarray(values.shape, values.dtype, pages, 0, [s * values.itemsize for s in steps])
    array[...] = values
    return array


@pytest.mark.parametrize("path", ["kernel", "vendor"])
@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("n", [3, 20])
def test_offsets_past_two_to_the_31(path, axis, n):
    near = system(n, (9,), np.float32)[0]
    a, inverse, product = (spread_out(near, axis) for _ in range(3))
    lapack.inv(a, out=(inverse,), path=path)
    blas.gemm(a, inverse, out=product, path=path)
    assert abs(product - np.eye(n)).max() < 30 * n * np.finfo(np.float32).eps
    np.testing.assert_allclose(near @ inverse.copy(), product, atol=1e-5)
