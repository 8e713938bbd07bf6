"""Pages of the last good run, with what they gave then: the examples that a repair works from."""

from collections import defaultdict
from typing import NamedTuple

from fyke import v1
from fyke.errors import NotFoundError
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic import traps
from fyke_coordinator.store import ledger, results, schema, tasks

PAGES_PER_KIND = 8
MAX_PAGES = 48
_PAGES_LOOKED_AT = 3000


class KnownPage(NamedTuple):
    """A page of a good run, with the records and links that it gave then."""

    task: tasks.Task
    # Without its page.
    known: v1.RepairSample


def of_last_good_run(db: Connection, job: str) -> list[KnownPage]:
    ledger.check_name(job)
    # A replay is never checked for drift, so nothing says that it is good.
    sql = "SELECT id, ledger FROM runs WHERE job = ? AND state = ? AND replay = 0 ORDER BY id DESC"
    runs = [
        (i, v1.Ledger.FromString(each).run) for i, each in db.rows(sql, job, v1.RUN_STATE_FINISHED)
    ]
    good = [number for number, run in runs if run.counts.records and not (run.drift or run.held)]
    if not good:
        raise NotFoundError(f"{job} has no earlier run with good records to repair it from")
    where = f"id > ? AND id < ? AND state = {tasks.DONE} AND status < 300"
    ids = (schema.first_id(good[0]), schema.first_id(good[0] + 1))
    pages = {
        task.id: task
        for condition in ("", "AND records > 0")
        for task in tasks.select(
            db, f"{where} {condition} ORDER BY id LIMIT {_PAGES_LOOKED_AT}", *ids
        )
    }
    kinds: dict[tuple[str | bytes, ...], list[KnownPage]] = defaultdict(list)
    for number, result in sorted(results.load(db, list(pages)).items()):
        task, extractions = pages[number], result.outcome.extractions
        if extractions:
            tables = {record.table for each in extractions for record in each.records}
            tables.update(visit.rule for visit in task.spec.visits if visit.child)
            kind = tuple(sorted(tables)) or ("", traps.shape(task.url))
            kinds[kind].append(KnownPage(task, _known(list(extractions))))
    chosen: list[KnownPage] = []
    for group, samples in sorted(kinds.items(), key=lambda item: (not item[0][0], -len(item[1]))):
        count = PAGES_PER_KIND if group[0] else 2
        chosen += samples[:: max(1, len(samples) // count)][:count]
    return chosen[:MAX_PAGES]


def _known(extractions: list[v1.Extraction]) -> v1.RepairSample:
    records = [r for each in extractions for r in (*each.records, each.value) if r.json]
    links = [url for each in extractions for url in each.urls.split()]
    links += [link.request.url for each in extractions for link in each.links]
    links += [hole.link.request.url for record in records for hole in record.holes]
    return v1.RepairSample(
        records=b"".join(record.json + b"\n" for record in records), links=dict.fromkeys(links)
    )
