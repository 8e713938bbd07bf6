"""Edits YAML text in place, so that its comments, quotes and layout stay as they were."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from fyke.languages.jobfile.printer import block_lines, flow_text


class NoPlaceError(Exception):
    """The text is not written in a form that has a place for the edit."""


def value_of(mapping: Node | None, key: str) -> Node | None:
    """The value under a key, also one that `<<` brings in."""
    if not isinstance(mapping, MappingNode):
        return None
    entries = {name.value: value for name, value in mapping.value if isinstance(name, ScalarNode)}
    if key in entries or "<<" not in entries:
        return entries.get(key)
    merged = entries["<<"]
    bases = merged.value if isinstance(merged, SequenceNode) else [merged]
    return next(filter(None, (value_of(base, key) for base in bases)), None)


class YamlEditor:
    """Collects edits to the nodes of one YAML text, and applies them together in `result`."""

    def __init__(self, text: str) -> None:
        self.root: Node | None = YAML(typ="base", pure=True).compose(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self._text = text
        # Where text starts and ends, and what replaces it.
        self._edits: set[tuple[int, int, str]] = set()

    def result(self) -> str:
        text = self._text
        for start, end, replacement in sorted(self._edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text

    def splice(self, start: int, end: int, text: str) -> None:
        self._edits.add((start, end, text))

    def replace(self, node: Node, text: str) -> None:
        self.splice(node.start_mark.index, node.end_mark.index, text)

    def set(self, mapping: Node | None, key: str, value: Any, *, before: str = "") -> None:
        """Give a key a value. A new key goes before the key `before`, or else last."""
        if not isinstance(mapping, MappingNode):
            if mapping is not self.root or (mapping and mapping.value):
                raise NoPlaceError
            self._add_lines(len(self._text), block_lines({key: value}, 0))
            return
        keys = [name.value for name, _ in mapping.value]
        if key not in keys and before not in keys:
            self._append(mapping, {key: value})
            return
        position = keys.index(key if key in keys else before)
        start, end = self._entry_span(mapping, position)
        column = mapping.value[position][0].start_mark.column
        if mapping.flow_style:
            entry, separator = flow_text({key: value})[1:-1], ", "
        else:
            entry = self.newline.join(block_lines({key: value}, column)).lstrip(" ")
            separator = self.newline + " " * column
        if key in keys:
            self.splice(start, end, entry)
        else:
            self.splice(start, start, entry + separator)

    def append(self, sequence: SequenceNode, item: Any) -> None:
        self._append(sequence, [item])

    def remove(self, mapping: Node | None, key: str) -> None:
        """Drop a key and its value, if the mapping has it."""
        entries = mapping.value if isinstance(mapping, MappingNode) else []
        for position, (name, _) in enumerate(entries):
            if isinstance(mapping, MappingNode) and name.value == key:
                start, end = self._entry_span(mapping, position)
                if mapping.flow_style and position + 1 < len(entries):
                    end = entries[position + 1][0].start_mark.index
                elif not mapping.flow_style:
                    start = self._text.rfind("\n", 0, start) + 1
                    end += len(self.newline)
                self.splice(start, end, "")

    def _append(self, collection: MappingNode | SequenceNode, more: Any) -> None:
        if collection.flow_style:
            end = self._content_end(collection.end_mark.index - 1)
            separator = {"[": "", "{": "", ",": " "}.get(self._text[end - 1], ", ")
            self.splice(end, end, separator + flow_text(more)[1:-1])
            return
        if isinstance(collection, MappingNode):
            column = collection.value[0][0].start_mark.column
        else:
            # The list's own mark may be on an anchor, a line above its first dash.
            start = collection.start_mark.index
            start = start if self._text[start] == "-" else self._text.index(" -", start) + 1
            column = start - self._text.rfind("\n", 0, start) - 1
        self._add_lines(self._content_end(collection.end_mark.index), block_lines(more, column))

    def _add_lines(self, end: int, lines: Any) -> None:
        self.splice(end, end, "".join(self.newline + line for line in lines))

    def _entry_span(self, mapping: MappingNode, position: int) -> tuple[int, int]:
        name, value = mapping.value[position]
        if mapping.flow_style:
            return name.start_mark.index, max(name.end_mark.index, value.end_mark.index)
        later = mapping.value[position + 1 :]
        limit = later[0][0].start_mark if later else mapping.end_mark
        return name.start_mark.index, self._content_end(limit.index)

    def _content_end(self, limit: int) -> int:
        """The end of the last line before `limit` that is neither blank nor a comment."""
        text = self._text[:limit].rstrip()
        while "\n" in text and text.rpartition("\n")[2].lstrip().startswith("#"):
            text = text.rpartition("\n")[0].rstrip()
        return len(text)
