"""The shapes that a job file is made of. Each can be read, printed and given as JSON Schema."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from fyke.languages.jobfile.document import QUOTE_IT, YamlNode
from fyke.languages.jobfile.params import Params
from fyke.languages.locations import FieldPath, Location, shorten, suggest
from fyke.steps import STEP_NAMES

Schema = dict[str, Any]
# Named schemas, which others refer to.
Definitions = dict[str, Schema]
# A message's fields, as its constructor takes them.
Values = dict[str, Any]


class ReadContext(NamedTuple):
    """Where reading has got to in the Job, with the params and the locations noted so far."""

    params: Params
    places: dict[FieldPath | str, Location]
    path: FieldPath = ()

    def into(self, node: YamlNode, *names: str | int) -> "ReadContext":
        inner = self._replace(path=(*self.path, *names))
        self.places[inner.path] = node.place
        return inner


class Shape(ABC):
    """A form of value in the job file, which can be read, printed and given as JSON Schema."""

    @abstractmethod
    def read(self, node: YamlNode, at: ReadContext) -> Any:
        """The value for a message's constructor."""

    @abstractmethod
    def write(self, value: Any, params: Params) -> Any:
        """A message's value as plain data; None leaves the key out."""

    @abstractmethod
    def schema(self, definitions: Definitions) -> Schema: ...


def entries_of(node: YamlNode, wanted: str) -> dict[str, YamlNode]:
    if not isinstance(node.value, dict):
        found = "a list" if isinstance(node.value, list) else shorten(node.value)
        raise node.place.error(f"expected {wanted}, not {found}")
    return node.value


@dataclass(eq=False, repr=False)
class ListOf(Shape):
    """A list. One item may stand alone."""

    item: Shape
    # Print a list even for one item.
    listed: bool = False

    def items_of(self, node: YamlNode) -> list[YamlNode]:
        return node.value if isinstance(node.value, list) else [node]

    def read(self, node: YamlNode, at: ReadContext) -> list[Any]:
        items = self.items_of(node)
        return [self.item.read(item, at.into(item, index)) for index, item in enumerate(items)]

    def write(self, value: Any, params: Params) -> Any:
        items = [self.item.write(item, params) for item in value]
        alone = len(items) == 1 and not self.listed and not isinstance(items[0], list)
        return items[0] if alone else items

    def schema(self, definitions: Definitions) -> Schema:
        item = self.item.schema(definitions)
        return {"anyOf": [item, {"type": "array", "items": item}]}


@dataclass(eq=False, repr=False)
class MapOf(Shape):
    """A mapping with keys of the author's choice, for a map field."""

    item: Shape

    def read(self, node: YamlNode, at: ReadContext) -> Any:
        entries = entries_of(node, "a mapping of names to values")
        return {name: self.item.read(item, at.into(item, name)) for name, item in entries.items()}

    def write(self, value: Any, params: Params) -> Any:
        return {name: self.item.write(value[name], params) for name in sorted(value)}

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": "object", "additionalProperties": self.item.schema(definitions)}


@dataclass(eq=False, repr=False)
class NamedListOf(MapOf):
    """A mapping with keys of the author's choice, for a list of messages that have a `name`."""

    # The field that the item fills. Default: the item is the message.
    field: str = ""

    def read(self, node: YamlNode, at: ReadContext) -> list[Values]:
        messages = []
        for index, (name, item) in enumerate(
            entries_of(node, "a mapping of names to values").items()
        ):
            inner = at.into(item, index)
            at.places[(*inner.path, "name")] = item.key_place or item.place
            if self.field:
                values = {self.field: self.item.read(item, inner.into(item, self.field))}
            else:
                values = self.item.read(item, inner)
            messages.append({"name": name, **values})
        return messages

    def write(self, value: Any, params: Params) -> Any:
        return {
            each.name: self.item.write(getattr(each, self.field) if self.field else each, params)
            for each in value
        }


