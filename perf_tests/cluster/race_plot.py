"""Plots the race against the rank count: a chart for each row."""

import argparse
import json
import pathlib
from collections import defaultdict

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

Points = list[tuple[int, float, float]]  # ranks, and microseconds for Ostraka and for MPI
COLUMNS = 5


def read(path: pathlib.Path) -> dict[str, Points]:
    """Only clusters with as many ranks a node as nodes, so that the points of a curve compare."""
    rows: dict[str, Points] = defaultdict(list)
    for result in json.loads(path.read_text()):
        nodes, _, ranks_per_node = result["cluster"].partition("x")
        if nodes == ranks_per_node:
            rows[result["row"]].append((result["ranks"], 1e6 * result["ostraka"], 1e6 * result["mpi"]))
    return rows


def draw(rows: dict[str, Points]) -> Figure:
    lines = -(-len(rows) // COLUMNS)
    figure = Figure(figsize=(2.2 * COLUMNS, 2.1 * lines + 0.5), layout="constrained")
    for number, (row, points) in enumerate(rows.items(), 1):
        chart = figure.add_subplot(lines, COLUMNS, number)
        ranks, ours, theirs = zip(*sorted(points))
        chart.loglog(ranks, ours, "o-", label="Ostraka")
        chart.loglog(ranks, theirs, "s--", label="the fastest of four MPIs")
        chart.set_xticks(ranks, [str(count) for count in ranks])
        chart.set_xticks([], minor=True)
        chart.set_ylim(min(ours + theirs) / 1.6, max(ours + theirs) * 1.6)  # room for two labelled ticks
        chart.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        chart.yaxis.set_major_formatter("{x:g}")
        chart.yaxis.set_minor_formatter(NullFormatter())
        chart.set_title(row, fontsize="medium")
        chart.grid(alpha=0.3)
    figure.supxlabel("simulated ranks", fontsize="medium")
    figure.supylabel("microseconds", fontsize="medium")
    figure.legend(*chart.get_legend_handles_labels(), loc="lower right", ncols=2, frameon=False, borderaxespad=0)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=pathlib.Path, help="such as build/simulate/race.json")
    parser.add_argument("picture", help="a .png, .svg or .pdf file to write")
    arguments = parser.parse_args()
    found = read(arguments.results)
    if not found:
        parser.error(f"{arguments.results} has no cluster such as 8x8")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw(found).savefig(arguments.picture)
