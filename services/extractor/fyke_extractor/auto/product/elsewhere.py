"""Tells the parts of a page that are menus, or that offer other products."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from fyke.content import dom
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.structure.prices.texts import LINK
from fyke_extractor.structure.prices.written import SYMBOL, amount_spans

_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|webp|gif|avif)(?:$|\?)", re.IGNORECASE)
_MAX_LONE_CARD_TEXTS = 5
_MAX_SECTIONS, _MAX_TITLE = 25, 70
_MAX_CARD_TEXT, _MAX_PLAIN_CARD_TEXTS = 500, 12


def is_aside(element: dom.Element, names: str) -> bool:
    """`names` are the words of the element's classes and ids."""
    if (tag := element.tag) == "nav":
        return True
    if tag == "footer":
        # An article's own footer may hold its price.
        return getattr(element.parent, "tag", "") not in ("article", "section", "form")
    is_named_so, is_named_as_links = _names_an_aside(names)
    if is_named_so or (is_named_as_links and element.select_one(LINK) is not None):
        return True
    return _is_card(element)


def is_a_relative(element: dom.Element, name: list[str]) -> bool:
    """Whether the element is the lone card of a product whose name starts as this one's does."""
    # The card may have a title, such as "See the newer model".
    for text in islice(element.stripped_strings, 2):
        words = text[:200].lower().split()
        if len(words) > 2 and words[:1] == name[:1] and not set(words) <= set(name):
            link = element.select_one(LINK)
            texts = list(islice(element.stripped_strings, _MAX_LONE_CARD_TEXTS + 1))
            is_linked = link is not None and next(iter(link.stripped_strings), "") == text
            return is_linked and _has_price(texts) and len(texts) <= _MAX_LONE_CARD_TEXTS
    return False


def titled_as_others(body: dom.Node, around: set[dom.Node]) -> Iterator[dom.Element]:
    """The boxes under headings such as "Accessories". Those in `around` hold the product."""
    for title in body.select("h2, h3, h4")[:_MAX_SECTIONS]:
        text = next(iter(title.stripped_strings), "")
        if len(text) > _MAX_TITLE or not _titles_others(text):
            continue
        # A name may have such a word, and is then a link, or the product's own.
        if title in around or title.closest(LINK) or title.select_one(LINK):
            continue
        # Right under the product's heading, it names the product's own category.
        above = next((e for e in title.previous_siblings if type(e) is dom.Element), None)
        if above is not None and above.tag == "h1":
            continue
        for box in (title, *islice(title.ancestors, 2)):
            after = next((e for e in box.next_siblings if type(e) is dom.Element), None)
            if box in around or next(iter(box.stripped_strings), "") != text:
                break
            if after is not None and after not in around:
                yield after
                # A small box that starts with the title is all of a piece.
                whole = box.parent
                if type(whole) is dom.Element and whole not in around:
                    texts = list(islice(whole.stripped_strings, _MAX_PLAIN_CARD_TEXTS))
                    if texts[0] == text and len(texts) < _MAX_PLAIN_CARD_TEXTS:
                        yield whole
                break


# A shop's pages have the same titles.
@lru_cache(maxsize=512)
def _titles_others(text: str) -> bool:
    return bool(vocabulary.OTHER_OFFERS.search(text.lower()))


@lru_cache(maxsize=512)
def _names_an_aside(names: str) -> tuple[bool, bool]:
    return bool(vocabulary.ELSEWHERE_NAME.search(names)), bool(vocabulary.LINKS_NAME.search(names))


def kind_of(element: dom.Element) -> tuple[str, list[str]]:
    """What the items of one list have in common."""
    return element.tag, (element.attr("class") or "").split()[:1]


def _is_card(element: dom.Element) -> bool:
    """Whether the element leads to another thing's page, among others like it."""
    if (element.tag != "a" and element.select_one("a") is None) or not (look := _look(element)):
        return False
    if look == "picture" and _is_lone_card(element):
        return True
    for siblings in (element.next_siblings, element.previous_siblings):
        other = next((each for each in siblings if type(each) is dom.Element), None)
        if other is not None and kind_of(other) == kind_of(element) and _look(other) == look:
            return sum(map(len, islice(element.stripped_strings, 200))) < _MAX_CARD_TEXT
    return False


def _is_lone_card(element: dom.Element) -> bool:
    """Whether a picture and a name lead to one page, and a price follows them."""
    texts = list(islice(element.stripped_strings, _MAX_LONE_CARD_TEXTS + 1))
    if not 1 < len(texts) <= _MAX_LONE_CARD_TEXTS or len(texts[0].split()) < 3:
        return False
    links = element.select(LINK)
    is_named = any(next(iter(each.stripped_strings), "") == texts[0] for each in links)
    return is_named and _has_price(texts) and len({each.attr("href") for each in links}) == 1


def _has_price(texts: list[str]) -> bool:
    return any(len(each) < 20 and (amount_spans(each) or each.endswith(",-")) for each in texts)


def _look(element: dom.Element) -> str:
    """What makes the element a card, if anything: a linked picture, or a link and a price."""
    picture = element.select_one(f"{LINK} img")
    link = picture and picture.closest(LINK)
    if link is not None and not _PICTURE_FILE.search(link.attr("href") or ""):
        return "picture"
    texts = list(islice(element.stripped_strings, _MAX_PLAIN_CARD_TEXTS))
    if not 1 < len(texts) < _MAX_PLAIN_CARD_TEXTS or not any(map(SYMBOL.search, texts)):
        return ""
    # The link is the thing's name, and so comes before the price.
    link = element if element.matches(LINK) else element.select_one(LINK)
    name = "" if link is None else next(iter(link.stripped_strings), "")
    return "price" if name in texts[:2] and not any(map(SYMBOL.search, texts[:1])) else ""
