"""Joins what the rules find in each state of a page that is paged by clicks. No I/O."""

import hashlib

from fyke import v1
from fyke.model.records import has_value

# Of all the records and links of one page.
MOST_RESULT_BYTES = 128 << 20


def is_empty(result: v1.PageResult) -> bool:
    """Whether the rules ran, and found no value and no link."""
    for each in result.extractions:
        if each.records and not each.failures:
            return False
        if each.urls or each.links or each.value.json not in (b"", b"null"):
            return False
        if any(has_value(record) for record in each.records):
            return False
    return bool(result.extractions)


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
        self._taken: set[tuple[int, str | bytes]] = set()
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
        urls = [url for url in found.urls.split() if self._is_new(visit, url)]
        links = [
            link
            for link in found.links
            if self._is_new(visit, link.SerializeToString(deterministic=True))
        ]
        # A state that is read twice must not count its rejected records twice.
        rejected = found.rejected and self._is_new(visit, _digest([found.SerializeToString()]))
        if not (records or urls or links or rejected):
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
        into.dropped += found.dropped
        into.unusable_next = into.unusable_next or found.unusable_next
        if records and not found.shortfalls:
            # The list is there, though its first page gave nothing.
            into.ClearField("shortfalls")
            into.ClearField("signs")
        _add_failures(found, into)
        return bool(records or urls or links)

    def _is_new(self, visit: int, item: str | bytes) -> bool:
        known = len(self._taken)
        self._taken.add((visit, item))
        return len(self._taken) > known

    def _new_records(self, visit: int, found: v1.Extraction) -> list[v1.Record]:
        by_rule: dict[int, list[v1.Record]] = {}
        for record in found.records:
            by_rule.setdefault(record.rule, []).append(record)
        new = []
        for rule, records in by_rule.items():
            contents = [record.SerializeToString(deterministic=True) for record in records]
            before, self._last[visit, rule] = self._last.get((visit, rule), []), contents
            whole = (visit, rule, _digest(contents))
            if whole not in self._seen:
                self._seen.add(whole)
                new += records[len(before) :] if contents[: len(before)] == before else records
        return new


def _digest(parts: list[bytes]) -> bytes:
    return hashlib.blake2b(b"".join(parts), digest_size=16).digest()


def _add_failures(found: v1.Extraction, into: v1.Extraction) -> None:
    known = {(each.kind, each.rule, each.field, each.step): each for each in into.failures}
    for failure in found.failures:
        if same := known.get((failure.kind, failure.rule, failure.field, failure.step)):
            same.count += failure.count
        else:
            into.failures.append(failure)
