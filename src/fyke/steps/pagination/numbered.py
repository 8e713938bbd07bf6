"""A pager's row of numbers: which of them is the page being shown, and so which is the next."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile
from string import digits
from typing import NamedTuple

from fyke.content import dom
from fyke.steps.pagination.controls import href_of
from fyke.steps.pagination.page_numbers import is_first_page_of, is_same_path
from fyke.steps.pagination.surroundings import names_of

_CURRENT = re.compile(r"current|(?<!in)active|selected|\b(?:cur|act|on|now|this)\b", re.I)
_LAST_NUMBER = re.compile(r"(\d{1,6})\D{0,12}$")
_FIRST_NUMBER = re.compile(r"\W*(\d{1,6})")
_OF_ALL = re.compile(r"(?<=\d)\s*(?:/|of)\s*\d+$")
_LONGEST_ITEM = 48
_MOST_ITEMS = 100
_MOST_ROWS = 30


class NumberedLink(NamedTuple):
    """A control that shows a page's number, or a range of items such as 21-40."""

    control: dom.Element
    first: int
    last: int
    # Empty if only a script follows it.
    url: str


class NumberRow:
    """The numbered links of one pager, in page order."""

    def __init__(self, links: list[NumberedLink], here: str, resolve: Callable[[str], str]) -> None:
        self.links = links
        self._here, self._resolve = here, resolve
        # Some pagers number their pages from the oldest, and some are only written backwards.
        self.counts_down = links[0].first > links[-1].first
        self._series = _Series.of(links)
        self._numbers = {link.url: link.first for link in reversed(links)}
        self._urls = {link.control: link.url for link in links}
        self.current = self._find_current()
        # As the small pager beside a forum's topic is: its page 1 is some other page.
        self.is_of_another_list = (
            self.current is None
            and links[0].first == 1
            and self._series is not None
            and not is_same_path(links[0].url, here)
            and self._series.number_of(links[0].url) is None
        )

    @property
    def is_surely_a_pager(self) -> bool:
        """Its addresses are a series and its numbers start at 1, as shoe sizes do not."""
        if self._series is None:
            return self.current == 1 and self._follows_on_from_here()
        return 1 in (self.current, self.links[0].first)

    def _follows_on_from_here(self) -> bool:
        return any(e.first == 2 and is_first_page_of(self._here, e.url) for e in self.links)

    def pages_ahead(self, url: str) -> int | None:
        """How far past the current number the pager puts this URL, if it is one of its own.

        No page of another list is ahead.
        """
        number = self._numbers.get(url)
        if number is None and self._series:
            number = self._series.number_of(url)
        if number is None:
            return None
        return 0 if self.current is None else number - self.current

    def following(self, url_of: Callable[[dom.Element], str]) -> list[dom.Element]:
        """The controls for the page after the current one, whatever they show."""
        if self.current is None:
            return []
        if shown := [link.control for link in self.links if link.first - 1 == self.current]:
            return shown
        # At the end of a block of numbers, an ellipsis or a picture leads to the next block.
        holder = _item_of(self.links[0].control).parent
        others = holder.select("a[href]")[:_MOST_ITEMS] if holder else []
        return [
            each
            for each in others
            if ((url := url_of(each)) and self.pages_ahead(url) == 1) or self._leads_on(each)
        ]

    def _leads_on(self, control: dom.Element) -> bool:
        before = [text for _, text in _neighbour(control, "previous_siblings")]
        return control.text.strip() in ("...", "…") and before == [str(self.current)]

    def _find_current(self) -> int | None:
        for marked in (self._marked_before(), self._marked_links(), self._marked_after()):
            if numbers := set(marked):
                # A calendar has many days with no link.
                return numbers.pop() if len(numbers) == 1 else None
        if self._series and (number := self._series.number_of(self._here)) is not None:
            return number
        first = self.links[0]
        has_first = (
            self._series
            and first.first == 1
            and (self._series.number_of(first.url) == 1 or is_same_path(first.url, self._here))
        )
        return 1 if has_first and self._follows_on_from_here() else None

    def _marked_before(self) -> Iterator[int]:
        for link in self.links:
            for node, text in _neighbour(link.control, "previous_siblings"):
                found = _LAST_NUMBER.search(_OF_ALL.sub("", text) if _is_option(node) else text)
                if not found or abs(step := link.first - int(found[1])) != 1:
                    continue
                if self._is_current(node) and not _is_marked(_item_of(link.control)):
                    self.counts_down = step < 0
                    yield int(found[1])

    def _marked_links(self) -> Iterator[int]:
        for link in self.links:
            if link.url == self._here or _is_marked(_item_of(link.control)):
                yield link.last

    def _marked_after(self) -> Iterator[int]:
        link = self.links[-1]
        for node, text in _neighbour(link.control, "next_siblings"):
            found = _FIRST_NUMBER.match(text)
            if found and abs(int(found[1]) - link.last) == 1 and self._is_current(node):
                self.counts_down = int(found[1]) < link.last
                yield int(found[1])

    def _is_current(self, node: dom.Node) -> bool:
        """Whether a pager's item is marked as the page being shown, or leads to no other."""
        if not isinstance(node, dom.Element) or _is_marked(node):
            return True
        parts = _parts(node)
        own = [self._urls[part] for part in parts if part in self._urls]
        urls = own or [self._resolve(href) for href in map(href_of, parts) if href]
        return all(url == self._here for url in urls)


