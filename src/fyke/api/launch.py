"""Starts or resumes a run, embedded or on a server. The command and the Python API share this."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

from fyke.api.run_options import RunOptions
from fyke.errors import BadInputError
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
    await stack.enter_async_context(coordinate(settings, folder, peers, pool))
    return peers, loaded
