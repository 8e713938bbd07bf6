"""The next page of a JSON API, by the conventions that APIs share."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote

from fyke.steps.syntax import StepFailure
from fyke.web.weburl import replace_pair

_MAX_DEPTH = 3
# Keys are compared in lower case, without punctuation or a prefix such as "@odata." or "hydra:".
_LINK_KEY = re.compile(r"next(?:page|records|results)?(?:url|uri|link|href|path)?")
_CURSOR_KEY = re.compile(
    r"next(?:page)?(?:cursor|token)(?:mark)?|next(?:page)?|(?:end)?cursor|after|continuation(?:token)?"
)
_CURSOR_PARAMETER = re.compile(r"\w*(?:cursor|pagetoken|nexttoken|after|continuation)\w*|next")
# The parameter that takes a cursor, where that is not "cursor" or the key's own name.
_PARAMETERS = {
    "nextPageToken": "pageToken",
    "next_page_token": "page_token",
    "nextCursorMark": "cursorMark",
    "endCursor": "after",
    "end_cursor": "after",
}
_MORE = ("hasmore", "hasnext", "hasnextpage", "hasmorepages", "more", "moreresults")
_PAGE = ("page", "currentpage", "pagenumber", "pageno", "pagenum", "pageindex", "p", "number")
_PAGES = ("totalpages", "pages", "lastpage", "pagecount", "numpages", "nbpages")
_OFFSET = ("offset", "skip", "start", "startat", "startindex", "from")
_TOTAL = ("total", "totalcount", "totalresults", "totalitems", "totalrecords", "numfound", "count")
_SIZE = ("limit", "perpage", "pagesize", "maxresults", "size", "rows")
_URL = re.compile(r"https?://|\.{0,2}/|\?|[\w./-]+\?\w")
_BY_HAND = "say how in `next: {set: ...}`"

Path = tuple[str | int, ...]


class JsonLink(NamedTuple):
    """The next page's address, and the keys that lead to it if the reply spells it out."""

    href: str
    path: Path = ()


class _Entry(NamedTuple):
    name: str
    value: Any
    path: Path


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", re.split(r"[.:]", key)[-1].lower())


def _entries(value: Any, path: Path = ()) -> Iterator[_Entry]:
    """The reply's members, outside its arrays of records. {"rel": "next"} counts as a key."""
    if isinstance(value, dict) and len(path) <= _MAX_DEPTH:
        for key, inner in value.items():
            yield _Entry(_plain(key), inner, (*path, key))
            yield from _entries(inner, (*path, key))
    elif isinstance(value, list) and path and _plain(str(path[-1])) in ("link", "links"):
        for index, link in enumerate(value):
            if isinstance(link, dict) and "next" in (link.get("rel"), link.get("relation")):
                yield _Entry("next", link, (*path, index))


def next_of(reply: Any, url: str) -> JsonLink | None:
    entries = sorted(_entries(reply), key=lambda entry: len(entry.path))
    values = {entry.name: entry.value for entry in reversed(entries)}
    more = next((values[name] for name in _MORE if isinstance(values.get(name), bool)), None)
    if more is False:
        return None
    links = [entry for entry in entries if _LINK_KEY.fullmatch(entry.name)]
    if found := next(filter(None, map(_link_in, links)), None):
        return found
    if links and not any(entry.value for entry in links):
        return None
    href = _by_cursor(entries, url) or _by_number(values, url, bool(more))
    if more and not href:
        raise StepFailure(f"the reply says that there is more, but not where; {_BY_HAND}")
    return JsonLink(href) if href else None


def _link_in(entry: _Entry) -> JsonLink | None:
    value, path = entry.value, entry.path
    if isinstance(value, dict):
        key = next((key for key in ("href", "url", "uri", "link", "@id") if key in value), "")
        value, path = value.get(key), (*path, key)
    return JsonLink(value, path) if isinstance(value, str) and _URL.match(value) else None


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(url.partition("?")[2], keep_blank_values=True))


def _with(url: str, name: str, value: object) -> str:
    address, _, query = url.partition("?")
    pair = f"{quote(name, '[]$')}={quote(str(value), '')}"
    return f"{address}?{replace_pair(query, name, pair)}"


def _by_cursor(entries: list[_Entry], url: str) -> str | None:
    query = _query(url)
    cursors = (each for each in entries if _CURSOR_KEY.fullmatch(each.name))
    for name, cursor, path in sorted(cursors, key=lambda each: "next" not in each.name):
        is_number = _whole(cursor) is not None
        if not cursor or not (is_number or isinstance(cursor, str)):
            continue
        if is_number and name in ("next", "nextpage") and "cursor" not in str(path).lower():
            continue
        key = str(path[-1])
        usual = "cursor" if "cursor" in name or name in ("next", "nextpage") else key
        known = (each for each in query if _CURSOR_PARAMETER.fullmatch(_plain(each)))
        parameter = next(known, _PARAMETERS.get(key, usual))
        if query.get(parameter) != str(cursor):
            return _with(url, parameter, cursor)
        # Solr ends so, and a plain "cursor" may only repeat the request's.
        if name not in ("nextcursormark", "cursor"):
            raise StepFailure(f"the API ignores the cursor in ?{parameter}=; {_BY_HAND}")
    return None


def _whole(value: Any) -> int | None:
    is_whole = type(value) in (int, str) and re.fullmatch(r"[0-9]{1,20}", str(value))
    return int(value) if is_whole else None


def _number(values: dict[str, Any], names: tuple[str, ...]) -> int | None:
    numbers = (_whole(values.get(name)) for name in names)
    return next((each for each in numbers if each is not None), None)


def _by_number(values: dict[str, Any], url: str, more: bool) -> str | None:
    """By a page number or an offset, which the reply or the URL gives."""
    query = _query(url)
    asked = {_plain(name): value for name, value in query.items()}
    rows = max((len(each) for each in values.values() if isinstance(each, list)), default=0)
    total, pages = _number(values, _TOTAL), _number(values, _PAGES)

    def moved(names: tuple[str, ...], usual: str, now: int, to: int) -> str:
        name = next((each for each in query if _plain(each) in names), usual)
        if _number(asked, names) not in (None, now):
            raise StepFailure(f"the API ignores ?{name}=; {_BY_HAND}")
        return _with(url, name, to)

    known = asked | values
    page, offset = _number(known, _PAGE), _number(known, _OFFSET)
    following = _number(values, ("nextpage", "nextpagenumber"))
    # A bare "next" may be a page's number, an offset or an id. Only the first two can be told.
    if (bare := _number(values, ("next",))) and not following:
        if bare == (1 if page is None else page) + 1 and offset is None:
            following = bare
        elif bare == (offset or 0) + rows:
            more = True
            offset = offset or 0
        else:
            raise StepFailure(
                f"the reply's next is {bare}, but not which parameter takes it; {_BY_HAND}"
            )
    if following:
        return moved(_PAGE, "page", following - 1, following)
    if rows and offset is not None and _number(asked, _PAGE) is None:
        if not (more or offset + rows < (total or 0)):
            return None
        usual = next((name for name in _OFFSET if name in values), "offset")
        usual = {"startat": "startAt", "startindex": "startIndex"}.get(usual, usual)
        return moved(_OFFSET, usual, offset, offset + rows)
    if rows and (page is not None or pages):
        page = 1 if page is None else page
        size = _number(known, _SIZE) or rows
        if more or (page < pages if pages else page * size < (total or 0)):
            return moved(_PAGE, "page", page, page + 1)
    return None
