"""Parquet files, in row groups of a bounded size."""

import io
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from fyke.sinks.arrow import convert, schema_of
from fyke.sinks.columns import ColumnType
from fyke.sinks.encoders import Encoder, Write

ROW_GROUP_BYTES = 24 * 2**20
# A live crawl gives a few records at a time, and each Arrow table has a cost of its own.
_CONVERT_BYTES = 2**19


class ParquetEncoder(Encoder):
    """Writes records as Parquet, holding at most one row group in memory."""

    def __init__(self, write: Write, columns: Mapping[str, ColumnType]) -> None:
        super().__init__(write, columns)
        self._waiting = bytearray()
        self._group: list[pa.Table] = []
        self._group_bytes = 0
        self._schema: pa.Schema | None = None
        self._outlet = _Outlet(write)
        self._writer: pyarrow.parquet.ParquetWriter | None = None

    def add(self, jsonl: bytes) -> None:
        self._waiting += jsonl
        if len(self._waiting) >= _CONVERT_BYTES:
            self._convert()
        if self._group_bytes >= ROW_GROUP_BYTES:
            self._write_group()

    def settle(self) -> None:
        if self._waiting:
            self._convert()

    def end(self) -> None:
        self._write_group().close()

    def close(self) -> None:
        # The footer of a file that is being dropped goes nowhere.
        self._outlet.write_to = lambda data: None
        if self._writer:
            self._writer.close()

    def _convert(self) -> None:
        self.columns, table = convert(bytes(self._waiting), self.columns)
        if self._schema is None:
            self._schema = table.schema
        self.outgrown = self.outgrown or table.schema != self._schema
        if not self.outgrown:
            self._group.append(table)
            self._group_bytes += len(self._waiting)
        self._waiting.clear()

    def _write_group(self) -> pyarrow.parquet.ParquetWriter:
        if self._writer is None:
            schema = self._schema or schema_of(self.columns)
            self._writer = pyarrow.parquet.ParquetWriter(self._outlet, schema, compression="zstd")
        if self._group:
            self._writer.write_table(pa.concat_tables(self._group))
        self._group, self._group_bytes = [], 0
        return self._writer


class _Outlet(io.RawIOBase):
    """The file object that Arrow writes to."""

    def __init__(self, write: Write) -> None:
        self.write_to = write

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.write_to(bytes(data))
        return len(data)
