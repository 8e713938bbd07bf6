"""How a page leads to the next: by links, by a cursor, or by a counter."""

import hashlib
import re
from typing import Any
from urllib.parse import quote, unquote_plus

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.values import is_blank, plain_of, text_of
from fyke.templates.request import FORM, JSON, defuse_encoded, defuse_json
from fyke.web import secrets, weburl
from fyke_extractor.engine.following import resolved, urls_of
from fyke_extractor.engine.harvest import Harvest, json_object
from fyke_extractor.engine.plan import PagingPlan

# Pages that are appended to one value.
MAX_CHAIN = 1000
# A counter that gives records of its own remembers its first page and this many recent ones.
RECENT_PAGES = 32

_LABEL = "(next)"
# A request, and the values of its template.
Next = tuple[v1.Request, dict[str, Any]]


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


class Trail:
    """Visit.state: what the earlier pages were."""

    def __init__(self, state: bytes) -> None:
        saved = json_object(state, "visit.state")
        self.requests: list[str] = saved.get("requests", [])
        self.contents: list[str] = saved.get("contents", [])
        self.keys: set[str] = set(saved.get("keys", []))
        # URLs that a pager has listed, and that are still to be read.
        self.waiting: list[str] = saved.get("waiting", [])

    def saved(self) -> bytes:
        return orjson.dumps(vars(self) | {"keys": sorted(self.keys)})

    def repeats(self, content: bytes) -> bool:
        """Whether an earlier page held this. It is remembered from now on."""
        known = digest(content) in self.contents
        self.contents.append(digest(content))
        return known


def _identity(request: v1.Request) -> str:
    headers = sorted(request.options.headers.items())
    return digest(orjson.dumps([request.url, headers]) + request.body)


def _goes_on(harvest: Harvest, paging: PagingPlan) -> bool:
    if not paging.condition:
        return True
    found = harvest.find("(while)", paging.condition, harvest.page, first=True)
    return bool(found) and text_of(found[0]).strip().lower() not in ("false", "0", "[]")


def _by_links(harvest: Harvest, paging: PagingPlan) -> list[str]:
    urls = urls_of(harvest, harvest.find(_LABEL, paging.link, harvest.page)) if paging.link else []
    return [url for url in urls if url != harvest.page.url]


def _request_for(harvest: Harvest, url: str) -> v1.Request:
    """On the same site, the next page is asked for as this one was."""
    request, before = v1.Request(url=url), harvest.errand.task.request
    if before.HasField("options") and (before.url or harvest.page.url).startswith(
        weburl.origin_of(url) + "/"
    ):
        request.options.CopyFrom(before.options)
    return request


def _by_values(
    harvest: Harvest, paging: PagingPlan, has_items: bool, values: dict[str, Any], base: str
) -> Next | None:
    """The request again, with the counter moved on or the cursors changed."""
    request = harvest.errand.request
    try:
        if counter := paging.counter:
            if not has_items:
                return None
            if paging.builder:
                number = int(values.get(counter.name, counter.start)) + (counter.step or 1)
                values = values | {counter.name: number}
                request = resolved(paging.builder.build(values), "", base)
            else:
                found = re.search(
                    rf"[?&]{re.escape(counter.name)}=(-?\d{{1,18}})(?:&|$)", request.url
                )
                number = (int(found[1]) if found else counter.start) + (counter.step or 1)
                _change(request, f"query.{counter.name}", number)
        for name, chain in paging.set:
            cursors = harvest.find(_LABEL, chain, harvest.page, first=True)
            cursor = plain_of(cursors[0]) if cursors else None
            if is_blank(cursor) or cursor is False or cursor in ([], {}):
                return None
            _change(request, name, cursor)
    except BadInputError as error:
        harvest.fail(v1.FAILURE_KIND_ERROR, _LABEL, "", str(error))
        return None
    changed = _identity(request) != _identity(harvest.errand.request)
    return (request, values) if changed else None


def _change(request: v1.Request, target: str, value: Any) -> None:
    part, _, name = target.partition(".")
    if part == "header":
        if secrets.names_in(text_of(value)):
            raise BadInputError("the cursor holds a secret's name, which only a job may write")
        request.options.headers[name] = text_of(value)
        request.telling_headers.extend({name}.difference(request.telling_headers))
    elif part == "json":
        request.body = _with_member(request.body, name.split("."), value)
        request.content_type = request.content_type or JSON
    elif part == "form" and request.method != "GET":
        request.body = _with_pair(request.body.decode(errors="replace"), name, value).encode()
        request.content_type = request.content_type or FORM
    else:
        address, _, query = request.url.partition("?")
        request.url = f"{address}?{_with_pair(query, name, value)}"
        resolved(request, "", "")


