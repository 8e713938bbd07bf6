"""The schema.org items of a page, from its JSON-LD and its microdata, as JSON objects."""

import html
import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

import can_ada

from fyke.content import dom, loose_json
from fyke.content.images import image_url
from fyke.content.schema_org import References, TypeFamily, is_reference
from fyke.content.strings import machine_text
from fyke.content.visibility import visible_text

Item = dict[str, Any]

JSON_LD = 'script[type*="application/ld+json" i]'
MAX_PROPERTIES = 500_000

# A string is matched so that nothing in it is taken for a comment or a spare comma.
_JSON_FAULT = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+"?)|/\*.*?(?:\*/|\Z)'
    r"|//[^\n]*|<!--(?!\s*[{\[]).*?(?:-->|\Z)|<!--|-->|[;\ufeff]",
    re.DOTALL,
)
_CDATA_MARK = re.compile(r"(?://|/\*)?[ \t]{0,9}(?:<!\[CDATA\[|\]\]>)(?:[ \t]*\*/)?")
_SPARE_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[,}\]])', re.DOTALL)
_ESCAPE = re.compile(r'(\\(?:["\\/bfnrt]|u[\da-fA-F]{4}))|\\(.)', re.DOTALL)
_ESCAPED_QUOTES = re.compile(r"[^\"{]*+\{\s*&(?:quot|#0*34|#x0*22);")
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,32};)")
_TYPE_NAMES = re.compile(r"@type\W{1,12}(?:quot;\W*(?:quot;)?)?([\w:/.#]+)")
# What describes the site, and so is never mistaken for what the page is about.
_SITE_ITSELF = frozenset(("breadcrumblist", "organization", "website", "sitenavigationelement"))
_SITE_TYPES = _SITE_ITSELF.union(
    "listitem thing webpage person"
    " contactpoint postaladdress imageobject searchaction entrypoint place geocoordinates"
    " propertyvaluespecification openinghoursspecification aggregaterating".split()
)
# An item under these keys is as much the page's own as one at the top.
_TOP_KEYS = ("@graph", "mainEntity")
_URL_ATTRIBUTES = {"a": "href", "area": "href", "link": "href", "object": "data"}
_URL_ATTRIBUTES |= dict.fromkeys(("audio", "embed", "iframe", "source", "track", "video"), "src")
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime", "input": "value"}


def _short_name(type_name: str) -> str:
    """Product, for https://schema.org/Product or schema:Product."""
    return re.split("[/:#]", type_name.strip().rstrip("/"))[-1]


def _wanted(type_names: str) -> set[str]:
    return {_short_name(each).lower() for each in type_names.replace(",", " ").split()}


def _has_type(item: Item, wanted: Container[str]) -> bool:
    names = item.get("@type")
    return any(
        isinstance(each, str) and _short_name(each).lower() in wanted
        for each in (names if isinstance(names, list) else [names])
    )


def jsonld_items(node: dom.Node, type_names: str = "") -> list[Any]:
    """The items of these types and their subtypes, the page's own first; with no type, each block.

    Raises ValueError if a block is broken and another's item could be taken for its item.
    """
    wanted = _wanted(type_names)
    family = TypeFamily(wanted)
    own: list[Any] = []
    nested: list[Any] = []
    identified: list[Item] = []
    for script in [node] if node.matches("script") else node.select(JSON_LD):
        try:
            values = parse_jsonld(script.text)
        except ValueError as error:
            named = [_short_name(each) for each in _TYPE_NAMES.findall(script.text)]
            if wanted:
                lost = [each for each in named if not own and each.lower() in family]
            else:
                lost = [each for each in named if each.lower() not in _SITE_TYPES]
                lost = lost or [each for each in named[:1] if each.lower() not in _SITE_ITSELF]
            if lost:
                raise ValueError(f"the JSON-LD block of a {lost[0]} is not JSON: {error}") from None
            continue
        blocks = [each for value in values for each in (value if type(value) is list else [value])]
        if not wanted:
            own += blocks
        for item, is_own in _objects(blocks) if wanted else ():
            if "@id" in item:
                identified.append(item)
            if _has_type(item, family):
                (own if is_own else nested).append(item)
    for items in (own, nested) if wanted else ():
        items.sort(key=lambda each: not _has_type(each, wanted))
    if not any(map(is_reference, identified)):
        return own + nested
    references = References(identified)
    return [references.resolved(each) for each in own + nested if not references.defines(each)]


def _objects(blocks: list[Any]) -> Iterator[tuple[Item, bool]]:
    waiting = [(blocks, True)]
    while waiting:
        value: Any
        value, is_own = waiting.pop()
        if type(value) is dict:
            yield value, is_own
            waiting += [(each, is_own and key in _TOP_KEYS) for key, each in value.items()][::-1]
        elif type(value) is list:
            waiting += [(each, is_own) for each in reversed(value)]


