"""Run the workloads side by side with their peers: python -m bench [WORKLOAD...]

A workload is a module in bench/workloads whose measure() yields Comparisons.
"""

import importlib
import multiprocessing
import pkgutil
import sys

import pytest

from bench import workloads
from bench.harness import PEER_PACKAGES, WORK

FIRST = ["real_pages", "shop"]


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(name):
    try:
        for row in importlib.import_module(f"bench.workloads.{name}").measure():
            ratio = row.ours / row.theirs
            goal = f"{row.target:.3g}" + ("" if ratio >= row.target else " (missed)")
            cells = (
                row.workload,
                f"{figure(row.ours)} {row.unit}",
                f"{row.against}: {figure(row.theirs)}",
                f"{ratio:.2f}",
                goal,
                row.note,
            )
            print(f"| {' | '.join(cells)} |", flush=True)
    except pytest.skip.Exception as skipped:
        print(f"| {name} | | | | | skipped: {skipped} |", flush=True)


def main():
    WORK.mkdir(exist_ok=True)
    everything = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    pins = [line for line in PEER_PACKAGES.read_text().splitlines() if "==" in line]
    print(f"Peers: {', '.join(pins)}\n")
    print(
        "| Workload | Fyke | Against | Ratio | Goal | Note |\n|---|---|---|---|---|---|", flush=True
    )
    failed = False
    for name in sys.argv[1:] or dict.fromkeys(FIRST + everything):
        # A command's peak memory starts from its parent's, so each workload has its own.
        process = multiprocessing.get_context("fork").Process(target=report, args=[name])
        process.start()
        process.join()
        failed |= bool(process.exitcode)
    sys.exit(failed)


main()
