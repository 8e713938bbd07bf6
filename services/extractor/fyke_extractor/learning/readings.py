"""The chains that read a sighted value from its record."""

import bisect
import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass

from fyke.content.dom import Element, Node
from fyke_extractor.learning import tree
from fyke_extractor.learning.cuts import Cut, cuts
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.layout import rows_of
from fyke_extractor.learning.likeness import MAX_LABEL_LENGTH, currency_signs, label_of
from fyke_extractor.learning.naming import words
from fyke_extractor.learning.selectors import (
    Selector,
    by_exact_label,
    own_selectors,
    quoted,
    selectors,
    tag_of,
)
from fyke_extractor.learning.sightings import OWN_TEXT, Sighting

MAX_SIGHTINGS = 20
MAX_TRIED = 700
_SALE = re.compile(r"sale|special|discount|\bins\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """A selector for a sighting. Steps that cut the value out of the text may follow it."""

    cost: float
    css: str
    sighting: Sighting
    # From the whole page, although the scope is a record.
    from_root: bool

    @property
    def steps(self) -> tuple[str, ...]:
        kind = "xpath" if self.css[0] == "/" else "css"
        start = ("root",) * self.from_root
        if self.sighting.inner:
            return (*start, f"{kind} {self.css}", *self.sighting.inner)
        return (*start, f"{kind} {self.css}{self.sighting.ending}")

    def elements(self, scope: Scope) -> list[Element]:
        """Those that it reads something from."""
        document, attribute = scope.document, self.sighting.attribute
        found = document.select(self.css, document.root if self.from_root else scope.node)
        if attribute in ("", OWN_TEXT):
            return [each for each in found if document.text_in(each)]
        return [each for each in found if (each.attr(attribute) or "").strip()]


def parts_of(scope: Scope) -> list[Node]:
    """Where a scope's values may be."""
    return list(rows_of(scope.node)) if isinstance(scope.node, Element) else [scope.node]


def runs_on(scope: Scope, element: Element) -> bool:
    """Whether a selector for a record's later rows has gone past them, to this element."""
    row = next((each for each in tree.lineage(element) if each.parent is scope.node.parent), None)
    return scope.is_record and row not in (None, scope.node) and row not in parts_of(scope)


def within(scope: Scope, sightings: list[Sighting]) -> list[Sighting]:
    parts = set(parts_of(scope))
    return [
        each for each in sightings if each.element in parts or parts & {*each.element.ancestors}
    ]


def _markers(text: str, sighting: Sighting, hint: str) -> Iterator[tuple[float, str]]:
    """A label may also stand in the text around the value: "Weight: 3 kg", "143 comments"."""
    lead, _, rest = text.partition(sighting.text)
    if lead.strip().endswith((":", "：")) and len(lead) <= MAX_LABEL_LENGTH:
        yield 1.6, lead.strip()
    around = [word.strip(":：()") for word in f"{lead} {rest}".split()]
    for word in around if len(around) <= 4 else ():
        if word.isalpha() and len(word) > 1:
            # There will be "1 comment" too.
            stem = word.removesuffix("s") if len(word) > 2 else word
            yield 2.0 if words(word) & words(hint) else 2.9, stem
    for sign in currency_signs(text):
        yield 2.9, sign


def _by_markers(document: Document, sighting: Sighting, hint: str) -> Iterator[Selector]:
    element = sighting.element
    if sighting.attribute not in ("", OWN_TEXT) or not sighting.text:
        return
    for box in tree.lineage(element)[:2]:
        text = sighting.source if box is element else document.text_in(box)
        if box is not element and not any(map(str.strip, tree.own_texts(box))):
            return
        extra, way = (0, "") if box is element else (0.4, f" > {tag_of(element)}")
        for cost, marker in _markers(text, sighting, hint):
            for own in sorted({tag_of(box), own_selectors(box, hint)[0].css}):
                yield Selector(cost + extra, f"{own}:contains({quoted(marker)}){way}")


def _selectors(scope: Scope, sighting: Sighting, hint: str) -> tuple[list[Selector], bool]:
    element, document = sighting.element, scope.document
    parts = parts_of(scope)
    row = next((part for part in parts if tree.contains(part, element)), None)
    also = tuple(_by_markers(document, sighting, hint))
    top = row or document.root
    label = label_of(document, element, top.parent if row is not scope.node else top)
    title = document.root.select_one("title")
    if label and title and not label.names_property and label.text in document.text_in(title):
        label = None
    found = selectors(element, top, hint, label, also)
    if row is None or row is scope.node:
        if (
            label
            and sighting.attribute != OWN_TEXT
            and (exact := by_exact_label(element, label, hint))
        ):
            bisect.insort(found, exact)
        return found, row is None
    rows = [each for each in parts[1 : parts.index(row) + 1] if isinstance(each, Element)]
    way = "".join(f"+ {tag_of(each)} " for each in rows)
    if row is element:
        way = way.removesuffix(f"{tag_of(element)} ")
    # Some records may have another row before this one.
    ways = [(0.3, way), (1.5, "~".join(way.rsplit("+", 1)))]
    return [
        Selector(cost + extra, each + css) for extra, each in ways for cost, css in found
    ], False


def _if_on_sale(css: str, hint: str) -> float:
    """A price is in a sale price's element only while the sale lasts."""
    return 2.0 * bool(_SALE.search(css) and not _SALE.search(hint))


def _readings_of(scope: Scope, sighting: Sighting, hint: str) -> list[Reading]:
    found, from_root = _selectors(scope, sighting, hint)
    base = sighting.cost + 3 * from_root
    if words(sighting.attribute) & words(hint) - {"title"}:
        base -= 0.8
    if not sighting.attribute and sighting.element is scope.node and tree.children(scope.node):
        # All of a record's text is one value only as long as the record has nothing else.
        base += 1.5
    # A selector that spells out the value finds no other record's.
    spelled = re.compile(rf"[.#=]\"?{re.escape(sighting.text[:100])}(?![\w-])", re.IGNORECASE)
    made = (
        Reading(
            base + cost + 5 * bool(spelled.search(css)) + _if_on_sale(css, hint),
            css,
            sighting,
            from_root,
        )
        for cost, css in found
    )
    return sorted(made, key=lambda reading: reading.cost)


def readings(scope: Scope, sightings: list[Sighting], hint: str) -> Iterator[Reading]:
    """Readings that find their sighting's element in this scope, the simplest first."""
    each = [_readings_of(scope, sighting, hint) for sighting in sightings[:MAX_SIGHTINGS]]
    merged = list(heapq.merge(*each, key=lambda reading: reading.cost))
    for reading in dict.fromkeys([*merged[:MAX_TRIED], *(found[-1] for found in each)]):
        if reading.sighting.element in reading.elements(scope):
            yield reading


def cuts_of(sighting: Sighting, number: bool) -> list[Cut]:
    return cuts(sighting.source, sighting.start, sighting.end, number)
