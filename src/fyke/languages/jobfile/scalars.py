"""Shapes for single values: text, numbers, times, JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from fyke.languages.jobfile.document import QUOTE_IT, YamlNode
from fyke.languages.jobfile.params import Params, escape_option
from fyke.languages.jobfile.shapes import Definitions, ListOf, ReadContext, Schema, Shape
from fyke.languages.locations import shorten, suggest
from fyke.web import weburl

INT32 = 2**31 - 1
INT64 = 2**63 - 1
_NUMBER = r"\d{1,20}(?:\.\d{1,20})?"
JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,18})(\.\d+)?([eE][-+]?\d{1,2})?", re.ASCII)
# These would be sent as they are.
_NEARLY_A_SECRET = r"(?<!\{)\{(secrets\.[\w-]+|env\.[A-Z_]+|secret\.\w+[-.][\w.-]+)\}"
_FROM_PARAM = {"type": "string", "pattern": r"^\{.+\}$"}


class Scalar(Shape):
    """A single value. A subclass's `parse` converts its text, or raises ValueError."""

    wanted = "text"

    def read(self, node: YamlNode, at: ReadContext) -> Any:
        if isinstance(node.value, dict):
            raise node.place.error(
                f"expected {self.wanted}, but YAML reads a mapping here: {QUOTE_IT}"
            )
        if isinstance(node.value, list):
            raise node.place.error(f"expected {self.wanted}, not a list")
        try:
            return self.parse(self.fill(node.value, at.params))
        except ValueError as error:
            message = str(error) or f"expected {self.wanted}, not {shorten(node.value)}"
            raise node.place.error(message) from None

    def fill(self, text: str, params: Params) -> str:
        return params.fill(text, template=False)

    def parse(self, text: str) -> Any:
        return text

    def write(self, value: Any, params: Params) -> Any:
        return value

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": ["string", "number", "boolean"]}


class Literal(Scalar):
    """Text that takes no params."""

    def fill(self, text: str, params: Params) -> str:
        return text


@dataclass(eq=False, repr=False)
class Text(Scalar):
    """Text in which params are filled in."""

    # Other placeholders are filled in later, and {{ and }} are braces.
    template: bool = False

    def fill(self, text: str, params: Params) -> str:
        return params.fill(_without_near_secrets(text), template=self.template)

    def write(self, value: str, params: Params) -> str:
        return params.restore(value, template=self.template)


class OptionText(Text):
    """Text that nothing fills later, so a {name} that is no param is an error."""

    def fill(self, text: str, params: Params) -> str:
        return params.fill_all(_without_near_secrets(text))

    def write(self, value: str, params: Params) -> str:
        return super().write(escape_option(value), params)


class UrlPattern(Text):
    """A wildcard or /regex/ that is matched against URLs."""

    def parse(self, text: str) -> str:
        """It is matched against normalized URLs, so a site that it writes out is normalized."""
        site = re.match(r"https?://[^/*?#{@\\]+/", text, re.IGNORECASE)
        return (weburl.normalize(site[0]) or site[0]) + text[site.end() :] if site else text


def _without_near_secrets(text: str) -> str:
    if "{" in text and (found := re.search(_NEARLY_A_SECRET, text, re.ASCII)):
        name = re.sub(r"\W", "_", found[1].partition(".")[2]).lower()
        raise ValueError(f"a secret is written {{secret.{name}}}")
    return text


@dataclass(eq=False, repr=False)
class Integer(Scalar):
    """A whole number within bounds."""

    least: int = 0
    most: int = INT32
    wanted = "a whole number"

    def parse(self, text: str) -> int:
        # A program that writes JSON may give 1000 as 1000.0.
        if not (found := re.fullmatch(r"([-+]?\d[\d_]{0,30})(\.0)?", text, re.ASCII)):
            raise ValueError
        number = int(found[1].replace("_", ""))
        if not self.least <= number <= self.most:
            bound = f"at least {self.least}" if number < self.least else f"at most {self.most}"
            raise ValueError(f"this must be {bound}")
        return number

    def schema(self, definitions: Definitions) -> Schema:
        return {"anyOf": [{"type": "integer", "minimum": max(self.least, -(2**53))}, _FROM_PARAM]}


