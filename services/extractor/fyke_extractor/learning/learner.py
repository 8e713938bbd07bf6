"""A job from the values of one record."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import orjson

from fyke import templates, v1
from fyke.content.dom import Element
from fyke.errors import BadInputError
from fyke.languages import check_job, to_yaml
from fyke.web.weburl import normalize
from fyke_extractor.learning import json_values, paging
from fyke_extractor.learning.document import (
    Document,
    Scope,
    documents_of,
    refusing_unreadable_pages,
)
from fyke_extractor.learning.each import each_selectors
from fyke_extractor.learning.fields import FieldCandidate, FieldExample, choose
from fyke_extractor.learning.listings import find_listing
from fyke_extractor.learning.locators import within
from fyke_extractor.learning.occurrences import (
    ROUNDABOUT,
    Occurrence,
    TargetValue,
    find,
    nearest_text,
)
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds
from fyke_extractor.structure.selectors import own_selectors, tag_of
from fyke_extractor.structure.weights import COST
from fyke_extractor.types.locales import DEFAULT_LOCALE, page_locale

MAX_EXAMPLES = 200
MAX_VALUE_LENGTH = 100_000
# A chain that costs more than this rests on positions or generated names.
FRAGILE = 5.5
_SHOWN = 80
_NUMBER_OR_DATE = re.compile(r"-?[\d.,\s'’]*\d|\d{4}-\d\d-\d\d.*")
_DAY_FIRST = re.compile(r"\b(1[3-9]|2\d|3[01])[./]\d\d?[./](\d\d){1,2}\b")


@dataclass
class _Records:
    """The example's record and the others, and the chain that finds them on a list page."""

    example: Scope
    others: list[Scope]
    each: tuple[str, ...] = ()


@refusing_unreadable_pages()
def learn(request: v1.LearnRequest) -> v1.LearnResponse:
    given = _given_values(request)
    documents = documents_of(request.pages)
    document, examples = _find_examples(documents, given)
    others = [each for each in documents if each is not document]
    for other in others:
        other.locale = document.locale
    records = _find_records(document, others, examples, request.shape)

    rule = v1.Rule()
    notes: list[str] = []
    for example, (field, candidate) in zip(examples, _fields(examples, records), strict=True):
        notes += _field_notes(example, field, candidate, document)
        rule.fields.append(field)
    if records.each:
        rule.each.steps.extend(records.each)
        notes += _left_out(records)
        if step := _next_step([document, *others]):
            rule.next.link.steps.append(step)

    job = v1.Job(name=request.name or "learned", rules=[rule])
    # With no locale, dates are read in the page's own language.
    has_dates = any(field.type == v1.FIELD_TYPE_DATETIME for field in rule.fields)
    differs = has_dates and page_locale(document) not in ("", "en", DEFAULT_LOCALE)
    job.locale = document.locale if differs or document.locale != DEFAULT_LOCALE else ""
    for url in dict.fromkeys(filter(None, (normalize(each.url) for each in documents))):
        job.starts.add().request.url = templates.escape(url)
    check_job(job)
    found = [each.records(job) for each in documents]
    notes += _check(rule, documents, found)
    preview = b"".join(orjson.dumps(record) + b"\n" for page in found for record in page)
    return v1.LearnResponse(job=job, yaml=to_yaml(job), preview=preview, notes=notes)


def _given_values(request: v1.LearnRequest) -> dict[str, list[str]]:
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


def _example(document: Document, name: str, texts: list[str]) -> FieldExample:
    values = [TargetValue.of(text, document) for text in texts]
    if any(wanted.number is None for wanted in values):
        values = [replace(wanted, number=None) for wanted in values]
    return FieldExample(
        name,
        values,
        [find(document, wanted) for wanted in values],
        [json_values.places(document.scope, wanted) for wanted in values],
    )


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
    if not any(each.type == v1.FIELD_TYPE_DATETIME for each in seen):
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


