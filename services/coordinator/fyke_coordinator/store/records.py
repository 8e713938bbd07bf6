"""Records get their export numbers here, in commit order. Keyed ones wait for the crawl's end."""

import time
from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b
from itertools import repeat
from typing import Any, NamedTuple

import orjson
from zlib_ng import zlib_ng

from fyke import v1
from fyke.errors import DamagedStateError
from fyke.model.records import precedence, value_at
from fyke.runtime.db.database import Connection
from fyke.runtime.rpc.batches import BATCH_BYTES
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import schema
from fyke_coordinator.store.tasks import Task

SAMPLES = 3
_ROW_BYTES = 128 << 10
_MAX_KEY_BYTES = 500
# Change events are numbered in the upper half of the run's ids.
_EVENTS = 1 << 39
# A real key is a JSON array.
_NO_KEY = b"!"

KEYED_COLUMNS = "key, name, precedence, page, partial, json, lacking, checksum"


class KeyedRow(NamedTuple):
    """A record that has a key, as a row of the `keyed` table."""

    key: bytes
    table: str
    # Of the records with one key, the least wins.
    rank: bytes
    page: bytes
    # It lacks a child page's values.
    partial: int
    json: bytes
    # The fields that it lacks through a failure, one to a line.
    lacking: str = ""

    @property
    def is_keyless(self) -> bool:
        """Its key is null. It only waits here, with its table, for the run to be judged."""
        return self.key[schema.KEY_PREFIX_BYTES + len(self.table.encode()) + 1 :][:1] == _NO_KEY


# Records as JSON, by their table and the fields that they lack through a failure or drift.
Lines = dict[tuple[str, str], list[bytes]]


def _first_id(run: int, events: bool) -> int:
    return schema.first_id(run) + (_EVENTS if events else 0)


def id_range(run: int, *, events: bool) -> tuple[int, int]:
    """The ids between which a run's rows of records, or of change events, lie."""
    return _first_id(run, events), _first_id(run, events) + _EVENTS


def stored_key(run: int, record: v1.Record) -> bytes:
    """A keyed record's key in the `keyed` table."""
    key = record.key
    if len(key) > _MAX_KEY_BYTES:
        key = key[:_MAX_KEY_BYTES] + blake2b(key, digest_size=16).digest()
    return b"%b%b\0%b" % (schema.key_prefix(run), record.table.encode(), key)


def _checksum(table: str, jsonl: bytes) -> int:
    return zlib_ng.crc32(jsonl, zlib_ng.crc32(table.encode()))


def check(table: str, jsonl: bytes, checksum: int | None) -> None:
    """Refuse damaged records. Without a checksum, only zeroed bytes show: JSON has none."""
    whole = isinstance(table, str) and isinstance(jsonl, bytes)
    if not whole or (b"\0" in jsonl if checksum is None else checksum != _checksum(table, jsonl)):
        raise DamagedStateError.of("some records are not as they were written")


def check_count(db: Connection, run: int, ledger: v1.Ledger, *, events: bool) -> None:
    """Refuse to read a run that has lost rows of records."""
    first, written = _first_id(run, events), ledger.events if events else ledger.records
    sql = "SELECT SUM(count) FROM records WHERE id > ? AND id < ?"
    if (found := db.value(sql, first, first + _EVENTS) or 0) != written:
        raise DamagedStateError.of(f"{found:,} of {written:,} records are there")


def append(db: Connection, run: int, ledger: v1.Ledger, lines: Lines, *, events: bool) -> None:
    """Store each table's records, many to a row. A row's id ends with its last export number."""
    number, rows = ledger.events if events else ledger.records, []
    for (table, lacking), records in lines.items():
        start = size = 0
        for end, record in enumerate(records, 1):
            size += len(record) + 1
            if size >= _ROW_BYTES or end == len(records):
                number += end - start
                jsonl = b"\n".join([*records[start:end], b""])
                row, checksum = _first_id(run, events) + number, _checksum(table, jsonl)
                rows.append((row, table, lacking, end - start, size, jsonl, checksum))
                start, size = end, 0
    db.insert("records (id, name, lacking, count, size, jsonl, checksum)", rows)
    setattr(ledger, "events" if events else "records", number)


