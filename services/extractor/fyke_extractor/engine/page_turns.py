"""Takes a list on to its next page, or ends it at a page that is empty or a repeat."""

from collections.abc import Callable, Iterable, Sequence

import orjson

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke_extractor.engine import paging
from fyke_extractor.engine.compiled import CompiledRule
from fyke_extractor.engine.context import PageContext, RuleOutput, json_object


def follow_rule(rule: CompiledRule, output: RuleOutput) -> None:
    """Link to the next page of a rule that has `next`."""
    assert rule.next
    has_items, state, carried = True, b"", output.visit.carried
    visits = output.context.task.visits
    earlier = next((visit.state for visit in visits if visit.rule == rule.visit_name), b"")
    if rule.next.counter:
        contents = _contents([output])
        repeats, state = paging.counted(earlier, contents)
        has_items = bool(contents) and not repeats
        if earlier and not has_items:
            _discard_records([output])
        # A first page with no number counts as 0, yet most sites also serve it as page 1.
        if repeats and not rule.next.counter.start and paging.is_second(earlier):
            has_items = True
    requests = paging.next_requests(output, rule.next, has_items, {})
    if not rule.next.counter and (earlier or output.scripted_links):
        postback, state = _post_back(output, [output], earlier)
        requests += [(postback, {})] if postback else []
    for request, _ in requests:
        covered = rule.general and rule.matches(request.url) and not state
        following = output.visits_for("" if covered else rule.visit_name, carried)
        following[-1].state = state
        paging.add_link(output, request, following, rule.next)


def follow_start(
    context: PageContext,
    visit: v1.Visit,
    visits: Sequence[v1.Visit],
    outputs: list[list[RuleOutput]],
    run_visit: Callable[[PageContext, v1.Visit], list[RuleOutput]],
) -> list[RuleOutput]:
    """Link to a start's next page, with the same visits that the start itself got."""
    job = context.job
    if not (start_paging := job.start_paging.get(visit.paged_start)):
        return []
    names = list(job.message.starts[visit.paged_start - 1].rules)
    following = [
        v1.Visit(rule=name, carried=visit.carried)
        for name in (["", *names] if job.general or not names else names)
    ]
    has_items, state = True, b""

    def own_outputs() -> list[RuleOutput]:
        done = {
            each.rule: found
            for each, found in zip(visits, outputs, strict=True)
            if not (each.child or each.paged_start)
        }
        return [
            output
            for each in following
            for output in (done[each.rule] if each.rule in done else run_visit(context, each))
        ]

    if start_paging.counter:
        contents = _contents(own := own_outputs())
        repeats, state = paging.counted(visit.state, contents)
        has_items = bool(contents) and not repeats
        if visit.state and not has_items:
            _discard_records(own)
    output, values = RuleOutput(context, None, visit), json_object(visit.values, "visit.values")
    output.page.variables = {**values, **output.page.variables}
    requests = paging.next_requests(output, start_paging, has_items, values)
    if not start_paging.counter and (visit.state or output.scripted_links):
        postback, state = _post_back(output, own_outputs(), visit.state)
        requests += [(postback, values)] if postback else []
    for request, used in requests:
        again = v1.Visit(paged_start=visit.paged_start, carried=visit.carried, state=state)
        again.values = orjson.dumps(used) if used else b""
        paging.add_link(output, request, [*following, again], start_paging)
    return [output]


def _contents(outputs: list[RuleOutput]) -> list[bytes]:
    """A page's items: the records of its lists, or else its records and links."""
    lists = [each for each in outputs if each.rule and each.rule.gives_list]
    contents = [content for each in lists or outputs for content in each.contents]
    for each in () if lists else outputs:
        contents += [url.encode() for urls in each.urls for url in urls]
        links = (link.request for link in each.links if not link.paging)
        contents += [request.url.encode() + request.body for request in links]
    return contents


def _discard_records(outputs: Iterable[RuleOutput]) -> None:
    """Drop the records and failures of a counter's page that lies past the last one."""
    for output in outputs:
        output.repeats |= bool(output.records)
        output.records, output.failures, output.rejected = [], {}, 0


def _post_back(
    output: RuleOutput, own: list[RuleOutput], state: bytes
) -> tuple[v1.Request | None, bytes]:
    """The postback for a list's next page, and its state. A repeated page ends the list."""
    # The page's URL is left out, since a form's action need not be where the list began.
    items = [record.json.rpartition(b'"_url"')[0] for each in own for record in each.records]
    repeats, state = paging.counted(state, items or _contents(own) or [_page_text(output.page)])
    if repeats:
        _discard_records(own)
        return None, state
    request = paging.postback_request(output, paging.PagingHistory(state).pages)
    return request, state if request else b""


def _page_text(page: ParsedPage) -> bytes:
    return visible_text(page.tree).encode() if page.kind == "html" else page.body
