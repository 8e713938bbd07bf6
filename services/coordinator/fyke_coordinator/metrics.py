"""The coordinator's Prometheus metrics. Jobs, tables, fields and egress IPs bound the labels."""

from collections import Counter as Tally
from collections.abc import Mapping, Sequence
from operator import attrgetter

from fyke import v1
from fyke.model.labels import reason_label, state_name
from fyke.runtime import metrics
from fyke.runtime.metrics import Counter, Gauge, Histogram
from fyke_coordinator.store.commit import FinishedTask

OUTCOMES = Counter(
    "coordinator_outcomes_total", "Tasks that came back, by their fate.", "fate", "reason", "egress"
)
COMMIT_SECONDS = Histogram("coordinator_commit_seconds", "Time to commit a group of outcomes.")
PARTITIONS = Gauge("coordinator_partitions", "Partitions of the hosts that this process owns.")
URLS = Gauge("run_urls", "URLs of each job's latest run, by state.", "job_name", "state")
STATE = Gauge("run_state", "1 for the state of each job's latest run.", "job_name", "state")
OBSTRUCTED = Gauge("run_obstructed", "1 while something holds a run up.", "job_name")
OVERDUE = Gauge(
    "schedule_overdue_seconds", "How long an unfinished run has kept the next back.", "job_name"
)
LOSSES = Gauge("run_losses", "Kinds of loss beyond a job's tolerance.", "job_name")
HELD = Gauge("run_held", "1 if the latest run is held, and so not published.", "job_name")
UPDATED = Gauge("run_updated_timestamp_seconds", "When the run last committed.", "job_name")
RECORDS = Gauge("run_records", "Records of each job's latest run.", "job_name", "table")
FILL = Gauge("field_fill_ratio", "The share of records with a value.", "job_name", "table", "field")
DRIFT = Gauge(
    "drift", "1 for a field, or a table's size, that collapsed.", "job_name", "table", "field"
)


def count_commit(group: Sequence[FinishedTask], seconds: float) -> None:
    if not (group and metrics.enabled()):
        return
    COMMIT_SECONDS.observe(seconds)
    for (verdict, egress), count in Tally(map(attrgetter("verdict", "egress"), group)).items():
        OUTCOMES.add(count, verdict.fate.name.lower(), reason_label(verdict.reason), egress)


def show_schedules(overdue: Mapping[str, float]) -> None:
    OVERDUE.clear()
    for job, seconds in overdue.items():
        OVERDUE.set(seconds, job)


def show_runs(runs: Sequence[v1.Run]) -> None:
    for gauge in (URLS, STATE, OBSTRUCTED, LOSSES, HELD, UPDATED, RECORDS, FILL, DRIFT):
        gauge.clear()
    for job, run in {run.ref.job: run for run in runs}.items():
        for state in ("pending", "leased", "done", "failed", "skipped"):
            URLS.set(getattr(run.counts, state), job, state)
        STATE.set(1, job, state_name(run))
        OBSTRUCTED.set(bool(run.obstacle), job)
        LOSSES.set(len(run.losses), job)
        HELD.set(run.held, job)
        UPDATED.set(run.updated.seconds, job)
        for table in run.tables:
            RECORDS.set(table.records, job, table.name)
            for field in table.fields if table.records else ():
                FILL.set(field.filled / table.records, job, table.name, field.name)
        for drift in run.drift:
            DRIFT.set(1, job, drift.table, drift.field)
