"""The fields whose values show that a page had content, unlike defaults, constants and its URL."""

from collections.abc import Iterable
from typing import Any

import orjson

from fyke import v1
from fyke.model import records
from fyke.model.page_steps import ignores_page, is_constant, leaf_fields


def _reads_content(field: v1.Field) -> bool:
    return not (field.hidden or ignores_page(field) or is_constant(field))


def _defaults(fields: Iterable[v1.Field]) -> dict[str, Any]:
    reading = filter(_reads_content, leaf_fields(fields))
    return {field.name: orjson.loads(field.default_json or "null") for field in reading}


class ContentFields:
    """Knows which fields of a job's records and `from` objects read their page's content."""

    def __init__(self, job: v1.Job) -> None:
        # Those fields with their defaults, by a table's or a child visit's name.
        self._fields: dict[str, dict[str, Any]] = {}
        for rule, name in zip(job.rules, records.visit_names(job), strict=True):
            table = self._fields.setdefault(records.table_of(job, rule), {})
            table.update(_defaults(records.fields_of(rule)))
            for field in rule.fields:
                if field.HasField("from"):
                    self._fields[f"{name}/{field.name}"] = _defaults(field.fields)

    def of(self, table: str) -> set[str]:
        return set(self._fields.get(table, ()))

    def found_nothing(self, record: v1.Record, name: str, extraction: v1.Extraction) -> bool:
        """Whether a record of this table, or an object of this child visit, has no content."""
        shortfalls = [each for each in extraction.shortfalls if each.name == name and each.fields]
        if shortfalls and not any(each.found for each in shortfalls):
            return True
        # The first release noted no shortfalls, and kept records of only nulls.
        values, defaults = orjson.loads(record.json or b"null"), self._fields.get(name, {})
        if record.holes or not isinstance(values, dict):
            return False
        judged = values.keys() & defaults.keys() or values.keys() - records.RESERVED_FIELDS
        return all(records.is_blank(values[f]) or values[f] == defaults.get(f) for f in judged)
