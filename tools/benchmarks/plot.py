"""The manual's plots: our lead over each case's fastest peer."""

from pathlib import Path

import matplotlib.figure
import matplotlib.ticker

from benchmarks.records import Record, grouped, mean_lead
from benchmarks.report import Run


def save_plot(run: Run, path: Path) -> None:
    suites = grouped((record for record in run.records if record.lead), "suite")
    if not suites:
        raise SystemExit("a plot needs a run with peers")
    records = suites.get(("real",)) or next(iter(suites.values()))
    has_one_case_each = len(grouped(records, "operation")) == len(records)
    (bars if has_one_case_each else curves)(run, records).savefig(path, dpi=130)


def bars(run: Run, records: list[Record]) -> matplotlib.figure.Figure:
    figure = matplotlib.figure.Figure((7, 0.4 * len(records) + 1.2), layout="constrained")
    axes = figure.subplots()
    axes.barh([r.job.operation for r in records], [r.lead for r in records], zorder=2)
    axes.xaxis.set_major_locator(matplotlib.ticker.MaxNLocator(integer=True))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="x", alpha=0.25)
    axes.axvline(1, color="grey", linestyle="--", linewidth=1)
    axes.invert_yaxis()
    axes.set_xlabel(f"lead over {', '.join(records[0].peers)}")
    axes.set_title(run.machine[records[0].job.device], fontsize="medium")
    return figure


def curves(run: Run, all_records: list[Record]) -> matplotlib.figure.Figure:
    """Against the size, with a panel for each device and type."""
    panels = grouped(all_records, "device", "dtype")
    devices, dtypes = (sorted({key[i] for key in panels}) for i in (0, 1))
    figure = matplotlib.figure.Figure(
        (4.8 * len(dtypes), 3.6 * len(devices) + 0.4), layout="constrained"
    )
    grid = figure.subplots(len(devices), len(dtypes), sharey="row", squeeze=False)

    for (device, dtype), records in panels.items():
        axes = grid[devices.index(device)][dtypes.index(dtype)]
        records.sort(key=lambda record: record.job.n)
        for (operation,), group in grouped(records, "operation").items():
            sizes, leads = [r.job.n for r in group], [r.lead for r in group]
            axes.plot(sizes, leads, marker=".", linewidth=1, label=operation)
        means = {n: mean_lead(group) for (n,), group in grouped(records, "n").items()}
        axes.plot(means.keys(), means.values(), "k-o", linewidth=2.5, label="geometric mean")
        axes.axhline(1, color="grey", linestyle="--", linewidth=1)
        axes.set(xscale="log", yscale="log", xlabel="matrix size n")
        axes.set_title(f"{run.machine[device]}, {dtype}", fontsize="medium")
        axes.set_xticks(list(means), map(str, means))
        axes.yaxis.set_major_locator(matplotlib.ticker.LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter("{x:g}x")
        axes.minorticks_off()
        axes.grid(alpha=0.25)

    for row in grid:
        row[0].set_ylabel("lead over the fastest peer")
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles,
        labels,
        loc="outside lower center",
        ncols=7 if len(dtypes) > 1 else 2,
        frameon=False,
    )
    return figure
