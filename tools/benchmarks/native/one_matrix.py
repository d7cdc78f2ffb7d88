"""One matrix at a time from Cython, beside scipy.linalg.cython_lapack with a ready workspace."""

import dataclasses
import functools
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl

from benchmarks.contest import our_turn, time_call
from benchmarks.libraries import home
from benchmarks.operations import make_inputs
from benchmarks.records import US, Job, Mark, Record, Settings, Suite, least_leads
from table import ROUTINES, Case

# Routine -> the operation whose matrices it takes, and the buffer that holds each result.
MEASURED = {
    "gesv": ("solve", {"x": "x"}),
    "posv": ("cholesky", {"x": "x"}),
    "potrf": ("cholesky", {"c": "u"}),
    "syevd": ("eigh", {"w": "s", "v": "u"}),
    "gesdd": ("svd", {"u": "u", "s": "s", "vh": "v"}),
}
SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
CORES = len(os.sched_getaffinity(0))


@functools.cache
def loops() -> Any:
    name = "one_matrix_loops"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name(f"{name}.pyx"), folder)
        subprocess.run(
            [sys.executable, "-m", "Cython.Build.Cythonize", "-3", "--inplace", f"{name}.pyx"],
            cwd=folder,
            env=os.environ
            | {"CFLAGS": "-O2 -g0 -fopenmp", "PYTHONPATH": os.pathsep.join(sys.path)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        sys.path.append(folder)
        try:
            return importlib.import_module(name)
        finally:
            sys.path.remove(folder)


def problems(job: Job) -> tuple[Any, Any]:
    a = make_inputs(dataclasses.replace(job, operation=MEASURED[job.operation][0]))[0]
    return a, make_inputs(dataclasses.replace(job, operation="solve"))[1]


def time_loop(loop: Callable[[], int], job: Job, settings: Settings) -> float:
    """Seconds for each matrix."""
    assert loop() == 0, "a matrix failed"
    return time_call(loop, home("cpu"), settings) / job.batch


def check_last(job: Job, a: Any, b: Any, buffers: dict[str, Any]) -> None:
    has_rhs = "x" in MEASURED[job.operation][1]
    case = Case(ROUTINES[job.operation], job.dtype, job.n, job.n, int(has_rhs))
    results = {name: buffers[buffer][None] for name, buffer in MEASURED[job.operation][1].items()}
    case.check({"a": a[-1:]} | ({"b": b[-1:]} if has_rhs else {}), results)


def measure(job: Job, settings: Settings) -> Record:
    record, (a, b) = Record(job), problems(job)
    routine = loops().Routine[job.operation]
    scratch = loops().new_scratch(job.dtype, job.n, 1)
    buffers = loops().results_in(scratch[0], job.n)
    if job.suite == "single":
        ours = functools.partial(loops().single_loop, routine, a, b, buffers)
    else:
        ours = functools.partial(loops().core_loop, routine, a, b, scratch)
    room = 8 * job.n**2 + 256 * job.n
    work = np.empty(room, job.dtype), np.empty(room, np.intc)
    theirs = functools.partial(loops().lapack_loop, routine, a, b, scratch, *work)

    # As inside a parallel loop of the caller's.
    with threadpoolctl.threadpool_limits(1):
        with our_turn(record):
            record.seconds[US] = time_loop(ours, job, settings)
            check_last(job, a, b, buffers)
        record.seconds["cython_lapack"] = time_loop(theirs, job, settings)
    return record


def measure_scaling(job: Job, settings: Settings) -> Record:
    record, (a, b) = Record(job), problems(job)
    with our_turn(record):
        for name, threads in (("one thread", 1), (US, CORES)):
            scratch = loops().new_scratch(job.dtype, job.n, threads)
            routine = loops().Routine[job.operation]
            loop = functools.partial(loops().core_loop, routine, a, b, scratch)
            record.seconds[name] = time_loop(loop, job, settings)
            check_last(job, a, b, loops().results_in(scratch[-1], job.n))
    return record


def jobs(suite: str, sizes: tuple[int, ...], elements: int) -> Callable[[str], list[Job]]:
    """Enough matrices that branch predictors cannot learn their pivots and iterations."""
    return lambda device: [
        Job(suite, device, routine, dtype, n, max(elements // n**2, 8))
        for routine in MEASURED
        for dtype in ("float32", "float64")
        for n in sizes
        if device == "cpu"
    ]


def marks(records: list[Record]) -> Iterator[Mark]:
    yield from least_leads([record for record in records if record.job.n <= 8], 2)
    yield from least_leads([record for record in records if record.job.n > 8], 0.9)
    solves = (r for r in records if r.job.operation == "gesv" and r.job.n in (3, 8))
    yield from least_leads((r for r in solves if r.job.dtype == "float64"), 3)


SUITES = [
    *(
        Suite(
            name,
            f"time for each matrix in a Cython loop over lapackwrap.{name}",
            jobs(name, SIZES, 2**14),
            measure,
            marks,
        )
        for name in ("single", "core")
    ),
    Suite(
        "prange",
        "lapackwrap.core in prange on all cores, beside the same loop on one",
        jobs("prange", (3, 8), 2**18),
        measure_scaling,
        lambda records: least_leads(records, 0.8 * CORES),
    ),
]
