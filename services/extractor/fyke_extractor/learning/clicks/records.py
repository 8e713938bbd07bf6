"""Changing a rule's records to suit a click: wider ones, or the same without adverts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fyke import v1
from fyke.content.dom import Element
from fyke.errors import BadInputError
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.structure import tree
from fyke_extractor.structure.list_selectors import selector_for
from fyke_extractor.structure.naming import kinds
from fyke_extractor.structure.selectors import selectors

_OWN_VALUE = re.compile(r"css (:text|:\[[^\]]+\])")
_MAX_SELECTORS = 30
_MAX_COMPARED = 60
_MOST_ADVERTS = 0.2


def wider_each(document: Document, records: list[Scope], clicked: Element) -> str | None:
    """A selector for the cards that hold one record each, if the click is in such a card."""
    nodes = [each.node for each in records if isinstance(each.node, Element)]
    held = Counter(box for node in nodes for box in tree.lineage(node))
    card = next((box for box in tree.lineage(clicked) if held[box]), None)
    if card is None or held[card] > 1 or len(nodes) < 2:
        return None
    own = next(node for node in nodes if tree.contains(card, node))
    height = len(tree.lineage(own, card))

    def card_of(node: Element) -> Element:
        # Some cards have a wrapper more or less than the clicked one.
        alone = [box for box in tree.lineage(node) if held[box] == 1]
        like = (
            box
            for box in alone
            if box.tag == card.tag and tree.classes(box)[:1] == tree.classes(card)[:1] != []
        )
        return next(like, (alone or [node])[: height + 1][-1])

    return selector_for([card_of(node) for node in nodes], document.root).css


def moved_fields(
    fields: Sequence[v1.Field], records: list[Scope], cards: list[Scope]
) -> list[v1.Field]:
    """The fields, changed so that they read from each card what they read from its record."""
    by_node = {card.node: card for card in cards}
    pairs = [
        (record, by_node[box])
        for record in records[:_MAX_COMPARED]
        if isinstance(record.node, Element)
        for box in tree.lineage(record.node)
        if box in by_node
    ]
    return [_moved(field, pairs) for field in fields]


def _moved(field: v1.Field, pairs: list[tuple[Scope, Scope]]) -> v1.Field:
    def reading(scope: Scope, each: v1.Field) -> object:
        link = tuple(getattr(each, "from").steps.steps)
        return scope.addresses(link) if link else scope.value(each)

    wanted = [reading(record, field) for record, _ in pairs]
    for candidate in _ways_in(field, *pairs[0]) if pairs else ():
        if all(
            reading(card, candidate) == old for (_, card), old in zip(pairs, wanted, strict=True)
        ):
            return candidate
    raise BadInputError(f"this lies outside the records, and wider ones would change {field.name}")


def _ways_in(field: v1.Field, record: Scope, card: Scope) -> Iterator[v1.Field]:
    """The field as it is, and then after each selector that leads from the card to the record."""
    yield field
    assert isinstance(record.node, Element)
    found = selectors(record.node, card.node)
    for _, css in [*found[:_MAX_SELECTORS], found[-1]]:
        moved = v1.Field()
        moved.CopyFrom(field)
        if moved.HasField("from"):
            chains = [getattr(moved, "from").steps]
        else:
            chains = list(moved.first_of) or [
                moved.each if moved.each.steps else moved.first_of.add()
            ]
        for chain in chains:
            if own := _OWN_VALUE.fullmatch("".join(chain.steps[:1])):
                chain.steps[0] = f"css {css}{own[1]}"
            else:
                chain.steps.insert(0, f"css {css}")
        yield moved


def without_adverts(document: Document, css: str, clicked: Element) -> str:
    """A selector for the same records, less the few that have no price and another build."""
    items = document.select(css, document.root)
    unpriced = [each for each in items if (box := document.lists.box_of(each)) and not box.prices]
    own = next((each for each in items if tree.contains(each, clicked)), None)
    if own is None or own in unpriced or len(unpriced) > _MOST_ADVERTS * len(items):
        return css
    usual = _parts(own)
    adverts = {each for each in unpriced if 2 * len((parts := _parts(each)) & usual) < len(parts)}
    products = [each for each in items if each not in adverts]
    narrower = selector_for(products, document.root).css if adverts else css
    return narrower if document.select(narrower, document.root) == products else css


def _parts(item: Element) -> set[tuple[str, frozenset[str]]]:
    return {(each.tag, kinds(each)) for each in item.select("*")}