def parse_jsonld(text: str) -> list[Any]:
    """The values of one block, as sites write them. Raises ValueError."""
    try:
        try:
            values = [loose_json.loads(text)]
        except ValueError:
            values = _mended_values(text)
        if type(values[0]) is str:
            # A template has written the block as a JSON string.
            values = [loose_json.loads(values[0])]
        return [_as_meant(value, 0) for value in values]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _mended_values(text: str) -> list[Any]:
    """Read past comments, wrappers, spare commas and wrong escapes, to each value in turn."""
    if _ESCAPED_QUOTES.match(text):
        text = html.unescape(text)
    mended = _JSON_FAULT.sub(r"\g<string>", _CDATA_MARK.sub("", text))
    mended = _SPARE_COMMA.sub(r"\1", mended)
    mended = _ESCAPE.sub(lambda found: found[1] or _escaped_anew(found[2]), mended)
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    while start := re.compile(r"[^\s,}\]]").search(mended, position):
        try:
            position = decoder.raw_decode(mended, start.start())[1]
        except ValueError:
            import pyjson5

            # Single quotes and bare keys.
            with suppress(pyjson5.Json5Exception):
                return [loose_json.loads(json.dumps(pyjson5.decode(text, maxdepth=200)))]
            raise
        values.append(loose_json.loads(mended[start.start() : position]))
    if not values:
        raise ValueError("it is empty")
    return values


def _escaped_anew(character: str) -> str:
    return character if character in "'&" else "\\\\" + character


def _as_meant(value: Any, depth: int) -> Any:
    """The value with HTML's entities read, and with its numbers marked as written for machines."""
    if type(value) is str:
        if "&" in value:
            return _ENTITY.sub(_unescaped, value)
        return machine_text(value) if "." in value and len(value) < 40 else value
    if depth > 200:
        raise RecursionError
    if type(value) is dict:
        if "@value" in value:
            return _as_meant(value["@value"], depth + 1)
        return {key: _as_meant(each, depth + 1) for key, each in value.items()}
    return [_as_meant(each, depth + 1) for each in value] if type(value) is list else value


def _unescaped(found: re.Match[str]) -> str:
    """Many templates escape a value twice."""
    text = html.unescape(f"&{found[1]}")
    # The library reads the start of an unknown name: &copyright; as ©right;.
    return f"&{found[1]}" if len(text) > 2 else text


def microdata_items(
    node: dom.Node, type_names: str = "", base: str = ""
) -> list[tuple[dom.Element, Item]]:
    """The items of these types at any depth, the page's own first; with no type, the outermost.

    Each comes with its element. Raises ValueError past MAX_PROPERTIES.
    """
    wanted = _wanted(type_names)
    scopes = node.select("[itemscope]")
    if isinstance(node, dom.Element) and node.matches("[itemscope]"):
        scopes.insert(0, node)
    if wanted:
        family = TypeFamily(wanted)
        scopes = [each for each in scopes if _has_type({"@type": _types_of(each)}, family)]
        scopes.sort(key=lambda each: not _has_type({"@type": _types_of(each)}, wanted))
        scopes.sort(key=lambda each: each.attr("itemprop") not in (None, *_TOP_KEYS))
    else:
        scopes = [each for each in scopes if each == node or each.attr("itemprop") is None]
    reader = _MicrodataReader(base)
    return [(scope, reader.item(scope, ())) for scope in scopes]


def _types_of(scope: dom.Element) -> list[str]:
    return [_short_name(each) for each in (scope.attr("itemtype") or "").split()]


class _MicrodataReader:
    """Reads items in JSON-LD's form: a property is one value, or a list if it is repeated."""

    def __init__(self, base: str) -> None:
        self._base = base
        self._left = MAX_PROPERTIES
        self._by_id: dict[str | None, dom.Element] | None = None

    def item(self, scope: dom.Element, around: tuple[dom.Element, ...]) -> Item:
        found: dict[str, list[Any]] = {"@type": list(_types_of(scope))}
        found["@id"] = [id_] if (id_ := scope.attr("itemid")) else []
        around = (*around, scope)
        for element in self._properties(scope):
            if element.attr("itemscope") is None:
                value: Any = self._value(element)
            elif element in around:
                continue
            else:
                value = self.item(element, around)
            for name in (element.attr("itemprop") or "").split():
                found.setdefault(_short_name(name), []).append(value)
        return {name: each if each[1:] else each[0] for name, each in found.items() if each}

    def _properties(self, scope: dom.Element) -> Iterator[dom.Element]:
        waiting = [*scope.children, *self._referred(scope)][::-1]
        seen = set()
        while waiting:
            element = waiting.pop()
            if not isinstance(element, dom.Element) or element in seen:
                continue
            seen.add(element)
            self._left -= 1
            if self._left < 0:
                raise ValueError(f"its microdata spans over {MAX_PROPERTIES:,} elements")
            if element.attr("itemprop"):
                yield element
            if element.attr("itemscope") is None and element.select_one("[itemprop]"):
                waiting += list(element.children)[::-1]

    def _referred(self, scope: dom.Element) -> list[dom.Element]:
        if not (ids := (scope.attr("itemref") or "").split()):
            return []
        if self._by_id is None:
            root = [scope, *scope.ancestors][-1]
            self._by_id = {each.attr("id"): each for each in root.select("[id]")[::-1]}
        return [self._by_id[each] for each in ids if each in self._by_id]

    def _value(self, element: dom.Element) -> str:
        written = element.attr("content")
        if written is None and element.tag in _VALUE_ATTRIBUTES:
            written = element.attr(_VALUE_ATTRIBUTES[element.tag])
        if written is not None:
            return machine_text(written.strip())
        if element.tag == "img":
            url = image_url(element)
        else:
            url = element.attr(_URL_ATTRIBUTES.get(element.tag, " ")) or ""
        # The standard would give the link of <a itemprop=name>, which no site means.
        if not url or (element.tag == "a" and element.attr("itemprop") in ("name", "headline")):
            return visible_text(element)
        with suppress(ValueError, TypeError):
            return str((can_ada.parse(self._base) + url).href)
        return url.strip()
