"""Makes a group of outcomes durable: their records, links and done marks, together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fyke import v1
from fyke_coordinator.logic.verdict import MAX_REDIRECTS, Fate, Verdict
from fyke_coordinator.store import candidates, leasing, results
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.joins import RECORD, ChildValue, nothing_from
from fyke_coordinator.store.ledger import add_notice
from fyke_coordinator.store.tasks import DELAYED, DONE, FAILED, LEASED, PENDING, SKIPPED, Task
from fyke_coordinator.store.transaction import Transaction

_FIELD_ERRORS = (v1.FAILURE_KIND_CONVERSION, v1.FAILURE_KIND_ERROR)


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

    @property
    def size(self) -> int:
        return self.result.ByteSize() if self.result else 0


class Commit:
    """Applies one group of finished tasks to a transaction."""

    def __init__(self, transaction: Transaction, now: float) -> None:
        self._tx = transaction
        self._now = now
        self._counts: Counter[str] = Counter()
        self._routes: Counter[tuple[str, str, bool]] = Counter()
        self._candidates: list[CandidateRequest] = []
        self._redirects: list[tuple[Task, list[CandidateRequest]]] = []
        self._results: dict[int, v1.StoredResult] = {}
        self._listing = transaction.policy.job.listing

    def apply(self, group: Sequence[FinishedTask], owner: int) -> None:
        tx = self._tx
        tx.tasks.load_ids(finished.task.id for finished in group)
        # A lease that was taken away in the meantime counts for nothing.
        current = [
            (task, finished)
            for finished in group
            if (task := tx.tasks.by_id[finished.task.id]).state == LEASED and task.owner == owner
        ]
        revisited = results.load(tx.db, [task.id for task, _ in current if task.spec.visited])
        for task, finished in current:
            self._apply(task, finished)
        self._save_results(revisited)
        if tx.policy.job.archive and not tx.policy.replay:
            self._archive(current)
        tx.admit(self._candidates)
        for task, found in self._redirects:
            if not any(candidate.queued for candidate in found):
                leasing.refund(tx, task)
        self._save_counts()

    def _apply(self, task: Task, finished: FinishedTask) -> None:
        verdict, result = finished.verdict, finished.result
        if result is not None:
            outcome = result.outcome
            task.status = outcome.status
            if not (result.spared or result.not_modified):
                self._counts["bytes"] += outcome.body_bytes
            if not result.spared:
                self._routes[result.egress, outcome.proxy, verdict.fate is Fate.DONE] += 1
            if verdict.fate is Fate.DONE:
                self._done(task, finished, result)
                return
            task.spec.attempts.append(attempt_of(result, verdict))
            if verdict.fate is Fate.FAIL:
                task.spec.screenshot, task.spec.hints[:] = outcome.screenshot, outcome.hints
        if verdict.fate is Fate.RETRY:
            self._counts["retries"] += 1
            task.state, task.owner, task.due = DELAYED, 0, self._now + verdict.delay
            self._tx.ledger.next_due = min(self._tx.ledger.next_due or task.due, task.due)
        elif verdict.fate is Fate.FAIL:
            self._tx.end(task, FAILED, verdict.reason, verdict.detail)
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
        for position, extraction in enumerate(outcome.extractions, first):
            self._extracted(task, position, extraction, result)
        spec.visited = last
        result.comes_back = bool(outcome.redirect) and self._comes_back(task, result)
        found = self._tx.candidates_of(task, result, first)
        if outcome.redirect and not first:
            self._redirects.append((task, found))
        if (index := finished.index) is not None:
            entries = list(candidates.of_index(index, task, self._tx.policy))
            self._counts["invalid_links"] += len(index.pages) + len(index.sitemaps) - len(entries)
            found += entries
        self._candidates += found
        if not outcome.extractions:
            self._pass_on_children(task, range(first, last), result, found)
        # A visit that came while the page was in flight costs one more fetch.
        task.state = DONE
        if last < len(spec.visits):
            task.state, task.reason = PENDING, v1.REASON_UNSPECIFIED
        if not first:
            self._counts["redirected"] += bool(outcome.redirect)
            self._counts["unchanged"] += result.not_modified or result.spared
            self._counts["files"] += bool(outcome.saved_as)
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

    def _pass_on_children(
        self, task: Task, positions: range, result: v1.StoredResult, found: list[CandidateRequest]
    ) -> None:
        """Give a redirecting child its target's value, and a child that is not found none."""
        for position in positions:
            visit = task.spec.visits[position]
            if visit.child and result.outcome.redirect:
                forward = v1.Record(holes=[v1.Hole(link=v1.Link(visits=[visit]))])
                self._tx.joins.wait(task, position, forward, result.fetched_at, found[:1])
            elif visit.child:
                self._tx.joins.provide(task, position, nothing_from(task))

    def _extracted(
        self, task: Task, position: int, extraction: v1.Extraction, result: v1.StoredResult
    ) -> None:
        tx = self._tx
        if extraction.invalid_links or extraction.failures:
            self._counts["invalid_links"] += extraction.invalid_links
            self._counts["rejected"] += extraction.rejected
            errors = (each.count for each in extraction.failures if each.kind in _FIELD_ERRORS)
            self._counts["field_errors"] += sum(errors)
            for failure in extraction.failures:
                if failure.field == "(next)" and failure.kind == v1.FAILURE_KIND_ERROR:
                    _note_cut_list(tx.ledger, task.url, failure.detail)
        if self._listing:
            for url in extraction.urls.split() if self._listing == v1.LISTING_LINKS else ():
                tx.records.add_line("links", {"from": task.url, "url": url})
            return
        for record in extraction.records:
            if record.holes:
                self._wait(task, RECORD, record, result)
            else:
                tx.records.add(record, task, result.fetched_at)
        if task.spec.visits[position].child:
            if extraction.value.holes:
                self._wait(task, position, extraction.value, result)
            else:
                tx.joins.provide(task, position, ChildValue(extraction.value.json))

    def _wait(self, task: Task, visit: int, record: v1.Record, result: v1.StoredResult) -> None:
        children = [candidates.of_link(hole.link, task, self._tx.policy) for hole in record.holes]
        self._candidates += children
        self._tx.joins.wait(task, visit, record, result.fetched_at, children)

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
        earlier = results.archived(self._tx.db, self._tx.ledger.baseline, kept)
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


def attempt_of(result: v1.StoredResult, verdict: Verdict | None = None) -> v1.Attempt:
    attempt = v1.Attempt(
        status=304 if result.not_modified else result.outcome.status,
        egress=result.egress,
        proxy=result.outcome.proxy,
    )
    attempt.at.FromMilliseconds(int(result.fetched_at * 1000))
    if verdict:
        attempt.problem.reason, attempt.problem.detail = verdict.reason, verdict.detail
    return attempt


def _note_cut_list(ledger: v1.Ledger, url: str, cause: str) -> None:
    """Name the first list whose paging failed. More would crowd out the run's other notices."""
    opening = "a list ends early at "
    if not any(notice.startswith(opening) for notice in ledger.run.notices):
        add_notice(ledger, f"{opening}{url}: {cause}")
