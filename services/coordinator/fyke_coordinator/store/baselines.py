"""Which run is a job's baseline, and accepting a held run as the next one."""

from collections.abc import Iterator

from fyke import v1
from fyke.errors import ConflictError
from fyke.model.labels import state_name
from fyke.runtime.db.database import Connection
from fyke_coordinator.store import ledger


def finished(db: Connection, job: str) -> Iterator[tuple[int, v1.Ledger]]:
    """The job's finished runs, held or not, newest first. Replays and trials are left out."""
    sql = "SELECT id FROM runs WHERE job = ? AND state = ? AND replay = 0 ORDER BY id DESC"
    for (run,) in db.rows(sql, job, v1.RUN_STATE_FINISHED):
        accounts = ledger.read(db, run)
        if not accounts.run.trial:
            yield run, accounts


def published(db: Connection, job: str) -> Iterator[tuple[int, v1.Ledger]]:
    """The job's published runs, newest first. The first is the baseline."""
    return ((run, accounts) for run, accounts in finished(db, job) if not accounts.run.held)


def accept(db: Connection, request: v1.AcceptRunRequest) -> tuple[int, v1.Ledger]:
    """Lift a run's hold, so that its outputs are written. Repeating this resumes that."""
    name = request.run.job
    ledger.check_name(name)
    db.lock(f"job {name}")
    run = ledger.find(db, request.run) if request.run.number else _to_accept(db, request.run)
    with ledger.locked(db, run) as accounts:
        if not (accounts.accepted and accounts.run.state in ledger.UNFINISHED):
            _check_acceptable(db, run, accounts)
            accounts.run.held, accounts.accepted, accounts.published = False, True, False
            # A leader that is still passing over the held run's outputs must start again.
            accounts.job_version += 1
        accounts.run.state, accounts.run.obstacle = v1.RUN_STATE_EXPORTING, ""
        accounts.await_client = request.await_client
        ledger.advance_state(accounts)
    return run, accounts


def _to_accept(db: Connection, ref: v1.RunRef) -> int:
    """The latest run that is held or being accepted; failing that, the latest."""
    sql = "SELECT id FROM runs WHERE job = ? AND state > 0 AND replay = 0 ORDER BY id DESC"
    for (run,) in db.rows(sql, ref.job):
        accounts = ledger.read(db, run)
        under_way = accounts.accepted and accounts.run.state in ledger.UNFINISHED
        if under_way or (accounts.run.held and not accounts.run.trial):
            return int(run)
    return ledger.find(db, ref)


def _check_acceptable(db: Connection, run: int, accounts: v1.Ledger) -> None:
    job = accounts.run.ref.job
    name = f"run {accounts.run.ref.number} of {job}"
    if not accounts.run.held or accounts.run.state == v1.RUN_STATE_CANCELLED:
        raise ConflictError(f"{name} is {state_name(accounts.run)}, not held")
    if accounts.run.trial:
        raise ConflictError(f"{name} was a trial, which cannot be a baseline; export it instead")
    # Its change events lead on from its own baseline, and from no other.
    latest, baseline = next(published(db, job), (0, None))
    if baseline and latest != accounts.baseline:
        number = baseline.run.ref.number
        raise ConflictError(f"{name} cannot be accepted: run {number} has been published since")
    sql = "SELECT number FROM runs WHERE job = ? AND id <> ? AND replay = 0 AND state IN ?*"
    for (number,) in db.rows_in(sql, ledger.UNFINISHED, job, run):
        raise ConflictError(f"{name} cannot be accepted while run {number} is unfinished")
