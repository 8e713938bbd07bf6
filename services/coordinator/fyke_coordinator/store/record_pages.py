"""One page of the records that match a search."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from fyke import v1
from fyke.runtime.db.database import Connection
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.logic.record_search import FirstInOrder, RecordQuery, values_at
from fyke_coordinator.store import ledger, records, unnumbered

_PART_BYTES = 512 << 10


class IdRange(NamedTuple):
    """Some consecutive rows of one table's numbered records."""

    table: str
    first: int
    last: int
    records: int

    def load(self, db: Connection) -> bytes:
        sql = (
            "SELECT jsonl, checksum FROM records WHERE id >= ? AND id <= ? AND name = ? ORDER BY id"
        )
        rows = db.rows(sql, self.first, self.last, self.table)
        for jsonl, checksum in rows:
            records.check(self.table, jsonl, checksum)
        return b"".join([jsonl for jsonl, _ in rows])


def _id_ranges(db: Connection, ids: tuple[int, int], table: str) -> Iterator[IdRange]:
    sql = "SELECT id, count, size FROM records WHERE id > ? AND id < ? AND name = ? ORDER BY id"
    rows = db.rows(sql, *ids, table)
    first = total = filled = 0
    for row, count, size in rows:
        first, total, filled = first or row, total + count, filled + size
        if filled >= _PART_BYTES or row == rows[-1][0]:
            yield IdRange(table, first, row, total)
            first = total = filled = 0


class TableReader:
    """Reads a table of a run in parts of a modest size. Its records are numbered from 0."""

    def __init__(self, db: Connection, parts: Sequence[IdRange | unnumbered.KeyRange]) -> None:
        self._db = db
        self._parts = parts
        *self._starts, self.size = accumulate((part.records for part in parts), initial=0)

    def matches(self, query: RecordQuery) -> Iterator[tuple[int, Sequence[int], bytes]]:
        """For each part with a match: its first number, the matches' positions, and its lines."""
        for start, part in zip(self._starts, self._parts, strict=True):
            jsonl = part.load(self._db)
            if found := query.matches(jsonl, part.records):
                yield start, found, jsonl

    def lines(self, numbers: Sequence[int]) -> bytes:
        found = {}
        for at, group in groupby(sorted(numbers), lambda n: bisect_right(self._starts, n) - 1):
            lines = self._parts[at].load(self._db).split(b"\n")
            found.update({number: lines[number - self._starts[at]] for number in group})
        return b"".join(found[number] + b"\n" for number in numbers)


def _choose(
    reader: TableReader, query: RecordQuery, request: v1.SearchRecordsRequest, limit: int
) -> tuple[Sequence[int], int]:
    """The numbers of the page's records, and how many records match."""
    first, end, total = request.offset, request.offset + limit, 0
    if request.sort:
        order = FirstInOrder(end, descending=request.descending)
        for start, found, jsonl in reader.matches(query):
            order.add(values_at(found, request.sort, jsonl), map(start.__add__, found))
            total += len(found)
        return order.records()[first:], total
    if not (request.text or request.filters):
        return range(reader.size)[first:end], reader.size
    page: list[int] = []
    for start, found, _ in reader.matches(query):
        page += [start + at for at in found[max(first - total, 0) : max(end - total, 0)]]
        total += len(found)
    return page, total


def search(
    db: Connection, request: v1.SearchRecordsRequest, limit: int
) -> v1.SearchRecordsResponse:
    run = ledger.find(db, request.run)
    accounts, job = ledger.with_job(db, run)
    ids, policy, searched = records.id_range(run, events=request.changes), Policy(job), []
    names = [each.name for each in accounts.run.tables]
    if request.changes:
        # A table that has lost every record has removals, and no summary.
        names += [name for name in policy.fields if name not in names]
    for table in [request.table] if request.table else names:
        query = RecordQuery(request, table, policy.fields.get(table, {}))
        numbered = () if request.changes and accounts.run.held else _id_ranges(db, ids, table)
        waiting = () if request.changes else unnumbered.ranges(db, run, accounts, table)
        reader = TableReader(db, [*numbered, *waiting])
        numbers, total = _choose(reader, query, request, limit)
        if total:
            return v1.SearchRecordsResponse(table=table, jsonl=reader.lines(numbers), total=total)
        if reader.size:
            searched.append(table)
    return v1.SearchRecordsResponse(table=request.table or next(iter(searched + names), ""))
