"""Joins what the rules find in each state of a page that is paged by clicks. No I/O."""

import hashlib

import orjson

from fyke import v1

# Of all the records and links of one page.
MOST_RESULT_BYTES = 128 << 20


def is_empty(result: v1.PageResult) -> bool:
    """Whether the rules ran, and found no value and no link."""
    for each in result.extractions:
        if each.urls or each.links or each.value.json not in (b"", b"null"):
            return False
        if any(_has_value(record) for record in each.records):
            return False
    return bool(result.extractions)


def _has_value(record: v1.Record) -> bool:
    # With more texts than Fyke itself adds, there is no need to parse it.
    return record.json.count(b'":"') > 4 or bool(record.holes) or any(values_of(record))


def values_of(record: v1.Record) -> list[str]:
    """The texts of a record's own values, at any depth."""
    left = [value for name, value in orjson.loads(record.json).items() if name[:1] != "_"]
    texts: list[str] = []
    while left:
        value = left.pop()
        if isinstance(value, dict | list):
            left += value.values() if isinstance(value, dict) else value
        elif value is not None:
            texts.append(str(value))
    return texts


class JoinedResult:
    """One result for all the states of a page.

    A rule's records are not taken again if a state repeats an earlier one, or if it only adds
    rows below those of the state before, as a "load more" button does.
    """

    def __init__(self, first: v1.PageResult) -> None:
        self.result = first
        self.size = first.ByteSize()
        # By visit and rule: its records in the last state, and digests of those in every state.
        self._last: dict[tuple[int, int], list[bytes]] = {}
        self._seen: set[tuple[int, int, bytes]] = set()
        self._links: set[tuple[int, str | bytes]] = set()
        for visit, extraction in enumerate(first.extractions):
            self._take(visit, extraction, v1.Extraction())

    def add(self, later: v1.PageResult) -> bool:
        """Take in the result of the next state, and say whether it held anything new."""
        if not later.extractions:
            self.result = later
            return False
        is_new = False
        for visit, extraction in enumerate(later.extractions):
            is_new |= self._take(visit, extraction, self.result.extractions[visit])
        return is_new

    def _take(self, visit: int, found: v1.Extraction, into: v1.Extraction) -> bool:
        records = self._new_records(visit, found)
        urls = [url for url in found.urls.split() if self._is_new_link(visit, url)]
        links = [
            link
            for link in found.links
            if self._is_new_link(visit, link.SerializeToString(deterministic=True))
        ]
        if not (records or urls or links or found.rejected):
            return False
        added = v1.Extraction(records=records, links=links)
        for position, record in enumerate(added.records, len(into.records)):
            record.position = position
        self.size += added.ByteSize() + sum(map(len, urls))
        into.MergeFrom(added)
        if urls:
            into.urls = "\n".join(filter(None, (into.urls, *urls)))
        into.invalid_links += found.invalid_links
        into.rejected += found.rejected
        _add_failures(found, into)
        return bool(records or urls or links)

    def _is_new_link(self, visit: int, link: str | bytes) -> bool:
        known = len(self._links)
        self._links.add((visit, link))
        return len(self._links) > known

    def _new_records(self, visit: int, found: v1.Extraction) -> list[v1.Record]:
        by_rule: dict[int, list[v1.Record]] = {}
        for record in found.records:
            by_rule.setdefault(record.rule, []).append(record)
        new = []
        for rule, records in by_rule.items():
            contents = [record.SerializeToString(deterministic=True) for record in records]
            before, self._last[visit, rule] = self._last.get((visit, rule), []), contents
            whole = (visit, rule, hashlib.blake2b(b"".join(contents), digest_size=16).digest())
            if whole not in self._seen:
                self._seen.add(whole)
                new += records[len(before) :] if contents[: len(before)] == before else records
        return new


def _add_failures(found: v1.Extraction, into: v1.Extraction) -> None:
    known = {(each.kind, each.rule, each.field, each.step): each for each in into.failures}
    for failure in found.failures:
        if same := known.get((failure.kind, failure.rule, failure.field, failure.step)):
            same.count += failure.count
        else:
            into.failures.append(failure)