def _find_examples(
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
        nearest = nearest_text(document, wanted.text)
        same = len(list(itertools.takewhile(bool, map(str.__eq__, wanted.text, nearest or ""))))
        hint = f"the nearest text is {_shown(nearest, same)}" if nearest else "the page has no text"
        lines.append(f"{name}: {_shown(wanted.text, same)} is not on {document.name}; {hint}")
    raise BadInputError("\n".join(lines))


def _shown(text: str, around: int = 0) -> str:
    if around > _SHOWN * 3 // 4:
        text = "…" + text[around - _SHOWN // 2 :]
    return repr(text if len(text) <= _SHOWN else text[: _SHOWN - 1] + "…")


def _unreadable(example: FieldExample) -> str:
    if len(example.values) > 1:
        return f"{example.name}: no one selector finds all its values; give values of one list"
    return f"{example.name}: found no way to read {_shown(example.values[0].text)} by itself"


def _find_records(
    document: Document,
    others: list[Document],
    examples: list[FieldExample],
    shape: v1.Shape.ValueType,
) -> _Records:
    pages = [other.scope for other in others]
    each: tuple[str, ...] = ()
    example = document.scope
    if shape != v1.SHAPE_SINGLE:
        seen = [(each.name, found) for each in examples for found in each.occurrences if found]
        placed = [found for each in examples for found in each.places]
        if len(seen) < len(placed) and all(placed) and (listed := json_values.list_chain(placed)):
            each, example = listed[0], Scope(document, document.root, listed[1])
        elif seen and (listing := find_listing(document, seen, shape == v1.SHAPE_LIST)):
            for selector, record in each_selectors(document.scope, listing, pages)[:1]:
                each, example = (f"css {selector.css}",), Scope(document, record)
    if not each:
        if shape == v1.SHAPE_LIST:
            raise BadInputError(f"the example is in no list of like records on {document.name}")
        return _Records(example, pages)
    for field in examples:
        field.places = [json_values.places(example, wanted) for wanted in field.values]
        if example.item is not None:
            field.occurrences = [[] for _ in field.values]
    records = [record for page in (document.scope, *pages) for record in page.each(each)]
    return _Records(example, [record for record in records if record != example], each)


def _fields(
    examples: list[FieldExample], records: _Records
) -> list[tuple[v1.Field, FieldCandidate]]:
    found = []
    for example in examples:
        if not (chosen := choose(example, records.example, records.others)):
            raise BadInputError(_unreadable(example))
        found.append(chosen)
    # Two fields with one value, such as 2 beds and 2 baths, are unlikely to be one element.
    for first, second in itertools.combinations(range(len(found)), 2):
        shared = found[first][1].locator
        if not shared or found[first][1].steps != found[second][1].steps:
            continue
        position, moves = records.example.document.position, []
        for index in (first, second):
            seen = within(records.example, examples[index].occurrences[0])
            rest = [each for each in seen if not _overlap(each, shared.occurrence)]
            example = replace(examples[index], occurrences=[rest], places=[[]])
            chosen = (
                choose(example, records.example, records.others)
                if len(example.values) == 1
                else None
            )
            if chosen and (locator := chosen[1].locator):
                is_later = position(locator.occurrence.element) > position(
                    shared.occurrence.element
                )
                disorder = COST["value: out of order"] * (is_later != (index == second))
                moves.append((chosen[1].cost - found[index][1].cost + disorder, index, chosen))
        if moves and min(moves)[0] < FRAGILE:
            _, index, chosen = min(moves)
            found[index] = chosen
    return found


def _overlap(one: Occurrence, other: Occurrence) -> bool:
    return tree.contains(one.element, other.element) or tree.contains(other.element, one.element)


def _next_step(documents: list[Document]) -> str | None:
    pages = [(each, found) for each in documents if (found := paging.next_page_of(each))]
    return paging.next_step(pages) if pages else None


def _left_out(records: _Records) -> Iterator[str]:
    """A note, if the class of the records or of their box matches more than `each` takes."""
    node, page = records.example.node, records.example.document.scope
    line = tree.lineage(node)[:3] if isinstance(node, Element) else []
    for named in [each for each in line if good_kinds(each)][:1]:
        own = [each.css for each in own_selectors(named)]
        css = next((each for each in own if "." in each), own[0])
        css += "" if named is node else f" {tag_of(line[0])}"
        taken, every = len(page.each(records.each)), len(page.select(css))
        if every > taken:
            yield f"each takes {taken} records; `css {css}` would take {every}"


def _field_notes(
    example: FieldExample, field: v1.Field, candidate: FieldCandidate, document: Document
) -> Iterator[str]:
    name, wanted = example.name, example.values[0]
    if field.many and len(example.values) == 1:
        yield f"{name} is a list, since a record may have several"
    if (
        field.type == v1.FIELD_TYPE_URL
        and not document.has_address
        and "://" not in candidate.texts[0]
    ):
        yield f"{name} is a relative link; on a saved page it needs --url to come out right"
    as_given = wanted.text in (" ".join(text.split()) for text in candidate.texts)
    if candidate.type == v1.FIELD_TYPE_UNSPECIFIED and candidate.locator and not as_given:
        yield f"{name} is written {_shown(candidate.texts[0])} on the page"
    if candidate.locator and candidate.locator.from_root:
        yield f"{name} is outside the record, so all of a page's records get the same value"
    elif candidate.locator and candidate.locator.cost - candidate.locator.occurrence.cost > FRAGILE:
        yield f"{name} rests on positions or generated names, which are likely to change"


def _check(
    rule: v1.Rule, documents: list[Document], found: list[list[dict[str, object]]]
) -> Iterator[str]:
    """What the job misses on the given pages."""
    for document, records in zip(documents, found, strict=True):
        if not any(
            record[field.name] not in (None, []) for record in records for field in rule.fields
        ):
            yield f"nothing was found on {document.name}"
    records = [record for page in found for record in page]
    for field in rule.fields:
        if empty := sum(record[field.name] in (None, []) for record in records):
            yield f"{field.name} is empty in {empty} of {len(records)} records"
    if len(records) == 1:
        yield "there was no second record to check against; give more pages of this kind"
