"""Races Ostraka against MPI's collectives on simulated clusters, and checks whole jobs there."""

import argparse
import concurrent.futures
import json
import os
import pathlib
import statistics
from collections.abc import Sequence

from cluster import OVERHEAD, Cluster

SELECTORS = ("ompi", "mpich", "mvapich2", "impi")
CLUSTERS = ("8x8", "16x16", "32x32", "10x25", "251x1")
ROWS = ("allreduce:1", "allreduce:1024", "allreduce:131072", "allgather:8", "reduce-scatter:16", "alltoall:4",
        "alltoall:512", "pencil-outer:256", "pencil-inner:256", "halo:32", "fft:256", "migrate:4096",
        "migrate-anywhere:4096")
LARGE_ROWS = ("allreduce:131072", "alltoall:512", "migrate-anywhere:4096")  # they stop at 256 ranks
GROWTH_ROWS = ("sum:8", "save:8", "load:8")

Times = dict[str, float]  # "ostraka", "model", and each selector


def measure(build: pathlib.Path, cluster: Cluster, rows: Sequence[str],
            selectors: Sequence[str]) -> dict[str, Times]:
    """The first selector's run times Ostraka too. It calls no collective while it is timed."""
    def run(selector: str) -> str:
        mode = "both" if selector == selectors[0] else "mpi"
        return cluster.run(build / "bin/simulated_race.so", [mode, *rows], selector)

    times: dict[str, Times] = {}
    with concurrent.futures.ThreadPoolExecutor(1 if cluster.ranks > 512 else os.cpu_count()) as pool:
        for selector, output in zip(selectors, pool.map(run, selectors)):
            for line in map(json.loads, output.splitlines()):
                times.setdefault(line["row"], {"ostraka": line["ostraka"], "model": line["model"]})
                times[line["row"]][selector] = line["mpi"]
    return times


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def race(build: pathlib.Path, clusters: Sequence[Cluster], rows: Sequence[str], selectors: Sequence[str]) -> None:
    print(f"{'cluster':9}{'row':19}{'Ostraka':>10}{'best MPI':>10} {'whose':9}{'speed-up':>8}{'':8}{'model':>9}")
    results, speed_ups = [], []
    for cluster in clusters:
        wanted = [row for row in rows if cluster.ranks <= 256 or row not in LARGE_ROWS]
        for row, times in measure(build, cluster, wanted, selectors).items():
            # Nothing moves along an axis of one rank, and some of SimGrid's algorithms are stubs.
            peers = [selector for selector in selectors if times[selector] >= OVERHEAD]
            if not peers:
                continue
            best = min(peers, key=times.__getitem__)
            ours, model = times["ostraka"], times["model"]
            results.append({"ranks": cluster.ranks, "cluster": str(cluster), "row": row, "ostraka": ours,
                            "mpi": times[best]})
            speed_ups.append(times[best] / ours)
            modelled = f"{model * 1e6:9.1f} {verdict(ours / 1.5 <= model <= ours * 1.5)}" if model else ""
            print(f"{cluster!s:9}{row:19}{ours * 1e6:10.1f}{times[best] * 1e6:10.1f} {best:9}"
                  f"{times[best] / ours:8.2f} {verdict(ours <= 1.15 * times[best]):7}{modelled}", flush=True)
    mean = statistics.geometric_mean(speed_ups)
    print("Microseconds. Targets: each row within 1.15 times MPI's time, and the model within 1.5 times.")
    print(f"Geometric mean: {mean:.2f} times as fast (target 1.2): {verdict(mean >= 1.2)}")
    (build / "race.json").write_text(json.dumps(results, indent=1))


def growth(build: pathlib.Path) -> None:
    small, large = (measure(build, Cluster.parse(text), GROWTH_ROWS, SELECTORS[:1]) for text in ("8x8", "32x32"))
    print(f"{'call':8}{'64 ranks':>10}{'1,024':>10}{'growth':>8} (target 2.5)")
    for row in GROWTH_ROWS:
        before, after = small[row]["ostraka"], large[row]["ostraka"]
        print(f"{row.split(':')[0]:8}{before * 1e6:10.1f}{after * 1e6:10.1f}{after / before:8.2f} "
              f"{verdict(after <= 2.5 * before)}", flush=True)


def answers(build: pathlib.Path, cluster: Cluster, restart_ranks: int) -> None:
    print(f"On {cluster.ranks} ranks, with a restart on {restart_ranks}:")
    print(cluster.run(build / "bin/simulated_answers.so", [str(restart_ranks)]), end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=pathlib.Path, help="such as build/simulate")
    parser.add_argument("parts", nargs="*", metavar="part", default=["race", "growth", "answers"],
                        help="race, growth, answers, or check for a short run that times nothing")
    parser.add_argument("--clusters", nargs="+", type=Cluster.parse, default=list(map(Cluster.parse, CLUSTERS)),
                        help="8x16 is 8 nodes of 16 ranks; 100/16 is 100 ranks, 16 to a node")
    parser.add_argument("--rows", nargs="+", default=ROWS, help="such as allreduce:4096")
    parser.add_argument("--selectors", nargs="+", choices=SELECTORS, default=SELECTORS)
    options = parser.parse_intermixed_args()
    build = options.build

    def check() -> None:
        cluster = Cluster(203, 16)
        rows = [row for row in ROWS if row not in LARGE_ROWS]
        measure(build, cluster, [row.replace(":256", ":64") for row in rows], SELECTORS[:1])
        answers(build, cluster, 197)

    parts = {"race": lambda: race(build, options.clusters, options.rows, options.selectors),
             "growth": lambda: growth(build), "answers": lambda: answers(build, Cluster(1024, 32), 1000),
             "check": check}
    for part in options.parts:
        if part not in parts:
            parser.error(f"there is no part '{part}'; there are {', '.join(parts)}")
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
