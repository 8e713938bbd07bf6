"""Whether a run is published or held, judged beside the runs that were published before it."""

from collections.abc import Iterator, Sequence

from fyke import v1
from fyke.model.labels import counted
from fyke_coordinator.logic import drift, losses
from fyke_coordinator.logic.policy import Policy

# Failures hold a run when they cost more than this share of the baseline's records, and this many.
FAILED_SHARE = 0.1
FAILED_RECORDS = 5
# A table has shrunk when it has lost more than half of its records, and at least this many.
SHRUNK_RECORDS = 10
# So many held runs that agree, over so long, show that the site has really changed.
AGREEING_RUNS = 3
AGREEING_SECONDS = 24 * 3600
_AGREEING_SIZES = 0.1
_SUSPECT = (v1.REASON_SUSPECT, v1.REASON_BAD_PAGE, v1.REASON_BLOCKED, v1.REASON_LOGIN)


def cover_the_same(ledger: v1.Ledger, other: v1.Ledger, policy: Policy) -> bool:
    """Whether two runs had the same starts, scope and limits. URLs that were added are unknown."""
    return ledger.coverage_digest == other.coverage_digest and bool(policy.job.starts)


def judge(
    ledger: v1.Ledger, published: Sequence[v1.Ledger], previous: v1.Ledger | None, policy: Policy
) -> None:
    """Write the run's drift and its hold into its ledger.

    `published` are the latest published runs, the baseline first. `previous` is the last finished
    run, held or not.
    """
    run, baseline = ledger.run, published[0]
    same_starts = cover_the_same(ledger, baseline, policy)
    cost = _cost_of_failures(ledger, baseline, same_starts=same_starts)
    tolerated = losses.are_tolerated(ledger, policy)
    run.drift.extend(_shrunk_tables(ledger, published, policy, cost if tolerated else 0))
    if same_starts or ledger.comparison.before or not run.trial:
        run.drift.extend(drift.of_fields(ledger, published, policy))
    drift.remember(ledger, baseline, policy)
    # Drift that the baseline was published with stays a loss, and stops nothing.
    known = {(each.table, each.field) for each in baseline.run.drift if each.field}
    reasons = [losses.describe(each) for each in run.drift if (each.table, each.field) not in known]
    before = ledger.comparison.before
    if not tolerated and cost >= FAILED_RECORDS and cost > FAILED_SHARE * before > 0:
        of_all = f"{counted(before, 'record')} of run {baseline.run.ref.number}"
        reasons.insert(0, f"failures cost {min(cost, before):,} of the {of_all}")
    if not reasons:
        return
    if _is_the_new_normal(ledger, previous):
        run.notices.append(f"{ledger.agreeing_runs} held runs agree, so this one is published")
    else:
        run.held = True
        run.hold_reasons.extend(reasons)


def _cost_of_failures(ledger: v1.Ledger, baseline: v1.Ledger, *, same_starts: bool) -> int:
    """How many of the baseline's records are missing or incomplete because something failed."""
    totals = ledger.comparison
    cost = totals.failed + max(0, ledger.partial_records - baseline.partial_records)
    same_limits = same_starts or ledger.limits_digest == baseline.limits_digest
    if same_limits and (ledger.links_lost or ledger.lost_starts):
        # A page that was not reached may only have given way to a new one.
        fewer = totals.before - max(totals.kept, totals.now)
        if same_starts:
            fewer = baseline.run.counts.records - ledger.run.counts.records
        cost += max(0, min(totals.unreached, fewer - totals.failed))
    return cost


def _shrunk_tables(
    ledger: v1.Ledger, published: Sequence[v1.Ledger], policy: Policy, excused: int
) -> Iterator[v1.Drift]:
    """`excused` records are missing through failures that the job tolerates."""
    tolerate, totals = policy.job.tolerate, ledger.comparison
    sizes: dict[str, tuple[int, int]] = {}
    alike = next((each for each in published if cover_the_same(ledger, each, policy)), None)
    if alike:
        # Recalled pages are left out, so that a front page whose items turn over does not shrink.
        for name in policy.tables:
            before = alike.linked_sizes.get(name, drift.size_of(alike, name))
            sizes[name] = before, drift.size_of(ledger, name)
    elif policy.tables and ledger.limits_digest == published[0].limits_digest:
        # With other starts, only the total over those that are shared is known.
        name = max(policy.tables, key=lambda name: drift.size_of(published[0], name))
        sizes[name] = totals.before, max(totals.kept, totals.now)
    for name, (before, now) in sizes.items():
        before -= _records_of_nulls(alike or published[0], ledger, name, policy)
        expected = name in tolerate.drift or (not now and name in tolerate.empty)
        lost = before - now - excused
        if 2 * lost > before and lost >= SHRUNK_RECORDS and not expected:
            samples = (alike or published[0]).samples[name].urls
            yield v1.Drift(table=name, before=before, now=now, sample_urls=samples)


def _records_of_nulls(earlier: v1.Ledger, ledger: v1.Ledger, name: str, policy: Policy) -> int:
    """How many of a table's records the first release kept, where this run has dropped them."""
    # Only that release's runs have no such digest.
    if earlier.limits_digest:
        return 0
    fields = [field for table in earlier.run.tables if table.name == name for field in table.fields]
    content = policy.expectations.content.of(name)
    # An object counted as filled even if all that it held was null.
    objects = {each.name.rpartition(".")[0] for each in fields}
    plain = (each for each in fields if each.name not in objects)
    own = (each.filled for each in plain if each.name.partition(".")[0] in content)
    return min(drift.size_of(earlier, name) - max(own, default=0), ledger.run.counts.dropped)


def _is_the_new_normal(ledger: v1.Ledger, previous: v1.Ledger | None) -> bool:
    """Count this run among the held runs that agree, and say whether they are now enough."""
    run = ledger.run
    if run.trial or has_suspect_pages(run):
        return False
    ledger.agreeing_runs, ledger.agreeing_since = 1, run.started.seconds
    if previous and previous.run.held and previous.agreeing_runs and _agree(ledger, previous):
        ledger.agreeing_runs += previous.agreeing_runs
        ledger.agreeing_since = previous.agreeing_since
    span = run.started.seconds - ledger.agreeing_since
    return ledger.agreeing_runs >= AGREEING_RUNS and span >= AGREEING_SECONDS


def has_suspect_pages(run: v1.Run) -> bool:
    return any(each.reason in _SUSPECT for each in run.reasons)


def _agree(one: v1.Ledger, other: v1.Ledger) -> bool:
    drifts = [{(each.table, each.field) for each in ledger.run.drift} for ledger in (one, other)]
    names = {table.name for ledger in (one, other) for table in ledger.run.tables}
    sizes = ((drift.size_of(one, name), drift.size_of(other, name)) for name in names)
    return drifts[0] == drifts[1] and all(
        abs(first - second) <= _AGREEING_SIZES * max(first, second) for first, second in sizes
    )
