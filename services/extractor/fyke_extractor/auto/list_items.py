"""The fields of a list's items. Each is read from the part that plays that role in most items."""

import contextlib
import functools
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from fyke import v1
from fyke.content import dom
from fyke.content.images import image_url, is_placeholder
from fyke.content.visibility import visible_text
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.results import AutoItem, AutoValue
from fyke_extractor.structure import tree
from fyke_extractor.structure.outline import HIDDEN, Box
from fyke_extractor.structure.prices.finder import price_under
from fyke_extractor.structure.prices.reading import PriceReader
from fyke_extractor.types.conversion import converter

NO_BASE = "the items' links are relative, and the page has no URL; give it one, as with --url"
# Items that decide which part is which.
_SAMPLE = 24
_PICTURE_SAMPLE = 7
_TITLE_NAME = re.compile(r"title|name|headline|heading", re.I)
_SIDE_NAME = re.compile(
    r"brand|vendor|author|byline|categor|eyebrow|kicker|badge|rating|review|sub-?title|price|tag"
    r"|date|meta|swatch|colou?r|sr-only|hidden|credit|caption|button|btn",
    re.I,
)
_TEXT_NAME = re.compile(r"desc|summary|excerpt|teaser|dek|abstract|snippet|intro|text", re.I)
# How a date may be written among other words.
_DAYS = (
    r"\d{4}[-\/.年년] ?\d\d?[-\/.月월] ?\d\d?[日일]?",
    r"\d\d?[-\/.]\d\d?[-\/.]\d{4}",
    r"\d\d?(?:\.|st|nd|rd|th|er| de)?[ -][^\W\d]{3,12}\.?(?:,| de)?[ -]\d{4}",
    r"[^\W\d]{3,10}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}",
)
_CLOCK = r"\d\d?(?::\d\d(?::\d\d)?(?: ?[AaPp]\.?[Mm]\b\.?)?| ?[AaPp]\.?[Mm]\b\.?)"
_ZONE = r"(?:Z\b| ?(?:UTC|GMT)?[+-]\d\d:?\d\d| \(?(?:UTC|[A-Z]{2,3}T)\b\)?)?"
_MOMENTS = (
    *(rf"{day}(?:T|,? (?:(?:at|um|à|a las|às|[-–|·@]) )?){_CLOCK}{_ZONE}" for day in _DAYS),
    *(rf"{_CLOCK}{_ZONE}(?:,| on| [-–|·]) {day}{_ZONE}" for day in _DAYS),
)
_AGO = r"(?:\d+ ?[a-z]{1,7}|an? [a-z]{3,6}) ago"
# A saved job gets the first that fits, so short ones come first.
DATE_FORMS = (*_DAYS, *(rf"\d\d?:\d\d, {day}" for day in _DAYS), *_MOMENTS, _AGO)
_MOMENT = re.compile("|".join(_MOMENTS))
_DATE = re.compile("|".join((*_DAYS, _AGO)))
# What may follow a link and is no part of its title: "(50 members)", "[PDF]" or "- 12 posts".
_REMARK = re.compile(r"(?:[\s\u200e\u200f]|\([^()]*\)|\[[^][]*\])+|\W+\d[\d,.]* \w+")
# "3 days ago", in other languages.
_IN_WORDS = re.compile(
    r"^(?:vor|hace|il y a|há) \d|\d.* (?:fa|temu|geleden|sedan|назад|önce)$|[前전]$"
)
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|time|timestamp|published|posted)(?![a-z])", re.I)
_ICON = re.compile(
    r"(?<![a-z])(?:icon|logo|badge|avatar|sprite|star|rating|flag|swatch)(?:e?s)?(?![a-z])|\.svg"
)
_BACKGROUND = re.compile(r"""background(?:-image)?\s*:[^;]*?url\(\s*['"]?([^'")]+)""", re.I)


class _Part(NamedTuple):
    """An element of an item that has text. Parts with one key play one role in all the items."""

    box: Box
    key: tuple[object, ...]
    text: str
    # The link that it is in or holds alone, and whether it is in a heading.
    link: Box | None
    in_heading: bool


