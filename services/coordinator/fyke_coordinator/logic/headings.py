"""The headings that a job's rules read from a page, by which one page is told from another."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from fyke import v1
from fyke.model import records
from fyke.model.headings import heading_fields, reads_heading
from fyke_coordinator.logic.identity import digest


class _Names(NamedTuple):
    # Of the fields that read a heading, and of all that select from the page.
    headings: list[str]
    selected: list[str]


def _names_of(fields: Sequence[v1.Field], auto: str = "") -> _Names:
    selected = [
        field.name
        for field in fields
        if any(each.steps[0].startswith(("css", "xpath")) for each in field.first_of if each.steps)
    ]
    return _Names(heading_fields(fields, auto), selected + ["sku", "price"] * (auto == "product"))


class PageHeadings:
    """Finds the headings among a page's record and its `from` values."""

    def __init__(self, job: v1.Job) -> None:
        # By a rule's index, or by a child visit's name.
        found: dict[int | str, _Names] = {}
        for index, name in enumerate(records.visit_names(job)):
            rule = job.rules[index]
            if not records.gives_list(rule):
                found[index] = _names_of(rule.fields, rule.auto)
            for field in rule.fields:
                if field.HasField("from") and not field.HasField("each"):
                    lone = _Names([""], []) if reads_heading(field) else None
                    found[f"{name}/{field.name}"] = lone or _names_of(field.fields)
        self._names = {source: names for source, names in found.items() if names.headings}

    def __bool__(self) -> bool:
        return bool(self._names)

    def _objects(
        self, visits: Sequence[v1.Visit], outcome: v1.Outcome
    ) -> Iterator[tuple[_Names, dict[str, Any]]]:
        for visit, extraction in zip(visits, outcome.extractions, strict=False):
            for record in extraction.records:
                if names := self._names.get(record.rule):
                    yield names, orjson.loads(record.json)
            if visit.child and extraction.value.json and (names := self._names.get(visit.rule)):
                value = orjson.loads(extraction.value.json)
                yield names, value if isinstance(value, dict) else {"": value}

    def of(self, visits: Sequence[v1.Visit], outcome: v1.Outcome) -> bytes:
        """A digest of the page's headings; empty if the rules found none."""
        found = {
            str(values[name])
            for names, values in self._objects(visits, outcome)
            for name in names.headings
            if values.get(name)
        }
        return digest(orjson.dumps(sorted(found))) if found else b""

    def kept(
        self, visits: Sequence[v1.Visit], outcome: v1.Outcome, before: Collection[int]
    ) -> list[int]:
        """The checksums of the values that the page still has, of those that it had before."""
        now = {
            records.checksum(values[name])
            for names, values in self._objects(visits, outcome)
            for name in names.selected
            if not records.is_blank(values.get(name))
        }
        return sorted(now.intersection(before))