class Rate(Scalar):
    """A number of requests a second."""

    wanted = "a number of requests a second, as 5 or 0.5"

    def parse(self, text: str) -> float:
        if not re.fullmatch(r"(\d{1,20}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text, re.ASCII):
            raise ValueError
        return float(text)

    def write(self, value: float, params: Params) -> float:
        return int(value) if value.is_integer() else value

    def schema(self, definitions: Definitions) -> Schema:
        return {"anyOf": [{"type": "number", "minimum": 0}, _FROM_PARAM]}


@dataclass(eq=False, repr=False)
class Flag(Scalar):
    """True or false, also written yes, no, on or off."""

    # The field says the opposite of the key.
    inverted: bool = False
    wanted = "true or false"

    def parse(self, text: str) -> bool:
        if text.lower() not in ("true", "yes", "on", "false", "no", "off"):
            raise ValueError
        return (text.lower() in ("true", "yes", "on")) != self.inverted

    def write(self, value: bool, params: Params) -> bool:
        return value != self.inverted

    def schema(self, definitions: Definitions) -> Schema:
        return {"anyOf": [{"type": "boolean"}, _FROM_PARAM]}


@dataclass(eq=False, repr=False)
class OneOf(Scalar):
    """One of a fixed set of words, each standing for a value."""

    options: Mapping[str, Any]

    def parse(self, text: str) -> Any:
        if text.lower() not in self.options:
            raise ValueError(f"unknown value {shorten(text)}{suggest(text, self.options)}")
        return self.options[text.lower()]

    def write(self, value: Any, params: Params) -> Any:
        return next((name for name, option in self.options.items() if option == value), value)

    def schema(self, definitions: Definitions) -> Schema:
        return {"enum": list(self.options)}


def _largest_unit(amount: int, units: Mapping[str, int]) -> str:
    unit = next(name for name, size in units.items() if amount % size == 0)
    return f"{amount // units[unit]}{unit}"


@dataclass(eq=False, repr=False)
class Duration(Scalar):
    """A length of time, such as 30s or 1h30m."""

    # The seconds that `never` stands for, where it is allowed.
    never: int = 0
    # A number with no unit is seconds.
    bare: bool = False
    wanted = "a length of time with its unit, as 30s, 15m, 1h30m or 7d"
    _MILLISECONDS: ClassVar = {
        "w": 604_800_000,
        "d": 86_400_000,
        "h": 3_600_000,
        "m": 60_000,
        "s": 1000,
        "ms": 1,
    }
    _PART = rf"({_NUMBER}) ?(ms|[wdhms]) ?"
    _LONGEST_MS = 1000 * 365 * 86_400_000

    def parse(self, text: str) -> dict[str, int]:
        if self.never and text == "never":
            return {"seconds": self.never}
        if self.bare and re.fullmatch(_NUMBER, text):
            text += "s"
        if not re.fullmatch(f"(?:{self._PART})+", text):
            raise ValueError
        parts = re.findall(self._PART, text)
        total = round(sum(float(amount) * self._MILLISECONDS[unit] for amount, unit in parts))
        if not 0 < total <= self._LONGEST_MS:
            raise ValueError("a length of time must be between 1ms and 1000 years")
        return {"seconds": total // 1000, "nanos": total % 1000 * 1_000_000}

    def write(self, value: Any, params: Params) -> str | None:
        if self.never and value.seconds >= self.never:
            return "never"
        total = value.ToMilliseconds()
        units = {unit: size for unit, size in self._MILLISECONDS.items() if unit != "w"}
        return _largest_unit(total, units) if total else None

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": ["string", "number"] if self.bare else "string"}


class Size(Scalar):
    """A number of bytes, such as 500KB."""

    wanted = "a size, as 500KB or 64MiB"
    _BYTES: ClassVar = {
        "GiB": 2**30,
        "GB": 10**9,
        "MiB": 2**20,
        "MB": 10**6,
        "KiB": 2**10,
        "KB": 1000,
        "B": 1,
    }

    def parse(self, text: str) -> int:
        found = re.fullmatch(rf"({_NUMBER}) ?([KMG]i?B|B?)", text, re.IGNORECASE | re.ASCII)
        if not found:
            raise ValueError
        sizes = {unit.lower(): size for unit, size in self._BYTES.items()}
        size = round(float(found[1]) * sizes[found[2].lower() or "b"])
        if not 0 < size <= 2**40:
            raise ValueError("a size must be between 1B and 1024GiB")
        return size

    def write(self, value: int, params: Params) -> str:
        return _largest_unit(value, self._BYTES)

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": ["string", "integer"]}


class LossLimit(Scalar):
    """A count or a percentage, for a Tolerance's `failed` or `failed_share`."""

    wanted = "a number, or a share from 0% to 100%"

    def parse(self, text: str) -> dict[str, float]:
        if re.fullmatch(r"\d{1,18}", text):
            return {"failed": int(text), "failed_share": 0}
        found = re.fullmatch(rf"({_NUMBER}) ?%", text)
        if not found or float(found[1]) > 100:
            raise ValueError
        return {"failed": 0, "failed_share": float(f"{found[1]}e-2")}

    def write(self, value: Any, params: Params) -> Any:
        if value.failed_share:
            return f"{value.failed_share * 100:.12f}".rstrip("0").rstrip(".") + "%"
        return value.failed or None

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": ["string", "integer"]}


class Unquoted(str):
    """A JSON number, boolean or null, to be printed as it was written."""


@dataclass(eq=False, repr=False)
class Json(Shape):
    """Any value, as JSON text. Only what JSON itself would call a number or a boolean is one."""

    template: bool = False

    def read(self, node: YamlNode, at: ReadContext) -> str:
        if isinstance(node.value, list):
            return f"[{','.join(self.read(item, at) for item in node.value)}]"
        if isinstance(node.value, dict):
            if self.template and node.is_placeholder:
                raise node.place.error(f"YAML reads {{...}} as a mapping: {QUOTE_IT}")
            pairs = (f"{_quoted(k)}:{self.read(item, at)}" for k, item in node.value.items())
            return f"{{{','.join(pairs)}}}"
        if node.is_null:
            return "null"
        if node.plain and JSON_SCALAR.fullmatch(node.value.lower()):
            return node.value.lower()
        if not self.template:
            return _quoted(Scalar().read(node, at))
        if JSON_SCALAR.fullmatch(whole := at.params.whole(node.value) or ""):
            return whole
        return _quoted(Text(template=True).read(node, at))

    def write(self, value: str, params: Params) -> Any:
        data = json.loads(value, parse_int=Unquoted, parse_float=Unquoted)
        return Unquoted("null") if data is None else data

    def schema(self, definitions: Definitions) -> Schema:
        return {}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


TEXT = Text()
TEXTS = ListOf(TEXT)
TEMPLATE = Text(template=True)
