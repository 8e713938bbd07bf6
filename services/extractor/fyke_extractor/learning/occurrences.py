"""The places on a page where a value is written."""

import contextlib
import difflib
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from fyke import v1
from fyke.content.dom import Element, Node, Text
from fyke.steps.links import absolute_url
from fyke.web.weburl import normalize
from fyke_extractor.learning.document import Document
from fyke_extractor.structure import tree
from fyke_extractor.structure.weights import COST
from fyke_extractor.types.locales import locale_data

# A value is not looked for inside text that is longer than it by more than this.
MAX_CONTEXT = 600
# An occurrence that costs more than this may be there by chance.
ROUNDABOUT = 2.5
# Stands for an attribute where the value is in text directly inside the element.
OWN_TEXT = "::text"

_NUMBERS = (
    re.compile(r"(?:(?<![\w.,])[-−])?\d+(?:[.,]\d+)*"),
    re.compile(r"(?:(?<![\w.,])[-−])?\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d+)?(?!\d)"),
)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_LOOKALIKES = str.maketrans("‘’“”–—−", "''\"\"---")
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
_UNSEEN = {"script", "style", "template"}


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
        elif any(p.fullmatch(text) for p in _NUMBERS) and not re.match(r"0\d|\d{16}", text):
            number = document.number(text)
        if _ISO_DATE.fullmatch(text):
            with contextlib.suppress(ValueError):
                moment = datetime.fromisoformat(text)
        return cls(text, number, moment, None if " " in text else normalize(text))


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


Match = tuple[int, int, float, v1.FieldType.ValueType]
Matcher = Callable[[str], Iterator[Match]]


def _fold(text: str) -> str:
    """Without the differences of case and typography, and of the same length."""
    folded = text.translate(_LOOKALIKES).lower()
    return folded if len(folded) == len(text) else text


def _digits(text: str) -> str:
    return re.sub(r"[\s.,'’]", "", text)


def _splits_word(text: str, position: int) -> bool:
    pair = text[max(position - 1, 0) : position + 1]
    # Scripts with wide letters put no spaces between words.
    spaced = all(unicodedata.east_asian_width(each) != "W" for each in pair)
    return len(pair) == 2 and spaced and (pair.isalpha() or pair.isdigit())


def _literally(needle: str, fold: Callable[[str], str], cost: float) -> Matcher:
    def match(source: str) -> Iterator[Match]:
        text = fold(source)
        start = text.find(needle)
        while start >= 0:
            if not _splits_word(text, start) and not _splits_word(text, start + len(needle)):
                yield start, start + len(needle), cost, v1.FIELD_TYPE_UNSPECIFIED
                return
            start = text.find(needle, start + 1)

    return match


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", _fold(text))


def _by_letters(letters: str) -> Matcher:
    """Matches a text whatever its punctuation and spaces."""

    def match(source: str) -> Iterator[Match]:
        places = [found.start() for found in re.finditer(r"[^\W_]", _fold(source))]
        if (first := _letters(source).find(letters)) < 0:
            return
        start, end = places[first], places[first + len(letters) - 1] + 1
        if len(places) == len(letters):
            start, end = len(source) - len(source.lstrip()), len(source.rstrip())
        if not _splits_word(source, start) and not _splits_word(source, end):
            yield start, end, COST["value: other punctuation"], v1.FIELD_TYPE_UNSPECIFIED

    return match


def _numerically(number: float, document: Document) -> Matcher:
    def match(source: str) -> Iterator[Match]:
        grouped = list(_NUMBERS[1].finditer(source))
        for found in [*grouped, *_NUMBERS[0].finditer(source)]:
            if document.number(found[0]) == number:
                start, end = found.span()
                glued = re.search(r"[A-Za-z]", source[max(start - 1, 0) : start] + source[end:][:1])
                part = found not in grouped and any(g.start() <= start < g.end() for g in grouped)
                yield (
                    start,
                    end,
                    COST["value: glued to letters"] * bool(glued)
                    + COST["value: part of a number"] * part,
                    v1.FIELD_TYPE_FLOAT,
                )
                return

    return match


def _date_signs(moment: datetime, locale: str) -> Callable[[str], bool]:
    """A quick test for texts that may hold this date, since reading one takes long."""
    names = {
        locale_data(each).months["format"][width][moment.month][:3].lower()
        for each in ("en", locale)
        for width in ("wide", "abbreviated")
    }
    month = "|".join([*map(re.escape, names), rf"(?<!\d)0?{moment.month}(?!\d)"])
    signs = (rf"{moment:%y}(?!\d)", rf"(?<!\d)0?{moment.day}(?!\d)", month)
    patterns = [re.compile(sign, re.IGNORECASE) for sign in signs]
    return lambda text: all(pattern.search(text) for pattern in patterns)