def items_of(
    boxes: Sequence[Box], page: ParsedPage, locale: str, title_role: str = ""
) -> tuple[list[AutoItem], str]:
    """A record for each box, and a name for the role of the part that is their title.

    An item that repeats another, or has no title, is left out. `title_role` is the name that the
    page before gave: a few items cannot show that "edit" or "Buy" is the same in all.
    """
    insides = list(map(_inside, page.in_time(boxes)))
    parts = [list(_parts(inside)) for inside in page.in_time(insides)]
    sample = parts[:: len(parts) // _SAMPLE + 1]
    shared = Counter(href for box in boxes for href in box.hrefs)
    title_ranks, text_ranks = _ranks(sample, _as_title), _ranks(sample, _as_text)
    for key in title_ranks:
        title_ranks[key] += 6 * (_name_of(key) == title_role)
    repeats = Counter(text for own in parts for text in {part.text for part in own})
    # A few headlines may mention money. Only in a list of offers is a price part of a sentence.
    are_offers = 2 * sum(bool(box.prices) for box in boxes) > len(boxes)

    def title_rank(part: _Part) -> float:
        # A badge such as "New" may stand in the title's place.
        is_badge = repeats[part.text] > 2 + len(boxes) * len(part.text) / 400
        return title_ranks[part.key] - 6 * is_badge

    items: dict[tuple[Any, ...], AutoItem] = {}
    images = _images(insides, page)
    for box, inside, own, image in zip(page.in_time(boxes), insides, parts, images, strict=True):
        title = max(own, key=title_rank, default=None)
        if title is None:
            continue
        apart = [p for p in own if not p.box.holds(title.box) and not title.box.holds(p.box)]
        texts = (part for part in apart if text_ranks[part.key] > 0 and _adds_to(title, part))
        text = max(texts, key=lambda part: text_ranks[part.key], default=None)
        found = {
            "title": _title(title),
            "url": _url(inside, title, shared, page),
            "price": _price(box, are_offers, page, locale),
            "image": image,
            "date": _date(box, title.box, own, page, locale),
            "text": text and AutoValue(text.text, "the item's summary", text.box.element),
        }
        values = {name: value for name, value in found.items() if value}
        address = values["url"].value or box.hrefs if "url" in values else box
        identity = (*(str(each.value) for each in values.values()), address)
        items.setdefault(identity, AutoItem(values, box.element))
    linked = [item for item in items.values() if "url" in item.values]
    # Among items that link to their pages, one that does not is an advert or a heading.
    kept = linked if len(linked) >= 0.8 * len(items) else list(items.values())
    return kept, _name_of(max(title_ranks, key=title_ranks.__getitem__, default=()))


def _name_of(role: tuple[object, ...]) -> str:
    return f"{zlib.crc32(ascii(role).encode()):x}"


def _adds_to(title: _Part, part: _Part) -> bool:
    """A label such as "Add Oak stool to your cart" is no summary."""
    return title.text not in part.text or len(part.text) > len(title.text) + 35


def _inside(box: Box) -> list[Box]:
    """The box and those in it that are shown, in page order."""
    found, waiting, hidden = [], [box], HIDDEN & ~box.regions
    while waiting:
        each = waiting.pop()
        if not each.regions & hidden:
            found.append(each)
            waiting += each.children[::-1]
    return found


def _select(css: str, item: Box) -> list[dom.Element]:
    return [each for row in item.rows for each in row.element.select(css)]


def _link_around(box: Box | None) -> Box | None:
    while box and not (box.tag == "a" and box.hrefs):
        box = box.parent
    return box


def _parts(inside: list[Box]) -> Iterator[_Part]:
    seen: dict[tuple[object, ...], int] = {}
    heading = None
    for box in inside:
        if not box.characters or box.rows[0] is not box:
            continue
        is_heading = box.tag in ("dt", "summary") and box in (inside[0], *inside[0].children[:1])
        is_heading |= box.headings == 1 and box.tag[0] == "h" and len(box.tag) == 2
        heading = box if is_heading else heading if heading and heading.holds(box) else None
        if box.has_own_text or is_heading or box.tag == "a":
            names = () if box is inside[0] else _role_names(box.classes)
            role = (box.tag, names, box.parent and box.parent.tag)
            seen[role] = place = seen.get(role, 0) + 1
            link = _link_around(box)
            if not link and len(box.hrefs) == 1:
                link = next((each for each in _inside(box) if each.tag == "a" and each.hrefs), None)
            yield _Part(box, (*role, place), visible_text(box.element), link, bool(heading))


@functools.lru_cache(maxsize=8192)
def _role_names(classes: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\d+", "", classes).split()[:2])


def _ranks(
    sample: list[list[_Part]], merit: Callable[[_Part], float]
) -> defaultdict[tuple[object, ...], float]:
    """How well each role suits a field. Few items have a badge, and all have the same button."""
    roles = defaultdict(list)
    for part in (part for parts in sample for part in parts):
        roles[part.key].append(part)
    ranks: defaultdict[tuple[object, ...], float] = defaultdict(lambda: -9.0)
    for key, parts in roles.items():
        variety = len({part.text for part in parts}) / len(parts)
        usual = sum(map(merit, parts)) / len(parts)
        ranks[key] = usual - 5 * (1 - variety) - 3 * (1 - len(parts) / len(sample))
    return ranks


class _NameSigns(NamedTuple):
    """What an element's class says that it holds."""

    title: bool
    text: bool
    aside: bool
    date: bool


def _signs(box: Box) -> _NameSigns:
    attr = box.element.attr
    return _signs_of(box.classes, attr("itemprop"), attr("data-testid"))


@functools.lru_cache(maxsize=8192)
def _signs_of(*names: str | None) -> _NameSigns:
    text = " ".join(filter(None, names))
    patterns = (_TITLE_NAME, _TEXT_NAME, _SIDE_NAME, _DATE_NAME)
    return _NameSigns(*(bool(each.search(text)) for each in patterns))


def _as_title(part: _Part) -> float:
    box, length = part.box, len(part.text)
    signs = _signs(box)
    is_wrapped = box.parent and box.parent.characters == box.characters
    is_named = signs.title or bool(box.parent and is_wrapped and _signs(box.parent).title)
    return (
        2.5 * part.in_heading
        + 2 * (is_named and not signs.aside)
        + 2 * bool(part.link)
        + min(length, 40) / 40
        - 0.3 * (part.key[-1] != 1)
        - 1.5 * signs.aside
        - 1.5 * (length > 160)
        - 2.5 * (sum(bool(child.characters) for child in box.children) > 1)
        - 3 * (box.prices > 0 or (box.dates > 0 and length < 25))
        - 4 * (sum(map(str.isalpha, part.text[:40])) < min(length, 40) / 3)
    )


def _as_text(part: _Part) -> float:
    box = part.box
    is_whole = (
        box.tag == "p" or sum(child.characters for child in box.children) < box.characters / 2
    )
    if not is_whole or (box.prices and len(part.text) < 80):
        return -3
    signs = _signs(box)
    return min(len(part.text), 200) / 25 - 1.5 + signs.text - signs.aside + (box.tag == "p")


def _title(part: _Part) -> AutoValue:
    if part.link and part.text.endswith(("...", "…")):
        whole = part.link.element.attr("title") or ""
        if whole.startswith(part.text.rstrip(".… ")):
            return AutoValue(whole, "the link's title", part.link.element)
    if part.link and not part.in_heading and part.link.characters < part.box.characters:
        name = visible_text(part.link.element)
        if name and part.text.startswith(name) and _REMARK.fullmatch(part.text, len(name)):
            return AutoValue(name, "the item's title", part.link.element)
    return AutoValue(part.text, "the item's title", part.box.element)


def _url(
    inside: list[Box], title: _Part, shared: Counter[str], page: ParsedPage
) -> AutoValue | None:
    links = [] if title.link else [box for box in inside if box.tag == "a" and box.hrefs]
    repeats = Counter(link.hrefs[0] for link in links)

    def merit(link: Box) -> tuple[int, ...]:
        return shared[link.hrefs[0]] <= 2, repeats[link.hrefs[0]], link.images

    link = title.link or max(links, key=merit, default=None)
    if link and (url := absolute_url(link.element.attr("href") or "", page)):
        return AutoValue(url, "the item's link", link.element)
    is_relative = link and not page.base.startswith("http")
    return AutoValue(None, NO_BASE, link.element) if link and is_relative else None


def _price(item: Box, in_sentences: bool, page: ParsedPage, locale: str) -> AutoValue | None:
    if not item.prices:
        return None
    reader = PriceReader(page, locale)
    for row in (each for each in item.rows if each.prices):
        if found := price_under(row.element, reader, in_sentences=in_sentences):
            return AutoValue(found.price, "the item's price", found.element)
    return AutoValue(None, reader.problem) if reader.problem else None


def _pictures(inside: list[Box]) -> Iterator[tuple[str, dom.Element]]:
    """An item's pictures that are no icons, and then its backgrounds."""
    for box in inside if inside[0].images else ():
        if box.tag == "img":
            address, width = image_url(box.element), box.element.attr("width") or ""
            is_small = width.isdecimal() and len(width) < 3 and int(width) < 40
            described = f"{box.classes} {address.rpartition('/')[2][-12:]}".lower()
            if not (is_small or is_placeholder(address) or _ICON.search(described)):
                yield address, box.element
    for element in _select("[style*='url(' i], [data-bg]", inside[0]):
        found = _BACKGROUND.search(element.attr("style") or "")
        address = element.attr("data-bg") or (found[1] if found else "")
        if not is_placeholder(address) and not _ICON.search(address[-16:]):
            yield address, element


def _images(insides: list[list[Box]], page: ParsedPage) -> Iterator[AutoValue | None]:
    """Each item's first picture. One that most items have is a badge, or a stand-in."""
    sample = insides[:: len(insides) // _PICTURE_SAMPLE + 1]
    counts = Counter(e for inside in sample for e in {found[0] for found in _pictures(inside)})
    most = max(2, len(sample) // 2)
    for inside in insides:
        own = (each for each in _pictures(inside) if counts[each[0]] <= most)
        address, element = next(own, ("", None))
        # Shopify's themes leave the size for a script to fill in.
        url = absolute_url(address.replace("{width}", "800"), page) if address else None
        yield AutoValue(url, "the item's first picture", element) if url else None


def _written_dates(item: Box, title: Box, parts: list[_Part]) -> Iterator[tuple[dom.Element, str]]:
    """Texts that may be the item's date, likeliest first."""
    for each in _select("time[datetime]", item) if item.dates else ():
        yield each, each.attr("datetime") or ""
    for part in parts:
        box = part.box
        if title.holds(box):
            continue
        # The date may stand beside the title, with no element of its own.
        text = " ".join(tree.own_texts(box.element)) if box.holds(title) else part.text
        if len(text) < 80 and box.dates and (found := _DATE.search(text)):
            if moment := _MOMENT.search(text):
                yield box.element, moment[0]
            yield box.element, found[0]
        elif len(text) < 30 and _signs(box).date and _IN_WORDS.search(text):
            yield box.element, text


def _date(
    item: Box, title: Box, parts: list[_Part], page: ParsedPage, locale: str
) -> AutoValue | None:
    for element, text in islice(_written_dates(item, title, parts), 4):
        # Items often share a date, and reading one in words is slow.
        known = page.cache.setdefault(f"list dates in {locale}", {})
        if text not in known:
            known[text] = None
            with contextlib.suppress(ValueError):
                known[text] = converter(v1.Field(type=v1.FIELD_TYPE_DATETIME), locale)(text, page)
        if known[text]:
            return AutoValue(known[text], "the item's date", element)
    return None
