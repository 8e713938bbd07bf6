"""A field for an element that a person has pointed at."""

import itertools
import re

from fyke import v1
from fyke.content.dom import Element
from fyke.errors import BadInputError
from fyke.steps.pagination import next_page_near
from fyke_extractor.learning import paging
from fyke_extractor.learning.clicks.prices import price_element, price_field
from fyke_extractor.learning.clicks.records import moved_fields, wider_each, without_adverts
from fyke_extractor.learning.document import (
    Document,
    Scope,
    documents_of,
    refusing_unreadable_pages,
)
from fyke_extractor.learning.fields.choice import choose
from fyke_extractor.learning.fields.locators import within
from fyke_extractor.learning.labels import label_of
from fyke_extractor.learning.records.listings import each_selectors, find_listing
from fyke_extractor.learning.values.examples import FieldExample
from fyke_extractor.learning.values.occurrences import Occurrence, TargetValue
from fyke_extractor.structure import tree
from fyke_extractor.structure.lists import main_list
from fyke_extractor.structure.naming import alike, good_kinds, is_meaningful, kinds
from fyke_extractor.structure.prices.marks import is_struck_out
from fyke_extractor.structure.selectors import Selector, quoted, selectors, tag_of
from fyke_extractor.structure.weights import COST

_TEXTLESS = ("src", "href", "content", "value", "title", "alt", "aria-label")
_ATTRIBUTE_NAMES = {"href": "link", "src": "image", "datetime": "date"}
_TAG_NAMES = {"time": "date", "address": "address", "p": "text", "li": "item", "a": "title"}
# A number alone, or with a currency sign or a unit.
_QUANTITY = re.compile(
    r"(?:[^\w\s-]\s?)?(-?[1-9][\d,]*(?:\.\d+)?|0(?:\.\d+)?)(?:\s?[^\w\s]| [a-z]+)?"
)
_DECIMAL_COMMA = re.compile(r"\d,\d\d?(?![\d,])")
# What only the rules' selectors have. An action's selector may end in :contains.
_OWN_CSS = re.compile(r"^[/>]|:(?:first|last|eq|matches)(?!-)|:contains\((?![^()]*\)$)")


@refusing_unreadable_pages()
def suggest_field(request: v1.SuggestFieldRequest) -> v1.SuggestFieldResponse:
    (document,) = documents_of([request.page])
    if not 0 <= request.position < len(document.elements):
        raise BadInputError(f"position: the page has {len(document.elements)} elements")
    clicked = document.elements[request.position]
    if request.action:
        return v1.SuggestFieldResponse(selector=_selector_to_act_on(document, clicked))
    if request.next_page:
        return _next_page(document, clicked)
    occurrence = _occurrence(document, clicked, request.attribute)
    name = _unused(_name(document, occurrence), list(request.taken))
    response = v1.SuggestFieldResponse()
    records = document.scope.each(tuple(request.each.steps))
    if not records:
        raise BadInputError("each: it finds no records on this page")
    if not request.each.steps and (css := _list_around(document, name, occurrence)):
        response.each.steps.append(f"css {without_adverts(document, css, occurrence.element)}")
        records = document.scope.each(tuple(response.each.steps))
        field, matches = _field(name, occurrence, [document.scope], many=True)
        response.page_field.CopyFrom(field)
        response.page_matches.extend(matches)
    elif not any(within(each, [occurrence]) for each in records) and (
        css := wider_each(document, records, occurrence.element)
    ):
        response.each.steps.append(f"css {css}")
        narrow, records = records, document.scope.each(tuple(response.each.steps))
        response.fields.extend(moved_fields(request.fields, narrow, records))
    field, matches = _field(name, occurrence, records)
    response.field.CopyFrom(field)
    response.matches.extend(matches)
    if request.each.steps or response.each.steps:
        response.records.extend(document.position(record.node) for record in records)
    return response


