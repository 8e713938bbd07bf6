"""The keys of browser actions."""

from typing import Any

from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.scalars import TEXT, Flag, Integer, Text
from fyke.languages.jobfile.shapes import (
    Definitions,
    Key,
    ListOf,
    MessageShape,
    ReadContext,
    Schema,
    Shape,
    Values,
)
from fyke.web.browser_actions import FIELDS_OF


class RenderShape(Shape):
    """True, false or auto."""

    def read(self, node: YamlNode, at: ReadContext) -> Values:
        text = TEXT.read(node, at).lower()
        if text == "auto":
            return {"render_auto": True}
        try:
            return {"render": Flag().parse(text)}
        except ValueError:
            raise node.place.error("expected true, false or auto") from None

    def write(self, value: Any, params: Params) -> Any:
        return value.render if value.HasField("render") else "auto" if value.render_auto else None

    def schema(self, definitions: Definitions) -> Schema:
        return {"anyOf": [*Flag().schema(definitions)["anyOf"], {"enum": ["auto"]}]}


def require_selector(node: YamlNode, names: tuple[str, ...]) -> None:
    """YAML takes an unquoted #id for a comment, which leaves the key with no value."""
    for name, item in node.value.items() if isinstance(node.value, dict) else ():
        if name in names and item.is_null:
            problem = f"`{name}` is empty; put quotes around a selector that starts with #"
            raise (item.key_place or item.place).error(problem)


def _one_kind(values: Values, node: YamlNode) -> None:
    require_selector(node, ("click", "fill", "select", "wait", "in"))
    kinds = [name for name in values if name in FIELDS_OF]
    if len(kinds) > 1:
        problem = f"an action does one thing; give `{kinds[0]}` and `{kinds[1]}` a line each"
        raise node.place.error(problem)
    for kind, needed in (("fill", "text"), ("select", "value")):
        if kind in values and needed not in values:
            raise node.place.error(f"`{kind}` needs a `{needed}`")


def _keep_empty_text(written: Values, _action: Any) -> None:
    for kind, needed in (("fill", "text"), ("select", "value")):
        if kind in written:
            written.setdefault(needed, "")


def actions_shape(varying: Text) -> ListOf:
    """A list of actions. `varying` reads the values that a request's placeholders may fill."""
    keys = [
        Key("click", TEXT, "Click the element with this CSS selector."),
        Key("fill", TEXT, "Put `text` into the field with this CSS selector."),
        Key("press", TEXT, "Press a key, as Enter."),
        Key("select", TEXT, "Choose `value` in the list with this CSS selector."),
        Key("scroll", TEXT, "end: scroll until nothing more loads."),
        Key("wait", TEXT, "Wait for the element with this CSS selector."),
        Key("text", varying, "What `fill` types. May hold {secret.NAME}."),
        Key("value", varying, "The value or label of the option that `select` chooses."),
        Key("in", TEXT, "A CSS selector: the element that `scroll` scrolls.", field="container"),
        Key("optional", Flag(), "Go on if the element is not there."),
        Key("repeat", Flag(), "Click until the element is gone, disabled or adds nothing."),
        Key("limit", Integer(1), "Fail if there is more after this many loads. Default: 300."),
        Key("times", Integer(1), "Stop after this many clicks or loads, which is no failure."),
    ]
    action = MessageShape("an action", keys, after_read=_one_kind, after_write=_keep_empty_text)
    return ListOf(action, listed=True)
