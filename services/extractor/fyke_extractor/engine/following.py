"""The requests that `follow`, `from` and `download` make of a page."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from fyke import v1
from fyke.content import dom
from fyke.errors import BadInputError
from fyke.model.records import value_at
from fyke.steps.chain import Chain, Nothing
from fyke.steps.page import ParsedPage
from fyke.steps.values import address_of, is_blank, plain_of, with_srcsets_split
from fyke.web import secrets, weburl
from fyke_extractor.engine.compiled import CompiledField, CompiledFollow
from fyke_extractor.engine.context import RuleOutput


class LinkedRequest(NamedTuple):
    """A request that a page leads to, with the values that go along with it."""

    request: v1.Request
    carried: dict[str, Any]
    # The values that went into the request's template.
    values: dict[str, Any]


def urls_of(output: RuleOutput, found: list[Any]) -> list[str]:
    return _resolved_links(output, list(map(address_of, with_srcsets_split(found))))


def _resolved_links(output: RuleOutput, hrefs: list[str]) -> list[str]:
    urls, invalid = output.context.resolver.resolve(hrefs, output.page)
    output.invalid_links += invalid
    return urls


def follow_links(
    output: RuleOutput, follow: CompiledFollow, scope: Any, items: Sequence[Any] = ()
) -> None:
    """Add the links that a `follow` finds. `items` are the matches of the rule's `each`."""
    if follow.plain:
        page = output.page
        quick = follow.all_links and output.context.traces is None
        if quick and scope is page and page.kind == "html":
            output.urls.append(_resolved_links(output, dom.hrefs(page.tree)))
        else:
            output.urls.append(urls_of(output, output.find("(follow)", follow.steps, scope)))
        return
    own = _carried_from_items(output, follow, items) if items and follow.carry else {}
    for linked in requests_of(output, follow, scope, "(follow)", {}):
        values = (
            linked.carried | own[linked.request.url]
            if linked.request.url in own
            else linked.carried
        )
        carried = orjson.dumps(values) if values else b""
        visits = output.visits_for(follow.rule, carried)
        output.links.append(v1.Link(request=linked.request, visits=visits))


def _carried_from_items(
    output: RuleOutput, follow: CompiledFollow, items: Sequence[Any]
) -> dict[str, dict[str, Any]]:
    """The values to carry, by URL: a link inside an item carries that item's own values."""
    page, by_url = output.page, dict[str, dict[str, Any]]()
    columns = {
        name: [chain.run(item, page, True, None) for item in page.in_time(items)]
        for name, chain in follow.carry
    }
    # What no item holds belongs to the page.
    columns = {name: column for name, column in columns.items() if any(column)}
    for position, item in enumerate(page.in_time(items) if columns and not follow.template else ()):
        values = {
            name: plain_of(column[position][0]) if column[position] else None
            for name, column in columns.items()
        }
        hrefs = list(map(address_of, follow.steps.items(item, page, None)))
        for url in output.context.resolver.resolve(hrefs, page)[0]:
            by_url.setdefault(url, values)
    return by_url


def download(output: RuleOutput, chain: Chain, folder: str) -> None:
    for url in urls_of(output, output.find("(download)", chain, output.page)):
        output.links.append(v1.Link(request=v1.Request(url=url), download_to=folder))


def file_hole(field: CompiledField, url: str, path: Sequence[str | int]) -> v1.Hole:
    """The place in a record that waits for the path of a downloaded file."""
    link = v1.Link(
        request=v1.Request(url=url), download_to=field.download_to, visits=[v1.Visit(child=True)]
    )
    return v1.Hole(path=orjson.dumps(path), link=link, field=field.dotted)


def requests_of(
    output: RuleOutput, follow: CompiledFollow, scope: Any, label: str, given: dict[str, Any]
) -> list[Any]:
    """The LinkedRequests that a `follow` or `from` makes, or a Nothing that says why none."""
    found = output.find(label, follow.steps, scope)
    if not found:
        return found
    requests, why = [], Nothing(follow.steps.last_line, "it gave no http or https URL")
    for item, url, carried in _targets(output, follow, scope, found):
        output.page.check_time()
        try:
            requests.append(_linked_request(output, follow, item, url, carried, given))
        except BadInputError as error:
            why = Nothing(follow.template or follow.steps.last_line, str(error))
            if label == "(follow)":
                output.miss(label, why)
    return requests or why


def _targets(
    output: RuleOutput, follow: CompiledFollow, scope: Any, found: list[Any]
) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    """For each request: what its `values` are read from, its URL if found, and what it carries."""
    if follow.template:
        return ((item, "", _carried(output, follow, [item, scope])) for item in found)
    carried = _carried(output, follow, [scope])
    return ((scope, url, carried) for url in urls_of(output, found))


def _carried(output: RuleOutput, follow: CompiledFollow, scopes: list[Any]) -> dict[str, Any]:
    carried = dict(output.carried)
    for name, chain in follow.carry:
        label = f"(carry {name})"
        for scope in scopes:
            if found := output.find(label, chain, scope, first=True):
                break
        carried[name] = plain_of(found[0]) if found else None
        if isinstance(found, Nothing) and not found.error:
            output.miss(label, found)
    return carried


def _linked_request(
    output: RuleOutput,
    follow: CompiledFollow,
    item: Any,
    url: str,
    carried: dict[str, Any],
    given: dict[str, Any],
) -> LinkedRequest:
    if not follow.builder:
        return LinkedRequest(v1.Request(url=url), carried, {})
    chains, values = dict(follow.values), {}
    for name in follow.builder.names:
        if name in given:
            value = given[name]
        elif name in chains:
            found = output.find(f"(value {name})", chains[name], item, first=True)
            value = plain_of(found[0]) if found else None
        elif name == "value" and follow.steps.steps:
            value = url or plain_of(item)
        else:
            value = look_up(name, output.page, carried)
        if is_blank(value):
            raise BadInputError(f"{{{name}}} has no value")
        values[name] = value
    request = follow.builder.build(values)
    if url and request.has_secrets and secrets.names_in(url):
        raise BadInputError("the link holds a secret's name, which only a job may write")
    return LinkedRequest(resolved(request, url, output.page.base), carried, values)


def look_up(name: str, page: ParsedPage, carried: dict[str, Any]) -> Any:
    """A placeholder's value: an earlier field, else a carried value, else a param."""
    for values in (*page.fields, carried):
        if name in values or name.partition(".")[0] in values:
            return value_at(values, name)
    return page.variables.get(name)


def resolved(request: v1.Request, url: str, base: str) -> v1.Request:
    """The request with `url`, or else its own, made absolute."""
    # A page chooses its base, and must not slip a secret's name into the URL by it.
    if request.has_secrets and secrets.names_in(base):
        base = weburl.origin_of(base) + "/"
    absolute = url or weburl.normalize(request.url, base or None, routes=True)
    if not absolute:
        raise BadInputError(f"{request.url[:100]!r} is no http or https URL")
    request.url = absolute
    return request
