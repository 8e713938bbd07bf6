"""When an article was first published."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import islice

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.errors import BadInputError
from fyke_extractor.auto.article.declared import Declared
from fyke_extractor.auto.article.opening import CLOSE, Opening
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.types.dates import DateReader

_METAS = (
    "article:published_time og:article:published_time og:published_time datepublished "
    "parsely-pub-date citation_publication_date citation_date dc.date.issued dcterms.issued "
    "dcterms.created dc.date pubdate publishdate publish_date publish-date sailthru.date "
    "published published-date date"
).split()
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_MONTH = r"(?P<month>Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WHOLE_YEAR = r"(?P<year>\d{4})"
_ENGLISH_DAYS = [
    re.compile(rf"\b{',? '.join(order)}\b", re.IGNORECASE)
    for order in (
        (_MONTH, _DAY, _WHOLE_YEAR),
        (_DAY, _MONTH, _WHOLE_YEAR),
        (_WHOLE_YEAR, _MONTH, _DAY),
    )
]
_DAY_IN_TEXT = re.compile(
    r"\d{4}-\d\d-\d\d|\d{4}\s?年\s?\d\d?\s?月\s?\d\d?\s?日|\d\d?[-./]\d\d?[-./]\d{4}|\d{4}[./]\d\d?[./]\d\d?"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,}\.? (?:de )?\d{4}"
)
_EITHER_ORDER = re.compile(r"(0?[1-9]|1[0-2])[-/](?!\1\D)(?:0?[1-9]|1[0-2])[-/]\d{4}")
_DAY_IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](\d\d)[/-](\d\d)(?:/|-\D)")
_OTHER_DATE = re.compile(r"updat|modif|edited|joined|reviewed|registered|aktualis", re.IGNORECASE)
_MARKED_DATE = (
    "[itemprop=datePublished], article time, time[pubdate], .published, .post-date, .entry-date"
)
_PUBLISHED_NAME = re.compile(r"(?<!last)(?<!last.)(?:publi(?:sh|cation)(?:ed)?.?(?:date|time|at))")
_IN_SCRIPT = re.compile(r"""datePublished\\?["']?\s?:\s?\\?["']([^"'\\]{8,40})""")
_WRITING_URL = re.compile(r"blog|/news/|/posts?/|/articles?/")
_LINE_LENGTH, _MOST_LINES = 90, 40
_DATE_LINE_LENGTH, _DATE_LINE_WORDS = 36, 5


def find_published(declared: Declared, opening: Opening, url: str, locales: list[str]) -> AutoValue:
    """`locales` are those that the date may be written in, the likeliest first."""
    stated = next(_dates(_declared(declared), locales), None)
    shown = _by_heading(opening, CLOSE if stated else None)
    if stated:
        # Site builders declare the day of their last upload. Nothing is shown before it is out.
        first = next(_dates(shown, locales), None)
        is_earlier = (
            first and _stands_alone(first) and _day(stated) - _day(first) > timedelta(days=1)
        )
        return first if first and is_earlier else stated
    reason = "no date of publication in the page's markup, byline or address"
    for found in shown:
        if moment := next(_dates([found], locales), None):
            return moment
        if _EITHER_ORDER.search(found.value):
            # The next date would be another article's.
            reason = f'"{found.value}" could be either of two days, and no locale says which'
            break
    missing = AutoValue(None, reason)
    return next(_dates(_further_off(declared, opening, url, locales), locales), missing)


def _dates(texts: Iterable[AutoValue], locales: list[str]) -> Iterator[AutoValue]:
    for found in texts:
        if moment := _read(found.value, locales):
            yield found._replace(value=moment)


def _stands_alone(found: AutoValue) -> bool:
    """A date in a sentence, a caption or a table is that of something that the article tells of."""
    if found.node is None or found.node.closest("figure, table") is not None:
        return False
    line = found.node.closest("p, li, h2, h3") or found.node
    return len(line.text.split()) <= _DATE_LINE_WORDS


def _day(found: AutoValue) -> date:
    return date.fromisoformat(found.value[:10])


def _declared(declared: Declared) -> Iterator[AutoValue]:
    yield from declared.of_writing("datePublished", "dateCreated")
    yield from declared.metas(*_METAS)
    yield from declared.of_page("datePublished")
    yield from declared.metas_like(_PUBLISHED_NAME)


def _by_heading(opening: Opening, most: int | None) -> Iterator[AutoValue]:
    for element in opening.elements[:most]:
        if (text := _shown_date(element)) and opening.is_own(element):
            yield AutoValue(text, "the date by the heading", element)


def _further_off(
    declared: Declared, opening: Opening, url: str, locales: list[str]
) -> Iterator[AutoValue]:
    """Away from the heading, a date is the article's only if the page has one date alone."""
    marked = {
        each.attr("content") or _shown_date(each): each for each in opening.anywhere(_MARKED_DATE)
    }
    marked.pop("", None)
    if len(marked) == 1:
        text, element = marked.popitem()
        yield AutoValue(text, "the page's only date", element)
    if declared.is_writing and len(in_scripts := set(_IN_SCRIPT.findall(declared.scripts()))) == 1:
        yield AutoValue(in_scripts.pop(), "datePublished in a script")
    if found := _DAY_IN_URL.search(url):
        yield AutoValue("-".join(found.groups()), "the page's address")
    if declared.is_writing or _WRITING_URL.search(url):
        lines = islice(opening.lines_with(_YEAR, _DATE_LINE_LENGTH), _MOST_LINES)
        texts = (
            AutoValue(_shown_date(e), "the page's only date", e)
            for e in filter(opening.is_own, lines)
        )
        days = list(_dates(texts, locales))
        if len({each.value for each in days}) == 1 and _stands_alone(days[0]):
            yield days[0]


