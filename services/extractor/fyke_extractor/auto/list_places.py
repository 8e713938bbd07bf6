"""Where one page had its list, so that the next page's is found even if it has only one item."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fyke.content import dom
from fyke.steps.page import ParsedPage
from fyke_extractor.structure.naming import sort_of_name
from fyke_extractor.structure.outline import Box
from fyke_extractor.structure.selectors import quoted, tag_of

_MOST_LEVELS = 7
_NAMED_LEVELS = 3
_LONGEST_NAME = 80


class ListPlace(NamedTuple):
    """The number of a list's items, and a selector for them that is exact but not for reading."""

    size: int
    css: str
    # Which part of an item is its title.
    title_role: str = ""
    # Whether each item goes on in the rows after it.
    has_rows: bool = False

    def __str__(self) -> str:
        return f"{self.size}{'+' * self.has_rows} {self.title_role} {self.css}"

    @staticmethod
    def of(items: Sequence[Box]) -> "ListPlace":
        steps: list[str] = []
        level, named = list(items), 0
        while len(steps) < _MOST_LEVELS and named < _NAMED_LEVELS and level[0].tag != "body":
            name = _shared_class(level)
            tag = tag_of(level[0].element) if len({box.tag for box in level}) == 1 else "*"
            steps.append(f"{tag}[class~={quoted(name)}]" if name else tag)
            named += bool(name)
            if not all(box.parent for box in level):
                break
            level = list(dict.fromkeys(box.parent for box in level if box.parent))
        # Where nothing is named, this keeps a form's rows and a loading card out.
        linked = ":is(a, :has(a))" * all(box.rows[0].hrefs for box in items)
        has_rows = items[0].rows != [items[0]]
        return ListPlace(len(items), " > ".join(reversed(steps)) + linked, has_rows=has_rows)

    @staticmethod
    def read(text: str) -> "ListPlace | None":
        found = re.fullmatch(r"(\d{1,8})(\+?) (\w*) (.+)", text, re.DOTALL)
        return ListPlace(int(found[1]), found[4], found[3], bool(found[2])) if found else None

    def items_on(self, page: ParsedPage) -> list[dom.Element]:
        try:
            return [each for each in page.tree.select(self.css) if any(each.stripped_strings)]
        except ValueError:
            return []


def _shared_class(boxes: list[Box]) -> str:
    """The first that they all have. More would be likely to differ on another page."""
    shared = set.intersection(*(set(classes.split()) for classes in {e.classes for e in boxes}))
    names = (name for name in boxes[0].classes.split() if name in shared)
    usable = (name for name in names if len(name) < _LONGEST_NAME and sort_of_name(name) != "state")
    return next(usable, "")
