"""The part of a page around its heading, where a byline and a date are the article's own."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from fyke.content import dom
from fyke_extractor.auto.results import AutoValue

_AFTER, _BEFORE = 170, 30
# So many elements after the heading, and before it, are its byline.
CLOSE, _CLOSE_BEFORE = 40, 6
_SHOWS_TEXT = frozenset(
    "a abbr address aside b cite dd div dt em h2 h3 h4 h5 h6 i li p small span strong time".split()
)
# What is said here is said of something else: a comment, a review, another article.
_ELSEWHERE = (
    "nav, fieldset, body > footer, #comments, .comments, .comment-list, "
    "[class*=related], .widget:not(.Blog), .postprofile dd:not(:first-of-type), "
    "[class^=review], [class*=testimonial], [class*=joined i], [class*=userExtras], "
    "[class^=product-], .infobox, blockquote, [itemprop=review], [itemprop=comment]"
)


class Opening:
    """The elements near a page's heading, less those that are about something else."""

    def __init__(self, tree: dom.Document, title: AutoValue) -> None:
        self._tree = tree
        self._start = title.node
        if title.node is None or title.node.tag in ("meta", "title"):
            self._start = _showing(tree, title.value) or tree.select_one("h1")
            self._start = self._start or tree.select_one("article")

    @cached_property
    def elements(self) -> list[dom.Element]:
        """The nearest first. Those after the heading count as nearer than those before it."""
        if self._start is None:
            return []
        everything = list(self._tree.iter_elements(_SHOWS_TEXT | {self._start.tag}))
        place = everything.index(self._start) if self._start in everything else 0
        after = list(takewhile(self._is_before_teasers, everything[place + 1 : place + _AFTER]))
        before = everything[max(0, place - _BEFORE) : place][::-1]
        return after[:CLOSE] + before[:_CLOSE_BEFORE] + after[CLOSE:] + before[_CLOSE_BEFORE:]

    def lines_with(self, pattern: re.Pattern[str], longest: int) -> Iterator[dom.Element]:
        """Each element on the whole page that has such a short text of its own."""
        for node in (self._tree.select_one("body") or self._tree).descendants:
            if type(node) is dom.Text and pattern.search(text := node.data[: 4 * longest]):
                holder = node.parent
                is_short = len(text.strip()) < longest
                if is_short and type(holder) is dom.Element and holder.tag in _SHOWS_TEXT:
                    yield holder

    def _is_before_teasers(self, element: dom.Element) -> bool:
        """A heading that leads to another page starts that page's teaser, with its own byline."""
        if element.tag not in ("h2", "h3"):
            return True
        link = element.select_one("a[href]") or element.closest("a[href]")
        return link is None or "#" in (link.attr("href") or "") or len(element.text.split()) < 4

    def anywhere(self, selector: str) -> list[dom.Element]:
        """The first few matches on the whole page."""
        return [each for each in self._tree.select(selector)[:20] if self.is_own(each)]

    def is_own(self, element: dom.Element) -> bool:
        around = element.closest(_ELSEWHERE)
        return around is None or (self._start is not None and around in self._start.ancestors)


def _showing(tree: dom.Document, title: str | None) -> dom.Element | None:
    """Where a page that has no heading for its title shows it, as a link or in bold."""
    if title and len(title.split()) > 2:
        for element in tree.iter_elements(_SHOWS_TEXT | {"legend", "td", "th"}):
            first = element[0] if len(element) == 1 else None
            if type(first) is dom.Text and first.data.strip() == title:
                return element
    return None
