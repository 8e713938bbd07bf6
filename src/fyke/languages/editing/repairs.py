"""Putting a repair into a job file, with its comments, params and layout kept."""

import itertools
import json
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import compile_sources, to_yaml
from fyke.languages.editing.yaml_editor import NoPlaceError, YamlEditor, value_of


def apply_changes(
    source: v1.Source,
    repair: v1.RepairResponse,
    params: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
) -> v1.Source:
    """The source with the changes made; failing that, the whole job under another name."""
    name = PurePath(source.name)
    if name.suffix.lower() not in (".yaml", ".yml"):
        return v1.Source(name=str(name.with_suffix(".yaml")), text=to_yaml(repair.job))
    try:
        edited = v1.Source(name=source.name, text=_edit(source.text, repair.changes))
        if compile_sources([edited], params, files or repair.job.files).rules == repair.job.rules:
            return edited
    except (NoPlaceError, YAMLError, BadInputError):
        pass
    return v1.Source(name=str(name.with_suffix(".repaired.yaml")), text=to_yaml(repair.job))


def _edit(text: str, changes: Sequence[v1.RuleChange]) -> str:
    editor = YamlEditor(text)
    rules = value_of(editor.root, "rules")
    if rules is None:
        raise NoPlaceError
    for change in changes:
        node = rules
        for previous, key in itertools.pairwise(("rules", str(change.rule), *change.path)):
            if previous == "fields" and isinstance(node, MappingNode):
                node = SequenceNode(None, [value for _, value in node.value])
            elif previous in ("follow", "when") and _is_chain(node, change.before):
                break
            node = _child(node, key)
        _edit_chain(editor, _child(node, "steps"), change)
    return editor.result()


def _child(node: Node, key: str) -> Node:
    """One step down the job's structure. A short form stands for several levels at once."""
    if isinstance(node, MappingNode):
        entries: dict[str, Node] = {name.value: value for name, value in node.value}
        if key in entries:
            return entries[key]
        if key in ("first_of", "link") and "steps" in entries:
            return _listed(entries["steps"]) if key == "first_of" else entries["steps"]
        return node
    if key == "first_of":
        return _listed(node)
    if key.isdigit() and isinstance(node, SequenceNode):
        if int(key) >= len(node.value):
            raise NoPlaceError
        item: Node = node.value[int(key)]
        return item
    return node


def _texts(nodes: list[Node]) -> list[str | None]:
    return [node.value.strip() if isinstance(node, ScalarNode) else None for node in nodes]


def _is_chain(node: Node, chain: v1.Chain) -> bool:
    return isinstance(node, SequenceNode) and _texts(node.value) == chain.steps


def _listed(chain: Node) -> Node:
    return SequenceNode(None, [chain])


def _edit_chain(editor: YamlEditor, node: Node, change: v1.RuleChange) -> None:
    steps = list(change.after.steps)
    old = node.value if isinstance(node, SequenceNode) else [node]
    if _texts(old) != change.before.steps:
        raise NoPlaceError
    if isinstance(node, ScalarNode) and len(steps) > 1:
        editor.replace(node, "[" + ", ".join(_quoted(step, "'") for step in steps) + "]")
        return
    flow = isinstance(node, SequenceNode) and bool(node.flow_style)
    separator = ", " if flow else f"{editor.newline}{' ' * (old[0].start_mark.column - 2)}- "
    # Steps are matched from the end, since it is the first ones that change.
    surplus = len(old) - len(steps)
    if surplus > 0:
        editor.splice(old[0].start_mark.index, old[surplus].start_mark.index, "")
    kept = old[max(surplus, 0) :]
    first = steps[: len(steps) - len(kept) + 1]
    for each, new in zip(kept, [first, *([step] for step in steps[len(first) :])], strict=True):
        if new != _texts([each]):
            editor.replace(each, separator.join(_like(step, each) for step in new))


def _quoted(step: str, style: str) -> str:
    if style == '"' and "\\" not in step and '"' not in step:
        return json.dumps(step, ensure_ascii=False)
    return "'" + step.replace("'", "''") + "'"


def _like(step: str, old: Node) -> str:
    """The step, quoted as the old one was, or as it needs to be."""
    needs_quotes = " #" in step or ": " in step or step.endswith(":")
    # The old step may stand inside brackets, where these would end a plain one.
    needs_quotes |= bool(set(step) & set("[]{},")) and not set(old.value) & set("[]{},")
    style = old.style if isinstance(old, ScalarNode) else None
    return _quoted(step, style or '"') if style or needs_quotes else step
