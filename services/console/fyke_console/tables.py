"""Records and differences, laid out for a template."""

import difflib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from fyke import v1
from fyke.model import exact_json

CONTEXT_LINES = 3


class RecordGrid(NamedTuple):
    """Records with the order of their columns, for an HTML table."""

    columns: list[str]
    rows: list[dict[str, Any]]


def parse_records(jsonl: bytes) -> list[dict[str, Any]]:
    """A decimal keeps its digits."""
    return [exact_json.loads(line, Decimal) for line in jsonl.split(b"\n") if line]


def grid(
    records: Iterable[dict[str, Any]], without: Sequence[str] = ("_table", "_before")
) -> RecordGrid:
    rows = list(records)
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    columns = [name for name in names if name not in without]
    return RecordGrid(sorted(columns, key=lambda name: (name != "_change", name == "_url")), rows)


def grids_by_table(records: Iterable[dict[str, Any]]) -> dict[str, RecordGrid]:
    """A grid for each table, without the _table and _url columns."""
    tables: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        tables.setdefault(record.get("_table", ""), []).append(record)
    return {name: grid(rows, ("_table", "_url")) for name, rows in tables.items()}


class DiffLine(NamedTuple):
    """One line of a diff between two rule texts."""

    # same, added, removed, or gap for lines left out.
    kind: str
    number: int | None = None
    text: str = ""


def _diff(old: list[str], new: list[str]) -> Iterator[DiffLine]:
    groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES)
    for position, group in enumerate(groups):
        if position:
            yield DiffLine("gap")
        for change, old_start, old_stop, start, stop in group:
            kind = "same" if change == "equal" else "added"
            if change != "equal":
                yield from (DiffLine("removed", None, line) for line in old[old_start:old_stop])
            yield from (DiffLine(kind, index + 1, new[index]) for index in range(start, stop))


def differences(old: Sequence[v1.Source], new: Sequence[v1.Source]) -> dict[str, list[DiffLine]]:
    """The changed lines of each file that changed."""
    before, after = ({file.name: file.text.splitlines() for file in files} for files in (old, new))
    if len(before) == len(after) == 1:
        before = dict(zip(after, before.values(), strict=True))
    return {
        name: lines
        for name in {**after, **before}
        if (lines := list(_diff(before.get(name, []), after.get(name, []))))
    }
