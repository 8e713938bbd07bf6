"""How far a class, an id or a tag can be trusted to mean something, and so to last."""

import functools
import re

from fyke.content.dom import Element
from fyke_extractor.structure.weights import COST

# Tags that say what an element is for, even where its class varies.
TELLING_TAGS = {"a", "img", "time", "td", "h1", "h2", "h3", "h4", "h5", "h6"}

IDENTIFIER = re.compile(r"-?[^\W\d][\w-]*")
# Words in the class of a price that no longer holds.
FORMER_PRICE_WORDS = (
    "old was strike strikethrough striked struck through crossed compare rrp msrp uvp barre before"
    " previous former oldprice priceold wasprice listprice tachado anterior antes ancien"
)
# Names of the parts of a page that are about other records, or none.
SIDE_PART = re.compile(
    r"comment|related|crumb|footer|sidebar|widget|\btoc\b|menu|share|popular|recent", re.IGNORECASE
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_STATE = re.compile(
    r"(.*[-_])?(active|selected|current|cur|on|open|odd|even|first|last|alt|hover|focus|hidden"
    r"|visible|disabled|loaded|lazy|lazyload(ed)?)|(is|has|no)-.*",
    re.IGNORECASE,
)
_LAYOUT = re.compile(
    r"(col|cols|span|grid|flex|gap|[mp][trblxyse]?|[whd]|min|max|text|font|fw|fs|bg|border|rounded"
    r"|shadow|align|justify|items|self|float|pull|order|leading|tracking|space|overflow|position"
    r"|line-clamp|object|u|ng|js|fa)-.*|row|col|grid|flex|block|inline|inline-block|relative"
    r"|absolute|container|wrap|wrapper|inner|clear|clearfix|cf|left|right|center|f[lr]|bold|small"
    r"|large|truncate|ellipsis|nowrap|border|rounded|shadow|uppercase|group|btn|gray|grey|red|blue"
)
_TOOL_PREFIX = re.compile(r"(css|sc|jsx|jss|svelte|emotion|astro|makeStyles)-?[\w-]*\d|(css|sc)-")
_HASHED_ENDING = re.compile(r"([A-Za-z][\w-]{2,}?[a-z])(?:_{1,3}|-{1,2})([\w-]{5,8})")
_TAG_SORTS = {
    **dict.fromkeys(("h1", "title", "main"), "unique"),
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6", "time", "article", "address"), "heading"),
    **dict.fromkeys(
        ("img", "pre", "blockquote", "figcaption", "cite", "dt", "dd", "li"), "content"
    ),
    **dict.fromkeys(("div", "span", "font", "center", "tbody", "body", "html"), "generic"),
}


@functools.lru_cache(maxsize=8192)
def words(name: str) -> frozenset[str]:
    """The words of a name in any spelling, without a plural's s."""
    return frozenset(word.lower().removesuffix("s") for word in _WORDS.findall(name)) - {""}


def tag_cost(tag: str) -> float:
    return COST["tag: " + _TAG_SORTS.get(tag, "custom" if "-" in tag else "other")]


def _is_noise(piece: str) -> bool:
    if len(piece) < 4 or not piece.isascii() or piece.isdigit():
        return False
    return bool(
        re.search(r"\d[A-Za-z].*\d|[A-Za-z]\d+[A-Za-z]|^\d+[A-Za-z]{3}", piece)
        or len(re.findall(r"[a-z][A-Z]", piece)) * 4 > len(piece)
        or re.search(r"[a-z][A-Z]{2,}[a-z]|[b-df-hj-np-tv-xz]{6}", piece)
    )


def _is_hash(name: str) -> bool:
    """Whether it is a few letters in mixed case that make no words, as ejuofT and HlZ_Tf are."""
    parts = _WORDS.findall(name)
    is_mixed = 5 <= len(name) <= 7 and not (name.islower() or name.isupper())
    return is_mixed and len(parts) > 1 and (len(parts) > 2 or min(map(len, parts)) == 1)


@functools.lru_cache(maxsize=8192)
def sort_of_name(name: str) -> str:
    """generated, state, layout, numbered, "with a digit" or meaningful."""
    if (
        _TOOL_PREFIX.match(name)
        or _is_hash(name.rpartition("__")[2])
        or any(map(_is_noise, re.split(r"[-_]+", name)))
    ):
        return "generated"
    # In price-current, the word says which price it is.
    if _STATE.fullmatch(name) and not words(name) >= {"price", "current"}:
        return "state"
    if _LAYOUT.fullmatch(name) or not IDENTIFIER.fullmatch(name):
        return "layout"
    if re.search(r"\d{3}", name):
        return "generated"
    if re.search(r"\d", name):
        return "numbered" if re.search(r"[-_]\d+$", name) else "with a digit"
    return "meaningful"


def is_meaningful(name: str) -> bool:
    return sort_of_name(name) in ("meaningful", "with a digit")


def name_cost(name: str) -> float:
    sort = sort_of_name(name)
    cost = COST[f"name: {sort}"]
    if sort != "meaningful":
        return cost
    return cost + COST["name: per letter"] * len(name) + COST["name: very short"] * (len(name) < 3)


def lasting_stem(name: str) -> str | None:
    """Price_amount, of a name such as Price_amount__x7Kq2 that ends in a build's hash."""
    found = _HASHED_ENDING.fullmatch(name)
    if found and sort_of_name(name) == "generated" and is_meaningful(found[1]):
        return found[1]
    return None


def kinds(element: Element) -> frozenset[str]:
    """The classes that say what an element is, rather than which one or in what state."""
    return _kinds(element.attr("class") or "")


def good_kinds(element: Element) -> frozenset[str]:
    return _good_kinds(element.attr("class") or "")


@functools.lru_cache(maxsize=8192)
def _good_kinds(classes: str) -> frozenset[str]:
    return _kinds(" ".join(filter(is_meaningful, classes.split())))


@functools.lru_cache(maxsize=8192)
def _kinds(classes: str) -> frozenset[str]:
    names = classes.split()
    return frozenset(name.rstrip("0123456789") for name in names if sort_of_name(name) != "state")


def akin(one: Element, other: Element) -> bool:
    """The same tag, and no classes that say they differ."""
    if one.tag != other.tag:
        return False
    ours, theirs = kinds(one), kinds(other)
    return not ours or not theirs or not ours.isdisjoint(theirs)


def alike(one: Element, other: Element) -> bool:
    """The same tag, and a class in common or none at all."""
    return akin(one, other) and bool(kinds(one)) == bool(kinds(other))
