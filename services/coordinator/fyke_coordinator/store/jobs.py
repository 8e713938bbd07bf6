"""Stored jobs, and the decision to start, resume or refuse a run."""

import itertools
import os
import time

from fyke import v1
from fyke.errors import (
    BadInputError,
    ChoiceRequiredError,
    ConflictError,
    NotFoundError,
    command_hint,
)
from fyke.model import job_identity
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic import holds, identity, reuse, schedule
from fyke_coordinator.logic.policy import coverage_digest, limits_digest
from fyke_coordinator.store import baselines, ledger, membership, runs
from fyke_coordinator.store.ledger import UNFINISHED

DEFAULT_RESUME_WITHIN_SECONDS = 12 * 3600
# A clock that goes back by less has only been adjusted, and must not fire a time twice.
CLOCK_TOLERANCE_SECONDS = 60
_CHOICE = "resume that run, or start afresh" + command_hint("--resume or --fresh")


def stored(db: Connection, name: str) -> v1.StoredJob:
    ledger.check_name(name)
    packed = db.value("SELECT job FROM jobs WHERE name = ?", name)
    if packed is None:
        raise NotFoundError(f"there is no job named {name}")
    job = v1.StoredJob.FromString(packed)
    job.version = job.version or _version_of(job)
    return job


def _version_of(job: v1.StoredJob) -> str:
    return identity.digest_of(v1.StoredJob(job=job.job, sources=job.sources)).hex()


def _check_version(db: Connection, name: str, expected: str) -> None:
    exists = db.value("SELECT 1 FROM jobs WHERE name = ?", name)
    if exists and not expected:
        raise ConflictError(f"there is a job named {name} already")
    if expected and not (exists and stored(db, name).version == expected):
        raise ConflictError(f"{name} was {'changed' if exists else 'deleted'} meanwhile")


def _unschedule(db: Connection, name: str) -> None:
    job = stored(db, name)
    job.job.ClearField("schedule")
    _store(db, job, replace=True)


def _store(db: Connection, job: v1.StoredJob, *, replace: bool) -> None:
    name, timing = job.job.name, job.job.schedule
    row = db.row("SELECT job FROM jobs WHERE name = ?", name)
    if row and not replace:
        return
    job.version = _version_of(job)
    same_timing = row and v1.StoredJob.FromString(row[0]).job.schedule == timing
    db.execute(
        "INSERT INTO jobs (name, runs, job) VALUES (?, 0, ?)"
        " ON CONFLICT (name) DO UPDATE SET job = excluded.job",
        name,
        job.SerializeToString(),
    )
    if not same_timing:
        _schedule(db, name, timing, db.now())


def _schedule(db: Connection, name: str, timing: v1.Schedule, now: float) -> None:
    sql = "UPDATE jobs SET next_run = ?, scheduled_at = ? WHERE name = ?"
    db.execute(sql, schedule.next_run(timing, now), now, name)


def _latest(db: Connection, name: str, states: tuple[int, ...], *, replay: bool = False) -> int:
    found = db.rows_in(
        "SELECT MAX(id) FROM runs WHERE job = ? AND replay = ? AND state IN ?*",
        states,
        name,
        int(replay),
    )
    return found[0][0] or 0


def submit(
    db: Connection, job: v1.StoredJob, request: v1.SubmitJobRequest, rules: v1.RuleVersion | None
) -> tuple[int, bool]:
    """Store the job. Gives its run's id, or 0 for no run, and whether that run was resumed."""
    run, resumed = _submit(db, job, request)
    if run and rules:
        runs.take_rules(db, run, rules)
    return run, resumed


def _submit(db: Connection, job: v1.StoredJob, request: v1.SubmitJobRequest) -> tuple[int, bool]:
    name, mode = job.job.name, request.mode
    for locked in sorted({name, request.renamed_from or name}):
        db.lock(f"job {locked}")
    sql = "SELECT id FROM runs WHERE job = ? AND request_id = ? AND state > 0"
    if request.request_id and (repeated := db.value(sql, name, request.request_id)):
        return repeated, False
    if request.HasField("expected_version"):
        _check_version(db, name, request.expected_version)
    _check_identity(db, job, request)
    if request.renamed_from not in ("", name):
        _unschedule(db, request.renamed_from)
    # A job that was read from the store must not be written over one that was saved since.
    _store(db, job, replace=not (request.replay or request.one_off or job.version))
    if mode == v1.SUBMIT_MODE_STORE:
        return 0, False
    if unfinished := _latest(db, name, UNFINISHED, replay=bool(request.replay)):
        if _resume(db, unfinished, job.job, request):
            return unfinished, True
        runs.cancel(db, unfinished)
    return _create(db, job.job, request), False


