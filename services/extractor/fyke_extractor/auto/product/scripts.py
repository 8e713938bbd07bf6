"""Values in the data that a page's scripts hold, found beside the product's name.

Such data runs to megabytes and is seldom plain JSON, so it is searched and not parsed.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from fyke_extractor.auto.product.heading import likeness, words_of
from fyke_extractor.auto.product.layout import ProductLayout

_SCRIPTS = "script:not([src], [type*='ld+json' i], [type*=template i], [type*=html i])"
# Data is JSON, JavaScript, or JSON within a string.
_QUOTE = r"""\\?["']"""
_NAME_KEY = rf"(?:name|title)(?:{_QUOTE})?\s*:\s*(?:\[\s*)?{_QUOTE}"
_ENDS_IN_NAME_KEY = re.compile(f"{_NAME_KEY}$", re.IGNORECASE)
_NAME = re.compile(rf"""{_NAME_KEY}([^"]{{4,200}}?){_QUOTE}""", re.IGNORECASE)
# The value may be wrapped: "price": {"value": 5}, or "sku": ["A-1"].
_PAIR = re.compile(
    rf"(?<!\w)(\w{{2,20}})(?:{_QUOTE})?\s*:\s*"
    rf"(?:\{{\s*{_QUOTE}(?:value|amount|current){_QUOTE}:\s*|\[(?=[^,\]]*\]))?"
    rf"""(?:{_QUOTE})?([\w.-]{{1,40}})\\?(?:["',}}\s\]]|$)"""
)
# Keys that shops and their analytics use, the surest first. Each pattern starts with a literal,
# which makes the search quick. Its last group is the rest of a list.
_CODE = rf"(?:{_QUOTE}([\w./-]{{2,50}}){_QUOTE}|(\d{{3,20}})\b)"
_SKU_PAIRS = [
    re.compile(rf"{key}(?:{_QUOTE})?\s*[:=]\s*(?:\[\s*)?{_CODE}(\s*,\s*{_CODE}\s*[,\]])?")
    for key in "sku Sku SKU ecomm_prodid articleNumber productCode productReference content_ids"
    " item_id".split()
]
_BRACE = re.compile("[{}]")
_VARIANTS = re.compile(rf"variants(?:{_QUOTE})?\s*:\s*\[")
_MAX_SEARCHED = 200_000
# In characters: how far an object is followed on each side, and how far its inner objects are.
_REACH, _INNER_REACH = 5000, 1200
_MAX_PLACES = 4


class ScriptData:
    """What a page's scripts say of the product with this name. Nothing is read until asked for."""

    def __init__(self, layout: ProductLayout, name: str) -> None:
        self._layout, self._name = layout, name

    @cached_property
    def _sources(self) -> list[str]:
        scripts = [each.text for each in self._layout.tree.select(_SCRIPTS)]
        # PrestaShop and many themes keep the same data in an attribute.
        holders = self._layout.marked("[data-product^='{']")[:_MAX_PLACES]
        return scripts + [each.attr("data-product") or "" for each in holders]

    @cached_property
    def values(self) -> dict[str, str]:
        """The first plain value of each key, which is in lower case and has no underscores."""
        values: dict[str, str] = {}
        for source, position in islice(self._places_of_name(), _MAX_PLACES):
            own, rest = _object_at(source, position)
            inner = rest[:_INNER_REACH]
            if variants := _VARIANTS.search(rest):
                inner += rest[variants.end() :][:_INNER_REACH]
            # An inner object's id or stock may be a brand's, or one size's.
            inherited = {k: v for k, v in _pairs(inner).items() if k.endswith(("price", "sku"))}
            values = inherited | _pairs(own) | values
        return values

    def only_sku(self) -> str:
        """The code that the scripts give under a telling key, if they give it just one."""
        source = "\n".join(each[:_MAX_SEARCHED] for each in self._sources)
        for pattern in _SKU_PAIRS:
            found = islice(pattern.finditer(source), 40)
            pairs = [each for each in found if re.search(r"\d", each[1] or each[2])]
            if pairs:
                code, *others = {each[1] or each[2] for each in pairs}
                is_alone = not others and not any(each[3] for each in pairs)
                return code if is_alone and not self._names_another(pairs[0]) else ""
        return ""

    def _names_another(self, pair: re.Match[str]) -> bool:
        names = _NAME.findall(_object_at(pair.string, pair.start())[0])
        own = words_of(self._name)
        # A name with escapes cannot be compared.
        return bool(names) and all(
            "\\" not in each and likeness(words_of(each), [own]) <= 0.5 for each in names
        )

    def _places_of_name(self) -> Iterator[tuple[str, int]]:
        name = self._name
        escaped = json.dumps(name)[1:-1]
        # As the writers of JSON in JavaScript, Python, PHP and Go spell it, and as analytics may.
        spellings = dict.fromkeys(
            (name, escaped, escaped.replace("/", "\\/"), name.replace("&", "\\u0026"), name.upper())
        )
        for source in self._sources if len(name) > 3 else ():
            for spelling in spellings:
                end = 0
                while (start := source.find(spelling, end)) >= 0:
                    end = start + len(spelling)
                    # A first variant may be all that bears the name: "Lamp - Red".
                    is_whole = source[end : end + 1] in "\"'\\" or (
                        source.startswith(" - ", end)
                        and _VARIANTS.search(source, max(0, start - 100), start)
                    )
                    if is_whole and _ENDS_IN_NAME_KEY.search(source, max(0, start - 16), start):
                        yield source, start


def _pairs(text: str) -> dict[str, str]:
    pairs = (each for each in reversed(_PAIR.findall(text)) if each[1] not in ("null", "undefined"))
    return {key.lower().replace("_", ""): value for key, value in pairs}


def _object_at(source: str, position: int) -> tuple[str, str]:
    """The object around a position, less its inner objects; and all of it from that position on."""
    before = _outer_level(source[max(0, position - _REACH) : position][::-1], "}")[0]
    after, size = _outer_level(source[position : position + _REACH], "{")
    return before[::-1] + after, source[position : position + size]


def _outer_level(text: str, opening: str) -> tuple[str, int]:
    """The text outside inner braces, up to the brace that ends it, and where that is."""
    kept, depth, start = [], 0, 0
    for brace in _BRACE.finditer(text):
        if not depth:
            kept.append(text[start : brace.start()])
        depth += 1 if brace[0] == opening else -1
        start = brace.end()
        if depth < 0:
            return ";".join(kept), start
    return ";".join([*kept, "" if depth else text[start:]]), len(text)
