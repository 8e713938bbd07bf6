"""What outlives a run, and for how long: its jars, its archive file and its rows."""

import asyncio
import contextlib
from pathlib import Path

from fyke import v1
from fyke.errors import FykeError, UnavailableError
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.sinks.policy import TRUSTED
from fyke.sinks.staging import stage
from fyke_coordinator.crawl.routes import jar_prefix
from fyke_coordinator.store import ledger, runs
from fyke_coordinator.streams import Streams


def _archive_file(settings: Settings, run: v1.Run) -> Path:
    return settings.state / "archive" / f"{run.ref.job}-{run.ref.number}.warc.gz"


async def close_run(
    settings: Settings, peers: Peers, database: Database, streams: Streams, run: int
) -> None:
    accounts, job = await database.read(ledger.with_job, run)
    await _clear_jars(peers, accounts)
    # Coordinators that share a database have no disk in common; `fyke export` reads theirs.
    if job.archive and not accounts.run.replay and not database.shared:
        await _write_archive(_archive_file(settings, accounts.run), streams, run, job.name)
    await database.write(runs.expire, job)
    await purge(settings, peers, database)


async def _write_archive(path: Path, streams: Streams, run: int, name: str) -> None:
    try:
        with contextlib.closing(stage(str(path.absolute()), TRUSTED)) as file:
            async for records in streams.archive(run, name):
                file.write(records)
            await asyncio.to_thread(file.seal)
            file.commit()
    except OSError as error:
        raise UnavailableError(f"cannot write {path}: {error.strerror}") from None


async def _clear_jars(peers: Peers, accounts: v1.Ledger) -> None:
    for jar in accounts.jar_versions:
        if jar.startswith(jar_prefix(accounts.run)):
            # If the cookie store is down, this is tried again when the run is purged.
            with contextlib.suppress(FykeError):
                await peers.cookies.clear_cookies(v1.ClearCookiesRequest(session=jar))


async def purge(settings: Settings, peers: Peers, database: Database) -> None:
    """Remove the runs that are marked as deleted."""
    for run, accounts in await database.read(runs.deleted):
        await _clear_jars(peers, accounts)
        _archive_file(settings, accounts.run).unlink(missing_ok=True)
        while await database.write(runs.purge, run):
            pass
