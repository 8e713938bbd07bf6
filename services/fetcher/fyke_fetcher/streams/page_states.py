"""Joins what the rules find in each state of a page that is paged by clicks. No I/O."""

import hashlib
import operator
from collections import defaultdict

import orjson

from fyke import v1
from fyke.model.records import has_value

# Of all the records and links of one page.
MOST_RESULT_BYTES = 128 << 20
# Fewer different values than this make no list.
_LEAST_ROWS = 3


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


def has_lost_rows(earlier: v1.PageResult, later: v1.PageResult) -> bool:
    """Whether most rows of one state are not in a later one.

    A row is known by the fields that differ most from row to row. It is enough that one of these
    stays, since a price or an age may change while the page is open.
    """
    before, after = _columns(earlier), _columns(later)
    if max((len(each) for path, each in before.items() if path), default=0) >= _LEAST_ROWS:
        before.pop((), None)
    most = max(map(len, before.values()), default=0)
    return most >= _LEAST_ROWS and all(
        2 * len(values - after[path]) > len(values)
        for path, values in before.items()
        if len(values) >= 0.8 * most
    )


def _columns(result: v1.PageResult) -> defaultdict[tuple[object, ...], set[object]]:
    """The different values of each rule's fields. The links have the empty path."""
    columns: defaultdict[tuple[object, ...], set[object]] = defaultdict(set)

    def add(path: tuple[object, ...], value: object) -> None:
        if isinstance(value, dict):
            for name, member in value.items():
                add((*path, name), member)
        elif isinstance(value, list):
            for member in value:
                add(path, member)
        else:
            columns[path].add(value)

    for extraction in result.extractions:
        add((), [*extraction.urls.split(), *(link.request.url for link in extraction.links)])
        for record in extraction.records:
            add((record.rule,), orjson.loads(record.json))
    return columns


class JoinedResult:
    """One result for all the states of a page.

    A rule's records are not taken again if a state repeats an earlier one. Neither are the rows
    that stay from the state before, as they do after a "load more" button.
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
            contents = [_content(record) for record in records]
            before, self._last[visit, rule] = self._last.get((visit, rule), []), contents
            whole = (visit, rule, _digest(contents))
            if whole not in self._seen:
                self._seen.add(whole)
                new += records[_added(before, contents)]
        return new


def _content(record: v1.Record) -> bytes:
    """What a row holds, wherever it stands on the page."""
    holes = (hole.SerializeToString(deterministic=True) for hole in record.holes)
    return b"".join((record.json, *holes))


def _added(before: list[bytes], now: list[bytes]) -> slice:
    """Where the rows that a click has brought stand."""
    count = len(before)
    if now[:count] == before:
        return slice(count, None)
    # Otherwise a row can be recognised only if no other is like it.
    if len(set(before)) < count or len(set(now)) < len(now):
        return slice(None)
    if count < len(now) and count > 1 and now[-count:] == before:
        return slice(-count)
    # Some of the earlier rows have changed, as an age or a number of votes does.
    if count < len(now) and sum(map(operator.eq, before, now)) >= max(_LEAST_ROWS, count / 2):
        return slice(count, None)
    # The list has dropped its first rows.
    kept = before[before.index(now[0]) :] if now[0] in before else []
    return slice(len(kept) if len(kept) > 1 and now[: len(kept)] == kept else 0, None)


def _digest(parts: list[bytes]) -> bytes:
    return hashlib.blake2b(b"".join(parts), digest_size=16).digest()


def _add_failures(found: v1.Extraction, into: v1.Extraction) -> None:
    known = {(each.kind, each.rule, each.field, each.step): each for each in into.failures}
    for failure in found.failures:
        if same := known.get((failure.kind, failure.rule, failure.field, failure.step)):
            same.count += failure.count
        else:
            into.failures.append(failure)
