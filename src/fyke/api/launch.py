"""Starts or resumes a run, embedded or on a server. The command and the Python API share this."""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fyke.errors import BadInputError
from fyke.hosting.workers import worker_pool
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings

if TYPE_CHECKING:
    from fyke.api.submitting import Launched
    from fyke.languages import LoadedJob


@dataclass(frozen=True, kw_only=True)
class Options:
    state: str | os.PathLike[str] | None = None
    server: str | None = None
    token: str | None = None
    start: Sequence[str] = ()
    fresh: bool = False
    resume: bool = False
    retry_failed: bool = False
    sample: int = 0
    changes: bool = False
    # The client will not read the records.
    detach: bool = False
    allow_net: Sequence[str] = ()
    plugins: Sequence[str] = ()
    replay: bool = False
    # For a replay: WARC files to read in place of the job's own archive.
    archives: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.fresh + self.resume + self.retry_failed > 1:
            raise BadInputError("give at most one of fresh, resume and retry_failed")
        if self.sample < 0:
            raise BadInputError("sample: give a number of pages")
        if self.archives and not self.replay:
            raise BadInputError("archives are read only with replay=True")


@contextlib.asynccontextmanager
async def launch(load: Callable[[], LoadedJob], options: Options) -> AsyncIterator[Launched]:
    """`load` is called once the workers are on their way, since both take a moment."""
    async with contextlib.AsyncExitStack() as stack:
        if options.server:
            from fyke.runtime import remote

            if options.allow_net or options.plugins or options.state:
                raise BadInputError("a server's operator sets its state, networks and plugins")
            peers = await stack.enter_async_context(
                remote.connect(options.server, token=options.token)
            )
            loaded = load()
        else:
            peers, loaded = await _embed(stack, load, options)

        from fyke.api.submitting import submit

        yield await submit(stack, peers.coordinator, loaded, options)


async def _embed(
    stack: contextlib.AsyncExitStack, load: Callable[[], LoadedJob], options: Options
) -> tuple[Peers, LoadedJob]:
    settings = Settings(
        state=Path(options.state or ".fyke"),
        embedded=True,
        allow_net=tuple(options.allow_net),
        plugins=tuple(options.plugins),
    )
    peers = Peers()
    pool = await stack.enter_async_context(worker_pool(settings, peers))
    loaded = load()

    from fyke.hosting.session import coordinate, scratch_state

    if options.sample:
        settings = stack.enter_context(scratch_state(settings))
    folder = settings.state / loaded.job.name
    await stack.enter_async_context(coordinate(settings, folder, peers, pool))
    return peers, loaded
