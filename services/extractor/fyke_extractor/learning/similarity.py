"""Whether two elements play the same part in their records."""

import itertools
import re
import unicodedata

from fyke.content.dom import Element, Node, Text
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.occurrences import Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import TELLING_TAGS, kinds, words
from fyke_extractor.structure.selectors import Label
from fyke_extractor.structure.weights import COST

MAX_LABEL_LENGTH = 40
_LABEL_TAGS = {"th", "dt", "label", "legend", "h2", "h3", "h4", "h5", "h6"}
_WORD = re.compile(r"[^\W\d_]{2,}")


def akin(one: Element, other: Element) -> bool:
    """The same tag, and no classes that say they differ."""
    if one.tag != other.tag:
        return False
    ours, theirs = kinds(one), kinds(other)
    return not ours or not theirs or not ours.isdisjoint(theirs)


def alike(one: Element, other: Element) -> bool:
    """The same tag, and a class in common or none at all."""
    return akin(one, other) and bool(kinds(one)) == bool(kinds(other))


def label_of(document: Document, element: Element, top: Node | None) -> Label | None:
    for labelled in tree.lineage(element, top)[:4]:
        for node in labelled.previous_siblings:
            if isinstance(node, Text) and (text := " ".join(node.text.split())):
                return _label(text, None, labelled)
            if isinstance(node, Element) and (text := document.text_in(node)):
                if node.tag == labelled.tag == "dd":
                    continue
                peer = node.tag == labelled.tag in _LABEL_TAGS
                return None if peer else _label(text, node, labelled)
    return None


def _label(text: str, element: Element | None, labelled: Element) -> Label | None:
    # "Price: 9" is another label with its value.
    if len(text) > MAX_LABEL_LENGTH or ": " in text or not _WORD.search(text):
        return None
    certain = text.endswith((":", "：")) or (
        element is not None
        and (element.tag in _LABEL_TAGS or "label" in words(element.attr("class") or ""))
    )
    return Label(text.rstrip(":： "), text, element, labelled, certain)


def currency_signs(text: str) -> set[str]:
    return {each for each in text[:MAX_LABEL_LENGTH] if unicodedata.category(each) == "Sc"}


def _traits(document: Document, element: Element) -> set[str]:
    """What may tell an element from others of its tag in the same record."""
    text = document.text_in(element)
    traits = {f".{name}" for name in kinds(element)} | {f"[{name}" for name in element.attrs}
    traits |= {f"<{name}" for each in tree.lineage(element)[1:3] for name in kinds(each)}
    traits |= {f">{name}" for each in element.select("*")[:6] for name in kinds(each)}
    path = re.split(r"[/?=]", (element.attr("href") or "").strip("/"))
    traits |= {f"/{piece}" for piece in (path[0], path[-1]) if piece.isalpha()}
    traits |= set(re.findall(r"^[^:：\d]{2,30}[:：]", text))
    if len(text) <= MAX_LABEL_LENGTH and re.search(r"\d", text):
        # An amount is told by its unit.
        loose = tree.own_texts(element.parent) if isinstance(element.parent, Element) else []
        traits |= {"#"} | currency_signs(text) | words(" ".join([text, *loose])[:MAX_LABEL_LENGTH])
    else:
        traits.add("no #")
    if (label := label_of(document, element, None)) and label.names_property:
        traits.add(label.written)
    return traits


