"""CSS selectors, with jQuery's filters and leading combinators on top of the standard engine."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import StepError, unquote

Nodes = list[dom.Element]
# The page is passed along for its time limit.
Filter = Callable[[Nodes, ParsedPage], Nodes]
# From a node, and whether the node itself may match.
Select = Callable[[dom.Node, bool, ParsedPage], Nodes]

_PLACES = {
    "first": slice(0, 1),
    "last": slice(-1, None),
    "even": slice(0, None, 2),
    "odd": slice(1, None, 2),
}
_RANGES: dict[str, Callable[[int], slice]] = {
    "eq": lambda n: slice(n, n + 1 or None),
    "gt": lambda n: slice(n + 1, None) if n != -1 else slice(0),
    "lt": lambda n: slice(n),
}
_BY_PATTERN = ("matches", "matchesown", "matchesattr")
# jQuery's names for kinds of element.
_KINDS = {
    "header": ":is(h1, h2, h3, h4, h5, h6)",
    "input": ":is(input, select, textarea, button)",
    "button": ":is(button, input[type=button i])",
    "submit": ":is(input[type=submit i], button[type=submit i], button:not([type]))",
    "selected": ":is(option:checked)",
    "parent": ":not(:empty)",
} | {kind: f":is(input[type={kind} i])" for kind in "checkbox radio password file image".split()}
_PIECE = re.compile(
    r"\s*[,>+~]\s*|\s+|::?[\w-]*|(?:\\[\da-fA-F]{1,6}\s?|\\.|[^\s,>+~:\[])+|\[", re.S
)
_NESTED = re.compile(r"""\\.|(?<=[(=\s])(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|[()\[\]]""", re.S)
_COMPARISON = re.compile(r"\[\s*([^\s=~|^$*!]+)\s*([~|^$*!]?)=\s*(.*?)(\s+[isIS])?\s*\]", re.S)


class SelectorToken(NamedTuple):
    """A combinator, a comma, a pseudo-class, an attribute test, or a run of names."""

    text: str
    column: int

    @property
    def combines(self) -> bool:
        return self.text in (" ", ">", "+", "~")


def split_arms(text: str, column: int) -> list[list[SelectorToken]]:
    """The pieces of each selector in a comma-separated list."""
    arms: list[list[SelectorToken]] = [[]]
    for piece in _pieces(text, column):
        if piece.text == ",":
            arms.append([])
        else:
            arms[-1].append(piece)
    if len(arms) > 1 and not all(arms):
        raise StepError("a comma needs a selector on each side", column)
    return arms


def _pieces(text: str, column: int) -> Iterator[SelectorToken]:
    position = 0
    while found := _PIECE.match(text, position):
        end = found.end()
        if found[0] == "[":
            end = _closed(text, position, column)
        elif found[0][0] == ":" and text.startswith("[" if found[0] == ":" else "(", end):
            end = _closed(text, end, column)
        piece = text[position:end].strip() or " "
        # RuiJi's selectors may have a colon before an attribute test, as in dd:[class='a'].
        if piece.startswith(":[") and "=" in piece:
            piece = piece[1:]
        yield SelectorToken(piece, column + position)
        position = end


def _closed(text: str, opening: int, column: int) -> int:
    """The position after the bracket that closes this one."""
    brackets, depth = "()" if text[opening] == "(" else "[]", 0
    for found in _NESTED.finditer(text, opening):
        depth += (found[0] == brackets[0]) - (found[0] == brackets[1])
        if not depth:
            return found.end()
    raise StepError(f"this {brackets[0]} is never closed", column + opening)


def compile_arms(arms: list[list[SelectorToken]]) -> Select:
    selects = [_compile_arm(arm) for arm in arms]
    if len(selects) == 1:
        return selects[0]
    return lambda node, with_self, page: dom.in_page_order(
        found for select in selects for found in select(node, with_self, page)
    )


def standard_form(arms: list[list[SelectorToken]]) -> str:
    """The selector as the engine takes it from a whole page; empty if it needs more than that."""
    (pieces, *others) = arms
    if others or not pieces or pieces[0].combines or pieces[0].text == ":scope":
        return ""
    compounds = _compounds([SelectorToken(" ", pieces[0].column), *pieces])
    if any(each.filters for each in compounds):
        return ""
    return " ".join(f"{each.combinator} {each.standard}" for each in compounds).strip()


class _Compound(NamedTuple):
    combinator: str
    # Standard CSS, then what narrows its matches.
    standard: str
    filters: list[Filter]


def _compile_arm(pieces: list[SelectorToken]) -> Select:
    if pieces and pieces[0].text == ":scope":
        return _compile_walk(pieces[1:])
    if not pieces or pieces[0].combines:
        return _compile_walk(pieces)
    first, *later = _compounds([SelectorToken(" ", pieces[0].column), *pieces])
    filters, tail = first.filters, ""
    while later and not filters:
        combinator, standard, filters = later.pop(0)
        tail += f" {combinator} {standard}"
    # The engine looks at ancestors outside the node, unless the selector is tied to :scope.
    whole = first.standard + tail
    inside = f":scope {whole}" if tail else whole
    from_self = f"{inside}, :scope:is({first.standard}){tail}"

    def select(node: dom.Node, with_self: bool, _: ParsedPage) -> Nodes:
        if not with_self:
            return node.select(whole if type(node) is dom.Document else inside)
        if tail:
            return node.select(from_self)
        found = node.select(whole)
        return [node, *found] if isinstance(node, dom.Element) and node.matches(whole) else found

    if not filters:
        return select
    return lambda node, with_self, page: _walk(
        _narrow(select(node, with_self, page), filters, page), later, page
    )


def _compile_walk(pieces: list[SelectorToken]) -> Select:
    """A selector that starts at the node itself."""
    own = next((index for index, piece in enumerate(pieces) if piece.combines), len(pieces))
    filters, later = _filters(pieces[:own]), _compounds(pieces[own:])
    return lambda node, _, page: _walk(_narrow([node], filters, page), later, page)  # type: ignore[list-item]


def _narrow(nodes: Nodes, filters: list[Filter], page: ParsedPage) -> Nodes:
    for narrow in filters:
        nodes = narrow(nodes, page)
    return nodes


def _walk(nodes: Nodes, compounds: list[_Compound], page: ParsedPage) -> Nodes:
    for combinator, standard, filters in compounds:
        if combinator in "+~":
            found = [node for node in _siblings(nodes, combinator) if node.matches(standard)]
        else:
            # On a whole page, :scope is the html element, which must itself be found.
            anywhere = combinator == " " and nodes and isinstance(nodes[0], dom.Document)
            selector = standard if anywhere else f":scope {combinator} {standard}"
            found = [each for node in page.in_time(nodes) for each in node.select(selector)]
        nodes = _narrow(dom.in_page_order(found) if len(nodes) > 1 else found, filters, page)
    return nodes


def _siblings(nodes: Nodes, combinator: str) -> Iterator[dom.Element]:
    seen = set()
    for node in nodes:
        for sibling in node.next_siblings:
            if isinstance(sibling, dom.Element):
                if sibling in seen:
                    break
                seen.add(sibling)
                yield sibling
                if combinator == "+":
                    break


def _compounds(pieces: list[SelectorToken]) -> list[_Compound]:
    """The pieces start with a combinator."""
    starts = [index for index, piece in enumerate(pieces) if piece.combines]
    compounds = []
    for start, end in zip(starts, [*starts[1:], len(pieces)], strict=False):
        combinator, *own = pieces[start:end]
        if not own:
            raise StepError(f"a selector must follow {combinator.text!r}", combinator.column)
        plain = next((index for index, piece in enumerate(own) if _is_filter(piece)), len(own))
        compounds.append(_Compound(combinator.text, _standard(own[:plain]), _filters(own[plain:])))
    return compounds


def _pseudo_class(piece: SelectorToken) -> tuple[str, str, int]:
    """Its name, its argument, and the argument's column."""
    name, _, argument = piece.text[1:].partition("(")
    if piece.text[0] != ":":
        return "", "", 0
    return name.lower(), argument[:-1].strip(), piece.column + len(name) + 2


def _is_filter(piece: SelectorToken) -> bool:
    name, argument, column = _pseudo_class(piece)
    if name in ("not", "has", "is"):
        return any(_is_filter(inner) for arm in split_arms(argument, column) for inner in arm)
    return name in _PLACES or name in _RANGES or name in ("contains", *_BY_PATTERN)


def _standard(pieces: list[SelectorToken]) -> str:
    selector = ""
    for piece in pieces:
        selector += _spelled(piece)
        try:
            dom.check_selector(selector)
        except ValueError as error:
            reason = str(error).rpartition('": ')[2].partition(" at position")[0]
            hint = "; the endings are :text :html :ohtml :[attr]" if piece.text[0] == ":" else ""
            raise StepError(f"bad selector at {piece.text}: {reason}{hint}", piece.column) from None
    return selector or "*"


def _spelled(piece: SelectorToken) -> str:
    """In standard CSS: jQuery allows [a!=b] and any unquoted value, and XML has prefixes."""
    name, argument, column = _pseudo_class(piece)
    if name in ("not", "has", "is"):
        arms = ("".join(map(_spelled, arm)) for arm in split_arms(argument, column))
        return f":{name}({', '.join(arms)})"
    if name in _KINDS and not argument:
        return _KINDS[name]
    if found := _COMPARISON.fullmatch(piece.text):
        attribute, operator, value, flag = found.groups("")
        if not value.startswith(('"', "'")):
            value = '"' + value.replace('"', '\\"') + '"'
        test = f"[{attribute}{operator.strip('!')}={value}{flag}]"
        return f":not({test})" if operator == "!" else test
    return re.sub(r"^(\w+)\|(?=\w)", r"\1\\:", piece.text)


def _filters(pieces: list[SelectorToken]) -> list[Filter]:
    return [_filter(piece) for piece in pieces]


def _filter(piece: SelectorToken) -> Filter:
    if not _is_filter(piece):
        standard = _standard([piece])
        return lambda nodes, _: [node for node in nodes if node.matches(standard)]
    name, argument, column = _pseudo_class(piece)
    if name == "contains":
        wanted = " ".join(unquote(argument).split())
        if not wanted:
            raise StepError(":contains needs a text, as in :contains(Price)", piece.column)
        return lambda nodes, page: [
            node for node in page.in_time(nodes) if wanted in visible_text(node)
        ]
    if name in _BY_PATTERN:
        from fyke.steps.pattern_filters import pattern_filter

        return pattern_filter(name, argument, column)
    if name == "has":
        select = compile_arms(split_arms(argument, column))
        return lambda nodes, page: [
            node for node in page.in_time(nodes) if select(node, False, page)
        ]
    if name in ("not", "is"):
        return _membership([_arm_filter(arm) for arm in split_arms(argument, column)], name == "is")
    if name in _PLACES and not argument:
        place = _PLACES[name]
    elif name in _RANGES and re.fullmatch(r"-?[0-9]{1,9}", argument):
        place = _RANGES[name](int(argument))
    else:
        needs = "takes no argument" if name in _PLACES else f"needs a number, as in :{name}(0)"
        raise StepError(f":{name} {needs}", piece.column)
    return lambda nodes, _: nodes[place]


def _arm_filter(arm: list[SelectorToken]) -> Filter:
    if not any(piece.combines for piece in arm):
        filters = _filters(arm)
        return lambda nodes, page: _narrow(nodes, filters, page)
    select = _compile_arm(arm)
    return lambda nodes, page: nodes and select([nodes[0], *nodes[0].ancestors][-1], False, page)


def _membership(arms: list[Filter], wanted: bool) -> Filter:
    def narrow(nodes: Nodes, page: ParsedPage) -> Nodes:
        members = {node for arm in arms for node in arm(nodes, page)}
        return [node for node in nodes if (node in members) == wanted]

    return narrow
