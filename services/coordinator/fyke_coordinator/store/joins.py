"""Records that wait for other pages.

A waiter is a record, or a child visit's value, with holes. An edge ties each hole to a child
visit. A child's value is kept once it is whole, for later parents.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from fyke import v1
from fyke.model import exact_json, records
from fyke.model.labels import reason_name
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic import child_values, identity
from fyke_coordinator.store import incidents, schema
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.records import Records
from fyke_coordinator.store.tasks import DONE, FAILED, SKIPPED, Task, Tasks

# A waiter's visit when it is a record of its own.
RECORD = -1
_SWEEP_ROWS = 2000
_VALUE_COLUMNS = "id, visit, json, problem, partial, tail, tail_visit"

# A task's id and the position of one of its visits.
Child = tuple[int, int]


class ChildValue(NamedTuple):
    """What a child page gave to the records that wait for it."""

    # Empty: the child gave nothing.
    json: bytes = b""
    # Why, as a serialized Problem.
    problem: bytes = b""
    # A page failed on the way, so what is missing may yet be there.
    partial: int = 0
    # The child whose value is appended to this one. A long series of pages is so stored once.
    tail: int = 0
    tail_visit: int = 0


@dataclass(slots=True)
class WaitingRecord:
    """A record, or a child's value, that lacks values from other pages."""

    task: int
    visit: int
    fetched_at: float
    record: v1.Record
    # One for each hole.
    children: list[Child]


def nothing_from(task: Task) -> ChildValue:
    """The value that a child gives its parents when it has ended without a page."""
    partial = task.state == FAILED or task.reason == v1.REASON_PAGE_LIMIT
    reason = reason_name(task.reason)
    problem = v1.Problem(reason=task.reason, detail=f"{task.url}: {task.spec.detail or reason}")
    return ChildValue(b"", problem.SerializeToString(), int(partial))


def values_of(db: Connection, children: list[Child]) -> dict[Child, ChildValue]:
    sql = f"SELECT {_VALUE_COLUMNS} FROM child_values WHERE id IN ?*"
    rows = db.rows_in(sql, list({task for task, _ in children}))
    return {(task, visit): ChildValue(*value) for task, visit, *value in rows}


def whole_value(db: Connection, value: ChildValue) -> Any:
    found = exact_json.loads(value.json or b"null")
    while value.tail:
        tail = (value.tail, value.tail_visit)
        value = values_of(db, [tail])[tail]
        found = child_values.appended(found, exact_json.loads(value.json or b"null"))
    return found