class _Series(NamedTuple):
    """URLs that differ in one number, which moves in step with the number shown."""

    prefix: str
    suffix: str
    start: int
    step: int

    @staticmethod
    def of(links: Sequence[NumberedLink]) -> "_Series | None":
        # The first page often has an address of its own, so the last two links are the safest.
        if len(links) < 2 or links[-2].first == links[-1].first:
            return None
        one, other = links[-2:]
        prefix = _common_start(one.url, other.url).rstrip(digits)
        suffix = _common_start(one.url[::-1], other.url[::-1])[::-1].lstrip(digits)
        plain = _Series(prefix, suffix, 0, 1)
        ours, theirs = plain.number_of(one.url), plain.number_of(other.url)
        if ours is None or theirs is None or ours == theirs:
            return None
        step, rest = divmod(theirs - ours, other.first - one.first)
        return None if rest else _Series(prefix, suffix, ours - step * one.first, step)

    def number_of(self, url: str) -> int | None:
        value = url[len(self.prefix) : len(url) - len(self.suffix)]
        if not (value.isdecimal() and len(value) < 10 and url == self.prefix + value + self.suffix):
            return None
        number, rest = divmod(int(value) - self.start, self.step)
        return None if rest else number


def _common_start(one: str, other: str) -> str:
    return one[: sum(takewhile(bool, map(str.__eq__, one, other)))]


def rows_of(
    links: Sequence[NumberedLink], here: str, resolve: Callable[[str], str]
) -> list[NumberRow]:
    """The rows in which the current page's number can be told, and those of other lists."""
    by_holder: dict[dom.Node | None, list[NumberedLink]] = {}
    for link in links:
        by_holder.setdefault(_item_of(link.control).parent, []).append(link)
    rows = (NumberRow(each, here, resolve) for each in by_holder.values())
    told = [row for row in rows if row.current is not None or row.is_of_another_list]
    # A list's own pagers stand before and after those of its items.
    return told if len(told) <= 2 * _MOST_ROWS else told[:_MOST_ROWS] + told[-_MOST_ROWS:]


def _item_of(control: dom.Element) -> dom.Element:
    """The control with the wrappers that hold nothing else."""
    item = control
    for parent in islice(control.ancestors, 3):
        if not isinstance(parent, dom.Element) or _has_many_siblings(item):
            break
        if parent.text.strip(" \t\r\n\xa0|,[]") != item.text.strip(" \t\r\n\xa0|,[]"):
            break
        item = parent
    return item


def _has_many_siblings(item: dom.Element) -> bool:
    sides = (item.previous_siblings, item.next_siblings)
    return any(len(list(islice(side, 3))) > 2 for side in sides)


def _neighbour(control: dom.Element, side: str) -> Iterator[tuple[dom.Node, str]]:
    """The nearest node on one side that shows a number, if any does, and its text."""
    for node in islice(getattr(_item_of(control), side), 4):
        if any(map(str.isdecimal, text := " ".join(node.text[:1000].split()))):
            if len(text) < _LONGEST_ITEM:
                yield node, text
            return


def _is_option(node: dom.Node) -> bool:
    return isinstance(node, dom.Element) and node.tag == "option"


def _parts(item: dom.Element) -> list[dom.Element]:
    return list(islice(item.iter_elements(include_self=True), 6))


def _is_marked(item: dom.Element) -> bool:
    return any(
        _CURRENT.search(names_of(each))
        or each.attr("aria-current") not in (None, "false")
        or each.attr("selected") is not None
        for each in _parts(item)
    )
