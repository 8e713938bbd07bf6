"""How a page leads to the next: by links, by a cursor, or by a counter."""

import hashlib
import re
from typing import Any
from urllib.parse import quote

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.values import is_blank, plain_of, text_of
from fyke.templates.request import FORM, JSON, defuse_encoded, defuse_json
from fyke.web import secrets, weburl
from fyke_extractor.engine import next_links
from fyke_extractor.engine.compiled import CompiledPaging
from fyke_extractor.engine.context import RuleOutput, json_object
from fyke_extractor.engine.following import resolved, urls_of

# Pages that are appended to one value.
MAX_CHAIN = 1000
# A counter that gives records of its own remembers its first page and this many recent ones.
RECENT_PAGES = 32

_LABEL = "(next)"
# A request, and the values of its template.
NextRequest = tuple[v1.Request, dict[str, Any]]


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


class PagingHistory:
    """What a list's earlier pages requested and held. It travels in Visit.state."""

    def __init__(self, state: bytes) -> None:
        saved = json_object(state, "visit.state")
        self.requests: list[str] = saved.get("requests", [])
        self.contents: list[str] = saved.get("contents", [])
        self.keys: set[str] = set(saved.get("keys", []))
        self.pages: int = saved.get("pages", 0)
        # URLs that a pager has listed, and that are still to be read.
        self.waiting: list[str] = saved.get("waiting", [])

    def saved(self) -> bytes:
        return orjson.dumps(vars(self) | {"keys": sorted(self.keys)})

    def repeats(self, content: bytes) -> bool:
        """Whether an earlier page held this. It is remembered from now on."""
        known = digest(content) in self.contents
        self.contents.append(digest(content))
        self.pages += 1
        return known


def _identity(request: v1.Request) -> str:
    headers = sorted(request.options.headers.items())
    return digest(orjson.dumps([request.url, headers]) + request.body)


def _condition_holds(output: RuleOutput, paging: CompiledPaging) -> bool:
    if not paging.condition:
        return True
    found = output.find("(while)", paging.condition, output.page, first=True)
    return bool(found) and text_of(found[0]).strip().lower() not in ("false", "0", "[]")


def _by_links(output: RuleOutput, paging: CompiledPaging) -> list[str]:
    found: list[Any] = []
    for chain in (paging.link, paging.fallback):
        if chain and not found:
            found = output.find(_LABEL, chain, output.page)
    found = [value for value in found if not next_links.is_disabled(value)]
    links = list(filter(next_links.may_be_a_link, found))
    urls = [url for url in urls_of(output, links) if url != output.page.url]
    is_mixed = 0 < len(urls) < len(found) and b"PostBack" in output.page.body
    output.scripted_links = found if is_mixed or not urls else []
    return urls


def postback_request(output: RuleOutput, pages_read: int) -> v1.Request | None:
    """The request that a scripted next link makes. One that needs a browser is a failure."""
    from fyke_extractor.engine import postbacks

    found, script = postbacks.find(output.scripted_links, output.page)
    chosen = postbacks.choose(found, pages_read)
    if chosen and (sent := postbacks.request_for(chosen, output.page)):
        request = _request_for(output, sent.url)
        request.MergeFrom(sent)
        # The clicks that lead to a page name it in every run, whatever its hidden state.
        before = output.context.request
        click = orjson.dumps([before.url, chosen.target, *chosen.labels])
        request.body_key = digest((before.body_key or before.body) + click).encode()
        return request
    if chosen or (script and not found):
        cause = "has no form to send" if chosen else f"runs a script: {script[:80]}"
        detail = f"the next link {cause}; to follow it in a browser, use next: {{click: SELECTOR}}"
        output.fail(v1.FAILURE_KIND_ERROR, _LABEL, "", detail)
    elif not found and (detail := next_links.why_unusable(output.scripted_links)):
        output.fail(v1.FAILURE_KIND_ERROR, _LABEL, "", detail)
    return None


def _request_for(output: RuleOutput, url: str) -> v1.Request:
    """The request for a next page. On the same site it keeps this page's options."""
    request, before = v1.Request(url=url), output.context.task.request
    if before.HasField("options") and (before.url or output.page.url).startswith(
        weburl.origin_of(url) + "/"
    ):
        request.options.CopyFrom(before.options)
        # Sending a search again would lead back to its first page.
        if any(action.fill or action.press or action.select for action in before.options.actions):
            request.options.ClearField("actions")
            request.options.render = True
    return request


