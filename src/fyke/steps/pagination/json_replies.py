"""The next page of a JSON API, by the conventions that APIs share."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote_plus

from fyke.steps.pagination.json_envelope import Entry, Envelope, Path, plain, whole
from fyke.steps.syntax import StepFailure
from fyke.web.weburl import replace_pair

# Keys and parameters are compared in their plain form.
_LINK_KEY = re.compile(r"next(?:page|records|results)?(?:url|uri|link|href|path)?|afterurl")
_CURSOR_KEY = re.compile(
    r"next(?:page)?(?:cursor(?:mark)?|(?:continuation)?token|marker|offset|(?:max|min|since)id)?"
    r"|(?:end|after)?cursor|(?:starting)?after|continue|continuation|marker|bookmark"
    r"|(?:continuation|page|pagination|resumption)token"
)
# These may repeat the request's cursor: at the end of the list, as in Solr, or on every page.
_MAY_REPEAT = ("nextcursormark", "cursor", "marker", "bookmark", "pagetoken", "paginationtoken")
_AFTER = r"(?:page|start|starting|search)?after(?:id)?"
_ID_PARAMETER = re.compile(rf"{_AFTER}|sinceid")
_CURSOR_PARAMETER = re.compile(
    rf"\w*(?:cursor|(?:page|next|pagination)token|continuation)\w*|next|{_AFTER}"
)
# The parameter that takes a cursor, where that is not "cursor" or the key less its "next".
_PARAMETERS = {
    "nextCursorMark": "cursorMark",
    "endCursor": "after",
    "end_cursor": "after",
}
# Each shows that the list goes on, and APIs differ in how they take it back.
_OPAQUE_KEY = re.compile(
    r"scrollid|lastevaluatedkey|next(?:page)?(?:key|batch|start\w*)|nextpageid"
)
_PARAMETER_OBJECTS = ("continue", "nextpageparams", "nextparams")
_PAGE = ("page", "currentpage", "pagenumber", "pageno", "pagenum", "pageindex", "p", "number")
_PAGES = ("totalpages", "pages", "lastpage", "pagecount", "numpages", "nbpages", "totalpage")
_OFFSET = ("offset", "skip", "start", "startat", "startindex", "from", "resultoffset")
_TOTAL = (
    *("total", "totalcount", "totalresults", "totalitems", "totalrecords", "totalelements"),
    *("totalentries", "totalrows", "totalhits", "numfound", "nbhits", "numbermatched", "count"),
)
_SIZE = ("limit", "perpage", "pagesize", "maxresults", "size", "rows", "hitsperpage", "top")
# A parameter with which a request may have started part of the way through its list.
_POSITION = re.compile(
    r"page|offset|skip|start|cursor|token|after|before|since|from|mark|continu|scroll|next|last"
    r"|^p$|^(?:max|min)id$"
)
_URL = re.compile(r"https?://|\.{0,2}/|\?|[\w./-]+\?\w")


class JsonLink(NamedTuple):
    """The next page's address, and the keys that lead to it if the reply spells it out."""

    href: str
    path: Path = ()


def _dead_end(cause: str) -> StepFailure:
    # `is_scripted_next` knows these first words, which make it a loss on any page of a list.
    return StepFailure(f"the next link is unknown: {cause}; say how in `next: {{set: ...}}`")


def next_of(reply: Any, url: str, headers: Mapping[str, str]) -> JsonLink | None:
    """`headers` have lower-case names. Raises StepFailure if there is more, out of reach."""
    # A Link header that names other pages of the list, and no next one, is on the last page.
    is_last = bool(re.search(r'rel="?(?:prev|first|last)', headers.get("link", "")))
    envelope = Envelope(reply, {} if is_last else headers)
    if (more := envelope.has_more) is False:
        return None
    links = [entry for entry in envelope.entries if _LINK_KEY.fullmatch(entry.name)]
    if found := next(filter(None, map(_link_in, links)), None):
        return found
    if links and not (more or any(entry.value for entry in links)):
        return None
    for way in (_by_parameters, _by_cursor, _by_number, _by_last_id):
        if href := way(envelope, url):
            return JsonLink(href)
    if more:
        raise _dead_end("the reply says that there is more, but not where")
    if not is_last and (sign := _sign_of_more(envelope, url)):
        raise _dead_end(f"{sign}, but does not say how to ask for the rest")
    return None


