"""`auto: list`: a record for each item of the page's main list, table or JSON array."""

from collections.abc import Iterator
from typing import Any

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.model.auto import KINDS
from fyke.model.labels import counted
from fyke.steps import compile_step
from fyke.steps.chain import Chain
from fyke.steps.documents import cell_text, hidden_parts
from fyke.steps.page import ParsedPage
from fyke.steps.syntax import StepFailure
from fyke_extractor.auto.list_choice import choose_list
from fyke_extractor.auto.list_items import items_of
from fyke_extractor.auto.list_places import ListPlace
from fyke_extractor.auto.results import AutoItem, AutoResult, AutoValue
from fyke_extractor.structure.json_paths import Path, jpath_step
from fyke_extractor.structure.list_selectors import selector_for
from fyke_extractor.structure.lists import PageList, with_selector
from fyke_extractor.types.conversion import converter

_MAX_JSON_DEPTH = 6
_ENTRIES = "item, entry"
# Where RSS and Atom keep each field.
_IN_FEEDS = {
    "title": ("css title:text",),
    "url": ("css link:not([rel]):[href], link[rel=alternate]:[href], link:text",),
    "date": ("css pubDate, published, updated:text",),
    "text": ("css description, summary:text", "css :text", "join"),
}


def read(page: ParsedPage, locale: str) -> AutoResult:
    if page.kind == "json":
        return _of_json(page)
    if page.kind == "xml" and (entries := page.tree.select(_ENTRIES)):
        items = [_of_entry(entry, page, locale) for entry in page.in_time(entries)]
        return AutoResult(items, "the page is a feed", lambda: [f"css {_ENTRIES}"])
    chosen = choose_list(page)
    if isinstance(chosen, str):
        return AutoResult([], chosen)
    return _of_list(*chosen, page, locale)


def _of_list(found: PageList, place: ListPlace, page: ParsedPage, locale: str) -> AutoResult:
    if table := _of_table(found, page):
        return table._replace(place=str(place))
    items, title_role = items_of(found.boxes, page, locale, place.title_role)
    first = found.boxes[0]
    like = ".".join([first.tag, *first.classes.split()[:2]])[:60]
    reason = f"the page's main list is its {counted(len(items), 'item')} like {like}"
    return AutoResult(
        items,
        reason,
        lambda: [f"css {with_selector(found, page.tree).css}"],
        str(place._replace(title_role=title_role)),
    )


def _row(values: dict[str, Any], what: str, node: dom.Element | None = None) -> AutoItem:
    def cell(name: str, value: Any) -> AutoValue:
        source = f"{what} {name!r}" + " is empty" * (value is None)
        return AutoValue(value, source, steps=[jpath_step([name])])

    return AutoItem({name: cell(name, value) for name, value in values.items()}, node, True)


def _of_table(found: PageList, page: ParsedPage) -> AutoResult | None:
    """The columns, if the items are the rows of tables with one header. Others only lay out."""
    if found.boxes[0].tag != "tr":
        return None
    tables = [each for each in dict.fromkeys(row.closest("table") for row in found.items) if each]
    headers = {_header(table) for table in tables}
    if (
        len(headers) != 1
        or len(header := headers.pop()) < 2
        or any(t.select("table") for t in tables)
    ):
        return None
    try:
        rows = compile_step("table").run(list(tables), page)
    except StepFailure:
        return None
    hidden = {each for table in tables for each in hidden_parts(table)}
    shown = (row for table in tables for row in table.select("tr") if row not in hidden)
    nodes = list(filter(cell_text, shown))
    # A header may be repeated in a long table, or below it.
    kept = [
        (values, node)
        for values, node in zip(rows, nodes[-len(rows) :], strict=False)
        if node.select_one("td") is not None or len(tables) > 1
    ]
    items = [
        _row(values, "the column", node if len(tables) == 1 else None) for values, node in kept
    ]
    reason = f"the page's main list is the table with the columns {', '.join(header)[:80]}"
    return AutoResult(
        items, reason, lambda: [f"css {selector_for(tables, page.tree).css}", "table"]
    )


def _header(table: dom.Element) -> tuple[str, ...]:
    row = table.select_one("tr")
    is_header = row is not None and (row.closest("thead") or len(row.select("th")) > 1)
    return tuple(map(visible_text, row.select("th, td"))) if row and is_header else ()


def _of_entry(entry: dom.Element, page: ParsedPage, locale: str) -> AutoItem:
    values = {}
    for field in KINDS["list"]:
        steps = _IN_FEEDS.get(field.name, ())
        for text in Chain(steps).run(entry, page)[:1] if steps else ():
            try:
                value = converter(field, locale)(text, page)
            except ValueError as error:
                values[field.name] = AutoValue(None, f"{text!r} {error}")
            else:
                values[field.name] = AutoValue(value, f"the entry's {field.name}", steps=steps)
    return AutoItem(values, entry)


def _arrays(value: Any, path: Path = ()) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each array of objects, or object of objects by their numbers, with the step that finds it."""
    is_numbered = isinstance(value, dict) and all(key.lstrip("-").isdecimal() for key in value)
    members = list(value.values()) if is_numbered else value
    if isinstance(members, list) and members and all(isinstance(each, dict) for each in members):
        yield jpath_step(path) + ".*" * is_numbered, members
    elif isinstance(value, dict) and len(path) < _MAX_JSON_DEPTH:
        for key, inner in value.items():
            if key not in ("links", "_links", "errors", "facets"):
                yield from _arrays(inner, (*path, key))


def _of_json(page: ParsedPage) -> AutoResult:
    try:
        arrays = list(_arrays(page.json))
    except ValueError:
        arrays = []
    if not arrays:
        return AutoResult([], "the reply has no array of objects")
    step, objects = max(arrays, key=lambda each: sum(map(len, each[1])))
    items = [_row(each, "the key") for each in objects]
    return AutoResult(items, f"the reply's largest array of objects is at {step}", lambda: [step])
