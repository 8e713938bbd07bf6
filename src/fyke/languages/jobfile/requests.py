"""The keys that describe a request, wherever one is made."""

from typing import Any

from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.request_options import OWN_OPTIONS
from fyke.languages.jobfile.scalars import TEMPLATE, TEXT, Json
from fyke.languages.jobfile.shapes import (
    Key,
    ListOf,
    MapOf,
    ReadContext,
    Values,
    entries_of,
)


class FormShape(MapOf):
    """Names and values, for a list of pairs in which a name may repeat."""

    def read(self, node: YamlNode, at: ReadContext) -> list[Values]:
        pairs: list[Values] = []
        for name, given in entries_of(node, "a mapping of names to values").items():
            for item in given.value if isinstance(given.value, list) else [given]:
                value = TEMPLATE.read(item, at.into(item, len(pairs), "value"))
                pairs.append({"name": name, "value": value})
        return pairs

    def write(self, value: Any, params: Params) -> Any:
        by_name: dict[str, list[str]] = {}
        for pair in value:
            by_name.setdefault(pair.name, []).append(pair.value)
        return {name: self.item.write(values, params) for name, values in by_name.items()}


REQUEST_KEYS = [
    Key("url", TEMPLATE, "A URL, with {name} placeholders.", field="request.url"),
    Key("method", TEXT, "Default: GET, or POST with a body.", field="request.method"),
    Key(
        "form",
        FormShape(ListOf(TEMPLATE)),
        "A form to send. A list repeats its name.",
        field="request.form",
    ),
    Key("json", Json(template=True), "A JSON body.", field="request.json"),
    Key("body", TEMPLATE, "A body, as text.", field="request.body"),
    Key("content_type", TEXT, "The body's media type.", field="request.content_type"),
    Key("request", OWN_OPTIONS, "Options, over the job's.", field="request.options"),
]
