"""What a URL says about its place in a series of pages."""

import re
from typing import NamedTuple

_PAGE = (
    r"(?:(?:cur(?:rent)?|[a-z\d-]{1,40}[_-])?[_-]?(?:page|paged|pgn?)(?:[_-]?(?:no|nr|num|number|index|id))?"
    r"|p|pn|pag|pagina|seite|sayfa|strona|strana|sida|side|sivu|oldal|halaman|trang|pagen_\d)"
)
_OFFSET = r"(?:[a-z]*offset|(?:limit)?start(?:[_-]?(?:index|at|row))?|\$?skip|from|first|st|nao)"
_IN_QUERY = re.compile(
    rf"[?&;](?:({_PAGE}|page(?:\[|%5B)number(?:\]|%5D))|{_OFFSET})=(\d{{1,7}})(?![^&;])", re.I
)
_IN_PATH = re.compile(
    r"(?:(?<![a-z])(?:page|pagina|seite|sayfa|strona|pg|index)[/_,=-]?|[/_-]p/?)(\d{1,4})"
    r"(?=(?:\.[a-z]{3,5})?/?$)",
    re.I,
)
_CURSOR = re.compile(r"[?&](?:after|before|cursor|next|offset|updated-max|max_id|\w*token)=.", re.I)
_MAY_BE_AN_ID = re.compile(r"[?&](?:p|\w*page_?id)=\d|[/_-]p/?\d+(?:\.\w+)?/?(?:\?|$)", re.I)
_BARE_NUMBER = re.compile(r"(.*)/(\d{1,3})/?")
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
        # The first page may be page 0, or the URL of a later one may hide its number.
        return 1 if theirs.is_page and theirs.number == 2 else None
    if ours.is_page != theirs.is_page:
        return None
    step = theirs.number - ours.number
    return step if ours.is_page else (step > 0) - (step < 0)


def following_number(here: str, url: str) -> int | None:
    """The page number of `url`, if it is surely the page after `here` in the same series."""
    ours, theirs = position_of(here) or Position(1, True), position_of(url)
    if not (ours.is_page and theirs == Position(ours.number + 1, True)):
        return None
    (our_path, our_query), (their_path, their_query) = _series(here), _series(url)
    # From a first page, a link with more parameters may be to some other list's second page.
    agree = their_query <= our_query or (is_paged(here) and our_query <= their_query)
    is_sure = our_path == their_path and agree and not _MAY_BE_AN_ID.search(url)
    return ours.number + 1 if is_sure else None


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


def continues(here: str, url: str) -> bool:
    """Whether `url` is `here` with one number changed, or with a page number added."""
    ours, theirs = _DIGITS.split(here), _DIGITS.split(url)
    if ours[::2] == theirs[::2]:
        return sum(map(str.__ne__, ours, theirs)) == 1
    stem = re.sub(r"(/index)?(\.[a-z]{3,5})?/?$", "", here.partition("?")[0])
    rest = url.removeprefix(stem)
    return rest != url and bool(re.fullmatch(r"\W?\d{1,3}(\.\w+)?/?", rest) or is_paged(rest))
