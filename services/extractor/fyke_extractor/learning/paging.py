"""The link to a list's next page."""

import re

from fyke.content.dom import Element, Node
from fyke_extractor.learning import tree
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.naming import IDENTIFIER, words
from fyke_extractor.learning.selectors import Selector, quoted, selectors, tag_of

_NEXT = re.compile(
    r"\W*(next|older|(load|show|see|view) more|more results"
    r"|weiter|nächste|suivante?|page suivante|siguiente"
    r"|próxim[ao]|seguinte|successiv[ao]|avanti|volgende|nästa|neste|næste|następna|dalej|další"
    r"|sonraki|selanjutnya|berikutnya|далее|дальше|следующая|вперёд|вперед|下一页|下一頁|下页|后页"
    r"|次へ|次のページ|다음|التالي|بعدی)"
    r"( (page|posts|entries|results|seite|página|страница|\d+))?\W*",
    re.IGNORECASE,
)
_SECTION = re.compile(r"\W*(see|view) more\W*$", re.IGNORECASE)
_ARROWS = {">": 1.5, "›": 1.5, "→": 1.5, "❯": 1.5, "»": 1.2, ">>": 1.1}
_PAGER = {"pager", "pagination", "paging", "paginator", "page", "pagenav", "pagenavi"}
_NOT_PAGER = {"carousel", "slider", "slide", "slick", "swiper", "gallery"}
_CURRENT = words("current active selected cur")
_BACKWARDS = words("prev previous newer")
_PAGE_NUMBER = re.compile(r"[?&/_-](p|pg|page|paged|start|offset|after)[=/_-]?\w", re.IGNORECASE)
_MAX_TRIED = 200


def _names(elements: list[Element]) -> set[str]:
    attributes = ("class", "id", "aria-label", "title", "data-testid")
    return words(" ".join(each.attr(name) or "" for each in elements for name in attributes))


def _current_marks(element: Element) -> list[str]:
    """Selectors by which this item of a pager stands for the page that is shown."""
    tag = tag_of(element)
    names = filter(IDENTIFIER.fullmatch, tree.classes(element))
    marks = [f"{tag}.{name}" for name in names if words(name) & _CURRENT]
    marks += ["[aria-current]"] * bool(element.attr("aria-current"))
    return marks or [tag] * (tag in ("span", "b", "strong", "em"))


def _after_current_page(document: Document, link: Element) -> list[Selector]:
    """Selectors for a pager's number by the current page's, if it is the one after that."""
    number = document.text_in(link)
    for item in tree.lineage(link)[:2] if number.isdecimal() and len(number) <= 6 else ():
        previous = next(tree.before(item), None)
        if previous and document.text_in(previous) == str(int(number) - 1):
            inner = (mark for child in tree.children(previous) for mark in _current_marks(child))
            marks = _current_marks(previous) or [f"{tag_of(previous)}:has({m})" for m in inner]
            way = "a" if item is link else f"{tag_of(item)} a"
            return [Selector(2, f"{mark} + {way}") for mark in marks]
    return []


def _evidence(document: Document, link: Element) -> float:
    href = (link.attr("href") or "").strip()
    if not href or href.startswith(("#", "javascript:")):
        return 0
    if "next" in (link.attr("rel") or "").lower().split():
        return 10 if link.tag == "a" else 9
    text = document.text_in(link)
    line = tree.lineage(link)
    spoken = (text, link.attr("aria-label") or "", link.attr("title") or "")
    said = any(map(_NEXT.fullmatch, spoken))
    # On a front page, "See more" leads to a section; in a pager it has other signs too.
    evidence = 2.0 if _SECTION.match(text) else 3.0 if said else _ARROWS.get(text, 0)
    if len(text) < 30 and "next" in _names([*line[:2], *tree.children(link)]):
        evidence += 2.5
    if _after_current_page(document, link):
        evidence += 1.05
    # A blog's "Older posts" is in its nav-previous, and "Newer posts" in its nav-next.
    backwards = not said and (_names(line[:3]) | words(text)) & _BACKWARDS
    if not evidence or backwards or _names(line[:3]) & _NOT_PAGER:
        return 0
    return evidence + bool(_names(line[:4]) & _PAGER) + bool(_PAGE_NUMBER.search(href))


def next_link(document: Document, records: list[Node]) -> Element | None:
    inside = set(records)
    links = document.select("a[href], link[rel~=next]", document.root)
    ranked = [(evidence, link) for link in links if (evidence := _evidence(document, link)) > 2]
    outside = [each for each in ranked if inside.isdisjoint(tree.lineage(each[1]))]
    return max(outside, key=lambda each: each[0])[1] if outside else None


def next_step(links: list[tuple[Document, Element]]) -> str | None:
    """A step that finds the first of these next-page links, and as many others as can be."""
    document, link = links[0]
    text = document.text_in(link)
    also = [
        Selector(1.5, f"a[{name}={quoted(value)}]")
        for name in ("aria-label", "title")
        if _NEXT.fullmatch(value := link.attr(name) or "")
    ]
    also += _after_current_page(document, link)
    if text and not text.isdecimal():
        also.append(Selector(2, f"a:contains({quoted(text)})"))
    if "next" in (link.attr("rel") or "").split():
        also.append(
            Selector(0.2, f"{link.tag}[rel{'=' if link.attr('rel') == 'next' else '~='}next]")
        )
    ranked = []
    for cost, css in selectors(link, document.root, "next", also=tuple(also))[:_MAX_TRIED]:
        # On the last page, any other selector would find some other link.
        telling = "next" in css.lower() or "more" in css or any(own.css in css for own in also)
        if not telling and ":" in css:
            continue
        found = [
            {each.attr("href") for each in page.select(css, page.root)} == {known.attr("href")}
            for page, known in links
        ]
        if found[0]:
            ranked.append((found.count(False), not telling, cost, css))
    return f"css {min(ranked)[-1]}:[href]" if ranked else None
