"""Changing a job file's text so that it gives another job. What stays the same is not touched."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from fyke import v1
from fyke.languages.editing.yaml_editor import NoPlaceError, YamlEditor, value_of
from fyke.languages.jobfile.printer import to_data

# Keys and list positions, from the top of the file.
_Path = tuple[str | int, ...]
# A rule is easier to read with its long part last.
_LAST_KEYS = ("fields", "rules")


def rewritten(text: str, old: v1.Job, new: v1.Job) -> str:
    """`text`, which gives `old`, changed to give `new`. Raises NoPlaceError if it cannot be."""
    wanted = to_data(new)
    for path in _changed(to_data(old), wanted, ()):
        text = _write(YamlEditor(text), path, wanted)
    return text


def _changed(old: Any, new: Any, path: _Path) -> Iterator[_Path]:
    """The places that differ. Removals come last, so that no mapping is left empty on the way."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**new, **old}:
            yield from _changed(old.get(key), new.get(key), (*path, key))
    elif path == ("rules",) and old and new and len(old) <= len(new):
        for at, rule in enumerate(new):
            yield from _changed(old[at] if at < len(old) else None, rule, (*path, at))
    elif old != new:
        yield path


def _write(editor: YamlEditor, path: _Path, wanted: Any) -> str:
    """Write one value; or, where the text has a shorter form, the whole value around it."""
    node: Node | None = editor.root
    for depth, key in enumerate(path):
        if isinstance(key, int):
            assert isinstance(node, SequenceNode)
            if key == len(node.value):
                editor.append(node, wanted[key])
                break
            if key > len(node.value):
                raise NoPlaceError
            node, wanted = node.value[key], wanted[key]
            continue
        inner, later = value_of(node, key), path[depth + 1 :]
        if later and isinstance(inner, SequenceNode if isinstance(later[0], int) else MappingNode):
            node, wanted = inner, wanted[key]
            continue
        if key not in wanted:
            editor.remove(node, key)
        else:
            is_field = path[depth - 1 : depth] == ("fields",)
            last = next((each for each in _LAST_KEYS if value_of(node, each)), "")
            editor.set(node, key, wanted[key], before="" if is_field else last)
        break
    return editor.result()
