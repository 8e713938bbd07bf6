"""Task rows. Every change of state passes through here, so the accounts always add up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import ne
from typing import Any

from fyke import v1
from fyke.runtime.db.database import Connection, Row
from fyke_coordinator.logic.policy import RANK_PAID
from fyke_coordinator.store import schema

# Stored in rows and named in the schema's indexes. The first five are UrlState's.
PENDING, LEASED, DONE, FAILED, SKIPPED, DELAYED = 1, 2, 3, 4, 5, 6
OPEN = (PENDING, LEASED, DELAYED)
_COUNT_NAMES = ("", "pending", "leased", "done", "failed", "skipped", "pending")

_FIXED = "id, key, host, url"
_CHANGING = "state, rank, depth, start, parent, owner, due, status, reason, records, partial, spec"
COLUMNS = f"{_FIXED}, {_CHANGING}"
_ASSIGNMENTS = [f"{column} = ?" for column in _CHANGING.split(", ")]
# With fewer tasks than this, a statement of their own costs more than it saves.
_MIN_UPDATED_TOGETHER = 4


@dataclass(slots=True, eq=False)
class Task:
    """One request of a run, as a row of the `tasks` table."""

    id: int
    key: bytes
    host: str
    url: str
    state: int = 0
    rank: int = 0
    depth: int = 0
    # The ids of the start that it descends from, and of the page that led here.
    start: int = 0
    parent: int = 0
    # The coordinator that has leased it.
    owner: int = 0
    due: float = 0.0
    status: int = 0
    reason: Any = 0
    records: int = 0
    # One of its records lacks a child page's values.
    partial: int = 0
    spec: v1.TaskSpec = field(default_factory=v1.TaskSpec)

    @classmethod
    def from_row(cls, row: Row) -> "Task":
        values: list[Any] = [*row]
        values[-1] = v1.TaskSpec.FromString(row[-1])
        return cls(*values)

    @property
    def page(self) -> bytes:
        """The key that the same request has in every run."""
        return self.key[schema.KEY_PREFIX_BYTES :]

    @property
    def paid(self) -> bool:
        return self.rank == RANK_PAID

    @property
    def problem(self) -> v1.Problem:
        return v1.Problem(reason=self.reason, detail=self.spec.detail)

    def changing(self) -> tuple[Any, ...]:
        return (
            self.state,
            self.rank,
            self.depth,
            self.start,
            self.parent,
            self.owner,
            self.due,
            self.status,
            self.reason,
            self.records,
            self.partial,
            self.spec.SerializeToString(),
        )


def select(db: Connection, where: str, *parameters: Any) -> list[Task]:
    rows = db.rows(f"SELECT {COLUMNS} FROM tasks WHERE {where}", *parameters)
    return list(map(Task.from_row, rows))


def select_in(db: Connection, column: str, values: Sequence[Any]) -> list[Task]:
    rows = db.rows_in(f"SELECT {COLUMNS} FROM tasks WHERE {column} IN ?*", values)
    return list(map(Task.from_row, rows))


def _update_of(changed: bytes) -> str:
    """The start of a statement that sets the changing columns whose byte is not zero."""
    return f"UPDATE tasks SET {', '.join(compress(_ASSIGNMENTS, changed))}"


class Tasks:
    """The tasks that one transaction has touched, one object each. Change them, then flush."""

    def __init__(self, db: Connection, run: int, ledger: v1.Ledger) -> None:
        self._db = db
        self._run = run
        self._ledger = ledger
        self.by_id: dict[int, Task] = {}
        self.by_key: dict[bytes, Task] = {}
        # Each task's changing columns as the database has them; none for a new task.
        self._stored: dict[int, tuple[Any, ...]] = {}
        self._last_id = schema.first_id(run) + ledger.tasks

    def _adopt(self, rows: Iterable[Row]) -> list[Task]:
        tasks = []
        for row in rows:
            task = self.by_id.get(row[0])
            if task is None:
                task = self.by_id[row[0]] = self.by_key[row[1]] = Task.from_row(row)
                self._stored[row[0]] = row[4:]
            tasks.append(task)
        return tasks

    def select(self, where: str, *parameters: Any) -> list[Task]:
        """Sees changes only up to the last flush."""
        return self._adopt(self._db.rows(f"SELECT {COLUMNS} FROM tasks WHERE {where}", *parameters))

    def load_ids(self, ids: Iterable[int]) -> None:
        missing = list(set(ids) - self.by_id.keys())
        self._adopt(self._db.rows_in(f"SELECT {COLUMNS} FROM tasks WHERE id IN ?*", missing))

    def load_keys(self, keys: Iterable[bytes]) -> None:
        missing = [key for key in set(keys) if key not in self.by_key]
        self._adopt(self._db.rows_in(f"SELECT {COLUMNS} FROM tasks WHERE key IN ?*", missing))

    def create(self, key: bytes, host: str, url: str, spec: v1.TaskSpec) -> Task:
        self._last_id += 1
        task = self.by_id[self._last_id] = Task(self._last_id, key, host, url, spec=spec)
        self.by_key[key] = task
        return task

    def count_unkept(self, reason: v1.Reason.ValueType) -> None:
        """Account for a skipped URL that gets no row."""
        self._account({("", SKIPPED, reason, 0): 1})

    def flush(self) -> None:
        """Write the changes, bring the accounts up to date, and forget the tasks."""
        inserts = []
        # By the columns that changed, and their new values. Most tasks change in the same way.
        updates: defaultdict[tuple[bytes, tuple[Any, ...]], list[int]] = defaultdict(list)
        moves: defaultdict[tuple[str, int, int, int], int] = defaultdict(int)
        for task in self.by_id.values():
            columns, stored = task.changing(), self._stored.get(task.id)
            if stored is None:
                inserts.append((self._run, task.id, task.key, task.host, task.url, *columns))
            elif stored == columns:
                continue
            else:
                changed = bytes(map(ne, columns, stored))
                updates[changed, tuple(compress(columns, changed))].append(task.id)
                moves[task.host, stored[0], stored[8], stored[2]] -= 1
            moves[task.host, task.state, task.reason, task.depth] += 1
        self._db.insert(f"tasks (run, {COLUMNS})", inserts)
        self._update(updates)
        self._ledger.tasks = self._last_id - schema.first_id(self._run)
        self._account(moves)
        self.by_id, self.by_key, self._stored = {}, {}, {}

    def _update(self, updates: dict[tuple[bytes, tuple[Any, ...]], list[int]]) -> None:
        singly: defaultdict[bytes, list[tuple[Any, ...]]] = defaultdict(list)
        for (changed, values), ids in updates.items():
            if len(ids) >= _MIN_UPDATED_TOGETHER:
                self._db.rows_in(f"{_update_of(changed)} WHERE id IN ?*", ids, *values)
            else:
                singly[changed] += [(*values, task) for task in ids]
        for changed, rows in singly.items():
            self._db.execute_many(f"{_update_of(changed)} WHERE id = ?", rows)

    def _account(self, moves: dict[tuple[str, int, int, int], int]) -> None:
        ledger, counts = self._ledger, self._ledger.run.counts
        hosts: dict[str, list[int]] = {}
        states: Counter[tuple[int, int]] = Counter()
        depths: Counter[int] = Counter()
        for (host, state, reason, depth), change in moves.items():
            states[state, reason] += change
            if state in OPEN:
                depths[depth] += change
            if change and state in (PENDING, DONE, FAILED):
                hosts.setdefault(host, [0] * 5)[state] += change
        for (state, reason), change in states.items():
            name = _COUNT_NAMES[state]
            setattr(counts, name, getattr(counts, name) + change)
            counts.discovered += change
            if reason and change:
                self._count_reason(state, reason, change)
        for depth, change in depths.items():
            ledger.open_depths[depth] += change
            if not ledger.open_depths[depth]:
                del ledger.open_depths[depth]
        self._db.insert(
            "hosts (run, host, part, turn, pending, done, failed)",
            [
                (self._run, host, schema.partition_of(host), 0.0, n[PENDING], n[DONE], n[FAILED])
                for host, n in hosts.items()
            ],
            "ON CONFLICT (run, host) DO UPDATE SET pending = hosts.pending + excluded.pending,"
            " done = hosts.done + excluded.done, failed = hosts.failed + excluded.failed",
        )

    def _count_reason(self, state: Any, reason: Any, change: int) -> None:
        reasons = self._ledger.run.reasons
        known = (each for each in reasons if (each.state, each.reason) == (state, reason))
        entry = next(known, None) or reasons.add(state=state, reason=reason)
        entry.count += change
        if not entry.count:
            reasons.remove(entry)
