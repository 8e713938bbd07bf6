"""A large upsert as a rewrite of the table: the run's rows, and the old rows with other keys.

The library's merge holds or sorts both sides whole. Here only keys are compared, a bucket at a
time, so memory stays the same at any size.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

from fyke.runtime.scratch import scratch_folder
from fyke.sinks.delta import memory
from fyke.sinks.delta.rows import StagedRows

# There are up to 2 ** 7 buckets, each an open file.
_MOST_BUCKET_BITS = 7
# Later versions bring change feeds, generated columns and the like, which only a merge keeps.
_PLAIN_WRITER_VERSION = 2
_POSITION = "_fyke_position"


def suits(table: DeltaTable, rows: StagedRows, schema: pa.Schema) -> bool:
    """Whether each record replaces a whole row, and the run is about as large as the table."""
    stored = pa.schema(table.schema().to_arrow())
    keys = (schema.field(path).type for path in rows.key)
    return (
        rows.size > memory.SMALL_RUN_BYTES
        and rows.unknown_sets == [()]
        and {each.name: each.type for each in stored} == {each.name: each.type for each in schema}
        and all(pa.types.is_string(each) or pa.types.is_integer(each) for each in keys)
        and table.protocol().min_writer_version <= _PLAIN_WRITER_VERSION
        and table.count() <= 2 * rows.count
    )


@contextlib.contextmanager
def rows_that_stay(
    table: DeltaTable, rows: StagedRows, held: int, schema: pa.Schema
) -> Iterator[Iterator[pa.Table]]:
    """The table's rows whose keys are not among the records after the first `held`."""
    key = list(rows.key)
    key_schema = pa.schema(map(schema.field, key))
    old_bytes = table.count() * rows.size // rows.count
    bits = (max(old_bytes, rows.size) // memory.BUCKET_BYTES).bit_length()
    count = 2 ** min(bits, _MOST_BUCKET_BITS)
    session = memory.streaming_session(rows)
    scan = pa.RecordBatchReader.from_stream(table.scan(schema.names, session_config=session))
    with scratch_folder() as folder:
        old, new = ([folder / f"{side}{n}" for n in range(count)] for side in ("old", "new"))
        _spread((pa.table(batch) for batch in scan), schema, key, old)
        _spread((piece.select(key) for piece, _ in rows.tables(held)), key_schema, key, new)
        yield (_unmatched(_read(a), _read(b)) for a, b in zip(old, new, strict=True))


def _spread(
    pieces: Iterable[pa.Table], schema: pa.Schema, key: list[str], files: Sequence[Path]
) -> None:
    """Write each row to the file that its key's hash chooses. The files are a power of two."""
    with contextlib.ExitStack() as stack:
        streams = (stack.enter_context(file.open("wb")) for file in files)
        writers = [stack.enter_context(pa.ipc.new_stream(each, schema)) for each in streams]
        for piece in (each.cast(schema) for each in pieces):
            keys = zip(*(piece[path].to_pylist() for path in key), strict=True)
            hashes = pa.array(list(map(hash, keys)), pa.int64())
            buckets = pc.bit_wise_and(hashes, len(files) - 1)
            order = pc.sort_indices(buckets)
            ordered, start = piece.take(order), 0
            for each in pc.value_counts(buckets.take(order)).to_pylist():
                writers[each["values"]].write_table(ordered.slice(start, each["counts"]))
                start += each["counts"]


def _read(file: Path) -> pa.Table:
    with pa.OSFile(str(file)) as stream:
        return pa.ipc.open_stream(stream).read_all()


def _unmatched(old: pa.Table, keys: pa.Table) -> pa.Table:
    # Arrow's join cannot carry lists or objects, so it carries each row's position.
    positions = pc.indices_nonzero(pa.repeat(True, len(old)))
    numbered = old.select(keys.column_names).append_column(_POSITION, positions)
    found = numbered.join(keys, keys.column_names, join_type="left anti", use_threads=False)
    return old.take(found[_POSITION])
