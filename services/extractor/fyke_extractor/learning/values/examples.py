"""Finding the example's values on the given pages, in the locale that suits them."""

import difflib
import itertools
import re
import unicodedata
from dataclasses import dataclass, replace

from fyke import v1
from fyke.content.dom import Text
from fyke.errors import BadInputError
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.meanings import is_plural
from fyke_extractor.learning.values import json_values
from fyke_extractor.learning.values.matchers import folded_text
from fyke_extractor.learning.values.occurrences import (
    DATE_TYPES,
    ROUNDABOUT,
    UNSEEN_TAGS,
    Occurrence,
    TargetValue,
    find,
    find_hidden,
)
from fyke_extractor.structure.weights import COST

MAX_EXAMPLES = 200
MAX_VALUE_LENGTH = 100_000
_SHOWN = 80
_NUMBER_OR_DATE = re.compile(r"-?[\d.,\s'’]*\d|\d{4}-\d\d-\d\d.*")
_DAY_FIRST = re.compile(r"\b(1[3-9]|2\d|3[01])[./]\d\d?[./](\d\d){1,2}\b")


@dataclass
class FieldExample:
    """One field of the example record. Several values make it a list."""

    name: str
    values: list[TargetValue]
    # For each value, where it is.
    occurrences: list[list[Occurrence]]
    places: list[list[json_values.JsonLocation]]

    @property
    def may_be_many(self) -> bool:
        return len(self.values) > 1 or (is_plural(self.name) and self.values[0].number is None)


def given_values(request: v1.LearnRequest) -> dict[str, list[str]]:
    if not request.pages:
        raise BadInputError("pages: give at least one page")
    if not 0 < len(request.examples) <= MAX_EXAMPLES:
        raise BadInputError(f"examples: give from 1 to {MAX_EXAMPLES} values of one record")
    given: dict[str, list[str]] = {}
    for pair in request.examples:
        name = pair.name.strip()
        if not name or name.startswith("_"):
            raise BadInputError(f"examples: a field's name cannot be empty or start with _: {name}")
        if not pair.value.strip() or len(pair.value) > MAX_VALUE_LENGTH:
            limit = f"{MAX_VALUE_LENGTH:,} characters"
            raise BadInputError(f"examples: {name} needs a value of at most {limit}")
        given.setdefault(name, []).append(pair.value)
    return given


def _as_composed_on(document: Document, text: str) -> TargetValue:
    """The value with its accents written as on the page: within their letters, or after them."""
    forms = (unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text), text)
    values = [TargetValue.of(each, document) for each in dict.fromkeys(forms)]
    for value in values if len(values) > 1 else ():
        if (
            find(document, value, any_case=True)
            or json_values.places(document.scope, value)
            or find_hidden(document, value)
        ):
            return value
    return values[0]


def _example(document: Document, name: str, texts: list[str]) -> FieldExample:
    values = [_as_composed_on(document, text) for text in texts]
    if any(wanted.number is None for wanted in values):
        values = [replace(wanted, number=None) for wanted in values]
    places = [json_values.places(document.scope, wanted) for wanted in values]
    # A heading may be in capitals where a tag or a link has the example's own spelling.
    seen = [find(document, wanted, any_case=len(values) == 1) for wanted in values]
    for wanted, found, placed in zip(values, seen, places, strict=True):
        if not found and not placed:
            found += find_hidden(document, wanted)
    return FieldExample(name, values, seen, places)


def _absent(examples: list[FieldExample]) -> list[tuple[str, TargetValue]]:
    return [
        (example.name, wanted)
        for example in examples
        for wanted, seen, placed in zip(
            example.values, example.occurrences, example.places, strict=True
        )
        if not seen and not placed
    ]


def _doubt(examples: list[FieldExample]) -> float:
    """How roundabout the places are where the values were found."""
    return sum(
        min([each.cost for each in seen[:1]] + [each.cost for each in placed[:1]], default=100.0)
        for example in examples
        for seen, placed in zip(example.occurrences, example.places, strict=True)
    )


