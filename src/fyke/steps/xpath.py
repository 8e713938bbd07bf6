"""The xpath step."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any

from fyke.content import dom
from fyke.content.strings import attribute_text
from fyke.steps.page import NeedsIsolation, ParsedPage
from fyke.steps.syntax import UNBOUNDED, Arguments, Step, StepFailure
from fyke.steps.values import (
    ReadPart,
    is_blank,
    node_of,
    read,
    removing,
    with_controls,
    without_blanks,
)

_ENDING = re.compile(r"(?<!:):(?:(text|rawtext|o?xml|o?html)|\[\s*([^\s\]]+)\s*\])$")
_ATTRIBUTE_RESULT = re.compile(r"@(content|value|data-[\w-]+)(?:[\s)]|\[\d+\])*$")
_PARTS = {
    "text": "text",
    "rawtext": "raw",
    "xml": "inner",
    "html": "inner",
    "oxml": "outer",
    "ohtml": "outer",
}
_NAME = r"[^\W\d][\w.-]*"
_TOKEN = re.compile(
    rf"""\s*("[^"]*"|'[^']*'|{_NAME}(?::(?:{_NAME}|\*))?(?:\s*::|\s*\()?|[\d.]+|//|[!<>]=|\S)"""
)
_NAME_TEST = re.compile(rf"\*|{_NAME}(?::(?:{_NAME}|\*))?")
_FAR_AXES = ("following", "preceding")
_PATTERN_FUNCTIONS = ("re:", "str:", "matches", "replace", "tokenize")

# What may be left to run without a way to stop it: a few seconds' worth.
SAFE_OPERATIONS = 5e8
# Reading this much text costs no more than a visit to one node.
_BYTES_FOR_A_NODE = 64
_COUNT_NODES = dom.compile_xpath("count(//node())")
_COUNT_WITH_ATTRIBUTES = dom.compile_xpath("count(//node()) + count(//@*)")
_ANY_ATTRIBUTE = re.compile(r"@\s*(?:\*|node|[\w.-]+:)|(?:attribute|namespace)\s*::")


def xpath(arguments: Arguments) -> Step:
    path, part = arguments.rest("a path"), "outer"
    if ending := _ENDING.search(path):
        path = path[: ending.start()].rstrip() or "."
        part = _PARTS[ending[1]] if ending[1] else "@" + ending[2]
    tokens = _TOKEN.findall(path)
    if arguments.inverse and len(tokens) > 2 and tokens[-2] == "@" and tokens[-3][0] == "/":
        tokens, part = [*tokens[:-2], "self::", "*"], "@" + tokens[-1]
    elif arguments.inverse and tokens[-3:] == ["/", "text(", ")"]:
        tokens, part = tokens[:-3] or ["."], "text"
    return _step(tokens, part, arguments)


def _step(tokens: list[str], part: str, arguments: Arguments) -> Step:
    path = "".join(tokens)
    try:
        # By whether the value's own node belongs to it.
        paths = {own: dom.compile_xpath(_rewritten(tokens, own)) for own in (False, True)}
        on_page = dom.compile_xpath(_rewritten(tokens, None))
    except (ValueError, TypeError) as error:
        reason = re.sub(r"^xpath: | at offset \d+", "", str(error))
        raise arguments.error(f"bad XPath: {reason}") from None

    attribute = _ATTRIBUTE_RESULT.search(path)
    degree = _degree(tokens)
    most_nodes = SAFE_OPERATIONS ** (1 / degree)
    # An element has at most one attribute of a given name.
    count = _COUNT_WITH_ATTRIBUTES if _ANY_ATTRIBUTE.search(path) else _COUNT_NODES

    def evaluate(value: Any, page: ParsedPage) -> list[Any]:
        node, with_self = node_of(value)
        # A node takes about four bytes at the least, which spares small pages the count.
        doubtful = degree > 1 and page.shares_process and len(page.body) > 4 * most_nodes
        if doubtful and _tree_size(node, page, count) > most_nodes:
            raise NeedsIsolation
        try:
            found = (on_page if isinstance(node, dom.Document) else paths[with_self])(node)
        except (ValueError, TypeError, re.error) as error:
            raise StepFailure(str(error)) from None
        return found if isinstance(found, list) else [_scalar(found)]

    def run(values: list[Any], page: ParsedPage, read_part: ReadPart = read) -> list[Any]:
        results = []
        for value in values:
            for found in evaluate(value, page):
                if isinstance(found, dom.Element | dom.Document):
                    results += read_part((found,), part, page)
                elif isinstance(found, dom.Node):
                    results += without_blanks([getattr(found, "data", None)])
                elif attribute and isinstance(found, str) and part != "text":
                    results += without_blanks([attribute_text(attribute[1], found)])
                elif not is_blank(found):
                    collapse = part == "text" and isinstance(found, str)
                    results.append(" ".join(found.split()) if collapse else found)
            page.check_time()
        return results

    def find(copy: Any, page: ParsedPage) -> list[tuple[dom.Node, str]]:
        nodes = evaluate(copy, page)
        if not all(isinstance(node, dom.Node) for node in nodes):
            raise StepFailure("-r needs a path to elements or to an attribute")
        return [(node, part) for node in nodes]

    if arguments.inverse:
        return Step(removing(find), degree=degree)
    step = Step(run, degree=degree)
    if part[0] == "@":
        step.run_for_controls = functools.partial(run, read_part=with_controls)
    elif part == "outer" and (owners := _owners(tokens)):
        step.run_for_controls = _step(*owners, arguments).run_for_controls
    return step


