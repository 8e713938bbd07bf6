"""Makes a group of outcomes durable: their records, links and done marks, together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fyke import v1
from fyke_coordinator.logic import suspects
from fyke_coordinator.logic import verdict as verdicts
from fyke_coordinator.logic.verdict import MAX_REDIRECTS, Fate, Verdict
from fyke_coordinator.store import candidates, doubts, failing, incidents, intake, leasing, results
from fyke_coordinator.store.answers import TaskAnswer
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.page_history import PageJudge
from fyke_coordinator.store.tasks import DONE, LEASED, PENDING, SKIPPED, Task
from fyke_coordinator.store.transaction import Transaction

_DONE = Fate.DONE


@dataclass(slots=True)
class FinishedTask:
    """A leased task that has come back."""

    # As it was when leased. The commit changes it.
    task: Task
    verdict: Verdict
    # A StoredResult. Empty if no request was made, and there is no earlier result to keep.
    serialized: bytes = b""
    egress: str = ""
    jar: str = ""
    cookies: Sequence[v1.Cookie] = ()
    warc: bytes = b""
    # Its page is known to give what it gave in an earlier run.
    as_before: bool = False
    index: v1.ReadIndexResponse | None = None

    def result(self) -> v1.StoredResult | None:
        return v1.StoredResult.FromString(self.serialized) if self.serialized else None


def _answer(task: Task, finished: FinishedTask) -> TaskAnswer | None:
    result = finished.result()
    return TaskAnswer(task, result, task.frozen.visited) if result else None


class Commit:
    """Applies one group of finished tasks to a transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self._tx = transaction
        self._counts: defaultdict[str, int] = defaultdict(int)
        self._routes: defaultdict[tuple[str, str, bool], int] = defaultdict(int)
        self._candidates: list[CandidateRequest] = []
        self._redirects: list[tuple[Task, list[CandidateRequest]]] = []
        # The results to store, serialized, and the tasks whose earlier result they add to.
        self._results: dict[int, bytes] = {}
        self._revisited: list[int] = []
        self._judge = PageJudge(transaction)
        self._listing = transaction.policy.job.listing
        self._compares = transaction.ledger.baseline
        self._doubtful: list[int] = []
        self._unchanged: list[int] = []

    def apply(self, group: Sequence[FinishedTask], owner: int) -> None:
        tx = self._tx
        now = tx.tasks.refresh([finished.task for finished in group])
        # A lease that was taken away in the meantime counts for nothing.
        current = [
            (task, finished)
            for task, finished in zip(now, group, strict=True)
            if task.state == LEASED and task.owner == owner
        ]
        # A host's pages share most of their links, which are found faster one after the other.
        current.sort(key=lambda pair: pair[0].host)
        if self._compares:
            self._judge.load([task for task, each in current if self._needs_history(task, each)])
        for task, finished in current:
            answer = _answer(task, finished)
            if answer and self._is_judged(answer, finished):
                self._judge_page(task, finished, answer.outcome)
            self._apply(task, finished, answer)
        doubts.add(tx.db, self._doubtful)
        incidents.note_all(tx.db, self._unchanged, v1.URL_INCIDENT_UNCHANGED)
        self._save_results()
        if tx.policy.job.archive and not tx.policy.replay:
            self._archive(current)
        tx.admit(self._candidates)
        for task, found in self._redirects:
            if not any(candidate.queued for candidate in found):
                leasing.refund(tx, task)
        self._save_counts()

    def _needs_history(self, task: Task, finished: FinishedTask) -> bool:
        if finished.verdict.fate in (Fate.FAIL, Fate.RETRY):
            return not self._listing
        answer = _answer(task, finished)
        return answer is not None and self._is_judged(answer, finished)

    def _is_judged(self, answer: TaskAnswer, finished: FinishedTask) -> bool:
        if self._listing or finished.verdict.fate is not _DONE:
            return False
        spec = answer.task.frozen.message
        if suspects.needs_judging(spec, answer.extractions, answer.redirect):
            return True
        # A page that fills every field may yet be another page than it was.
        compared = self._compares and (self._tx.policy.expectations.headings or spec.paging)
        return bool(compared) and not (finished.as_before or spec.kind or answer.result.spared)

    def _judge_page(self, task: Task, finished: FinishedTask, outcome: v1.Outcome) -> None:
        """Turn the verdict on a suspect page into a failure, and withhold a doubtful one."""
        spec, attempts = task.spec, self._tx.policy.attempts
        judgement = self._judge.judge(task, outcome, spec.visited)
        if judgement.suspicion:
            finished.verdict = verdicts.on_suspicion(judgement.suspicion, spec, attempts)
        elif judgement.doubtful and not spec.visited:
            spec.withheld = True
            self._doubtful.append(task.id)

    def _apply(self, task: Task, finished: FinishedTask, answer: TaskAnswer | None) -> None:
        verdict = finished.verdict
        if answer:
            result, outcome, done = answer.result, answer.outcome, verdict.fate is _DONE
            task.status = outcome.status
            if not result.spared:
                self._counts["bytes"] += 0 if result.not_modified else outcome.body_bytes
                self._routes[finished.egress, outcome.proxy, done] += 1
            if done:
                self._done(answer, finished)
                return
            task.spec.attempts.append(failing.attempt_of(result, verdict))
            if verdict.fate is Fate.FAIL:
                task.spec.screenshot, task.spec.hints[:] = outcome.screenshot, outcome.hints
        if verdict.fate in (Fate.RETRY, Fate.FAIL):
            ended = failing.retry_or_fail(self._tx, task, verdict, self._judge.history(task))
            if ended and answer and verdict.reason == v1.REASON_SUSPECT and not task.spec.visited:
                # It explains the failure, and is never used again.
                self._results[task.id] = finished.serialized
        else:
            if not task.spec.visited:
                leasing.refund(self._tx, task)
            self._tx.end(task, SKIPPED, verdict.reason, verdict.detail)

    def _done(self, answer: TaskAnswer, finished: FinishedTask) -> None:
        task, result, first, serialized = (
            answer.task,
            answer.result,
            answer.first,
            finished.serialized,
        )
        spec, last = task.frozen, len(finished.task.frozen.visits)
        task.owner, task.reason = 0, finished.verdict.reason
        if task.reason:
            task.spec.detail = finished.verdict.detail
        task.note_visited(last)
        if answer.redirect:
            result.comes_back = self._comes_back(task, result)
            serialized = result.SerializeToString()
        found = self._tx.candidates_of(answer)
        if answer.redirect and not first:
            self._redirects.append((task, list(found)))
            self._counts["redirected"] += 1
        if (index := finished.index) is not None:
            found += self._entries(task, index)
        if not spec.message.withheld:
            intake.take(self._tx, answer, found)
        self._candidates += found
        # A visit that came while the page was in flight costs one more fetch.
        task.state = DONE
        if last < len(spec.visits):
            task.state, task.reason = PENDING, v1.REASON_UNSPECIFIED
        if first:
            self._revisited.append(task.id)
        else:
            if result.not_modified or result.spared:
                self._counts["unchanged"] += 1
                self._unchanged.append(task.id)
            if answer.outcome.saved_as:
                self._counts["files"] += 1
        self._results[task.id] = serialized

    def _entries(self, task: Task, index: v1.ReadIndexResponse) -> list[CandidateRequest]:
        entries = list(candidates.of_index(index, task, self._tx.policy))
        self._counts["invalid_links"] += len(index.pages) + len(index.sitemaps) - len(entries)
        return entries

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
            known = self._result_of(target)
            if known is None or not known.outcome.redirect:
                break
            hop, result = target, known
        return False

    def _result_of(self, task: Task) -> v1.StoredResult | None:
        if task.id in self._results:
            return v1.StoredResult.FromString(self._results[task.id])
        return results.load(self._tx.db, [task.id]).get(task.id)

    def _save_results(self) -> None:
        revisited = results.load(self._tx.db, self._revisited)
        for task, earlier in revisited.items():
            later = v1.StoredResult.FromString(self._results[task])
            visited = self._tx.tasks.by_id[task].spec.visited
            earlier.outcome.extractions.extend(later.outcome.extractions)
            if len(earlier.outcome.extractions) not in (0, visited):
                # The two fetches disagree on whether there is a page: no later run may keep this.
                earlier.rules = b""
            self._results[task] = earlier.SerializeToString()
        results.save(self._tx.db, self._tx.run, self._results, list(revisited))

    def _archive(self, group: list[tuple[Task, FinishedTask]]) -> None:
        kept = [task for task, each in group if each.serialized and not each.warc]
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
