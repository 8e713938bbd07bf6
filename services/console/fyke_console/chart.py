"""The charts: a run's throughput, and a job's records and fill rates from run to run."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from fyke import v1
from fyke_console.formats import elapsed, seconds_of

# A shorter interval would show as a spike, so it joins its neighbour.
SHORTEST_SECONDS = 0.5
# As many as there are colours for.
MOST_LINES = 6


@dataclass(frozen=True)
class Chart:
    """A throughput chart. `lines` are SVG points in a 100 by 100 box whose top is `ceiling`."""

    lines: dict[str, str]
    ceiling: float
    seconds: float
    peak: float
    latest: float


def _round_up(number: float) -> float:
    """The next round number whose half is round too."""
    power = 10.0 ** math.floor(math.log10(number))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= number)


def throughput(run: v1.Run, samples: Sequence[v1.ProgressSample]) -> Chart | None:
    """Pages done and failed in each second, or None before the first of them."""
    began, seconds = seconds_of(run.started), elapsed(run)
    if seconds <= 0:
        return None
    points = [(0.0, 0, 0)]
    for sample in samples:
        at = seconds_of(sample.at) - began
        if points[-1][0] + SHORTEST_SECONDS < at < seconds - SHORTEST_SECONDS:
            points.append((at, sample.done, sample.failed))
    points.append((seconds, run.counts.done, run.counts.failed))
    steps = [
        (start, stop, max(done - was_done, 0), max(failed - had_failed, 0))
        for (start, was_done, had_failed), (stop, done, failed) in itertools.pairwise(points)
    ]
    rates = {
        "done": [done / (stop - start) for start, stop, done, _ in steps],
        "failed": [failed / (stop - start) for start, stop, _, failed in steps],
    }
    highest = max(itertools.chain(*rates.values()), default=0)
    if not highest:
        return None
    ceiling = _round_up(highest)
    middles = [0, *((start + stop) / 2 for start, stop, _, _ in steps), seconds]
    lines = {
        name: " ".join(
            f"{100 * at / seconds:.2f},{100 - 100 * value / ceiling:.2f}"
            for at, value in zip(middles, [values[0], *values, values[-1]], strict=True)
        )
        for name, values in rates.items()
        if any(values)
    }
    return Chart(lines, ceiling, seconds, max(rates["done"]), rates["done"][-1])


@dataclass(frozen=True)
class Trend:
    """A chart across runs, oldest first. Each line has a value for each run, or None."""

    runs: list[v1.Run]
    lines: dict[str, list[float | None]]
    ceiling: float
    # How many steadier lines there was no room for.
    left_out: int

    def points(self, name: str) -> list[tuple[v1.Run, float, float, float]]:
        """Each run that has a value: the value, and its place in a 100 by 100 box."""
        step = 100 / (len(self.runs) - 1)
        return [
            (run, value, round(at * step, 2), round(100 - 100 * value / self.ceiling, 2))
            for at, (run, value) in enumerate(zip(self.runs, self.lines[name], strict=True))
            if value is not None
        ]


def _trend(runs: list[v1.Run], values: list[dict[str, float]], ceiling: float) -> Trend:
    def movement(name: str) -> float:
        known = [each[name] for each in values if name in each]
        return max(known) - min(known)

    names = sorted(dict.fromkeys(itertools.chain(*values)), key=movement, reverse=True)
    lines = {name: [each.get(name) for each in values] for name in names[:MOST_LINES]}
    return Trend(runs, lines, ceiling, len(names) - len(lines))


def trends(newest_first: Sequence[v1.Run]) -> tuple[Trend, Trend] | None:
    """Each table's records and each field's fill rate, once two runs have finished."""
    finished = (run for run in reversed(newest_first) if run.state == v1.RUN_STATE_FINISHED)
    runs = [run for run in finished if not (run.replay or run.trial)]
    tables = {table.name: 0.0 for run in runs for table in run.tables}
    if len(runs) < 2 or not tables:
        return None
    sizes = [tables | {table.name: float(table.records) for table in run.tables} for run in runs]
    fills = [
        {
            f"{table.name}." * (len(tables) > 1) + field.name: field.filled / table.records
            for table in run.tables
            for field in table.fields
            if table.records
        }
        for run in runs
    ]
    most = max(size for each in sizes for size in each.values())
    return _trend(runs, sizes, _round_up(max(most, 2))), _trend(runs, fills, 1)
