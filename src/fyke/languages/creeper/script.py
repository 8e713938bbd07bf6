"""Parses a script into towns and nodes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fyke.languages.creeper.tokens import Statement, Token, statements_of
from fyke.languages.locations import shorten
from fyke.languages.spelling import MAX_NESTING

_VALUES = ("string", "number", "name")


class Argument(NamedTuple):
    """`name = value`, or a value alone."""

    name: Token | None
    value: Token


class ScriptCall(NamedTuple):
    """A call of a town or a fun, with its arguments."""

    name: Token
    arguments: list[Argument]


@dataclass
class Town:
    """Creeper's name for a URL template with parameters."""

    # Each parameter's default.
    parameters: dict[str, Token | None]
    template: Token


@dataclass
class ScriptNode:
    """A field in a script: its page, its chain of funs and its children."""

    name: Token
    is_array: bool
    is_key: bool
    page: ScriptCall | None
    funs: list[ScriptCall]
    children: list["ScriptNode"] = field(default_factory=list)


class Script(NamedTuple):
    """A parsed Creeper script."""

    towns: dict[str, Town]
    nodes: list[ScriptNode]


def parse(file: str, text: str) -> Script:
    script = Script({}, [])
    # The nodes that are still open, outermost first, with their indents.
    open_nodes: list[tuple[int, ScriptNode]] = []
    for statement in statements_of(file, text):
        name = statement.expect("a town's or a node's name", "name")
        if statement.peek().kind in ("(", "="):
            if name.text in script.towns:
                raise name.place.error(f"the town {shorten(name.text)} is defined twice")
            script.towns[name.text] = _town(statement)
            continue
        closed = None
        while open_nodes and open_nodes[-1][0] >= statement.indent:
            closed = open_nodes.pop()[0]
        if closed not in (None, statement.indent):
            raise name.place.error("this line is indented like none of the nodes above it")
        if len(open_nodes) == MAX_NESTING:
            raise name.place.error(f"nodes are nested more than {MAX_NESTING} deep")
        node = _node(name, statement)
        (open_nodes[-1][1].children if open_nodes else script.nodes).append(node)
        open_nodes.append((statement.indent, node))
    return script


def _arguments(statement: Statement) -> list[Argument]:
    arguments: list[Argument] = []
    if not statement.accept("("):
        return arguments
    while not statement.accept(")"):
        if arguments:
            statement.expect("a comma or )", ",")
        value = statement.expect("a name, a number or a string", *_VALUES)
        if value.kind == "name" and statement.accept("="):
            arguments.append(Argument(value, statement.expect("a value", *_VALUES)))
        else:
            arguments.append(Argument(None, value))
    return arguments


def _town(statement: Statement) -> Town:
    parameters: dict[str, Token | None] = {}
    for name, value in _arguments(statement):
        if not name and value.kind != "name":
            raise value.place.error("expected a parameter's name")
        parameters[(name or value).text] = value if name else None
    statement.expect('= and the town\'s "template"', "=")
    template = statement.expect('a "template"', "string", "number")
    statement.expect("the end of the line", "end")
    return Town(parameters, template)


def _node(name: Token, statement: Statement) -> ScriptNode:
    is_key = statement.accept("*")
    is_array = statement.accept("[") and statement.expect("]", "]")
    is_key = is_key or statement.accept("*")
    statement.expect("a colon after a node's name, or = after a town's", ":")
    page = None
    if any(token.kind == "->" for token in statement.tokens):
        page = ScriptCall(
            statement.expect("a town or an earlier field", "name"), _arguments(statement)
        )
        statement.expect("->", "->")
    funs: list[ScriptCall] = []
    while not statement.accept("end"):
        if not statement.accept(".") and (funs or not statement.peek().text.startswith("$")):
            statement.expect("a dot" if funs else '$("css"), .text or PAGE -> ...', ".")
        funs.append(
            ScriptCall(statement.expect("a fun, as text or href", "name"), _arguments(statement))
        )
    return ScriptNode(name, bool(is_array), bool(is_key), page, funs)
