"""Task rows. Every change of state passes through here, so the accounts always add up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import ne
from typing import Any

from fyke import v1
from fyke.runtime.db.database import Connection, Row
from fyke_coordinator.logic import specs
from fyke_coordinator.logic.policy import RANK_PAID
from fyke_coordinator.logic.specs import FrozenSpec
from fyke_coordinator.store import schema

# Stored in rows and named in the schema's indexes. The first five are UrlState's.
PENDING, LEASED, DONE, FAILED, SKIPPED, DELAYED = 1, 2, 3, 4, 5, 6
OPEN = (PENDING, LEASED, DELAYED)
_COUNT_NAMES = ("", "pending", "leased", "done", "failed", "skipped", "pending")

_OWN = "id, key, host, url, start, parent"
# The columns in which most tasks are alike, and change alike.
_PROGRESS = "state, reason, depth, rank, owner, due, status, records, partial, spec"
_SELECT = f"SELECT {_OWN}, {_PROGRESS}, version FROM tasks"
_ASSIGNMENTS = [f"{column} = ?" for column in _PROGRESS.split(", ")]
# With fewer tasks than this, a statement of their own costs more than it saves.
_MIN_UPDATED_TOGETHER = 4

# The values of the _PROGRESS columns.
Progress = tuple[Any, ...]


@dataclass(slots=True, eq=False)
class Task:
    """One request of a run, as a row of the `tasks` table."""

    id: int
    key: bytes
    host: str
    url: str
    _frozen: FrozenSpec
    # The ids of the start that it descends from, and of the page that led here. They change only
    # together with the depth.
    start: int = 0
    parent: int = 0
    state: int = 0
    reason: Any = 0
    depth: int = 0
    rank: int = 0
    # The coordinator that has leased it.
    owner: int = 0
    due: float = 0.0
    status: int = 0
    records: int = 0
    # One of its records lacks a child page's values.
    partial: int = 0
    # How often its row has been changed, and what the row holds. None: it has no row yet.
    version: int = 0
    stored: Progress | None = None
    _spec: v1.TaskSpec | None = None

    @classmethod
    def from_row(cls, row: Row) -> "Task":
        # The spec is the last of the progress columns, and the version follows it.
        values: Any = (*row[:4], specs.unpack(row[15]), *row[4:15], row[16], row[6:16])
        return cls(*values)

    @property
    def spec(self) -> v1.TaskSpec:
        """Its own copy, to read or change. What is done for every page reads `frozen` instead."""
        if self._spec is None:
            self._spec = self._frozen.thawed()
        return self._spec

    @property
    def frozen(self) -> FrozenSpec:
        """Its spec as it is now, shared with the other tasks that have the same."""
        return self._frozen if self._spec is None else specs.freeze(self._spec)

    def note_visited(self, count: int) -> None:
        if self._spec is None:
            self._frozen = self._frozen.with_visited(count)
        else:
            self._spec.visited = count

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

    def progress(self) -> Progress:
        return (
            self.state,
            self.reason,
            self.depth,
            self.rank,
            self.owner,
            self.due,
            self.status,
            self.records,
            self.partial,
            self._frozen.packed if self._spec is None else self._spec.SerializeToString(),
        )


def select(db: Connection, where: str, *parameters: Any) -> list[Task]:
    return list(map(Task.from_row, db.rows(f"{_SELECT} WHERE {where}", *parameters)))


def select_in(db: Connection, column: str, values: Sequence[Any]) -> list[Task]:
    return list(map(Task.from_row, db.rows_in(f"{_SELECT} WHERE {column} IN ?*", values)))


def _update_of(changed: bytes) -> str:
    """The start of a statement that sets the progress columns whose byte is not zero."""
    return f"UPDATE tasks SET {', '.join(compress(_ASSIGNMENTS, changed))}, version = version + 1"


class Tasks:
    """The tasks that one transaction has touched, one object each. Change them, then flush."""

    def __init__(self, db: Connection, run: int, ledger: v1.Ledger) -> None:
        self._db = db
        self._run = run
        self._ledger = ledger
        self.by_id: dict[int, Task] = {}
        # Only those that were created, or asked for by key.
        self.by_key: dict[bytes, Task] = {}
        self._last_id = schema.first_id(run) + ledger.tasks

    def _adopt(self, found: Iterable[Task]) -> list[Task]:
        return [self.by_id.setdefault(task.id, task) for task in found]

    def select(self, where: str, *parameters: Any) -> list[Task]:
        """Sees changes only up to the last flush."""
        return self._adopt(select(self._db, where, *parameters))

    def load_ids(self, ids: Iterable[int]) -> None:
        self._adopt(select_in(self._db, "id", list(set(ids).difference(self.by_id))))

    def load_keys(self, keys: Iterable[bytes]) -> None:
        for task in self._adopt(
            select_in(self._db, "key", list(set(keys).difference(self.by_key)))
        ):
            self.by_key[task.key] = task

    def refresh(self, known: Sequence[Task]) -> list[Task]:
        """Take tasks from an earlier transaction. Only those changed since are read again."""
        by_version = defaultdict(list)
        for task in known:
            by_version[task.version].append(task.id)
        for version, ids in by_version.items():
            rows = self._db.rows_in(f"{_SELECT} WHERE version <> ? AND id IN ?*", ids, version)
            self._adopt(map(Task.from_row, rows))
        return self._adopt(known)

    def create(self, key: bytes, host: str, url: str, spec: FrozenSpec) -> Task:
        self._last_id = number = self._last_id + 1
        task = self.by_id[number] = self.by_key[key] = Task(number, key, host, url, spec)
        return task

    def count_unkept(self, reason: v1.Reason.ValueType) -> None:
        """Account for a skipped URL that gets no row."""
        self._account({("", SKIPPED, reason, 0): 1})

    def flush(self) -> None:
        """Write the changes, bring the accounts up to date, and forget the tasks."""
        inserts, run = [], self._run
        alike: defaultdict[tuple[str, Progress | None, Progress], list[Task]] = defaultdict(list)
        for task in self.by_id.values():
            now = task.progress()
            alike[task.host, task.stored, now].append(task)
            if task.stored is None:
                own = (run, task.id, task.key, task.host, task.url, task.start, task.parent)
                inserts.append(own + now)
        moves: defaultdict[tuple[str, int, int, int], int] = defaultdict(int)
        changes: defaultdict[tuple[Progress, Progress], list[Task]] = defaultdict(list)
        for (host, before, now), tasks in alike.items():
            moves[host, now[0], now[1], now[2]] += len(tasks)
            if before:
                moves[host, before[0], before[1], before[2]] -= len(tasks)
                changes[before, now] += tasks
        self._db.insert(f"tasks (run, {_OWN}, {_PROGRESS})", inserts)
        self._update(changes)
        self._ledger.tasks = self._last_id - schema.first_id(run)
        self._account(moves)
        self.by_id, self.by_key = {}, {}

    def _update(self, changes: dict[tuple[Progress, Progress], list[Task]]) -> None:
        # By the columns that changed, and their new values.
        updates: defaultdict[tuple[bytes, Progress], list[int]] = defaultdict(list)
        placed = []
        for (before, now), tasks in changes.items():
            if before == now:
                continue
            changed = bytes(map(ne, before, now))
            ids = updates[changed, tuple(compress(now, changed))]
            for task in tasks:
                ids.append(task.id)
                task.stored, task.version = now, task.version + 1
            if before[2] != now[2]:
                placed += [(task.start, task.parent, task.id) for task in tasks]
        self._db.execute_many("UPDATE tasks SET start = ?, parent = ? WHERE id = ?", placed)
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
