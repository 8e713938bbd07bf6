"""The throughput chart: running totals turned into lines."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from fyke import v1
from fyke_console.formats import elapsed, seconds_of

# A shorter interval would show as a spike, so it joins its neighbour.
SHORTEST_SECONDS = 0.5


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
