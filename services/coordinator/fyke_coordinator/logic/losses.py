"""Whether a finished crawl can be trusted: its losses, and its drift from earlier runs."""

from collections.abc import Iterator, Sequence

from fyke import v1
from fyke.model.labels import counted
from fyke_coordinator.logic.policy import Policy

# A rate or a count has collapsed when it is no more than this share of what it was.
COLLAPSE = 0.5
# Below this many expected values, chance explains a collapse of a field that is often empty.
_ENOUGH = 10
_NEARLY_ALWAYS = 0.95


def losses(ledger: v1.Ledger, policy: Policy) -> Iterator[str]:
    counts, tolerate = ledger.run.counts, policy.job.tolerate
    lost = counts.failed + ledger.lost_starts + counts.rejected
    if lost > max(tolerate.failed, tolerate.failed_share * (counts.done + counts.failed)):
        if counts.failed:
            yield f"{counted(counts.failed, 'URL')} failed"
        if ledger.lost_starts:
            yield f"{counted(ledger.lost_starts, 'start URL')} could not be fetched"
        if counts.rejected:
            yield f"{counted(counts.rejected, 'record')} lacked a required field"
    filled = {table.name for table in ledger.run.tables if table.records}
    for name in policy.tables:
        if name not in filled and name not in tolerate.empty:
            yield f"the table {name} is empty"
    for drift in ledger.run.drift:
        if drift.field:
            change = f"is filled in {drift.now:.0%} of records, down from {drift.before:.0%}"
            yield f"drift: {drift.table}.{drift.field} {change}"
        else:
            change = f"has {counted(int(drift.now), 'record')}, down from {drift.before:,.0f}"
            yield f"drift: {drift.table} {change}"


def drift(ledger: v1.Ledger, earlier: Sequence[v1.Ledger], policy: Policy) -> Iterator[v1.Drift]:
    """The tables and fields that have collapsed since the `earlier` runs, newest first."""
    expected = set(policy.job.tolerate.drift)
    tables = {table.name: table for table in ledger.run.tables}
    alike = [run for run in earlier if run.coverage_digest == ledger.coverage_digest]
    for name in policy.tables:
        if name in expected:
            continue
        table = tables.get(name, v1.TableSummary())
        sizes = [size for run in alike if (size := _size(run, name))]
        usual = sorted(sizes)[len(sizes) // 2] if sizes else 0
        may_be_empty = not table.records and name in policy.job.tolerate.empty
        if usual >= _ENOUGH and table.records <= usual * COLLAPSE and not may_be_empty:
            samples = alike[0].samples[name].urls
            yield v1.Drift(table=name, before=usual, now=table.records, sample_urls=samples)
        # A trial on a few pages shows that a field can be found, and not how often.
        telling_runs = [
            run for run in earlier if run in alike or _size(run, name) > table.records * COLLAPSE
        ]
        for field in table.fields if table.records else ():
            label = f"{name}.{field.name}"
            before = _earlier_rate(telling_runs if field.filled else earlier, name, field.name)
            now = field.filled / table.records
            telling = before >= _NEARLY_ALWAYS or before * table.records >= _ENOUGH
            if telling and now <= before * COLLAPSE and label not in expected:
                samples = ledger.samples[label].urls
                yield v1.Drift(
                    table=name, field=field.name, before=before, now=now, sample_urls=samples
                )


def _size(ledger: v1.Ledger, table_name: str) -> int:
    return next((table.records for table in ledger.run.tables if table.name == table_name), 0)


def _earlier_rate(earlier: Sequence[v1.Ledger], table_name: str, field_name: str) -> float:
    """The latest rate that was not itself a collapse, so that a broken field stays reported."""
    for ledger in earlier:
        for collapse in ledger.run.drift:
            if (collapse.table, collapse.field) == (table_name, field_name):
                return collapse.before
        for table in ledger.run.tables:
            for field in table.fields:
                if (table.name, field.name) == (table_name, field_name) and table.records:
                    return field.filled / table.records
    return 0.0
