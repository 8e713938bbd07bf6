"""The shape of a start's `vars`, and of the counter that a range with no end stands for."""

import re
from typing import Any

from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.scalars import INT64, Duration, Flag, Integer, Text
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
from fyke.templates.ranges import padding_of
from fyke.templates.values import is_time_format

_TEXT = Text()
_WHOLE = Integer(-INT64, INT64)
_FORMAT = Key("format", _TEXT, "How a value is written: 04d, %Y/%m/%d, unix, unix_ms.")
_NUMBERS = MessageShape(
    "a number range",
    [
        Key("start", _WHOLE, "The first number.", field="numbers.start"),
        Key(
            "end", _WHOLE, "The last. With none, count until a page is empty.", field="numbers.end"
        ),
        Key("step", _WHOLE, "Default: 1.", field="numbers.step"),
        _FORMAT,
    ],
)
_TIMES = MessageShape(
    "a date range",
    [
        Key("start", _TEXT, "An ISO 8601 date or time, today, or today-7d.", field="times.start"),
        Key("end", _TEXT, "The last one, written the same way.", field="times.end"),
        Key("period", Duration(), "The step. Default: 1d.", field="times.period"),
        _FORMAT,
    ],
)
_VALUES = MessageShape(
    "a list of values",
    [
        Key("values", ListOf(_TEXT, listed=True), "The values.", field="list.values"),
        Key("now", Flag(), "The one value is the run's start time."),
        _FORMAT,
    ],
    short="values",
)


class VariableShape(Shape):
    """A start's variable: a list, a range of numbers or times, or `now`."""

    def read(self, node: YamlNode, at: ReadContext) -> Values:
        if node.value == "now":
            return {"now": True}
        if node.plain and (span := re.fullmatch(r"(\d+) ?(?:-|\.\.) ?(\d+)", str(node.value))):
            raise node.place.error(
                f"for a range, write {{start: {span[1]}, end: {span[2]}}}; for one value, quote it"
            )
        if not isinstance(node.value, dict) or node.value.keys() & {"values", "now"}:
            values = _VALUES.read(node, at)
            if "list" in values and "now" in values:
                raise node.place.error("a variable has `values` or `now`, not both")
            return values
        start = node.value.get("start")
        text = _TEXT.read(start, at) if start else "0"
        written_as = _TEXT.read(node.value["format"], at) if "format" in node.value else ""
        # 20220601 is a day wherever the other keys are those of days.
        of_days = len(text) == 8 and ("period" in node.value or is_time_format(written_as))
        numbers = re.fullmatch(r"[-+]?[\d_]+", text) and not of_days
        values = (_NUMBERS if numbers else _TIMES).read(node, at)
        if numbers and (padding := padding_of(text)):
            values.setdefault("format", padding)
        if "start" not in {**values.get("numbers", {}), **values.get("times", {})}:
            raise node.place.error("a range needs a `start`")
        if values.get("numbers", {}).get("step") == 0:
            raise node.value["step"].place.error("a step of 0 would never end")
        return values

    def write(self, value: Any, params: Params) -> Any:
        if value.HasField("numbers"):
            ends = {"start": value.numbers.start, "end": value.numbers.end}
            return ends | _NUMBERS.write(value, params)
        if value.now and not value.format:
            return "now"
        return (_TIMES if value.HasField("times") else _VALUES).write(value, params)

    def schema(self, definitions: Definitions) -> Schema:
        return {"anyOf": [each.schema(definitions) for each in (_NUMBERS, _TIMES, _VALUES)]}


def lower_counter(start: Values, node: YamlNode) -> None:
    """Turn a number range with no end into the start's counter."""
    for variable in list(start.get("vars", ())):
        if "end" in variable.get("numbers", {"end": 0}):
            continue
        assert isinstance(node.value, dict)
        place, name = node.value["vars"].place, variable["name"]
        if "counter" in start.setdefault("next", {}):
            raise place.error(f"only one variable can count without an end; give {name!r} an `end`")
        if "format" in variable:
            written = f"{{{name}:{variable['format']}}}"
            raise place.error(f"a range with no end takes its format in the template: {written}")
        start["next"]["counter"] = {"name": name, **variable["numbers"]}
        start["vars"].remove(variable)


def print_counter(written: Values, start: Any) -> None:
    if not start.next.HasField("counter"):
        return
    counter = start.next.counter
    step = {"step": counter.step} if counter.step else {}
    written.setdefault("vars", {})[counter.name] = {"start": counter.start, **step}
    del written["next"]["counter"]
    if not written["next"]:
        del written["next"]
