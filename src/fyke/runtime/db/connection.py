"""One way to talk to SQLite and PostgreSQL, so that store logic is written once.

Write the SQL of SQLite 3.34 (so no RETURNING), in the subset that PostgreSQL shares, with these
for the differences: `?` is a parameter, `IN ?*` takes a list, and `FOR UPDATE` locks rows where
that matters. Name each table after FROM, JOIN, INTO or UPDATE, where PostgreSQL adds its prefix.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

# A tuple of the columns asked for.
Row = Any


class Connection(ABC):
    """Runs SQL. A function given to `Database.write` or `Database.read` gets one."""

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
    def now(self) -> float:
        """Unix seconds by the database's clock, which all who share the database agree on."""

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def transaction(self, *, writes: bool) -> AbstractContextManager[None]:
        """Raises UnavailableError when the database fails. A failed commit may have happened."""

    @abstractmethod
    def close(self) -> None: ...

    def adopt_bare_tables(self, component: str, migrations: Sequence[str]) -> int:
        """Rename what release 0.1.0 made under other names. Gives its version, or 0 for none."""
        return 0

    def take(self, table: str, columns: str, ids: Sequence[int]) -> list[Row]:
        """Delete the rows that have these ids, and give them."""
        rows = self.rows_in(f"SELECT {columns} FROM {table} WHERE id IN ?*", ids)
        self.rows_in(f"DELETE FROM {table} WHERE id IN ?*", ids)
        return rows

    def row(self, sql: str, *parameters: Any) -> Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: Any) -> Any:
        row = self.row(sql, *parameters)
        return row[0] if row else None
