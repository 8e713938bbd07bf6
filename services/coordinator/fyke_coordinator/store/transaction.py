"""One run, open for change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fyke import v1
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.seen_links import SeenLinks
from fyke_coordinator.logic.verdict import MAX_REDIRECTS
from fyke_coordinator.store import candidates, ledger, results
from fyke_coordinator.store.answers import TaskAnswer
from fyke_coordinator.store.frontier import CandidateRequest, Frontier
from fyke_coordinator.store.joins import Joins, nothing_from
from fyke_coordinator.store.records import Records
from fyke_coordinator.store.tasks import DONE, FAILED, SKIPPED, Task, Tasks, select


class Transaction:
    """A run's locked ledger, with its tasks, records, joins and frontier, ready to change."""

    def __init__(
        self,
        db: Connection,
        run: int,
        accounts: v1.Ledger,
        policy: Policy,
        seen: SeenLinks,
    ) -> None:
        self.db = db
        self.run = run
        self.ledger = accounts
        self.policy = policy
        self.seen = seen
        self.tasks = Tasks(db, run, accounts)
        self.records = Records(db, run, accounts, policy)
        self.joins = Joins(db, run, accounts, self.tasks, self.records)
        self.frontier = Frontier(db, run, accounts, policy, self.tasks)

    def candidates_of(self, answer: TaskAnswer) -> list[CandidateRequest]:
        """The answer's redirect or links."""
        task, extractions, spec = answer.task, answer.extractions, answer.task.frozen
        visits = spec.visits[answer.first : spec.visited]
        if answer.redirect:
            # Child visits may go where the others are refused, so they get their own candidate.
            groups = ([each for each in visits if each.child == child] for child in (True, False))
            return [
                candidates.of_redirect(answer.result, each, task, self.policy)
                for each in groups
                if each
            ]
        if spec.message.gone_check:
            return []
        found: list[CandidateRequest] = []
        for visit, extraction in zip(visits, extractions, strict=False):
            found += candidates.of_extraction(extraction, visit, task, self.policy, self.seen)
        if found and any(each.links for each in extractions):
            gave_records = any(each.records for each in extractions)
            for candidate in found:
                if candidate.spec.paging:
                    candidate.spec.after_records = gave_records
        return found

    def admit(self, found: Sequence[CandidateRequest]) -> None:
        """Admit the candidates, and pass each depth that falls on to the pages behind it."""
        while found:
            raised = self.frontier.admit(found)
            stored = results.load(self.db, [task.id for task in raised])
            answers = [TaskAnswer(task, stored[task.id]) for task in raised if task.id in stored]
            found = [
                candidate
                for answer in answers
                for candidate in self.candidates_of(answer) + self._children_of(answer)
            ]

    def _children_of(self, answer: TaskAnswer) -> list[CandidateRequest]:
        """The requests that were made for the answer's `from` fields and downloads."""
        spec = answer.task.frozen.message
        if spec.withheld or spec.gone_check or self.policy.job.listing:
            return []
        return [
            candidates.of_link(hole.link, answer.task, self.policy)
            for extraction in answer.extractions[: spec.visited]
            for record in (*extraction.records, extraction.value)
            for hole in record.holes
        ]

    def end(self, task: Task, state: int, reason: v1.Reason.ValueType, detail: str = "") -> None:
        """End a task that gave no page, and tell those that wait for it."""
        if reason == v1.REASON_MEDIA_TYPE and any(visit.child for visit in task.spec.visits):
            # A link to such a page is skipped, but a record needed this one.
            state = FAILED
        task.state, task.reason, task.owner = state, reason, 0
        task.spec.detail = detail
        if state == SKIPPED and task.spec.written and reason != v1.REASON_PAGE_LIMIT:
            self.ledger.lost_starts += 1
        for position in range(task.spec.visited, len(task.spec.visits)):
            if task.spec.visits[position].child:
                self.joins.provide(task, position, nothing_from(task))

    def flush(self) -> None:
        self.joins.settle()
        self.tasks.flush()
        self.records.flush()


@contextmanager
def changing(
    db: Connection, run: int, policy: Policy, seen: SeenLinks | None = None
) -> Iterator[Transaction]:
    with ledger.locked(db, run) as accounts:
        transaction = Transaction(db, run, accounts, policy, seen or SeenLinks())
        yield transaction
        transaction.flush()


def destination(db: Connection, run: int, task: Task, policy: Policy) -> Task | None:
    """The task that this one's redirects end at."""
    for _ in range(MAX_REDIRECTS + 1):
        result = results.load(db, [task.id]).get(task.id) if task.state == DONE else None
        if result is None or not result.outcome.redirect:
            return task
        candidate = candidates.of_redirect(result, (), task, policy)
        found = select(db, "key = ?", candidate.key(run))
        if not found:
            break
        task = found[0]
    return None
