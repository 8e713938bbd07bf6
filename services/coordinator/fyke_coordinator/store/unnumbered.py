"""Keyed records that have no export number, because their crawl is going on or was cancelled."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from fyke import v1
from fyke.runtime.db.database import Connection
from fyke_coordinator.store import schema
from fyke_coordinator.store.records import check

_ROWS = 1000
_WITHIN = "FROM keyed WHERE key > ? AND key <= ?"


class KeyRange(NamedTuple):
    """Some consecutive keyed records of one table."""

    table: str
    after: bytes
    last: bytes
    records: int

    def load(self, db: Connection) -> bytes:
        return b"\n".join([*(json for _, json, _ in self._rows(db)), b""])

    def _rows(self, db: Connection) -> list[tuple[Any, ...]]:
        sql = f"SELECT lacking, json, checksum {_WITHIN} ORDER BY key"
        rows = db.rows(sql, self.after, self.last)
        for _, json, checksum in rows:
            check(self.table, json, checksum)
        return rows

    def batches(self, db: Connection, before: int, skip: int) -> list[v1.RecordBatch]:
        """The records, less the first `skip`, numbered from the one after `before`."""
        batches, cursor = [], before + skip
        for lacking, group in groupby(self._rows(db)[skip:], lambda row: row[0]):
            lines = [json + b"\n" for _, json, _ in group]
            cursor += len(lines)
            batch = v1.RecordBatch(table=self.table, count=len(lines), cursor=cursor)
            batch.jsonl = b"".join(lines)
            batch.unknown_fields.extend(lacking.splitlines())
            batches.append(batch)
        return batches


def ranges(db: Connection, run: int, accounts: v1.Ledger, table: str) -> Iterator[KeyRange]:
    if accounts.phase > v1.PHASE_KEYED:
        return
    prefix = schema.key_prefix(run) + table.encode()
    numbered = accounts.phase_cursor if accounts.phase == v1.PHASE_KEYED else b""
    after, end = max(prefix + b"\0", numbered), prefix + b"\1"
    while last := db.value(
        f"SELECT key {_WITHIN} ORDER BY key LIMIT 1 OFFSET {_ROWS - 1}", after, end
    ):
        yield KeyRange(table, after, last, _ROWS)
        after = last
    if rest := db.value(f"SELECT COUNT(*) {_WITHIN}", after, end):
        yield KeyRange(table, after, end, rest)


def of_run(db: Connection, run: int, accounts: v1.Ledger) -> list[KeyRange]:
    return [each for table in accounts.run.tables for each in ranges(db, run, accounts, table.name)]
