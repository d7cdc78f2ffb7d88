"""Times each tier and team of the GPU kernels that could suit a size, and NVIDIA's routine."""

import argparse
import concurrent.futures
import contextlib
import ctypes
import functools
import itertools
import multiprocessing
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.batches.small import COMPLEX, HEAVY, LIGHT, REAL
from benchmarks.libraries import gpu_name, home
from benchmarks.operations import OPERATIONS, check, keywords, make_inputs
from benchmarks.records import Job
from lapackwrap._paths import LIBRARY, library_directory

# The values of lw_tier.
VENDOR, REGISTERS, ROWS, SHARED = range(4)
SIZES = (3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128)
TEAMS = [2**power for power in range(10)]
# The registers of a thread for its share of a matrix, and for a whole one.
REGISTER_BYTES, LONE_THREAD_BYTES = 640, 580
# Rows are unrolled, and longer ones take too long to compile.
LONGEST_ROW = 40


class Design(NamedTuple):
    tier: int
    team: int = 0
    threads: int = 0

    def __str__(self) -> str:
        name = ("vendor", "one", f"rows{self.team}", f"team{self.team}")[self.tier]
        return f"{name}/{self.threads}" if self.threads else name


def designs(job: Job) -> Iterator[Design]:
    n, size = job.n, np.dtype(job.dtype).itemsize
    if job.operation == "gtsv":
        yield from [Design(REGISTERS, 1)] * (n <= 8) + [Design(SHARED, 1)]
        return
    if n * n * size <= LONE_THREAD_BYTES:
        yield Design(REGISTERS, 1)
    if job.operation == "matmul":
        yield from (Design(ROWS, t) for t in TEAMS if 4 <= n * n / t <= 64 and t > 1)
    elif job.operation in LIGHT and n <= LONGEST_ROW:
        fitting = [t for t in TEAMS[1:6] if n / 4 <= t < 2 * n]
        yield from (Design(ROWS, t) for t in fitting if -(-n // t) * n * size <= REGISTER_BYTES)
    if job.operation in (*HEAVY, "eig", "eigvals", "solve") or (job.operation in LIGHT and n >= 20):
        widest = 4 * n if n > 32 else 3 * n // 2
        yield from (
            Design(SHARED, t) for t in TEAMS if widest / 8 < t <= widest or (t == 1 and n <= 10)
        )
    if n >= (16 if job.operation == "matmul" else 32) and job.operation not in (
        "svd",
        "eig",
        "eigvals",
    ):
        yield Design(VENDOR)


@functools.cache
def core() -> ctypes.CDLL:
    return ctypes.CDLL(os.path.join(library_directory(), LIBRARY))


def call(job: Job, design: Design, inputs: list[Any]) -> Any:
    core().lw_private_cuda_force_design(*design)
    path = "vendor" if design.tier == VENDOR else "kernel"
    return OPERATIONS[job.operation].ours(*inputs, path=path, **keywords(job))


def compile_ahead(job: Job, design: Design) -> None:
    """Fills the cache on disk. The timed call reports any error again."""
    with contextlib.suppress(Exception):
        shapes = Job(job.suite, job.device, job.operation, job.dtype, job.n, batch=2)
        call(shapes, design, make_inputs(shapes))


def microseconds(job: Job, design: Design, inputs: list[Any]) -> float:
    cuda = home("gpu").module.cuda
    check(job, inputs, call(job, design, inputs))
    events = [cuda.Event() for _ in range(3)]
    for event in events:
        call(job, design, inputs)
        event.record()
    event.synchronize()
    return 1e3 * float(min(cuda.get_elapsed_time(*pair) for pair in itertools.pairwise(events)))


def batch_for(operation: str, n: int) -> int:
    """Enough to keep the card busy for longer than the host takes over a call."""
    entries = 5_000_000 if operation in (*HEAVY, "eig", "eigvals") and n > 8 else 32_000_000
    return entries // (4 * n if operation == "gtsv" else n * n)


def main() -> int:
    parser = argparse.ArgumentParser("tools/tune_gpu", description=__doc__)
    parser.add_argument("--operation", "-o", nargs="+", default=[*LIGHT, "matmul", "gtsv", *HEAVY])
    parser.add_argument("--dtype", "-d", nargs="+", default=[*REAL, *COMPLEX])
    parser.add_argument("-n", nargs="+", type=int, default=SIZES)
    parser.add_argument("--threads", nargs="+", type=int, default=[0], help="in a block")
    arguments = parser.parse_args()
    if not (name := gpu_name()):
        raise SystemExit("needs CuPy and a CUDA device")

    trials = {}
    for operation, dtype, n in itertools.product(arguments.operation, arguments.dtype, arguments.n):
        job = Job("tune", "gpu", operation, dtype, n, batch_for(operation, n))
        trials[job] = [d._replace(threads=t) for d in designs(job) for t in arguments.threads]
    spawn = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(len(os.sched_getaffinity(0)), spawn) as processes:
        for job in sorted(trials, key=lambda job: -job.n):
            for design in trials[job]:
                if design.tier != VENDOR:
                    processes.submit(compile_ahead, job, design)

    print(f"Microseconds for a batch on {name}; * marks the fastest")
    has_failed = False
    for job, candidates in trials.items():
        inputs, times = make_inputs(job), {}
        for design in candidates:
            try:
                times[design] = microseconds(job, design, inputs)
            except (AssertionError, ImportError) as error:
                print(f"{job} {design}: {error}")
                has_failed = True
        cells = (f"{d}={t:.0f}{'*' * (t == min(times.values()))}" for d, t in times.items())
        print(f"{job.operation} {job.dtype} n={job.n} batch={job.batch}:", *cells, flush=True)
    return int(has_failed)
