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
# Keys that shops and their analytics use, the surest first. Each pattern starts with a literal,
# which makes the search quick.
_CODE = r"""\\?["']([\w./-]{2,50})\\?["']"""
_SKU_PAIRS = [
    re.compile(rf"""{key}\\?["']?\s*:\s*(?:\[\s*)?{_CODE}(?:\s*,\s*{_CODE}\s*[,\]])?""")
    for key in "sku Sku SKU ecomm_prodid articleNumber productCode content_ids item_id".split()
]
_INNER_OBJECT = re.compile(r"(?<=:) ?\{[^{}]*\}")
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
    """The code that the page's scripts give under a telling key, if they give it just one."""
    source = "\n".join(script.text[:_MAX_SEARCHED] for script in tree.select(_SCRIPTS))
    for pattern in _SKU_PAIRS:
        pairs = [e for e in islice(pattern.finditer(source), 40) if re.search(r"\d", e[1])]
        if pairs:
            # The second group is the rest of a list.
            is_alone = len({each[1] for each in pairs}) == 1 and not any(e[2] for e in pairs)
            return pairs[0][1] if is_alone else ""
    return ""


def _objects_named(tree: dom.Document, name: str) -> Iterator[str]:
    escaped = json.dumps(name)[1:-1]
    # As the writers of JSON in JavaScript, Python, PHP and Go spell it.
    spellings = dict.fromkeys(
        (name, escaped, escaped.replace("/", "\\/"), name.replace("&", "\\u0026"))
    )
    for script in tree.select(_SCRIPTS):
        source = script.text
        for spelling in spellings:
            end = 0
            while (start := source.find(spelling, end)) >= 0:
                end = start + len(spelling)
                if source[end : end + 1] in "\"'\\" and _NAME_KEY.search(
                    source, max(0, start - 16), start
                ):
                    before = _INNER_OBJECT.sub("null", source[max(0, start - _REACH[0]) : start])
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
