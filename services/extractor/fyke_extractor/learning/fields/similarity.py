"""Whether two elements play the same part in their records."""

import re

from fyke.content.dom import Element, Node
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.labels import MAX_LABEL_LENGTH, column_of, currency_signs, label_of
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import TELLING_TAGS, alike, kinds, words
from fyke_extractor.structure.selectors import Label
from fyke_extractor.structure.weights import COST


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
        self, scope: Scope, element: Element, label: Label | None, rivals: list[Element]
    ) -> None:
        """`label` is one that other records have too; `rivals` play other parts in this record."""
        self._element = element
        self._document, self._label = scope.document, label
        self._column = (
            column_of(scope.document, element)
            if isinstance(scope.node, Element) and scope.node.tag == "tr"
            else None
        )
        self._traits = _traits(scope.document, element)
        self._rivals = [_traits(scope.document, each) for each in rivals]
        self._ancestry = _ancestry(element, scope.node)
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
        """In another column of a table, after another label, or beside the value's own place."""
        ours, theirs = self._column, column_of(scope.document, other)
        if ours and theirs and ours[0] != theirs[0] and ours[1] == theirs[1]:
            return True
        if not self._label:
            return self._is_beside_its_place(scope, other)
        label = label_of(scope.document, other, scope.node)
        return not label or label.text != self._label.text

    def _is_beside_its_place(self, scope: Scope, other: Element) -> bool:
        if other is scope.node or not scope.is_record:
            return False
        ours, theirs = tree.siblings(self._element), tree.siblings(other)
        if len(ours) != len(theirs) or (own := theirs[ours.index(self._element)]) is other:
            return False
        is_empty = not scope.document.text_in(own) and bool(scope.document.text_in(other))
        # A class such as "winner" moves between two places, each of which is a field's.
        is_taken = self._document.text_in(ours[theirs.index(other)]) in self._document.example_texts
        return alike(own, self._element) and (is_empty or is_taken)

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
        return distance


def _ancestry(element: Element, top: Node) -> set[str]:
    line = tree.lineage(element, top)[1:5]
    return {name for ancestor in line for name in kinds(ancestor) or [ancestor.tag]}


def _path(element: Element, top: Node) -> list[tuple[str, int]]:
    return [(each.tag, _place(each)) for each in tree.lineage(element, top)[:4]]


def _place(element: Element) -> int:
    """Its place among siblings of its tag."""
    return sum(other.tag == element.tag for other in tree.before(element))
