"""From a Job to the text that a person would have written, and to the schema for editors."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fyke import v1
from fyke.languages.jobfile.keys import JOB
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.scalars import Unquoted
from fyke.languages.jobfile.shapes import Definitions

_WIDTH = 100
# These read best with one item on each line, however short.
_ALWAYS_BLOCK = ("params", "start", "rules", "fields", "output")
# Any YAML reader, of version 1.1 too, takes these for the same text when they are not quoted.
_PLAIN = re.compile(
    r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)(?!.*(: | #|[: ]$))[^\W\d].*"
    r"|\d+(ms|[dhms%]|[KMG]i?B)"
)


def to_data(job: v1.Job) -> dict[str, Any]:
    """The job as the plain mappings and lists of a job file."""
    data: dict[str, Any] = JOB.write(job, Params(job.params))
    return data


def to_yaml(job: v1.Job) -> str:
    return "".join(f"{line}\n" for line in block_lines(to_data(job), 0))


def schema_text() -> str:
    definitions: Definitions = {}
    JOB.schema(definitions)
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Fyke job file",
        **definitions.pop("job"),
        "$defs": dict(sorted(definitions.items())),
    }
    return json.dumps(schema, indent=2) + "\n"


def _scalar(value: Any, *, in_flow: bool) -> str:
    if isinstance(value, Unquoted):
        return value
    if not isinstance(value, str):
        return json.dumps(value)
    if not value.isprintable():
        return json.dumps(value)
    if _PLAIN.fullmatch(value) and not (in_flow and re.search(r"[\[\]{},:?]", value)):
        return value
    if "\\" in value or '"' in value:
        return "'" + value.replace("'", "''") + "'"
    return f'"{value}"'


def _key(name: str) -> str:
    return name if name in ("n", "y") else _scalar(name, in_flow=True)


def flow_text(value: Any) -> str:
    """The value as YAML on one line, with brackets and braces."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(name)}: {flow_text(v)}" for name, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow_text, value)) + "]"
    return _scalar(value, in_flow=True)


def _depth(value: Any) -> int:
    """How deeply mappings nest in the value."""
    if isinstance(value, dict):
        return 1 + max(map(_depth, value.values()), default=0)
    return max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _one_line(value: Any, room: int, *, block: bool) -> str | None:
    if not isinstance(value, dict | list):
        return _scalar(value, in_flow=False)
    if value and (block or _depth(value) > 1):
        return None
    text = flow_text(value)
    return text if len(text) <= room or not value else None


def block_lines(value: dict[str, Any] | list[Any], indent: int) -> Iterator[str]:
    """The value as indented lines of YAML."""
    margin = " " * indent
    if isinstance(value, dict):
        for name, item in value.items():
            head = f"{margin}{_key(name)}:"
            line = _one_line(item, _WIDTH - len(head) - 1, block=name in _ALWAYS_BLOCK)
            yield from [f"{head} {line}"] if line else [head, *block_lines(item, indent + 2)]
        return
    for item in value:
        line = _one_line(item, _WIDTH - indent - 2, block=isinstance(item, dict))
        first, *rest = [line] if line else block_lines(item, indent + 2)
        yield from [f"{margin}- {first.lstrip(' ')}", *rest]
