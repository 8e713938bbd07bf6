"""The `doubts` table: the pages that are judged, or judged again, when the crawl has ended."""

from collections.abc import Sequence
from typing import NamedTuple

from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.suspects import AlikePages
from fyke_coordinator.store import schema

# A row's stages. NEW: to be looked at alone. GROUPED: to be judged beside the others. SETTLED: it
# only counts towards its group. LASTING: suspect for so many runs that it may be gone.
NEW, GROUPED, SETTLED, LASTING = range(4)
_ROWS = 500
_COLUMNS = "id, stage, mark, emptied, suspect_mark, old_heading, names_itself"


class Doubt(NamedTuple):
    """A row of the table."""

    task: int
    stage: int
    # Pages that look the same share it. Empty: it is like no other.
    mark: bytes = b""
    # The tables and child visits for which it is now empty, one to a line.
    emptied: str = ""
    # The mark with which it was found suspect before it was tried again.
    suspect_mark: bytes = b""
    # As in PageJudgement, and in PageSigns.
    old_heading: bytes = b""
    names_itself: int = 0


def add(db: Connection, task_ids: Sequence[int], stage: int = NEW) -> None:
    db.insert(
        f"doubts ({_COLUMNS})",
        [Doubt(task, stage) for task in set(task_ids)],
        "ON CONFLICT (id) DO UPDATE SET stage = excluded.stage",
    )


def save(db: Connection, rows: Sequence[Doubt]) -> None:
    db.execute_many(
        "UPDATE doubts SET stage = ?, mark = ?, emptied = ?, suspect_mark = ?, old_heading = ?,"
        " names_itself = ? WHERE id = ?",
        [(*row[1:], row.task) for row in rows],
    )


def some_at(db: Connection, run: int, stage: int) -> list[Doubt]:
    rows = db.rows(
        f"SELECT {_COLUMNS} FROM doubts"
        f" WHERE stage = ? AND id > ? AND id < ? ORDER BY id LIMIT {_ROWS}",
        stage,
        schema.first_id(run),
        schema.first_id(run + 1),
    )
    return list(map(Doubt._make, rows))


def by_mark(db: Connection, run: int, marks: set[bytes]) -> dict[bytes, AlikePages]:
    rows = db.rows_in(
        "SELECT mark, COUNT(*), SUM(names_itself),"
        " COUNT(DISTINCT CASE WHEN length(old_heading) > 0 THEN old_heading END)"
        " FROM doubts WHERE id > ? AND id < ? AND mark IN ?* GROUP BY mark",
        list(marks - {b""}),
        schema.first_id(run),
        schema.first_id(run + 1),
    )
    return {mark: AlikePages(*map(int, counts)) for mark, *counts in rows}
