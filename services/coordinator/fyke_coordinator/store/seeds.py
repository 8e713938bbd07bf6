"""Where a run's URLs come from: its starts, a caller, and the pages that an earlier run knew."""

from collections.abc import Sequence

from fyke import v1
from fyke.errors import ConflictError, UnavailableError
from fyke.web import weburl
from fyke_coordinator.logic import access, identity, specs
from fyke_coordinator.store import candidates, schema, tasks
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.ledger import UNFINISHED
from fyke_coordinator.store.recall import earlier_pages
from fyke_coordinator.store.transaction import Transaction

MAX_FILE_ORIGINS = 100
_ROWS = 2000
_URL_END = schema.KEY_PREFIX_BYTES + identity.URL_KEY_BYTES


def add_batch(tx: Transaction, batch: v1.ExpandStartsResponse | None, cursor: str) -> None:
    """Commit the batch after `cursor` together with its own cursor. None ends the sources."""
    ledger = tx.ledger
    if ledger.sources_done:
        return
    if ledger.source_cursor != cursor:
        raise UnavailableError("another coordinator has taken over the run's starts")
    if batch is None:
        ledger.sources_done = True
    else:
        ledger.source_cursor = batch.cursor
        _admit(tx, [(seed, tx.policy.job.starts[seed.start]) for seed in batch.seeds])


def add_urls(tx: Transaction, urls: Sequence[str], *, last: bool) -> int:
    ledger, counts = tx.ledger, tx.ledger.run.counts
    if ledger.run.state not in UNFINISHED or ledger.phase > v1.PHASE_RECALL:
        raise ConflictError(f"the crawl of {ledger.run.ref.job} has ended; submit the job again")
    before, start = counts.discovered, v1.Start(list="added")
    for first in range(0, len(urls), _ROWS):
        chunk = urls[first : first + _ROWS]
        _admit(tx, [(v1.Seed(request=v1.Request(url=url)), start) for url in chunk])
        tx.flush()
    ledger.await_input &= not last
    return counts.discovered - before


def _admit(tx: Transaction, seeds: list[tuple[v1.Seed, v1.Start]]) -> None:
    found, origins = [], tx.ledger.origins
    needs_origins = len(origins) < MAX_FILE_ORIGINS and access.has_credentials(tx.policy.job)
    for (seed, start), candidate in zip(seeds, candidates.of_seeds(seeds, tx.policy), strict=True):
        if not candidate.url:
            _fail_invalid(tx, seed, candidate.spec)
            continue
        found.append(candidate)
        if needs_origins and (start.csv or start.list) and len(origins) < MAX_FILE_ORIGINS:
            origin = weburl.origin_of(candidate.url)
            origins.extend({origin}.difference(origins))
    tx.admit(found)


def _fail_invalid(tx: Transaction, seed: v1.Seed, spec: v1.TaskSpec) -> None:
    text = seed.request.url.replace("\0", "")[:2000]
    # Each bad row is its own failure, however many of them are blank.
    number = tx.ledger.tasks + len(tx.tasks.by_id)
    key = schema.key_prefix(tx.run) + identity.url_key(text) + number.to_bytes(8)
    task = tx.tasks.create(key, "", text, specs.freeze(spec))
    task.start = task.id
    cause = seed.problem or "it is not an http or https URL"
    tx.end(
        task, tasks.FAILED, v1.REASON_INVALID_REQUEST, ": ".join(filter(None, (seed.place, cause)))
    )


def recall(tx: Transaction) -> bool:
    """Ask for some of the pages that the crawl did not reach by itself. False when done."""
    if tx.ledger.run.replay:
        found = _archived_pages(tx) if tx.ledger.recall else None
    else:
        found = earlier_pages(tx)
    tx.admit(found or [])
    tx.flush()
    return found is not None


def _archived_pages(tx: Transaction) -> list[CandidateRequest] | None:
    ledger = tx.ledger
    pages = tx.db.rows(
        f"SELECT key, url FROM pages WHERE key > ? AND key < ? ORDER BY key LIMIT {_ROWS}",
        ledger.phase_cursor or schema.key_prefix(ledger.archive),
        schema.key_prefix(ledger.archive + 1),
    )
    if not pages:
        return None
    ledger.phase_cursor = pages[-1][0]
    spec, found = v1.TaskSpec(visits=[v1.Visit()], start=True), []
    for key, url in pages:
        # An imported reply to a POST answers only that POST.
        if ledger.archive == tx.run and key[_URL_END:]:
            continue
        # An archive from elsewhere knows only URLs, so a request of any kind has used the page.
        low = schema.key_prefix(tx.run) + key[schema.KEY_PREFIX_BYTES :]
        asked = tasks.select(tx.db, "key >= ? AND key <= ? LIMIT 1", low, low + b"\xff" * 16)
        if not (asked and asked[0].spec.visits and asked[0].reason != v1.REASON_OFF_SITE):
            found.append(CandidateRequest(url, spec, key[_URL_END:], opens_site=True))
    return found
