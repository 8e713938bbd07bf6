"""Where things stand on a page, as seen from the product's heading."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from fyke.content import dom
from fyke.content.styles import is_hidden, may_show_again
from fyke_extractor.auto.product import vocabulary

_HEADINGS = (
    "h2, [itemprop=name], [id*=title i], [class*=product i]:is([class*=name i], [class*=title i])"
)
LINK = "a[href]:not([href^='#'], [href^=javascript])"
_MAX_HEADINGS, _MAX_PICTURES = 150, 200
# With no heading that is this like a title, the page's first texts are searched for one.
_LIKELY, _MAX_SEARCHED = 0.7, 1500
_LONG_TEXT = 1000
_NO_TEXT = frozenset(("script", "style", "noscript", "template", "title", "textarea", "svg"))
_NAME_ATTRIBUTES = frozenset(
    "class id itemprop data-testid data-test-id data-test data-qa data-hook "
    "data-automation-id data-auto data-cy data-price-type".split()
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
        self.texts, self.holders = _texts_under(tree.select_one("body") or tree)
        self._around: set[dom.Node] = set()
        self.heading = self._find_heading(titles)
        self.start = 0
        if self.heading is not None:
            self._around = {self.heading, *self.heading.ancestors}
            self.start = self.position_of(self.heading) or 0

    def _find_heading(self, titles: list[set[str]]) -> dom.Element | None:
        """The heading that is most like the page's titles. An <h1> needs less likeness."""
        points, heading = self._best_of(self.tree.select("h1"), titles, (0.5, None))
        if points <= 1:
            points, heading = self._best_of(self.tree.select(_HEADINGS), titles, (points, heading))
        if points <= _LIKELY:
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
            written = [
                element.attr(name) or "" for name in element.attrs if name in _NAME_ATTRIBUTES
            ]
            names = self._names[element] = _name_words(" ".join(written)[:300])
        return names

    def own_pictures(self) -> Iterator[dom.Element]:
        """The images whose `alt` is much like the heading."""
        name = [words_of(self.heading.text)] if self.heading is not None else []
        for image in self.tree.select("img[alt]")[:_MAX_PICTURES] if name else ():
            if likeness(words_of(image.attr("alt") or ""), name) > 0.7 and not self.is_elsewhere(
                image
            ):
                yield image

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
        is_named_so, is_named_as_links = _names_an_aside(self.names_of(element))
        if is_named_so or (is_named_as_links and element.select_one(LINK) is not None):
            return True
        return _is_card(element)


def _texts_under(root: dom.Node) -> tuple[list[str], list[dom.Element]]:
    texts, holders = [], []
    text_type, element_type = dom.Text, dom.Element
    for node in root.descendants:
        if type(node) is text_type and (text := node.data.strip()):
            holder = node.parent
            if type(holder) is element_type and holder.tag not in _NO_TEXT:
                # Long texts are only searched for a label, so their spaces can stay as they are.
                is_plain = len(text) > _LONG_TEXT or ("  " not in text and text.isprintable())
                texts.append(text if is_plain else " ".join(text.split()))
                holders.append(holder)
    return texts, holders


# A page uses the same names many times.
@lru_cache(maxsize=512)
def _name_words(written: str) -> str:
    return " ".join(_NAME_WORD.findall(written)).lower()


@lru_cache(maxsize=512)
def _names_an_aside(names: str) -> tuple[bool, bool]:
    return bool(vocabulary.ELSEWHERE_NAME.search(names)), bool(vocabulary.LINKS_NAME.search(names))


def _hides(element: dom.Element, by_sheet: bool) -> bool:
    is_marked = element.attr("hidden") is not None or _HIDING_STYLE.search(
        element.attr("style") or ""
    )
    if (by_sheet or is_marked) and is_hidden(element):
        return True
    return bool(_HIDING_CLASS.search(element.attr("class") or "")) and not may_show_again(element)


def kind_of(element: dom.Element) -> tuple[str, list[str]]:
    """What the items of one list have in common."""
    return element.tag, (element.attr("class") or "").split()[:1]


def _is_card(element: dom.Element) -> bool:
    """Whether the element is a picture that links to another page, among others like it."""
    if len(element) == 0 or not _has_linked_picture(element):
        return False
    for siblings in (element.next_siblings, element.previous_siblings):
        other = next((each for each in siblings if isinstance(each, dom.Element)), None)
        if other is None or kind_of(other) != kind_of(element):
            continue
        if _has_linked_picture(other) and len(" ".join(element.stripped_strings)) < 500:
            return True
    return False


def _has_linked_picture(element: dom.Element) -> bool:
    return next(element.iter_elements("img"), None) is not None and (
        element.select_one(f"{LINK} img") is not None
    )
