"""The jpath step: RFC 9535, and the looser spellings that people write."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from fyke.content import dom, loose_json
from fyke.content.strings import NodeText
from fyke.steps.page import NeedsIsolation, ParsedPage
from fyke.steps.syntax import UNBOUNDED, Arguments, Peek, Step, StepFailure
from fyke.steps.values import MARKUP, Inner, Labelled, checked_json, content_of

Query = Callable[[Any], list[Any]]

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_LOOSE_NAME = re.compile(rf"{_QUOTED}|(\.\.?)(@[\w:-]+|[^\W\d]\w*(?:[:-]\w+)+)")
# Names, wildcards and indexes are most of what jobs use, and need no library.
_PLAIN_SEGMENT = re.compile(
    r"(\.\.)?(?:(?:(?<=\.\.)|\.)([A-Za-z_]\w*|\*)|\[(?:(\*)|(0|-?[1-9]\d{0,8})|'([\w @:.-]*)')\])",
    re.ASCII,
)
_LISTS_ELEMENTS = re.compile(r"(?:\*|\*\s*\]|\[\s*\?.*\]|:[-\d\s]*\])$", re.DOTALL)
# What may be left to run without a way to stop it: a few seconds' worth.
SAFE_VISITS = 2_000_000


def jpath(arguments: Arguments) -> Step:
    written = arguments.rest("a path")
    start = "" if written[0] == "$" else "$" if written[0] in ".[" else "$."
    path = _LOOSE_NAME.sub(_bracketed, start + written)
    query = None if arguments.inverse else _plain_query(path)
    query = query or _library_query(path, arguments, len(start))
    bare = re.sub(_QUOTED, "", path)
    has_pattern = bool(re.search(r"(?:match|search)\(", bare))
    costly = has_pattern or bare.count("..") > 1 or bare.count("$") > 1 or bare.count(",") > 4

    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        results = []
        for value in page.in_time(values):
            try:
                document = _document(value)
            except ValueError as error:
                page.note = f"not JSON: {error}"
                continue
            if costly and page.shares_process and (has_pattern or _may_run_away(bare, document)):
                raise NeedsIsolation
            results += query(document)
        return results

    return Step(
        run,
        peek=None if arguments.inverse else _peek_at_names(path),
        gives_blanks=True,
        reads_data=True,
        spreads=arguments.inverse or not _LISTS_ELEMENTS.search(bare),
        degree=UNBOUNDED if costly else 1,
    )


def _may_run_away(bare_path: str, document: Any) -> bool:
    """Whether a path, less its quoted text, could visit too many of this document's values."""
    level, size, depth = [document], 1, 0
    while level and size <= SAFE_VISITS:
        level = _children(level, None)
        size, depth = size + len(level), depth + 1
    # A value is reached again from each of its ancestors by a further `..`, from each value by a
    # `$` in a filter, and by each choice in a list of names.
    descents, roots, commas = map(bare_path.count, ("..", "$", ","))
    return bool(size**roots * depth ** max(descents - 1, 0) * 2**commas > SAFE_VISITS)


def _bracketed(found: re.Match[str]) -> str:
    return f"{'..' if found[1] == '..' else ''}['{found[2]}']" if found[2] else found[0]


def _document(value: Any) -> Any:
    if isinstance(value, ParsedPage):
        return value.json
    script = value.node if isinstance(value, NodeText | Inner) else value
    if isinstance(script, dom.Element) and script.tag == "script":
        from fyke.content import structured

        if script.matches(structured.JSON_LD) and getattr(value, "is_whole", True):
            return structured.parse_jsonld(script.text)[0]
    if isinstance(value, (str, Labelled, *MARKUP)):
        return loose_json.loads(str(content_of(value)))
    return value


def _peek_at_names(path: str) -> Peek | None:
    if not re.fullmatch(r"\$(?:\.[A-Za-z_]\w*)+", path, re.ASCII):
        return None
    names = path.split(".")[1:]

    def peek(value: Any, _: ParsedPage) -> Any:
        for name in names:
            if type(value) is not dict:
                return None
            value = value.get(name)
        if type(value) is str:
            return value if value.strip() else None
        return None if type(value) in (dict, list) else value

    return peek


def _plain_query(path: str) -> Query | None:
    segments: list[tuple[bool, str | int | None]] = []
    position = 1
    while position < len(path):
        if not (found := _PLAIN_SEGMENT.match(path, position)):
            return None
        deep, name, star, index, quoted = found.groups()
        key = None if "*" in (name, star) else int(index) if index else name or quoted
        segments.append((bool(deep), key))
        position = found.end()

    def query(document: Any) -> list[Any]:
        values = [document]
        for deep, key in segments:
            values = _children(list(_containers(values)) if deep else values, key)
        return values

    return query


def _children(values: list[Any], key: str | int | None) -> list[Any]:
    if isinstance(key, str):
        return [value[key] for value in values if type(value) is dict and key in value]
    if key is not None:
        return [
            each[key] for each in values if type(each) is list and -len(each) <= key < len(each)
        ]
    return [
        child
        for value in values
        if type(value) in (dict, list)
        for child in (value.values() if type(value) is dict else value)
    ]


def _containers(values: list[Any]) -> Iterator[Any]:
    waiting = values[::-1]
    while waiting:
        value = waiting.pop()
        if type(value) in (dict, list):
            yield value
            waiting += reversed(value.values() if type(value) is dict else value)


def _library_query(path: str, arguments: Arguments, added: int) -> Query:
    import jsonpath_rfc9535 as library

    try:
        compiled = library.compile(path)
    except library.JSONPathError as error:
        offset = max(0, error.token.index - added) if error.token else 0
        raise arguments.error(f"bad JSONPath: {error.args[0]}", offset) from None
    except (ValueError, OverflowError, LookupError) as error:
        raise arguments.error(f"bad JSONPath: {error}") from None

    def query(document: Any) -> list[Any]:
        try:
            found = compiled.find(document)
        except library.JSONPathError as error:
            raise StepFailure(str(error.args[0])) from None
        if arguments.inverse:
            return _without(document, {node.location for node in found})
        return list(found.values())

    return query


def _without(document: Any, locations: set[tuple[Any, ...]]) -> list[Any]:
    if () in locations:
        return []
    document = checked_json(document)
    # Later and deeper places go first, so that the others stay where they are.
    for *parents, last in sorted(locations, reverse=True):
        holder = document
        for key in parents:
            holder = holder[key]
        del holder[last]
    return [document]
