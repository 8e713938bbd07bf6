"""The phase that judges doubtful pages. It reads only stored state, so order does not matter."""

import re
from collections.abc import Iterator

from fyke import v1
from fyke.model.records import lacks_most
from fyke_coordinator.logic import empty_pages, suspects, verdict
from fyke_coordinator.logic.expectations import gave_something
from fyke_coordinator.logic.identity import digest
from fyke_coordinator.logic.page_evidence import (
    GOOD,
    PageJudgement,
    signs_of,
    with_cause,
)
from fyke_coordinator.store import (
    candidates,
    doubts,
    failing,
    incidents,
    intake,
    results,
    schema,
    tasks,
)
from fyke_coordinator.store.answers import TaskAnswer
from fyke_coordinator.store.doubts import Doubt
from fyke_coordinator.store.page_history import PageJudge
from fyke_coordinator.store.tasks import DONE, FAILED, SKIPPED, Task
from fyke_coordinator.store.transaction import Transaction, destination

# How far past an empty page the baseline's list is followed, to see whether it goes on.
_GAP_PAGES = 5
# How far back a list is followed, to find its first page.
_LIST_PAGES = 1000


def judge_some(tx: Transaction) -> bool:
    """Take some doubtful pages a stage further. False when all are settled."""
    for stage, work in (
        (doubts.NEW, _examine),
        (doubts.GROUPED, _judge_together),
        (doubts.LASTING, _end_lasting),
    ):
        if rows := doubts.some_at(tx.db, tx.run, stage):
            tx.tasks.load_ids(row.task for row in rows)
            doubts.save(tx.db, work(_Batch(tx, rows), rows))
            tx.flush()
            return True
    return False


class _Batch:
    """Some doubtful tasks, with their results and histories."""

    def __init__(self, tx: Transaction, rows: list[Doubt]) -> None:
        self.tx = tx
        self.results = results.load(tx.db, [row.task for row in rows])
        self.judge = PageJudge(tx)
        self.judge.load([tx.tasks.by_id[row.task] for row in rows])

    def answered(self, rows: list[Doubt]) -> Iterator[tuple[Doubt, Task]]:
        """The rows with their tasks, less those that wait to be fetched again.

        Releasing one page may bring a new visit to another, which is judged when that is done.
        """
        for row in rows:
            task = self.tx.tasks.by_id[row.task]
            if task.state not in tasks.OPEN:
                yield row, task

    def release(self, task: Task) -> None:
        """Take the records of a page that has turned out good."""
        if task.spec.withheld:
            task.spec.withheld, answer = False, TaskAnswer(task, self.results[task.id])
            found = self.tx.candidates_of(answer) if answer.redirect else []
            intake.take(self.tx, answer, found)
            self.tx.admit(found)

    def reject(self, task: Task, suspicion: str) -> None:
        """Undo a suspect page's answer, and try it again or give it up."""
        tx, result, counts = self.tx, self.results[task.id], self.tx.ledger.run.counts
        judged = verdict.on_suspicion(suspicion, task.spec, tx.policy.attempts)
        task.spec.visited, task.spec.withheld, task.reason = 0, False, v1.REASON_UNSPECIFIED
        task.spec.attempts.append(failing.attempt_of(result, judged))
        counts.redirected -= bool(result.outcome.redirect)
        if result.not_modified or result.spared:
            counts.unchanged -= 1
            incidents.forget(tx.db, task.id, v1.URL_INCIDENT_UNCHANGED)
        if not failing.retry_or_fail(tx, task, judged, self.judge.history(task)):
            results.save(tx.db, tx.run, {}, [task.id])


def _examine(batch: _Batch, rows: list[Doubt]) -> list[Doubt]:
    """Settle the pages that can be judged alone, and give the others their marks."""
    tx, examined = batch.tx, []
    for row, task in batch.answered(rows):
        if task.state != DONE or task.records:
            examined.append(row._replace(stage=doubts.SETTLED))
            continue
        outcome = batch.results[task.id].outcome
        judgement = batch.judge.judge(task, outcome)
        marks = {judgement.mark, judgement.text_mark}
        if judgement.doubtful and not marks.isdisjoint(tx.ledger.suspect_marks):
            finding = "it has the same text as a page that lacks its record"
            judgement = PageJudgement(with_cause(finding, signs_of(outcome)))
        elif judgement.doubtful and outcome.redirect:
            judgement = _judge_by_destination(batch, task, judgement)
        elif judgement.may_repeat:
            judgement = _judge_repeat(batch, task)
        if judgement.may_be_a_gap:
            goes_on = _list_goes_on(batch, task)
            if goes_on is None:
                continue
            finding = "it lacks the list, which goes on after it"
            judgement = PageJudgement(finding if goes_on else "")
        if judgement.doubtful:
            for name in () if row.suspect_mark else judgement.emptied:
                tx.ledger.emptied_pages[name] += 1
            examined.append(
                row._replace(
                    stage=doubts.GROUPED,
                    mark=judgement.mark,
                    emptied="\n".join(judgement.emptied),
                    old_heading=judgement.old_heading,
                    names_itself=int(signs_of(outcome).names_itself),
                )
            )
            continue
        if judgement.suspicion:
            batch.reject(task, judgement.suspicion)
        else:
            batch.release(task)
        examined.append(row._replace(stage=_stage_after(task)))
    return examined