def _misreads_dates(document: Document, examples: list[FieldExample]) -> bool:
    """Whether the locale fits an example such as 03/03/2024, but not the page's other dates."""
    seen = (found[0] for example in examples for found in example.occurrences if found)
    if not any(each.type in DATE_TYPES and not each.attribute for each in seen):
        return False
    other = _DAY_FIRST.search(document.text_in(document.root))
    return bool(other and not document.moment(other[0]))


def _examples_on(document: Document, given: dict[str, list[str]]) -> list[FieldExample]:
    """The examples, read in the locale that best suits numbers and dates. The page keeps it."""
    numeric = {name for name, texts in given.items() if _NUMBER_OR_DATE.fullmatch(texts[0].strip())}
    examples = {name: _example(document, name, given[name]) for name in given.keys() - numeric}
    best: tuple[float, str, list[FieldExample]] | None = None
    for locale in document.likely_locales():
        document.locale = locale
        numbers = [_example(document, name, given[name]) for name in numeric]
        doubt = _doubt(numbers) + COST["locale: misreads dates"] * _misreads_dates(
            document, numbers
        )
        if best is None or doubt < best[0] - 1:
            best = doubt, locale, numbers
        if best[0] <= ROUNDABOUT * len(numeric):
            break
    assert best
    document.locale = best[1]
    examples |= {example.name: example for example in best[2]}
    return [examples[name] for name in given]


def find_examples(
    documents: list[Document], given: dict[str, list[str]]
) -> tuple[Document, list[FieldExample]]:
    """The first page that has every value."""
    tried = []
    for document in documents:
        examples = _examples_on(document, given)
        if not (absent := _absent(examples)):
            return document, examples
        tried.append((document, absent))
    document, absent = min(tried, key=lambda each: len(each[1]))
    lines = []
    for name, wanted in absent[:10]:
        nearest = _nearest_text(document, wanted.text)
        same = len(list(itertools.takewhile(bool, map(str.__eq__, wanted.text, nearest or ""))))
        hint = f"the nearest text is {shown(nearest, same)}" if nearest else "the page has no text"
        if nearest and _compatible(nearest) == _compatible(wanted.text):
            hint += f", which has {nearest[same:][:1]!a} for {wanted.text[same:][:1]!a}"
        lines.append(f"{name}: {shown(wanted.text, same)} is not on {document.name}; {hint}")
    raise BadInputError("\n".join(lines))


def _compatible(text: str) -> str:
    """The same for texts that look alike, as with a ligature or a full-width digit."""
    return unicodedata.normalize("NFKC", text)


def shown(text: str, around: int = 0) -> str:
    if around > _SHOWN * 3 // 4:
        text = "…" + text[around - _SHOWN // 2 :]
    return repr(text if len(text) <= _SHOWN else text[: _SHOWN - 1] + "…")


def _nearest_text(document: Document, wanted: str) -> str | None:
    """The text on the page that is most like this."""
    texts = {value for _, name, value in document.attributes(document.root) if name != "style"}
    for element in document.elements:
        if element.tag not in UNSEEN_TAGS and any(isinstance(n, Text) for n in element.children):
            texts.add(document.text_in(element))
    if document.kind == "json":
        texts = {
            str(e) for top in document.scope.run(("jpath $",)) for _, e in json_values.leaves(top)
        }
    size = len(wanted.split())
    for text in list(texts):
        words = text.split()
        if size < len(words) <= 200:
            texts.update(" ".join(words[i : i + size]) for i in range(len(words) - size + 1))
    needle = folded_text(wanted[:200])
    pairs = {needle[i : i + 2] for i in range(len(needle))}

    def roughly(text: str) -> float:
        folded = folded_text(text[:200])
        return sum(pair in folded for pair in pairs) / (len(folded) + len(needle))

    likely = sorted(sorted(filter(None, texts)), key=roughly, reverse=True)[:30]
    return max(
        likely,
        key=lambda text: difflib.SequenceMatcher(None, needle, folded_text(text[:200])).ratio(),
        default=None,
    )
