"""Where things stand on a page, as seen from the product's heading."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from fyke.content import dom
from fyke.content.styles import is_hidden, may_show_again
from fyke_extractor.auto.product import vocabulary

_HEADINGS = (
    "h2, [itemprop=name], [id*=title i], [class*=product i]:is([class*=name i], [class*=title i])"
)
LINK = "a[href]:not([href^='#'], [href^=javascript])"
_MAX_HEADINGS = 150
_NO_TEXT = frozenset(("script", "style", "noscript", "template", "title", "textarea", "svg"))
_NAME_ATTRIBUTES = (
    "class id itemprop data-testid data-test data-qa data-qa-qualifier data-price-type".split()
)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
# Classes that a style sheet outside the page most likely hides.
_HIDING_CLASS = re.compile(r"(?<!\S)(?:d-none|(?:[a-z]{1,3}-|\S+--)?(?:hidden|hide))(?!\S)")

_HIDING_STYLE = re.compile("none|hidden", re.IGNORECASE)

_Scored = tuple[float, dom.Element | None]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text[:300].lower()))


def likeness(words: set[str], names: Iterable[set[str]]) -> float:
    """From 0 to 1: how well the words match the closest name, which may add the shop's own."""
    shared = ((len(words & name), len(name)) for name in names if name and words)
    return max((0.6 * n / len(words) + 0.4 * n / size for n, size in shared), default=0)


class ProductLayout:
    """A page's texts in reading order, and its main heading.

    A position is an index into `texts`. With no style sheets to go by, the distance between two
    positions stands for their distance on the screen.
    """

    def __init__(self, tree: dom.Document, titles: list[set[str]]) -> None:
        self.tree = tree
        self._names: dict[dom.Element, str] = {}
        self._elsewhere: dict[dom.Element, bool] = {}
        self.texts: list[str] = []
        self.holders: list[dom.Element] = []
        for node in (tree.select_one("body") or tree).descendants:
            if type(node) is dom.Text and (text := node.data.strip()):
                holder = node.parent
                if type(holder) is dom.Element and holder.tag not in _NO_TEXT:
                    is_plain = "  " not in text and text.isprintable()
                    self.texts.append(text if is_plain else " ".join(text.split()))
                    self.holders.append(holder)
        self._around: set[dom.Node] = set()
        self.heading = self._find_heading(titles)
        self.start = 0
        if self.heading is not None:
            self._around = {self.heading, *self.heading.ancestors}
            self.start = self.position_of(self.heading) or 0

    def _find_heading(self, titles: list[set[str]]) -> dom.Element | None:
        """The heading that is most like the page's titles. An <h1> needs less likeness."""
        points, heading = self._best_of("h1", titles, (0.5, None))
        return heading if points > 1 else self._best_of(_HEADINGS, titles, (points, heading))[1]

    def _best_of(self, selector: str, titles: list[set[str]], so_far: _Scored) -> _Scored:
        most, best = so_far
        for element in self.tree.select(selector)[:_MAX_HEADINGS]:
            if len(text := element.text) > 1000 or text.isspace() or not text:
                continue
            score = likeness(words_of(" ".join(element.stripped_strings)), titles)
            score += 0.55 * (element.tag == "h1")
            if score > most:
                score -= 0.3 * self.is_hidden(element)
                score -= 0.4 * (element.closest("nav, footer, [class*=breadcrumb i]") is not None)
                if score > most:
                    best, most = element, score
        return most, best

    def position_of(self, element: dom.Element) -> int | None:
        """Of the element's first text."""
        for node in islice(element.descendants, 200):
            holder = node.parent if type(node) is dom.Text and node.data.strip() else None
            if type(holder) is dom.Element and holder.tag not in _NO_TEXT:
                return self.holders.index(holder) if holder in self.holders else None
        return None

    def near(self, before: int, after: int) -> range:
        """The positions around the heading; all of them where there is none."""
        if self.heading is None:
            return range(min(len(self.texts), 4 * after))
        return range(max(0, self.start - before), min(len(self.texts), self.start + after))

    def names_of(self, element: dom.Element) -> str:
        """The words of the element's classes and ids, in lower case."""
        if (names := self._names.get(element)) is None:
            written = " ".join(filter(None, map(element.attr, _NAME_ATTRIBUTES)))
            names = self._names[element] = " ".join(_NAME_WORD.findall(written[:300])).lower()
        return names

    def holds_heading(self, element: dom.Element) -> bool:
        return element in self._around

    def branch(self, element: dom.Element) -> Iterator[dom.Element]:
        """The element and its ancestors, short of those that also hold the heading."""
        node: dom.Node | None = element
        while type(node) is dom.Element and node not in self._around and node.tag != "body":
            yield node
            node = node.parent

    def is_hidden(self, element: dom.Element, *, by_sheet: bool = False) -> bool:
        """`by_sheet` also searches the page's style sheets, which can take as long as all else."""
        return any(_hides(each, by_sheet) for each in self.branch(element))

    def is_elsewhere(self, element: dom.Element) -> bool:
        """Whether the element is part of a menu, or of the offer of another product."""
        unknown, answer = [], False
        for each in self.branch(element):
            if each in self._elsewhere:
                answer = self._elsewhere[each]
                break
            unknown.append(each)
        for each in reversed(unknown):
            answer = self._elsewhere[each] = answer or self._is_aside(each)
        return answer

    def _is_aside(self, element: dom.Element) -> bool:
        if element.tag in ("nav", "footer"):
            return True
        if names := self.names_of(element):
            if vocabulary.ELSEWHERE_NAME.search(names):
                return True
            if vocabulary.LINKS_NAME.search(names) and element.select_one(LINK) is not None:
                return True
        return _is_card(element)


def _hides(element: dom.Element, by_sheet: bool) -> bool:
    is_marked = element.attr("hidden") is not None or _HIDING_STYLE.search(
        element.attr("style") or ""
    )
    if (by_sheet or is_marked) and is_hidden(element):
        return True
    return bool(_HIDING_CLASS.search(element.attr("class") or "")) and not may_show_again(element)


def _is_card(element: dom.Element) -> bool:
    """Whether the element is a picture that links to another page, among others like it."""
    if len(element) == 0 or not _has_linked_picture(element):
        return False
    kind = element.tag, (element.attr("class") or "").split()[:1]
    for siblings in (element.next_siblings, element.previous_siblings):
        other = next((each for each in siblings if isinstance(each, dom.Element)), None)
        if other is None or kind != (other.tag, (other.attr("class") or "").split()[:1]):
            continue
        if _has_linked_picture(other) and len(" ".join(element.stripped_strings)) < 500:
            return True
    return False


def _has_linked_picture(element: dom.Element) -> bool:
    return element.select_one(f"{LINK} img") is not None