def _stage_after(task: Task) -> int:
    lasting = task.spec.history.suspect_runs >= suspects.RUNS_UNTIL_GONE
    return doubts.LASTING if lasting else doubts.SETTLED


def _judge_by_destination(batch: _Batch, task: Task, doubt: PageJudgement) -> PageJudgement:
    """A redirect stays doubtful if it ends at a page that does not give what was expected."""
    tx, history = batch.tx, batch.judge.history(task)
    wanted = {*history.singles, *history.lists}
    end = destination(tx.db, tx.run, task, tx.policy)
    if end and end.reason == v1.REASON_SUSPECT:
        # The same page may be reached under other queries, by pages that are too few to tell.
        for result in results.load(tx.db, [end.id]).values():
            batch.judge.note_suspect(_mark_of_target(end, result.outcome))
    if end is None or end.reason == v1.REASON_NOT_FOUND or (end.state != DONE and not wanted):
        return GOOD
    mark = digest(end.url.partition("?")[0].encode())
    if end.state == DONE:
        outcome = results.load(tx.db, [end.id])[end.id].outcome
        shortfalls = [each for extraction in outcome.extractions for each in extraction.shortfalls]
        given = {record.table for each in outcome.extractions for record in each.records}
        pairs = zip(end.spec.visits, outcome.extractions, strict=False)
        given.update(visit.rule for visit, each in pairs if each.value.json)
        if wanted or not (task.spec.paging or history.links):
            gives = bool(given & wanted if wanted else given)
        else:
            gives = empty_pages.has_items(end.url, outcome)
        if not gives:
            mark = _mark_of_target(end, outcome)
        elif any(lacks_most(each, half=True) for each in shortfalls):
            # It gives a little. If that is a block page's heading, the two share their fate.
            mark = batch.judge.judge(end, outcome).mark or digest(end.url.encode())
        elif not gave_something(history):
            return _judge_new_next_page(batch, task, end)
        elif not _leads_back(batch, task, end):
            return GOOD
        elif task.spec.paging == v1.PAGING_ROLE_COUNTED:
            return PageJudgement(doubtful=True, may_be_a_gap=True)
    elif end.reason == v1.REASON_SUSPECT:
        return PageJudgement(f"it redirects to {end.url}, where {end.spec.detail}")
    if task.spec.start and history.links and not wanted:
        batch.judge.note_suspect(mark)
        return PageJudgement(f"it now redirects to {end.url}, which has none of its links")
    if task.spec.paging == v1.PAGING_ROLE_NAMED:
        batch.judge.note_suspect(mark)
        return PageJudgement(f"it is a next page that redirects to {end.url}")
    return doubt._replace(mark=mark)


def _mark_of_target(end: Task, outcome: v1.Outcome) -> bytes:
    return digest(end.url.partition("?")[0].encode(), signs_of(outcome).text_digest)


def _judge_new_next_page(batch: _Batch, task: Task, end: Task) -> PageJudgement:
    """With no history, a `next` page is suspect if it redirects to a page that led to it."""
    # A pager's link to ?page=1 is only another address of the first page.
    numbers = re.findall(r"\d+", task.url.split("/", 3)[-1])
    if task.spec.paging != v1.PAGING_ROLE_NAMED or (numbers and numbers[-1] in ("0", "1")):
        return GOOD
    if task.spec.chain or not any(each.id == end.id for each in _earlier_pages(batch, task)):
        return GOOD
    return batch.judge.judge_list_end(task, f"redirects back to {end.url}")


def _earlier_pages(batch: _Batch, task: Task) -> Iterator[Task]:
    """The pages of a list that led to this one, the nearest first."""
    for _ in range(_LIST_PAGES):
        if not (task.spec.paging and 0 < task.parent != task.id):
            break
        (task,) = tasks.select(batch.tx.db, "id = ?", task.parent)
        yield task


