"""The live progress line, and the summary that accounts for every URL."""

import contextlib
import shutil
import sys
import time
from collections import deque
from collections.abc import Iterator

from fyke import v1
from fyke.model.labels import reason_name, state_name

PLAIN_LINE_SECONDS = 5.0
_RATE_SECONDS = 5.0
_SPARSE_FIELDS_SHOWN = 8


def printable(text: str) -> str:
    """Text from a site must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _write(text: str) -> None:
    # A run goes on when its terminal, or the reader of its messages, has gone.
    with contextlib.suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)


def say(line: str) -> None:
    _write(printable(line) + "\n")


class Progress:
    """One line that is redrawn on a terminal; elsewhere, a plain line every few seconds."""

    def __init__(self, *, records_on_terminal: bool) -> None:
        self._redraws = sys.stderr.isatty() and not records_on_terminal
        self._history: deque[tuple[float, int]] = deque()
        self._printed_at = time.monotonic()
        self._obstacle = ""
        self._notices = 0

    def show(self, run: v1.Run) -> None:
        now, counts = time.monotonic(), run.counts
        self._history.append((now, counts.done))
        while now - self._history[0][0] > _RATE_SECONDS:
            self._history.popleft()
        then, done_then = self._history[0]
        # The count falls when pages are judged suspect and asked for again.
        rate = max(counts.done - done_then, 0) / (now - then) if now > then else 0
        line = (
            f"{counts.done:,} pages, {rate:,.{1 if rate < 10 else 0}f} a second, "
            f"{counts.pending + counts.leased:,} queued, {counts.records:,} records, "
            f"{counts.failed:,} failed"
        )
        if run.state != v1.RUN_STATE_RUNNING:
            line += f" ({state_name(run)})"
        if run.obstacle not in ("", self._obstacle) and run.state != v1.RUN_STATE_PAUSED:
            self.clear()
            say(f"waiting: {run.obstacle}")
        self._obstacle = run.obstacle
        for notice in run.notices[self._notices :] if run.state == v1.RUN_STATE_RUNNING else ():
            self.clear()
            say(notice)
        self._notices = len(run.notices)
        if self._redraws:
            width = shutil.get_terminal_size().columns - 1
            _write(f"\r{line[:width]}\x1b[K")
        elif now - self._printed_at >= PLAIN_LINE_SECONDS:
            self._printed_at = now
            say(line)

    def clear(self) -> None:
        if self._redraws:
            _write("\r\x1b[K")


def _with_parts(number: int, label: str, parts: list[tuple[int, str]]) -> str:
    detail = ", ".join(f"{count:,} {name}" for count, name in parts if count)
    return f"{number:,} {label}" + (f" ({detail})" if detail else "")


def summary(run: v1.Run) -> Iterator[str]:
    counts = run.counts

    def reasons(state: v1.UrlState.ValueType) -> list[tuple[int, str]]:
        found = [
            (each.count, reason_name(each.reason)) for each in run.reasons if each.state == state
        ]
        return sorted(found, reverse=True)

    done = [(counts.redirected, "redirected"), (counts.unchanged, "unchanged")]
    states = [
        _with_parts(counts.done, "done", done + reasons(v1.URL_STATE_DONE)),
        _with_parts(counts.failed, "failed", reasons(v1.URL_STATE_FAILED)),
        _with_parts(counts.skipped, "skipped", reasons(v1.URL_STATE_SKIPPED)),
    ]
    if queued := counts.pending + counts.leased:
        states.append(f"{queued:,} queued")
    yield f"  URLs     {counts.discovered:,} = {' + '.join(states)}"
    tables = ", ".join(f"{table.records:,} {table.name}" for table in run.tables) or "none"
    yield f"  records  {tables}"
    sparse = [
        f"{table.name}.{field.name} in {empty:,}"
        for table in run.tables
        for field in table.fields
        if (empty := table.records - field.filled - field.absent)
    ]
    if sparse:
        more = len(sparse) - _SPARSE_FIELDS_SHOWN
        yield f"  empty    {', '.join(sparse[:_SPARSE_FIELDS_SHOWN])}" + f", {more} more" * (
            more > 0
        )
    also = {
        "files saved": counts.files,
        "retries": counts.retries,
        "records rejected": counts.rejected,
        "records waiting for other pages": counts.waiting,
        "records of only nulls dropped": counts.dropped,
        "field errors": counts.field_errors,
        "invalid links": counts.invalid_links,
    }
    if any(also.values()):
        yield "  also     " + ", ".join(
            f"{name}: {count:,}" for name, count in also.items() if count
        )
    if run.changes and run.ref.number > 1:
        kinds = (kind for kind in ("added", "changed", "removed") if kind in run.changes)
        changes = ", ".join(f"{run.changes[kind]:,} {kind}" for kind in kinds)
        yield (
            f"  changes  none sent; if accepted: {changes}" if run.held else f"  changes  {changes}"
        )
    yield from (f"  notice   {notice}" for notice in run.notices)
    yield from (f"  loss     {loss}" for loss in run.losses)
    yield from (f"  held     {reason}" for reason in run.hold_reasons if run.held)
    for drift in run.drift:
        name = f"{drift.table}.{drift.field}" if drift.field else drift.table
        yield from (f"  sample   {name}: {url}" for url in drift.sample_urls)
