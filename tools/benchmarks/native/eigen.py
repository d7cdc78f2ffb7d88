"""A C++ loop over Eigen's fixed-size matrices, on one thread each."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.batches.small import SIX, grid, time_us
from benchmarks.contest import time_call
from benchmarks.libraries import home
from benchmarks.operations import make_inputs
from benchmarks.records import Job, Mark, Record, Settings, Suite, least_leads

SOURCE = Path(__file__).with_name("eigen_loops.cpp")


@functools.cache
def loops(n: int) -> ctypes.CDLL:
    headers = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    flags = ["-O3", "-march=native", "-DNDEBUG", "-shared", "-fPIC", f"-DORDER={n}"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/loops.so"
        subprocess.run(["c++", *flags, *headers, SOURCE, "-o", library], check=True)
        return ctypes.CDLL(library)


def comparable(job: Job, result: Any) -> Any:
    """Signs may differ, and so may the order of a general matrix's eigenvalues."""
    return np.sort(abs(result)) if job.operation == "eig" else abs(result)


def measure(job: Job, settings: Settings) -> Record:
    record, inputs = Record(job), make_inputs(job)
    loop = getattr(loops(job.n), f"loop_{job.operation}")
    ours = time_us(record, inputs, settings, threads=1)

    def call() -> list[Any]:
        """Results are allocated here, as ours are."""
        results = [np.empty(result.shape, result.dtype) for result in ours]
        addresses = np.array([array.ctypes.data for array in inputs + results], np.uintp)
        loop(addresses.ctypes, ctypes.c_long(job.batch))
        return results

    if ours:
        # Eigen's closed forms keep fewer digits.
        for theirs, right in zip(call(), ours, strict=True):
            np.testing.assert_allclose(comparable(job, theirs), comparable(job, right), 1e-4, 1e-6)
        record.seconds["eigen"] = time_call(call, home("cpu"), settings)
    return record


def goal_of(job: Job) -> float:
    return 0.9 if job.operation == "matmul" else 0.7 if job.operation == "inv" and job.n <= 4 else 2


def marks(records: list[Record]) -> Iterator[Mark]:
    for goal in (2, 0.9, 0.7):
        yield from least_leads((r for r in records if goal_of(r.job) == goal), goal)


def jobs(device: str) -> Iterator[Job]:
    if device == "cpu" and subprocess.run(["pkg-config", "eigen3"], check=False).returncode == 0:
        yield from grid("eigen", device, (*SIX, "eig", "matmul"), ["float64"], (3, 4, 8, 16))


SUITES = [Suite("eigen", "a C++ loop over Eigen, if pkg-config finds it", jobs, measure, marks)]
