"""The library's settings that keep its memory from growing with the run."""

import os

from deltalake import SessionConfig, WriterProperties

from fyke.sinks.delta.rows import StagedRows

# Up to this size a run is joined in memory, which is the fastest way.
SMALL_RUN_BYTES = 16 * 2**20
# How much of the table a rewrite holds at once.
BUCKET_BYTES = 16 * 2**20
# What a larger merge keeps in memory before it sorts on disk.
MERGE_BYTES = 512 * 2**20
# Large batches are faster, but a sort that has spilled runs out of room with them.
_BATCH_BYTES, _SPILLING_BATCH_BYTES = 2**20, 2**18
_ROW_GROUP_BYTES = 16 * 2**20


def writer_properties(rows: StagedRows) -> WriterProperties:
    size = _rows_in(_ROW_GROUP_BYTES, rows)
    return WriterProperties(compression="SNAPPY", max_row_group_size=size)


def most_bytes() -> int:
    """Half of the machine's memory."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def merge_sessions(rows: StagedRows) -> list[SessionConfig | None]:
    """The settings to try in turn. Not every step of the library's merge can use the disk."""
    if rows.size <= SMALL_RUN_BYTES:
        return [None]
    return [_sorting_session(rows, limit) for limit in (MERGE_BYTES, most_bytes())]


def _sorting_session(rows: StagedRows, limit: int) -> SessionConfig:
    """A sort-merge join, since the default hash join cannot use the disk."""
    batch_bytes = _BATCH_BYTES if rows.size <= MERGE_BYTES // 2 else _SPILLING_BATCH_BYTES
    return (
        SessionConfig({"datafusion.optimizer.prefer_hash_join": "false"})
        # A sort would count a buffer again for each of the views that share it.
        .set("datafusion.execution.parquet.schema_force_view_types", False)
        .with_memory_limit(limit)
        # With one partition, the planner chooses a hash join all the same.
        .with_target_partitions(2)
        .with_batch_size(min(8192, _rows_in(batch_bytes, rows)))
    )


def streaming_session(rows: StagedRows) -> SessionConfig:
    """For a plain read or write, whose memory would otherwise grow with the number of cores."""
    batch_rows = min(8192, _rows_in(_BATCH_BYTES, rows))
    return SessionConfig().with_target_partitions(1).with_batch_size(batch_rows)


def _rows_in(size: int, rows: StagedRows) -> int:
    return max(1, size * rows.count // rows.size)
