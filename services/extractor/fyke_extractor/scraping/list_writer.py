"""Writes a rule with selectors that gives the records which `auto: list` found."""

from collections.abc import Iterator, Sequence

from fyke import v1
from fyke.content import dom
from fyke.model.auto import KINDS
from fyke.model.labels import counted
from fyke_extractor.auto.readers import read_as
from fyke_extractor.auto.results import AutoItem, AutoResult
from fyke_extractor.learning.document import Document, Scope
from fyke_extractor.scraping.field_writer import left_out_notes, likeness, write_field
from fyke_extractor.structure.list_selectors import selector_for

# A job that lacks one of these, or has one wrong, is not worth having, so `auto` stays.
_MAIN_FIELDS = frozenset(("title", "url", "price"))
_MAX_TRIED_ITEMS = 200


def write_list_rule(rule: v1.Rule, document: Document) -> list[str]:
    """Fill in the rule, and give notes on what it does not read."""
    result = read_as("list", document)
    problem = "no selector finds just the list's items"
    for each in _each_chains(document, result):
        if scopes := _scopes_of(result.items, document.scope.each(each)):
            written = v1.Rule(each=v1.Chain(steps=each))
            problem, notes = _write_fields(written, result.items, scopes, document)
            if not problem:
                rule.MergeFrom(written)
                return notes
    rule.auto = "list"
    return [f"{problem}, so the job keeps `auto: list`"]


def _each_chains(document: Document, result: AutoResult) -> Iterator[tuple[str, ...]]:
    """Steps for the whole list, and for just the items that gave records."""
    yield (whole := tuple(result.each()))
    nodes = [item.node for item in result.items if item.node is not None and not item.is_row]
    if nodes and (own := (f"css {selector_for(nodes, document.tree).css}",)) != whole:
        yield own


def _scopes_of(items: Sequence[AutoItem], found: list[Scope]) -> list[Scope]:
    """Each item's scope, which may be its only child. Empty if any has none."""
    if items[0].is_row:
        return found if len(found) == len(items) else []
    by_node: dict[dom.Node | None, Scope] = {
        outer: scope for scope in found for outer in list(scope.node.ancestors)[:3]
    }
    by_node |= {scope.node: scope for scope in found}
    scopes = [by_node[item.node] for item in items if item.node in by_node]
    return scopes if len(scopes) == len(items) else []


def _write_fields(
    rule: v1.Rule, items: Sequence[AutoItem], scopes: list[Scope], document: Document
) -> tuple[str, list[str]]:
    """Why the rule will not do, if so; and else notes on it."""
    wanted = KINDS["list"]
    if items[0].is_row:
        names = dict.fromkeys(name for item in items for name in item.values)
        wanted = [v1.Field(name=name) for name in names]
    stride, unread, blank = len(items) // _MAX_TRIED_ITEMS + 1, [], []
    for field in wanted:
        values = [item.values.get(field.name) for item in items]
        if not any(each and each.value is not None for each in values):
            blank += [field.name] * items[0].is_row
            continue
        if written := write_field(field, values[::stride], scopes[::stride]):
            # Otherwise an advert among the items of a later page would give a record of nulls.
            is_title = field.name == "title" and not items[0].is_row
            written.required = is_title and all(each and each.value for each in values)
            rule.fields.append(written)
        else:
            unread.append(field.name)
    if not rule.fields or _MAIN_FIELDS.intersection(unread):
        return f"no selector reads {', '.join(unread)}", []
    problem, notes = _try_on_the_page(rule, items, document)
    reasons = ((unread, "no selector reads"), (blank, "no row of this page has text for"))
    return problem, left_out_notes(reasons) + notes


def _try_on_the_page(
    rule: v1.Rule, items: Sequence[AutoItem], document: Document
) -> tuple[str, list[str]]:
    records = document.records(v1.Job(rules=[rule]))
    link = next((field for field in rule.fields if field.name == "url"), None)
    if len(records) > len(items) and link and not items[0].is_row:
        # As `auto` does, leave out adverts with no link, and a second copy for small screens.
        linked = [record for record in records if record["url"]]
        firsts = {record["url"]: record for record in reversed(linked)}
        link.required = len(linked) < len(records)
        records = [record for record in linked if firsts[record["url"]] is record]
        rule.key.extend(["url"] * (len(records) < len(linked)))
    if len(records) != len(items):
        return "no selector finds just the list's items", []
    notes = []
    for name in (field.name for field in rule.fields):
        values = (item.values.get(name) for item in items)
        pairs = zip((record[name] for record in records), values, strict=True)
        others = [got for got, found in pairs if likeness(got, found and found.value) < 1]
        if name in _MAIN_FIELDS and any(got is not None for got in others):
            return f"no selector reads {name} rightly in every item", []
        if others:
            notes.append(f"the job reads {name} differently in {counted(len(others), 'item')}")
    return "", notes
