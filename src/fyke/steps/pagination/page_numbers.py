"""What a URL says about its place in a series of pages."""

import re
from collections import Counter
from typing import NamedTuple

_PAGE = (
    r"(?:(?:[\w.-]{0,40}(?<!per)(?<!per[_-])(?<!on[_-])(?<!by[_-])page|paged|(?:[\w-]{0,40}[_-])?pgn?)"
    r"(?:[_-]?(?:no|nr|num|number|index|id))?"
    r"|p|pn|pag|pagina|seite|sayfa|strona|strana|sida|side|sivu|oldal|halaman|trang|pagen_\d)"
)
_OFFSET = r"(?:[a-z]*offset|(?:limit)?start(?:[_-]?(?:index|at|row))?|\$?skip|from|first|st|nao)"
_IN_QUERY = re.compile(
    rf"[?&;](?:({_PAGE}|page(?:\[|%5B)number(?:\]|%5D))|{_OFFSET})=(\d{{1,7}})(?![^&;])", re.I
)
_IN_PATH = re.compile(
    r"(?:(?<![a-z])(?:page|pagina|seite|sayfa|strona|pg|index)[/_,=:-]?|[/_-]p/?)(\d{1,4})"
    r"(?=(?:\.[a-z]{3,5})?/?$)",
    re.I,
)
_CURSOR = re.compile(r"[?&](?:after|before|cursor|next|offset|updated-max|max_id|\w*token)=.", re.I)
_MAY_BE_AN_ID = re.compile(r"[?&](?:p|\w*page_?id)=\d|[/_-]p/?\d+(?:\.\w+)?/?(?:\?|$)", re.I)
_BARE_NUMBER = re.compile(r"(.*)/(\d{1,3})/?")
_ASIDE = re.compile(r"[?&;](?:\w*(?:month|year|date|week)=[^&]*|(?!page=)\w+=next\w*)", re.I)
_WORD = re.compile(r"[a-z]+|\d+", re.I)
_NAMES_ANOTHER = re.compile(r"(?:t|topic|thread|\w*id)=[\d.]+$|\w+=\d{5,}$", re.I)
_TRACKING = re.compile(r"utm_|srsltid|[a-z]+clid|ref=|s(?:id)?=[\da-f]{16}", re.I)
_DIGITS = re.compile(r"(\d{1,9})")


class Position(NamedTuple):
    """The page number, or the offset, that a URL asks for."""

    number: int
    is_page: bool


def position_of(url: str) -> Position | None:
    if found := _IN_PATH.search(url.partition("?")[0]):
        return Position(int(found[1]), True)
    # WordPress has ?p=1234 for a post.
    every = (Position(int(each[2]), bool(each[1])) for each in _IN_QUERY.finditer(url))
    return max(every, key=lambda each: each.is_page, default=None)


def is_paged(url: str) -> bool:
    """Whether a URL has a page number, an offset or a cursor."""
    return bool(position_of(url) or _CURSOR.search(url))


def pages_ahead(here: str, url: str) -> int | None:
    """How far `url` is past the page `here`, if both tell. Any larger offset counts as 1."""
    ours, theirs = position_of(here), position_of(url)
    if theirs is None:
        # A series' first page has no number.
        first = ours and ours.number > 1 and here.startswith(url.rstrip("/"))
        is_above = "?" not in url and here.startswith(url.rstrip("/") + "/")
        return -1 if first or is_above else 1 if _counts_on(here, url) else None
    if ours is None:
        if theirs == Position(0, False):
            return -1
        # The first page may be page 0, so page 1 may be this one or the next.
        return theirs.number - 1 if theirs.is_page and theirs.number > 1 else None
    if ours.is_page != theirs.is_page:
        return None
    step = theirs.number - ours.number
    return step if ours.is_page else (step > 0) - (step < 0)


