"""What a job's rules, and a page's own past, say that the page should give."""

from collections.abc import Iterable, Iterator, Sequence

import orjson

from fyke import v1
from fyke.model import records
from fyke.web import weburl
from fyke_coordinator.logic.content_fields import ContentFields
from fyke_coordinator.logic.headings import PageHeadings
from fyke_coordinator.logic.identity import digest_of

_VALUES_KEPT = 64


class Expectations:
    """Says which of a job's record rules take a page, from its URL and visits alone."""

    def __init__(self, job: v1.Job) -> None:
        self._rules = list(job.rules)
        self._tables = [records.table_of(job, rule) for rule in job.rules]
        self._readers = [
            (rule, name, table, weburl.compile_patterns(rule.match or ["*"]))
            for rule, name, table in zip(
                job.rules, records.visit_names(job), self._tables, strict=True
            )
            if records.gives_records(rule)
        ]
        self.list_tables = {
            table for rule, _, table, _ in self._readers if records.gives_list(rule)
        }
        self.keyed_tables = {table for rule, _, table, _ in self._readers if rule.key}
        self.has_single_rules = any(not records.gives_list(rule) for rule, *_ in self._readers)
        self.follows_links = any(rule.follow for rule in job.rules)
        self.headings = PageHeadings(job)
        self._may_be_empty = set(job.tolerate.empty)
        self._may_be_empty |= {name for _, name, t, _ in self._readers if t in job.tolerate.empty}
        self.content = ContentFields(job)

    def may_be_empty(self, name: str) -> bool:
        """Whether `tolerate.empty` names this table, or the table of this child visit."""
        return not self._may_be_empty.isdisjoint((name, name.partition("/")[0]))

    def _taking(self, url: str, visits: Iterable[v1.Visit]) -> Iterator[tuple[v1.Rule, str]]:
        asked = {visit.rule for visit in visits if not (visit.child or visit.paged_start)}
        for rule, name, table, matches in self._readers:
            if name in asked or ("" in asked and (rule.match or not rule.name) and matches(url)):
                yield rule, table

    def tables_for(self, url: str, visits: Iterable[v1.Visit]) -> set[str]:
        """The tables whose rules take the page, if their `when` tests pass."""
        return {table for _, table in self._taking(url, visits)}

    def targets(self, url: str, visits: Iterable[v1.Visit]) -> bool:
        """Whether a rule with fields takes the page by `match` or name, with no test to pass."""
        taking = self._taking(url, visits)
        return any(records.is_targeted(rule) and not rule.when for rule, _ in taking)

    def _rule_of(self, record: v1.Record) -> v1.Rule | None:
        """None if the record comes from rules that have since changed."""
        known = record.rule < len(self._rules) and self._tables[record.rule] == record.table
        return self._rules[record.rule] if known else None

    def is_item(self, record: v1.Record) -> bool:
        """Whether the record is one of a list."""
        rule = self._rule_of(record)
        return records.gives_list(rule) if rule else record.table in self.list_tables

    def shows_a_real_page(self, record: v1.Record) -> bool:
        """Whether its rule asks for more than any page has, such as a title."""
        rule = self._rule_of(record)
        return rule is None or records.is_targeted(rule) or records.gives_list(rule)


def tests_digest(job: v1.Job) -> bytes:
    """A digest of the `when` tests. If they change, a page may rightly stop giving records."""
    tests = [v1.Rule(when=rule.when, table=rule.table) for rule in job.rules if rule.when]
    return digest_of(v1.Job(rules=tests))


def has_only_headings(shortfall: v1.Shortfall, signs: v1.PageSigns) -> bool:
    """Whether the rule found no more than what any page has, a block page too."""
    partial = 0 < len(shortfall.values) == shortfall.found < shortfall.fields
    return partial and set(shortfall.values).issubset(signs.headings)


def is_thin(shortfall: v1.Shortfall, signs: v1.PageSigns) -> bool:
    return records.lacks_most(shortfall, half=True) or has_only_headings(shortfall, signs)


def history_of(
    visits: Sequence[v1.Visit], outcome: v1.Outcome, expectations: Expectations
) -> v1.PageHistory:
    """What a page gave, in the form that later runs compare it with."""
    history = v1.PageHistory(redirected=bool(outcome.redirect), body_bytes=outcome.body_bytes)
    history.heading, history.amount = expectations.headings.of(visits, outcome), amount_of(outcome)
    history.truncated = any(each.truncation for each in outcome.extractions)
    content = expectations.content
    for visit, extraction in zip(visits, outcome.extractions, strict=False):
        thin = {each.name for each in extraction.shortfalls if is_thin(each, extraction.signs)}
        lists = {each.table for each in extraction.records if expectations.is_item(each)}
        history.lists.extend(sorted(lists))
        for record in extraction.records:
            if expectations.is_item(record):
                continue
            if content.found_nothing(record, record.table, extraction):
                history.amount -= _values_in(record)
            else:
                _add_single(history, record.table, record, whole=record.table not in thin)
        if visit.child and not (
            any(each.only_nulls for each in extraction.shortfalls)
            or content.found_nothing(extraction.value, visit.rule, extraction)
        ):
            value = orjson.loads(extraction.value.json or b"null")
            if isinstance(value, dict) and not (visit.state or records.is_blank(value)):
                _add_single(history, visit.rule, extraction.value, whole=not thin)
            elif isinstance(value, str):
                history.values.append(records.checksum(value))
            if not records.is_blank(value):
                history.lists.append(visit.rule)
        history.links |= bool(extraction.urls) or not all(each.paging for each in extraction.links)
        for link in extraction.links:
            if link.paging and not history.HasField("next"):
                history.next.CopyFrom(link)
    return history


def amount_of(outcome: v1.Outcome) -> int:
    """About how many values and links a page gave."""
    return sum(
        len(each.links)
        + len(each.urls.split())
        + sum(map(_values_in, each.records))
        + bool(each.value.json)
        for each in outcome.extractions
    )


def _values_in(record: v1.Record) -> int:
    return record.json.count(b'":') - record.json.count(b'":null')


def _add_single(history: v1.PageHistory, name: str, record: v1.Record, *, whole: bool) -> None:
    history.singles.append(name)
    history.keyed.extend([name] if record.key or record.key_paths else [])
    history.whole.extend([name] if whole else [])
    values = [*orjson.loads(record.key or b"[]"), *orjson.loads(record.json).values()]
    history.values.extend(map(records.checksum, values[:_VALUES_KEPT]))


def gave_something(history: v1.PageHistory) -> bool:
    return bool(history.singles or history.lists or history.links)