def _with_pair(encoded: str, name: str, value: Any) -> str:
    """The other pairs stay exactly as they were written."""
    pair = defuse_encoded(f"{quote(name, '[]')}={quote(text_of(value), '')}")
    pairs = encoded.split("&") if encoded else []
    names = [unquote_plus(each.partition("=")[0]) for each in pairs]
    position = names.index(name) if name in names else len(pairs)
    return "&".join([*pairs[:position], pair, *pairs[position + 1 :]])


def _with_member(body: bytes, path: list[str], value: Any) -> bytes:
    # Scraped text spells a secret's name with an escape, which writing the body anew must keep.
    defused, stand_in = rb"secret\u002e", rb"secret\u0000"
    try:
        document = holder = orjson.loads(body.replace(defused, stand_in) or b"{}")
        for depth, name in enumerate(path, 1):
            key: Any = int(name) if isinstance(holder, list) else name
            if depth == len(path):
                holder[key] = orjson.Fragment(defuse_json(orjson.dumps(value).decode()))
            elif isinstance(holder, dict) and holder.get(key) is None:
                holder[key] = {}
            holder = holder[key]
    except (ValueError, LookupError, TypeError):
        raise BadInputError(f"the request's JSON body has no place {'.'.join(path)}") from None
    return orjson.dumps(document).replace(stand_in, defused)


def next_requests(
    harvest: Harvest, paging: PagingPlan, has_items: bool, values: dict[str, Any]
) -> list[Next]:
    """For pages that give records of their own. The frontier drops any that it has seen."""
    if not _goes_on(harvest, paging):
        return []
    found = [(_request_for(harvest, url), values) for url in _by_links(harvest, paging)]
    if paging.set or paging.counter:
        found += filter(None, [_by_values(harvest, paging, has_items, values, harvest.page.base)])
    return found


def counted(state: bytes, contents: list[bytes]) -> tuple[bool, bytes]:
    """Whether a counter's page repeats an earlier one, and the state for the next."""
    trail = Trail(state)
    repeats = trail.repeats(b"\n".join(contents))
    del trail.contents[1:-RECENT_PAGES]
    return repeats and bool(contents), trail.saved()


def is_second(state: bytes) -> bool:
    return len(Trail(state).contents) == 1


def next_in_chain(
    harvest: Harvest,
    paging: PagingPlan,
    trail: Trail,
    has_items: bool,
    values: dict[str, Any],
    base: str,
) -> Next | None:
    """For pages that add to one value: the one to read next, which is never an earlier one."""
    here = (_identity(harvest.errand.request), _identity(v1.Request(url=harvest.page.url)))
    trail.requests += [each for each in dict.fromkeys(here) if each not in trail.requests]
    if not _goes_on(harvest, paging):
        return None
    following = None
    if paging.set or paging.counter:
        following = _by_values(harvest, paging, has_items, values, base)
        if following and _identity(following[0]) in trail.requests:
            return None
    else:
        seen = set(trail.requests)
        urls = dict.fromkeys([*_by_links(harvest, paging), *trail.waiting])
        unread = _in_page_order([u for u in urls if _identity(v1.Request(url=u)) not in seen])
        if unread:
            trail.requests.append(_identity(v1.Request(url=unread[0])))
            following, trail.waiting = (
                (_request_for(harvest, unread[0]), values),
                unread[1:MAX_CHAIN],
            )
    if following and len(trail.contents) >= MAX_CHAIN:
        harvest.fail(v1.FAILURE_KIND_ERROR, _LABEL, "", f"stopped after {MAX_CHAIN:,} pages")
        return None
    return following


def _in_page_order(urls: list[str]) -> list[str]:
    """By number, if that is all they differ in: a pager may list "last" before "3"."""
    if len({re.sub(r"\d+", "0", url) for url in urls}) > 1:
        return urls
    return sorted(urls, key=lambda url: [(len(each), each) for each in re.findall(r"\d+", url)])
