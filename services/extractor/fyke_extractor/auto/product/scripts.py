"""Values in the data that a page's scripts hold, found beside the product's name.

Such data runs to megabytes and is seldom plain JSON, so it is searched and not parsed.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice

from fyke.content import dom

_SCRIPTS = "script:not([src], [type*='ld+json' i], [type*=template i], [type*=html i])"
_NAME_KEY = re.compile(r"""(?:name|title)\\?["']?\s*:\s*\\?["']$""", re.IGNORECASE)
_PAIR = re.compile(
    r"""(?<!\w)(\w{2,20})\\?["']?\s*:\s*(?:\{\s*\\?"(?:value|amount|current)\\?":\s*)?\\?["']?([\w.-]{1,40})\\?["',}\s]"""
)
# Each starts with a literal, which makes the search quick.
_SKU_PAIRS = [
    re.compile(key + r"""\\?["']?\s*:\s*\\?["']([\w./-]*\d[\w./-]*)\\?["']""")
    for key in ("sku", "productSku", "ecomm_prodid")
]
_MAX_SEARCHED = 200_000
# Characters on each side of the name.
_REACH = 300, 1200
_MAX_PLACES = 3


def script_values(tree: dom.Document, name: str) -> dict[str, str]:
    """The first plain value of each key, in lower case, of the objects that have this name."""
    values: dict[str, str] = {}
    for number, around in enumerate(_objects_named(tree, name) if len(name) > 3 else ()):
        for key, value in _PAIR.findall(around):
            if value not in ("null", "undefined"):
                values.setdefault(key.lower().replace("_", ""), value)
        if number == _MAX_PLACES:
            break
    return values


def only_sku(tree: dom.Document) -> str:
    """The SKU in the page's scripts, if they have just one."""
    found: set[str] = set()
    for script in tree.select(_SCRIPTS):
        source = script.text[:_MAX_SEARCHED]
        for pattern in _SKU_PAIRS:
            found.update(each[1] for each in islice(pattern.finditer(source), 20))
        if len(found) > 1:
            return ""
    return next(iter(found), "")


def _objects_named(tree: dom.Document, name: str) -> Iterator[str]:
    spellings = dict.fromkeys((name, json.dumps(name)[1:-1]))
    for script in tree.select(_SCRIPTS):
        source = script.text
        for spelling in spellings:
            end = 0
            while (start := source.find(spelling, end)) >= 0:
                end = start + len(spelling)
                if source[end : end + 1] in "\"'\\" and _NAME_KEY.search(
                    source, max(0, start - 16), start
                ):
                    before = source[max(0, start - _REACH[0]) : start]
                    yield before[max(before.rfind("{"), before.rfind("}")) + 1 :] + _rest_of_object(
                        source[end : end + _REACH[1]]
                    )


def _rest_of_object(source: str) -> str:
    depth = 1
    for brace in re.finditer("[{}]", source):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return source[: brace.end()]
    return source
