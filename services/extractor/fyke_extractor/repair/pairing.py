"""Telling which of a page's records is which old record, although values may have changed."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from fyke.content.dom import Node
from fyke.steps.values import text_of
from fyke_extractor.learning.document import Scope, evenly_spaced, parts_of

# Old records of one page that are looked for.
MAX_PAIRED = 60

Values = dict[str, Any]


class PairedRecord(NamedTuple):
    """A part of a page as it is now, and the values that it used to give."""

    scope: Scope
    old: Values


def leaves(value: Any) -> Iterator[str | float]:
    """The texts and numbers in a record."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if not name.startswith("_"):
                yield from leaves(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield value


def _sign(value: str | float) -> str:
    """What a record's markup holds if it has this value, however it is written."""
    if not isinstance(value, str):
        return _spaced(f"{value:f}".rstrip("0"))
    if "://" in value:
        return _spaced(value.rstrip("/").rpartition("/")[2])
    return _spaced(" ".join(value.removesuffix("T00:00:00Z").split()[:40]))


def _spaced(text: str) -> str:
    """Words and numbers between spaces, with 1,234.50 and 1234.5 made the same."""
    text = re.sub(r"(?<=\d)[.,](?=\d)", "", text)
    words = (word.rstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d]+", text))
    return f" {' '.join(words)} "


def _content(record: Scope, records: set[Node]) -> str:
    if record.item is not None:
        return _spaced(text_of(record.item))
    first, *later = parts_of(record)
    parts = [first, *itertools.takewhile(lambda row: row not in records, later)]
    attributes = [value for part in parts for _, _, value in record.document.attributes(part)]
    return _spaced(" ".join([*map(record.document.text_in, parts), *attributes]))


def pair(records: list[Scope], olds: list[Values]) -> tuple[list[PairedRecord], float]:
    """Each old record with the record that holds most of it, and the share of old values found."""
    olds = evenly_spaced(olds, MAX_PAIRED)
    signs = [set(map(_sign, leaves(old))) for old in olds]
    commonness = Counter(sign for each in signs for sign in each)
    nodes = {record.node for record in records}
    contents = [_content(record, nodes) for record in records]
    ranked = []
    for index, own in enumerate(signs):
        for place, content in enumerate(contents):
            held = [sign for sign in own if sign in content]
            # A short or common value is in many records by chance.
            evidence = sum(min(len(sign) - 2, 8) / 8 / commonness[sign] for sign in held)
            if held and (evidence >= 0.5 or len(held) == len(own)):
                ranked.append((-evidence, abs(place - index), index, place, len(held)))
    paired: dict[int, int] = {}
    found = 0
    for _, _, index, place, count in sorted(ranked):
        if index not in paired and place not in paired.values():
            paired[index] = place
            found += count
    cases = [PairedRecord(records[place], olds[index]) for index, place in sorted(paired.items())]
    return cases, found / max(1, sum(map(len, signs)))
