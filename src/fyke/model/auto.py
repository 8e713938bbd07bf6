"""The kinds of page that `auto` reads, and the fields that each gives."""

from collections.abc import Iterable, Iterator

from fyke import v1

# Of a scrape's table, and of the job that it writes.
DEFAULT_NAME = "scrape"

_TEXT, _PRICE, _URL = v1.FIELD_TYPE_STRING, v1.FIELD_TYPE_PRICE, v1.FIELD_TYPE_URL
_TIME = v1.FIELD_TYPE_DATETIME


def _fields(**types: "v1.FieldType.ValueType") -> list[v1.Field]:
    return [v1.Field(name=name, type=kind, many=name == "images") for name, kind in types.items()]


# A kind is read by the extractor's module auto/KIND.
KINDS = {
    "product": _fields(
        name=_TEXT,
        price=_PRICE,
        old_price=_PRICE,
        availability=_TEXT,
        sku=_TEXT,
        gtin=_TEXT,
        brand=_TEXT,
        images=_URL,
        description=_TEXT,
    ),
    "article": _fields(
        title=_TEXT,
        author=_TEXT,
        published=_TIME,
        language=_TEXT,
        canonical=_URL,
        text=_TEXT,
        markdown=_TEXT,
    ),
    "list": _fields(title=_TEXT, url=_URL, price=_PRICE, image=_URL, date=_TIME, text=_TEXT),
}


def automatic_fields(rule: v1.Rule) -> list[v1.Field]:
    """The fields of the rule's kind, less those that it writes itself."""
    if rule.auto not in KINDS:
        return []
    own = set(_names(rule.fields))
    return [field for field in KINDS[rule.auto] if field.name not in own]


def _names(fields: Iterable[v1.Field]) -> Iterator[str]:
    for field in fields:
        yield from _names(field.fields) if field.flatten else [field.name]
