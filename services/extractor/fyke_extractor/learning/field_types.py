"""A learned field's type, from its name and its values."""

import re

from fyke import v1
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.occurrences import TargetValue
from fyke_extractor.structure.naming import words

_TEXTUAL = words(
    "title name sku zip postcode postal phone tel isbn upc ean gtin code version model label"
)
_FRACTIONAL = words("price cost amount rating weight rate")


def is_plural(name: str) -> bool:
    return name.endswith("s") and not name.endswith(("ss", "us", "is", "series", "species", "news"))


def is_textual(name: str) -> bool:
    """A version is text even if it is all digits, but "versions" is a count."""
    return bool(words(name) & _TEXTUAL) and not is_plural(name)


def field_type(
    name: str,
    wanted: TargetValue,
    kind: v1.FieldType.ValueType,
    texts: list[str],
    document: Document,
) -> v1.FieldType.ValueType:
    """`texts` are the values that a chain found, and `kind` is how the example was matched."""
    if kind == v1.FIELD_TYPE_FLOAT:
        as_written = texts[0] == wanted.text
        codes = any(re.fullmatch(r"(?=.*\d)(?=.*[A-Z].)[\w-]{5,}|0\d+", t) for t in texts)
        if as_written and (codes or is_textual(name)):
            return v1.FIELD_TYPE_UNSPECIFIED
        numbers = [number for text in texts if (number := document.number(text))]
        fractions = any(number % 1 for number in numbers) or re.search(r"[.,]\d\d?$", texts[0])
        whole = not fractions and not words(name) & _FRACTIONAL
        return v1.FIELD_TYPE_INT if whole else v1.FIELD_TYPE_FLOAT
    if kind == v1.FIELD_TYPE_UNSPECIFIED and wanted.moment and wanted.moment.tzinfo:
        return v1.FIELD_TYPE_DATETIME
    if set(texts) <= {"true", "false"}:
        return v1.FIELD_TYPE_BOOL
    return kind
