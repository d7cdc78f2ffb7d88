"""What is measured, and the marks that the measurements are held to."""

import dataclasses
import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lapackwrap._bridge.runtime import instruction_set

US = "lapackwrap"
COPY = "copy"


@dataclasses.dataclass(frozen=True)
class Job:
    suite: str
    device: str
    operation: str
    dtype: str
    n: int
    batch: int
    rows: int = 0  # of a tall matrix

    @property
    def size(self) -> str:
        return f"{self.rows}x{self.n}" if self.rows else str(self.n)

    def __str__(self) -> str:
        return f"{self.device} {self.suite} {self.operation} {self.dtype} n={self.size}"


@dataclasses.dataclass
class Record:
    job: Job
    path: str = ""
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    # Why a library has no time, or how its time was found if not in the usual way.
    notes: dict[str, str] = dataclasses.field(default_factory=dict)
    # What was wrong with our call or its answer.
    fault: str = ""

    @property
    def peers(self) -> dict[str, float]:
        return {name: t for name, t in self.seconds.items() if name not in (US, COPY)}

    @property
    def lead(self) -> float | None:
        if US not in self.seconds or not self.peers:
            return None
        return min(self.peers.values()) / self.seconds[US]

    @property
    def copies(self) -> float | None:
        """Our time in units of the copy's."""
        return self.seconds[US] / self.seconds[COPY] if {US, COPY} <= self.seconds.keys() else None

    def keep_best(self, other: "Record") -> None:
        """Takes in another round of the same job. A fault in any round stands."""
        self.path, self.fault = other.path, self.fault or other.fault
        for name, seconds in other.seconds.items():
            if seconds < self.seconds.get(name, math.inf):
                self.seconds[name] = seconds
                self.notes.pop(name, None)
        for name, note in other.notes.items():
            if self.seconds.get(name) == other.seconds.get(name):
                self.notes[name] = note
        if self.fault:
            self.seconds.pop(US, None)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Record":
        return cls(**fields | {"job": Job(**fields["job"])})


@dataclasses.dataclass(frozen=True)
class Mark:
    label: str
    value: float
    goal: float
    is_ceiling: bool = False
    unit: str = "x"

    @property
    def is_met(self) -> bool:
        return self.value <= self.goal if self.is_ceiling else self.value >= self.goal


@dataclasses.dataclass(frozen=True)
class Settings:
    peers: tuple[str, ...] | None  # None for all that are installed
    budget: float  # seconds of repeats for each library and job
    patience: float  # a peer that would take longer than this gets part of the batch


@dataclasses.dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    jobs: Callable[[str], Iterable[Job]]  # of "cpu" or "gpu"
    measure: Callable[[Job, Settings], Record]
    marks: Callable[[list[Record]], Iterable[Mark]]  # of one device's records


def grouped(records: Iterable[Record], *fields: str) -> dict[tuple[Any, ...], list[Record]]:
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for record in records:
        groups.setdefault(tuple(getattr(record.job, f) for f in fields), []).append(record)
    return groups


def name_of(job: Job) -> str:
    return f"{job.operation} {job.dtype} n={job.size}"


def mean_lead(records: Iterable[Record]) -> float | None:
    leads = [record.lead for record in records if record.lead]
    return statistics.geometric_mean(leads) if leads else None


def extremes(
    label: str, values: dict[str, float | None], goal: float, **how: Any
) -> Iterator[Mark]:
    """A mark for each case that misses, or else one for the case that comes closest."""
    marks = [Mark(f"{label}: {name}", v, goal, **how) for name, v in values.items() if v]
    marks.sort(key=lambda mark: -mark.value if mark.is_ceiling else mark.value)
    yield from [mark for mark in marks if not mark.is_met] or marks[:1]


def share_of_goal() -> float:
    """Goals that depend on the width of a vector are set for AVX-512."""
    return 1 if instruction_set() == "avx512" else 2 / 3


def least_leads(records: Iterable[Record], goal: float) -> Iterator[Mark]:
    leads = {f"{name_of(r.job)} batch={r.job.batch}": r.lead for r in records}
    return extremes("least lead", leads, goal)
