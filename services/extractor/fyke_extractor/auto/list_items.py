"""The fields of a list's items. Each is read from the part that plays that role in most items."""

import contextlib
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fyke import v1
from fyke.content import dom
from fyke.content.images import image_url
from fyke.content.visibility import is_struck, visible_text
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.results import AutoItem, AutoValue
from fyke_extractor.structure import tree
from fyke_extractor.structure.naming import names_former_price
from fyke_extractor.structure.outline import HIDDEN, Box
from fyke_extractor.types.conversion import converter
from fyke_extractor.types.markup import with_cents
from fyke_extractor.types.prices import find_prices, read_price

# Items that decide which part is which.
_SAMPLE = 40
_MOST_WORDS_BESIDE = 3
_TITLE_NAME = re.compile(r"title|name|headline|heading", re.I)
_SIDE_NAME = re.compile(
    r"brand|vendor|author|byline|categor|eyebrow|kicker|badge|rating|review|sub-?title|price|tag"
    r"|date|meta|swatch|colou?r|sr-only|hidden|credit|caption|button|btn",
    re.I,
)
_TEXT_NAME = re.compile(r"desc|summary|excerpt|teaser|dek|abstract|snippet|intro|text", re.I)
_NOT_THE_PRICE = re.compile(
    r"\b(?:save|saving|off|was|rrp|msrp|list:|shipping|delivery|orders?|month|mo|compared?)\b", re.I
)
# How a date may be written among other words.
DATE_FORMS = (
    r"\d{4}[-\/.年]\d\d?[-\/.月]\d\d?日?",
    r"\d\d?[\/.]\d\d?[\/.]\d{4}",
    r"\d\d?\.? [^\W\d]{3,10}\.?,? \d{4}",
    r"[^\W\d]{3,10}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}",
    r"\d+ [a-z]{3,7} ago",
)
_DATE = re.compile("|".join(DATE_FORMS))
_ICON = re.compile(r"icon|logo|badge|avatar|sprite|star|rating|flag|swatch|\.svg", re.I)

# An element, its text, and the amount in that.
_Amount = tuple[dom.Element, str, str]


class _Part(NamedTuple):
    """An element of an item that has text. Parts with one key play one role in all the items."""

    box: Box
    key: tuple[object, ...]
    text: str
    # The link that it is in or holds alone, and whether it is in a heading.
    link: Box | None
    in_heading: bool


