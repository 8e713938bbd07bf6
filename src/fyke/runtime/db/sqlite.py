"""The SQLite implementation of `Connection`."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from fyke.errors import NotFoundError, UnavailableError
from fyke.runtime.db.connection import Connection, Row

_LIST_CHUNK = 5000
_ROWS_PER_INSERT = 128
_SHORT_BLOB_BYTES = 2048
_BUSY_SECONDS = 30
_creating = threading.Lock()


def _bindable(values: Sequence[Any]) -> Iterable[Any]:
    """`sqlite3` looks for an adapter for `bytes`, which takes longer than copying a short one."""
    short_blobs = set(map(type, values)) == {bytes} and len(values[0]) < _SHORT_BLOB_BYTES
    return map(bytearray, values) if short_blobs else values


class SqliteConnection(Connection):
    """A connection to one SQLite file, which it creates unless it is read-only."""

    def __init__(self, path: Path, *, read_only: bool, writes: bool) -> None:
        self._path = path
        if read_only and not path.exists():
            raise NotFoundError(f"there is no state in {path.parent}")
        try:
            # The state holds cookies and scraped data: it is the owner's alone.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing another descriptor of an open database would drop SQLite's locks on it.
            with _creating:
                if not path.exists():
                    path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            if not writes:
                # Each commit empties a reader's cache, and a small one stays in the processor's.
                self._db.execute("PRAGMA cache_size=-512")
            elif not read_only:
                self._configure()
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from error

    def _configure(self) -> None:
        """SQLite does not wait for the lock that switches a new file to WAL, so this does."""
        give_up_at = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                if not self._db.execute("PRAGMA page_count").fetchone()[0]:
                    # An empty file has nothing to roll back to, and a journal costs three syncs.
                    self._db.execute("PRAGMA journal_mode=MEMORY")
                self._db.executescript(
                    "PRAGMA page_size=4096; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                    "PRAGMA cache_size=-32768; PRAGMA journal_size_limit=67108864;"
                    "PRAGMA wal_autocheckpoint=8192"
                )
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > give_up_at:
                    raise
            time.sleep(0.01)

    def _unusable(self, error: Exception) -> UnavailableError:
        damaged = getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        advice = "; restore it, or remove it to start again" if damaged else ""
        return UnavailableError(f"cannot use {self._path}: {error}{advice}")

    def execute(self, sql: str, *parameters: Any) -> int:
        return self._db.execute(sql, parameters).rowcount

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.executemany(sql, rows)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        return self._db.execute(sql.removesuffix(" FOR UPDATE"), parameters).fetchall()

    def rows_in(self, sql: str, values: Sequence[Any], *parameters: Any) -> list[Row]:
        if values and isinstance(values[0], int):
            # One statement serves every length, and is quicker than binding each value.
            listed = sql.replace("?*", "(SELECT value FROM json_each(?))")
            return self.rows(listed, *parameters, orjson.dumps(values).decode())
        found: list[Row] = []
        for start in range(0, len(values), _LIST_CHUNK):
            chunk = values[start : start + _LIST_CHUNK]
            listed = sql.replace("?*", f"({'?,' * (len(chunk) - 1)}?)")
            found += self.rows(listed, *parameters, *_bindable(chunk))
        return found

    def insert(self, into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        if not rows:
            return
        # Binding costs as much as storing, so a value that all rows share is bound only once.
        first, *others = zip(*rows, strict=True)
        shared, own, chosen = [], [_bindable(first)], ["column1"]
        for column in others:
            if column.count(column[0]) == len(column):
                shared.append(column[0])
                chosen.append("?")
            else:
                own.append(_bindable(column))
                chosen.append(f"column{len(own)}")
        # An error rolls the whole transaction back, so OR FAIL only spares a statement journal.
        head = f"INSERT OR FAIL INTO {into} SELECT {','.join(chosen)} FROM (VALUES "
        values, marks = chain.from_iterable(zip(*own, strict=True)), f"({','.join('?' * len(own))})"
        while chunk := list(islice(values, _ROWS_PER_INSERT * len(own))):
            listed = ",".join([marks] * (len(chunk) // len(own)))
            self._db.execute(f"{head}{listed}) WHERE true {on_conflict}", shared + chunk)

    def lock(self, name: str) -> None:
        """A write transaction already has the whole file."""

    def define(self, statement: str) -> None:
        self._db.execute(statement)

    def now(self) -> float:
        return time.time()

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    @contextmanager
    def transaction(self, *, writes: bool) -> Any:
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            raise self._unusable(error) from error

    def close(self) -> None:
        self._db.close()
