"""Tiles that stand among a shop's products and are none, such as adverts."""

from fyke.content.dom import Element
from fyke_extractor.learning.document import Document
from fyke_extractor.structure import tree
from fyke_extractor.structure.list_selectors import selector_for
from fyke_extractor.structure.naming import kinds

_MOST_ADVERTS = 0.2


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
