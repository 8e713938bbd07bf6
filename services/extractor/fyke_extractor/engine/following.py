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
from fyke.steps.values import address_of, is_blank, plain_of
from fyke.web import secrets, weburl
from fyke_extractor.engine.harvest import Harvest
from fyke_extractor.engine.plan import FollowPlan


class Lead(NamedTuple):
    request: v1.Request
    carried: dict[str, Any]
    # The values that went into the request's template.
    values: dict[str, Any]


def urls_of(harvest: Harvest, found: list[Any]) -> list[str]:
    return _resolved_links(harvest, list(map(address_of, found)))


def _resolved_links(harvest: Harvest, hrefs: list[str]) -> list[str]:
    urls, invalid = harvest.errand.resolver.resolve(hrefs, harvest.page)
    harvest.invalid_links += invalid
    return urls


def follow_links(
    harvest: Harvest, follow: FollowPlan, scope: Any, items: Sequence[Any] = ()
) -> None:
    """`items` are what the rule's `each` found in the scope."""
    if follow.plain:
        page = harvest.page
        quick = follow.all_links and harvest.errand.traces is None
        if quick and scope is page and page.kind == "html":
            harvest.urls.append(_resolved_links(harvest, dom.hrefs(page.tree)))
        else:
            harvest.urls.append(urls_of(harvest, harvest.find("(follow)", follow.steps, scope)))
        return
    own = _carried_from_items(harvest, follow, items) if items and follow.carry else {}
    for lead in leads_of(harvest, follow, scope, "(follow)", {}):
        values = lead.carried | own[lead.request.url] if lead.request.url in own else lead.carried
        carried = orjson.dumps(values) if values else b""
        visits = harvest.visits_for(follow.rule, carried)
        harvest.links.append(v1.Link(request=lead.request, visits=visits))


def _carried_from_items(
    harvest: Harvest, follow: FollowPlan, items: Sequence[Any]
) -> dict[str, dict[str, Any]]:
    """By URL: a link inside an item carries that item's values, and not the first item's."""
    page, by_url = harvest.page, dict[str, dict[str, Any]]()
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
        for url in harvest.errand.resolver.resolve(hrefs, page)[0]:
            by_url.setdefault(url, values)
    return by_url


def download(harvest: Harvest, chain: Chain, folder: str) -> None:
    for url in urls_of(harvest, harvest.find("(download)", chain, harvest.page)):
        harvest.links.append(v1.Link(request=v1.Request(url=url), download_to=folder))


def leads_of(
    harvest: Harvest, follow: FollowPlan, scope: Any, label: str, given: dict[str, Any]
) -> list[Any]:
    """A list of Leads, or a Nothing."""
    found = harvest.find(label, follow.steps, scope)
    if not found:
        return found
    leads, why = [], Nothing(follow.steps.last_line, "it gave no http or https URL")
    for item, url, carried in _targets(harvest, follow, scope, found):
        harvest.page.check_time()
        try:
            leads.append(_lead(harvest, follow, item, url, carried, given))
        except BadInputError as error:
            why = Nothing(follow.template or follow.steps.last_line, str(error))
            if label == "(follow)":
                harvest.miss(label, why)
    return leads or why


def _targets(
    harvest: Harvest, follow: FollowPlan, scope: Any, found: list[Any]
) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    """For each request: what its `values` are read from, its URL if found, and what it carries."""
    if follow.template:
        return ((item, "", _carried(harvest, follow, [item, scope])) for item in found)
    carried = _carried(harvest, follow, [scope])
    return ((scope, url, carried) for url in urls_of(harvest, found))


def _carried(harvest: Harvest, follow: FollowPlan, scopes: list[Any]) -> dict[str, Any]:
    carried = dict(harvest.carried)
    for name, chain in follow.carry:
        label = f"(carry {name})"
        for scope in scopes:
            if found := harvest.find(label, chain, scope, first=True):
                break
        carried[name] = plain_of(found[0]) if found else None
        if isinstance(found, Nothing) and not found.error:
            harvest.miss(label, found)
    return carried


def _lead(
    harvest: Harvest,
    follow: FollowPlan,
    item: Any,
    url: str,
    carried: dict[str, Any],
    given: dict[str, Any],
) -> Lead:
    if not follow.builder:
        return Lead(v1.Request(url=url), carried, {})
    chains, values = dict(follow.values), {}
    for name in follow.builder.names:
        if name in given:
            value = given[name]
        elif name in chains:
            found = harvest.find(f"(value {name})", chains[name], item, first=True)
            value = plain_of(found[0]) if found else None
        elif name == "value" and follow.steps.steps:
            value = url or plain_of(item)
        else:
            value = look_up(name, harvest.page, carried)
        if is_blank(value):
            raise BadInputError(f"{{{name}}} has no value")
        values[name] = value
    request = follow.builder.build(values)
    if url and request.has_secrets and secrets.names_in(url):
        raise BadInputError("the link holds a secret's name, which only a job may write")
    return Lead(resolved(request, url, harvest.page.base), carried, values)


def look_up(name: str, page: ParsedPage, carried: dict[str, Any]) -> Any:
    """An earlier field, else a carried value, else a param."""
    for values in (*page.fields, carried):
        if name in values or name.partition(".")[0] in values:
            return value_at(values, name)
    return page.variables.get(name)


def resolved(request: v1.Request, url: str, base: str) -> v1.Request:
    """The request with `url`, or else its own, made absolute."""
    # A page chooses its base, and must not slip a secret's name into the URL by it.
    if request.has_secrets and secrets.names_in(base):
        base = weburl.origin_of(base) + "/"
    absolute = url or weburl.normalize(request.url, base or None)
    if not absolute:
        raise BadInputError(f"{request.url[:100]!r} is no http or https URL")
    request.url = absolute
    return request
