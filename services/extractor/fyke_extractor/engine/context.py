"""The state of one page's extraction, and of each rule that runs on it."""

from collections.abc import Sequence
from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.chain import Chain, Nothing
from fyke.steps.links import LinkResolver
from fyke.steps.page import ParsedPage
from fyke_extractor.engine.canonical import canonical_of
from fyke_extractor.engine.compiled import CompiledJob, CompiledRule

MAX_TRACES = 5000

_NO_TASK = v1.PageTask()


def json_object(data: bytes, name: str) -> dict[str, Any]:
    try:
        value = orjson.loads(data) if data else {}
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise BadInputError(f"{name} must be a JSON object")
    return value


class PageContext:
    """A parsed page, with the job and the task that it is being extracted for."""

    def __init__(
        self, job: CompiledJob, resolver: LinkResolver, page: v1.Page, task: v1.PageTask = _NO_TASK
    ) -> None:
        self.job = job
        self.resolver = resolver
        self.task = task
        self.is_judged = task.judged and not job.message.listing
        self.page = ParsedPage(page)
        self.traces: list[v1.Trace] | None = None
        # The click that leads to the next page, if a `next` asks for one.
        self.click: v1.BrowserAction | None = None
        # Where `auto: list` found the page's list, which the next page is told.
        self.list_place = ""
        self._canonical: v1.Canonical.ValueType | None = None

    @property
    def canonical(self) -> "v1.Canonical.ValueType":
        if self._canonical is None:
            self._canonical = canonical_of(self.page)
        return self._canonical

    @property
    def request(self) -> v1.Request:
        """A copy of the page's request, which the caller may change."""
        request = v1.Request()
        request.CopyFrom(self.task.request)
        request.url = request.url or self.page.url
        return request


class RuleOutput:
    """Collects the records, links and failures that one rule gives on one page."""

    def __init__(self, context: PageContext, rule: CompiledRule | None, visit: v1.Visit) -> None:
        self.context = context
        self.page = page = context.page
        self.rule = rule
        self.visit = visit
        self.carried = json_object(visit.carried, "visit.carried") if visit.carried else {}
        page.variables = context.job.params | self.carried if self.carried else context.job.params
        page.fields = []
        self.records: list[v1.Record] = []
        self.value: v1.Record | None = None
        # A list for each plain `follow`, with no repeats of its own.
        self.urls: list[list[str]] = []
        self.links: list[v1.Link] = []
        self.invalid_links = 0
        self.rejected = 0
        self.failures: dict[tuple[int, str, str], v1.Failure] = {}
        # What each record holds, where a counter must tell this page from earlier ones.
        self.contents: list[bytes] = []
        self.origins: list[v1.ValueOrigin] = []
        # What a `next` found in place of a URL: links that run a script, or buttons.
        self.scripted_links: list[Any] = []
        # The values of a record that lacks some, or a child's value, and what they wait for.
        self.draft: Any = None
        self.draft_holes: Sequence[v1.Hole] = ()
        # The page repeats an earlier one of its list.
        self.repeats = False
        # The record in hand.
        self.position = 0

    def fail(self, kind: "v1.FailureKind.ValueType", field: str, step: str, detail: str) -> None:
        if known := self.failures.get((kind, field, step)):
            known.count += 1
            return
        rule, table = (self.rule.id, self.rule.table) if self.rule else ("", "")
        self.failures[kind, field, step] = v1.Failure(
            kind=kind, rule=rule, table=table, field=field, step=step, detail=detail[:300], count=1
        )

    def miss(self, field: str, nothing: list[Any]) -> None:
        assert isinstance(nothing, Nothing)
        kind = v1.FAILURE_KIND_ERROR if nothing.error else v1.FAILURE_KIND_EMPTY
        self.fail(kind, field, nothing.step, nothing.detail)

    def trace(self, field: str, steps: list[v1.TraceStep], value: Any = None) -> None:
        traces = self.context.traces
        if traces is not None and len(traces) < MAX_TRACES:
            trace = v1.Trace(position=self.position, field=field, steps=steps)
            if self.rule:
                trace.rule, trace.table = self.rule.id, self.rule.table
            if not field.endswith(")"):
                trace.value_json = orjson.dumps(value).decode()
            traces.append(trace)

    def find(self, label: str, chain: Chain, scope: Any, first: bool = False) -> list[Any]:
        """Run a chain that is no field's value. Finding nothing is no failure, but an error is."""
        steps: list[v1.TraceStep] | None = None if self.context.traces is None else []
        page = self.page
        found = chain.run(scope, page, True, steps) if first else chain.items(scope, page, steps)
        if steps:
            self.trace(label, steps)
        if isinstance(found, Nothing) and found.error:
            self.miss(label, found)
        return found

    def holds(self, label: str, chain: Chain) -> bool:
        """Whether the chain finds something on the page, other than false or an empty array."""
        found = self.find(label, chain, self.page, first=True)
        return any(value is not False and value != [] for value in found)

    def visits_for(self, rule: str, carried: bytes) -> list[v1.Visit]:
        """The visits for a link to a named rule: that rule's, and one for the rules that match."""
        general = [v1.Visit(carried=carried)] if self.context.job.general or not rule else []
        return [*general, v1.Visit(rule=rule, carried=carried)] if rule else general
