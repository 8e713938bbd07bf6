"""Keeps a run's cookie jars as new as the store's, so that an import or a clear reaches it."""

import asyncio
import contextlib
from collections.abc import Iterable

from fyke import v1
from fyke.errors import FykeError
from fyke.runtime.peers import Peers
from fyke_coordinator.crawl.plan import RunPlan
from fyke_coordinator.logic import access

POLL_SECONDS = 0.5
_JARS_PER_POLL = 500


async def _learn(peers: Peers, plan: RunPlan, names: Iterable[str]) -> None:
    if (jars := [v1.JarChanges(session=name) for name in names]) and not plan.policy.replay:
        read = await peers.cookies.apply_changes(v1.ApplyChangesRequest(changes=jars))
        plan.note_jar_versions(read.versions)


async def learn_named(peers: Peers, plan: RunPlan) -> None:
    """Read the versions of named sessions' jars, which may have had cookies before this run."""
    names = {options.session for options in access.all_options(plan.policy.job)}
    await _learn(peers, plan, (name for name in names if name and "{" not in name))


async def follow(peers: Peers, plan: RunPlan) -> None:
    while True:
        jars = plan.jars
        for first in range(0, len(jars) or 1, _JARS_PER_POLL):
            await asyncio.sleep(POLL_SECONDS)
            # The crawl reports a cookie service that is down, when it needs one.
            with contextlib.suppress(FykeError):
                await _learn(peers, plan, jars[first : first + _JARS_PER_POLL])