def _judge_repeat(batch: _Batch, task: Task) -> PageJudgement:
    """A `next` page is suspect if it now has the items of its list's first page, or the last."""
    earlier = list(_earlier_pages(batch, task))
    others = {each.id: each for each in (*earlier[:1], *earlier[-1:])}
    items = empty_pages.items_of(batch.results[task.id].outcome)
    for number, result in results.load(batch.tx.db, list(others)).items():
        if items and empty_pages.items_of(result.outcome) == items:
            finding = f"has the same items as {others[number].url}"
            return batch.judge.judge_list_end(task, finding)
    return GOOD


def _leads_back(batch: _Batch, task: Task, end: Task) -> bool:
    """Whether a list's page redirects to what was another page of the list in the baseline."""
    if not task.spec.paging:
        return False
    batch.judge.load([end])
    own, other = batch.judge.history(task), batch.judge.history(end)
    # Two addresses of one page, such as / and /?page=1, led to the same next page.
    return other.HasField("next") and own.next.request.url != other.next.request.url


def _list_goes_on(batch: _Batch, task: Task) -> bool | None:
    """Whether a page that followed this one in the baseline still has items.

    None: that page has now been asked for.
    """
    tx, history = batch.tx, batch.judge.history(task)
    for _ in range(_GAP_PAGES):
        if not history.HasField("next"):
            break
        candidate = candidates.of_link(history.next, task, tx.policy)
        found = tasks.select(tx.db, "key = ?", candidate.key(tx.run))
        if not found:
            candidate.spec.recalled = candidate.spec.gone_check = True
            candidate.spec.ClearField("paging")
            tx.admit([candidate])
            return None if candidate.queued else False
        task = found[0]
        if task.state in tasks.OPEN:
            return None
        stored = results.load(tx.db, [task.id]).get(task.id) if task.state == DONE else None
        if stored and empty_pages.has_items(task.url, stored.outcome):
            return True
        batch.judge.load([task])
        history = batch.judge.history(task)
    return False


def _judge_together(batch: _Batch, rows: list[Doubt]) -> list[Doubt]:
    tx, judged = batch.tx, []
    alike = doubts.by_mark(tx.db, tx.run, {row.mark for row in rows})
    for row, task in batch.answered(rows):
        emptied = row.emptied.splitlines()
        suspicion = suspects.judge_among_others(
            alike.get(row.mark, suspects.AlikePages()), emptied, tx.ledger, tx.policy
        )
        if not suspicion and row.mark in tx.ledger.suspect_marks:
            suspicion = "it gives the same answer as a page that is suspect"
        if not suspicion and row.suspect_mark == (row.mark or b"-"):
            # Others have recovered since, which makes this one no better.
            suspicion = "it still has little or nothing in it"
        if task.state == DONE and suspicion:
            outcome = batch.results[task.id].outcome
            if outcome.redirect:
                suspicion += f"; it redirects to {outcome.redirect}"
            batch.reject(task, with_cause(suspicion, signs_of(outcome)))
            row = row._replace(suspect_mark=row.mark or b"-")
        elif task.state == DONE:
            batch.release(task)
        judged.append(row._replace(stage=_stage_after(task)))
    return judged


def _end_lasting(batch: _Batch, rows: list[Doubt]) -> list[Doubt]:
    """Count pages that have been suspect for several runs as gone, if their host is well."""
    tx = batch.tx
    lasting = [tx.tasks.by_id[row.task] for row in rows]
    counts = tx.db.rows_in(
        f"SELECT host, COUNT(*), COUNT(CASE WHEN reason = {v1.REASON_SUSPECT} THEN 1 END)"
        " FROM tasks WHERE id > ? AND id < ? AND status > 0 AND host IN ?* GROUP BY host",
        list({task.host for task in lasting}),
        schema.first_id(tx.run),
        schema.first_id(tx.run + 1),
    )
    well = {host for host, pages, suspect in counts if suspect < pages * suspects.FEW_SUSPECTS}
    for task in lasting:
        if task.host in well and task.state in (FAILED, SKIPPED) and task.id in batch.results:
            runs = task.spec.history.suspect_runs
            task.spec.detail = f"it counts as gone after {runs} runs in which {task.spec.detail}"
            task.state, task.reason = FAILED if task.spec.written else DONE, v1.REASON_NOT_FOUND
            gone = batch.results[task.id]
            gone.rules, gone.outcome.redirect = b"", ""
            del gone.outcome.extractions[:]
            results.save(tx.db, tx.run, {task.id: gone.SerializeToString()}, [task.id])
        failing.note_cost(tx, task)
    return [row._replace(stage=doubts.SETTLED) for row in rows]
