"""Finished tasks' outcomes and archived pages."""

import gzip
import io
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fyke import v1
from fyke.errors import DamagedStateError
from fyke.runtime.db.database import Connection, Row
from fyke.web.request_options import method_of
from fyke_coordinator.logic import identity, specs
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import ledger, schema
from fyke_coordinator.store.tasks import DONE, Task

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Earlier results wait in memory with their tasks. The larger ones that are read together share an
# allowance, past which their pages are fetched again.
_SMALL_RESULT_BYTES = 1 << 20
_LARGE_RESULTS_BYTES = 16 << 20
# Reading one result unpacks its whole block.
_BLOCK_BYTES = 48 << 10
_PACKING: dict[int, int] = {
    zstd.CompressionParameter.compression_level: -1,
    zstd.CompressionParameter.checksum_flag: 1,
}


def _unpack(packed: bytes) -> bytes:
    """Empty if it is damaged."""
    try:
        return zstd.decompress(packed)
    except zstd.ZstdError:
        return b""


def _read(db: Connection, rows: Iterable[Row]) -> Iterator[tuple[int, bytes]]:
    """The serialized result of each row's `id, result, block`. A damaged one is empty."""
    by_block = defaultdict(list)
    for task, packed, block in rows:
        if packed:
            yield task, _unpack(packed)
        else:
            by_block[block].append(task)
    blocks = dict(db.rows_in("SELECT id, packed FROM result_blocks WHERE id IN ?*", [*by_block]))
    for number, tasks in by_block.items():
        whole = v1.ResultBlock.FromString(_unpack(blocks.get(number, b"")))
        members = dict(zip(whole.tasks[:], whole.results[:], strict=True))
        yield from ((task, members.get(task, b"")) for task in tasks)