def later_position(here: str, url: str) -> Position | None:
    """That of `url`, if it is in the same series as `here`: one page on, or at a larger offset."""
    if (theirs := position_of(url)) is None:
        return None
    ours = position_of(here) or Position(int(theirs.is_page), theirs.is_page)
    step = theirs.number - ours.number
    if ours.is_page != theirs.is_page or step < 1 or (ours.is_page and step > 1):
        return None
    (our_path, our_query), (their_path, their_query) = _series(here), _series(url)
    # From a first page, a link with more parameters may be to some other list's second page.
    agree = their_query <= our_query or (is_paged(here) and our_query <= their_query)
    return theirs if our_path == their_path and agree else None


def may_be_an_id(url: str) -> bool:
    """Whether its number may be a post's or a product's, as in ?p=2."""
    return bool(_MAY_BE_AN_ID.search(url))


def is_first_page_of(here: str, second: str) -> bool:
    """Whether `second` is `here` with a number added, under whatever name."""
    (our_path, _, our_query), (path, _, query) = here.partition("?"), second.partition("?")
    ours, theirs = Counter(_WORD.findall(our_path)), Counter(_WORD.findall(path))
    added = (theirs - ours).keys() - {"index", "html", "htm", "php"}
    if ours - theirs or len(added) > 2 or sum(map(str.isdecimal, added)) > 1:
        return False
    kept = {each for each in our_query.split("&") if each and not _TRACKING.match(each)}
    pairs = set(query.split("&"))
    return kept <= pairs and not any(map(_NAMES_ANOTHER.match, pairs - kept))


def is_same_path(one: str, other: str) -> bool:
    return _series(one)[0] == _series(other)[0]


def leads_aside(here: str, url: str) -> bool:
    """Whether it asks for another month, or for the topic after this one."""
    return not position_of(url) and not set(_ASIDE.findall(url)) <= set(_ASIDE.findall(here))


def shares_title(here: str, url: str) -> bool:
    """Whether the last part of `url` has nearly all the words of the last part of `here`."""
    ours, theirs = (set(_WORD.findall(e.rstrip("/").rpartition("/")[2])) for e in (here, url))
    return len(ours & theirs) > 0.8 * len(ours)


def _series(url: str) -> tuple[str, set[str]]:
    """The path and the parameters that all the pages of a series have."""
    path, _, query = url.partition("?")
    path = re.sub(r"(?:/index)?(?:\.[a-z]{3,5})?[/_,-]*$", "", _IN_PATH.sub("", path))
    parameters = (each for each in query.split("&") if not _IN_QUERY.match(f"?{each}"))
    return path.rstrip("/_,-").partition("://")[2], set(filter(None, parameters))


def _counts_on(here: str, url: str) -> bool:
    """Whether `url` ends in a small bare number that follows this page's: /news/2 after /news."""
    theirs = _BARE_NUMBER.fullmatch(url)
    ours = _BARE_NUMBER.fullmatch(here)
    stem, number = (ours[1], int(ours[2])) if ours else (here.rstrip("/"), 1)
    return bool(theirs and theirs[1] == stem and int(theirs[2]) == number + 1)


def _names(query: str) -> set[str]:
    return {pair.partition("=")[0] for pair in query.split("&") if pair}


def continues(here: str, url: str) -> bool:
    """Whether `url` is `here` with a number or parameters changed or added."""
    (our_path, _, our_query), (path, _, query) = here.partition("?"), url.partition("?")
    if our_path == path and query and (_CURSOR.search(url) or _names(our_query) <= _names(query)):
        return True
    ours, theirs = _DIGITS.split(here), _DIGITS.split(url)
    if ours[::2] == theirs[::2]:
        return sum(map(str.__ne__, ours, theirs)) == 1
    stem = re.sub(r"(/index)?(\.[a-z]{3,5})?/?$", "", our_path)
    rest = url.removeprefix(stem)
    return rest != url and bool(re.fullmatch(r"[\W_]?\d{1,3}(\.\w+)?/?", rest) or is_paged(rest))
