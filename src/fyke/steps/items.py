"""The steps that read schema.org items: jsonld and microdata."""

from collections.abc import Callable
from typing import Any

from fyke.content import dom, structured
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import Arguments, Step, StepFailure
from fyke.steps.values import node_of, without_blanks


def jsonld(arguments: Arguments) -> Step:
    types = arguments.rest()
    return _step(f"JSON-LD {types}", lambda node, _: structured.jsonld_items(node, types))


def microdata(arguments: Arguments) -> Step:
    types = arguments.rest()
    return _step(
        f"microdata {types}",
        lambda node, page: [item for _, item in structured.microdata_items(node, types, page.base)],
    )


def _step(what: str, read: Callable[[dom.Node, ParsedPage], list[Any]]) -> Step:
    def run(values: list[Any], page: ParsedPage) -> list[Any]:
        items = []
        for value in page.in_time(values):
            # Most fields of a rule start from the same items, so the page's are read once.
            if value is page and what in page.cache:
                items += page.cache[what]
                continue
            try:
                found = without_blanks(read(node_of(value)[0], page))
            except ValueError as error:
                raise StepFailure(str(error)) from None
            items += page.cache.setdefault(what, found) if value is page else found
        if not items:
            page.note = f"there is no readable {what.strip()}"
        return items

    return Step(run)
