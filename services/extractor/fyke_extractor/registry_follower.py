"""A live copy of the rule registry."""

import asyncio
import contextlib
import logging

from fyke import v1
from fyke.errors import FykeError
from fyke.runtime.peers import Peers

RETRY_SECONDS = 0.25
READY_SECONDS = 5.0
# A registry that is shutting down with this process, or restarting, is no news.
QUIET_FAILURES = 8

log = logging.getLogger(__name__)


class RegistryFollower:
    """Watches the rule registry and keeps a copy, which stays in use while it is cut off."""

    def __init__(self, peers: Peers) -> None:
        # By name. A changed entry gets a new Job object; an unchanged one keeps its own.
        self.jobs: dict[str, v1.Job] = {}
        self.revision = 0
        self._peers = peers
        self._tried = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = asyncio.create_task(self._follow())

    async def ready(self) -> None:
        """Wait until the rules have arrived, or it is clear that none are coming for now."""
        if self._peers.has("registry") and not self._tried.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._tried.wait(), READY_SECONDS)
            self._tried.set()

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _follow(self) -> None:
        failures = 0
        while True:
            while not self._peers.has("registry"):
                await self._peers.changed()
            connected = False
            try:
                # From the beginning each time: the registry may have been restored or replaced.
                watch = self._peers.registry.watch_rules(v1.WatchRulesRequest())
                async with contextlib.aclosing(watch):
                    async for response in watch:
                        self._apply(response, complete=not connected)
                        connected, failures = True, 0
            except FykeError as error:
                failures += 1
                level = logging.WARNING if failures == QUIET_FAILURES else logging.DEBUG
                log.log(level, "cannot follow the rule registry: %s", error)
            self._tried.set()
            await asyncio.sleep(RETRY_SECONDS)

    def _apply(self, response: v1.WatchRulesResponse, *, complete: bool) -> None:
        jobs = {} if complete else dict(self.jobs)
        for rules in response.changed:
            known = self.jobs.get(rules.name)
            if rules.deleted:
                jobs.pop(rules.name, None)
            else:
                jobs[rules.name] = known if known is not None and known == rules.job else rules.job
        self.jobs = dict(sorted(jobs.items()))
        self.revision = response.revision
        self._tried.set()
