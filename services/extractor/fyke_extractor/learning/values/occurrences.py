"""The places on a page where a value is written."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from fyke import v1
from fyke.content.dom import Element, Node, Text
from fyke.content.styles import hidden_under
from fyke.steps.links import absolute_url
from fyke.web.weburl import normalize
from fyke_extractor.learning.document import Document
from fyke_extractor.learning.values.matchers import (
    NUMBERS,
    Match,
    Matcher,
    by_date,
    by_day,
    by_letters,
    date_signs,
    digits_of,
    folded_text,
    letters_of,
    literally,
    numerically,
)
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import good_kinds
from fyke_extractor.structure.weights import COST

# A value is not looked for inside text that is longer than it by more than this.
MAX_CONTEXT = 600
# An occurrence that costs more than this may be there by chance.
ROUNDABOUT = 2.5
# Stands for an attribute where the value is in text directly inside the element.
OWN_TEXT = "::text"

DATE_TYPES = (v1.FIELD_TYPE_DATE, v1.FIELD_TYPE_DATETIME)

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_LINKS = {"href", "src", "data-src", "data-href", "data-url", "data-original", "action", "poster"}
_ATTRIBUTE_SORTS = {
    **dict.fromkeys(("href", "src", "datetime"), "link or time"),
    **dict.fromkeys(("content", "value", "data-src"), "content attribute"),
    **dict.fromkeys(("title", "alt", "aria-label"), "label attribute"),
    **dict.fromkeys(("class", "id", "srcset"), "name attribute"),
    **dict.fromkeys(
        ("style", "width", "height", "colspan", "rowspan", "tabindex", "onclick"),
        "layout attribute",
    ),
}
_LABEL = re.compile(r"[^']{2,40}[:：]")
UNSEEN_TAGS = {"script", "style", "template"}


@dataclass(frozen=True)
class TargetValue:
    """A value to look for, as text and, where it reads as one, as a number, time or URL."""

    text: str
    number: float | None = None
    moment: datetime | None = None
    url: str | None = None

    @classmethod
    def of(cls, text: str, document: Document) -> "TargetValue":
        text = " ".join(text.split())
        number = moment = None
        if _PLAIN_NUMBER.fullmatch(text):
            number = float(text)
        elif any(p.fullmatch(text) for p in NUMBERS) and not re.match(r"0\d|\d{16}", text):
            number = document.number(text)
        if _ISO_DATE.fullmatch(text):
            with contextlib.suppress(ValueError):
                moment = datetime.fromisoformat(text)
        return cls(text, number, moment, None if " " in text else normalize(text))

    @property
    def is_day(self) -> bool:
        """Whether it is a date with no time."""
        return self.moment is not None and ":" not in self.text


@dataclass(frozen=True)
class Occurrence:
    """One place where a value is written: a span of an element's text or of an attribute."""

    element: Element
    # Empty for the element's text.
    attribute: str
    source: str
    start: int
    end: int
    cost: float
    # What turns the text found into the value.
    type: v1.FieldType.ValueType = v1.FIELD_TYPE_UNSPECIFIED
    # The steps that give `source` from the element, where an ending cannot.
    inner: tuple[str, ...] = ()
    # The cost of where it is on the page, as against how it is written.
    setting: float = 0

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def context(self) -> str:
        return self.source[: self.start] + " " + self.source[self.end :]

    @property
    def ending(self) -> str:
        if self.attribute in ("", OWN_TEXT):
            return self.attribute or ":text"
        return f":[{self.attribute}]"


def _occurrence(
    element: Element, attribute: str, source: str, match: Match, cost: float
) -> Occurrence:
    start, end, extra, kind = match
    if around := len(source.strip()) - (end - start):
        extra += COST["value: in other text"] + COST["value: per letter around"] * min(around, 100)
    return Occurrence(
        element, attribute, source, start, end, cost + extra + _in_menu(element), kind
    )


def _in_menu(element: Element) -> float:
    """The extra cost of a value in a menu, which has a record's value only by chance."""
    line = tree.lineage(element)[:5]
    return COST["value: in a menu"] * (
        any(each.tag == "nav" for each in line) and not any(map(_is_trail, line))
    )


