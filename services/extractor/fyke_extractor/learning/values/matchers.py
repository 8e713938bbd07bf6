"""Ways to find a value in a text: as written, by its letters, as a number or as a date."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import datetime

from fyke import v1
from fyke_extractor.learning.document import Document
from fyke_extractor.structure.weights import COST
from fyke_extractor.types.locales import locale_data

NUMBERS = (
    re.compile(r"(?:(?<![\w.,])[-−])?\d+(?:[.,]\d+)*"),
    re.compile(r"(?:(?<![\w.,])[-−])?\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d+)?(?!\d)"),
)
_LOOKALIKES = str.maketrans("‘’“”–—−×", "''\"\"---x")
_LOOKALIKE = re.compile("[‘’“”–—−×]")
_CLOSING_MARKS = re.compile(r"([.!?…™®。！？]+)\s*")

Match = tuple[int, int, float, v1.FieldType.ValueType]
Matcher = Callable[[str], Iterator[Match]]


def folded_text(text: str) -> str:
    """Without the differences of case and typography, and of the same length."""
    folded = _LOOKALIKE.sub(lambda found: found[0].translate(_LOOKALIKES), text).lower()
    return folded if len(folded) == len(text) else text


def digits_of(text: str) -> str:
    return re.sub(r"[\s.,'’]", "", text)


def _splits_word(text: str, position: int) -> bool:
    pair = text[max(position - 1, 0) : position + 1]
    # Scripts with wide letters put no spaces between words.
    spaced = all(unicodedata.east_asian_width(each) != "W" for each in pair)
    return len(pair) == 2 and spaced and (pair.isalpha() or pair.isdigit())


def _with_ending(text: str, end: int) -> int:
    """Where a value ends, with a closing mark that the example left out and other values lack."""
    found = _CLOSING_MARKS.fullmatch(text, end)
    return found.end(1) if found else end


def literally(needle: str, fold: Callable[[str], str], cost: float) -> Matcher:
    def match(source: str) -> Iterator[Match]:
        text = fold(source)
        start = text.find(needle)
        while start >= 0:
            if not _splits_word(text, start) and not _splits_word(text, start + len(needle)):
                yield (
                    start,
                    _with_ending(text, start + len(needle)),
                    cost,
                    v1.FIELD_TYPE_UNSPECIFIED,
                )
                return
            start = text.find(needle, start + 1)

    return match


def letters_of(text: str) -> str:
    return re.sub(r"[\W_]+", "", folded_text(text))


def by_letters(letters: str) -> Matcher:
    """Matches a text whatever its punctuation and spaces."""

    def match(source: str) -> Iterator[Match]:
        places = [found.start() for found in re.finditer(r"[^\W_]", folded_text(source))]
        if (first := letters_of(source).find(letters)) < 0:
            return
        start, end = places[first], places[first + len(letters) - 1] + 1
        end = _with_ending(source, end)
        if len(places) == len(letters):
            start, end = len(source) - len(source.lstrip()), len(source.rstrip())
        if not _splits_word(source, start) and not _splits_word(source, end):
            yield start, end, COST["value: other punctuation"], v1.FIELD_TYPE_UNSPECIFIED

    return match


def numerically(number: float, document: Document) -> Matcher:
    def match(source: str) -> Iterator[Match]:
        grouped = list(NUMBERS[1].finditer(source))
        for found in [*grouped, *NUMBERS[0].finditer(source)]:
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


def date_signs(moment: datetime, locale: str) -> Callable[[str], bool]:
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


def by_day(day: str) -> Matcher:
    """Matches an ISO date, with the time after it if there is one."""
    pattern = re.compile(rf"(?<!\d){day}(?:[T ]\d\d:[\d:.]*\d(?:Z|[+-]\d\d:?\d\d)?)?(?!\d)")
    return lambda source: (
        (*each.span(), 0, v1.FIELD_TYPE_DATE) for each in pattern.finditer(source)
    )


def by_date(
    moment: datetime,
    kind: v1.FieldType.ValueType,
    may_hold: Callable[[str], bool],
    document: Document,
) -> Matcher:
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
                yield start, end, COST["value: reworded date"], kind
                return

    return match


def same_moment(found: datetime | None, wanted: datetime) -> bool:
    """Compare times. With no zone, `wanted` is in the page's zone, and midnight means that day."""
    if found is None or wanted.tzinfo:
        return found == wanted
    whole_day = wanted.time() == datetime.min.time()
    return found.date() == wanted.date() if whole_day else found.replace(tzinfo=None) == wanted
