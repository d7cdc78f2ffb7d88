"""Many callers at once, forks, and living beside NumPy's OpenBLAS."""

import ctypes
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import lapackwrap
from lapackwrap import lapack

from .processes import (
    CORE,
    compile_c,
    isolated,
    our_openblas,
    run,
    run_python,
    thread_count,
)
from .systems import THREADED, overlapping, solve, system


def test_the_systems_meant_for_the_threads_of_openblas_get_them():
    assert lapackwrap.explain(lapack.gesv, *system(THREADED), threads=2).threads == 2


@isolated
def test_500_threads_at_once():
    lapackwrap.set_num_threads(2)
    mixed = [system(3, (2000,)), system(60, (4,)), system(30), system(THREADED)]
    paths = ["auto", "vendor", "vendor", "vendor"]
    wants = [solve(*operands, path) for operands, path in zip(mixed, paths, strict=True)]
    barrier = threading.Barrier(500)

    def caller(number):
        kind = 3 if number % 25 == 0 else number % 3
        barrier.wait()
        for _ in range(3):
            assert np.array_equal(solve(*mixed[kind], paths[kind]), wants[kind])

    with ThreadPoolExecutor(500) as pool:
        list(pool.map(caller, range(500)))


@pytest.fixture
def crowd(tmp_path):
    return compile_c("crowd.c", tmp_path / "crowd.so", "-shared", "-fPIC", "-lm")


@isolated
def test_no_more_callers_enter_than_openblas_has_buffers_for(crowd):
    library = ctypes.CDLL(crowd, ctypes.RTLD_GLOBAL)
    inside, is_released = (ctypes.c_int.in_dll(library, name) for name in ("inside", "is_released"))
    with ThreadPoolExecutor(100) as pool:
        calls = [pool.submit(lapack.geqrf, [[3.0], [4.0]], path="vendor") for _ in range(100)]
        while inside.value < 64 or not all(call.running() for call in calls):
            time.sleep(0.01)
        time.sleep(0.1)
        admitted, is_released.value = inside.value, 1
    assert admitted == 64
    assert {call.result().factors[0, 0] for call in calls} == {-5}


@pytest.mark.native
def test_a_c_program_with_an_openmp_loop(tmp_path):
    flags = ["-fopenmp", CORE, f"-Wl,-rpath,{CORE.parent}", "-lm"]
    run([compile_c("callers.c", tmp_path / "callers", *flags)], OPENBLAS_NUM_THREADS="2")


def solves_in_a_child(operands):
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(30)
            for a, b in operands:
                solve(a, b, threads=2)
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.native
@isolated
def test_fork_during_calls():
    operands = [system(THREADED), system(64, (40,)), system(20)]
    stop = threading.Event()

    def keep_busy(a, b):
        while not stop.is_set():
            solve(a, b, threads=2)

    with ThreadPoolExecutor(3) as pool:
        busy = [pool.submit(keep_busy, *pair) for pair in operands]
        try:
            # The first fork races with the loading of OpenBLAS.
            assert all(solves_in_a_child(operands) for _ in range(15))
        finally:
            stop.set()
    for future in busy:
        future.result()


@isolated
def test_fork_while_the_main_thread_polls_for_signals():
    """The forking thread holds the GIL, which the poll needs."""
    a = overlapping(4000, 80)
    with ThreadPoolExecutor(1) as pool:
        forks = pool.submit(lambda: all(solves_in_a_child([system(20)]) for _ in range(10)))
        while not forks.done():
            lapack.slogdet(a, path="vendor", threads=2)
    assert forks.result()


@pytest.mark.native
@isolated
def test_nothing_spins_when_idle():
    assert thread_count() == 1
    del os.environ["OPENBLAS_NUM_THREADS"]
    cpus = os.sched_getaffinity(0)
    solve(*system(20))
    assert thread_count() == 1
    solve(*system(THREADED), threads=2)
    solve(*system(64, (40,)), threads=2)
    assert thread_count() == 3
    start = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - start < 0.03  # OpenBLAS's default is to spin for over 0.1 s
    assert os.sched_getaffinity(0) == cpus
    assert not ctypes.CDLL(None).getenv(b"OPENBLAS_THREAD_TIMEOUT")


@isolated
def test_threadpoolctl_limits_openblas_too():
    lapackwrap.set_num_threads(2)
    a, b = system(THREADED)
    our_openblas()
    with threadpoolctl.threadpool_limits(1):
        before = thread_count()
        solve(a, b)
        assert thread_count() == before
    solve(a, b)
    assert thread_count() == before + 1


@isolated
def test_a_thread_count_set_behind_our_back_changes_no_bit():
    a, b = system(THREADED)
    want = solve(a, b, threads=1)
    openblas = our_openblas()
    openblas.scipy_openblas_set_num_threads64_(2)
    before = thread_count()
    assert np.array_equal(solve(a, b, threads=1), want)
    assert thread_count() == before
    assert openblas.scipy_openblas_get_num_threads64_() == 2


# Loading the core by itself is the only way to get ahead of NumPy.
CORE_FIRST = f"""
import ctypes
core = ctypes.CDLL({str(CORE)!r})
one = ctypes.c_double(1)
matrix = (ctypes.c_int64 * 21)(ctypes.addressof(one), 2, 2 << 32, 0, 0, 1, 1)
assert core.lw_potrf(None, matrix, matrix, None, 1) == 0
"""
CHECK_NUMPY = """
import ctypes, os, numpy, threadpoolctl
def theirs():
    found = threadpoolctl.threadpool_info()
    return [pool["num_threads"] for pool in found if "numpy" in pool["filepath"]]
expected = [min(len(os.sched_getaffinity(0)), 2)]
assert theirs() == expected, theirs()
from openblas.systems import THREADED, solve, system
a, b = system(THREADED)
for threads in (1, 3):
    solve(a, b, threads=threads)
    assert theirs() == expected, theirs()
assert numpy.allclose(numpy.linalg.solve(a, b), 1)
assert not hasattr(ctypes.CDLL(None), "scipy_dgemm_64_")
"""


@pytest.mark.parametrize("first", ["import numpy", "import lapackwrap", CORE_FIRST], ids=range(3))
def test_numpy_keeps_its_own_blas(first):
    run_python(first + "\n" + CHECK_NUMPY, OPENBLAS_NUM_THREADS="2")


def test_a_copy_that_was_loaded_globally_is_not_used(tmp_path):
    """Importing scipy_openblas64 loads one. This one has routines that must not be reached."""
    impostor = compile_c("impostor.c", tmp_path / "impostor.so", "-shared", "-fPIC")
    run_python(
        "import ctypes, lapackwrap, numpy\n"
        f"ctypes.CDLL({impostor!r}, ctypes.RTLD_GLOBAL)\n"
        "assert lapackwrap.lapack.gesdd(numpy.tri(40), path='vendor').info == 0"
    )
