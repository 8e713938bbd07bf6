"""Shapes for steps, and the ways in which YAML misreads them."""

import itertools
import re
from typing import Any

from fyke.languages.jobfile.document import QUOTE_IT, YamlNode
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.scalars import Literal
from fyke.languages.jobfile.shapes import Definitions, ListOf, ReadContext, Schema, Shape, Values
from fyke.languages.locations import shorten
from fyke.steps import STEP_NAMES

_READS_ATTRIBUTE = re.compile(
    r"(css|xpath) .*(:\[[\w:-]{1,80}\]|::attr\([\w:-]{1,80}\)|/@[\w:-]{1,80})$"
)
_READS_TEXT = re.compile(r"(css|xpath) .*(:text|:html|:\[[\w:-]{1,80}\])$|url$|header ")
_SELECTS = re.compile(r"(css|xpath) ")
_WORKS_ON_TEXT = re.compile(r"(reg|regS|regR|ex|exp|text|match|expand|slice) ")


class StepShape(Literal):
    """One step's line. It refuses the forms that YAML would silently misread."""

    wanted = "a step, as 'css h1:text'"

    def read(self, node: YamlNode, at: ReadContext) -> str:
        if isinstance(node.value, dict) and " " in (key := next(iter(node.value), "")):
            step = shorten(key + ": ...")
            raise node.place.error(f"YAML reads ': ' in {step} as the end of a key: {QUOTE_IT}")
        line: str = super().read(node, at).strip()
        if node.is_null:
            raise node.place.error(f"expected {self.wanted}")
        if any(each.strip().partition(" ")[0] in STEP_NAMES for each in node.later_lines):
            raise node.place.error(
                "YAML reads these lines as one step; write each step on a line that starts"
                " with '- ', or one step on one line"
            )
        if "\b" in line:
            raise node.place.error(
                "in double quotes \\b is a backspace; use single quotes, in which it is itself"
            )
        # After an ending, or with a space of its own, a # is a real comment.
        if node.plain and re.match(r"[ \t]+#\S", node.rest) and not _READS_TEXT.match(line):
            raise node.place.right(len(line) + node.rest.index("#")).error(
                f"YAML reads ' #' as the start of a comment, leaving {shorten(line)}: {QUOTE_IT}"
            )
        return line

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": "string"}


class ChainShape(Shape):
    """One step, or a list of steps."""

    _steps = ListOf(StepShape())

    def read(self, node: YamlNode, at: ReadContext) -> Values:
        if node.value == []:
            raise node.place.error(f"expected {StepShape.wanted}")
        return {"steps": self._steps.read(node, at.into(node, "steps"))}

    def write(self, value: Any, params: Params) -> Any:
        return self._steps.write(value.steps, params) or None

    def schema(self, definitions: Definitions) -> Schema:
        definitions["steps"] = self._steps.schema(definitions)
        return {"$ref": "#/$defs/steps"}


class SingleChainShape(ChainShape):
    """One chain, read into a field that is a list of chains."""

    def read(self, node: YamlNode, at: ReadContext) -> Any:
        return [super().read(node, at.into(node, 0))]

    def write(self, value: Any, params: Params) -> Any:
        return super().write(value[0], params) if len(value) == 1 else None


def _may_be_one_chain(first: Any, second: Any) -> bool:
    texts = isinstance(first, str) and isinstance(second, str)
    return bool(texts and _READS_TEXT.match(first) and _WORKS_ON_TEXT.match(second))


class ConditionsShape(ListOf):
    """A list of chains that are each a test of their own, as under `when`."""

    def items_of(self, node: YamlNode) -> list[YamlNode]:
        items = super().items_of(node)
        for first, second in itertools.pairwise(items):
            if _may_be_one_chain(first.value, second.value):
                raise second.place.error(
                    "is this a test of its own, or does it go on from the step before?"
                    " Write [[A], [B]] for two tests, or [[A, B]] for one"
                )
        return items

    def write(self, value: Any, params: Params) -> Any:
        items = super().write(value, params)
        if isinstance(items, list) and any(map(_may_be_one_chain, items, items[1:])):
            return [[item] if isinstance(item, str) else item for item in items]
        return items


class LinksShape(ListOf):
    """A list of links to follow. A flat list of steps is split where a new selector begins."""

    def items_of(self, node: YamlNode) -> list[YamlNode]:
        items = super().items_of(node)
        if not all(isinstance(item.value, str) for item in items):
            return items
        chains: list[list[YamlNode]] = []
        for item in items:
            ended = not chains or _READS_ATTRIBUTE.match(str(chains[-1][-1].value))
            if not chains or (ended and _SELECTS.match(str(item.value))):
                chains.append([])
            chains[-1].append(item)
        return [YamlNode(chain, chain[0].place) for chain in chains]

    def write(self, value: Any, params: Params) -> Any:
        items = super().write(value, params)
        if isinstance(items, list):
            return [item if isinstance(item, dict) else {"steps": item} for item in items]
        return items