def _by_date(moment: datetime, may_hold: Callable[[str], bool], document: Document) -> Matcher:
    def match(source: str) -> Iterator[Match]:
        pieces = list(re.finditer(r"\d+日?|[^\W\d]+", source)) if len(source) < 200 else []
        runs = [
            (first.start(), last.end())
            for length in range(10)
            for first, last in zip(pieces, pieces[length:], strict=False)
        ]
        # All of the text, or else as little as will do.
        for start, end in [(0, len(source)), *runs]:
            text = source[start:end]
            if may_hold(text) and same_moment(document.moment(text), moment):
                yield start, end, COST["value: reworded date"], v1.FIELD_TYPE_DATETIME
                return

    return match


def same_moment(found: datetime | None, wanted: datetime) -> bool:
    """Compare times. With no zone, `wanted` is in the page's zone, and midnight means that day."""
    if found is None or wanted.tzinfo:
        return found == wanted
    whole_day = wanted.time() == datetime.min.time()
    return found.date() == wanted.date() if whole_day else found.replace(tzinfo=None) == wanted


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
        if element.tag in _UNSEEN or not may_hold(text := document.text_in(element)):
            continue
        inner = [each for each in tree.children(element) if each.tag not in _UNSEEN]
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
                + (COST["value: wrapper"] if len(inner) == 1 else COST["value: wrapper with more"]),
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
    inner = (each for each in tree.children(element) if each.tag not in _UNSEEN)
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
                cost = _attribute_cost(name) + ("#" in value)
                yield Occurrence(element, name, value, 0, len(value), cost, v1.FIELD_TYPE_URL)


def _as_paragraphs(document: Document, top: Node, text: str) -> Iterator[Occurrence]:
    """An article's text, without the pictures and adverts between its paragraphs."""
    steps = ("css > p:text", "join")
    for box in document.select(":has(> p)", top):
        if document.run(steps, box) == [text]:
            yield Occurrence(box, "", text, 0, len(text), 0, inner=steps)


def find(
    document: Document, wanted: TargetValue, tops: list[Node] | None = None
) -> list[Occurrence]:
    """Where the value is written, under `tops` or anywhere; the plainest places first."""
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
        digits = _digits(f"{abs(wanted.number):f}".rstrip("0")).lstrip("0") or "0"
        found = search(lambda text: digits in _digits(text), _numerically(wanted.number, document))
    if not found:
        needle = wanted.text
        found = search(lambda text: needle in " ".join(text.split()), _literally(needle, str, 0))
        if wanted.number is not None:
            found = [
                replace(each, cost=each.cost + COST["value: number as text"]) for each in found
            ]
    if not found and len(wanted.text) > 40:
        found = [each for top in tops for each in _as_paragraphs(document, top, wanted.text)]
    if not found and wanted.moment:
        signs = _date_signs(wanted.moment, document.locale)
        found = search(signs, _by_date(wanted.moment, signs, document))
    if not found or min(each.cost for each in found) > ROUNDABOUT:
        folded = _fold(wanted.text)
        seen = {(each.element, each.attribute) for each in found}
        loose = search(
            lambda text: folded in _fold(text), _literally(folded, _fold, COST["value: other case"])
        )
        if wanted.number is None:
            found += [each for each in loose if (each.element, each.attribute) not in seen]
    if not found and wanted.number is None and (letters := _letters(wanted.text)):
        found = search(lambda text: letters in _letters(text), _by_letters(letters))
        # 1.5 kg is not 15 kg.
        numbers = re.findall(r"\d+", wanted.text)
        found = [each for each in found if re.findall(r"\d+", each.text) == numbers]
    return sorted(found, key=lambda each: each.cost)


def nearest_text(document: Document, wanted: str) -> str | None:
    """The text on the page that is most like this."""
    texts = {value for _, name, value in document.attributes(document.root) if name != "style"}
    for element in document.elements:
        if element.tag not in _UNSEEN and any(isinstance(n, Text) for n in element.children):
            texts.add(document.text_in(element))
    size = len(wanted.split())
    for text in list(texts):
        words = text.split()
        if size < len(words) <= 200:
            texts.update(" ".join(words[i : i + size]) for i in range(len(words) - size + 1))
    needle = _fold(wanted[:200])
    pairs = {needle[i : i + 2] for i in range(len(needle))}

    def roughly(text: str) -> float:
        folded = _fold(text[:200])
        return sum(pair in folded for pair in pairs) / (len(folded) + len(needle))

    likely = sorted(sorted(filter(None, texts)), key=roughly, reverse=True)[:30]
    return max(
        likely,
        key=lambda text: difflib.SequenceMatcher(None, needle, _fold(text[:200])).ratio(),
        default=None,
    )