class Similarity:
    """Measures how like the example's element an element in another record is."""

    def __init__(
        self, scope: Scope, occurrence: Occurrence, label: Label | None, rivals: list[Element]
    ) -> None:
        """`label` is one that other records have too; `rivals` play other parts in this record."""
        self._element = element = occurrence.element
        self._label = label
        self._column = (
            _column(element) if isinstance(scope.node, Element) and scope.node.tag == "tr" else None
        )
        self._traits = _traits(scope.document, element)
        self._rivals = [_traits(scope.document, each) for each in rivals]
        self._ancestry = _ancestry(element, scope.node)
        self._wrapped = None if occurrence.inner else _wrapped_tag(scope.document, element)
        self._path = _path(element, scope.node)
        near = tree.lineage(element, scope.node)[:4] or [element]
        self._roles = {name for each in near[-1].iter_elements() for name in kinds(each)}
        self._roles.update(*map(kinds, tree.siblings(near[-1])))
        self._known: dict[Element, float] = {}

    def distance(self, scope: Scope, other: Element) -> float:
        """From 0, the same part, to about 1, surely another."""
        if other not in self._known:
            self._known[other] = min(1.2, self._measure(scope, other))
        return self._known[other]

    def is_misplaced(self, scope: Scope, other: Element) -> bool:
        """In another column of a table, or after another label."""
        ours, theirs = self._column, _column(other)
        if ours and theirs and ours[0] != theirs[0] and ours[1] == theirs[1]:
            return True
        if not self._label:
            return False
        label = label_of(scope.document, other, scope.node)
        return not label or label.text != self._label.text

    def _is_variant(self, scope: Scope, other: Element) -> bool:
        """Whether it is in the example's position, and has no class of another of its parts."""
        strange = kinds(other) - kinds(self._element)
        return (
            other.tag in TELLING_TAGS
            and strange.isdisjoint(self._roles)
            and _path(other, scope.node) == self._path
        )

    def _measure(self, scope: Scope, other: Element) -> float:
        document = scope.document
        ours, theirs = kinds(self._element), kinds(other)
        traits = _traits(document, other)
        distance = COST["unlike: more like a rival"] * any(
            len(traits & each) > len(traits & self._traits) for each in self._rivals
        )
        if other.tag != self._element.tag:
            distance += COST["unlike: tag only"] if ours & theirs else COST["unlike: tag"]
        if ours != theirs and self._is_variant(scope, other):
            distance += COST["unlike: variant"] * ours.isdisjoint(theirs)
        elif ours and theirs:
            distance += (
                COST["unlike: classes"]
                * (1 - len(ours & theirs) / min(len(ours), len(theirs))) ** 0.5
            )
        elif ours or theirs:
            distance += COST["unlike: no class"] if ours else COST["unlike: a class"]
        if not ours & theirs:
            ancestry = _ancestry(other, scope.node)
            shared = min(len(ancestry), len(self._ancestry))
            distance += (
                COST["unlike: ancestors"] * (1 - len(ancestry & self._ancestry) / shared)
                if shared
                else 0
            )
        if self._wrapped and _wrapped_tag(document, other) is None:
            # The example only wraps the value, but this one holds more besides.
            distance += (
                COST["unlike: holds more"]
                if any(c.tag == self._wrapped for c in tree.children(other))
                else 0
            )
        return distance


def _ancestry(element: Element, top: Node) -> set[str]:
    line = tree.lineage(element, top)[1:5]
    return {name for ancestor in line for name in kinds(ancestor) or [ancestor.tag]}


def _path(element: Element, top: Node) -> list[tuple[str, int]]:
    return [(each.tag, _place(each)) for each in tree.lineage(element, top)[:4]]


def _place(element: Element) -> int:
    """Its place among siblings of its tag."""
    return sum(other.tag == element.tag for other in tree.before(element))


def _column(element: Element) -> tuple[int, int] | None:
    """Which cell of its table row it is in, and of how many."""
    cell = next((each for each in tree.lineage(element)[:3] if each.tag == "td"), None)
    return (tree.siblings(cell).index(cell), len(tree.siblings(cell))) if cell else None


def caption_of(document: Document, element: Element) -> str:
    """What tells a reader the meaning of a bare value: its column's heading, or its icon's name."""
    near = [*tree.children(element)[:1], *itertools.islice(tree.before(element), 1)]
    icons = (each for each in near if each.tag in ("i", "svg") and not document.text_in(each))
    return " ".join([_column_heading(document, element), *(e.attr("class") or "" for e in icons)])


def _column_heading(document: Document, element: Element) -> str:
    """The text over the table's column that the element is in, if it is in one."""
    column, table = _column(element), element.closest("table")
    first = table.select_one("th") if table and column else None
    headings = tree.siblings(first) if first else []
    if not column or len(headings) != column[1] or headings[column[0]].tag != "th":
        return ""
    return document.text_in(headings[column[0]])


def _wrapped_tag(document: Document, element: Element) -> str | None:
    text = document.text_in(element)
    inner = (child.tag for child in tree.children(element) if document.text_in(child) == text)
    return next(inner, None) if text else None
