"""The command line of tools/bench."""

import argparse
import sys
import time
from pathlib import Path

from benchmarks import warmup
from benchmarks.batches import (
    arithmetic,
    banded,
    general,
    integers,
    large,
    medium,
    parts,
    shapes,
    small,
    symmetric,
)
from benchmarks.jobs import calls, fused, gradients, programs, switch
from benchmarks.libraries import gpu_name
from benchmarks.native import eigen, mkl, one_matrix
from benchmarks.records import Job, Record, Settings
from benchmarks.report import Run, cell, describe_machine, print_report, ratio

MODULES = (
    small,
    general,
    medium,
    symmetric,
    parts,
    shapes,
    arithmetic,
    programs,
    switch,
    gradients,
    large,
    calls,
    one_matrix,
    banded,
    integers,
    fused,
    mkl,
    eigen,
)
SUITES = {suite.name: suite for module in MODULES for suite in module.SUITES}
# Seconds of repeats, and the longest call of a peer that is waited for.
BUDGET = {"cpu": 0.05, "gpu": 0.02}
PATIENCE = {"cpu": float("inf"), "gpu": 0.25}
# A shared CPU is slow for seconds at a time, so each library gets turns that are far apart.
ROUNDS = {"cpu": 3, "gpu": 1}

DESCRIPTION = """\
Times lapackwrap beside its peers and beside a copy that moves the same bytes. Every call is warm
and waited for, allocates its results, and may use all cores; the fastest repeat counts. Our
answers are checked against the tests' bounds. The lead is the fastest peer's time over ours.
"""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tools/bench",
        description=DESCRIPTION,
        epilog="suites:\n" + "\n".join(f"  {s.name:12}{s.summary}" for s in SUITES.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", help="the default is real; all runs every suite")
    add("--device", choices=("cpu", "gpu"), help="the default is the GPU if CuPy finds one")
    add("--operation", "-o", nargs="+", help="only these operations")
    add("--dtype", "-d", nargs="+", help="only these types")
    add("-n", nargs="+", type=int, help="only these sizes")
    add("--peers", nargs="*", help="only these peers; with no names, only us and the copy")
    add("--against", type=Path, metavar="JSON", help="take peers' times from an earlier run")
    add("--budget", type=float, metavar="S", help="time spent repeating each call")
    add("--rounds", type=int, metavar="N", help="times that the whole list of cases is run")
    add(
        "--patience",
        type=float,
        metavar="S",
        help="a peer that would take longer is extrapolated from two parts of the batch "
        f"(default: {PATIENCE['gpu']} on a GPU, inf on the CPU)",
    )
    add("--json", type=Path, default=Path("bench.json"), help="rewritten after each case")
    add("--report", type=Path, nargs="+", metavar="JSON", help="time nothing; print these runs")
    add(
        "--plot",
        type=Path,
        metavar="IMAGE",
        help="draw the leads of the suite real, or else the first",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - {*SUITES, "all"}:
        parser.error(f"no suite named {', '.join(sorted(unknown))}")
    if arguments.against and arguments.against.resolve() == arguments.json.resolve():
        parser.error("--json would overwrite the file of --against")
    return arguments


def select(arguments: argparse.Namespace, device: str) -> list[Job]:
    names = SUITES if "all" in arguments.suites else arguments.suites or ["real"]
    filters = {field: getattr(arguments, field) for field in ("operation", "dtype", "n")}
    return [
        job
        for name in names
        for job in SUITES[name].jobs(device)
        if all(not wanted or getattr(job, field) in wanted for field, wanted in filters.items())
    ]


def borrow_peers(record: Record, earlier: list[Record]) -> None:
    for other in earlier:
        if other.job == record.job:
            for name in other.peers.keys() - record.seconds.keys():
                record.seconds[name] = other.seconds[name]
                record.notes[name] = "taken earlier from another run"


def measure(arguments: argparse.Namespace) -> Run:
    gpu = None if arguments.device == "cpu" else gpu_name()
    if arguments.device == "gpu" and not gpu:
        raise SystemExit("--device gpu needs CuPy and a CUDA device")
    device = "gpu" if gpu else "cpu"
    if not (jobs := select(arguments, device)):
        raise SystemExit(f"no case on the {device.upper()} matches")
    earlier = Run.load([arguments.against]).records if arguments.against else []
    peers = [] if arguments.against and arguments.peers is None else arguments.peers
    settings = Settings(
        None if peers is None else tuple(peers),
        arguments.budget or BUDGET[device],
        arguments.patience or PATIENCE[device],
    )

    run, start = Run(describe_machine(gpu), []), time.monotonic()
    if gpu:
        print("Compiling kernels", file=sys.stderr)
        warmup.compile_ahead(jobs, settings)
    turns = jobs * (arguments.rounds or ROUNDS[device])
    records = {job: Record(job) for job in jobs}
    for done, job in enumerate(turns, 1):
        record = records[job]
        record.keep_best(SUITES[job.suite].measure(job, settings))
        borrow_peers(record, earlier)
        run.records = list(records.values())[:done]
        run.save(arguments.json)
        outcome = record.fault or f"{cell(record, 'lapackwrap')} {ratio(record.lead)}"
        elapsed = time.monotonic() - start
        print(f"[{done}/{len(turns)}, {elapsed:.0f} s] {job}: {outcome}", file=sys.stderr)
    return run


def main() -> int:
    """A missed mark is reported; only a wrong answer or an error of ours fails the command."""
    arguments = parse()
    run = Run.load(arguments.report) if arguments.report else measure(arguments)
    print_report(run, SUITES)
    if arguments.plot:
        from benchmarks.plot import save_plot

        save_plot(run, arguments.plot)
    return int(any(record.fault for record in run.records))