def _by_values(
    output: RuleOutput, paging: CompiledPaging, has_items: bool, values: dict[str, Any], base: str
) -> NextRequest | None:
    """The request again, with the counter moved on or the cursors changed."""
    request = output.context.request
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
            cursors = output.find(_LABEL, chain, output.page, first=True)
            cursor = plain_of(cursors[0]) if cursors else None
            if is_blank(cursor) or cursor is False or cursor in ([], {}):
                return None
            _change(request, name, cursor)
    except BadInputError as error:
        output.fail(v1.FAILURE_KIND_ERROR, _LABEL, "", str(error))
        return None
    changed = _identity(request) != _identity(output.context.request)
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
    """Set one pair of a query or form, and leave the others exactly as they were written."""
    pair = defuse_encoded(f"{quote(name, '[]')}={quote(text_of(value), '')}")
    return weburl.replace_pair(encoded, name, pair)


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
    output: RuleOutput, paging: CompiledPaging, has_items: bool, values: dict[str, Any]
) -> list[NextRequest]:
    """The next pages of a list whose pages give their own records. Some may have been seen."""
    if not _condition_holds(output, paging):
        return []
    if paging.click:
        output.context.click = output.context.click or paging.click
    found = [(_request_for(output, url), values) for url in _by_links(output, paging)]
    if paging.set or paging.counter:
        found += filter(None, [_by_values(output, paging, has_items, values, output.page.base)])
    return found


def add_link(
    output: RuleOutput, request: v1.Request, visits: list[v1.Visit], paging: CompiledPaging
) -> None:
    link = v1.Link(request=request, visits=visits, paging=True, counted=bool(paging.counter))
    for visit in link.visits if output.context.list_place else ():
        visit.list_place = output.context.list_place
    output.links.append(link)


def counted(state: bytes, contents: list[bytes]) -> tuple[bool, bytes]:
    """Whether a counter's page repeats an earlier one, and the state for the next."""
    history = PagingHistory(state)
    repeats = history.repeats(b"\n".join(contents))
    del history.contents[1:-RECENT_PAGES]
    return repeats and bool(contents), history.saved()


def is_second(state: bytes) -> bool:
    return len(PagingHistory(state).contents) == 1


def next_in_chain(
    output: RuleOutput,
    paging: CompiledPaging,
    history: PagingHistory,
    has_items: bool,
    values: dict[str, Any],
    base: str,
) -> NextRequest | None:
    """The next page of a value that spans pages. It is never an earlier one."""
    here = (_identity(output.context.request), _identity(v1.Request(url=output.page.url)))
    history.requests += [each for each in dict.fromkeys(here) if each not in history.requests]
    if not _condition_holds(output, paging):
        return None
    following = None
    if paging.set or paging.counter:
        following = _by_values(output, paging, has_items, values, base)
        if following and _identity(following[0]) in history.requests:
            return None
    else:
        seen = set(history.requests)
        urls = dict.fromkeys([*_by_links(output, paging), *history.waiting])
        unread = _in_page_order([u for u in urls if _identity(v1.Request(url=u)) not in seen])
        if unread:
            history.requests.append(_identity(v1.Request(url=unread[0])))
            following, history.waiting = (
                (_request_for(output, unread[0]), values),
                unread[1:MAX_CHAIN],
            )
        elif output.scripted_links and has_items:
            postback = postback_request(output, history.pages)
            following = (postback, values) if postback else None
    if following and len(history.contents) >= MAX_CHAIN:
        output.fail(v1.FAILURE_KIND_ERROR, _LABEL, "", f"stopped after {MAX_CHAIN:,} pages")
        return None
    return following


def _in_page_order(urls: list[str]) -> list[str]:
    """Sort URLs that differ only in numbers, since a pager may list "last" before "3"."""
    if len({re.sub(r"\d+", "0", url) for url in urls}) > 1:
        return urls
    return sorted(urls, key=lambda url: [(len(each), each) for each in re.findall(r"\d+", url)])
