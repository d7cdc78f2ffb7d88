"""Tables, marks and the JSON file of a run."""

import dataclasses
import importlib.metadata
import json
import os
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.records import COPY, US, Mark, Record, Suite, grouped

PACKAGES = ("lapackwrap", "numpy", "scipy", "torch", "jax", "cupy-cuda13x", "mkl")


@dataclasses.dataclass
class Run:
    machine: dict[str, Any]
    records: list[Record]

    def save(self, path: Path) -> None:
        """In one step, so that a run that is cut short leaves a whole file."""
        partial = path.with_name(f"{path.name}.partial")
        partial.write_text(json.dumps(dataclasses.asdict(self), indent=1))
        partial.replace(path)

    @classmethod
    def load(cls, paths: Iterable[Path]) -> "Run":
        """A job in a later file replaces the same job in an earlier one."""
        files = [json.loads(path.read_text()) for path in paths]
        records = (Record.from_json(fields) for file in files for fields in file["records"])
        machine = {key: value for file in files for key, value in file["machine"].items()}
        return cls(machine, list({record.job: record for record in records}.values()))


def describe_machine(gpu: str | None) -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    cpu = f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
    installed = {d.name.lower(): d.version for d in importlib.metadata.distributions()}
    versions = {name: installed[name] for name in PACKAGES if name in installed}
    return ({"gpu": gpu} if gpu else {"cpu": cpu}) | {"versions": versions}


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.0f}x" if value >= 100 else f"{value:.3g}x"


def markdown(rows: list[list[str]]) -> str:
    """Leaves out the columns that have only a heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = [list(line) for line in zip(*columns, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(cell.rjust(w) for cell, w in zip(line, widths, strict=True)) + " |"
        for line in lines
    )


def cell(record: Record, name: str) -> str:
    if name not in record.seconds:
        return "absent" if name in record.notes else "FAULT" if name == US and record.fault else ""
    return duration(record.seconds[name]) + ("*" if name in record.notes else "")


def table(records: list[Record]) -> str:
    others = {name: None for r in records for name in (*r.seconds, *r.notes)}
    names = list({US: None, COPY: None} | others)
    rows = [["operation", "dtype", "n", "batch", "path", *names, "lead", "over copy"]]
    for record in records:
        job = record.job
        rows.append([job.operation, job.dtype, job.size, f"{job.batch:,}", record.path])
        rows[-1] += [cell(record, name) for name in names]
        rows[-1] += [ratio(record.lead), ratio(record.copies)]
    return markdown(rows)


def verdict(mark: Mark) -> str:
    goal = f"at {'most' if mark.is_ceiling else 'least'} {mark.goal:.3g}{mark.unit}"
    outcome = "pass" if mark.is_met else "MISS"
    return f"- {outcome}: {mark.label}: {mark.value:.4g}{mark.unit} ({goal})"


def print_report(run: Run, suites: dict[str, Suite]) -> None:
    print(", ".join(f"{name} {version}" for name, version in run.machine["versions"].items()))
    for (device, name), records in grouped(run.records, "device", "suite").items():
        print(f"\n## {name}, on {run.machine[device]}: {suites[name].summary}\n")
        print(table(records), end="\n\n")
        notes = {
            f"{peer}: {note}" if note.startswith("absent") else f"*: {note.partition(' from')[0]}"
            for record in records
            for peer, note in record.notes.items()
        }
        for line in sorted(notes):
            print(f"- {line}")
        for mark in suites[name].marks(records):
            print(verdict(mark))
        for record in records:
            if record.fault:
                print(f"- FAULT: {record.job}: {record.fault}")
