"""File formats: from JSON Lines to a file's bytes."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any

from fyke.sinks.columns import ColumnType, Records, parse
from fyke.sinks.plan import OutputPlan

Write = Callable[[bytes], object]
# Twice as fast as gzip's default, for a file a few percent larger.
_GZIP_LEVEL = 3
_GZIP_CONTAINER = 31


class Encoder:
    """Turns records into a file's bytes. This base class writes JSON Lines."""

    def __init__(self, write: Write, columns: Mapping[str, ColumnType]) -> None:
        self.write = write
        self.columns = columns
        # What was written does not fit `columns`, which from here on are only learnt.
        self.outgrown = False

    def add(self, jsonl: bytes) -> None:
        self.write(jsonl)

    def settle(self) -> None:
        """Take in any records held back, so that `outgrown` is final."""

    def end(self) -> None:
        """Write what follows the last record."""

    def close(self) -> None:
        """Release everything, whether or not the file was ended."""


class JsonArrayEncoder(Encoder):
    """Writes the records as one JSON array."""

    _begun = False

    def add(self, jsonl: bytes) -> None:
        self.write((b",\n" if self._begun else b"[\n") + jsonl[:-1].replace(b"\n", b",\n"))
        self._begun = True

    def end(self) -> None:
        self.write(b"\n]\n" if self._begun else b"[]\n")


class UrlListEncoder(Encoder):
    """Writes each record's `url`, or else its page's, on a line."""

    def add(self, jsonl: bytes) -> None:
        self._add_records(parse(jsonl))

    def _add_records(self, records: Records) -> None:
        urls = [
            url
            if type(url := record.get("url")) is str and url and url.isprintable()
            else record.get("_url")
            for record in records
        ]
        self.write("".join([f"{url}\n" for url in urls if url]).encode())


class _PageListEncoder(UrlListEncoder):
    def add(self, jsonl: bytes) -> None:
        self._add_records([page for page in parse(jsonl) if 200 <= (page["status"] or 0) < 300])


def encoder_for(plan: OutputPlan) -> type[Encoder]:
    module, _, name = plan.destination.format.encoder.partition(":")
    encoder: type[Encoder] = getattr(importlib.import_module(module), name)
    if encoder is UrlListEncoder and any(table.lists_pages for table in plan.tables.values()):
        return _PageListEncoder
    return encoder


def compressed(write: Write, compression: str) -> tuple[Write, Callable[[], object]]:
    """A function that writes through the compressor, and one that ends its stream."""
    compressor: Any
    if compression == "gz":
        import zlib

        compressor = zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_CONTAINER)
    elif compression == "zst":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        compressor = zstd.ZstdCompressor()
    else:
        return write, lambda: None
    return lambda data: write(compressor.compress(data)), lambda: write(compressor.flush())