class Joins:
    """Stores the records that wait for child pages, and completes them as the values come."""

    def __init__(
        self, db: Connection, run: int, ledger: v1.Ledger, tasks: Tasks, output: Records
    ) -> None:
        self._db = db
        self._run = run
        self._ledger = ledger
        self._tasks = tasks
        self._output = output
        self._new: list[tuple[WaitingRecord, list[CandidateRequest]]] = []
        self._provided: dict[Child, ChildValue] = {}

    def wait(
        self,
        task: Task,
        visit: int,
        record: v1.Record,
        fetched_at: float,
        candidates: list[CandidateRequest],
    ) -> None:
        """Hold a record until its holes are filled. Admit `candidates` before `settle`."""
        self._new.append((WaitingRecord(task.id, visit, fetched_at, record, []), candidates))

    def provide(self, task: Task, visit: int, value: ChildValue) -> None:
        self._provided.setdefault((task.id, visit), value)

    def settle(self) -> None:
        """Store the new waiters, and complete all those whose children have now given values."""
        ready = self._register() if self._new else []
        while ready or self._provided:
            self._complete(ready)
            ready = self._release()

    def _register(self) -> list[WaitingRecord]:
        for waiter, candidates in self._new:
            for hole, candidate in zip(waiter.record.holes, candidates, strict=True):
                waiter.children.append(self._child_of(hole, candidate))
        waiters, self._new = [waiter for waiter, _ in self._new], []
        known = values_of(self._db, [child for waiter in waiters for child in waiter.children])
        ready, rows, edges = [], [], []
        for waiter in waiters:
            self._ledger.run.counts.waiting += waiter.visit == RECORD
            unknown = sum(child not in known for child in waiter.children)
            if not unknown:
                ready.append(waiter)
                continue
            self._ledger.waiters += 1
            number = schema.first_id(self._run) + self._ledger.waiters
            record = waiter.record.SerializeToString()
            rows.append((number, waiter.task, waiter.visit, unknown, waiter.fetched_at, record))
            edges += [(number, hole, *child) for hole, child in enumerate(waiter.children)]
        self._db.insert("waiters (id, task, visit, open, fetched_at, record)", rows)
        self._db.insert("edges (id, hole, child, visit)", edges)
        return ready

    def _child_of(self, hole: v1.Hole, candidate: CandidateRequest) -> Child:
        task = candidate.task
        if task is None:
            raise AssertionError("admission keeps every child")
        visit = identity.position_of(hole.link.visits[0], task.spec)
        # A refused visit is not added to its task; all such share one position.
        visit = -1 if visit is None else visit
        if visit < 0 or (task.state in (FAILED, SKIPPED) and visit >= task.spec.visited):
            self.provide(task, visit, nothing_from(task))
        return task.id, visit

    def _release(self) -> list[WaitingRecord]:
        """Store the values that were provided; give the waiters that lacked only those."""
        known = values_of(self._db, list(self._provided))
        new = {child: value for child, value in self._provided.items() if child not in known}
        self._provided = {}
        self._db.insert(
            f"child_values ({_VALUE_COLUMNS})",
            [(*child, *value) for child, value in new.items()],
        )
        sql = "SELECT id, child, visit FROM edges WHERE child IN ?*"
        edges = self._db.rows_in(sql, list({task for task, _ in new}))
        closed = Counter(waiter for waiter, task, visit in edges if (task, visit) in new)
        counts = self._db.rows_in("SELECT id, open FROM waiters WHERE id IN ?*", list(closed))
        self._db.execute_many(
            "UPDATE waiters SET open = ? WHERE id = ?",
            [(count - closed[each], each) for each, count in counts if count > closed[each]],
        )
        whole = [each for each, count in counts if count <= closed[each]]
        rows = self._db.take("waiters", "id, task, visit, fetched_at, record", whole)
        waiters = {
            number: WaitingRecord(task, visit, fetched_at, v1.Record.FromString(record), [])
            for number, task, visit, fetched_at, record in sorted(rows)
        }
        rows = self._db.take("edges", "id, hole, child, visit", whole)
        for number, _, task, visit in sorted(rows):
            waiters[number].children.append((task, visit))
        return list(waiters.values())

    def _complete(self, waiters: list[WaitingRecord]) -> None:
        values = values_of(self._db, [child for waiter in waiters for child in waiter.children])
        self._tasks.load_ids(waiter.task for waiter in waiters)
        failures: list[tuple[int, bytes]] = []
        for waiter in waiters:
            record, task = waiter.record, self._tasks.by_id[waiter.task]
            given = [values[child] for child in waiter.children]
            whole, rejected = exact_json.loads(record.json or b"null"), False
            tail = (0, 0)
            for hole, child, value in zip(record.holes, waiter.children, given, strict=True):
                if waiter.visit != RECORD and hole.fill == v1.FILL_APPEND and hole.path == b"[]":
                    tail, found = child, None
                else:
                    found = whole_value(self._db, value)
                if found is not None:
                    whole = child_values.fill(whole, hole, found)
                rejects = hole.required and child_values.is_nothing(found)
                rejected |= rejects
                if hole.field and (rejects or _is_failure(hole, value)):
                    failures.append((task.id, _failure(record, hole, value, rejects)))
            pairs = zip(record.holes, given, strict=True)
            failed = [hole for hole, value in pairs if value.partial]
            partial = bool(failed)
            if waiter.visit == RECORD:
                self._finish(record, whole, task, waiter.fetched_at, failed, rejected)
                continue
            problem = next((value.problem for value in given if value.problem), b"")
            if not rejected and whole is not None:
                for name in record.hidden:
                    whole.pop(name, None)
            json = b"" if rejected or whole is None else orjson.dumps(whole)
            self.provide(
                task,
                waiter.visit,
                ChildValue(json, problem, int(partial), *((0, 0) if rejected else tail)),
            )
        self._db.insert("join_failures (id, failure)", failures)

    def _finish(
        self,
        record: v1.Record,
        values: dict[str, Any],
        task: Task,
        fetched_at: float,
        failed: list[v1.Hole],
        rejected: bool,
    ) -> None:
        counts = self._ledger.run.counts
        counts.waiting -= 1
        task.partial |= bool(failed)
        self._ledger.partial_records += bool(failed)
        if rejected:
            counts.rejected += 1
            incidents.note(self._db, task.id, v1.URL_INCIDENT_REJECTED)
        else:
            records.seal(record, values, record.key_paths, record.hidden)
            self._output.add(record, task, fetched_at, failed)

    def sweep(self) -> bool:
        """With no task left to run, end some waits. False once there are none."""
        ids = (schema.first_id(self._run), schema.first_id(self._run + 1))
        # First the children that were never fetched. What then remains waits in a redirect loop.
        for condition in (f"t.state <> {DONE}", "t.status >= 300", "t.id > 0"):
            edges = self._db.rows(
                "SELECT e.child, e.visit FROM edges e JOIN tasks t ON t.id = e.child"
                f" WHERE e.id > ? AND e.id < ? AND {condition} AND NOT EXISTS"
                " (SELECT 1 FROM child_values v WHERE v.id = e.child AND v.visit = e.visit)"
                f" LIMIT {_SWEEP_ROWS}",
                *ids,
            )
            if edges:
                break
        self._tasks.load_ids(child for child, _ in edges)
        for child, visit in edges:
            task = self._tasks.by_id[child]
            loop = v1.Problem(reason=v1.REASON_TOO_MANY_REDIRECTS, detail=f"{task.url}: a loop")
            looped = ChildValue(b"", loop.SerializeToString(), 1)
            self.provide(task, visit, looped if task.state == DONE else nothing_from(task))
        self.settle()
        return bool(edges)


def _is_failure(hole: v1.Hole, value: ChildValue) -> bool:
    """Whether the child failed. A next page that is not found is only a counter's end."""
    reason = v1.Problem.FromString(value.problem).reason
    return bool(reason) and not (hole.link.paging and reason == v1.REASON_NOT_FOUND)


def _failure(record: v1.Record, hole: v1.Hole, value: ChildValue, rejects: bool) -> bytes:
    return v1.Failure(
        kind=v1.FAILURE_KIND_REQUIRED if rejects else v1.FAILURE_KIND_CHILD,
        rule=f"#{record.rule + 1}",
        table=record.table,
        field=hole.field,
        step="from",
        detail=v1.Problem.FromString(value.problem).detail or f"{hole.link.request.url}: empty",
        count=1,
    ).SerializeToString()
