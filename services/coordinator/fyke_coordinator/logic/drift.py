"""Fields that are filled far less often than in earlier runs."""

from collections.abc import Iterator, Sequence

from fyke import v1
from fyke_coordinator.logic.policy import Policy

# A fill rate has collapsed when it is no more than this share of what it was.
COLLAPSE = 0.5
# Below this many expected values, chance explains a collapse of a field that is often empty.
_ENOUGH = 10
_NEARLY_ALWAYS = 0.95


def of_fields(
    ledger: v1.Ledger, earlier: Sequence[v1.Ledger], policy: Policy
) -> Iterator[v1.Drift]:
    """The fields that have collapsed since the `earlier` published runs, newest first."""
    for table in ledger.run.tables:
        # A trial on a few pages shows that a field can be found, and not how often.
        telling_runs = [
            run
            for run in earlier
            if run.coverage_digest == ledger.coverage_digest
            or size_of(run, table.name) > table.records * COLLAPSE
        ]
        for field in table.fields if table.records else ():
            label = f"{table.name}.{field.name}"
            before = _earlier_rate(
                telling_runs if field.filled else earlier, table.name, field.name
            )
            now = field.filled / table.records
            telling = before >= _NEARLY_ALWAYS or before * table.records >= _ENOUGH
            if telling and now <= before * COLLAPSE and not _is_expected(table.name, label, policy):
                samples = ledger.samples[label].urls
                yield v1.Drift(
                    table=table.name, field=field.name, before=before, now=now, sample_urls=samples
                )


def _is_expected(table: str, label: str, policy: Policy) -> bool:
    return table in policy.job.tolerate.drift or label in policy.job.tolerate.drift


def remember(ledger: v1.Ledger, baseline: v1.Ledger, policy: Policy) -> None:
    """Note the fields that have drifted, now or earlier, and have not recovered."""
    reported = {
        f"{each.table}.{each.field}": each.before for each in ledger.run.drift if each.field
    }
    ledger.drifted.update(reported)
    for table in ledger.run.tables:
        for field in table.fields:
            label = f"{table.name}.{field.name}"
            before = baseline.drifted.get(label, 0)
            collapsed = before and field.filled <= before * COLLAPSE * table.records
            if collapsed and label not in reported and not _is_expected(table.name, label, policy):
                ledger.drifted[label] = before
                ledger.run.notices.append(
                    f"{label} has not recovered from its drift, so upserts keep its old values;"
                    " name it in tolerate.drift to let nulls replace them"
                )


def size_of(ledger: v1.Ledger, table_name: str) -> int:
    return next((table.records for table in ledger.run.tables if table.name == table_name), 0)


def _earlier_rate(earlier: Sequence[v1.Ledger], table_name: str, field_name: str) -> float:
    """The latest rate that was no collapse or was accepted, so a broken field stays reported."""
    for ledger in earlier:
        for collapse in () if ledger.accepted else ledger.run.drift:
            if (collapse.table, collapse.field) == (table_name, field_name):
                return collapse.before
        for table in ledger.run.tables:
            for field in table.fields:
                if (table.name, field.name) == (table_name, field_name) and table.records:
                    return field.filled / table.records
    return 0.0
