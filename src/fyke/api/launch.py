"""Starts or resumes a run, embedded or on a server. The command and the Python API share this."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fyke.api.run_options import RunOptions
from fyke.errors import BadInputError, ConflictError, NotFoundError
from fyke.hosting.workers import worker_pool
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings

if TYPE_CHECKING:
    from fyke.api.submitting import RunHandle
    from fyke.languages import LoadedJob


@contextlib.asynccontextmanager
async def launch(
    load: Callable[[], LoadedJob], options: RunOptions, *, detach: bool = False
) -> AsyncIterator[RunHandle]:
    """Submit a job, and keep its services open while the block runs.

    `load` is called once the workers are on their way, since both take a moment. With `detach`, the
    run does not wait for this client to read its records.
    """
    if name := options.get("name"):
        load = functools.partial(_renamed, load, name)
    async with contextlib.AsyncExitStack() as stack:
        if server := options.get("server"):
            from fyke.runtime import remote

            if options.get("allow_net") or options.get("plugins") or options.get("state"):
                raise BadInputError("a server's operator sets its state, networks and plugins")
            peers = await stack.enter_async_context(
                remote.connect(server, token=options.get("token"))
            )
            loaded = load()
        else:
            peers, loaded = await _embed(stack, load, options)

        from fyke.api.submitting import submit

        yield await submit(stack, peers.coordinator, loaded, options, detach=detach)


def _renamed(load: Callable[[], LoadedJob], name: str) -> LoadedJob:
    from fyke.languages.checks import check_name

    check_name(name)
    loaded = load()
    job = copy.deepcopy(loaded.job)
    job.name = name
    return loaded._replace(job=job)


async def _check_same_as_running(state: Path, loaded: LoadedJob) -> None:
    """Say so if the process that has the job's state is doing other work under its name."""
    from fyke import v1
    from fyke.hosting.session import open_state
    from fyke.model import job_identity

    with contextlib.suppress(NotFoundError):
        async with open_state(state, loaded.job.name) as peers:
            request = v1.GetJobRequest(name=loaded.job.name, with_files=True)
            found = await peers.coordinator.get_job(request)
        old = v1.StoredJob(job=found.job, sources=found.sources)
        new = v1.StoredJob(job=loaded.job, sources=loaded.sources)
        job_identity.check_same_files(old, new)
        job_identity.check_same_params(old, new, "is running")


async def _embed(
    stack: contextlib.AsyncExitStack, load: Callable[[], LoadedJob], options: RunOptions
) -> tuple[Peers, LoadedJob]:
    settings = Settings.local(
        options.get("state"), options.get("allow_net", ()), options.get("plugins", ())
    )
    peers = Peers()
    pool = await stack.enter_async_context(worker_pool(settings, peers))
    loaded = load()

    from fyke.hosting.session import coordinate, scratch_state

    if options.get("sample"):
        settings = stack.enter_context(scratch_state(settings))
    folder = settings.state / loaded.job.name
    try:
        await stack.enter_async_context(coordinate(settings, folder, peers, pool))
    except ConflictError:
        await _check_same_as_running(settings.state, loaded)
        raise
    return peers, loaded
