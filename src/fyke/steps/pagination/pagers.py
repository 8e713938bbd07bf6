"""The link to the next page, among all the links of an HTML page or a feed."""

import re
from collections.abc import Iterator

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.pagination.controls import (
    CONTROLS,
    NEXT_ATTRIBUTES,
    href_of,
    is_disabled,
    meanings_of,
)
from fyke.steps.pagination.page_numbers import (
    continues,
    following_number,
    is_paged,
    pages_ahead,
)
from fyke.steps.pagination.wording import MAX_LABEL_LENGTH, Meaning, meaning_of
from fyke.web.weburl import host_of, normalize

# What each sign adds to the case for a URL. Signs of all the links to one URL count, each once.
WEIGHTS: dict[str | Meaning, float] = {
    # One of these makes a link a candidate.
    "rel=next": 4,
    Meaning.NEXT_PAGE: 5,
    Meaning.NEXT: 3.5,
    Meaning.OLDER: 2.5,
    Meaning.LOAD_MORE: 2.5,
    Meaning.MORE: 0.5,
    Meaning.ARROW: 1.5,
    Meaning.DOUBLE_ARROW: 1,
    "named next": 2.5,
    "after the current number": 2.5,
    # These bear it out.
    "in a pager": 1,
    "has a page number": 1,
    "continues this URL": 1,
    "one page ahead": 1.5,
    # These speak against it.
    Meaning.NEXT_OTHER: -4,
    Meaning.BACK: -2,
    Meaning.LAST: -3,
    "has a title": -5,
    "several pages ahead": -2.5,
    "leads back": -6,
    "in another control": -4,
    "between posts": -4,
    "on another site": -4,
}
ENOUGH = 3.0

_NAMES = ("class", "id", "data-testid")
_NEXT_NAME = re.compile(r"(?<![a-z])(?:next|nxt|older|load.?more)|next(?![a-z])", re.I)
_NAMED = (
    "[class*=next i], [id*=next i], [class*=older i], [class*=nxt i], [data-testid*=next i], "
    "a > img[src*=next i]"
)
_PAGER = re.compile(r"pagin|paging|pager|page.?(?:nav|link|num|list|item)|pages\b", re.I)
_OTHER_CONTROL = re.compile(
    r"carousel|slide|slick|swiper|lightbox|calendar|datepicker|comment-?(?:nav|pag)", re.I
)
_BETWEEN_POSTS = re.compile(r"post-nav|next[_-]?(?:post|article|story)\b", re.I)
_CURRENT = re.compile(r"current|active|selected|\b(?:cur|on|now|this)\b", re.I)
_NUMBER = re.compile(
    r"\W{0,2}(?:[^\W\d]{1,8}\.? ?|go ?to page ?)?(\d{1,6})(?: ?[-–] ?(\d{1,6}))?\W{0,2}", re.I
)
_LAST_NUMBER = re.compile(r"(\d{1,6})\D{0,12}$")
_ADDRESS_OF_FILE = "http://file.invalid/"


def next_link(page: ParsedPage, top: dom.Node) -> dom.Element | None:
    """The link under `top`, or `top` itself, with the best case for being to the next page."""
    here, base = normalize(page.url) or _ADDRESS_OF_FILE, normalize(page.base) or _ADDRESS_OF_FILE
    signs: dict[str, set[str | Meaning]] = {}
    links: dict[str, list[tuple[float, dom.Element]]] = {}
    controls = top.select(CONTROLS)
    if isinstance(top, dom.Element) and top.matches(CONTROLS):
        controls = [top]
    for link, own in _candidates(page, controls, here, base):
        url = normalize(href_of(link), base)
        if url and url.rstrip("?") != here:
            signs.setdefault(url, set(_url_signs(here, url))).update(own)
            # A link that people see outlasts one in the head, and says more in a selector.
            links.setdefault(url, []).append((_weigh(own) - 3 * (link.tag == "link"), link))
    for found in signs.values():
        if "has a page number" in found or Meaning.NEXT in found:
            found.discard("has a title")
        if "has a page number" in found:
            found.discard("between posts")
        if "after the current number" in found:
            # The pager knows which page this is, even if the URL does not show it.
            found -= {Meaning.LAST, "several pages ahead"}
    best = max(signs, key=lambda url: _weigh(signs[url]), default=None)
    if best is None or _weigh(signs[best]) < ENOUGH:
        return next((e for e in page.in_time(controls) if _is_one_page_on(e, here, base)), None)
    return max(links[best], key=lambda each: each[0])[1]


def _is_one_page_on(link: dom.Element, here: str, base: str) -> bool:
    """Whether it leads to this URL with the next page number, whatever its words say.

    A blog calls that page "Previous entries", and a crawl that starts at page 1 needs it.
    """
    href = href_of(link)
    url = normalize(href, base) if is_paged(href) else None
    if not url or (number := following_number(here, url)) is None or is_disabled(link):
        return False
    # Where pages count from 0, the link to page=2 reads 3, and is not the next.
    shown = _NUMBER.fullmatch(" ".join(link.text.split()))
    if shown and int(shown[1]) != number and not is_paged(here):
        return False
    return "in another control" not in _in_context(link, "", set())


