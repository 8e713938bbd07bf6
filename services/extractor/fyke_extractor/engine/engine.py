"""Applies a job's rules to a page. No I/O."""

import contextlib
import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import orjson

from fyke import v1
from fyke.content import dom
from fyke.errors import FykeError
from fyke.steps.links import LinkResolver
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.web import weburl
from fyke_extractor.engine.fields import Builder
from fyke_extractor.engine.following import download, follow_links
from fyke_extractor.engine.harvest import Errand, Harvest, json_object
from fyke_extractor.engine.plan import Plan, RulePlan

log = logging.getLogger(__name__)

# A slower refresh is a page that is meant to be read first, or a session's time-out.
MAX_REFRESH_SECONDS = 10
# What may be left to run without a way to stop it: a few seconds' worth.
SAFE_OPERATIONS = 5e8

_PLAIN_VISIT = (v1.Visit(),)


class Engine:
    """A job's compiled rules. Raises BadInputError if they are wrong."""

    def __init__(self, job: v1.Job) -> None:
        self.plan = Plan(job)
        self._resolver = LinkResolver()
        steps = self.plan.steps
        self.processors = sorted({step.processor for step in steps} - {""})
        degree, self.costliest_step = max(((s.degree, s.line) for s in steps), default=(1, ""))
        # A node takes about four bytes at the least.
        self._safe_bytes = 4 * SAFE_OPERATIONS ** (1 / degree) if degree > 1 else 0

    def may_run_away(self, page: v1.Page) -> bool:
        """Whether a step that cannot be interrupted could take too long on a page of this size."""
        return bool(self._safe_bytes) and len(page.body) > self._safe_bytes

    @staticmethod
    def best_for(engines: list["Engine"], page: v1.Page) -> list["Engine"]:
        """Groups reach across jobs: leave out each job whose grouped rules another's outdo."""
        fitting: dict[RulePlan, Engine] = {}
        contested = [
            engine
            for engine in (engines if len(engines) > 1 else ())
            if all(rule.group for rule in engine.plan.general) and not engine.may_run_away(page)
        ]
        for engine in contested:
            errand = Errand(engine.plan, engine._resolver, page)
            with contextlib.suppress(UnreadablePage):
                for rule in engine.plan.general:
                    if rule.matches(page.url) and _fits(rule, Harvest(errand, rule, v1.Visit())):
                        fitting[rule] = engine
        winners = {fitting[_best_of(rule.group, fitting)] for rule in fitting} or contested
        return [engine for engine in engines if engine in winners or engine not in contested]

    def extract(
        self, page: v1.Page, *, explain: bool = False, rules: Sequence[str] = ()
    ) -> v1.ExtractResponse:
        """Run the rules that match the page, and those that are named, on a page with no crawl."""
        errand = Errand(self.plan, self._resolver, page)
        errand.traces = [] if explain else None
        response = v1.ExtractResponse()
        try:
            named = [self.plan.named[name] for name in rules]
            harvests = _run_rules(errand, self.plan.general, v1.Visit(), named)
            _settle([harvests], [response.extraction])
        except Exception as error:
            response = v1.ExtractResponse(problem=_unreadable(error))
        response.traces.extend(errand.traces or ())
        return response

    def visit(self, task: v1.PageTask, result: v1.PageResult) -> None:
        """Fill in the result for a page of a crawl."""
        errand = Errand(self.plan, self._resolver, task.page, task)
        result.id = task.id
        try:
            if _is_no_page(errand, result):
                return
            visits = list(task.visits) or _PLAIN_VISIT
            harvests = [_run_visit(errand, visit) for visit in visits]
            for position, visit in enumerate(visits):
                if visit.paged_start:
                    harvests[position] = _page_start(errand, visit, visits, harvests)
            _settle(harvests, [result.extractions.add() for _ in visits])
        except Exception as error:
            result.CopyFrom(v1.PageResult(id=task.id, problem=_unreadable(error)))


def _unreadable(error: Exception) -> v1.Problem:
    """Even a fault of ours costs one page, and not the stream that carries every other."""
    if isinstance(error, FykeError):
        raise error
    if isinstance(error, UnreadablePage):
        return v1.Problem(reason=v1.REASON_UNREADABLE, detail=str(error))
    log.debug("extracting from a page failed", exc_info=error)
    return v1.Problem(reason=v1.REASON_UNREADABLE, detail=ascii(error)[:300])


