"""From a job file's text to a Job."""

import re
from collections.abc import Mapping

from fyke import v1
from fyke.errors import command_hint
from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.keys import JOB
from fyke.languages.jobfile.params import NAME, Params
from fyke.languages.jobfile.scalars import JSON_SCALAR, Text
from fyke.languages.jobfile.shapes import ReadContext, entries_of
from fyke.languages.locations import LoweredFile, shorten


def lower(root: YamlNode, overrides: Mapping[str, str]) -> LoweredFile:
    if root.is_null:
        raise root.place.error("the file is empty; a job has `start` and `rules`")
    lowered = LoweredFile(root.place.file)
    at = ReadContext(Params(), lowered.places)
    declared = entries_of(root, "a job, with keys such as 'start' and 'rules'").get("params")
    if declared and not declared.is_null:
        _read_params(declared, overrides, at)
    values = JOB.read(root, at)
    values["params"] = at.params.values
    lowered.job = v1.Job(**values)
    lowered.settable = list(at.params.values)
    return lowered


def _read_params(declared: YamlNode, overrides: Mapping[str, str], at: ReadContext) -> None:
    """A param may use those before it."""
    for name, node in entries_of(declared, "a mapping of names to values").items():
        if not re.fullmatch(NAME, name):
            place = node.key_place or node.place
            raise place.error(f"{shorten(name)} cannot be a param; use letters, digits, _ and -")
        default = Text().read(node, at)
        if node.is_null and name not in overrides:
            hint = command_hint(f"give --set {name}=VALUE")
            raise node.place.error(f"the param {name!r} has no value{hint}")
        at.params.values[name] = overrides.get(name, default)
        if node.plain and JSON_SCALAR.fullmatch(default):
            at.params.unquoted.add(name)