def _next_rows(db: Connection, first: int, cursor: int, table: str, limit: int) -> list[int]:
    """The ids of the rows for one read."""
    # A few full rows make a megabyte, so more are listed only where the rows are small.
    for most in (16, 500):
        wanted, size, count = [], 0, 0
        for row, row_count, row_size in db.rows(
            "SELECT id, count, size FROM records WHERE id > ? AND id < ? AND ? IN ('', name)"
            " ORDER BY id LIMIT ?",
            first + min(cursor, _EVENTS),
            first + _EVENTS,
            table,
            most,
        ):
            wanted.append(row)
            size, count = size + row_size, count + min(row_count, row - first - cursor)
            if size >= BATCH_BYTES or count >= limit:
                return wanted
        if len(wanted) < most:
            break
    return wanted


def read(
    db: Connection, run: int, cursor: int, table: str, *, events: bool, limit: int = 1 << 62
) -> list[v1.RecordBatch]:
    """About a megabyte of the records after the cursor, and at most `limit`."""
    first = _first_id(run, events)
    wanted = _next_rows(db, first, cursor, table, limit)
    batches: list[tuple[tuple[str, str], list[bytes], int, int]] = []
    sql = "SELECT id, name, lacking, count, jsonl, checksum FROM records WHERE id IN ?* ORDER BY id"
    for row, name, lacking, count, jsonl, checksum in db.rows_in(sql, wanted):
        check(name, jsonl, checksum)
        before = row - first - count
        skip = max(0, cursor - before)
        if skip or count > limit:
            lines = jsonl.split(b"\n")[skip : min(count, skip + limit)]
            jsonl, count = b"\n".join([*lines, b""]), len(lines)
        limit -= count
        parts, total = [jsonl], count
        if batches and batches[-1][0] == (name, lacking) and batches[-1][3] == before:
            _, parts, total, _ = batches.pop()
            parts, total = [*parts, jsonl], total + count
        batches.append(((name, lacking), parts, total, before + skip + count))
    return [
        v1.RecordBatch(
            table=name,
            jsonl=b"".join(parts),
            count=count,
            cursor=last,
            unknown_fields=lacking.splitlines(),
        )
        for (name, lacking), parts, count, last in batches
    ]


