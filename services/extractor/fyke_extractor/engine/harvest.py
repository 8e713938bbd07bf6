"""What one rule makes of one page, while it is being made."""

from typing import Any

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.chain import Chain, Nothing
from fyke.steps.links import LinkResolver
from fyke.steps.page import ParsedPage
from fyke_extractor.engine.plan import Plan, RulePlan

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


class Errand:
    """One page, with the request and the visits that led to it."""

    def __init__(
        self, plan: Plan, resolver: LinkResolver, page: v1.Page, task: v1.PageTask = _NO_TASK
    ) -> None:
        self.plan = plan
        self.resolver = resolver
        self.task = task
        self.page = ParsedPage(page)
        self.traces: list[v1.Trace] | None = None

    @property
    def request(self) -> v1.Request:
        """A copy, to change."""
        request = v1.Request()
        request.CopyFrom(self.task.request)
        request.url = request.url or self.page.url
        return request


class Harvest:
    def __init__(self, errand: Errand, rule: RulePlan | None, visit: v1.Visit) -> None:
        self.errand = errand
        self.page = page = errand.page
        self.rule = rule
        self.visit = visit
        self.carried = json_object(visit.carried, "visit.carried") if visit.carried else {}
        page.variables = errand.plan.params | self.carried if self.carried else errand.plan.params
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
        traces = self.errand.traces
        if traces is not None and len(traces) < MAX_TRACES:
            trace = v1.Trace(position=self.position, field=field, steps=steps)
            if self.rule:
                trace.rule, trace.table = self.rule.id, self.rule.table
            if not field.endswith(")"):
                trace.value_json = orjson.dumps(value).decode()
            traces.append(trace)

    def find(self, label: str, chain: Chain, scope: Any, first: bool = False) -> list[Any]:
        """Run a chain that is no field's value. Finding nothing is no failure, but an error is."""
        steps: list[v1.TraceStep] | None = None if self.errand.traces is None else []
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
        """A named rule runs besides those that match."""
        general = [v1.Visit(carried=carried)] if self.errand.plan.general or not rule else []
        return [*general, v1.Visit(rule=rule, carried=carried)] if rule else general
