"""Finished tasks' outcomes and archived pages."""

import contextlib
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Sequence

from fyke import v1
from fyke.errors import DamagedStateError
from fyke.runtime.db.database import Connection
from fyke.web.request_options import method_of
from fyke_coordinator.logic import identity, specs
from fyke_coordinator.logic.expectations import has_only_nulls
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
_PACKING: dict[int, int] = {
    zstd.CompressionParameter.compression_level: -1,
    zstd.CompressionParameter.checksum_flag: 1,
}


def unpack(packed: bytes) -> v1.StoredResult:
    try:
        return v1.StoredResult.FromString(zstd.decompress(packed))
    except zstd.ZstdError:
        raise DamagedStateError.of("a page's result is not as it was written") from None


def load(db: Connection, ids: Sequence[int]) -> dict[int, v1.StoredResult]:
    rows = db.rows_in("SELECT id, result FROM results WHERE id IN ?*", ids)
    return {task: unpack(packed) for task, packed in rows}


def load_intact(db: Connection, ids: Sequence[int]) -> dict[int, v1.StoredResult]:
    """Damaged results are left out, so that their pages count as new."""
    found = {}
    for task, packed in db.rows_in("SELECT id, result FROM results WHERE id IN ?*", ids):
        with contextlib.suppress(DamagedStateError):
            found[task] = unpack(packed)
    return found


def save(db: Connection, results: dict[int, bytes], replacing: Sequence[int]) -> None:
    """Store serialized results by their tasks' ids, after deleting those of `replacing`."""
    db.rows_in("DELETE FROM results WHERE id IN ?*", replacing)
    packer = zstd.ZstdCompressor(options=_PACKING)
    rows = [(task, packer.compress(results[task], packer.FLUSH_FRAME)) for task in sorted(results)]
    db.insert("results (id, result)", rows)


def kept_from(accounts: v1.Ledger) -> int:
    """The run whose results may stand in for this one's pages."""
    return accounts.retried or accounts.baseline


def earlier(
    db: Connection, baseline: int, tasks: Iterable[Task], policy: Policy
) -> dict[int, v1.StoredResult]:
    """The baseline's results that would still be right if these tasks' pages have not changed."""
    by_key = {schema.key_prefix(baseline) + task.page: task for task in tasks}
    rows = db.rows_in(
        "SELECT key, spec, result FROM tasks JOIN results USING (id)"
        f" WHERE state = {DONE} AND length(result) < {_LARGE_RESULTS_BYTES // 4} AND key IN ?*",
        list(by_key),
    )
    found, room = {}, _LARGE_RESULTS_BYTES
    for key, packed_spec, packed in rows:
        try:
            task, result = by_key[key], unpack(packed)
        except DamagedStateError:
            # The page can be fetched again.
            continue
        if (size := result.ByteSize()) > _SMALL_RESULT_BYTES:
            if size > room:
                continue
            room -= size
        old_visits, visits = specs.unpack(packed_spec).visits, task.frozen.unvisited
        if result.rules != policy.rules_digest or any(each not in old_visits for each in visits):
            continue
        extractions = result.outcome.extractions
        # An older release kept block pages, as records of nulls.
        if any(
            has_only_nulls(r) for each in extractions if each.failures for r in each.records[:1]
        ):
            continue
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
