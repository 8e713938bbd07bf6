"""Makes a group of outcomes durable: their records, links and done marks, together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fyke import v1
from fyke_coordinator.logic import suspects
from fyke_coordinator.logic import verdict as verdicts
from fyke_coordinator.logic.verdict import MAX_REDIRECTS, Fate, Verdict
from fyke_coordinator.store import candidates, doubts, failing, incidents, intake, leasing, results
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.page_history import PageJudge
from fyke_coordinator.store.tasks import DONE, LEASED, PENDING, SKIPPED, Task
from fyke_coordinator.store.transaction import Transaction


@dataclass(slots=True)
class FinishedTask:
    """A leased task that has come back."""

    # As it was when leased.
    task: Task
    verdict: Verdict
    # None if no request was made, and there is no earlier result to keep.
    result: v1.StoredResult | None = None
    jar: str = ""
    cookies: Sequence[v1.Cookie] = ()
    warc: bytes = b""
    index: v1.ReadIndexResponse | None = None
    # Its page is known to give what it gave in an earlier run.
    as_before: bool = False

    @property
    def may_have_changed(self) -> bool:
        return not (self.as_before or self.task.spec.kind or (self.result and self.result.spared))

    @property
    def size(self) -> int:
        return self.result.ByteSize() if self.result else 0


class Commit:
    """Applies one group of finished tasks to a transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self._tx = transaction
        self._counts: Counter[str] = Counter()
        self._routes: Counter[tuple[str, str, bool]] = Counter()
        self._candidates: list[CandidateRequest] = []
        self._redirects: list[tuple[Task, list[CandidateRequest]]] = []
        self._results: dict[int, v1.StoredResult] = {}
        self._judge = PageJudge(transaction)
        self._doubtful: list[int] = []
        self._unchanged: list[int] = []

    def apply(self, group: Sequence[FinishedTask], owner: int) -> None:
        tx = self._tx
        tx.tasks.load_ids(finished.task.id for finished in group)
        # A lease that was taken away in the meantime counts for nothing.
        current = [
            (task, finished)
            for finished in group
            if (task := tx.tasks.by_id[finished.task.id]).state == LEASED and task.owner == owner
        ]
        # A host's pages share most of their links, which are found faster one after the other.
        current.sort(key=lambda pair: pair[0].host)
        revisited = results.load(tx.db, [task.id for task, _ in current if task.spec.visited])
        self._judge_pages(current)
        for task, finished in current:
            self._apply(task, finished)
        doubts.add(tx.db, self._doubtful)
        incidents.note_all(tx.db, self._unchanged, v1.URL_INCIDENT_UNCHANGED)
        self._save_results(revisited)
        if tx.policy.job.archive and not tx.policy.replay:
            self._archive(current)
        tx.admit(self._candidates)
        for task, found in self._redirects:
            if not any(candidate.queued for candidate in found):
                leasing.refund(tx, task)
        self._save_counts()

    def _judge_pages(self, group: list[tuple[Task, FinishedTask]]) -> None:
        """Turn the verdicts on suspect pages into failures, and withhold the doubtful ones."""
        policy = self._tx.policy
        if policy.job.listing:
            return
        # A page that fills every field may yet be another page than it was.
        compares, headings = self._tx.ledger.baseline, policy.expectations.headings
        judged = [
            (task, each, each.result.outcome)
            for task, each in group
            if each.result
            and each.verdict.fate is Fate.DONE
            and (
                suspects.needs_judging(task.spec, each.result.outcome)
                or (compares and (headings or task.spec.paging) and each.may_have_changed)
            )
        ]
        failed = [task for task, each in group if each.verdict.fate in (Fate.FAIL, Fate.RETRY)]
        self._judge.load([*failed, *(task for task, _, _ in judged)])
        for task, finished, outcome in judged:
            spec = task.spec
            judgement = self._judge.judge(task, outcome, spec.visited)
            if judgement.suspicion:
                finished.verdict = verdicts.on_suspicion(judgement.suspicion, spec, policy.attempts)
            elif judgement.doubtful and not spec.visited:
                spec.withheld = True
                self._doubtful.append(task.id)

    def _apply(self, task: Task, finished: FinishedTask) -> None:
        verdict, result = finished.verdict, finished.result
        if result is not None:
            outcome = result.outcome
            task.status = outcome.status
            if not result.spared:
                self._counts["bytes"] += 0 if result.not_modified else outcome.body_bytes
                self._routes[result.egress, outcome.proxy, verdict.fate is Fate.DONE] += 1
            if verdict.fate is Fate.DONE:
                self._done(task, finished, result)
                return
            task.spec.attempts.append(failing.attempt_of(result, verdict))
            if verdict.fate is Fate.FAIL:
                task.spec.screenshot, task.spec.hints[:] = outcome.screenshot, outcome.hints
        if verdict.fate in (Fate.RETRY, Fate.FAIL):
            ended = failing.retry_or_fail(self._tx, task, verdict, self._judge.history(task))
            if ended and result and verdict.reason == v1.REASON_SUSPECT and not task.spec.visited:
                # It explains the failure, and is never used again.
                self._results[task.id] = result
        else:
            if not task.spec.visited:
                leasing.refund(self._tx, task)
            self._tx.end(task, SKIPPED, verdict.reason, verdict.detail)

    def _done(self, task: Task, finished: FinishedTask, result: v1.StoredResult) -> None:
        spec, outcome = task.spec, result.outcome
        first, last = spec.visited, len(finished.task.spec.visits)
        task.owner, task.reason = 0, finished.verdict.reason
        if task.reason:
            spec.detail = finished.verdict.detail
        spec.visited = last
        result.comes_back = bool(outcome.redirect) and self._comes_back(task, result)
        found = self._tx.candidates_of(task, result, first)
        if outcome.redirect and not first:
            self._redirects.append((task, list(found)))
        if (index := finished.index) is not None:
            entries = list(candidates.of_index(index, task, self._tx.policy))
            self._counts["invalid_links"] += len(index.pages) + len(index.sitemaps) - len(entries)
            found += entries
        if not spec.withheld:
            intake.take(self._tx, task, result, first, found)
        self._candidates += found
        # A visit that came while the page was in flight costs one more fetch.
        task.state = DONE
        if last < len(spec.visits):
            task.state, task.reason = PENDING, v1.REASON_UNSPECIFIED
        if not first:
            if outcome.redirect:
                self._counts["redirected"] += 1
            if result.not_modified or result.spared:
                self._counts["unchanged"] += 1
                self._unchanged.append(task.id)
            if outcome.saved_as:
                self._counts["files"] += 1
        self._results[task.id] = result

    def _comes_back(self, task: Task, result: v1.StoredResult) -> bool:
        """Whether the redirect closes a loop through tasks that were found in other ways."""
        tx, hop = self._tx, task
        result.comes_back = False
        for _ in range(MAX_REDIRECTS):
            key = candidates.of_redirect(result, (), hop, tx.policy).key(tx.run)
            tx.tasks.load_keys([key])
            target = tx.tasks.by_key.get(key)
            if target is task or target is None or target.state != DONE:
                return target is task
            known = self._results.get(target.id) or results.load(tx.db, [target.id]).get(target.id)
            if known is None or not known.outcome.redirect:
                break
            hop, result = target, known
        return False

    def _save_results(self, revisited: dict[int, v1.StoredResult]) -> None:
        replaced = [task for task in revisited if task in self._results]
        for task in replaced:
            earlier, later = revisited[task], self._results[task]
            visited = self._tx.tasks.by_id[task].spec.visited
            earlier.outcome.extractions.extend(later.outcome.extractions)
            if len(earlier.outcome.extractions) not in (0, visited):
                # The two fetches disagree on whether there is a page: no later run may keep this.
                earlier.rules = b""
            self._results[task] = earlier
        results.save(self._tx.db, self._results, replaced)

    def _archive(self, group: list[tuple[Task, FinishedTask]]) -> None:
        kept = [task for task, each in group if each.result and not each.warc]
        kept = [task for task in kept if task.id in self._results]
        earlier = results.archived(self._tx.db, results.kept_from(self._tx.ledger), kept)
        pages = {
            task.key: (task.url, warc)
            for task, finished in group
            if (warc := finished.warc or earlier.get(task.id))
        }
        results.save_pages(self._tx.db, pages)

    def _save_counts(self) -> None:
        ledger = self._tx.ledger
        for name, change in self._counts.items():
            setattr(ledger.run.counts, name, getattr(ledger.run.counts, name) + change)
        for (egress, proxy, succeeded), count in self._routes.items():
            totals = ledger.route_successes if succeeded else ledger.route_failures
            if egress:
                totals[f"egress {egress}"] += count
            if proxy:
                totals[f"proxy {proxy}"] += count
