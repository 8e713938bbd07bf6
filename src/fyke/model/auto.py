"""The kinds of page that `auto` reads, and the fields that each gives."""

from fyke import v1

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
