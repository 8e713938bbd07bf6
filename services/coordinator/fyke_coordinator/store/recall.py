"""Asks for the pages that gave records in an earlier run, and that the crawl did not reach."""

from fyke import v1
from fyke_coordinator.logic import identity, specs
from fyke_coordinator.store import leasing, ledger, schema, shared_starts, tasks
from fyke_coordinator.store.frontier import CandidateRequest
from fyke_coordinator.store.page_history import PageJudge
from fyke_coordinator.store.tasks import Task
from fyke_coordinator.store.transaction import Transaction

# Runs that ask whether a page is gone, and get no answer, before it is left alone.
MAX_GONE_CHECKS = 3
_ROWS = 2000


def earlier_pages(tx: Transaction) -> list[CandidateRequest] | None:
    """Some more pages to ask for, or None when there are no more.

    A run that is after changes takes their records. Any other only checks whether they are gone.
    """
    accounts = tx.ledger
    passes = []
    if accounts.retry_failed and not accounts.run.trial:
        retried = accounts.retried or accounts.baseline
        passes.append((retried, _gave_records, True))
    if accounts.baseline and (accounts.recall or _checks_for_gone(tx)):
        passes += [(accounts.baseline, each, False) for each in (_gave_records, _were_not_reached)]
    if accounts.phase_pass >= len(passes) or not leasing.pages_left(tx):
        return None
    run, read, retrying = passes[accounts.phase_pass]
    pages = read(tx, run)
    if pages is None:
        accounts.phase_pass, accounts.phase_cursor = accounts.phase_pass + 1, b""
        return []
    checking = not (accounts.recall or retrying)
    if checking:
        pages = [p for p in pages if not p.spec.feed and p.spec.gone_checks < MAX_GONE_CHECKS]
    if read is _gave_records:
        sources = shared_starts.sources_of(tx.db, pages)
    else:
        sources = [[page.spec.source] for page in pages]
    shared = shared_starts.are_shared(tx.db, sources, tx.run, tx.policy.job)
    return [
        candidate
        for page, names, is_shared in zip(pages, sources, shared, strict=True)
        # A page that an older release kept has no source.
        if (is_shared or retrying or not names[0])
        and (candidate := _request_for(tx, page, names[0], checking=checking))
    ]


def _checks_for_gone(tx: Transaction) -> bool:
    """Only keyed records can be removed, and only a crawl of the same extent shows that."""
    if not tx.policy.expectations.keyed_tables:
        return False
    now, then = tx.ledger, ledger.read(tx.db, tx.ledger.baseline)
    return now.limits_digest == then.limits_digest or now.coverage_digest == then.coverage_digest


def _gave_records(tx: Transaction, run: int) -> list[Task] | None:
    if len(tx.ledger.phase_cursor) > 8:
        # The run was begun by an older release, which had got as far as the next pass.
        return None
    rows = tx.db.rows(
        "SELECT id, key FROM tasks WHERE id > ? AND id < ? AND records > 0"
        f" ORDER BY id LIMIT {_ROWS}",
        int.from_bytes(tx.ledger.phase_cursor) or schema.first_id(run),
        schema.first_id(run + 1),
    )
    if not rows:
        return None
    tx.ledger.phase_cursor = rows[-1][0].to_bytes(8)
    missing = _not_yet_asked(tx, [key for _, key in rows])
    return sorted(tasks.select_in(tx.db, "key", missing), key=lambda task: task.id)


def _were_not_reached(tx: Transaction, run: int) -> list[Task] | None:
    """The pages whose records that run only kept from the one before."""
    rows = tx.db.rows(
        "SELECT key, url, depth, spec FROM unanswered WHERE key > ? AND key < ?"
        f" ORDER BY key LIMIT {_ROWS}",
        tx.ledger.phase_cursor or schema.key_prefix(run),
        schema.key_prefix(run + 1),
    )
    if not rows:
        return None
    tx.ledger.phase_cursor = rows[-1][0]
    missing = set(_not_yet_asked(tx, [row[0] for row in rows]))
    return [
        Task(0, key, "", url, specs.unpack(spec), depth=depth)
        for key, url, depth, spec in rows
        if key in missing
    ]


def _not_yet_asked(tx: Transaction, keys: list[bytes]) -> list[bytes]:
    """Those of an earlier run's keys for whose pages this run has made no request."""
    prefix = schema.key_prefix(tx.run)
    wanted = {prefix + key[schema.KEY_PREFIX_BYTES :]: key for key in keys}
    sql = "SELECT key, state, spec FROM tasks WHERE key IN ?*"
    for key, state, spec in tx.db.rows_in(sql, list(wanted)):
        # A link that was refused has no visits, and a recall of its page may be allowed.
        if state != tasks.SKIPPED or not tx.ledger.recall or v1.TaskSpec.FromString(spec).visits:
            del wanted[key]
    return list(wanted.values())


def _request_for(
    tx: Transaction, page: Task, source: bytes, *, checking: bool
) -> CandidateRequest | None:
    old = page.spec
    if old.request.body and any(visit.state for visit in old.visits):
        # A form's hidden state for a later page of a list has expired.
        return None
    spec = v1.TaskSpec(realm=old.realm, session=old.session, source=source, feed=old.feed)
    spec.recalled, spec.gone_check = True, checking
    spec.gone_checks = old.gone_checks + 1 if checking else 0
    spec.visits.extend(visit for visit in old.visits if not visit.child)
    if old.HasField("request"):
        spec.request.CopyFrom(old.request)
    # Without the rule that gave its records, a page would seem to have lost them.
    if not (spec.visits and all(tx.policy.has_rule(visit.rule) for visit in spec.visits)):
        return None
    return CandidateRequest(page.url, spec, identity.variant(spec), page.depth)


def keep_for_next_run(tx: Transaction, pages: set[bytes]) -> None:
    """Note the baseline's pages whose records this run only carries over."""
    now, then = schema.key_prefix(tx.run), schema.key_prefix(tx.ledger.baseline)
    sql = "SELECT key, url, depth, spec FROM unanswered WHERE key IN ?*"
    kept = {
        key[schema.KEY_PREFIX_BYTES :]: (url, depth, v1.TaskSpec.FromString(spec))
        for key, url, depth, spec in tx.db.rows_in(sql, [then + page for page in pages])
    }
    earlier = tasks.select_in(tx.db, "key", [then + page for page in pages - kept.keys()])
    judge = PageJudge(tx)
    judge.load(earlier)
    for task, names in zip(earlier, shared_starts.sources_of(tx.db, earlier), strict=True):
        task.spec.source = names[0]
        task.spec.history.CopyFrom(judge.history(task))
        kept[task.page] = (task.url, task.depth, task.spec)
    for task in tasks.select_in(tx.db, "key", [now + page for page in kept]):
        checks = task.spec.gone_checks
        answered = task.spec.gone_check and task.state == tasks.DONE
        kept[task.page][2].gone_checks = MAX_GONE_CHECKS if answered else checks
    tx.db.insert(
        "unanswered (key, url, depth, spec)",
        [
            (now + page, url, depth, spec.SerializeToString())
            for page, (url, depth, spec) in kept.items()
        ],
        "ON CONFLICT DO NOTHING",
    )
