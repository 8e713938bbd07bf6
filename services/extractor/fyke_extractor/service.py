"""The extractor's servicer."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing
from typing import TYPE_CHECKING

from fyke import v1
from fyke.content import media
from fyke.errors import BadInputError
from fyke.model.labels import reason_label
from fyke.runtime import metrics
from fyke.runtime.memory import keep_freed_memory, return_freed_memory
from fyke.runtime.rpc.batches import BATCH_BYTES
from fyke.runtime.services import Service
from fyke.steps.chain import Chain
from fyke.steps.page import NeedsIsolation, ParsedPage, UnreadablePage, seconds_for
from fyke.steps.processors import find_processor, load_plugins
from fyke_extractor.engine.engine import Engine
from fyke_extractor.engine_cache import EngineCache
from fyke_extractor.turns import LargePageTurns

if TYPE_CHECKING:
    from fyke_extractor.isolation import IsolatedExtractor


# Work on a batch pauses this often, so that the process's other calls are served.
TURN_SECONDS = 0.02

PAGES = metrics.Counter("extractor_pages", "Pages given to the rules", "outcome")
RECORDS = metrics.Counter("extractor_records", "Records made")
FAILURES = metrics.Counter("extractor_field_failures", "Fields left empty", "kind")
SECONDS = metrics.Histogram("extractor_page_seconds", "Time to extract from one page")

# The rules that a stream has sent, by their ids.
_KnownRules = dict[int, tuple[v1.Rules, Engine | None]]


class ExtractorService(Service):
    """Serves the Extractor RPCs: gives a page's records, links and failures by a job's rules."""

    async def start(self) -> None:
        keep_freed_memory()
        load_plugins(self.settings.plugins)
        self._isolation: IsolatedExtractor | None = None
        self._follower = None
        self._turns = LargePageTurns()
        if not self.settings.embedded:
            from fyke_extractor.registry_follower import RegistryFollower

            self._follower = RegistryFollower(self.peers)
            self._follower.start()
        self._cache = EngineCache(self.peers, self._follower)

    async def close(self) -> None:
        for part in (self._follower, self._isolation):
            if part:
                await part.close()

    async def extract(self, request: v1.ExtractRequest) -> v1.ExtractResponse:
        if not request.HasField("page"):
            raise BadInputError("page is required")
        began = time.perf_counter()
        engines = await self._engines(
            request.rules, self._cache.compiled(request.rules), request.page
        )
        response = v1.ExtractResponse()
        for engine in engines:
            _check(engine, request)
            page, explain, named = request.page, request.explain, request.named_rules
            try:
                part = engine.extract(page, explain=explain, rules=named, shares_process=True)
            except NeedsIsolation:
                part = v1.ExtractResponse()
                work = v1.ExtractRequest(page=page, explain=explain, named_rules=named)
                await self._isolated(engine, work, part)
            if len(engines) == 1:
                response = part
            else:
                _add(response.extraction, part.extraction)
                part.ClearField("extraction")
                response.MergeFrom(part)
        SECONDS.observe(time.perf_counter() - began)
        if metrics.enabled():
            _count_pages([response.problem.reason], [response.extraction])
        return response

    async def extract_stream(
        self, requests: AsyncIterator[v1.ExtractStreamRequest]
    ) -> AsyncGenerator[v1.ExtractStreamResponse, None]:
        known: _KnownRules = {}
        turn = 0
        try:
            async for request in requests:
                if request.wants_turn:
                    turn = turn or await self._turns.take()
                async with aclosing(self._answer(request, known)) as responses:
                    async for response in responses:
                        yield response
                if turn and not request.wants_turn:
                    # The page must not stay in memory while the stream waits for more.
                    request = v1.ExtractStreamRequest()
                    return_freed_memory()
                    self._turns.end(turn)
                    turn = 0
        finally:
            if turn:
                self._turns.end(turn)

    async def _answer(
        self, request: v1.ExtractStreamRequest, known: _KnownRules
    ) -> AsyncGenerator[v1.ExtractStreamResponse, None]:
        for number, rules in request.rules.items():
            known[number] = v1.Rules(name=rules.name), self._cache.compiled(rules)
        response, size = v1.ExtractStreamResponse(), 0
        turn_began = began = time.perf_counter()
        for task in request.pages:
            if task.rules_id not in known:
                raise BadInputError(f"rules_id: no rules were sent under {task.rules_id}")
            rules, engine = known[task.rules_id]
            result = response.results.add()
            if engine and not engine.job.message.rules_from:
                await self._visit(engine, task, result)
            else:
                await self._visit_each(await self._engines(rules, engine, task.page), task, result)
            now = time.perf_counter()
            SECONDS.observe(now - began)
            began, size = now, size + result.ByteSize()
            if now - turn_began > TURN_SECONDS or size > BATCH_BYTES:
                _count_results(response.results)
                yield response
                await asyncio.sleep(0)
                response, size = v1.ExtractStreamResponse(), 0
                turn_began = began = time.perf_counter()
        for number in request.forget:
            known.pop(number, None)
        if response.results or not request.pages:
            _count_results(response.results)
            yield response

    async def _engines(self, rules: v1.Rules, engine: Engine | None, page: v1.Page) -> list[Engine]:
        name = engine.job.message.rules_from if engine else rules.name
        if engine and (engine.job.rules or not name):
            return [engine]
        return Engine.best_for(await self._cache.registered(name, page.url), page)

    async def _visit(self, engine: Engine, task: v1.PageTask, result: v1.PageResult) -> None:
        try:
            engine.visit(task, result, True)
        except NeedsIsolation:
            await self._isolated(engine, task, result)
            result.id = task.id

    async def _visit_each(
        self, engines: list[Engine], task: v1.PageTask, result: v1.PageResult
    ) -> None:
        extractions = [v1.Extraction() for _ in range(len(task.visits) or 1)]
        for engine in engines:
            await self._visit(engine, task, result)
            if not result.extractions:
                break
            for whole, part in zip(extractions, result.extractions, strict=True):
                _add(whole, part)
            result.Clear()
        else:
            result.extractions.extend(extractions)
        result.id = task.id

    async def _isolated(
        self,
        engine: Engine,
        work: v1.PageTask | v1.ExtractRequest,
        answer: v1.PageResult | v1.ExtractResponse,
    ) -> None:
        from fyke_extractor.isolation import IsolatedExtractor

        self._isolation = self._isolation or IsolatedExtractor(self.settings.plugins)
        if (reply := await self._isolation.run(engine, work)) is not None:
            answer.ParseFromString(reply)
            return
        answer.problem.reason = v1.REASON_UNREADABLE
        is_pdf = media.is_pdf(work.page.media_type, work.page.body)
        answer.problem.detail = (
            f"the rules ran for over {seconds_for(work.page.body):.0f} seconds or out of memory;"
            f" the costliest step is: {'pdf' if is_pdf else engine.costliest_step}"
        )

    async def read_form(self, request: v1.ReadFormRequest) -> v1.ReadFormResponse:
        from fyke_extractor.engine.forms import read_form

        if not request.HasField("page"):
            raise BadInputError("page is required")
        chain = Chain(request.form.steps or ["css form"])
        if costly := next((step for step in chain.steps if step.degree > 2), None):
            raise BadInputError(f"form: {costly.line} may run for too long; find the form with css")
        try:
            return read_form(ParsedPage(request.page), chain)
        except UnreadablePage:
            return v1.ReadFormResponse()

    async def scrape_page(self, request: v1.ScrapePageRequest) -> v1.ScrapePageResponse:
        from fyke_extractor.scraping import scrape_page

        return v1.ScrapePageResponse(scrape=await asyncio.to_thread(scrape_page, request))

    async def learn(self, request: v1.LearnRequest) -> v1.LearnResponse:
        from fyke_extractor import learning

        return await asyncio.to_thread(learning.learn, request)

    async def repair(self, request: v1.RepairRequest) -> v1.RepairResponse:
        from fyke_extractor.repair.repairer import repair

        return await asyncio.to_thread(repair, request)

    async def suggest_field(self, request: v1.SuggestFieldRequest) -> v1.SuggestFieldResponse:
        from fyke_extractor import learning

        return await asyncio.to_thread(learning.suggest_field, request)


def _check(engine: Engine, request: v1.ExtractRequest) -> None:
    for name in request.named_rules:
        if name not in engine.job.named:
            known = ", ".join(rule.id for rule in engine.job.rules)
            raise BadInputError(f"named_rules: there is no rule {name!r}; there are: {known}")
    for name in engine.processors:
        find_processor(name)


def _add(whole: v1.Extraction, part: v1.Extraction) -> None:
    urls = dict.fromkeys([*whole.urls.split(), *part.urls.split()])
    invalid, rejected = whole.invalid_links + part.invalid_links, whole.rejected + part.rejected
    whole.MergeFrom(part)
    whole.urls, whole.invalid_links, whole.rejected = "\n".join(urls), invalid, rejected


def _count_results(results: Iterable[v1.PageResult]) -> None:
    if metrics.enabled():
        pages = list(results)
        extractions = [extraction for each in pages for extraction in each.extractions[:]]
        _count_pages([each.problem.reason for each in pages], extractions)


def _count_pages(reasons: list[v1.Reason.ValueType], extractions: list[v1.Extraction]) -> None:
    """Add to the metrics once for each label, since that costs more than the counting."""
    for reason in set(reasons):
        PAGES.add(reasons.count(reason), reason_label(reason) or "ok")
    RECORDS.add(sum(len(each.records) for each in extractions))
    failures: defaultdict[v1.FailureKind.ValueType, int] = defaultdict(int)
    for extraction in extractions:
        for failure in extraction.failures[:]:
            failures[failure.kind] += failure.count
    for kind, count in failures.items():
        FAILURES.add(count, v1.FailureKind.Name(kind).removeprefix("FAILURE_KIND_").lower())
