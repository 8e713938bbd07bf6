"""The rule registry: named, versioned rules that extractors and running jobs follow."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator

from fyke import v1
from fyke.errors import BadInputError, UnavailableError
from fyke.runtime import metrics
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.runtime.services import Service
from fyke.runtime.settings import Settings
from fyke_coordinator import registry_store as store

# How often a watch looks for what other processes have written.
POLL_SECONDS = 0.1
MAX_LABEL_BYTES = 200

_CHANGES = metrics.Counter("registry_changes", "Calls that change the rule registry.", "outcome")


def _label(text: str, field: str, *, needed: bool = True) -> str:
    if (needed and not text) or "\0" in text or len(text.encode()) > MAX_LABEL_BYTES:
        raise BadInputError(f"{field} must be text of 1 to {MAX_LABEL_BYTES} bytes")
    return text


def _count(number: int, field: str) -> int:
    if number < 0:
        raise BadInputError(f"{field} cannot be negative")
    return number


def _compile(request: v1.PutRulesRequest) -> v1.RuleVersion:
    from fyke import languages

    if not request.sources:
        raise BadInputError("sources is empty")
    job = languages.compile_sources(request.sources, request.params, request.files)
    if not job.rules:
        raise BadInputError(f"{request.sources[0].name} has no rules")
    name = request.name or job.name
    languages.check_name(name)
    # Only the rules are followed, so the starts' input files need not travel with them.
    job.ClearField("files")
    return v1.RuleVersion(name=name, sources=request.sources, job=job, comment=request.comment)


class RegistryService(Service):
    """Serves the registry's RPCs: storing, reading and watching versions of rules."""

    def __init__(self, settings: Settings, peers: Peers) -> None:
        super().__init__(settings, peers)
        self._database = Database(settings.database_for("registry"), read_only=settings.read_only)
        self._changed = asyncio.Event()
        self._stopping = False

    async def start(self) -> None:
        await self._database.migrate("registry", store.MIGRATIONS)

    async def drain(self) -> None:
        self._stopping = True
        self._changed.set()

    async def close(self) -> None:
        await self.drain()
        await self._database.close()

    def _announce(self, outcome: str) -> None:
        _CHANGES.add(1, outcome)
        self._changed.set()
        self._changed = asyncio.Event()

    async def put_rules(self, request: v1.PutRulesRequest) -> v1.PutRulesResponse:
        request_id = _label(request.request_id, "request_id", needed=False)
        try:
            rules = await asyncio.to_thread(_compile, request)
        except BadInputError:
            _CHANGES.add(1, "refused")
            raise
        expected = request.expected_version if request.HasField("expected_version") else None
        rules = await self._database.write(store.put, rules, request_id, expected)
        self._announce("put")
        return v1.PutRulesResponse(rules=rules)

    async def get_rules(self, request: v1.GetRulesRequest) -> v1.GetRulesResponse:
        name, version = _label(request.name, "name"), _count(request.version, "version")
        return v1.GetRulesResponse(rules=await self._database.read(store.get, name, version))

    async def list_rules(self, request: v1.ListRulesRequest) -> v1.ListRulesResponse:
        newest = (await self._database.read(store.changes, 0)).changed
        wanted = [rules for rules in newest if request.with_deleted or not rules.deleted]
        return v1.ListRulesResponse(rules=wanted)

    async def list_rule_versions(
        self, request: v1.ListRuleVersionsRequest
    ) -> v1.ListRuleVersionsResponse:
        versions = await self._database.read(store.history, _label(request.name, "name"))
        return v1.ListRuleVersionsResponse(versions=versions)

    async def roll_back_rules(self, request: v1.RollBackRulesRequest) -> v1.RollBackRulesResponse:
        rules = await self._database.write(
            store.roll_back,
            _label(request.name, "name"),
            _count(request.version, "version"),
            _label(request.request_id, "request_id", needed=False),
        )
        self._announce("rolled_back")
        return v1.RollBackRulesResponse(rules=rules)

    async def delete_rules(self, request: v1.DeleteRulesRequest) -> v1.DeleteRulesResponse:
        await self._database.write(store.delete, _label(request.name, "name"))
        self._announce("deleted")
        return v1.DeleteRulesResponse()

    async def watch_rules(
        self, request: v1.WatchRulesRequest
    ) -> AsyncGenerator[v1.WatchRulesResponse, None]:
        revision, is_first = _count(request.revision, "revision"), True
        while not self._stopping:
            # Taken before the read, so that a change during it is not slept through.
            changed = self._changed
            if is_first or await self._database.read(store.revision) != revision:
                response = await self._database.read(store.changes, revision)
                revision, is_first = response.revision, False
                yield response
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await changed.wait()
        raise UnavailableError("the registry is shutting down")
