"""The services of one embedded run, and read-only access to what earlier runs left."""

import asyncio
import contextlib
import dataclasses
import shutil
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from fyke.errors import BadInputError, FykeError, NotFoundError
from fyke.hosting.workers import WorkerPool
from fyke.runtime.db import lock
from fyke.runtime.peers import Peers
from fyke.runtime.scratch import scratch_folder
from fyke.runtime.services import host
from fyke.runtime.settings import SERVER_FOLDER, Settings


@contextlib.asynccontextmanager
async def coordinate(
    settings: Settings, folder: Path, peers: Peers, pool: WorkerPool
) -> AsyncIterator[None]:
    """Host the services that the workers do not. The job's own state is in `folder`."""
    if folder.name == SERVER_FOLDER:
        raise BadInputError(f"a job cannot be named {SERVER_FOLDER}, which is a server's state")
    own = dataclasses.replace(settings, state=folder)
    with lock.hold(folder):
        # Jobs share their cookies, so that a session imported once serves them all.
        async with host(["cookies", "urlgen"], settings, peers), host(["coordinator"], own, peers):
            from fyke.runtime.rpc.server import make_server

            server = make_server({"cookies": peers.local["cookies"]})
            server.add_insecure_port(pool.services_address)
            await server.start()
            watching = asyncio.create_task(_pass_on_failure(pool, peers))
            try:
                yield
            finally:
                await peers.local["coordinator"].drain()
                watching.cancel()
                # They end while the state is being closed.
                await pool.stop()
                await server.stop(None)


async def _pass_on_failure(pool: WorkerPool, peers: Peers) -> None:
    try:
        await pool.failure()
    except FykeError as error:
        peers.local["coordinator"].halt(error)


@contextlib.contextmanager
def scratch_state(settings: Settings) -> Iterator[Settings]:
    """Make a temporary state folder for a sample, with a copy of the real cookies."""
    with scratch_folder() as folder:
        for file in settings.state.glob("cookies.db*"):
            shutil.copy(file, folder)
        yield dataclasses.replace(settings, state=folder)


def jobs_in(state: Path) -> list[str]:
    """The jobs that have been run embedded."""
    names = (file.parent.name for file in state.glob("*/coordinator.db"))
    return sorted(name for name in names if name != SERVER_FOLDER)


@contextlib.asynccontextmanager
async def open_state(state: Path, job: str, *, write: bool = False) -> AsyncIterator[Peers]:
    """Open a job's state with a coordinator that crawls nothing. Reading works during a run."""
    if job not in jobs_in(state):
        raise NotFoundError(f"{state} has no job named {job}")
    settings = Settings.local(state)
    own = dataclasses.replace(settings, state=state / job, read_only=not write)
    with lock.hold(own.state) if write else contextlib.nullcontext():
        async with (
            host(["cookies"] if write else [], settings) as peers,
            host(["coordinator"], own, peers),
        ):
            yield peers
