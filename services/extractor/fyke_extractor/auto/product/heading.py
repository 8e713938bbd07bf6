"""Finds the element that names a page's product."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from fyke.content import dom
from fyke_extractor.structure.prices.texts import LINK, ShownTexts, texts_of
from fyke_extractor.structure.prices.written import SYMBOL

_HEADINGS = (
    "h2, [itemprop=name], [id*=title i], [class*=product i]:is([class*=name i], [class*=title i])"
)
_TO_FRONT_PAGE = re.compile(r"(?:(?:https?:)?//[^/]+|(?=/))(?:/[a-z]{2})?/?(?:index\.\w+)?")
_MAX_HEADINGS = 150
# With no heading that is this like a title, the page's first texts are searched for one.
_LIKELY, _MAX_SEARCHED = 0.7, 1500
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text[:300].lower()))


def likeness(words: set[str], names: Iterable[set[str]]) -> float:
    """From 0 to 1: how well the words match the closest name, which may add the shop's own."""
    shared = ((len(words & name), len(name)) for name in names if name and words)
    return max((0.6 * n / len(words) + 0.4 * n / size for n, size in shared), default=0)


class HeadingSearch:
    """Looks for the heading that is most like the page's titles. An <h1> needs less likeness."""

    def __init__(self, body: dom.Node, titles: list[set[str]], site: str) -> None:
        """`site` holds the shop's names, in any spelling, with | between them."""
        self._body, self._titles = body, titles
        self._site_names = re.sub(r"[^\w|]", "", site.lower()).split("|")
        self._shown = ShownTexts(body, ([], []))
        self._best: dom.Element | None = None
        self._points = 0.5

    def heading(self) -> dom.Element | None:
        self._weigh(self._body.select("h1"))
        if self._points <= 1:
            self._weigh(self._body.select(_HEADINGS))
        if self._points <= _LIKELY or (self._best is not None and self._best.tag != "h1"):
            self._weigh(self._quoted())
        return self._best

    def _quoted(self) -> Iterator[dom.Element]:
        """Elements of any kind, other than links, whose words are all in a title."""
        known = set[str]().union(*self._titles)
        for text, holder in zip(*texts_of(dom.text_nodes(self._body), _MAX_SEARCHED), strict=True):
            first, space, _ = text.partition(" ")
            may_be = (not space or first.lower() in known) and 5 < len(text) < 200
            if may_be and words_of(text) <= known and holder.closest(f"{LINK}, option") is None:
                yield holder

    def _weigh(self, elements: Iterable[dom.Element]) -> None:
        for element in islice(elements, _MAX_HEADINGS):
            name = " ".join(islice(element.stripped_strings, 100))
            if not 0 < len(name) <= 1000 or element == self._best:
                continue
            points = likeness(words_of(name), self._titles) + 0.55 * (element.tag == "h1")
            if points >= self._points:
                points -= self._doubt(element, name)
            # A page may repeat its heading, for small screens or in a bar that stays in view.
            first = self._best if points == self._points else None
            is_better_copy = first and not self._has_price(first) and self._has_price(element)
            if points > self._points or is_better_copy:
                self._best, self._points = element, points

    def _doubt(self, element: dom.Element, name: str) -> float:
        link = element.closest(LINK) or element.select_one(LINK)
        is_logo = (
            (link is not None and _TO_FRONT_PAGE.fullmatch(link.attr("href") or "x"))
            or "".join(_WORD.findall(name.lower())) in self._site_names
            or any(
                "logo" in self._shown.names_of(e) for e in islice(self._shown.branch(element), 2)
            )
        )
        return (
            bool(is_logo)
            + 0.3 * self._shown.is_hidden(element)
            + 0.4 * (element.closest("nav, footer, [class*=breadcrumb i]") is not None)
            # Other products' names are links.
            + 0.3 * (link is not None and element.tag != "h1")
        )

    def _has_price(self, element: dom.Element) -> bool:
        following = texts_of(dom.text_nodes_from(element, self._body), 40)[0]
        return any(map(SYMBOL.search, following))
