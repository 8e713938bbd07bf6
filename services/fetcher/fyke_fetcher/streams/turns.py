"""Asks the coordinator when a rendered page may make a request of its own."""

import asyncio
import itertools
from collections.abc import Callable, Mapping

from fyke import v1


class TurnBook:
    """The turns that have been asked for. Only the coordinator knows all of a host's requests."""

    def __init__(self, send: Callable[[v1.TurnRequest], None]) -> None:
        self._send = send
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[float]] = {}

    async def ask(self, plan: v1.Plan, host: str) -> float:
        """The seconds to wait before a request to this host."""
        if not plan.grants_turns:
            return 0
        number, limits = next(self._numbers), plan.job.limits
        answer: asyncio.Future[float] = asyncio.get_running_loop().create_future()
        self._waiting[number] = answer
        rate = limits.rate if limits.HasField("rate") else None
        self._send(v1.TurnRequest(id=number, host=host, rate=rate))
        try:
            return await answer
        finally:
            del self._waiting[number]

    def grant(self, turns: Mapping[int, float]) -> None:
        for number, seconds in turns.items():
            if (answer := self._waiting.get(number)) and not answer.done():
                answer.set_result(seconds)
