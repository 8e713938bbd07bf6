"""YAML or JSON text as a tree of located nodes.

Scalars stay text, so `no`, `1.10` and `2022-06-01` mean what the key that holds them wants.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from fyke.languages.locations import Location, SourceError, shorten

MAX_DEPTH = 64
MAX_REPEATED = 1_000_000
QUOTE_IT = "put the whole value in single quotes"
_NULLS = ("", "~", "null", "Null", "NULL")
_PARSER_HINTS = (
    (r"^ *\t", "this file is indented with both tabs and spaces; use one of them"),
    (r"^\s*```", "remove the ``` lines around the job"),
    (r"^\s*(//|/\*)", "a comment begins with #"),
    ("[\xa0\u202f\u3000]", "there is a no-break or wide space here; type a plain one"),
    (r"""(: |- |\[|, )\*[^\s\w]""", f"a value that starts with * needs quotes: {QUOTE_IT}"),
    (r"""(: |- |\[|, )\{[\w.]+\}\S""", f"a value that starts with {{ needs quotes: {QUOTE_IT}"),
    (
        r"""[\[{][^"']*\w [^"']*(?<![\s,\[])\[""",
        f"brackets inside [...] or {{...}} need quotes: {QUOTE_IT}",
    ),
    (r"""\[[^"']*/[^"']*\{\d""", f"braces inside [...] need quotes: {QUOTE_IT}"),
    (r"""[\[{][^"']* #\S""", f"YAML reads ' #' as the start of a comment: {QUOTE_IT}"),
    (r"""^[\s-]*\w+: +[^\s"'\[{].*:( |$)""", f"YAML reads ': ' as the end of a key: {QUOTE_IT}"),
)


@dataclass(eq=False, repr=False)
class YamlNode:
    """A scalar, list or mapping, with its location in the file."""

    value: "str | list[YamlNode] | dict[str, YamlNode]"
    place: Location
    # Written without quotes.
    plain: bool = False
    # The rest of a scalar's last line.
    rest: str = ""
    # A scalar's lines after its first, as they stand in the file.
    later_lines: Sequence[str] = ()
    # Where its key stands, in a mapping.
    key_place: Location | None = None
    # Its nodes and characters, with aliases written out.
    weight: int = 1
    height: int = 1

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in _NULLS

    @property
    def is_placeholder(self) -> bool:
        """An unquoted {name}, which YAML takes for a mapping."""
        items = list(self.value.values()) if isinstance(self.value, dict) else []
        return len(items) == 1 and items[0].value == "" and items[0].rest.startswith("}")


def parse(file: str, text: str) -> YamlNode:
    page = _YamlText(file, text)
    try:
        return _Composer(page, YAML(typ="base", pure=True).parse(page.text)).document()
    except MarkedYAMLError as error:
        raise _explain(page, error) from None
    except ReaderError as error:
        _, line, column = Location(file).within(page.text, error.position)
        place = page.place(line - 1, column - 1)
        raise place.error(f"the character U+{error.character:04X} cannot stand in YAML") from None


class _YamlText:
    """The text as the parser sees it. Lines and columns count from 0."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.lines = file, text.split("\n")
        self._tabs: dict[int, int] = {}
        # YAML forbids tabs, but where every margin begins with them their width cannot matter.
        if not re.search(r"(?m)^ +[^\s#]", text):
            for number, line in enumerate(self.lines):
                if tabs := len(line) - len(line.lstrip("\t")):
                    self.lines[number], self._tabs[number] = "  " * tabs + line[tabs:], tabs
        self.text = "\n".join(self.lines)

    def line(self, number: int) -> str:
        return self.lines[number] if 0 <= number < len(self.lines) else ""

    def place(self, line: int, column: int) -> Location:
        return Location(self.file, line + 1, max(0, column - self._tabs.get(line, 0)) + 1)


def _explain(page: _YamlText, error: MarkedYAMLError) -> SourceError:
    mark, opened = error.problem_mark or error.context_mark, error.context_mark
    problem = error.problem or error.context
    if re.search("end of stream|stream end|could not find expected", problem):
        mark = opened or mark
    spot = mark.line, mark.column
    message = " ".join(filter(None, (error.context, error.problem)))
    if "escape" in problem:
        message = f"{problem}; use single quotes, in which a backslash is itself"
    else:
        # A line that is not what it looks like often fails only on the next.
        suspects = [spot, *([(opened.line, opened.column)] if opened else []), (mark.line - 1, 0)]
        suspects += [(0, 0)] * page.line(0).startswith("/")
        hints = (
            (suspect, hint)
            for suspect in suspects
            for pattern, hint in _PARSER_HINTS
            if re.search(pattern, page.line(suspect[0])[:300])
            and not page.line(suspect[0]).lstrip().startswith("#")
        )
        spot, hint = next(hints, (spot, "check the indentation, brackets and quotes"))
        message += f"; {hint}"
    return page.place(*spot).error(message)


class _Composer:
    def __init__(self, page: _YamlText, stream: Iterator[Any]) -> None:
        self._page, self._stream = page, stream
        self._anchors: dict[str, YamlNode] = {}
        self._repeated = 0
        self._last = Location(page.file)

    def _next(self) -> Any:
        try:
            event = next(self._stream)
        except (AssertionError, ValueError, OverflowError, NotImplementedError) as error:
            # ruamel.yaml lets these out for a bad %YAML line or a \U escape beyond Unicode.
            raise self._last.error(f"what follows is not YAML: {error}") from None
        self._last = self._page.place(event.start_mark.line, event.start_mark.column)
        return event

    def document(self) -> YamlNode:
        self._next()
        if isinstance(self._next(), events.StreamEndEvent):
            return YamlNode("", Location(self._page.file), plain=True)
        root = self._node(self._next(), 1)
        self._next()
        if not isinstance(self._next(), events.StreamEndEvent):
            raise self._last.error("a file holds one job; remove this second document")
        return root

    def _node(self, event: Any, depth: int) -> YamlNode:
        place = self._last
        if isinstance(event, events.AliasEvent):
            node = self._alias(event.anchor)
        elif depth > MAX_DEPTH:
            raise place.error(f"nested more than {MAX_DEPTH} deep")
        elif event.tag and not event.tag.endswith(":str"):
            raise place.error(f"a job takes no YAML tags; if this is text, {QUOTE_IT}")
        elif isinstance(event, events.ScalarEvent):
            node = self._scalar(event)
        else:
            is_list = isinstance(event, events.SequenceStartEvent)
            node = YamlNode(self._items(depth) if is_list else self._entries(depth), place)
            assert not isinstance(node.value, str)
            children = node.value.values() if isinstance(node.value, dict) else node.value
            node.weight += sum(child.weight for child in children)
            node.height += max((child.height for child in children), default=0)
        if node.height > MAX_DEPTH:
            raise place.error(f"nested more than {MAX_DEPTH} deep")
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, name: str) -> YamlNode:
        if name not in self._anchors:
            raise self._last.error(f"YAML reads a value that starts with * as an alias: {QUOTE_IT}")
        self._repeated += self._anchors[name].weight
        if self._repeated > MAX_REPEATED:
            raise self._last.error(f"aliases repeat more than {MAX_REPEATED:,} characters")
        return self._anchors[name]

    def _scalar(self, event: Any) -> YamlNode:
        try:
            # JSON writes a character beyond U+FFFF as two escapes.
            text = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._last.error("half of a surrogate pair is no character") from None
        end = event.end_mark
        first_line = event.start_mark.line + (event.style in ("|", ">"))
        return YamlNode(
            text,
            self._last.right(event.style in ("'", '"')),
            plain=not event.style and not event.tag,
            rest=self._page.line(end.line)[end.column : end.column + 40],
            later_lines=self._page.lines[first_line + 1 : end.line + 1],
            weight=1 + len(text),
        )

    def _items(self, depth: int) -> list[YamlNode]:
        items = []
        while not isinstance(event := self._next(), events.SequenceEndEvent):
            items.append(self._node(event, depth + 1))
        return items

    def _entries(self, depth: int) -> dict[str, YamlNode]:
        entries: dict[str, YamlNode] = {}
        own: dict[str, Location] = {}
        while not isinstance(event := self._next(), events.MappingEndEvent):
            place = self._last
            key = self._node(event, depth + 1)
            if not isinstance(key.value, str):
                raise place.error(f"a key must be text; if this is a value, {QUOTE_IT}")
            if key.value in own:
                first = own[key.value].line
                raise place.error(
                    f"{shorten(key.value)} is given twice; the first is on line {first}"
                )
            own[key.value] = place
            node = self._node(self._next(), depth + 1)
            if key.plain and key.value == "<<":
                for merged in node.value if isinstance(node.value, list) else [node]:
                    if not isinstance(merged.value, dict):
                        raise place.error("<< merges mappings only")
                    entries.update({k: v for k, v in merged.value.items() if k not in entries})
            else:
                entries[key.value] = replace(
                    node,
                    place=place if node.value == "" else node.place,
                    key_place=place,
                    weight=node.weight + key.weight,
                )
        return entries
