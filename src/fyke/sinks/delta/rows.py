"""Keeps a table's records on disk, as Arrow, until they can be committed together."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson
import pyarrow as pa

from fyke.model import exact_json
from fyke.model.records import is_blank, value_at
from fyke.sinks.arrow import convert, plain_schema_of
from fyke.sinks.columns import ColumnType, parse


class _Chunk(NamedTuple):
    offset: int
    size: int
    rows: int
    unknown: tuple[str, ...]


class StagedRows:
    """The rows of one table, in a temporary file. Their columns widen to hold every value."""

    def __init__(
        self, columns: Mapping[str, ColumnType], key: Sequence[str], nested_key: Sequence[str]
    ) -> None:
        self.columns = columns
        self.key = key
        self.count = 0
        # Whether some row has a null in its key.
        self.has_keyless = False
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._chunks: list[_Chunk] = []
        self._schemas: set[pa.Schema] = set()
        self._nested_key = nested_key
        blank = b"|".join(re.escape(orjson.dumps(path)) + rb': ?(?:""|\[\]|\{)' for path in key)
        self._may_be_blank = re.compile(blank).search

    def add(self, jsonl: bytes, unknown: Sequence[str]) -> None:
        if self.key and (self._nested_key or self._may_be_blank(jsonl)):
            jsonl = self._with_key_columns(jsonl)
        self.columns, table = convert(jsonl, self.columns)
        self._schemas.add(table.schema)
        self.count += len(table)
        self.has_keyless |= any(table[path].null_count for path in self.key)
        offset = self._file.seek(0, 2)
        with pa.ipc.new_stream(self._file, table.schema) as writer:
            writer.write_table(table)
        self._file.flush()
        self._chunks.append(_Chunk(offset, self._file.tell() - offset, len(table), tuple(unknown)))

    def _with_key_columns(self, jsonl: bytes) -> bytes:
        """Give a key inside an object a column of its own, and make a blank key null."""
        records = parse(jsonl, self.columns)
        for record in records:
            parts = [value_at(record, path) for path in self.key]
            blank = all(map(is_blank, parts))
            record |= dict.fromkeys(self.key) if blank else zip(self.key, parts, strict=True)
        return b"".join(exact_json.dumps(record) + b"\n" for record in records)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(chunk.size for chunk in self._chunks)

    def all_have(self, schema: pa.Schema) -> bool:
        return self._schemas <= {schema}

    @property
    def unknown_sets(self) -> list[tuple[str, ...]]:
        """Each set of unknown fields that some row has. The empty one is first."""
        return list(dict.fromkeys([(), *(chunk.unknown for chunk in self._chunks)]))

    def tables(self, skip: int) -> Iterator[tuple[pa.Table, tuple[str, ...]]]:
        """The rows after the first `skip`, in pieces, each with its unknown fields."""
        schema = plain_schema_of(self.columns)
        for chunk in self._chunks:
            if skip < chunk.rows:
                data = os.pread(self._file.fileno(), chunk.size, chunk.offset)
                table = pa.ipc.open_stream(data).read_all().cast(schema).slice(skip)
                # Where the key itself is unknown, the row could never be found again.
                for path in self.key if chunk.unknown else ():
                    table = table.filter(table[path].is_valid())
                yield table, chunk.unknown
            skip = max(0, skip - chunk.rows)

    def close(self) -> None:
        self._file.close()
