"""Steps for a next page that the finder of next pages has found."""

from collections.abc import Iterator, Sequence

from fyke.content.dom import Element
from fyke.steps.pagination import NextPage, find_next_page
from fyke.steps.pagination.controls import href_of
from fyke.steps.pagination.wording import meaning_of
from fyke.steps.syntax import StepFailure
from fyke_extractor.learning.document import Document
from fyke_extractor.structure import tree
from fyke_extractor.structure.json_paths import jpath_step
from fyke_extractor.structure.naming import IDENTIFIER, words
from fyke_extractor.structure.selectors import Selector, quoted, selectors, tag_of
from fyke_extractor.structure.weights import COST

# Where no selector says what it finds, the finder itself runs on each page.
AUTOMATIC = "next_page"
_CURRENT = words("current active selected cur")
_MAX_TRIED = 200


def next_page_of(document: Document) -> NextPage | None:
    try:
        return find_next_page(document)
    except StepFailure:
        return None


def next_step(pages: Sequence[tuple[Document, NextPage]]) -> str:
    """A step that finds each of these pages' next page, and nothing on a last page."""
    document, first = pages[0]
    if first.path:
        return jpath_step(first.path)
    if first.element is None:
        return AUTOMATIC
    links = [(page, found.element) for page, found in pages if found.element is not None]
    for css in _telling_selectors(document, first.element):
        if all(
            {each.attr("href") for each in page.select(css, page.root)} == {link.attr("href")}
            for page, link in links
        ):
            return f"css {css}:[href]"
    return AUTOMATIC


def _telling_selectors(document: Document, link: Element) -> Iterator[str]:
    """Selectors that say "next" in some way. On a last page, any other finds some other link."""
    if (link.attr("href") or "").strip() != href_of(link):
        return
    text = document.text_in(link)
    also = [
        Selector(COST["next: by label"], f"a[{name}={quoted(value)}]")
        for name in ("aria-label", "title")
        if meaning_of(value := link.attr(name) or "") and not any(map(str.isdigit, value))
    ]
    also += _after_current_page(document, link)
    if text and not any(map(str.isdigit, text)):
        also.append(Selector(COST["next: by text"], f"a:contains({quoted(text)})"))
    if "next" in (link.attr("rel") or "").split():
        test = "=" if link.attr("rel") == "next" else "~="
        also.append(Selector(COST["next: by rel"], f"{link.tag}[rel{test}next]"))
    for _, css in selectors(link, document.root, "next", also=tuple(also))[:_MAX_TRIED]:
        named = any(word in css.lower() for word in ("next", "more", "older"))
        if named or any(own.css in css for own in also):
            yield css


def _current_marks(element: Element) -> list[str]:
    """Selectors by which this item of a pager stands for the page that is shown."""
    tag = tag_of(element)
    names = filter(IDENTIFIER.fullmatch, tree.classes(element))
    marks = [f"{tag}.{name}" for name in names if words(name) & _CURRENT]
    marks += ["[aria-current]"] * bool(element.attr("aria-current"))
    # A bare span stands before many links, so that on a last page it would find one of those.
    return marks or [tag] * (tag in ("b", "strong", "em"))


def _after_current_page(document: Document, link: Element) -> list[Selector]:
    """Selectors for a pager's number by the current page's, if it is the one after that."""
    number = document.text_in(link)
    for item in tree.lineage(link)[:2] if number.isdecimal() and len(number) <= 6 else ():
        previous = next(tree.before(item), None)
        if previous and document.text_in(previous) == str(int(number) - 1):
            inner = (mark for child in tree.children(previous) for mark in _current_marks(child))
            marks = _current_marks(previous) or [f"{tag_of(previous)}:has({m})" for m in inner]
            way = "a" if item is link else f"{tag_of(item)} a"
            return [Selector(COST["next: by number"], f"{mark} + {way}") for mark in marks]
    return []
