"""Lowers a chain of funs to steps."""

import itertools
import json
import re

from fyke.languages.creeper.script import ScriptCall
from fyke.languages.locations import FieldPath, Location, shorten, suggest
from fyke.languages.spelling import slashed

_ENDINGS = {"text": ":text", "html": ":html", "outerHTML": ":ohtml"} | {
    name: f":[{name}]" for name in ("style", "href", "src", "class", "id")
}
# How each fun is written, and the numbers of arguments that it takes.
_FUNS = {name: (f".{name}", {0}) for name in _ENDINGS} | {
    "$": ('$("css")', {1}),
    "$root": ('$root("css")', {1}),
    "attr": ('.attr("name")', {1}),
    "match": ('.match("regex")', {1}),
    "expand": ('.expand("regex", "target")', {2}),
    "calc": (".calc or .calc(digits)", {0, 1}),
}
_SELECTOR_PIECE = re.compile(r"""\\.|"[^"]*"|'[^']*'|[][(),]""")


def _arguments_of(fun: ScriptCall) -> list[str]:
    name = fun.name.text
    if name not in _FUNS:
        raise fun.name.place.error(f"unknown fun {shorten(name)}{suggest(name, _FUNS)}")
    usage, counts = _FUNS[name]
    if len(fun.arguments) not in counts or any(
        a.name or a.value.kind == "name" for a in fun.arguments
    ):
        raise fun.name.place.error(f"write this as {usage}")
    return [argument.value.text for argument in fun.arguments]


def _below(selector: str) -> str:
    """Creeper's $ never matches the node that it starts from, as our css may."""
    depth, cuts = 0, [-1]
    for found in _SELECTOR_PIECE.finditer(selector):
        depth += (found[0] in ("(", "[")) - (found[0] in (")", "]"))
        if found[0] == "," and not depth:
            cuts.append(found.start())
    pieces = (selector[a + 1 : b] for a, b in itertools.pairwise([*cuts, len(selector)]))
    return ", ".join(f":scope {piece.strip()}" for piece in pieces)


def steps_of(
    funs: list[ScriptCall],
    places: dict[FieldPath | str, Location],
    *,
    on_page: bool,
    as_nodes: bool,
) -> list[str]:
    """`on_page`: the chain begins at a whole page. `as_nodes`: its elements are not read."""
    steps: list[str] = []
    # A selection that waits to learn what is read from it.
    selector, selected_at, is_text = "", Location(""), False

    def emit(step: str, place: Location) -> None:
        steps.append(step)
        places.setdefault(step, place)

    def read(ending: str, place: Location) -> None:
        nonlocal selector
        emit(f"css {selector}{ending}", selected_at if selector else place)
        selector = ""

    for fun in funs:
        name, place, arguments = fun.name.text, fun.name.place, _arguments_of(fun)
        if name in ("$", "$root"):
            if not arguments[0].strip():
                raise place.error("the selector is empty")
            inside = name == "$" and not is_text and (selector or not on_page)
            if selector:
                read(":ohtml", place)
            if name == "$root" and (steps or not on_page):
                emit("root", place)
            written = " ".join(line.strip() for line in arguments[0].strip().split("\n"))
            selector, selected_at, is_text = _below(written) if inside else written, place, False
        elif name in _ENDINGS or name == "attr":
            if is_text:
                raise place.error(f".{name} reads an element, but the value is already text")
            read(_ENDINGS.get(name) or f":[{arguments[0]}]", place)
            is_text = True
        else:
            if not is_text:
                read(":text", place)
            if name != "calc":
                arguments[0] = slashed(arguments[0])
            if name == "expand":
                arguments[1] = json.dumps(arguments[1], ensure_ascii=False)
            emit(" ".join([name, *arguments]).rstrip(), place)
            is_text = True
    if selector:
        read(":ohtml" * selector.endswith("]") if as_nodes else ":text", selected_at)
    return steps
