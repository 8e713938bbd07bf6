"""From a call's rules, in any of their forms, to compiled engines."""

from collections import OrderedDict
from typing import TYPE_CHECKING

from fyke import v1
from fyke.errors import BadInputError, NotFoundError, UnavailableError
from fyke.runtime.peers import Peers
from fyke.web import weburl
from fyke_extractor.engine.engine import Engine

if TYPE_CHECKING:
    from fyke_extractor.registry_follower import RegistryFollower

MAX_ENGINES = 64


class EngineCache:
    """Compiles the rules that calls hold or name, and keeps the engines that were used last."""

    def __init__(self, peers: Peers, follower: "RegistryFollower | None") -> None:
        self._peers = peers
        self._follower = follower
        self._compiled: OrderedDict[bytes, Engine] = OrderedDict()
        self._registered: dict[str, Engine] = {}

    def compiled(self, rules: v1.Rules) -> Engine | None:
        """The engine for rules that the call holds. None: they are the registry's."""
        if sum(map(bool, (rules.HasField("job"), rules.sources, rules.name))) > 1:
            raise BadInputError("rules: give only one of job, sources and name")
        if not rules.HasField("job") and not rules.sources:
            return None
        key = rules.SerializeToString(deterministic=True)
        if key not in self._compiled:
            self._compiled[key] = Engine(_job_of(rules))
            if len(self._compiled) > MAX_ENGINES:
                self._compiled.popitem(last=False)
        self._compiled.move_to_end(key)
        return self._compiled[key]

    async def registered(self, name: str, url: str) -> list[Engine]:
        """The registry's entry of this name, or with no name those that serve the URL."""
        if self._follower:
            await self._follower.ready()
        if not self._follower or not (self._follower.revision or self._peers.has("registry")):
            raise BadInputError("rules: give a job or sources; this extractor follows no registry")
        jobs = self._follower.jobs
        if name and name not in jobs:
            error = NotFoundError if self._peers.has("registry") else UnavailableError
            raise error(f"the registry has no rules named {name!r}")
        if len(self._registered) > len(jobs):
            self._registered = {k: engine for k, engine in self._registered.items() if k in jobs}
        for each in [name] if name else jobs:
            if each not in self._registered or self._registered[each].job.message is not jobs[each]:
                self._registered[each] = Engine(jobs[each])
        if name:
            return [self._registered[name]]
        return [self._registered[each] for each in jobs if _serves(self._registered[each], url)]


def _job_of(rules: v1.Rules) -> v1.Job:
    if rules.sources:
        from fyke.languages import compile_sources

        return compile_sources(rules.sources)
    # A copy, or the cache would keep the whole call, with its pages, alive.
    return v1.Job.FromString(rules.job.SerializeToString())


def _serves(engine: Engine, url: str) -> bool:
    """Whether a job is for this URL: by its `match` patterns, else by its starts' sites."""
    if patterned := [rule for rule in engine.job.general if rule.patterns]:
        return any(rule.matches(url) for rule in patterned)
    starts = (weburl.normalize(start.request.url) for start in engine.job.message.starts)
    sites = tuple(weburl.origin_of(start) + "/" for start in starts if start)
    return not sites or url.startswith(sites)