def items_of(boxes: Sequence[Box], page: ParsedPage, locale: str) -> list[AutoItem]:
    """A record for each box. One that repeats another, or has no title, is left out."""
    insides = list(map(_inside, page.in_time(boxes)))
    parts = [list(_parts(inside)) for inside in page.in_time(insides)]
    sample = parts[:: len(parts) // _SAMPLE + 1]
    shared = Counter(href for box in boxes for href in box.hrefs)
    title_ranks, text_ranks = _ranks(sample, _as_title), _ranks(sample, _as_text)
    repeats = Counter(text for own in parts for text in {part.text for part in own})
    # A few headlines may mention money. Only in a list of offers is a price part of a sentence.
    are_offers = 2 * sum(bool(box.prices) for box in boxes) > len(boxes)

    def title_rank(part: _Part) -> float:
        # A badge such as "New" may stand in the title's place.
        is_badge = repeats[part.text] > 2 + len(boxes) * len(part.text) / 400
        return title_ranks[part.key] - 6 * is_badge

    items: dict[tuple[Any, ...], AutoItem] = {}
    for box, inside, own in zip(page.in_time(boxes), insides, parts, strict=True):
        title = max(own, key=title_rank, default=None)
        if title is None:
            continue
        apart = [p for p in own if not p.box.holds(title.box) and not title.box.holds(p.box)]
        texts = (part for part in apart if text_ranks[part.key] > 0 and part.text != title.text)
        text = max(texts, key=lambda part: text_ranks[part.key], default=None)
        found = {
            "title": _title(title),
            "url": _url(inside, title, shared, page),
            "price": _price(inside, are_offers, page, locale),
            "image": _image(inside, page),
            "date": _date(box, apart, page, locale),
            "text": text and AutoValue(text.text, "the item's summary", text.box.element),
        }
        values = {name: value for name, value in found.items() if value}
        identity = (*(str(each.value) for each in values.values()), "url" in values or box)
        items.setdefault(identity, AutoItem(values, box.element))
    linked = [item for item in items.values() if "url" in item.values]
    # Among items that link to their pages, one that does not is an advert or a heading.
    return linked if len(linked) >= 0.8 * len(items) else list(items.values())


def _inside(box: Box) -> list[Box]:
    """The box and those in it that are shown, in page order."""
    found, waiting, hidden = [], [box], HIDDEN & ~box.regions
    while waiting:
        each = waiting.pop()
        if not each.regions & hidden:
            found.append(each)
            waiting += each.children[::-1]
    return found


def _link_around(box: Box | None) -> Box | None:
    while box and not (box.tag == "a" and box.hrefs):
        box = box.parent
    return box


def _parts(inside: list[Box]) -> Iterator[_Part]:
    seen: dict[tuple[object, ...], int] = {}
    heading = None
    for box in inside:
        if not box.characters:
            continue
        is_heading = box.headings == 1 and box.tag[0] == "h" and len(box.tag) == 2
        heading = box if is_heading else heading if heading and heading.holds(box) else None
        if box.has_own_text or is_heading or box.tag == "a":
            names = () if box is inside[0] else _role_names(box.element.attr("class"))
            role = (box.tag, names, box.parent and box.parent.tag)
            seen[role] = place = seen.get(role, 0) + 1
            link = _link_around(box)
            if not link and len(box.hrefs) == 1:
                link = next((each for each in _inside(box) if each.tag == "a" and each.hrefs), None)
            yield _Part(box, (*role, place), visible_text(box.element), link, bool(heading))


@functools.lru_cache(maxsize=8192)
def _role_names(classes: str | None) -> tuple[str, ...]:
    return tuple(re.sub(r"\d+", "", classes or "").split()[:2])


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


def _signs(box: Box) -> _NameSigns:
    attr = box.element.attr
    return _signs_of(attr("class"), attr("itemprop"), attr("data-testid"))


@functools.lru_cache(maxsize=8192)
def _signs_of(*names: str | None) -> _NameSigns:
    text = " ".join(filter(None, names))
    return _NameSigns(*(bool(each.search(text)) for each in (_TITLE_NAME, _TEXT_NAME, _SIDE_NAME)))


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
    return AutoValue(part.text, "the item's title", part.box.element)


def _url(
    inside: list[Box], title: _Part, shared: Counter[str], page: ParsedPage
) -> AutoValue | None:
    links = [] if title.link else [box for box in inside if box.tag == "a" and box.hrefs]
    repeats = Counter(link.hrefs[0] for link in links)

    def merit(link: Box) -> tuple[int, ...]:
        return shared[link.hrefs[0]] <= 2, repeats[link.hrefs[0]], link.images

    link = title.link or max(links, key=merit, default=None)
    url = link and absolute_url(link.element.attr("href") or "", page)
    return AutoValue(url, "the item's link", link.element) if link and url else None


def _price(
    inside: list[Box], in_sentences: bool, page: ParsedPage, locale: str
) -> AutoValue | None:
    """The first amount that no class calls old. One that a class calls a price comes first.

    If it has two readings, only another copy of it can settle them.
    """
    failure, digits = None, ""

    def rank(found: _Amount) -> tuple[bool, bool]:
        line = tree.lineage(found[0], inside[0].element) or [found[0]]
        names = [each.attr("class") or "" for each in line]
        return names_former_price(names[0]), "price" not in " ".join(names).lower()

    for element, text, amount in sorted(_amounts(inside, in_sentences), key=rank):
        if failure and re.sub(r"\D", "", amount) != digits:
            continue
        has_other_numbers = re.search(r"\d", text.replace(amount, "", 1))
        node = element if has_other_numbers else with_cents(element)
        try:
            price = read_price(amount if has_other_numbers else node, page, locale)
        except ValueError as error:
            failure, digits = AutoValue(None, f"{amount!r} {error}"), re.sub(r"\D", "", amount)
        else:
            return AutoValue(price, "the item's price", node)
    return failure


def _amounts(inside: list[Box], in_sentences: bool) -> Iterator[_Amount]:
    """Each amount that is not struck out, a saving or another cost, with its element and text."""
    item = inside[0]
    for box in inside if item.prices else ():
        if not box.prices or box.prices <= sum(child.prices for child in box.children):
            continue
        text = visible_text(box.element)
        # A currency's sign may have an element of its own, beside the number.
        while not (spans := find_prices(text)) and len(text) < 5 and box.parent and box is not item:
            box = box.parent
            text = visible_text(box.element)
        if spans and not any(map(is_struck, tree.lineage(box.element, item.element.parent))):
            start, end = spans[0]
            is_alone = len(text[:start].split()) + len(text[end:].split()) <= _MOST_WORDS_BESIDE
            if (is_alone or in_sentences) and not _NOT_THE_PRICE.search(text[: end + 8]):
                yield box.element, text, text[start:end]


def _image(inside: list[Box], page: ParsedPage) -> AutoValue | None:
    for image in (box.element for box in inside if box.tag == "img"):
        address, width = image_url(image), image.attr("width") or ""
        is_small = width.isdecimal() and len(width) < 3 and int(width) < 40
        described = f"{image.attr('class')} {address.rpartition('/')[2][-12:]}"
        if address and not is_small and not _ICON.search(described):
            return AutoValue(absolute_url(address, page), "the item's first picture", image)
    return None


def _date(item: Box, parts: list[_Part], page: ParsedPage, locale: str) -> AutoValue | None:
    if not item.dates:
        return None
    convert = converter(v1.Field(type=v1.FIELD_TYPE_DATETIME), locale)
    written = [
        (each, each.attr("datetime") or "") for each in item.element.select("time[datetime]")
    ]
    written += [
        (part.box.element, found[0])
        for part in parts
        if len(part.text) < 80 and (found := _DATE.search(part.text))
    ]
    for element, text in written[:3]:
        with contextlib.suppress(ValueError):
            return AutoValue(convert(text, page), "the item's date", element)
    return None
