"""Eigenproblems of general matrices: beside the peers on the CPU, and beside `eigh` on a GPU."""

import dataclasses
from collections.abc import Iterator

from benchmarks.batches.small import REAL, grid, measure, time_us
from benchmarks.operations import make_inputs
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
    share_of_goal,
)

CPU_LEADS = {3: 12, 4: 10, 8: 6, 16: 4, 32: 3}
MOST_TIMES_EIGH = 8


def measure_beside_eigh(job: Job, settings: Settings) -> Record:
    """On a GPU every peer loops over the batch."""
    record, hermitian = Record(job), Record(dataclasses.replace(job, operation="eigh"))
    for each in (record, hermitian):
        time_us(each, make_inputs(each.job), settings)
    if US in hermitian.seconds:
        record.seconds["eigh"] = hermitian.seconds[US]
    return record


def marks(records: list[Record]) -> Iterator[Mark]:
    for (n,), group in grouped((r for r in records if r.job.device == "cpu"), "n").items():
        yield from least_leads(group, CPU_LEADS[n] * share_of_goal())
    ratios: dict[str, float | None] = {
        name_of(r.job): 1 / r.lead for r in records if r.lead and r.job.device == "gpu"
    }
    yield from extremes("most time over that of eigh", ratios, MOST_TIMES_EIGH, is_ceiling=True)


SUITES = [
    Suite(
        "general",
        "eig and eigvals; on a GPU, beside our eigh",
        lambda device: grid("general", device, ("eig", "eigvals"), REAL, CPU_LEADS),
        lambda job, settings: (measure if job.device == "cpu" else measure_beside_eigh)(
            job, settings
        ),
        marks,
    )
]
