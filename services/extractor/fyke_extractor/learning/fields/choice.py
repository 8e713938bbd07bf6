"""Choosing a field's chains and type from its candidates."""

import re

from fyke import v1
from fyke.content.images import image_url
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.learning.fields.candidates import FieldCandidate, are_apart, is_named
from fyke_extractor.learning.fields.chain_search import ChainSearch
from fyke_extractor.learning.fields.fallbacks import fallbacks
from fyke_extractor.learning.fields.json_search import in_json
from fyke_extractor.learning.fields.locators import within
from fyke_extractor.learning.fields.subheadings import find_subheadings
from fyke_extractor.learning.meanings import is_textual, with_synonyms
from fyke_extractor.learning.values.examples import FieldExample
from fyke_extractor.learning.values.matchers import letters_of
from fyke_extractor.learning.values.occurrences import TargetValue
from fyke_extractor.structure.naming import words
from fyke_extractor.structure.weights import COST

# A candidate that costs less than this more than the best is its rival, if other records show
# that they differ, or if the value is one that two places may well share by chance.
_RIVAL_MARGIN = 2.0
_CLOSE_CALL = 1.0
_FRACTIONAL = words("price cost amount rating weight rate")


def candidates_for(
    example: FieldExample,
    scope: Scope,
    others: list[Scope],
    hint: str,
    margin: float,
    slack: float = 0,
) -> list[FieldCandidate]:
    """The best candidate first, and then each other place's best, up to `margin` dearer.

    With `slack`, a place's other selectors come too, up to that much dearer than its best.
    """
    shown = list(ChainSearch(example, scope, others, hint).in_elements(margin, slack))
    data = list(in_json(example, scope, others, hint))
    declared = next((each for each in data if is_named(each, hint)), None)
    if declared and not scope.is_record and declared.type == v1.FIELD_TYPE_UNSPECIFIED:
        # JSON-LD that has the example's value tells what the other pages' values should be.
        known = set(map(letters_of, declared.texts))
        whole = [
            e for e in shown if len(e.texts) == len(declared.texts) and e.type == declared.type
        ]
        differing = [each for each in whole if not known.issuperset(map(letters_of, each.texts))]
        if differing and len(known) > 1:
            # If no place agrees, it is JSON-LD that words its values in its own way.
            for each in differing if len(differing) < len(whole) else data:
                each.cost += COST["others: against JSON-LD"]
    return sorted([*shown, *data], key=lambda each: each.cost)


def choose(
    example: FieldExample, scope: Scope, others: list[Scope], hint: str | None = None
) -> tuple[v1.Field, FieldCandidate] | None:
    """The best field that gives the example's values in `scope`; `others` are like records."""
    hint = with_synonyms(example.name) if hint is None else hint
    # Where the value is written only once, there is no rival to look for.
    places = max(len(within(scope, example.occurrences[0])), len(example.places[0]))
    margin = _RIVAL_MARGIN if places > 1 else 0
    candidates = candidates_for(example, scope, others, hint, margin)
    if not candidates:
        return None
    best = candidates[0]
    elsewhere = [
        each for each in candidates if each.cost < best.cost + margin and are_apart(best, each)
    ]
    if others:
        # A page has many more places than a list's record has, and most differ somewhere.
        most = best.cost + (margin if scope.is_record else _CLOSE_CALL)
        close = (each for each in elsewhere if each.cost < most)
        best.rival = next((each for each in close if _mostly_differ(best, each)), None)
    elif _is_small_number(example.values[0]):
        best.rival = next(iter(elsewhere), None)
    kind = field_type(example.name, example.values[0], best.type, best.texts, scope.document)
    chains = [v1.Chain(steps=_past_lazy_loading(best, scope, others))]
    if not scope.is_record:
        if best.many and best.locator and best.steps == best.locator.steps:
            given = {each.text for each in example.values}
            if found := find_subheadings(best.locator, given, [scope, *others]):
                best.subheading = found.first
                chains = [v1.Chain(steps=found.steps)]
        chains += (v1.Chain(steps=each) for each in fallbacks(example, candidates, scope, others))
    return v1.Field(name=example.name, first_of=chains, type=kind, many=best.many), best


def _past_lazy_loading(best: FieldCandidate, scope: Scope, others: list[Scope]) -> tuple[str, ...]:
    """The steps; or the <img> itself, which gives its address, if only some are loaded lazily."""
    locator = best.locator
    if not locator or best.type != v1.FIELD_TYPE_URL or locator.occurrence.element.tag != "img":
        return best.steps
    name, steps = locator.occurrence.attribute, locator.steps
    images = (image for each in (scope, *others) for image in locator.matches(each)[:1])
    if image_url(locator.occurrence.element) == locator.occurrence.text and any(
        image_url(each) != each.attr(name) for each in images
    ):
        return (*steps[:-1], steps[-1].removesuffix(locator.occurrence.ending))
    return best.steps


def _is_small_number(wanted: TargetValue) -> bool:
    return wanted.text.isdecimal() and len(wanted.text) <= 2


def _mostly_differ(one: FieldCandidate, other: FieldCandidate) -> bool:
    """Whether they give other values in the other records, and not only miss some."""
    return len(set(other.texts) - set(one.texts)) > 0.3 * len(set(other.texts))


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
