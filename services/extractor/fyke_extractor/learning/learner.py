"""A job from the values of one record."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import orjson

from fyke import templates, v1
from fyke.errors import BadInputError
from fyke.languages import check_job, to_yaml
from fyke.steps.page import UnreadablePage
from fyke.web.weburl import normalize
from fyke_extractor.learning import notes, paging, similar_pages
from fyke_extractor.learning.document import (
    MAX_PAGES,
    Document,
    Scope,
    documents_of,
    refusing_unreadable_pages,
)
from fyke_extractor.learning.fields.candidates import FieldCandidate
from fyke_extractor.learning.fields.choice import choose
from fyke_extractor.learning.fields.locators import within
from fyke_extractor.learning.records.listings import each_selectors, find_listing
from fyke_extractor.learning.shapes import is_chance_list, is_most_of_page, is_the_pages_product
from fyke_extractor.learning.values import json_values
from fyke_extractor.learning.values.context import in_context
from fyke_extractor.learning.values.examples import FieldExample, find_examples, given_values, shown
from fyke_extractor.learning.values.occurrences import DATE_TYPES, Occurrence
from fyke_extractor.structure import tree
from fyke_extractor.structure.weights import COST
from fyke_extractor.types.locales import DEFAULT_LOCALE, page_locale, separators


@dataclass
class _Records:
    """The example's record and the others, and the chain that finds them on a list page."""

    example: Scope
    others: list[Scope]
    each: tuple[str, ...] = ()


@refusing_unreadable_pages()
def learn(request: v1.LearnRequest) -> v1.LearnResponse:
    given = given_values(request)
    documents = documents_of(request.pages)
    document, examples = find_examples(documents, given)
    document.example_texts = [e.values[0].text for e in examples if len(e.values[0].text) > 3]
    others = [each for each in documents if each is not document]
    for other in others:
        other.locale = document.locale
    records, fields = _rule(document, others, examples, request.shape)
    spare = [] if records.each else _readable(request.check_pages)
    if alike := similar_pages.of_same_kind(document, spare, [field for field, _ in fields]):
        records, fields = _rule(document, others + alike, examples, v1.SHAPE_SINGLE)

    rule = v1.Rule()
    remarks = [f"the rules were also checked on {each.name}" for each in alike]
    for example, (field, candidate) in zip(examples, fields, strict=True):
        remarks += notes.on_field(example, field, candidate, document)
        rule.fields.append(field)
    if records.each:
        rule.each.steps.extend(records.each)
        remarks += notes.on_extent(records.example, records.each)
        if step := _next_step([document, *others]):
            rule.next.link.steps.append(step)

    job = v1.Job(name=request.name or "learned", rules=[rule])
    job.locale = _locale(document, job, [candidate for _, candidate in fields])
    for url in dict.fromkeys(filter(None, (normalize(each.url) for each in documents))):
        job.starts.add().request.url = templates.escape(url)
    check_job(job)
    found = [each.records(job) for each in documents]
    remarks += notes.on_results(rule, documents + alike, found + [e.records(job) for e in alike])
    preview = b"".join(orjson.dumps(record) + b"\n" for page in found for record in page)
    response = v1.LearnResponse(job=job, yaml=to_yaml(job), preview=preview, notes=remarks)
    if not records.each and not records.others:
        response.similar_urls.extend(similar_pages.links_from(document))
    return response


def _locale(document: Document, job: v1.Job, chosen: list[FieldCandidate]) -> str:
    own = page_locale(document)
    if document.locale != DEFAULT_LOCALE or own in ("", "en", DEFAULT_LOCALE):
        return document.locale if document.locale != DEFAULT_LOCALE else ""
    # An example such as 12 fits any locale, but the next page's 1.200 fits only the page's own.
    fields = zip(job.rules[0].fields, chosen, strict=True)
    are_shown = [
        len(field.first_of) == 1 and found.locator and not found.locator.occurrence.attribute
        for field, found in fields
        if found.type == v1.FIELD_TYPE_FLOAT
    ]
    if are_shown and all(are_shown) and separators(own) != separators(DEFAULT_LOCALE):
        default, local = (v1.Job(rules=job.rules, locale=each) for each in (DEFAULT_LOCALE, own))
        pairs = zip(document.records(default), document.records(local), strict=True)
        if all(e is None or e == new[name] for old, new in pairs for name, e in old.items()):
            return own
    # With no locale, dates are read in the page's own language.
    return DEFAULT_LOCALE if any(each.type in DATE_TYPES for each in chosen) else ""


def _rule(
    document: Document,
    others: list[Document],
    examples: list[FieldExample],
    shape: v1.Shape.ValueType,
) -> tuple[_Records, list[tuple[v1.Field, FieldCandidate]]]:
    if not shape and is_the_pages_product(document, examples):
        shape = v1.SHAPE_SINGLE
    own = [replace(example) for example in examples]
    records = _find_records(document, others, own, shape)
    if shape or not records.each:
        return records, _fields(own if records.each else in_context(own, document), records)
    if not is_most_of_page(records.example, records.others):
        # A field that cannot be read from the list's record may yet be read from the page.
        with contextlib.suppress(BadInputError):
            fields = _fields(own, records)
            if not is_chance_list(records.others, fields):
                return records, fields
    return _rule(document, others, examples, v1.SHAPE_SINGLE)


def _readable(pages: Sequence[v1.Page]) -> list[Document]:
    """Nobody chose these pages, so one that cannot be read is no error."""
    found = []
    for page in pages[:MAX_PAGES]:
        with contextlib.suppress(BadInputError, UnreadablePage):
            found.append(Document(page))
    return found


def _unreadable(example: FieldExample) -> str:
    if len(example.values) > 1:
        return f"{example.name}: no one selector finds all its values; give values of one list"
    return f"{example.name}: found no way to read {shown(example.values[0].text)} by itself"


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
            rest += _repeats(shared.occurrence)
            example = replace(examples[index], occurrences=[rest], places=[[]])
            chosen = (
                choose(example, records.example, records.others)
                if len(example.values) == 1
                else None
            )
            if chosen and (locator := chosen[1].locator):
                own, other = locator.occurrence, shared.occurrence
                is_later = (position(own.element), own.start) > (
                    position(other.element),
                    other.start,
                )
                disorder = COST["value: out of order"] * (is_later != (index == second))
                moves.append((chosen[1].cost - found[index][1].cost + disorder, index, chosen))
        if moves and min(moves)[0] < notes.FRAGILE:
            _, index, chosen = min(moves)
            found[index] = chosen
    return found


def _repeats(occurrence: Occurrence) -> list[Occurrence]:
    """The same value further on in its text, as in a score of 2 - 2."""
    again = re.compile(rf"(?<![\w.,]){re.escape(occurrence.text)}(?![.,]?\d)")
    found = again.finditer(occurrence.source, occurrence.end)
    return [replace(occurrence, start=each.start(), end=each.end()) for each in found][:1]


def _overlap(one: Occurrence, other: Occurrence) -> bool:
    return tree.contains(one.element, other.element) or tree.contains(other.element, one.element)


def _next_step(documents: list[Document]) -> str | None:
    pages = [(each, found) for each in documents if (found := paging.next_page_of(each))]
    return paging.next_step(pages) if pages else None
