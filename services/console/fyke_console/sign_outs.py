"""The sign-ins that have been ended, shared with other consoles through the coordinator."""

import asyncio
import time

from fyke import v1
from fyke.errors import FykeError, UnavailableError
from fyke.runtime.peers import Peers

_SECONDS = 3


class SignOuts:
    """Remembers each ended sign-in until it would have expired, and tells the coordinator of it."""

    def __init__(self, peers: Peers) -> None:
        self._peers = peers
        self._ended: dict[str, int] = {}
        self._untold: dict[str, int] = {}

    def __contains__(self, sign_in: str) -> bool:
        return sign_in in self._ended

    def add(self, sign_in: str, expires: int) -> None:
        self._ended[sign_in] = self._untold[sign_in] = expires

    async def sync(self) -> None:
        """Exchange what is known. Raises if a coordinator seems to be up, and does not answer."""
        told, peers = dict(self._untold), self._peers
        up = any(each.healthy for each in peers.instances("coordinator"))
        if not (up or "coordinator" in peers.local):
            return
        try:
            async with asyncio.timeout(_SECONDS):
                known = await peers.coordinator.sync_sign_outs(v1.SyncSignOutsRequest(ended=told))
        except (FykeError, TimeoutError) as error:
            cause = str(error) or f"no answer within {_SECONDS} seconds"
            raise UnavailableError(f"the coordinator cannot confirm the sign-in: {cause}") from None
        self._untold = {each: at for each, at in self._untold.items() if each not in told}
        ended = {**self._ended, **known.ended}
        self._ended = {each: at for each, at in ended.items() if at > time.time()}
