"""Where things stand on a page, as seen from the product's heading."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from fyke.content import dom
from fyke_extractor.auto.product import rdfa
from fyke_extractor.auto.product.elsewhere import is_aside
from fyke_extractor.structure.prices.texts import LINK, ShownTexts
from fyke_extractor.structure.prices.written import SYMBOL

_HEADINGS = (
    "h2, [itemprop=name], [id*=title i], [class*=product i]:is([class*=name i], [class*=title i])"
)
# All that `marked` is asked for. One search of a large page costs as much as any other.
_MARKED = (
    "[itemtype], [itemprop]:is([itemprop^=pr], [itemprop=sku], [itemprop=availability],"
    f" [itemprop=identifier]), {rdfa.SCOPES}, [data-sku], [data-pid], [data-price],"
    " [data-price-type], [data-product-id], [data-productid], [data-product-sku],"
    " [data-product-code], [data-product-price], input[type=hidden]"
)
_TO_FRONT_PAGE = re.compile(r"(?:(?:https?:)?//[^/]+|(?=/))(?:/[a-z]{2})?/?(?:index\.\w+)?")
_MAX_HEADINGS, _MAX_PICTURES = 150, 200
# With no heading that is this like a title, the page's first texts are searched for one.
_LIKELY, _MAX_SEARCHED = 0.7, 1500
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")

_Scored = tuple[float, dom.Element | None]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text[:300].lower()))


def likeness(words: set[str], names: Iterable[set[str]]) -> float:
    """From 0 to 1: how well the words match the closest name, which may add the shop's own."""
    shared = ((len(words & name), len(name)) for name in names if name and words)
    return max((0.6 * n / len(words) + 0.4 * n / size for n, size in shared), default=0)


class ProductLayout(ShownTexts):
    """A page's texts in reading order, and its main heading."""

    def __init__(self, tree: dom.Document, titles: list[set[str]], site: str) -> None:
        """`site` is what the shop is called, in any spelling."""
        super().__init__(tree.select_one("body") or tree)
        self.tree, self._site = tree, site.lower()
        self._elsewhere: dict[dom.Element, bool] = {}
        self._marked = tree.select(_MARKED)
        self.heading = self._find_heading(titles)
        self.start = 0
        if self.heading is not None:
            self.around = {self.heading, *self.heading.ancestors}
            self.start = self.position_of(self.heading) or 0

    def _find_heading(self, titles: list[set[str]]) -> dom.Element | None:
        """The heading that is most like the page's titles. An <h1> needs less likeness."""
        points, heading = self._best_of(self.tree.select("h1"), titles, (0.5, None))
        if points <= 1:
            points, heading = self._best_of(self.tree.select(_HEADINGS), titles, (points, heading))
        if points <= _LIKELY or (heading is not None and heading.tag != "h1"):
            heading = self._best_of(self._quoted_in(titles), titles, (points, heading))[1]
        return heading

    def _quoted_in(self, titles: list[set[str]]) -> Iterator[dom.Element]:
        """Elements of any kind, other than links, whose words are all in a title."""
        known = set[str]().union(*titles)
        for text, holder in zip(self.texts[:_MAX_SEARCHED], self.holders, strict=False):
            first, space, _ = text.partition(" ")
            may_be = (not space or first.lower() in known) and 5 < len(text) < 200
            if may_be and words_of(text) <= known and holder.closest(f"{LINK}, option") is None:
                yield holder

    def _best_of(
        self, elements: Iterable[dom.Element], titles: list[set[str]], so_far: _Scored
    ) -> _Scored:
        most, best = so_far
        for element in islice(elements, _MAX_HEADINGS):
            if len(text := element.text) > 1000 or text.isspace() or not text:
                continue
            name = " ".join(element.stripped_strings)
            score = likeness(words_of(name), titles) + 0.55 * (element.tag == "h1")
            if score > most or (score == most and best is not None):
                score -= 0.3 * self.is_hidden(element) + self._is_logo(element, name)
                score -= 0.4 * (element.closest("nav, footer, [class*=breadcrumb i]") is not None)
                # Other products' names are links.
                is_link = element.closest(LINK) is not None or element.select_one(LINK) is not None
                score -= 0.3 * (is_link and element.tag != "h1")
                # A page may repeat its heading, for small screens or in a bar that stays in view.
                is_copy = score == most and best is not None and not self._has_price_below(best)
                if score > most or (is_copy and self._has_price_below(element)):
                    best, most = element, score
        return most, best

    def _is_logo(self, element: dom.Element, text: str) -> bool:
        link = element.closest("a[href]") or element.select_one("a[href]")
        if link is not None and _TO_FRONT_PAGE.fullmatch(link.attr("href") or "x"):
            return True
        letters = "".join(_WORD.findall(text.lower()))
        is_site = len(letters) > 3 and letters in re.sub(r"[^\w|]", "", self._site).split("|")
        return is_site or any("logo" in self.names_of(e) for e in islice(self.branch(element), 2))

    def _has_price_below(self, element: dom.Element) -> bool:
        start = self.position_of(element) or 0
        return any(map(SYMBOL.search, self.texts[start : start + 40]))

    def marked(self, selector: str) -> list[dom.Element]:
        """Elements with attributes for machines. The selector must pick from `_MARKED`."""
        return [each for each in self._marked if each.matches(selector)]

    def near(self, before: int, after: int) -> range:
        """The positions around the heading; all of them where there is none."""
        if self.heading is None:
            return range(min(len(self.texts), 4 * after))
        return range(max(0, self.start - before), min(len(self.texts), self.start + after))

    def own_pictures(self) -> Iterator[dom.Element]:
        """The images whose `alt` is much like the heading."""
        name = [words_of(self.heading.text)] if self.heading is not None else []
        for image in self.tree.select("img[alt]")[:_MAX_PICTURES] if name else ():
            if likeness(words_of(image.attr("alt") or ""), name) > 0.7 and not self.is_elsewhere(
                image
            ):
                yield image

    def holds_heading(self, element: dom.Element) -> bool:
        return element in self.around

    def is_elsewhere(self, element: dom.Element) -> bool:
        """Whether the element is part of a menu, or of the offer of another product."""
        known, unknown, answer = self._elsewhere, [], False
        for each in self.branch(element):
            if each in known:
                answer = known[each]
                break
            unknown.append(each)
        for each in reversed(unknown):
            answer = known[each] = answer or is_aside(each, self.names_of(each))
        return answer
