"""The `doubts` table: the pages that are judged, or judged again, when the crawl has ended."""

from collections.abc import Sequence
from typing import NamedTuple

from fyke.runtime.db.database import Connection
from fyke_coordinator.store import schema

# A row's stages. NEW: to be looked at alone. GROUPED: to be judged beside the others. SETTLED: it
# only counts towards its group. LASTING: suspect for so many runs that it may be gone.
NEW, GROUPED, SETTLED, LASTING = range(4)
_ROWS = 500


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


def add(db: Connection, task_ids: Sequence[int], stage: int = NEW) -> None:
    db.insert(
        "doubts (id, stage, mark, emptied, suspect_mark)",
        [Doubt(task, stage) for task in set(task_ids)],
        "ON CONFLICT (id) DO UPDATE SET stage = excluded.stage",
    )


def save(db: Connection, rows: Sequence[Doubt]) -> None:
    db.execute_many(
        "UPDATE doubts SET stage = ?, mark = ?, emptied = ?, suspect_mark = ? WHERE id = ?",
        [(*row[1:], row.task) for row in rows],
    )


def some_at(db: Connection, run: int, stage: int) -> list[Doubt]:
    rows = db.rows(
        "SELECT id, stage, mark, emptied, suspect_mark FROM doubts"
        f" WHERE stage = ? AND id > ? AND id < ? ORDER BY id LIMIT {_ROWS}",
        stage,
        schema.first_id(run),
        schema.first_id(run + 1),
    )
    return list(map(Doubt._make, rows))


def count_marks(db: Connection, run: int, marks: set[bytes]) -> dict[bytes, int]:
    sql = "SELECT mark, COUNT(*) FROM doubts WHERE id > ? AND id < ? AND mark IN ?* GROUP BY mark"
    ids = (schema.first_id(run), schema.first_id(run + 1))
    return dict(db.rows_in(sql, list(marks - {b""}), *ids))
