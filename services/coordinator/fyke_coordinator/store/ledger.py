"""A run's row. Locking it puts the run's commits in one order, across coordinators."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from fyke import v1
from fyke.errors import BadInputError, NotFoundError
from fyke.runtime.db.database import Connection

# The state of a run whose rows are being removed.
DELETED = v1.RUN_STATE_UNSPECIFIED
UNFINISHED = (v1.RUN_STATE_RUNNING, v1.RUN_STATE_PAUSED, v1.RUN_STATE_EXPORTING)
MAX_NOTICES = 20
MAX_PROGRESS_SAMPLES = 120


def find(db: Connection, ref: v1.RunRef) -> int:
    """The id of the run that a caller names."""
    check_name(ref.job)
    run: int | None = db.value(
        "SELECT id FROM runs WHERE job = ? AND state > 0 AND ? IN (0, number)"
        " ORDER BY replay, number DESC LIMIT 1",
        ref.job,
        ref.number,
    )
    if run is None:
        which = f"run {ref.number}" if ref.number else "run"
        raise NotFoundError(f"there is no {which} of the job {ref.job}")
    return run


def check_name(job: str) -> None:
    if not job or "\0" in job:
        raise BadInputError("job: give the job's name")


def read(db: Connection, run: int) -> v1.Ledger:
    return v1.Ledger.FromString(_stored(db, run, ""))


def _stored(db: Connection, run: int, locking: str) -> bytes:
    stored: bytes | None = db.value(
        f"SELECT ledger FROM runs WHERE id = ? AND state > 0{locking}", run
    )
    if stored is None:
        raise NotFoundError("the run has been deleted")
    return stored


@contextmanager
def locked(db: Connection, run: int) -> Iterator[v1.Ledger]:
    """The run's ledger, to change. It is written back only if it has changed."""
    stored = _stored(db, run, " FOR UPDATE")
    ledger = v1.Ledger.FromString(stored)
    yield ledger
    if ledger != v1.Ledger.FromString(stored):
        ledger.run.updated.FromNanoseconds(time.time_ns())
        _sample_progress(ledger)
        db.execute(
            "UPDATE runs SET state = ?, ledger = ? WHERE id = ?",
            ledger.run.state,
            ledger.SerializeToString(),
            run,
        )


def _sample_progress(ledger: v1.Ledger) -> None:
    run, samples = ledger.run, ledger.progress
    if samples:
        waited = run.updated.ToMilliseconds() - samples[-1].at.ToMilliseconds()
        too_soon = waited < 1000 << ledger.progress_halvings and not run.HasField("ended")
        if too_soon or (run.HasField("ended") and samples[-1].done == run.counts.done):
            return
    if len(samples) >= MAX_PROGRESS_SAMPLES:
        del samples[1::2]
        ledger.progress_halvings += 1
    counts = run.counts
    samples.add(at=run.updated, done=counts.done, failed=counts.failed, records=counts.records)


def job_of(db: Connection, run: int) -> v1.Job:
    """The job as the run has it now, without its files."""
    return v1.Job.FromString(db.value("SELECT job FROM run_jobs WHERE run = ?", run) or b"")


def with_job(db: Connection, run: int) -> tuple[v1.Ledger, v1.Job]:
    return read(db, run), job_of(db, run)


def active(db: Connection) -> dict[int, v1.Ledger]:
    """The runs that have work for a coordinator."""
    states = (v1.RUN_STATE_RUNNING, v1.RUN_STATE_EXPORTING)
    rows = db.rows_in("SELECT id, ledger FROM runs WHERE state IN ?*", states)
    return {run: v1.Ledger.FromString(stored) for run, stored in rows}


def files_of(db: Connection, run: int) -> v1.Job:
    """A job that has only the run's files."""
    return v1.Job.FromString(db.value("SELECT files FROM run_jobs WHERE run = ?", run) or b"")


def add_notice(ledger: v1.Ledger, notice: str) -> None:
    if notice not in ledger.run.notices and len(ledger.run.notices) < MAX_NOTICES:
        ledger.run.notices.append(notice)


def advance_state(ledger: v1.Ledger) -> None:
    """Move an active run on to the state that its progress has earned."""
    if ledger.run.state in (v1.RUN_STATE_RUNNING, v1.RUN_STATE_EXPORTING):
        if ledger.phase != v1.PHASE_CRAWLED:
            ledger.run.state = v1.RUN_STATE_RUNNING
        elif ledger.published and not ledger.await_client:
            ledger.run.state = v1.RUN_STATE_FINISHED
        else:
            ledger.run.state = v1.RUN_STATE_EXPORTING
