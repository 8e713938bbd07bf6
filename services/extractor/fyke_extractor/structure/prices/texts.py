"""The texts of a page, or of a part of it, in reading order."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from fyke.content import dom
from fyke.content.styles import is_hidden, may_show_again

LINK = "a[href]:not([href^='#'], [href^=javascript])"

_LONG_TEXT = 600
_NO_TEXT = frozenset(("script", "style", "noscript", "template", "title", "textarea", "svg"))
_NAME_ATTRIBUTES = frozenset(
    "class id itemprop data-testid data-test-id data-test data-qa data-hook "
    "data-automation-id data-auto data-cy data-price-type".split()
)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# These say what an element is not, what it has, or only how its letters look.
_IDLE_NAME = re.compile(
    r"(?<![A-Za-z])(?:no|not|has|with|without|font|leading|tracking)(?:[-_]\S+|[A-Z]\S*)"
    r"|(?<!\S)(?:(?:text|whitespace)-(?:base|normal)|list-(?:unstyled|inline|none)|[a-z-]+:\S+"
    r"|transition-\S+|size-(?:\d|full))"
)
# Classes that a style sheet outside the page most likely hides.
_HIDING_CLASS = re.compile(r"(?<!\S)(?:d-none|(?:[a-z]{1,3}-|\S+--)?(?:hidden|hide))(?!\S)")
_MAY_BE_HIDDEN = (
    "[hidden], [style*=none i], [style*=hidden i], [class*=hid], [class*=d-none],"
    " [x-cloak], [v-cloak], [v-if]"
)
# A script has yet to decide whether to show these.
_UNDECIDED = "[x-cloak], [v-cloak], [v-if]"

# Texts, and the element that holds each.
Texts = tuple[list[str], list[dom.Element]]


class ShownTexts:
    """The texts under a node, and the element that holds each.

    A position is an index into `texts`. With no style sheets to go by, the distance between two
    positions stands for their distance on the screen.
    """

    def __init__(self, root: dom.Node, found: Texts | None = None) -> None:
        """`found` are the texts, if only some of the root's are wanted."""
        self.texts, self.holders = found or texts_of(dom.text_nodes(root))
        # The elements that say nothing of any one text, since they hold all that matters.
        self.around: set[dom.Node] = set(root.ancestors)
        self._names: dict[dom.Element, str] = {}

    def position_of(self, element: dom.Element) -> int | None:
        """Of the element's first text."""
        for node in islice(dom.text_nodes(element), 100):
            holder = node.parent if node.data.strip() else None
            if type(holder) is dom.Element and holder.tag not in _NO_TEXT:
                try:
                    return self.holders.index(holder)
                except ValueError:
                    return None
        return None

    def names_of(self, element: dom.Element) -> str:
        """The words of the element's classes and ids, in lower case."""
        if (names := self._names.get(element)) is None:
            written = [
                element.attr(name) or "" for name in element.attrs if name in _NAME_ATTRIBUTES
            ]
            names = self._names[element] = name_words(" ".join(written)[:300])
        return names

    def branch(self, element: dom.Element) -> Iterator[dom.Element]:
        """The element and its ancestors, short of those in `around`."""
        node: dom.Node | None = element
        while type(node) is dom.Element and node not in self.around and node.tag != "body":
            yield node
            node = node.parent

    def is_hidden(self, element: dom.Element, *, by_sheet: bool = False) -> bool:
        """`by_sheet` also searches the page's style sheets, which can take as long as all else."""
        if by_sheet and any(map(is_hidden, self.branch(element))):
            return True
        node: dom.Node | None = element
        while type(node) is dom.Element and (suspect := node.closest(_MAY_BE_HIDDEN)) is not None:
            if suspect in self.around or suspect.tag in ("body", "html"):
                break
            if _hides(suspect):
                return True
            node = suspect.parent
        return False


def texts_of(nodes: Iterable[dom.Text], most: int = -1) -> Texts:
    """Those that a reader could see, with their spaces made plain."""
    texts, holders, element_type = [], [], dom.Element
    for node in nodes:
        if text := node.data.strip():
            holder = node.parent
            if type(holder) is element_type and holder.tag not in _NO_TEXT:
                # Long texts are not read, so their spaces can stay as they are.
                is_plain = len(text) > _LONG_TEXT or ("  " not in text and text.isprintable())
                texts.append(text if is_plain else " ".join(text.split()))
                holders.append(holder)
                if len(texts) == most:
                    break
    return texts, holders


# A page uses the same names many times.
@lru_cache(maxsize=512)
def name_words(written: str) -> str:
    return " ".join(_NAME_WORD.findall(_IDLE_NAME.sub("", written))).lower()


def _hides(element: dom.Element) -> bool:
    if _HIDING_CLASS.search(element.attr("class") or "") and not may_show_again(element):
        return True
    is_marked = element.attr("hidden") is not None or element.attr("style")
    return bool(is_marked and is_hidden(element)) or element.matches(_UNDECIDED)
