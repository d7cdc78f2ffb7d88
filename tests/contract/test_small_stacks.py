"""Any call works on the smallest stack that Python gives a thread."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import linalg_calls
from devices import CPU, GPU
from lapackwrap import blas, lapack
from openblas.processes import isolated, memory_bytes
from openblas.systems import solve, system
from openblas.test_limits import MIB, capped
from table import ROUTINES
from table.case import Case, present, select
from table.design import paths, spread


def is_allowed(kib):
    try:
        threading.stack_size(threading.stack_size(kib << 10))
    except ValueError:
        return False
    return True


# 32, or more in Python 3.14 and on aarch64.
SMALLEST_KIB = next(filter(is_allowed, itertools.count(32, 4)))


def on_stack(kib, function, *arguments):
    threading.stack_size(kib << 10)
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def compare_on_stack(kib, case):
    index = 0 if case.batch == 1 else ...
    arrays = {name: case.device.put(a) for name, a in select(case.make(), index).items()}
    _ = case.routine.function  # which may define a namedtuple, on more stack than 3.14 has there
    got, want = case.fetch(on_stack(kib, case.call, arrays)), case.fetch(case.call(arrays))
    if case.device.is_gpu:  # NVIDIA's routines do not promise the same bits twice
        linalg_calls.assert_same(*(tuple(present(each).values()) for each in (got, want)))
    else:
        np.testing.assert_equal(got, want)


# The larger stacks are just over the sizes from which calls stay where they are.
@pytest.mark.parametrize(
    ("kib", "n", "batch"),
    [
        *((SMALLEST_KIB, n, 1) for n in (3, 8, 16, 32, 130)),
        (SMALLEST_KIB, 8, 70),
        (400, 8, 70),
        (400, 130, 1),
    ],
)
@pytest.mark.sampled
@isolated
def test_every_routine(kib, n, batch):
    for routine in ROUTINES.values():
        for dtype in routine.dtypes:
            for path in paths(routine) if n <= 32 else ["auto"]:
                compare_on_stack(kib, Case(routine, dtype, n, n, 2, batch, device=CPU, path=path))


@pytest.mark.parametrize("kib", [SMALLEST_KIB, 1024, 6200])
@pytest.mark.wide
@isolated
def test_the_recursion_of_threaded_lu(kib):
    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        on_stack(kib, solve, *system(800, dtype=dtype))


@isolated
def test_linalg_and_dot_general():
    rng = np.random.default_rng(0)
    for case in linalg_calls.CASES:
        operands = linalg_calls.operands(case, rng, (3,))
        linalg_calls.assert_same(on_stack(SMALLEST_KIB, case.call, *operands), case.call(*operands))
    a, axes = np.ones((40, 50, 60)), (((1, 2), (1, 0)), ((), ()))
    assert (on_stack(SMALLEST_KIB, blas.dot_general, a, a.T.copy(), axes) == 3000).all()


@isolated
def test_a_spare_stack_ends_with_its_thread():
    for count in (5, 100):
        before = memory_bytes("VmSize")
        for _ in range(count):
            on_stack(SMALLEST_KIB, lapack.det, np.eye(12))
    assert memory_bytes("VmSize") - before < 300 * MIB


@pytest.mark.native
@isolated
def test_no_room_for_a_spare_stack_is_a_memory_error():
    def calls():
        with capped("VmSize", 2 * MIB):
            for routine in (lapack.det, lapack.potrf):
                with pytest.raises(MemoryError, match="stack is too small"):
                    routine(np.eye(12))
        assert lapack.det(np.eye(12)).det == 1

    on_stack(2 * SMALLEST_KIB, calls)


@pytest.mark.gpu
@pytest.mark.parametrize("path", ["kernel", "vendor"])
def test_first_calls_on_a_gpu(path, tmp_path, monkeypatch):
    monkeypatch.setenv("LAPACKWRAP_CACHE_DIR", str(tmp_path))
    call_on_a_gpu(path=path)


@isolated
def call_on_a_gpu(path):
    dtypes = spread(["float32", "complex128"])
    for name in ("gesv", "syevd", "gesdd", "gemm", "geev"):
        compare_on_stack(64, Case(ROUTINES[name], next(dtypes), 12, 12, device=GPU, path=path))