def _check_identity(db: Connection, job: v1.StoredJob, request: v1.SubmitJobRequest) -> None:
    """Refuse a job that would be merged with other work of the same name."""
    packed = db.value("SELECT job FROM jobs WHERE name = ?", job.job.name)
    if packed is None or request.replay:
        return
    old, mode = v1.StoredJob.FromString(packed), request.mode
    if not (request.replace or request.one_off):
        job_identity.check_same_files(old, job)
        if old.job.schedule.cron and mode == v1.SUBMIT_MODE_STORE:
            job_identity.check_same_params(old, job, "is scheduled")
    chosen = mode in (v1.SUBMIT_MODE_FRESH, v1.SUBMIT_MODE_RESUME, v1.SUBMIT_MODE_STORE)
    if not chosen and (run := _latest(db, job.job.name, UNFINISHED)):
        old.job.CopyFrom(ledger.job_of(db, run))
        job_identity.check_same_params(old, job, "has an unfinished run")


def _digest(job: v1.Job) -> bytes:
    return identity.digest_of(job_identity.work_of(job))


def resume_unless_changed(db: Connection, run: int) -> v1.Run:
    accounts, own = ledger.read(db, run), ledger.job_of(db, run)
    job = stored(db, accounts.run.ref.job).job
    is_same = accounts.job_digest == _digest(job) and own.limits == job.limits
    if not (accounts.run.replay or (is_same and own.outputs == job.outputs)):
        raise ChoiceRequiredError(f"{job.name} has changed since this run began")
    return runs.resume(db, run)


def _resume(db: Connection, run: int, job: v1.Job, request: v1.SubmitJobRequest) -> bool:
    with ledger.locked(db, run) as accounts:
        changed, mode = accounts.job_digest != _digest(job), request.mode
        if mode == v1.SUBMIT_MODE_FRESH or (request.replay and (changed or accounts.await_input)):
            return False
        if mode == v1.SUBMIT_MODE_RETRY_FAILED and not accounts.retry_failed:
            raise ConflictError(f"{job.name} has an unfinished run; finish that first")
        idle = time.time() - accounts.run.updated.seconds
        patience = DEFAULT_RESUME_WITHIN_SECONDS
        if job.HasField("resume_within"):
            patience = job.resume_within.seconds
        if mode != v1.SUBMIT_MODE_RESUME and changed:
            raise ChoiceRequiredError(f"{job.name} has changed since its unfinished run; {_CHOICE}")
        if mode != v1.SUBMIT_MODE_RESUME and idle > patience:
            hours = f"{idle / 3600:.1f} hours"
            raise ChoiceRequiredError(f"the unfinished run of {job.name} is {hours} old; {_CHOICE}")
        _replace_job(db, run, accounts, job)
        accounts.await_client, accounts.run.trial = request.await_client, request.trial
        accounts.recall |= request.changes and bool(accounts.baseline)
        accounts.run.state, accounts.run.obstacle = v1.RUN_STATE_RUNNING, ""
        ledger.advance_state(accounts)
    return True


def _replace_job(db: Connection, run: int, accounts: v1.Ledger, job: v1.Job) -> None:
    old, (new, files) = ledger.job_of(db, run), _split(job)
    if old.starts != new.starts or ledger.files_of(db, run) != files:
        accounts.source_cursor = ""
        accounts.sources_done = accounts.phase > v1.PHASE_RECALL
    if accounts.coverage_digest != coverage_digest(job) and accounts.phase <= v1.PHASE_RECALL:
        accounts.coverage_digest, accounts.rescope_from = coverage_digest(job), 1
        accounts.limits_digest = limits_digest(job)
    if old.outputs != new.outputs:
        accounts.published = False
        accounts.output_cursors.clear()
    if old != new or not accounts.source_cursor:
        db.execute("UPDATE run_jobs SET files = ? WHERE run = ?", files.SerializeToString(), run)
        runs.set_job(db, run, accounts, new)
        accounts.run.rules_version = 0
    accounts.job_digest = _digest(job)


def _split(job: v1.Job) -> tuple[v1.Job, v1.Job]:
    rest = v1.Job()
    rest.CopyFrom(job)
    rest.ClearField("files")
    return rest, v1.Job(files=job.files)


