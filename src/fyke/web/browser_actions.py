"""Browser actions: how they are named in messages, and what makes one wrong."""

import re
from collections.abc import Mapping
from typing import Any

from fyke import v1
from fyke.errors import BadInputError

# Each kind of action, with the other fields that it takes.
FIELDS_OF = {
    "click": ("optional", "repeat", "limit", "times"),
    "fill": ("text", "optional"),
    "press": (),
    "select": ("value", "optional"),
    "scroll": ("container", "optional", "limit", "times"),
    "wait": ("optional",),
}
KEYS = (
    "Enter Tab Escape Space Backspace Delete Insert Home End PageUp PageDown"
    " ArrowUp ArrowDown ArrowLeft ArrowRight"
).split()
_KEY = re.compile(rf"((Control|Shift|Alt|Meta)\+)*([ -~]|F([1-9]|1[0-2])|{'|'.join(KEYS)})")


def from_mapping(written: Mapping[str, Any]) -> v1.BrowserAction:
    """An action from the keys that a job file would give it."""
    if len(written.keys() & FIELDS_OF.keys()) > 1:
        raise BadInputError("actions: an action does one thing")
    fields = {"container" if name == "in" else name: value for name, value in written.items()}
    try:
        action = v1.BrowserAction(**fields)
    except (ValueError, TypeError) as error:
        raise BadInputError(f"actions: {error}") from None
    if fault := fault_of(action):
        raise BadInputError(f"actions: {fault[1]}")
    return action


def describe(action: v1.BrowserAction) -> str:
    """As `click #accept`. What is typed is left out."""
    kind = action.WhichOneof("kind") or ""
    inside = f" in {action.container}" if action.container else ""
    return f"{kind} {getattr(action, kind)}{inside}"


def fault_of(action: v1.BrowserAction) -> tuple[str, str] | None:
    """The field at fault, if the action cannot be done on any page, and what is wrong."""
    kind = action.WhichOneof("kind")
    if not kind:
        return "", f"an action needs one of {', '.join(FIELDS_OF)}"
    if not getattr(action, kind).strip():
        return kind, f"`{kind}` is empty"
    for field, _ in action.ListFields():
        if field.name != kind and field.name not in FIELDS_OF[kind]:
            name = "in" if field.name == "container" else field.name
            return field.name, f"`{name}` does not go with `{kind}`"
    if action.scroll not in ("", "end"):
        return kind, "write `scroll: end`, and name an element to scroll with `in`"
    if action.press and not _KEY.fullmatch(action.press):
        return (
            kind,
            f"there is no key {action.press!r}; write one character, or one of {', '.join(KEYS)}",
        )
    if action.limit < 0 or action.times < 0:
        return "limit" if action.limit < 0 else "times", "this cannot be negative"
    if action.click and action.limit and not action.repeat:
        return "limit", "`limit` is for a click with `repeat: true`"
    return None
