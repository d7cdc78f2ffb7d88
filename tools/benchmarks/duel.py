"""Cases that are one call of ours beside one of a rival, in float64."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import threadpoolctl

from benchmarks.contest import our_turn, time_call
from benchmarks.libraries import home
from benchmarks.records import US, Job, Mark, Record, Settings, Suite, least_leads
from benchmarks.timing import Call


class Calls(NamedTuple):
    ours: Call
    rival: Call
    right: Any = None  # our first result, if it is not the rival's


class Duel(NamedTuple):
    name: str
    n: int
    batch: int
    goal: float
    prepare: Callable[[int, int], Calls]  # takes the order and the batch


def normal(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape)


def definite(*shape: int) -> Any:
    a = normal(*shape, 2 * shape[-1])
    return a @ a.mT


def check(calls: Calls) -> None:
    """Each matrix has an error of its own size, and some random ones are badly conditioned."""

    def first(results: Any) -> Any:
        return results[0] if isinstance(results, tuple) else results

    right = first(calls.rival()) if calls.right is None else calls.right
    np.testing.assert_allclose(first(calls.ours()), right, 1e-6, 1e-8 * np.nanmax(abs(right)))


def suite_of(name: str, summary: str, rival: str, duels: list[Duel], threads: int | None) -> Suite:
    by_job: Mapping[Job, Duel] = {
        Job(name, "cpu", duel.name, "float64", duel.n, duel.batch): duel for duel in duels
    }

    def measure(job: Job, settings: Settings) -> Record:
        record, calls = Record(job), by_job[job].prepare(job.n, job.batch)
        with threadpoolctl.threadpool_limits(threads) if threads else contextlib.nullcontext():
            with our_turn(record):
                record.seconds[US] = time_call(calls.ours, home("cpu"), settings)
                check(calls)
            record.seconds[rival] = time_call(calls.rival, home("cpu"), settings)
        return record

    def marks(records: list[Record]) -> Iterator[Mark]:
        for goal in sorted({by_job[record.job].goal for record in records}):
            yield from least_leads((r for r in records if by_job[r.job].goal == goal), goal)

    return Suite(name, summary, lambda device: by_job if device == "cpu" else (), measure, marks)