def _is_no_page(errand: Errand, result: v1.PageResult) -> bool:
    """Whether the page is really a failure, the end of a session, or a redirect."""
    plan, page = errand.plan, errand.page
    for reason, chains in ((v1.REASON_LOGIN, plan.logged_out), (v1.REASON_BAD_PAGE, plan.bad_page)):
        for test in chains:
            if Harvest(errand, None, v1.Visit()).holds("(when)", test):
                result.problem.reason = reason
                result.problem.detail = f"{test.last_line} found something"
                return True
    if url := _refresh_target(page):
        result.refresh = url
    return bool(url)


def _refresh_target(page: ParsedPage) -> str | None:
    """Where a Refresh header, or else a meta tag, redirects to."""
    refresh = None
    for header in page.message.headers:
        if header.name.lower() == "refresh":
            refresh = refresh or dom.read_refresh(header.value.decode(errors="replace"), page.url)
    if not refresh and page.kind == "html" and page.tree.select_one("meta[http-equiv]"):
        refresh = page.tree.meta_refresh(page.base)
    if not refresh or refresh[0] > MAX_REFRESH_SECONDS:
        return None
    url = weburl.normalize(refresh[1], page.base or None)
    return None if url in (page.url, page.base) else url


def _run_visit(errand: Errand, visit: v1.Visit) -> list[Harvest]:
    plan, name = errand.plan, visit.rule
    if visit.paged_start:
        return []
    if not name:
        return _run_rules(errand, plan.general, visit, ())
    if visit.child and (field := plan.children.get(name)):
        harvest = Harvest(errand, field.rule, visit)
        Builder(harvest).set_child_value(field)
        return [harvest]
    if rule := plan.named.get(name):
        # Where the rule matches anyway, it is the empty visit's to run.
        covered = rule.general and rule.matches(errand.page.url)
        return [] if covered else _run_rules(errand, (), visit, [rule])
    raise UnreadablePage(f"the rules have nothing named {name}, which this page was queued for")


def _run_rules(
    errand: Errand, general: Iterable[RulePlan], visit: v1.Visit, named: Sequence[RulePlan]
) -> list[Harvest]:
    url, rules = errand.page.url, list(dict.fromkeys(named))
    for rule in general:
        if rule not in named:
            if rule.matches(url):
                rules.append(rule)
            elif errand.traces is not None:
                steps = [v1.TraceStep(step=each, error="no match") for each in rule.patterns]
                Harvest(errand, rule, visit).trace("(match)", steps)
    harvests, fitting = [], []
    for rule in rules:
        harvests.append(harvest := Harvest(errand, rule, visit))
        if _fits(rule, harvest):
            fitting.append((rule, harvest))
    for rule, harvest in fitting:
        if not rule.group or rule is _best_of(rule.group, (each for each, _ in fitting)):
            _run_rule(rule, harvest)
    return harvests


def _fits(rule: RulePlan, harvest: Harvest) -> bool:
    return not rule.when or all(harvest.holds("(when)", test) for test in rule.when)


def _best_of(group: str, fitting: Iterable[RulePlan]) -> RulePlan:
    return max((rule for rule in fitting if rule.group == group), key=lambda rule: len(rule.when))


def _run_rule(rule: RulePlan, harvest: Harvest) -> None:
    page = harvest.page
    scopes: list[Any] = []
    if rule.fields:
        scopes = harvest.find("(each)", rule.each, page) if rule.each else [page]
        if not scopes and not harvest.failures:
            harvest.miss("(each)", scopes)
        for harvest.position, scope in enumerate(scopes):
            if harvest.position:
                page.check_time()
            Builder(harvest).add_record(rule, scope)
        harvest.position, page.fields = 0, []
    for follow in rule.page_follows:
        follow_links(harvest, follow, page, scopes if rule.each else ())
    for steps, folder in rule.downloads:
        download(harvest, steps, folder)
    if rule.next:
        _page_rule(rule, harvest)


def _contents(harvests: list[Harvest]) -> list[bytes]:
    """A page's items: the records of its lists, or else its records and links."""
    lists = [each for each in harvests if each.rule and each.rule.each and each.rule.fields]
    contents = [content for each in lists or harvests for content in each.contents]
    for each in () if lists else harvests:
        contents += [url.encode() for urls in each.urls for url in urls]
        links = (link.request for link in each.links if not link.paging)
        contents += [request.url.encode() + request.body for request in links]
    return contents