def _owners(tokens: list[str]) -> tuple[list[str], str] | None:
    """A path to a link's attribute, or a union of such, as the path to the links and that part."""
    arms: list[list[str]] = [[]]
    ending, depth = ["/", "@", *tokens[-1:]], 0
    for token in tokens:
        depth += (token[-1] in "[(") - (token in ("]", ")"))
        if token == "|" and not depth:
            arms.append([])
        else:
            arms[-1].append(token)
    if ending[-1] not in ("href", "onclick") or any(e[-3:] != ending or not e[:-3] for e in arms):
        return None
    return [token for arm in arms for token in ("|", *arm[:-3])][1:], "@" + tokens[-1]


def _tree_size(node: dom.Node, page: ParsedPage, count: Callable[[dom.Node], Any]) -> float:
    """The size, in nodes, of all that a path can reach from this node."""
    key = [node, *node.ancestors][-1], count
    known, size = page.cache.get("tree size", (None, 0))
    if known != key:
        size = count(node) + len(page.body) / _BYTES_FOR_A_NODE
        page.cache["tree size"] = key, size
    return float(size)


def _scalar(found: Any) -> Any:
    if not isinstance(found, float):
        return found
    if not math.isfinite(found):
        return None
    return int(found) if found.is_integer() and abs(found) < 2**53 else found


def _rewritten(tokens: list[str], with_self: bool | None) -> str:
    """The path, with prefixes matched as written and, unless on a page, // tied to the node."""
    output, depth, after_operand, index = [], 0, False, 0
    while index < len(tokens):
        token, index = tokens[index], index + 1
        is_name = _NAME_TEST.fullmatch(token) is not None
        if token == "//" and not after_operand and not depth and with_self is not None:
            token = ".//"
            if with_self and index < len(tokens) and _NAME_TEST.fullmatch(tokens[index]):
                end = _after_predicates(tokens, index + 1)
                test, index = _rewritten(tokens[index:end], None), end
                token, is_name = f"(self::{test} | .//{test})", True
        elif is_name and ":" in token:
            whole = token[-1] != "*"
            token = f"*[name() = '{token}']" if whole else f"*[starts-with(name(), '{token[:-1]}')]"
        depth += (token == "[") - (token == "]")
        # After an operand, a name or * is an operator: and, or, div, times.
        after_operand = not after_operand if is_name else token[-1] in ")]\"'.0123456789"
        output.append(token)
    return " ".join(output)


def _after_predicates(tokens: list[str], index: int) -> int:
    depth = 0
    while index < len(tokens) and (depth or tokens[index] == "["):
        depth += (tokens[index] == "[") - (tokens[index] == "]")
        index += 1
    return index


def _degree(tokens: list[str]) -> int:
    """Each search that may be repeated for every node multiplies the work by the page's size."""
    degree, depth = 1, 0
    for before, token in zip(["", *tokens], tokens, strict=False):
        depth += (token == "[") - (token == "]")
        if token.startswith(_PATTERN_FUNCTIONS) and token[-1] == "(":
            return UNBOUNDED
        if token.endswith("::"):
            degree += depth > 0 or token.startswith(_FAR_AXES)
        elif depth:
            degree += token in ("//", "..") or (token == "/" and not _NAME_TEST.fullmatch(before))
        else:
            degree += token[-1] in "=<>"
    return degree