def _is_trail(element: Element) -> bool:
    return "crumb" in f"{element.attr('class')} {element.attr('aria-label')}".lower()


def _in_text(
    document: Document, top: Node, may_hold: Callable[[str], bool], match: Matcher, length: int
) -> Iterator[Occurrence]:
    waiting = [top] if isinstance(top, Element) else tree.children(top)
    while waiting:
        element = waiting.pop()
        if element.tag in UNSEEN_TAGS or not may_hold(text := document.text_in(element)):
            continue
        inner = [each for each in tree.children(element) if each.tag not in UNSEEN_TAGS]
        waiting += reversed(inner)
        holders = [each for each in inner if may_hold(document.text_in(each))]
        found = next(match(text), None) if len(text) <= length + MAX_CONTEXT else None
        cost = COST["value: in the title"] if element.tag == "title" else 0.0
        if found and not any(next(match(document.text_in(each)), None) for each in holders):
            yield _occurrence(element, "", text, found, cost)
        elif found and _only_wraps(document, element) and len(text) - found[1] + found[0] < 30:
            yield _occurrence(
                element,
                "",
                text,
                found,
                cost
                + (COST["value: wrapper"] if len(inner) == 1 else COST["value: wrapper with more"])
                + COST["value: wraps a named part"] * any(map(good_kinds, holders)),
            )
        if inner:
            yield from _in_lines(document, element, may_hold, match, length)


def _in_lines(
    document: Document,
    element: Element,
    may_hold: Callable[[str], bool],
    match: Matcher,
    length: int,
) -> Iterator[Occurrence]:
    """In the texts between an element's children, such as the lines between <br>."""
    lines = (node for node in element.children if isinstance(node, Text))
    for place, line in enumerate(lines, 1):
        text = line.data
        if len(text) > length + MAX_CONTEXT or not may_hold(text):
            continue
        if not (found := next(match(text), None)):
            continue
        occurrence = _occurrence(element, OWN_TEXT, text, found, COST["value: loose text"])
        before = line.previous_sibling
        if isinstance(before, Element) and _LABEL.fullmatch(label := document.text_in(before)):
            step = (
                f"xpath .//{before.tag}[normalize-space()='{label}']/following-sibling::text()[1]"
            )
            yield replace(
                occurrence, cost=occurrence.cost - COST["value: after a label"], inner=(step,)
            )
            continue
        yield occurrence
        if place > 1:
            yield replace(
                occurrence,
                cost=occurrence.cost + COST["value: by line"],
                inner=(f"xpath text()[{place}]",),
            )


def _only_wraps(document: Document, element: Element) -> bool:
    inner = (each for each in tree.children(element) if each.tag not in UNSEEN_TAGS)
    return element.tag != "head" and sum(bool(document.text_in(each)) for each in inner) == 1


def _attribute_cost(name: str) -> float:
    return COST["value: " + _ATTRIBUTE_SORTS.get(name, "other attribute")]


def _in_attributes(
    document: Document, top: Node, may_hold: Callable[[str], bool], match: Matcher
) -> Iterator[Occurrence]:
    for element, name, value in document.attributes(top):
        if may_hold(value) and (found := next(match(value), None)):
            cost = _attribute_cost(name)
            if name in _LINKS and found[1] - found[0] < len(value.strip()):
                cost += COST["value: part of a link"]
            yield _occurrence(element, name, value, found, cost)


def _as_link(document: Document, top: Node, url: str) -> Iterator[Occurrence]:
    for element, name, value in document.attributes(top):
        if name in _LINKS or (name == "content" and "/" in value):
            if document.has_address or value.startswith("http"):
                leads = normalize(absolute_url(value, document) or "") == url
            else:
                # A saved page has no address, so the example's own must stand in for it.
                leads = len(value) > 1 and value[0] != "#" and url.endswith(value.lstrip("./"))
            if leads:
                cost = _attribute_cost(name) + COST["value: link to a fragment"] * ("#" in value)
                yield Occurrence(element, name, value, 0, len(value), cost, v1.FIELD_TYPE_URL)


