"""A chain that may read a field, and whether anything in it names that field."""

import re
from dataclasses import dataclass

from fyke import v1
from fyke_extractor.learning.fields.locators import Locator
from fyke_extractor.learning.meanings import is_near_miss, is_title, names, with_synonyms
from fyke_extractor.learning.values import json_values
from fyke_extractor.learning.values.occurrences import DATE_TYPES, Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import SIDE_PART

_BY_LABEL = re.compile(r"""(?:th|dt|label):contains|[:：]"\)|normalize-space|reg /\w+[:：]""")


@dataclass
class FieldCandidate:
    """A chain and type that give the example's value. The cheapest becomes the field."""

    cost: float
    steps: tuple[str, ...]
    type: v1.FieldType.ValueType
    many: bool
    # The values that it finds in the example's record and in the others.
    texts: list[str]
    locator: Locator | None = None
    # Another element's candidate that the example does not rule out.
    rival: "FieldCandidate | None" = None
    # An item that the steps leave out, as a subheading.
    subheading: str = ""


def are_apart(one: FieldCandidate, other: FieldCandidate) -> bool:
    """Whether two candidates read different places, and not one place in two ways."""
    if not one.locator or not other.locator:
        # The keys of a JSON reply's record are each a place.
        return (
            len(one.steps) == len(other.steps) == 1
            and not (one.locator or other.locator)
            and _last_key(one) != _last_key(other)
        )
    ours, theirs = one.locator.occurrence.element, other.locator.occurrence.element
    return not tree.contains(ours, theirs) and not tree.contains(theirs, ours)


def _last_key(candidate: FieldCandidate) -> list[str]:
    return re.findall(r"[^\W\d]\w*", candidate.steps[-1])[-1:]


def is_named(candidate: FieldCandidate, hint: str) -> bool:
    """Whether its selector, or its key in JSON-LD, has the field's name."""
    if locator := candidate.locator:
        return names(hint, " ".join(locator.steps)) and not SIDE_PART.search(locator.css)
    return json_values.is_schema(candidate.steps) and names(hint, candidate.steps[-1])


def anchors(name: str, occurrence: Occurrence, steps: tuple[str, ...]) -> bool:
    """Whether something says that the steps read this field: its name, a label, or a tag's role."""
    chain, element = " ".join(steps), occurrence.element
    # A title has no label, so one that follows a label is another mention of it.
    has_role = element.closest("h1, h2") is not None if is_title(name) else _BY_LABEL.search(chain)
    return not is_near_miss(name, chain) and (
        names(with_synonyms(name), chain)
        or bool(has_role)
        or (element.tag == "time" and occurrence.type in DATE_TYPES)
    )