class Records:
    """The records that one transaction adds, and their tables' totals and fill."""

    def __init__(self, db: Connection, run: int, ledger: v1.Ledger, policy: Policy) -> None:
        self._db = db
        self._run = run
        self._ledger = ledger
        self._policy = policy
        self._meta = list(policy.job.meta)
        self._lines: Lines = defaultdict(list)
        self._keyed: dict[bytes, KeyedRow] = {}

    def add(
        self, record: v1.Record, task: Task, fetched_at: float, failed: Sequence[v1.Hole] = ()
    ) -> None:
        """`failed` are the record's holes whose pages failed."""
        task.records += 1
        json = self._with_meta(record.json, fetched_at) if self._meta else record.json
        lacking = self._lacking(record, failed) if failed else ""
        if record.key:
            key = stored_key(self._run, record)
        elif self._ledger.baseline and record.table in self._policy.expectations.keyed_tables:
            # It must not reach an upserted table while the run may yet be held.
            place = b"%b%b%08x" % (_NO_KEY, task.page, task.records)
            key = stored_key(self._run, v1.Record(table=record.table, key=place))
        else:
            self._lines[record.table, lacking].append(json)
            return
        # Two requests can share a URL; their own keys then decide, never their order of arrival.
        rank = precedence(task.url, record) + task.page
        if key not in self._keyed or rank < self._keyed[key].rank:
            self._keyed[key] = KeyedRow(
                key, record.table, rank, task.page, int(bool(failed)), json, lacking
            )

    def _lacking(self, record: v1.Record, failed: Sequence[v1.Hole]) -> str:
        paths = [orjson.loads(hole.path or b"[]") for hole in failed]
        names = {str(path[0]) for path in paths if path}
        if not all(paths):
            names.update(self._policy.merged_fields(record))
        return "\n".join(sorted(names))

    def add_line(self, table: str, values: dict[str, Any]) -> None:
        self._lines[table, ""].append(orjson.dumps(values))

    def _with_meta(self, json: bytes, fetched_at: float) -> bytes:
        known = {
            "_fetched_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(fetched_at)),
            "_run": self._ledger.run.ref.number,
        }
        return json[:-1] + b"," + orjson.dumps({name: known[name] for name in self._meta})[1:]

    def flush(self) -> None:
        append(self._db, self._run, self._ledger, self._lines, events=False)
        added: dict[str, list[bytes]] = defaultdict(list)
        replaced: dict[str, list[bytes]] = defaultdict(list)
        for (table, _), lines in self._lines.items():
            added[table] += lines
        sql = "SELECT key, name, precedence, json FROM keyed WHERE key IN ?*"
        for key, table, rank, json in self._db.rows_in(sql, list(self._keyed)):
            if rank <= self._keyed[key].rank:
                del self._keyed[key]
            else:
                replaced[table].append(json)
        save_keyed(self._db, list(self._keyed.values()))
        for row in self._keyed.values():
            added[row.table].append(row.json)
        for sign, tables in ((1, added), (-1, replaced)):
            for table, lines in tables.items():
                self._tally(table, lines, sign)
        self._lines, self._keyed = defaultdict(list), {}

    def _tally(self, name: str, lines: list[bytes], sign: int) -> None:
        run = self._ledger.run
        table = next((t for t in run.tables if t.name == name), None) or run.tables.add(name=name)
        table.records += sign * len(lines)
        run.counts.records += sign * len(lines)
        records = orjson.loads(b"[%b]" % b",".join(lines))
        self._sample(name, records)
        known = {field.name: field for field in table.fields}
        for path, default in self._policy.fields.get(name, {}).items():
            # A default stands in for a value that was not found.
            nothing: tuple[Any, ...] = (None, "", [], default)
            values = list(map(value_at if "." in path else dict.get, records, repeat(path)))
            empty = []
            if not all(values) or default is not None:
                pairs = zip(records, values, strict=True)
                empty = [record for record, value in pairs if value in nothing]
            field = known.get(path) or table.fields.add(name=path)
            field.filled += sign * (len(records) - len(empty))
            top = path.partition(".")[0]
            field.absent += sign * sum(top not in record for record in empty)
            self._sample(f"{name}.{path}", empty)

    def _sample(self, label: str, records: list[dict[str, Any]]) -> None:
        if records:
            urls = self._ledger.samples[label].urls
            for record in records[:SAMPLES]:
                if len(urls) < SAMPLES and (url := record.get("_url")) and url not in urls:
                    urls.append(url)


def checked(row: Sequence[Any]) -> KeyedRow:
    """A keyed record from the values of KEYED_COLUMNS. Raises if it is damaged."""
    check(row[1], row[5], row[7])
    return KeyedRow._make(row[:7])


def save_keyed(db: Connection, rows: list[KeyedRow]) -> None:
    db.insert(
        f"keyed ({KEYED_COLUMNS})",
        [(*row, _checksum(row.table, row.json)) for row in rows],
        "ON CONFLICT (key) DO UPDATE SET precedence = excluded.precedence, page = excluded.page,"
        " partial = excluded.partial, json = excluded.json, lacking = excluded.lacking,"
        " checksum = excluded.checksum",
    )
