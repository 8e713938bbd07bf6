"""One way to talk to SQLite and PostgreSQL, so that store logic is written once.

Write SQLite's SQL, in the subset that PostgreSQL shares, with these for the differences:
`?` is a parameter, `IN ?*` takes a list, and `FOR UPDATE` locks rows where that matters.
"""

import asyncio
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from fyke.errors import ConflictError, NotFoundError, UnavailableError

# A tuple of the columns asked for.
Row = Any
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_READERS = 4
_LIST_CHUNK = 5000


class Connection(ABC):
    """What a function given to `Database.write` or `Database.read` works with."""

    @abstractmethod
    def execute(self, sql: str, *parameters: Any) -> int:
        """Run a statement; give the number of rows that it changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None: ...

    @abstractmethod
    def rows(self, sql: str, *parameters: Any) -> list[Row]: ...

    @abstractmethod
    def rows_in(self, sql: str, values: Sequence[Any], *parameters: Any) -> list[Row]:
        """Run a statement whose last parameter is `IN ?*`. It may run in several parts."""

    @abstractmethod
    def insert(self, into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        """Insert many rows quickly. `into` is `table (columns)`; no two rows may conflict."""

    @abstractmethod
    def lock(self, name: str) -> None:
        """Keep out other writers that take the same lock, until the transaction ends."""

    @abstractmethod
    def define(self, statement: str) -> None:
        """Run a schema statement that uses INTEGER, REAL, TEXT and BLOB."""

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def transaction(self, *, writes: bool) -> AbstractContextManager[None]:
        """Raises UnavailableError when the database fails. A failed commit may have happened."""

    @abstractmethod
    def close(self) -> None: ...

    def row(self, sql: str, *parameters: Any) -> Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: Any) -> Any:
        row = self.row(sql, *parameters)
        return row[0] if row else None


class _Sqlite(Connection):
    def __init__(self, path: Path, *, read_only: bool) -> None:
        self._path = path
        if read_only and not path.exists():
            raise NotFoundError(f"there is no state in {path.parent}")
        try:
            # The state holds cookies and scraped data: it is the owner's alone.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing another descriptor of an open database would drop SQLite's locks on it.
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
            if not read_only:
                self._db.executescript(
                    "PRAGMA page_size=4096; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                    "PRAGMA cache_size=-32768; PRAGMA journal_size_limit=67108864;"
                    "PRAGMA wal_autocheckpoint=8192"
                )
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from error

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
        found: list[Row] = []
        for start in range(0, len(values), _LIST_CHUNK):
            chunk = values[start : start + _LIST_CHUNK]
            listed = sql.replace("?*", f"({'?,' * (len(chunk) - 1)}?)")
            found += self.rows(listed, *parameters, *chunk)
        return found

    def insert(self, into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        if rows:
            marks = ",".join("?" * len(rows[0]))
            self._db.executemany(f"INSERT INTO {into} VALUES ({marks}) {on_conflict}", rows)

    def lock(self, name: str) -> None:
        """A write transaction already has the whole file."""

    def define(self, statement: str) -> None:
        self._db.execute(statement)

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


class Database:
    """Runs plain functions in transactions, off the event loop: one writer and a few readers."""

    def __init__(self, location: str | Path, *, read_only: bool = False) -> None:
        self._location = location
        self._read_only = read_only
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(_READERS, "database-reader")
        self._connections: dict[int, Connection] = {}

    @property
    def shared(self) -> bool:
        """Whether other processes may write to it at the same time."""
        return not isinstance(self._location, Path)

    async def write(
        self,
        work: Callable[Concatenate[Connection, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Run `work` in a transaction that is durable when this returns."""
        if self._read_only:
            raise ConflictError("the state was opened for reading only")
        return await asyncio.get_running_loop().run_in_executor(
            self._writer, self._transact, True, lambda db: work(db, *arguments, **keywords)
        )

    async def read(
        self,
        work: Callable[Concatenate[Connection, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Run `work` on one consistent snapshot."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self._transact, False, lambda db: work(db, *arguments, **keywords)
        )

    def _transact(self, writes: bool, work: Callable[[Connection], Result]) -> Result:
        thread = threading.get_ident()
        if thread not in self._connections:
            self._connections[thread] = self._connect()
        connection = self._connections[thread]
        with connection.transaction(writes=writes):
            return work(connection)

    def _connect(self) -> Connection:
        if isinstance(self._location, Path):
            return _Sqlite(self._location, read_only=self._read_only)
        from fyke.runtime.db.postgres import Postgres

        return Postgres(self._location)

    async def migrate(self, component: str, migrations: Sequence[str]) -> None:
        """Apply the migrations that are new. Each is statements with `;` between them."""
        if not self._read_only:
            await self.write(_migrate, component, migrations)
        elif await self.read(_version, component, migrations) < len(migrations):
            raise ConflictError(f"the {component} state is from an older Fyke; run its job once")

    async def close(self) -> None:
        def shut_down() -> None:
            self._writer.shutdown()
            self._readers.shutdown()
            while self._connections:
                self._connections.popitem()[1].close()

        await asyncio.to_thread(shut_down)


def _version(db: Connection, component: str, migrations: Sequence[str]) -> int:
    if not db.has_table("schema_versions"):
        return 0
    version: int = db.value("SELECT version FROM schema_versions WHERE name = ?", component) or 0
    if version > len(migrations):
        raise ConflictError(f"the {component} state is from a newer Fyke; upgrade to open it")
    return version


def _migrate(db: Connection, component: str, migrations: Sequence[str]) -> None:
    db.lock("schema")
    pending = migrations[_version(db, component, migrations) :]
    if not pending:
        return
    db.define("CREATE TABLE IF NOT EXISTS schema_versions (name TEXT PRIMARY KEY, version INTEGER)")
    for migration in pending:
        for statement in filter(str.strip, migration.split(";")):
            db.define(statement)
    db.insert(
        "schema_versions (name, version)",
        [(component, len(migrations))],
        "ON CONFLICT (name) DO UPDATE SET version = excluded.version",
    )