def _link_in(entry: Entry) -> JsonLink | None:
    value, path = entry.value, entry.path
    if isinstance(value, dict):
        key = next((key for key in ("href", "url", "uri", "link", "@id") if key in value), "")
        value, path = value.get(key), (*path, key)
    if isinstance(value, str) and _URL.match(value):
        return JsonLink(value, () if entry.in_header else path)
    return None


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(url.partition("?")[2], keep_blank_values=True))


def _with(url: str, name: str, value: object) -> str:
    address, _, query = url.partition("?")
    pair = f"{quote(name, '[]$')}={quote(str(value), '')}"
    return f"{address}?{replace_pair(query, name, pair)}"


def _by_parameters(envelope: Envelope, url: str) -> str | None:
    """By an object of the next request's parameters, such as MediaWiki's `continue`."""
    for name, given, *_ in envelope.entries:
        if name == "querycontinue" and isinstance(given, dict) and len(given) == 1:
            name, (given,) = "continue", given.values()
        if not (given and isinstance(given, dict)):
            continue
        if name in _PARAMETER_OBJECTS or (name in ("next", "nextpage") and _are_paging(given)):
            pairs = {key: str(each) for key, each in given.items() if type(each) in (str, int)}
            if len(pairs) < len(given):
                raise _dead_end(f"the reply's `{name}` holds more than texts and whole numbers")
            following = _without_spent(url, pairs)
            for key, value in pairs.items():
                following = _with(following, key, value)
            if _query(following) == _query(url):
                raise _dead_end(f"the API ignores ?{next(iter(pairs))}=")
            return following
    return None


def _are_paging(given: dict[str, Any]) -> bool:
    names = set(map(plain, given)).difference(_SIZE)
    return bool(names) and all(
        each in ("page", *_OFFSET) or _CURSOR_PARAMETER.fullmatch(each) for each in names
    )


def _without_spent(url: str, given: dict[str, str]) -> str:
    """Drop the parameters of an earlier `continue` that this one lacks: they would skip items."""
    if "continue" not in given or "continue" not in _query(url):
        return url
    address, _, query = url.partition("?")
    named = ((unquote_plus(pair.partition("=")[0]), pair) for pair in query.split("&"))
    kept = (pair for name, pair in named if name in given or not name.endswith("continue"))
    return f"{address}?{'&'.join(kept)}"


def _is_cursor(entry: Entry) -> bool:
    name, value = entry.name, entry.value
    if name == "offset":
        # Some APIs give a token under this name, where others give a number or a time zone.
        return isinstance(value, str) and len(value) > 9 and whole(value) is None
    if not _CURSOR_KEY.fullmatch(name) or value in ("", 0, "0"):
        return False
    if whole(value) is None:
        return isinstance(value, str)
    return name not in ("next", "nextpage") or "cursor" in str(entry.path).lower()


def _parameter_for(entry: Entry, query: dict[str, str]) -> str:
    key = str(entry.path[-1])
    usual = re.sub(r"^[Nn]ext_?(\w)", lambda found: found[1].lower(), key)
    if "cursor" in entry.name or entry.name in ("next", "nextpage"):
        usual = _PARAMETERS.get(key, "cursor")
    elif entry.name == "nexttoken":
        usual = key
    elif key.startswith("Next"):
        usual = key.removeprefix("Next")
    same = (each for each in query if plain(each) == plain(usual))
    alike = (each for each in query if _CURSOR_PARAMETER.fullmatch(plain(each)))
    return next(same, None) or next(alike, usual)


def _by_cursor(envelope: Envelope, url: str) -> str | None:
    query = _query(url)
    cursors = sorted(filter(_is_cursor, envelope.entries), key=lambda each: "next" not in each.name)
    for entry in cursors:
        parameter = _parameter_for(entry, query)
        if query.get(parameter) != str(entry.value):
            return _with(url, parameter, entry.value)
        if envelope.records and entry.name not in _MAY_REPEAT:
            raise _dead_end(f"the API ignores the cursor in ?{parameter}=")
    return None


