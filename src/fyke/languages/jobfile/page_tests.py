"""The keys of one of a job file's `tests`."""

import json
import re
from typing import Any

from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.params import NAME, Params
from fyke.languages.jobfile.scalars import TEXT, Integer, Json, Literal
from fyke.languages.jobfile.shapes import Key, ListOf, MessageShape, ReadContext

_PLACEHOLDER = re.compile(rf"\{{({NAME})\}}")
_DOUBLED = re.compile(rf"\{{(\{{{NAME}\}})\}}")


class ExpectedJson(Json):
    """JSON with params in its texts. Since a page may say {name} too, that is written {{name}}."""

    def read(self, node: YamlNode, at: ReadContext) -> str:
        if not (isinstance(node.value, str) and "{{" in node.value):
            return super().read(node, at)
        parts = _DOUBLED.split(node.value)
        parts[::2] = (at.params.fill(part, template=False) for part in parts[::2])
        return json.dumps("".join(parts), ensure_ascii=False)

    def write(self, value: str, params: Params) -> Any:
        return _escaped(super().write(value, params))


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _escaped(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return _PLACEHOLDER.sub(r"{\g<0>}", value) if type(value) is str else value


PAGE_TEST = MessageShape(
    "a test",
    [
        Key("page", TEXT, "A saved page's file, from this file's folder."),
        Key("url", TEXT, "The page's URL, for `match` and for links. Default: the file's own."),
        Key(
            "rule",
            ListOf(Literal()),
            "Named rules to run, besides those that match. Default: those that the starts name.",
            field="rules",
        ),
        Key("table", TEXT, "Compare only this table's records. Default: every table's."),
        Key("charset", TEXT, "The page's encoding, if only its Content-Type header gave it."),
        Key("fetched_at", TEXT, "The time from which relative dates count. Default: now."),
        Key("count", Integer(1), "How many records there are, if `expect` has only the first."),
        Key(
            "expect",
            ExpectedJson(),
            "The records, in order. Only the fields named are compared.",
            field="expect_json",
        ),
    ],
)
