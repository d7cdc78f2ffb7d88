"""Many threads in the same functions at once, which a free-threaded Python truly runs together."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pytest

import lapackwrap
from lapackwrap import blas, lapack, linalg
from openblas.processes import run_python

THREADS = 8


def outcome(call):
    try:
        results = call()
    except linalg.LinAlgError as error:
        return str(error)
    results = results if isinstance(results, tuple) else (results,)
    return [(each.dtype, each.shape, each.tobytes()) for each in results]


def outcomes_in_threads(lists_of_calls, rounds):
    """For each thread's calls, the outcomes that differ from those of one thread alone."""
    expected = [list(map(outcome, calls)) for calls in lists_of_calls]
    start = threading.Barrier(len(lists_of_calls))

    def work(calls, wanted):
        start.wait()
        return [got for _ in range(rounds) if (got := list(map(outcome, calls))) != wanted]

    with ThreadPoolExecutor(len(lists_of_calls)) as pool:
        return list(pool.map(work, lists_of_calls, expected))


def matrices(rng, thread):
    """A routine keeps descriptions by the order modulo 4, so these all want one place."""
    n = 2 + 4 * (thread % 2)
    a = rng.standard_normal((1 + thread // 4, n, n)).astype("fd"[thread // 2 % 2])
    return a @ a.mT + np.eye(n, dtype=a.dtype)


def test_small_calls_of_one_function(rng):
    def calls(thread):
        a = matrices(rng, thread)
        return [lambda: linalg.cholesky(a, upper=thread % 3 == 0)] * 50

    assert not any(outcomes_in_threads(list(map(calls, range(THREADS))), 100))


def test_every_way_to_the_core(rng):
    def calls(thread):
        a = matrices(rng, thread)
        out, large = np.empty_like(a), rng.standard_normal((40 + thread, 40 + thread))
        batch = np.repeat(a, 500, axis=0)
        return [
            lambda: linalg.inv(a, out=out),
            lambda: linalg.inv(a * (thread % 2)),
            lambda: linalg.solve(a.tolist(), np.arange(a.shape[-1])),
            lambda: linalg.eigh(batch, threads=1 + thread % 2),
            lambda: linalg.pinv(a),
            lambda: linalg.matmul(a, a),
            lambda: lapack.getrf(large, path="vendor", threads=1),
            lambda: blas.gemm(a, a, alpha=thread),
            lambda: blas.dot_general(a, a, (((2,), (1,)), ((0,), (0,)))),
        ]

    assert not any(outcomes_in_threads(list(map(calls, range(THREADS))), 10))


@pytest.mark.skipif("t" not in sys.abiflags, reason="needs a free-threaded Python")
def test_no_module_turns_the_gil_on():
    root = Path(lapackwrap.__file__).parent
    files = [path.relative_to(root.parent) for path in root.rglob("*" + EXTENSION_SUFFIXES[0])]
    modules = [str(file).partition(".")[0].replace("/", ".") for file in files]
    assert "lapackwrap.batched" in modules
    run_python(f"import sys, {', '.join(modules)}; assert not sys._is_gil_enabled()")
