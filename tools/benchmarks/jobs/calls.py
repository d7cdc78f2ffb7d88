"""The fixed costs: one call from Python, a GPU call's time on the host, and first calls."""

import functools
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

from benchmarks.batches.small import SIX
from benchmarks.contest import our_turn, time_call
from benchmarks.libraries import home, library
from benchmarks.operations import OPERATIONS, check, keywords, make_inputs
from benchmarks.records import (
    US,
    Job,
    Mark,
    Record,
    Settings,
    Suite,
    extremes,
    least_leads,
    name_of,
)
from benchmarks.timing import no_wait, time_run

CALLED = ("solve", "cholesky", "eigh")
QUEUED = (*SIX, "matmul")
# Few enough that the device's queue never fills and makes the host wait.
QUEUED_CALLS = 100
FIRST_CALLS = [
    ("solve", "float32", 3),
    ("svd", "float64", 8),
    ("eigh", "complex128", 16),
    ("svd", "float64", 32),
    ("solve", "float64", 32),
    ("solve", "float64", 40),
    ("inv", "float32", 24),
    ("inv", "complex128", 16),
    ("inv", "float64", 40),
    ("inv", "complex64", 32),
    ("svd", "float64", 7),
    ("qr", "float32", 64),
]


def measure_call(job: Job, settings: Settings) -> Record:
    record, operation, inputs = Record(job), OPERATIONS[job.operation], make_inputs(job)
    arrays = [array[0] for array in inputs]
    with our_turn(record):
        call = functools.partial(operation.ours, *arrays)
        record.seconds[US] = time_call(call, home("cpu"), settings)
        results = call()
        check(
            job, inputs, [r[None] for r in (results if isinstance(results, tuple) else [results])]
        )
    # Without the wrapper that gives other forms their module, which would count at this size.
    theirs = getattr(home("cpu").module.linalg, job.operation)
    record.seconds["numpy"] = time_call(functools.partial(theirs, *arrays), home("cpu"), settings)
    return record


def measure_host_time(job: Job, settings: Settings) -> Record:
    record, inputs = Record(job), make_inputs(job)
    with our_turn(record):
        owner = library(job.suite.removeprefix("host-"), "gpu")
        arrays = [owner.adopt(array) for array in inputs]
        call = functools.partial(OPERATIONS[job.operation].ours, *arrays, **keywords(job))
        times = []
        deadline = time.perf_counter() + settings.budget
        while len(times) < 10 or time.perf_counter() < deadline:
            owner.wait(call())
            times.append(time_run(call, no_wait, QUEUED_CALLS))
        record.seconds[US] = min(times)
    return record


def print_first_call(operation: str, dtype: str, n: str, batch: str) -> None:
    job = Job("first", "gpu", operation, dtype, int(n), int(batch))
    inputs, wait = make_inputs(job), home("gpu").wait
    wait(inputs)
    start = time.perf_counter()
    wait(OPERATIONS[operation].ours(*inputs, **keywords(job)))
    print(time.perf_counter() - start)


def measure_first_calls(job: Job, settings: Settings) -> Record:
    """In two new processes that share a kernel cache, which is empty for the first."""
    record = Record(job)
    command = [sys.executable, "-m", __name__, job.operation, job.dtype, str(job.n), str(job.batch)]
    with our_turn(record), tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {
            "LAPACKWRAP_CACHE_DIR": cache,
            "CUDA_CACHE_DISABLE": "1",
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        for name in ("compiled", "cached"):
            record.seconds[name] = float(subprocess.check_output(command, env=variables))
    return record


def ceilings(records: list[Record], column: str, goal: float, unit: str) -> Iterator[Mark]:
    per_second = {"s": 1, "ms": 1e3, "us": 1e6}[unit]
    values: dict[str, float | None] = {
        name_of(r.job): r.seconds[column] * per_second for r in records if column in r.seconds
    }
    return extremes(f"slowest, {column}", values, goal, is_ceiling=True, unit=f" {unit}")


def only(jobs: list[Job]) -> Callable[[str], list[Job]]:
    return lambda device: [job for job in jobs if job.device == device]


SUITES = [
    Suite(
        "call",
        "one 3 x 3 matrix from Python",
        only([Job("call", "cpu", name, "float64", 3, 1) for name in CALLED]),
        measure_call,
        lambda records: least_leads(records, 4),
    ),
    *(
        Suite(
            f"host-{owner}",
            f"time on the host of a warm call on arrays of {owner}",
            only([Job(f"host-{owner}", "gpu", name, "float32", 3, 64) for name in QUEUED]),
            measure_host_time,
            lambda records: ceilings(records, US, 20, "us"),
        )
        for owner in ("cupy", "torch")
    ),
    Suite(
        "first",
        "a process's first call once CUDA is up, with the kernel compiled or cached",
        only([Job("first", "gpu", *problem, 256) for problem in FIRST_CALLS]),
        measure_first_calls,
        lambda records: itertools.chain(
            ceilings(records, "compiled", 3, "s"), ceilings(records, "cached", 50, "ms")
        ),
    ),
]

if __name__ == "__main__":
    print_first_call(*sys.argv[1:])
