"""Looks up what pages gave in the baseline, and judges them with that."""

import functools
from collections.abc import MutableSequence, Sequence

from fyke import v1
from fyke_coordinator.logic import empty_pages, expectations, suspects
from fyke_coordinator.logic.page_evidence import (
    PageEvidence,
    PageJudgement,
)
from fyke_coordinator.store import ledger, results, schema, tasks
from fyke_coordinator.store.tasks import Task
from fyke_coordinator.store.transaction import Transaction

# The ledger is written at every commit, so it keeps only so many digests of a kind.
_MAX_DIGESTS = 200


def _remember(known: MutableSequence[bytes], digests: Sequence[bytes]) -> None:
    for each in digests:
        if each not in known and len(known) < _MAX_DIGESTS:
            known.append(each)


class PageJudge:
    """Judges one transaction's pages against the baseline."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._histories: dict[int, v1.PageHistory] = {}

    def load(self, asked: Sequence[Task]) -> None:
        """Read these pages' histories. One that failed in the baseline has its own from before."""
        tx = self._tx
        if not (asked and tx.ledger.baseline):
            return
        by_key = {schema.key_prefix(tx.ledger.baseline) + task.page: task for task in asked}
        earlier = tasks.select_in(tx.db, "key", list(by_key))
        answered = [task for task in earlier if task.state == tasks.DONE]
        stored = results.load_intact(tx.db, [task.id for task in answered])
        for old in earlier:
            if old.spec.HasField("history"):
                self._histories[by_key.pop(old.key).id] = old.spec.history
            elif old.id in stored:
                self._histories[by_key.pop(old.key).id] = expectations.history_of(
                    old.spec.visits, stored[old.id].outcome, tx.policy.expectations
                )
        # The baseline did not reach these, and only kept their records.
        for key, spec in tx.db.rows_in(
            "SELECT key, spec FROM unanswered WHERE key IN ?*", [*by_key]
        ):
            self._histories[by_key[key].id] = v1.TaskSpec.FromString(spec).history

    def history(self, task: Task) -> v1.PageHistory:
        return self._histories.get(task.id) or v1.PageHistory()

    def judge(self, task: Task, outcome: v1.Outcome, first: int = 0) -> PageJudgement:
        """Judge an outcome that answers the task's visits from `first` on."""
        accounts, history = self._tx.ledger, self.history(task)
        same_tests = not (history.singles or history.lists) or self._same_tests
        page = PageEvidence(
            task.url, task.spec, task.spec.visits[first:], outcome, history, same_tests
        )
        known = self._baseline_endings if task.spec.paging else ()
        judgement = suspects.judge(page, self._tx.policy, known)
        _remember(accounts.list_endings, judgement.endings)
        if judgement.suspicion and judgement.mark:
            self.note_suspect(judgement.mark)
        return judgement

    def note_suspect(self, mark: bytes) -> None:
        """Doubtful pages with this mark will be suspect too."""
        _remember(self._tx.ledger.suspect_marks, [mark])

    def judge_list_end(self, task: Task, finding: str) -> PageJudgement:
        """Judge a `next` page that adds nothing to its list, as one that is not found."""
        page = PageEvidence(task.url, task.spec, (), v1.Outcome(status=404), v1.PageHistory())
        judgement = empty_pages.judge_next_page(page, finding, self._baseline_endings)
        _remember(self._tx.ledger.list_endings, judgement.endings)
        return judgement

    @functools.cached_property
    def _same_tests(self) -> bool:
        jobs = (self._tx.policy.job, ledger.job_of(self._tx.db, self._tx.ledger.baseline))
        return len(set(map(expectations.tests_digest, jobs))) == 1

    @functools.cached_property
    def _baseline_endings(self) -> set[bytes]:
        """Empty for a run that retries failures, which would only be excusing them."""
        accounts = self._tx.ledger
        if not accounts.baseline or accounts.retry_failed:
            return set()
        return set(ledger.read(self._tx.db, accounts.baseline).list_endings)