def share_pager(one: dom.Element, other: dom.Element | None) -> bool:
    """Whether two links are parts of one pager: close together, and `one` a number or a sign."""
    label = visible_text(one)
    is_control = not label or meaning_of(label) or _NUMBER.fullmatch(label)
    near = set(list(one.ancestors)[:3])
    return other is not None and bool(is_control) and not near.isdisjoint(other.ancestors)


def _weigh(signs: set[str | Meaning]) -> float:
    return sum(WEIGHTS[sign] for sign in signs)


def _candidates(
    page: ParsedPage, controls: list[dom.Element], here: str, base: str
) -> Iterator[tuple[dom.Element, set[str | Meaning]]]:
    """The links that have a sign of their own, and those signs."""
    named = {
        link
        for each in page.tree.select(_NAMED)
        if _NEXT_NAME.search(f"{_names(each)} {(each.attr('src') or '').rpartition('/')[2]}")
        for link in _link_of(each)
    }
    for link in page.in_time(controls):
        text = " ".join(link.text.split())
        own: set[str | Meaning] = {*meanings_of(link, text)}
        if "next" in (link.attr("rel") or "").lower().split():
            own.add("rel=next")
        if link in named or (link.tag != "a" and any(map(link.attr, NEXT_ATTRIBUTES))):
            own.add("named next")
        if len(text) < 20 and _is_after_current(link, text, here, base):
            own.add("after the current number")
        if own and href_of(link) and not is_disabled(link):
            yield link, _in_context(link, text or link.attr("title") or "", own)


def _link_of(named: dom.Element) -> list[dom.Element]:
    """The link that an element named "next" is, is in, or holds alone."""
    if (link := named.closest("a")) is not None:
        return [link]
    inner = named.select("a")
    return inner if len(inner) == 1 else []


def _names(element: dom.Node) -> str:
    if not isinstance(element, dom.Element):
        return ""
    return " ".join(filter(None, map(element.attr, _NAMES)))


def _in_context(link: dom.Element, label: str, own: set[str | Meaning]) -> set[str | Meaning]:
    line = [link, *link.ancestors][:5]
    near = [each for each in line if isinstance(each, dom.Element) and each.tag != "body"]
    names = " ".join(f"{_names(each)} {each.attr('aria-label') or ''}" for each in near)
    if _PAGER.search(names):
        own.add("in a pager")
    nearest = " ".join(map(_names, near[:4]))
    if _OTHER_CONTROL.search(nearest):
        own.add("in another control")
    if _BETWEEN_POSTS.search(nearest):
        own.add("between posts")
    if not own & set(Meaning) and (" " in label or len(label) > MAX_LABEL_LENGTH // 4):
        own.add("has a title")
    if Meaning.NEXT_PAGE in own:
        own.discard(Meaning.NEXT)
    return own


def _url_signs(here: str, url: str) -> Iterator[str]:
    if is_paged(url):
        yield "has a page number"
    if here == _ADDRESS_OF_FILE:
        return
    if host_of(here).split(".")[-2:] != host_of(url).split(".")[-2:]:
        yield "on another site"
    if same_series := continues(here, url):
        yield "continues this URL"
    ahead = pages_ahead(here, url)
    if ahead == 1 and same_series:
        yield "one page ahead"
    elif ahead and ahead != 1:
        yield "leads back" if ahead < 0 else "several pages ahead"


def _is_after_current(link: dom.Element, text: str, here: str, base: str) -> bool:
    """Whether the link is a number, and the number before it is that of the page being shown."""
    if not (found := _NUMBER.fullmatch(text)):
        return False
    number = int(found[1])
    for item in [link, *link.ancestors][:3]:
        for _, before in zip(range(4), item.previous_siblings, strict=False):
            if last := _LAST_NUMBER.search(before.text.strip()[-20:]):
                fits = int(last[1]) == number - 1 and len(before.text.strip()) < 40
                return fits and _is_current(before, here, base) and not _is_current(item, "", base)
        if item.parent is None or item.parent.text.strip() != item.text.strip():
            break
    return False


def _is_current(node: dom.Node, here: str, base: str) -> bool:
    """Whether a pager's item is marked as the page being shown, or leads to no other."""
    if not isinstance(node, dom.Element):
        return True
    parts = list(node.iter_elements(include_self=True))[:6]
    if any(
        _CURRENT.search(_names(each)) or each.attr("aria-current") not in (None, "false")
        for each in parts
    ):
        return True
    hrefs = filter(None, map(href_of, parts))
    return all(normalize(href, base) == here for href in hrefs)
