"""The PostgreSQL sink behind a connection pool, and in a database that is replicated."""

import asyncio

from tests.sinks.support import job_with, postgres_rows, psql, publish, records_of
from tests.support.pgbouncer import pgbouncer

JOB = job_with({"sku": "css i", "n": "css b"}, key="sku")
SESSION = (
    "SELECT (SELECT string_agg(name || setting, ',') FROM pg_settings),"
    " (SELECT count(*) FROM pg_prepared_statements),"
    " (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"
)


def records(n):
    return records_of(*({"sku": sku, "n": n} for sku in [None, *"ABCDEFGHIJ"]))


def values(url, table="items"):
    return [row["n"] for row in postgres_rows(url, table)]


async def test_behind_pgbouncer_in_transaction_mode(postgres, postgres_url, batch_by_batch):
    with pgbouncer(postgres, pool_size=1) as pooled:
        neighbour = pooled(postgres_url.partition("?")[0])
        before = psql(neighbour, SESSION)
        for n in (1, 2):
            await asyncio.gather(
                *(
                    publish(pooled(postgres_url), JOB, records(n), size=1, uid=str(n), **{"as": to})
                    for to in ("one", "two")
                )
            )
        assert psql(neighbour, SESSION) == before
    assert values(postgres_url, "one") == values(postgres_url, "two") == [2] * 11


async def test_upserts_go_on_once_every_table_is_published(postgres):
    url = postgres.new_database()
    await publish(url, JOB, records(1), uid="1")
    psql(url, "CREATE TABLE own (sku text PRIMARY KEY); CREATE PUBLICATION every FOR ALL TABLES")
    for n in (2, 3):
        for name in ("items", "new"):
            await publish(url, JOB, records(n), uid=str(n), **{"as": name})
        await publish(url, JOB, records(n)[1:], uid=str(n), **{"as": "own"})
    assert values(url) == values(url, "new") == [3] * 11
    assert values(url, "own") == [3] * 10
    assert psql(url, "SELECT relreplident FROM pg_class WHERE relname = 'own'") == ["d"]
