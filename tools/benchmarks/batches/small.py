"""Batches of small matrices, beside the peers and beside a copy."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import lapackwrap
from benchmarks.contest import our_turn, time_call, time_peers
from benchmarks.libraries import home
from benchmarks.operations import OPERATIONS, check, keywords, make_inputs
from benchmarks.records import (
    COPY,
    US,
    Job,
    Mark,
    Record,
    Settings,
    Suite,
    extremes,
    grouped,
    least_leads,
    mean_lead,
    name_of,
    share_of_goal,
)

REAL, COMPLEX = ("float32", "float64"), ("complex64", "complex128")
LIGHT, HEAVY = ("cholesky", "solve", "inv"), ("qr", "eigh", "svd")
FUNCTIONS = ("expm", "sqrtm", "logm", "polar")
CORE = ("cholesky", "solve", "eigh", "svd")

# n -> the batch, the batch for the heavy operations, and the mean lead to reach.
TABLE = {
    "cpu": {
        3: (100_000, 25_000, 15),
        4: (100_000, 25_000, 15),
        8: (20_000, 5_000, 6),
        16: (4_000, 1_000, 4),
        32: (1_000, 250, 2),
        64: (256, 64, 1.3),
        128: (64, 16, 1.2),
    },
    "gpu": {
        3: (1_000_000, 250_000, 30),
        8: (200_000, 50_000, 10),
        16: (50_000, 20_000, 7),
        32: (16_000, 16_000, 4),
        64: (4_000, 200, 2.5),
    },
}
CORE_GOALS = {3: 10, 8: 4}
LEAST_CPU_LEADS = {3: 30, 4: 20, 8: 12, 16: 7, 32: 5, 64: 3, 128: 2}
LEAST_FUNCTION_LEADS = {3: 20, 8: 8, 16: 4}
BETWEEN = {"cpu": (2, 5, 6, 7, 9, 12, 17, 24, 33, 48, 65, 96), "gpu": (4, 6, 12, 24, 48)}
STEPS = {"cpu": (8, 9, 16, 17, 32, 33, 64, 65), "gpu": (31, 32, 33, 34, 63, 64, 65, 66)}
WITHOUT_PEERS = ("steps", "cliffs")


def grid(suite: str, device: str, operations: Any, dtypes: Any, sizes: Any) -> Iterator[Job]:
    """Each size has the batch of the nearest one in the table."""
    for dtype, n, operation in itertools.product(dtypes, sizes, operations):
        nearest = min(TABLE[device], key=lambda size: abs(np.log(size / n)))
        is_heavy = operation in (*HEAVY, "lstsq", "sygvd", "eig", "eigvals")
        yield Job(suite, device, operation, dtype, n, TABLE[device][nearest][is_heavy])


def time_us(record: Record, inputs: list[Any], settings: Settings, **options: Any) -> list[Any]:
    """Returns our results, or none after a fault."""
    job, ours = record.job, OPERATIONS[record.job.operation].ours
    options |= keywords(job)
    with our_turn(record):
        record.path = lapackwrap.explain(ours, *inputs, **options).path
        call = functools.partial(ours, *inputs, **options)
        record.seconds[US] = time_call(call, home(job.device), settings)
        results = call()
        check(job, inputs, results)
        return list(results) if isinstance(results, tuple) else [results]
    return []


def time_copy(record: Record, arrays: list[Any], settings: Settings, allocate: bool) -> None:
    """A copy that moves as many bytes, read and written together, as the arrays hold."""
    owner = home(record.job.device)
    source = owner.module.ones(sum(array.nbytes for array in arrays) // 8, np.float32)
    target = source.copy()

    def copy() -> Any:
        # CuPy's own `copy` is a kernel that takes twice as long as this.
        result = owner.module.empty_like(source) if allocate else target
        owner.module.copyto(result, source)
        return result

    record.seconds[COPY] = time_call(copy, owner, settings)


def measure(job: Job, settings: Settings) -> Record:
    record, inputs = Record(job), make_inputs(job)
    results = time_us(record, inputs, settings)
    time_copy(record, inputs + results, settings, allocate=True)
    if job.suite not in WITHOUT_PEERS:
        time_peers(record, OPERATIONS[job.operation].peers, inputs, settings)
    return record


def measure_with_out(job: Job, settings: Settings) -> Record:
    record, inputs = Record(job), make_inputs(job)
    out = np.zeros_like(inputs[-1])
    time_us(record, inputs, settings, out=out)
    time_copy(record, [*inputs, out], settings, allocate=False)
    return record


def mean_marks(records: list[Record], share: float = 1) -> Iterator[Mark]:
    for (device, dtype, n), group in grouped(records, "device", "dtype", "n").items():
        if lead := mean_lead(group):
            label = f"mean lead over {len(group)} operations: {dtype} n={n}"
            yield Mark(label, lead, TABLE[device][n][2] * share)


def floor_marks(records: list[Record]) -> Iterator[Mark]:
    yield from least_leads((r for r in records if r.job.n <= 32), 1)
    yield from least_leads((r for r in records if r.job.n > 32), 0.8)


def copy_marks(records: Any, goal: float) -> Iterator[Mark]:
    ratios = {name_of(record.job): record.copies for record in records}
    return extremes("most time over the copy's", ratios, goal, is_ceiling=True)


def memory_speed_marks(records: list[Record]) -> Iterator[Mark]:
    bound_by_memory = (r for r in records if r.job.operation not in HEAVY and r.job.n <= 16)
    return copy_marks((r for r in bound_by_memory if r.job.device == "gpu"), 2.5)


def real_marks(records: list[Record]) -> Iterator[Mark]:
    yield from mean_marks(records)
    core = (r for r in records if r.job.operation in CORE and r.job.n in CORE_GOALS)
    for (dtype, n), group in grouped(core, "dtype", "n").items():
        if lead := mean_lead(group):
            names = ", ".join(record.job.operation for record in group)
            yield Mark(f"mean lead over {names}: {dtype} n={n}", lead, CORE_GOALS[n])
    for (n,), group in grouped((r for r in records if r.job.device == "cpu"), "n").items():
        yield from least_leads(group, LEAST_CPU_LEADS[n] * share_of_goal())
    yield from floor_marks(records)
    yield from memory_speed_marks(records)


def matmul_marks(records: list[Record]) -> Iterator[Mark]:
    yield from least_leads((r for r in records if r.job.device == "cpu"), 1)
    yield from memory_speed_marks(records)


def function_jobs(device: str) -> Iterator[Job]:
    for dtype, n, operation in itertools.product(REAL, LEAST_FUNCTION_LEADS, FUNCTIONS):
        yield Job("functions", device, operation, dtype, n, TABLE[device][n][1])


def function_marks(records: list[Record]) -> Iterator[Mark]:
    for (device, n), group in grouped(records, "device", "n").items():
        share = share_of_goal() if device == "cpu" else 1
        yield from least_leads(group, LEAST_FUNCTION_LEADS[n] * share)


def step_marks(records: list[Record]) -> Iterator[Mark]:
    each = {r.job: r.seconds[US] / r.job.batch for r in records if US in r.seconds}
    by_size = {(job.operation, job.dtype, job.n): seconds for job, seconds in each.items()}
    jumps: dict[str, float | None] = {
        f"{operation} {dtype} n={n - 1} to {n}": seconds / by_size[operation, dtype, n - 1]
        for (operation, dtype, n), seconds in by_size.items()
        if (operation, dtype, n - 1) in by_size
    }
    return extremes("largest jump", jumps, 3, is_ceiling=True)


def other_jobs(device: str) -> Iterator[Job]:
    if device == "cpu":
        yield from grid("other", device, ("lstsq", "gtsv", "sygvd"), REAL, (3, 4, 8))
        for dtype, (rows, n) in itertools.product(REAL, [(16, 4), (64, 7)]):
            yield Job("other", device, "lstsq", dtype, n, 2_000, rows)


SIX = LIGHT + HEAVY
SUITES = [
    Suite(
        "real",
        "six operations of linalg on real matrices",
        lambda device: grid("real", device, SIX, REAL, TABLE[device]),
        measure,
        real_marks,
    ),
    Suite(
        "complex",
        "the same on complex matrices",
        lambda device: grid("complex", device, SIX, COMPLEX, [n for n in TABLE[device] if n <= 16]),
        measure,
        lambda records: mean_marks(records, share=0.5),
    ),
    Suite(
        "between",
        "the same at sizes between those",
        lambda device: grid("between", device, SIX, REAL, BETWEEN[device]),
        measure,
        floor_marks,
    ),
    Suite(
        "steps",
        "our time per matrix from one size to the next, where the kernels change",
        lambda device: grid("steps", device, (*SIX, "matmul"), REAL, STEPS[device]),
        measure,
        step_marks,
    ),
    Suite(
        "matmul",
        "products of square matrices",
        lambda device: grid("matmul", device, ["matmul"], REAL, TABLE[device]),
        measure,
        matmul_marks,
    ),
    Suite(
        "functions",
        "expm, polar, and sqrtm and logm of Hermitian matrices",
        function_jobs,
        measure,
        function_marks,
    ),
    Suite("other", "lstsq, gtsv and sygvd", other_jobs, measure, lambda r: least_leads(r, 4)),
    Suite(
        "out",
        "cholesky and solve with out=, beside a copy into existing memory",
        lambda device: grid("out", device, LIGHT[:2], REAL, (3, 4) if device == "cpu" else ()),
        measure_with_out,
        lambda records: copy_marks(records, 2),
    ),
]