def _selector_to_act_on(document: Document, clicked: Element) -> str:
    """A selector for the control that the element is part of, in the CSS that browsers know."""
    control = clicked.closest("a, button, select, textarea, [role=button]") or clicked
    tag, text = tag_of(control), document.text_in(control)
    names = [(name, control.attr(name)) for name in ("name", "aria-label")]
    also = [Selector(0, f"{tag}[{name}={quoted(value)}]") for name, value in names if value]
    if 0 < len(text) < 40 and control.tag in ("a", "button") and not re.search(r"\d", text):
        also.append(Selector(COST["next: by text"], f"{tag}:contains({quoted(text)})"))
    found = [css for _, css in selectors(control, document.root, also=tuple(also))]
    # The page changes as it is acted on, and a bare tag may then match something else.
    for css in sorted((each for each in found if not _OWN_CSS.search(each)), key=str.isalnum):
        if document.select(css, document.root) == [control]:
            return css
    raise BadInputError(f"found no selector for this <{control.tag}>")


def _list_around(document: Document, name: str, occurrence: Occurrence) -> str | None:
    """A selector for the records of the list that the clicked element is in, if it is in one."""
    listing = find_listing(document, [(name, [occurrence])])
    ranked = each_selectors(document.scope, listing, []) if listing else []
    whole = main_list(document.lists, around=occurrence.element)
    if not ranked:
        return whole.css if whole else None
    css, record = ranked[0][0].css, ranked[0][1]
    # One value shows no more of its record than its own element, and later clicks need the rest.
    if whole:
        item = next(each for each in whole.items if tree.contains(each, occurrence.element))
        is_wider = len(document.text_in(item)) > len(document.text_in(record)) or (
            len(item.select("img")) > len(record.select("img"))
        )
        share = len(whole.items) / len(document.scope.select(css))
        # Every record has a title, so a much longer list has things of another kind in it.
        if is_wider and share >= 0.8 and not (name == "title" and share > 2):
            return whole.css
    return css


def _next_page(document: Document, clicked: Element) -> v1.SuggestFieldResponse:
    found = next_page_near(document, clicked)
    if found is None or found.element is None:
        if clicked.closest("a, button, [role=button]"):
            return v1.SuggestFieldResponse(selector=_selector_to_act_on(document, clicked))
        raise BadInputError(f"this <{clicked.tag}> is no link, and is in no pager")
    step = paging.next_step([(document, found)])
    if step == paging.AUTOMATIC and paging.next_page_of(document) != found:
        # The finder would not choose this link by itself, so a plain selector has to do.
        link = _occurrence(document, found.element, "href")
        field, matches = _field("next", link, [document.scope])
        return v1.SuggestFieldResponse(field=field, matches=matches)
    field = v1.Field(name="next", first_of=[v1.Chain(steps=[step])])
    return v1.SuggestFieldResponse(field=field, matches=[document.position(found.element)])


def _occurrence(document: Document, element: Element, attribute: str) -> Occurrence:
    if attribute == "href" and not element.attr("href"):
        element = element.closest("a[href]") or element.select_one("a[href]") or element
    if not attribute and (price := price_element(document, element)):
        text = document.text_in(price)
        return Occurrence(price, "", text, 0, len(text), 0, v1.FIELD_TYPE_PRICE)
    if not attribute and not document.text_in(element):
        # An icon, or the box around an image.
        near = [*element.iter_elements(include_self=True), *tree.lineage(element)[1:3]]
        pairs = ((each, name) for each in near for name in _TEXTLESS if each.attr(name))
        element, attribute = next(pairs, (element, ""))
    text = element.attr(attribute) or "" if attribute else document.text_in(element)
    if not text.strip():
        raise BadInputError(f"this <{element.tag}> has no {attribute or 'text'} to read")
    if attribute in ("href", "src"):
        kind = v1.FIELD_TYPE_URL if document.has_address else v1.FIELD_TYPE_UNSPECIFIED
        return Occurrence(element, attribute, text, 0, len(text), 0, kind)
    if (found := _QUANTITY.fullmatch(text)) and document.number(found[1]) is not None:
        return Occurrence(element, attribute, text, *found.span(1), 0, v1.FIELD_TYPE_FLOAT)
    return Occurrence(element, attribute, text, 0, len(text), 0)