def _create(db: Connection, job: v1.Job, request: v1.SubmitJobRequest) -> int:
    run = membership.next_number(db, "runs")
    db.execute("UPDATE jobs SET runs = runs + 1 WHERE name = ?", job.name)
    number = db.value("SELECT runs FROM jobs WHERE name = ?", job.name)
    accounts = v1.Ledger(
        run=v1.Run(
            ref=v1.RunRef(job=job.name, number=number),
            uid=os.urandom(12).hex(),
            state=v1.RUN_STATE_RUNNING,
            replay=bool(request.replay),
            trial=request.trial,
        ),
        sources_done=not job.starts,
        await_input=request.await_urls or request.replay == v1.REPLAY_SOURCE_IMPORTED,
        await_client=request.await_client,
        retry_failed=request.mode == v1.SUBMIT_MODE_RETRY_FAILED,
        job_digest=_digest(job),
        coverage_digest=coverage_digest(job),
        limits_digest=limits_digest(job),
    )
    if request.replay:
        imported = request.replay == v1.REPLAY_SOURCE_IMPORTED
        accounts.archive = run if imported else _archived_run(db, job.name)
        accounts.recall = imported or not job.starts
    else:
        _choose_baseline(db, accounts)
        if accounts.baseline and any(rule.key for rule in job.rules):
            before = ledger.job_of(db, accounts.baseline)
            accounts.run.notices.extend(job_identity.notices_of_params(before, job))
        changes = request.changes or any(output.changes for output in job.outputs)
        accounts.recall = changes and bool(accounts.baseline)
    if accounts.retry_failed and not accounts.baseline:
        raise BadInputError(f"{job.name} has no finished run whose failures could be retried")
    accounts.run.started.FromNanoseconds(time.time_ns())
    accounts.run.updated.CopyFrom(accounts.run.started)
    db.insert(
        "runs (id, job, number, state, replay, request_id, ledger)",
        [
            (
                run,
                job.name,
                number,
                v1.RUN_STATE_RUNNING,
                int(accounts.run.replay),
                request.request_id,
                accounts.SerializeToString(),
            )
        ],
    )
    parts = [part.SerializeToString() for part in _split(job)]
    db.insert("run_jobs (run, job, files)", [(run, *parts)])
    return run


def _choose_baseline(db: Connection, accounts: v1.Ledger) -> None:
    name = accounts.run.ref.job
    for accounts.baseline, baseline in itertools.islice(baselines.published(db, name), 1):
        accounts.baseline_started = reuse.start_of(baseline, time.time())
    if accounts.retry_failed:
        for accounts.retried, last in itertools.islice(baselines.finished(db, name), 1):
            accounts.retried_is_doubted = last.run.held or holds.has_suspect_pages(last.run)


def _archived_run(db: Connection, name: str) -> int:
    """The latest finished run with an archive; failing that, the latest that has a part of one."""
    sql = "SELECT id FROM runs WHERE job = ? AND replay = 0 AND state > 0"
    for (run,) in db.rows(f"{sql} ORDER BY state = {v1.RUN_STATE_FINISHED} DESC, id DESC", name):
        if ledger.job_of(db, run).archive:
            return int(run)
    raise NotFoundError(f"{name} has no archive; run it with `archive: true` first")


def due(db: Connection) -> list[v1.Job]:
    """The jobs whose time has come, and those whose next time was set under a fast clock."""
    now = db.now()
    sql = "SELECT job FROM jobs WHERE next_run <= ? OR (scheduled_at > ? AND next_run > 0)"
    rows = db.rows(sql, now, now + CLOCK_TOLERANCE_SECONDS)
    return [v1.StoredJob.FromString(packed).job for (packed,) in rows]


def overdue(db: Connection) -> dict[str, float]:
    """For each scheduled job with an unfinished run, the seconds since the next one was due."""
    rows = db.rows_in(
        "SELECT jobs.job, ledger FROM runs JOIN jobs ON jobs.name = runs.job"
        " WHERE next_run > 0 AND replay = 0 AND state IN ?*",
        UNFINISHED,
    )
    now, late = db.now(), {}
    for packed, accounts in rows:
        job, run = v1.StoredJob.FromString(packed).job, v1.Ledger.FromString(accounts).run
        late[job.name] = max(
            0.0, now - (schedule.next_run(job.schedule, run.started.seconds) or now)
        )
    return late


def fire(db: Connection, name: str, rules: v1.RuleVersion | None) -> None:
    """Start a scheduled run, unless another coordinator has, or the last one is unfinished."""
    db.lock(f"job {name}")
    now = db.now()
    times = db.row("SELECT next_run, scheduled_at FROM jobs WHERE name = ? AND next_run > 0", name)
    if times and times[1] > now + CLOCK_TOLERANCE_SECONDS:
        _schedule(db, name, stored(db, name).job.schedule, now)
    elif times and times[0] <= now:
        job = stored(db, name).job
        _schedule(db, name, job.schedule, now)
        # A client that has gone away must not hold up the schedule; the records stay readable.
        if exporting := _latest(db, name, (v1.RUN_STATE_EXPORTING,)):
            runs.acknowledge(db, exporting)
        if not _latest(db, name, UNFINISHED):
            run = _create(db, job, v1.SubmitJobRequest())
            if rules:
                runs.take_rules(db, run, rules)


def delete(db: Connection, name: str) -> None:
    db.lock(f"job {name}")
    stored(db, name)
    db.execute("DELETE FROM jobs WHERE name = ?", name)
    db.execute("UPDATE runs SET state = ? WHERE job = ?", ledger.DELETED, name)