@dataclass(eq=False, repr=False)
class Key:
    """One key of the job file: its name, its shape, its help text and the field that it fills."""

    name: str
    shape: Shape
    help: str
    _: KW_ONLY
    # The dotted field that it fills. Default: its name. Empty: its shape gives several fields.
    field: str | None = None
    # Fields that the key also sets, and by which it is chosen for printing.
    implies: Mapping[str, Any] | None = None

    @functools.cached_property
    def path(self) -> list[str]:
        field = self.name if self.field is None else self.field
        return field.split(".") if field else []

    def read_into(self, values: Values, node: YamlNode, at: ReadContext) -> None:
        value = self.shape.read(node, at.into(node, *self.path) if self.path else at)
        for name in () if self.path else value:
            at.places.setdefault((*at.path, name), node.place)
        for name in reversed(self.path):
            value = {name: value}
        if not _merge(values, {**value, **(self.implies or {})}):
            place = node.key_place or node.place
            raise place.error(f"{self.name!r} repeats what an earlier key here says; keep one")

    def write(self, message: Any, params: Params) -> Any:
        if any(getattr(message, name) != value for name, value in (self.implies or {}).items()):
            return None
        for name in self.path:
            message = next((v for field, v in message.ListFields() if field.name == name), None)
            if message is None:
                return None
        return self.shape.write(message, params)


def _merge(values: Values, more: Values) -> bool:
    for name, value in more.items():
        if name not in values:
            values[name] = value
        elif not (isinstance(value, dict) and _merge(values[name], value)):
            return False
    return True


@dataclass(eq=False, repr=False)
class MessageShape(Shape):
    """A mapping with fixed keys, for a message."""

    # As in "an unknown key in a rule".
    title: str
    keys: list[Key]
    # The key whose value may stand for the whole mapping.
    short: str = ""
    # Adjusts what was read.
    after_read: Callable[[Values, YamlNode], None] | None = None
    # Adjusts what will be printed.
    after_write: Callable[[Values, Any], None] | None = None

    @functools.cached_property
    def _by_name(self) -> dict[str, Key]:
        return {key.name: key for key in self.keys}

    def read(self, node: YamlNode, at: ReadContext) -> Values:
        if self.short and not isinstance(node.value, dict):
            entries = {self.short: node}
        else:
            entries = entries_of(node, f"{self.title}, with keys such as {self.keys[0].name!r}")
        values: Values = {}
        for name, item in entries.items():
            if name not in self._by_name:
                raise (item.key_place or item.place).error(self._unknown(name, item))
            key = self._by_name[name]
            if not item.is_null or item is node:
                key.read_into(values, item, at)
        if self.after_read:
            self.after_read(values, node)
        return values

    def _unknown(self, name: str, item: YamlNode) -> str:
        message = f"unknown key {shorten(name)} in {self.title}"
        if " " in name and name.split(" ")[0] in STEP_NAMES:
            return f"YAML reads ': ' in {shorten(name + ': ...')} as the end of a key: {QUOTE_IT}"
        if name.partition(":")[0] in self._by_name:
            return f"{message}; put a space after the colon"
        if item.value == "" and item.plain and item.rest[:1] in ",}" and item.rest:
            return f"{message}; if it is part of a value with a comma or braces, {QUOTE_IT}"
        for key in self.keys:
            if isinstance(key.shape, MessageShape) and name in key.shape._by_name:
                return f"{message}; it belongs under {key.name!r}"
        return message + suggest(name, self._by_name)

    def write(self, value: Any, params: Params) -> Any:
        written: Values = {}
        taken: list[Sequence[str]] = []
        for key in self.keys:
            if key.path not in taken and (item := key.write(value, params)) is not None:
                written[key.name] = item
                taken += [key.path] if key.path else []
        if self.after_write:
            self.after_write(written, value)
        if list(written) == [self.short] and not isinstance(written[self.short], dict):
            return written[self.short]
        return written

    def schema(self, definitions: Definitions) -> Schema:
        name = self.title.removeprefix("a ").removeprefix("an ").replace(" ", "_")
        if name not in definitions:
            definitions[name] = {}
            properties = {
                key.name: {"description": key.help, **key.shape.schema(definitions)}
                for key in self.keys
            }
            full = {"type": "object", "properties": properties, "additionalProperties": False}
            if self.short:
                full = {"anyOf": [self._by_name[self.short].shape.schema(definitions), full]}
            definitions[name] = full
        return {"$ref": f"#/$defs/{name}"}


class InlineShape(MessageShape):
    """A mapping whose keys fill fields of the message around it."""

    def write(self, value: Any, params: Params) -> Any:
        return super().write(value, params) or None