def _serialized(db: Connection, ids: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    return _read(db, db.rows_in("SELECT id, result, block FROM results WHERE id IN ?*", ids))


def load(db: Connection, ids: Sequence[int]) -> dict[int, v1.StoredResult]:
    found = {}
    for task, serialized in _serialized(db, ids):
        if not serialized:
            raise DamagedStateError.of("a page's result is not as it was written")
        found[task] = v1.StoredResult.FromString(serialized)
    return found


def load_intact(db: Connection, ids: Sequence[int]) -> dict[int, v1.StoredResult]:
    """Damaged results are left out, so that their pages count as new."""
    return {task: v1.StoredResult.FromString(each) for task, each in _serialized(db, ids) if each}


def _grouped(results: dict[int, bytes]) -> list[list[int]]:
    """The tasks in order, in groups whose results fill a block. A large result stays alone."""
    groups: list[list[int]] = []
    room = 0
    for task, result in results.items():
        room -= len(result)
        if room < 0:
            groups.append([])
            room = _BLOCK_BYTES - len(result)
        groups[-1].append(task)
    return groups


def save(db: Connection, run: int, results: dict[int, bytes], replacing: Sequence[int]) -> None:
    """Store serialized results by their tasks' ids, after deleting those of `replacing`.

    Neighbours are compressed together, which is quicker, and stores the links that they share once.
    """
    db.rows_in("DELETE FROM results WHERE id IN ?*", replacing)
    packer = zstd.ZstdCompressor(options=_PACKING)
    rows: list[tuple[int, bytes, int]] = []
    blocks: list[tuple[int, bytes]] = []
    number = _last_block(db, run) if len(results) > 1 else 0
    for tasks in _grouped(results):
        if len(tasks) == 1:
            rows.append((tasks[0], packer.compress(results[tasks[0]], packer.FLUSH_FRAME), 0))
            continue
        number += 1
        block = v1.ResultBlock(tasks=tasks, results=[results[task] for task in tasks])
        blocks.append((number, packer.compress(block.SerializeToString(), packer.FLUSH_FRAME)))
        rows += [(task, b"", number) for task in tasks]
    db.insert("result_blocks (id, packed)", blocks)
    db.insert("results (id, result, block)", sorted(rows))


def _last_block(db: Connection, run: int) -> int:
    first, end = schema.first_id(run), schema.first_id(run + 1)
    sql = "SELECT id FROM result_blocks WHERE id > ? AND id < ? ORDER BY id DESC LIMIT 1"
    return db.value(sql, first, end) or first


def kept_from(accounts: v1.Ledger) -> int:
    """The run whose results may stand in for this one's pages."""
    return accounts.retried or accounts.baseline


def earlier(
    db: Connection, baseline: int, tasks: Iterable[Task], policy: Policy
) -> dict[int, v1.StoredResult]:
    """The baseline's results that would still be right if these tasks' pages have not changed."""
    by_key = {schema.key_prefix(baseline) + task.page: task for task in tasks}
    rows = db.rows_in(
        "SELECT id, result, block, key, spec FROM tasks JOIN results USING (id)"
        f" WHERE state = {DONE} AND length(result) < {_LARGE_RESULTS_BYTES // 4} AND key IN ?*",
        list(by_key),
    )
    old = {number: (by_key[key], spec) for number, _, _, key, spec in rows}
    found, room = {}, _LARGE_RESULTS_BYTES
    for number, serialized in _read(db, [row[:3] for row in rows]):
        if not serialized:
            # It is damaged, and the page can be fetched again.
            continue
        if len(serialized) > _SMALL_RESULT_BYTES:
            if len(serialized) > room:
                continue
            room -= len(serialized)
        (task, packed_spec), result = old[number], v1.StoredResult.FromString(serialized)
        old_visits, visits = specs.unpack(packed_spec).visits, task.frozen.unvisited
        if result.rules != policy.rules_digest or any(each not in old_visits for each in visits):
            continue
        extractions = result.outcome.extractions
        if extractions and visits != old_visits:
            chosen = [extractions[old_visits.index(visit)] for visit in visits]
            del extractions[:]
            extractions.extend(chosen)
        found[task.id] = result
    return found


def archived(db: Connection, archive: int, tasks: Iterable[Task]) -> dict[int, bytes]:
    """Each task's page in an archive, which may have been imported."""
    from fyke.web.warc import request_label

    prefix = schema.key_prefix(archive)
    choices = {}
    for task in tasks:
        request = task.frozen.message.request
        label = request_label(method_of(request), request.body)
        choices[task.id] = [prefix + task.page, prefix + identity.imported_key(task.url, label)]
    wanted = list({key for keys in choices.values() for key in keys})
    pages = dict(db.rows_in("SELECT key, warc FROM pages WHERE key IN ?*", wanted))
    return {
        task: pages[known[0]]
        for task, keys in choices.items()
        if (known := [key for key in keys if key in pages])
    }


def save_pages(db: Connection, pages: dict[bytes, tuple[str, bytes]]) -> None:
    db.insert(
        "pages (key, url, warc)",
        [(key, *page) for key, page in pages.items()],
        "ON CONFLICT (key) DO UPDATE SET warc = excluded.warc",
    )


def read_pages(
    db: Connection, run: int, after: bytes, limit: int, url: str = ""
) -> list[tuple[bytes, bytes]]:
    """The next archived pages, or those of one URL. Raises if the run is removed or damaged."""
    ledger.read(db, run)
    rows = db.rows(
        "SELECT key, warc FROM pages WHERE key > ? AND key < ? AND ? IN ('', url)"
        " ORDER BY key LIMIT ?",
        after or schema.key_prefix(run),
        schema.key_prefix(run + 1),
        url,
        limit,
    )
    for _, warc in rows:
        _check_page(warc)
    return [(key, warc) for key, warc in rows]


def _check_page(warc: bytes) -> None:
    """Read a gzipped record through, which compares its checksum."""
    try:
        with gzip.open(io.BytesIO(warc)) as record:
            while record.read(1 << 20):
                pass
    except (OSError, EOFError, zlib.error):
        raise DamagedStateError.of("an archived page is not as it was written") from None