def _name(document: Document, occurrence: Occurrence) -> str:
    element = occurrence.element
    if attribute := occurrence.attribute:
        return _ATTRIBUTE_NAMES.get(attribute) or _snake(attribute.removeprefix("data-"))
    if occurrence.type == v1.FIELD_TYPE_PRICE:
        return "old_price" if is_struck_out(element) else "price"
    line = tree.lineage(element)[:2]
    if any(re.fullmatch("h[1-6]|title", each.tag) for each in line):
        return "title"
    label = label_of(document, element, None)
    if label and label.names_property and label.labelled in line and label.text.count(" ") < 3:
        return _snake(label.text)
    for each in line:
        names = [each.attr("itemprop"), *tree.classes(each), each.attr("id")]
        if good := [name for name in names if name and is_meaningful(name)]:
            # card-price and card__price are both a price.
            return _snake(good[0]).rpartition("_")[2]
    return _TAG_NAMES.get(element.tag, "value")


def _snake(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return "_".join(re.findall(r"[^\W_]+", spaced)).lower() or "value"


def _unused(name: str, taken: list[str]) -> str:
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def _with_siblings(document: Document, occurrence: Occurrence, top: Scope) -> list[Occurrence]:
    """The occurrence, and the like ones beside it, such as a record's other tags."""
    element = occurrence.element
    if element is top.node or not within(top, [occurrence]):
        return [occurrence]
    listing = find_listing(document, [(occurrence.attribute or "value", [occurrence])], surely=True)
    if listing and top.node not in listing.levels and tree.contains(top.node, listing.levels[-1]):
        units = [each for each in listing.units if tree.contains(top.node, each)]
        like = listing.counterparts(element, units)
    elif element.tag == "a" and good_kinds(element) and tree.contains(top.node, element):
        # Links with no box of their own around them.
        like = [each for each in tree.siblings(element) if kinds(each) == kinds(element)]
    else:
        like = []
    alongside = [
        _occurrence(document, each, occurrence.attribute)
        for each in like
        if each is not element and alike(each, element)
        if (
            each.attr(occurrence.attribute) or ""
            if occurrence.attribute
            else document.text_in(each)
        ).strip()
    ]
    # A card's picture and its title lead to the same page, which is no list of links.
    return [occurrence, *[each for each in alongside if each.text != occurrence.text][:200]]


def _are_alike_numbers(texts: list[str]) -> bool:
    """Beside 19,99 a number such as 1.299 is not what it seems, and nor is 1.5 kg beside 120 g."""
    numbered = [text for text in texts if re.search(r"\d", text)]
    units = {re.sub(r"[\W\d]|s$", "", text) for text in numbered}
    return len(units) < 2 and not any(map(_DECIMAL_COMMA.search, numbered))


def _field(
    name: str, occurrence: Occurrence, records: list[Scope], many: bool = False
) -> tuple[v1.Field, list[int]]:
    """The field, and the positions of what it reads in these records."""
    scope = next((each for each in records if within(each, [occurrence])), records[0])
    document = scope.document
    others = [each for each in records if each is not scope]
    alongside = _with_siblings(document, occurrence, scope) if many or others else []
    is_lone_price = occurrence.type == v1.FIELD_TYPE_PRICE and not (many and alongside[1:])
    if is_lone_price and (found := price_field(name, occurrence.element, scope, records)):
        return found[0], sorted(map(document.position, found[1]))
    for seen in (alongside, [occurrence]):
        values = [TargetValue.of(each.text, document) for each in seen]
        example = FieldExample(name, values, [[each] for each in seen], [[] for _ in seen])
        if seen and (chosen := choose(example, scope, others, hint="")):
            field, candidate = chosen
            assert candidate.locator
            most = None if field.many else 1
            read = [each for one in records for each in candidate.locator.elements(one)[:most]]
            is_number = occurrence.type == v1.FIELD_TYPE_FLOAT
            if is_number and not _are_alike_numbers(list(map(document.text_in, read))):
                text = occurrence.source
                whole = Occurrence(occurrence.element, occurrence.attribute, text, 0, len(text), 0)
                return _field(name, whole, records, many)
            return field, sorted(set(map(document.position, read)))
    raise BadInputError(f"found no selector for this <{occurrence.element.tag}>")
