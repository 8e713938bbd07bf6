"""Applies a job's rules to a page. No I/O."""

import contextlib
import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from fyke import v1
from fyke.errors import FykeError
from fyke.steps.links import LinkResolver
from fyke.steps.page import NeedsIsolation, PageTooLarge, UnreadablePage
from fyke_extractor.engine.alternatives import keep_best_fit, report_failures
from fyke_extractor.engine.compiled import CompiledJob, CompiledRule
from fyke_extractor.engine.context import PageContext, RuleOutput
from fyke_extractor.engine.fields import RecordBuilder
from fyke_extractor.engine.following import download, follow_links
from fyke_extractor.engine.limits import PageLimits
from fyke_extractor.engine.non_pages import report_non_page
from fyke_extractor.engine.pdfs import UNREAD_PDF, require_readable
from fyke_extractor.engine.rows import values_of_row
from fyke_extractor.engine.shortfalls import note_shortfalls
from fyke_extractor.engine.truncation import truncation_of

log = logging.getLogger(__name__)

_PLAIN_VISIT = (v1.Visit(),)


class Engine:
    """Runs a job's rules on pages. Creating one raises BadInputError if the rules are wrong."""

    def __init__(self, job: v1.Job) -> None:
        self.job = CompiledJob(job)
        self._resolver = LinkResolver()
        self._limits = PageLimits(job)
        steps = self.job.steps
        self.processors = sorted({step.processor for step in steps} - {""})
        self.costliest_step = max(((s.degree, s.line) for s in steps), default=(1, ""))[1]
        self._reads_pdf = any(step.line == "pdf" for step in steps)

    def _prepare(self, context: PageContext, shares_process: bool) -> None:
        if shares_process and self._reads_pdf and context.page.is_pdf:
            raise NeedsIsolation
        context.page.shares_process = shares_process

    @staticmethod
    def best_for(engines: list["Engine"], page: v1.Page) -> list["Engine"]:
        """The engines to run on a page: a job is left out if another wins its rules' groups."""
        fitting: dict[CompiledRule, Engine] = {}
        contested = [
            engine
            for engine in (engines if len(engines) > 1 else ())
            if all(rule.group for rule in engine.job.general)
        ]
        for engine in list(contested):
            try:
                fitting |= dict.fromkeys(engine._fitting_rules(page), engine)
            except NeedsIsolation:
                contested.remove(engine)
        winners = {fitting[_best_of(rule.group, fitting)] for rule in fitting} or contested
        return [engine for engine in engines if engine in winners or engine not in contested]

    def _fitting_rules(self, page: v1.Page) -> list[CompiledRule]:
        context, fitting = PageContext(self.job, self._resolver, page), []
        self._prepare(context, True)
        with contextlib.suppress(UnreadablePage):
            for rule in self.job.general:
                if rule.matches(page.url) and _fits(rule, RuleOutput(context, rule, v1.Visit())):
                    fitting.append(rule)
        return fitting

    def extract(
        self,
        page: v1.Page,
        *,
        explain: bool = False,
        rules: Sequence[str] = (),
        shares_process: bool = False,
        list_place: str = "",
    ) -> v1.ExtractResponse:
        """Run the rules that match the page, and those that are named, on a page with no crawl.

        With `shares_process`, raises NeedsIsolation rather than start a step that might run away.
        `list_place` is as in a Visit.
        """
        context = PageContext(self.job, self._resolver, page)
        self._prepare(context, shares_process)
        context.traces = [] if explain else None
        response = v1.ExtractResponse()
        try:
            named = [self.job.named[name] for name in rules]
            outputs = _run_rules(context, self.job.general, v1.Visit(list_place=list_place), named)
            if context.page.is_pdf and not outputs:
                response.problem.CopyFrom(UNREAD_PDF)
            _merge_outputs([outputs], [response.extraction])
        except Exception as error:
            response = v1.ExtractResponse(problem=_problem_of(error))
        response.traces.extend(context.traces or ())
        return response

    def visit(self, task: v1.PageTask, result: v1.PageResult, shares_process: bool = False) -> None:
        """Fill in the result for a page of a crawl. `shares_process` is as for `extract`."""
        context = PageContext(self.job, self._resolver, task.page, task)
        self._prepare(context, shares_process)
        result.id = task.id
        try:
            self._limits.check_page(context.page)
            if report_non_page(context, result):
                return
            visits = list(task.visits) or _PLAIN_VISIT
            outputs = [_run_visit(context, visit) for visit in visits]
            if context.page.is_pdf and not any(outputs):
                result.problem.CopyFrom(UNREAD_PDF)
                return
            for position, visit in enumerate(visits):
                if visit.paged_start:
                    from fyke_extractor.engine.page_turns import follow_start

                    outputs[position] = follow_start(context, visit, visits, outputs, _run_visit)
            extractions = [result.extractions.add() for _ in visits]
            if context.is_judged and _may_fall_short(outputs):
                note_shortfalls(context, outputs, extractions)
            if context.is_judged and (truncation := truncation_of(context.page)):
                extractions[0].truncation = truncation
            _merge_outputs(outputs, extractions)
            if context.click:
                result.click.CopyFrom(context.click)
            self._limits.check_result(result)
        except Exception as error:
            result.CopyFrom(v1.PageResult(id=task.id, problem=_problem_of(error)))


