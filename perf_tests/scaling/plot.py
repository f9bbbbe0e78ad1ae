"""Plots the JSON files of the scaling runs: a row of charts for each mode and size."""

import argparse
import json
import pathlib
from collections import defaultdict

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

Curves = dict[str, dict[int, float]]  # contender -> ranks -> milliseconds
Studies = dict[tuple[str, int], dict[str, Curves]]  # (mode, size) -> workload -> curves


def read(folder: pathlib.Path) -> Studies:
    studies: Studies = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for path in folder.glob("*.json"):
        run = json.loads(path.read_text())
        for row in run["rows"]:
            for contender, seconds in row["seconds"].items():
                studies[run["mode"], run["size"]][row["name"]][contender][run["ranks"]] = 1e3 * seconds
    return studies


def draw(studies: Studies) -> Figure:
    columns = max(len(workloads) for workloads in studies.values())
    figure = Figure(figsize=(3.2 * columns, 2.7 * len(studies) + 0.8), layout="constrained")
    rows = figure.subplots(len(studies), columns, squeeze=False)
    for charts, ((mode, size), workloads) in zip(rows, sorted(studies.items())):
        share = "in all" if mode == "strong" else "a rank"
        charts[0].set_ylabel(f"{mode}: {size}² elements {share}\nmilliseconds")
        for chart, (workload, curves) in zip(charts, workloads.items()):
            for contender, times in curves.items():
                chart.loglog(*zip(*sorted(times.items())), "o-" if contender == "ostraka" else "s--",
                             label=contender)
            ranks = sorted(curves["ostraka"])
            first = curves["ostraka"][ranks[0]]
            ideal = [first * ranks[0] / count if mode == "strong" else first for count in ranks]
            chart.loglog(ranks, ideal, ":", color="gray", label="ideal")
            chart.set_xticks(ranks, [str(count) for count in ranks])
            chart.set_xticks([], minor=True)
            low, high = chart.get_ylim()
            chart.set_ylim(low / 1.6, high * 1.6)  # room for two labelled ticks
            chart.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            chart.yaxis.set_major_formatter("{x:g}")
            chart.yaxis.set_minor_formatter(NullFormatter())
            chart.set(title=workload, xlabel="ranks")
            chart.grid(alpha=0.3)
    for chart in rows[-1]:
        chart.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), frameon=False)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, help="such as build/default/scaling")
    parser.add_argument("picture", help="a .png, .svg or .pdf file to write")
    arguments = parser.parse_args()
    found = read(arguments.folder)
    if not found:
        parser.error(f"{arguments.folder} has no results; run ctest -L scaling first")
    draw(found).savefig(arguments.picture)
