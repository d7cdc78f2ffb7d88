"""Orders 16 to 512 on the GPU, where each routine has its own mark."""

import dataclasses
import itertools
from collections.abc import Iterator

from benchmarks.batches.small import COMPLEX, LIGHT, REAL, measure
from benchmarks.records import (
    US,
    Job,
    Mark,
    Record,
    Settings,
    Suite,
    extremes,
    grouped,
    least_leads,
    name_of,
)

# n -> the batch, and the lead of eigh or else of each of cholesky, solve and inv.
SPECTRA = {
    16: (20_000, 8),
    32: (8_000, 6),
    64: (1_000, 4),
    128: (256, 3),
    256: (64, 2),
    512: (16, 1.3),
}
SYSTEMS = {64: (4_000, 4), 128: (1_000, 2.5), 256: (256, 2), 512: (64, 1.5)}
VALUES_LEADS = {16: 6, 64: 4, 256: 2}
# An order, and a batch.
FEW = ((8, 1), (8, 100), (32, 8), (64, 1), (64, 16))
NEIGHBOURS = ((32, 33), (32, 48), (64, 65), (64, 100), (128, 176))


def medium_jobs(device: str) -> Iterator[Job]:
    for dtype in REAL if device == "gpu" else ():
        for n, (batch, _) in SPECTRA.items():
            for operation in ("eigh", "svd", *["eigvalsh"] * (n in VALUES_LEADS)):
                yield Job("medium", device, operation, dtype, n, batch)
        for (n, (batch, _)), operation in itertools.product(SYSTEMS.items(), LIGHT):
            yield Job("medium", device, operation, dtype, n, batch)


def measure_medium(job: Job, settings: Settings) -> Record:
    """The peers' SVDs are so slow here that the mark is set by our own eigh."""
    return measure(
        job, dataclasses.replace(settings, peers=()) if job.operation == "svd" else settings
    )


def medium_marks(records: list[Record]) -> Iterator[Mark]:
    eigh = {(r.job.dtype, r.job.n): r for r in records if r.job.operation == "eigh"}
    for (operation, n), group in grouped(records, "operation", "n").items():
        if operation == "svd":
            ratios: dict[str, float | None] = {
                name_of(r.job): r.seconds[US] / other.seconds[US]
                for r in group
                if (other := eigh.get((r.job.dtype, n))) and US in r.seconds and US in other.seconds
            }
            yield from extremes("time over eigh's", ratios, 3 if n <= 128 else 4, is_ceiling=True)
        elif operation == "eigvalsh":
            yield from least_leads(group, VALUES_LEADS[n])
        else:
            yield from least_leads(group, (SPECTRA if operation == "eigh" else SYSTEMS)[n][1])


def few_jobs(device: str) -> Iterator[Job]:
    for dtype, (n, batch), operation in itertools.product(REAL, FEW, (*LIGHT, "eigh", "svd")):
        if device == "gpu":
            yield Job("few", device, operation, dtype, n, batch)


def cliff_jobs(device: str) -> Iterator[Job]:
    sizes = sorted({n for pair in NEIGHBOURS for n in pair})
    cases = [*itertools.product(REAL, sizes), *itertools.product(COMPLEX, (32, 64, 128))]
    for (dtype, n), operation in itertools.product(cases, (*LIGHT, "eigh", "svd")):
        if device == "gpu":
            yield Job("cliffs", device, operation, dtype, n, 2**24 // n**2)


def cliff_marks(records: list[Record]) -> Iterator[Mark]:
    """Work grows as n^3, and is four times as much for complex numbers."""
    each = {
        (r.job.operation, r.job.dtype, r.job.n): r.seconds[US] / r.job.batch
        for r in records
        if US in r.seconds
    }
    steps: dict[str, float | None] = {}
    for (operation, dtype, n), seconds in each.items():
        bases = [(dtype, low, (n / low) ** 3) for low, high in NEIGHBOURS if high == n]
        bases += [(REAL[COMPLEX.index(dtype)], n, 4)] if dtype in COMPLEX else []
        for base_dtype, base_n, growth in bases:
            if base := each.get((operation, base_dtype, base_n)):
                label = f"{operation} {base_dtype} n={base_n} to {dtype} n={n}"
                steps[label] = seconds / base / growth
    return extremes("time over what the work suggests", steps, 2, is_ceiling=True)


SUITES = [
    Suite("medium", "orders 16 to 512 on the GPU", medium_jobs, measure_medium, medium_marks),
    Suite("few", "1 to 100 matrices on the GPU", few_jobs, measure, lambda r: least_leads(r, 1)),
    Suite("cliffs", "awkward orders and complex types there", cliff_jobs, measure, cliff_marks),
]