def _end_counting(harvests: Iterable[Harvest]) -> None:
    """A page past the last gives no records, and its lack of them needs no explaining."""
    for harvest in harvests:
        harvest.records, harvest.failures, harvest.rejected = [], {}, 0


def _page_rule(rule: RulePlan, harvest: Harvest) -> None:
    from fyke_extractor.engine import paging

    assert rule.next
    has_items, state, carried = True, b"", harvest.visit.carried
    if rule.next.counter:
        visits = harvest.errand.task.visits
        earlier = next((visit.state for visit in visits if visit.rule == rule.visit_name), b"")
        contents = _contents([harvest])
        repeats, state = paging.counted(earlier, contents)
        has_items = bool(contents) and not repeats
        if earlier and not has_items:
            _end_counting([harvest])
        # A first page with no number counts as 0, yet most sites also serve it as page 1.
        if repeats and not rule.next.counter.start and paging.is_second(earlier):
            has_items = True
    for request, _ in paging.next_requests(harvest, rule.next, has_items, {}):
        covered = rule.general and rule.matches(request.url) and not state
        following = harvest.visits_for("" if covered else rule.visit_name, carried)
        following[-1].state = state
        harvest.links.append(v1.Link(request=request, visits=following, paging=True))


def _page_start(
    errand: Errand, visit: v1.Visit, visits: Sequence[v1.Visit], harvests: list[list[Harvest]]
) -> list[Harvest]:
    """The next page of a start gets the visits that the start itself got."""
    from fyke_extractor.engine import paging

    plan = errand.plan
    if not (start_paging := plan.start_paging.get(visit.paged_start)):
        return []
    names = list(plan.job.starts[visit.paged_start - 1].rules)
    following = [
        v1.Visit(rule=name, carried=visit.carried)
        for name in (["", *names] if plan.general or not names else names)
    ]
    has_items, state = True, b""
    if start_paging.counter:
        done = {
            each.rule: found
            for each, found in zip(visits, harvests, strict=True)
            if not (each.child or each.paged_start)
        }
        own = [
            harvest
            for each in following
            for harvest in (done[each.rule] if each.rule in done else _run_visit(errand, each))
        ]
        contents = _contents(own)
        repeats, state = paging.counted(visit.state, contents)
        has_items = bool(contents) and not repeats
        if visit.state and not has_items:
            _end_counting(own)
    harvest, values = Harvest(errand, None, visit), json_object(visit.values, "visit.values")
    harvest.page.variables = {**values, **harvest.page.variables}
    for request, used in paging.next_requests(harvest, start_paging, has_items, values):
        again = v1.Visit(paged_start=visit.paged_start, carried=visit.carried, state=state)
        again.values = orjson.dumps(used) if used else b""
        harvest.links.append(v1.Link(request=request, visits=[*following, again], paging=True))
    return [harvest]


def _settle(by_visit: list[list[Harvest]], extractions: list[v1.Extraction]) -> None:
    for harvests, extraction in zip(by_visit, extractions, strict=True):
        urls: list[list[str]] = []
        for harvest in harvests:
            if harvest.records:
                extraction.records.extend(harvest.records)
            if harvest.urls:
                urls += harvest.urls
            if harvest.links:
                extraction.links.extend(harvest.links)
            if harvest.invalid_links:
                extraction.invalid_links += harvest.invalid_links
            if harvest.value is not None:
                extraction.value.CopyFrom(harvest.value)
            if harvest.failures:
                _report(harvest, by_visit, extraction)
        extraction.urls = "\n".join(urls[0] if len(urls) == 1 else dict.fromkeys(chain(*urls)))


def _are_alternatives(one: RulePlan, other: RulePlan) -> bool:
    return one.table == other.table or "" != one.layout_of == other.layout_of


def _report(harvest: Harvest, by_visit: list[list[Harvest]], extraction: v1.Extraction) -> None:
    """A rule that gave nothing, where an alternative to it gave records, has not failed."""
    failures = list(harvest.failures.values())
    rule = harvest.rule
    served = [each.rule for harvests in by_visit for each in harvests if each.records]
    if not (
        rule and rule.fields and any(each and _are_alternatives(rule, each) for each in served)
    ):
        extraction.rejected += harvest.rejected
    elif not harvest.records and not harvest.visit.child:
        failures = [each for each in failures if each.kind == v1.FAILURE_KIND_ERROR]
    extraction.failures.extend(failures)
