"""What a finished crawl has lost, beyond what its job tolerates."""

from collections.abc import Iterator

from fyke import v1
from fyke.model.labels import counted
from fyke_coordinator.logic.policy import Policy


def are_tolerated(ledger: v1.Ledger, policy: Policy) -> bool:
    """Whether the run's failures are within `tolerate.failed`."""
    counts, tolerate = ledger.run.counts, policy.job.tolerate
    lost = counts.failed + ledger.lost_starts + counts.rejected + ledger.unusable_nexts
    return lost <= max(tolerate.failed, tolerate.failed_share * (counts.done + counts.failed))


def losses(ledger: v1.Ledger, policy: Policy) -> Iterator[str]:
    counts = ledger.run.counts
    if not are_tolerated(ledger, policy):
        if counts.failed:
            yield f"{counted(counts.failed, 'URL')} failed"
        if ledger.lost_starts:
            yield f"{counted(ledger.lost_starts, 'start URL')} could not be fetched"
        if counts.rejected:
            yield f"{counted(counts.rejected, 'record')} lacked a required field"
        if ledger.unusable_nexts:
            lists = counted(ledger.unusable_nexts, "list")
            yield f"{lists} could not be followed to the next page, as at {ledger.unusable_next}"
    yield from (f"the table {name} is empty" for name in empty_tables(ledger, policy))
    yield from map(describe, ledger.run.drift)


def empty_tables(ledger: v1.Ledger, policy: Policy) -> list[str]:
    """The tables that have no record, and are not allowed to be empty."""
    filled = {table.name for table in ledger.run.tables if table.records}
    return [name for name in policy.tables if name not in {*filled, *policy.job.tolerate.empty}]


def describe(drift: v1.Drift) -> str:
    if drift.field:
        change = f"is filled in {drift.now:.0%} of records, down from {drift.before:.0%}"
        return f"drift: {drift.table}.{drift.field} {change}"
    change = f"has {counted(int(drift.now), 'record')}, down from {drift.before:,.0f}"
    return f"drift: {drift.table} {change}"