def _with_raised_cents(document: Document, top: Node, number: float) -> Iterator[Occurrence]:
    """An amount such as $24<sup>95</sup>, which only the type `price` can read."""
    digits = digits_of(f"{number:.2f}")
    for element in top.iter_elements(include_self=True):
        text = document.text_in(element)
        if len(text) < 30 and digits in digits_of(text) and document.amount(element) == number:
            yield Occurrence(element, "", text, 0, len(text), 0, v1.FIELD_TYPE_PRICE)


def _as_paragraphs(document: Document, top: Node, text: str) -> Iterator[Occurrence]:
    """An article's text, without the pictures and adverts between its paragraphs."""
    steps = ("css > p:text", "join")
    for box in document.select(":has(> p)", top):
        if document.run(steps, box) == [text]:
            yield Occurrence(box, "", text, 0, len(text), 0, inner=steps)


def find(
    document: Document, wanted: TargetValue, tops: list[Node] | None = None, any_case: bool = False
) -> list[Occurrence]:
    """Where the value is written, under `tops` or anywhere; the plainest places first.

    Another case of its letters is a last resort, unless `any_case`.
    """
    tops = tops or [document.root]

    def search(may_hold: Callable[[str], bool], match: Matcher) -> list[Occurrence]:
        found: list[Occurrence] = []
        for top in tops:
            found += _in_text(document, top, may_hold, match, len(wanted.text))
            found += _in_attributes(document, top, may_hold, match)
        return found

    found = []
    if wanted.url:
        found = [each for top in tops for each in _as_link(document, top, wanted.url)]
    if wanted.number is not None:
        digits = digits_of(f"{abs(wanted.number):f}".rstrip("0")).lstrip("0") or "0"
        found = search(
            lambda text: digits[0] in text and digits in digits_of(text),
            numerically(wanted.number, document),
        )
        found = found or [
            e for top in tops for e in _with_raised_cents(document, top, wanted.number)
        ]
    if wanted.is_day:
        found = search(lambda text: wanted.text in text, by_day(wanted.text))
    if not found:
        needle = wanted.text
        longest = max(needle.split(), key=len, default="")
        found = search(
            lambda text: longest in text and needle in " ".join(text.split()),
            literally(needle, str, 0),
        )
        if wanted.number is not None:
            found = [
                replace(each, cost=each.cost + COST["value: number as text"]) for each in found
            ]
    if not found and len(wanted.text) > 40:
        found = [each for top in tops for each in _as_paragraphs(document, top, wanted.text)]
    if wanted.moment and all(wanted.is_day and each.cost > ROUNDABOUT for each in found):
        signs = date_signs(wanted.moment, document.locale)
        kind = v1.FIELD_TYPE_DATE if wanted.is_day else v1.FIELD_TYPE_DATETIME
        seen = {(each.element, each.attribute) for each in found}
        worded = search(signs, by_date(wanted.moment, kind, signs, document))
        found += [each for each in worded if (each.element, each.attribute) not in seen]
    is_poor = not found or min(each.cost for each in found) > ROUNDABOUT
    if wanted.number is None and (is_poor or (any_case and not wanted.url)):
        folded = folded_text(wanted.text)
        seen = {(each.element, each.attribute) for each in found}
        loose = search(
            lambda text: len(text) >= len(folded) and folded in folded_text(text),
            literally(folded, folded_text, COST["value: other case"]),
        )
        found += [each for each in loose if (each.element, each.attribute) not in seen]
    if not found and wanted.number is None and (letters := letters_of(wanted.text)):
        found = search(lambda text: letters in letters_of(text), by_letters(letters))
        # 1.5 kg is not 15 kg, but a telephone number is the same however it is grouped.
        numbers = re.findall(r"\d+", wanted.text)
        is_code = bool(re.search(r"\d{7}", wanted.text))
        found = [each for each in found if is_code or re.findall(r"\d+", each.text) == numbers]
    return sorted(found, key=lambda each: each.cost)


def find_hidden(document: Document, wanted: TargetValue) -> list[Occurrence]:
    """Where the value is in the parts of the page that are not shown, such as a closed tab."""
    tops: list[Node] = sorted(hidden_under(document.root), key=document.position)
    found = dict.fromkeys(find(document, wanted, tops) if tops else ())
    return [replace(each, cost=each.cost + COST["value: hidden"]) for each in found]