def _by_last_id(envelope: Envelope, url: str) -> str | None:
    """By the last record's id, if the URL has a parameter for it or the reply's form tells one."""
    values, query = envelope.values, _query(url)
    last = envelope.records[-1] if envelope.records else None
    last_id = values.get("lastid") or (last.get("id") if isinstance(last, dict) else None)
    if not envelope.has_more or type(last_id) not in (str, int):
        return None
    # Stripe's lists and OpenAI's, which many APIs copy.
    usual = "after" if "lastid" in values else "starting_after"
    known = (each for each in query if _ID_PARAMETER.fullmatch(plain(each)))
    if not (parameter := next(known, usual if values.get("object") == "list" else "")):
        return None
    if query.get(parameter) == str(last_id):
        raise _dead_end(f"the API ignores ?{parameter}=")
    return _with(url, parameter, last_id)


def _number(values: Mapping[str, Any], names: tuple[str, ...]) -> int | None:
    numbers = (whole(values.get(name)) for name in names)
    return next((each for each in numbers if each is not None), None)


def _by_number(envelope: Envelope, url: str) -> str | None:
    """By a page number or an offset, which the reply or the URL gives."""
    query, values, more = _query(url), envelope.values, envelope.has_more
    asked = {plain(name): value for name, value in query.items()}
    known = asked | values
    total, pages, size = _number(values, _TOTAL), _number(values, _PAGES), _number(known, _SIZE)
    # Another array may be longer than that of the records.
    rows = min(len(envelope.records), size or len(envelope.records))

    def moved(names: tuple[str, ...], usual: str, now: int, to: int) -> str:
        name = next((each for each in query if plain(each) in names), usual)
        if _number(asked, names) not in (None, now):
            raise _dead_end(f"the API ignores ?{name}=")
        return _with(url, name, to)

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
            raise _dead_end(f"the reply's next is {bare}, but not which parameter takes it")
    if following:
        return moved(_PAGE, "page", following - 1, following)
    # Spring and Laravel report an offset too, but take only a page's number.
    counts_pages = page is not None and pages and _number(asked, _OFFSET) is None
    if rows and offset is not None and _number(asked, _PAGE) is None and not counts_pages:
        start = _number(asked, _OFFSET) or 0
        # Most replies repeat the offset that was asked for, but some give the next one.
        now, to = (start, offset) if offset > start + 1 else (offset, offset + rows)
        if not (more or to < (total or 0)):
            return None
        keys = (str(each.path[-1]) for each in envelope.entries if each.name in _OFFSET)
        return moved(_OFFSET, next(keys, "offset"), now, to)
    if rows and (page is not None or pages):
        page = 1 if page is None else page
        if more or (page < pages if pages else page * (size or rows) < (total or 0)):
            return moved(_PAGE, "page", page, page + 1)
    return None


def _sign_of_more(envelope: Envelope, url: str) -> str:
    """What shows that the list goes on, in a reply with no flag to say so."""
    values, rows = envelope.values, len(envelope.records)
    total = _number(values, _TOTAL)
    # A reply with an id of its own is one record, whose total may be a sum of money.
    is_record = any(each.path == ("id",) for each in envelope.entries)
    if not rows or is_record or (total is not None and total <= rows):
        return ""
    for name, value, path, _ in envelope.entries:
        is_compound = isinstance(value, dict | list) and re.fullmatch(
            r"next\w*(cursor|token)", name
        )
        if value and (is_compound or _OPAQUE_KEY.fullmatch(name)):
            return f"the reply has `{path[-1]}`"
    # A last page has fewer records than the total too, so only a first page tells.
    names = set(map(plain, _query(url))).difference(_SIZE, ["accesstoken"])
    is_later = (
        any(map(_POSITION.search, names))
        or re.search(r"/(?:page\W?)?\d+/?$|/page/", url.partition("?")[0])
        or any(value for name, value in values.items() if name.startswith("prev"))
        or _number(values, _PAGE + _OFFSET) is not None
    )
    return f"the reply holds {rows:,} of {total:,} records" if total and not is_later else ""
