"""Exact products of 8-bit integers."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.contest import time_our_call, time_peers
from benchmarks.libraries import Function, home, to_numpy
from benchmarks.records import Job, Mark, Record, Settings, Suite, grouped, least_leads
from lapackwrap import blas

# n -> the batch on the CPU and on a GPU, and the lead.
SIZES = {4: (100_000, 1_000_000, 10), 16: (4_000, 50_000, 3), 256: (1, 1, 1), 1024: (1, 1, 1)}
# Past this, a loop without vectors takes seconds.
MOST_LOOPED_ORDER = 256


def jobs(device: str) -> Iterator[Job]:
    for dtype, (n, batches) in itertools.product(("int8", "uint8"), SIZES.items()):
        yield Job("integers", device, "gemm", dtype, n, batches[device == "gpu"])


def widened(xp: Any, a: Any, b: Any) -> Any:
    return xp.asarray(a, dtype=xp.int32) @ xp.asarray(b, dtype=xp.int32)


def measure(job: Job, settings: Settings) -> Record:
    record, rng = Record(job), np.random.default_rng(0)
    a, b = rng.integers(0, 256, (2, job.batch, job.n, job.n), np.uint8).view(job.dtype)
    inputs = [home(job.device).module.asarray(x[0] if job.batch == 1 else x) for x in (a, b)]

    def check(found: Any) -> None:
        assert (to_numpy(found) == a.astype(float) @ b.astype(float)).all(), "a sum is wrong"

    time_our_call(record, functools.partial(blas.gemm, *inputs), check, settings)
    loops: list[Function] = [widened] if job.n <= MOST_LOOPED_ORDER or job.device == "gpu" else []
    has_int_mm = job.batch == 1 and job.dtype == "int8"
    forms: dict[str, Function | list[Function]] = {
        "numpy": loops,
        "cupy": loops,
        "torch": [widened, *[lambda torch, a, b: torch._int_mm(a, b)] * has_int_mm],
        "jax": lambda jax, a, b: jax.numpy.matmul(a, b, preferred_element_type="int32"),
    }
    time_peers(record, forms, inputs, settings)
    return record


def marks(records: list[Record]) -> Iterator[Mark]:
    for (n,), group in grouped(records, "n").items():
        yield from least_leads(group, SIZES[n][-1])


SUITES = [Suite("integers", "gemm of int8 and of uint8", jobs, measure, marks)]
