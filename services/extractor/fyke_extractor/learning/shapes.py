"""Signs that the example is its page's one record, although like elements stand around it."""

from statistics import fmean

from fyke import v1
from fyke_extractor.auto.readers import read_as
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.fields.candidates import FieldCandidate
from fyke_extractor.learning.values.examples import FieldExample

_MAX_COMPARED = 20
_LONG_RECORD = 1000


def is_the_pages_product(document: Document, examples: list[FieldExample]) -> bool:
    """Whether the page sells one product, and the example has its name, a code, or only its values.

    A shop shows the product again among "recently viewed", in a list of cards.
    """
    items = read_as("product", document).items if document.kind == "html" else []
    if not items:
        return False
    own = {name: each.value for name, each in items[0].values.items() if each.value}
    amounts = {own[name]["amount"] for name in ("price", "old_price") if name in own}
    telling = {str(own[name]).casefold() for name in ("name", "sku", "gtin") if name in own}
    given = [example.values[0] for example in examples]
    fitting = sum(each.number in amounts or each.text == own.get("brand") for each in given)
    # One of a list's records may well have the page's price or its brand, but hardly both.
    return any(each.text.casefold() in telling for each in given) or fitting >= min(2, len(given))


def is_most_of_page(record: Scope, others: list[Scope]) -> bool:
    """Whether the "record" is the page's content, and the others are the boxes around that."""
    if not record.is_record:
        return False
    text_in = record.document.text_in
    beside = (len(text_in(each.node)) for each in others if each.document is record.document)
    size = len(text_in(record.node))
    return size > _LONG_RECORD and size > 2 * sum(beside)


def is_chance_list(others: list[Scope], fields: list[tuple[v1.Field, FieldCandidate]]) -> bool:
    """Whether the "records" are sections of one record's page, which are only built alike."""
    inside = [field for field, found in fields if not (found.locator and found.locator.from_root)]
    filled = [
        [other.value(field) not in (None, []) for field in inside]
        for other in others[:_MAX_COMPARED]
    ]
    if len(inside) < len(fields):
        return sum(map(all, filled)) < max(2, len(filled) / 3)
    # In a real list, some field is in most of the records.
    return bool(filled) and max(map(fmean, zip(*filled, strict=True))) < 1 / 3
