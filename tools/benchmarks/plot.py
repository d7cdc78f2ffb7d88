"""The manual's plot: our lead over each case's fastest peer, against the size."""

from pathlib import Path

import matplotlib.figure
import matplotlib.ticker

from .records import grouped, mean_lead
from .report import Run


def save_plot(run: Run, path: Path) -> None:
    panels = grouped(
        (r for r in run.records if r.job.suite == "real" and r.lead), "device", "dtype"
    )
    if not panels:
        raise SystemExit("the plot needs the suite 'real', with peers")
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
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    figure.savefig(path, dpi=130)
