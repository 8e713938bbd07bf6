"""This coordinator's place among the others: its lease, and the partitions that it owns."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable

from fyke.errors import UnavailableError
from fyke.runtime.db.database import Database
from fyke_coordinator import metrics
from fyke_coordinator.store import membership
from fyke_coordinator.store.membership import MembershipView
from fyke_coordinator.store.schema import PARTITIONS

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.5
# A member whose beat has stood still for this long, by an observer's own clock, is evicted.
LEASE_SECONDS = 6.0


class Member:
    """Keeps this coordinator's heartbeat going, and knows which partitions it owns."""

    def __init__(self, database: Database, changed: Callable[[], None]) -> None:
        self._database = database
        self._changed = changed
        self.id = 0
        self.view = MembershipView({}, frozenset(), frozenset())
        # On the steady clock. Nobody can have evicted this member before then.
        self.owns_until = -math.inf
        self._last_change: dict[tuple[int, int], float] = {}

    def leads(self, run: int) -> bool:
        """Whether this is the one coordinator that reads the run's sources and writes outputs."""
        return run % PARTITIONS in self.view.owned

    async def keep(self) -> None:
        """Stay a member. Returns at once where no other process can share the database."""
        while self.owns_until < math.inf:
            try:
                await self._beat()
            except UnavailableError as error:
                if not self._database.shared:
                    raise
                log.warning("%s", error)
                # The others could not beat either.
                self._last_change.clear()
                await asyncio.sleep(BEAT_SECONDS)
                continue
            if self._database.shared:
                await asyncio.sleep(BEAT_SECONDS if self.id else 0)

    async def _beat(self) -> None:
        if not self.id:
            self.id = await self._database.write(membership.join, alone=not self._database.shared)
        began = time.monotonic()
        silent = [seen for seen, at in self._last_change.items() if began - at > LEASE_SECONDS]
        view = await self._database.write(membership.beat, self.id, silent)
        if view is None:
            log.warning("this coordinator's lease had expired; it joins again")
            self.id, self.owns_until = 0, -math.inf
            view = MembershipView({}, frozenset(), frozenset())
        else:
            self.owns_until = began + LEASE_SECONDS if self._database.shared else math.inf
        now = time.monotonic()
        self._last_change = {seen: self._last_change.get(seen, now) for seen in view.beats.items()}
        self.view = view
        metrics.PARTITIONS.set(len(view.owned))
        self._changed()

    async def give_up_surplus(self, parts: frozenset[int]) -> None:
        await self._database.write(membership.give_up, self.id, parts)
        self.view = MembershipView(self.view.beats, self.view.owned - parts, frozenset())

    async def leave(self) -> None:
        """Let the others take over at once."""
        if self.id and self._database.shared:
            with contextlib.suppress(UnavailableError):
                await self._database.write(membership.leave, self.id)
