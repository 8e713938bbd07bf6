"""Keeps records that can be read only once on disk, for sinks that each read them."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

from fyke import v1
from fyke.errors import UnavailableError


class Spool:
    """A temporary file of record batches, which can be read any number of times."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []

    def add(self, batch: v1.RecordBatch) -> None:
        try:
            self._sizes.append(self._file.write(batch.SerializeToString()))
            self._file.flush()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise UnavailableError(f"cannot write to {folder}: {error.strerror}") from None

    def __iter__(self) -> Iterator[v1.RecordBatch]:
        offset = 0
        for size in self._sizes:
            yield v1.RecordBatch.FromString(os.pread(self._file.fileno(), size, offset))
            offset += size

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()
