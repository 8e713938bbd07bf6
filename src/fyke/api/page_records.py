"""A job's rules on given pages, with no crawl: what `fyke extract` and `fyke.extract` share."""

import asyncio
import copy
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence

from fyke import v1
from fyke.model import exact_json, records

BATCH_RECORDS = 500


def request_for(job: v1.Job, named_rules: Sequence[str] = ()) -> v1.ExtractRequest:
    """A request that lacks only its page.

    With no crawl to ask for named rules, it asks for those that the starts name, or for all of them
    if nothing else would run.
    """
    named = list(named_rules) or [name for start in job.starts for name in start.rules]
    if not named and all(rule.name and not rule.match for rule in job.rules):
        named = [rule.name for rule in job.rules]
    own = v1.Job(name=job.name, params=job.params, rules=job.rules, locale=job.locale)
    rules = v1.Rules(job=own) if job.rules or not job.rules_from else v1.Rules(name=job.rules_from)
    return v1.ExtractRequest(rules=rules, named_rules=dict.fromkeys(named))


def _seal(record: v1.Record) -> None:
    if record.holes:
        records.seal(record, exact_json.loads(record.json), record.key_paths, record.hidden)


def final_records(extraction: v1.Extraction) -> list[v1.Record]:
    """One page's records in their order, without those whose key repeats an earlier one's."""
    kept: dict[tuple[str, bytes | int], v1.Record] = {}
    for index, record in enumerate(map(copy.deepcopy, extraction.records)):
        _seal(record)
        kept.setdefault((record.table, record.key or index), record)
    return list(kept.values())


async def record_batches(
    pages: AsyncIterable[tuple[str, Iterable[v1.Record]]],
) -> AsyncIterator[v1.RecordBatch]:
    """From each page's URL and records. Keys drop repeats as in a crawl, so keyed ones come last.

    A field from another page keeps its empty value.
    """
    ready: list[tuple[str, bytes]] = []
    winners: dict[tuple[str, bytes], tuple[bytes, bytes]] = {}
    async for url, found in pages:
        for record in found:
            _seal(record)
            if not record.key:
                ready.append((record.table, record.json))
                continue
            key, rank = (record.table, record.key), records.precedence(url, record)
            if key not in winners or rank < winners[key][0]:
                winners[key] = rank, record.json
        if len(ready) >= BATCH_RECORDS:
            for batch in _batched(ready):
                yield batch
            ready.clear()
        # Lets Ctrl-C in.
        await asyncio.sleep(0)
    ready += [(table, line) for (table, _), (_, line) in winners.items()]
    for batch in _batched(ready):
        yield batch


def _batched(lines: list[tuple[str, bytes]]) -> Iterator[v1.RecordBatch]:
    for start in range(0, len(lines), BATCH_RECORDS):
        by_table: dict[str, list[bytes]] = {}
        for table, line in lines[start : start + BATCH_RECORDS]:
            by_table.setdefault(table, []).append(line)
        for table, own in by_table.items():
            yield v1.RecordBatch(table=table, jsonl=b"\n".join(own) + b"\n", count=len(own))
