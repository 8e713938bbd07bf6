"""Transactions on SQLite or PostgreSQL, run off the event loop, and schema migrations."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from json import JSONDecodeError
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from google.protobuf.message import DecodeError

from fyke.errors import ConflictError, DamagedStateError
from fyke.runtime.db.connection import Connection, Row
from fyke.runtime.db.sqlite import SqliteConnection

__all__ = ["Connection", "Database", "Row"]

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_READERS = 4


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
            self._connections[thread] = self._connect(writes)
        connection = self._connections[thread]
        try:
            with connection.transaction(writes=writes):
                return work(connection)
        except (DecodeError, JSONDecodeError) as error:
            raise DamagedStateError.of(error) from error

    def _connect(self, writes: bool) -> Connection:
        if isinstance(self._location, Path):
            return SqliteConnection(self._location, read_only=self._read_only, writes=writes)
        from fyke.runtime.db.postgres import PostgresConnection

        return PostgresConnection(self._location)

    async def migrate(self, component: str, migrations: Sequence[str]) -> None:
        """Apply the migrations that are new. Each is statements with `;` between them."""
        if self._read_only and await self.read(_version, component, migrations) == len(migrations):
            return
        # Even a reader upgrades the state, so that an export needs no run first.
        await asyncio.get_running_loop().run_in_executor(
            self._writer, self._transact, True, lambda db: _migrate(db, component, migrations)
        )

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
    version = _version(db, component, migrations)
    if version == len(migrations):
        return
    version = version or db.adopt_bare_tables(component, migrations)
    db.define("CREATE TABLE IF NOT EXISTS schema_versions (name TEXT PRIMARY KEY, version INTEGER)")
    for migration in migrations[version:]:
        for statement in filter(str.strip, migration.split(";")):
            db.define(statement)
    db.insert(
        "schema_versions (name, version)",
        [(component, len(migrations))],
        "ON CONFLICT (name) DO UPDATE SET version = excluded.version",
    )
