"""A new field in a Creeper script."""

import json
import re
from collections.abc import Iterator

from fyke.languages.editing.addition import CSS_STEP, FieldAddition, indent_of, inserted, sections

_REG_STEP = re.compile(r"reg /(?P<pattern>[^`]+)/(?: 1)?")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _funs(steps: list[str]) -> str | None:
    """The steps as a chain of funs, if Creeper has them all."""
    chain, select = "", "$"
    for step in steps:
        if step == "root":
            select = "$root"
        elif css := CSS_STEP.fullmatch(step):
            chain += f"{'.' * bool(chain)}{select}({_quoted(css['selector'])})"
            if css["ending"]:
                chain += f".attr({_quoted(css['attribute'])})" if css["attribute"] else ".text"
            select = "$"
        elif reg := _REG_STEP.fullmatch(step):
            chain += f".match(`{reg['pattern']}`)"
        else:
            return None
    return chain


def texts_with(text: str, addition: FieldAddition) -> Iterator[str]:
    lines, funs = text.split("\n"), _funs(addition.steps)
    if funs is None:
        return
    name = "@next" if addition.paging else addition.field.name
    node = f"{name}: {funs}"
    if addition.rule is not None:
        for first, stop in sections(lines, r"\w+\[\]\s*:", r"[^\s#]"):
            children = (line for line in lines[first + 1 : stop] if re.match(r"\s+\w", line))
            yield inserted(lines, stop, [indent_of(next(children, "    ")) + node])
    elif each := _funs(addition.each or ["css html"]):
        town = f"page = {_quoted(addition.url or 'https://site.invalid/')}"
        yield inserted(lines, len(lines), ["", town, "", f"items[]: page -> {each}", f"    {node}"])