def _may_fall_short(by_visit: list[list[RuleOutput]]) -> bool:
    """A quick test that spares most pages a closer look."""
    gave = False
    for outputs in by_visit:
        for output in outputs:
            if output.failures or output.draft is not None:
                return True
            gave = gave or bool(output.records)
    return not gave


def _problem_of(error: Exception) -> v1.Problem:
    """The page's problem. Even a bug costs one page, and not the stream that carries the rest."""
    if isinstance(error, FykeError | NeedsIsolation):
        raise error
    if isinstance(error, PageTooLarge):
        return v1.Problem(reason=v1.REASON_TOO_LARGE, detail=str(error))
    if isinstance(error, UnreadablePage):
        return v1.Problem(reason=v1.REASON_UNREADABLE, detail=str(error))
    if isinstance(error, RecursionError | MemoryError):
        return v1.Problem(
            reason=v1.REASON_UNREADABLE, detail="it is too large or too deeply nested"
        )
    log.error("a fault in Fyke stopped the extraction of a page", exc_info=error)
    detail = f"a fault in Fyke, not in the page; please report it: {ascii(error)[:300]}"
    return v1.Problem(reason=v1.REASON_INTERNAL_ERROR, detail=detail)


def _run_visit(context: PageContext, visit: v1.Visit) -> list[RuleOutput]:
    job, name = context.job, visit.rule
    if visit.paged_start:
        return []
    if not name:
        return _run_rules(context, job.general, visit, ())
    if visit.child and (field := job.children.get(name)):
        require_readable(field, context.page)
        output = RuleOutput(context, field.rule, visit)
        RecordBuilder(output).set_child_value(field)
        return [output]
    if rule := job.named.get(name):
        # Where the rule matches anyway, it is the empty visit's to run.
        covered = rule.general and rule.matches(context.page.url)
        return [] if covered else _run_rules(context, (), visit, [rule])
    raise UnreadablePage(f"the rules have nothing named {name}, which this page was queued for")


def _run_rules(
    context: PageContext,
    general: Iterable[CompiledRule],
    visit: v1.Visit,
    named: Sequence[CompiledRule],
) -> list[RuleOutput]:
    url, rules = context.page.url, list(dict.fromkeys(named))
    for rule in general:
        if rule not in named:
            if rule.matches(url):
                rules.append(rule)
            elif context.traces is not None:
                steps = [v1.TraceStep(step=each, error="no match") for each in rule.patterns]
                RuleOutput(context, rule, visit).trace("(match)", steps)
    if context.page.is_pdf:
        rules = [rule for rule in rules if rule.reads_pdf]
    outputs, fitting = [], []
    for rule in rules:
        outputs.append(output := RuleOutput(context, rule, visit))
        if _fits(rule, output):
            fitting.append((rule, output))
    for rule, output in fitting:
        if not rule.group or rule is _best_of(rule.group, (each for each, _ in fitting)):
            _run_rule(rule, output)
    if partial := [(rule, each) for rule, each in fitting if each.rejected and rule.best_fit]:
        keep_best_fit(partial, outputs)
    return outputs


def _fits(rule: CompiledRule, output: RuleOutput) -> bool:
    return not rule.when or all(output.holds("(when)", test) for test in rule.when)


def _best_of(group: str, fitting: Iterable[CompiledRule]) -> CompiledRule:
    return max((rule for rule in fitting if rule.group == group), key=lambda rule: len(rule.when))


def _run_rule(rule: CompiledRule, output: RuleOutput) -> None:
    page = output.page
    scopes: list[Any] = []
    if rule.auto:
        from fyke_extractor.engine.automatic import add_automatic_records

        scopes = add_automatic_records(rule, output)
    elif rule.gives_records:
        scopes = output.find("(each)", rule.each, page) if rule.each else [page]
        if not scopes and not output.failures:
            output.miss("(each)", scopes)
        for output.position, scope in enumerate(scopes):
            if output.position:
                page.check_time()
            row = values_of_row(scope) if rule.keeps_rows else None
            RecordBuilder(output).add_record(rule, scope, row)
        output.position, page.fields = 0, []
    for follow in rule.page_follows:
        follow_links(output, follow, page, scopes if rule.gives_list else ())
    for steps, folder in rule.downloads:
        download(output, steps, folder)
    if rule.next:
        from fyke_extractor.engine import page_turns

        page_turns.follow_rule(rule, output)


def _merge_outputs(by_visit: list[list[RuleOutput]], extractions: list[v1.Extraction]) -> None:
    for outputs, extraction in zip(by_visit, extractions, strict=True):
        urls: list[list[str]] = []
        for output in outputs:
            if output.records:
                extraction.records.extend(output.records)
            if output.origins:
                extraction.origins.extend(output.origins)
            if output.urls:
                urls += output.urls
            if output.links:
                extraction.links.extend(output.links)
            if output.invalid_links:
                extraction.invalid_links += output.invalid_links
            if output.value is not None:
                extraction.value.CopyFrom(output.value)
            if output.failures:
                report_failures(output, by_visit, extraction)
        extraction.urls = "\n".join(urls[0] if len(urls) == 1 else dict.fromkeys(chain(*urls)))