def _shown_date(element: dom.Element) -> str:
    """The date that the element gives, unless it is marked as that of something else."""
    text = element.attr("datetime") or ""
    if not text:
        text = " ".join([each.data for each in element if type(each) is dom.Text])
        if not _YEAR.search(text) or len(text := " ".join(text.split())) > _LINE_LENGTH:
            return ""
    if not (year := _YEAR.search(text)):
        return ""
    label = f"{element.attr('class')} {element.attr('itemprop')} {text[: year.start()]}"
    if (
        element.parent
        and len(element.parent) < 20
        and len(line := visible_text(element.parent)) < _LINE_LENGTH
    ):
        label += line.partition(visible_text(element)[:20] or "\0")[0][-25:]
    return "" if _OTHER_DATE.search(label) and "publish" not in label.lower() else text


def _read(text: str, locales: list[str]) -> str | None:
    """RFC 3339. A text with no year is not read, since a saved page's "today" is unknown."""
    if not _YEAR.search(text):
        return None
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d|\w{3}, \d\d? \w{3} \d{4} \d", text) and (
        moment := _in_locale(text, "en-US")
    ):
        return moment
    for pattern in _ENGLISH_DAYS:
        if day := pattern.search(text):
            return _in_locale(f"{day['year']} {day['month']} {day['day']}", "en-US", "%Y %b %d")
    if not (day := _DAY_IN_TEXT.search(text)):
        return None
    # "en" does not say whether 03/04 is in March or in April.
    locales = [each for each in locales if each != "en"]
    if not locales and not _EITHER_ORDER.match(day[0]) and not re.search("[a-z]", day[0]):
        locales = ["en-US", "en-GB"]
    return next(filter(None, (_in_locale(day[0], each) for each in locales)), None)


def _in_locale(text: str, locale: str, written_as: str = "") -> str | None:
    with suppress(ValueError, BadInputError):
        moment = DateReader(locale, written_as, "").read(text, datetime.now(UTC))
        return moment.isoformat().replace("+00:00", "Z")
    return None
