"""The state in PostgreSQL as companies run it: pooled, published, shared and locked down."""

import dataclasses

import pytest

from fyke import v1
from fyke.errors import BadInputError, UnavailableError
from fyke.runtime.db.database import Database
from fyke.runtime.db.postgres_dialect import translate
from fyke.runtime.settings import Settings
from tests.coordinator.conftest import links, page_job, rig_on
from tests.sinks.support import psql, publish, records_of
from tests.sinks.test_databases import PLAIN
from tests.support.pgbouncer import pgbouncer
from tests.support.site import Reply

PAGES = [f"/caf%C3%A9/{number}" for number in range(30)]


@pytest.fixture
def crawl(site, tmp_path):
    """Crawls twice, with joins, cookies and text outside ASCII, and deletes the job."""
    pages = {
        path: Reply("<h1>Ж</h1>", headers={"Set-Cookie": f"n={number}; Path=/"})
        for number, path in enumerate(PAGES)
    }
    www = site(pages | {"/": links(*PAGES)})
    fields = {"url": "css a:[href]", "title": {"from": "css a:[href]", "steps": "css h1:text"}}
    job = page_job(
        www,
        name="jobs",
        request={"session": "сессия"},
        rules=[{"each": "css a", "key": "url", "fields": fields, "table": "jobs"}],
    )

    async def run(url, **more):
        settings = Settings(state=tmp_path, database_url=url)
        async with rig_on(dataclasses.replace(settings, trusted=True)) as rig:
            for _ in range(2):
                finished = await rig.run(job | more)
                assert await rig.values(finished, "title") == ["Ж"] * len(PAGES)
            listed = await rig.peers.cookies.list_sessions(v1.ListSessionsRequest())
            assert [each.name for each in listed.sessions] == ["сессия"]
            await rig.coordinator.delete_job(v1.DeleteJobRequest(name="jobs"))

    return run


async def test_behind_pgbouncer_nothing_is_left_in_a_session(postgres, crawl):
    url = postgres.new_database()
    psql(url, "CREATE SCHEMA own")
    with pgbouncer(postgres) as pooled:
        await crawl(f"{pooled(url)}?options=-csearch_path%3Down")
        left = (
            "SELECT name FROM pg_settings WHERE source = 'session'"
            " AND name NOT IN ('application_name', 'client_encoding')"
            " UNION SELECT name FROM pg_prepared_statements"
        )
        # The pool's two sessions take turns.
        assert [psql(pooled(url), left) for _ in range(2)] == [[], []]
    assert psql(url, "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename ~ '^_f'") == ["own"]


@pytest.mark.parametrize("pooled", [False, True])
async def test_every_transaction_has_the_settings(postgres, pooled):
    url = postgres.new_database()
    with pgbouncer(postgres) as through_pool:
        database = Database(through_pool(url) if pooled else url)
        sql = "SELECT current_setting('idle_in_transaction_session_timeout')"
        for transact in [database.read, database.write] * 2:
            assert await transact(lambda db: db.value(sql)) == "5s"
        await database.close()


async def test_beside_the_users_tables_published_and_in_sql_ascii(postgres, crawl):
    url = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    psql(
        url,
        "CREATE PUBLICATION everything FOR ALL TABLES;"
        "CREATE TABLE schema_versions (script TEXT); CREATE TABLE tasks AS SELECT 'mine' AS owner;"
        "CREATE INDEX runs_by_job ON tasks (owner)",
    )
    await crawl(url, output=[url])
    assert psql(url, "SELECT count(*) FROM jobs") == [str(len(PAGES))]
    assert psql(url, "SELECT * FROM tasks") == ["mine"]
    with pytest.raises(BadInputError, match="Fyke's own"):
        await publish(url, PLAIN, records_of({"sku": "a"}), **{"as": "_fyke_jobs"})


async def test_a_role_needs_create_only_until_the_tables_exist(postgres, tmp_path):
    url = postgres.new_database()
    psql(url, "CREATE ROLE limited LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    limited = Settings(state=tmp_path, database_url=url.replace("fyke@", "limited@"))
    with pytest.raises(
        UnavailableError, match=r"denied for schema public; the role needs .*CREATE"
    ):
        async with rig_on(limited):
            pass
    async with rig_on(Settings(state=tmp_path, database_url=url)):
        pass
    psql(url, "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO limited")
    async with rig_on(limited) as rig:
        assert not (await rig.coordinator.list_jobs(v1.ListJobsRequest())).jobs


async def test_an_encoding_that_cannot_hold_all_text_is_refused_at_the_start(postgres, tmp_path):
    url = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with pytest.raises(BadInputError, match=r"LATIN1 .* ENCODING 'UTF8'"):
        async with rig_on(Settings(state=tmp_path, database_url=url)):
            pass


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE @jobs SET runs = runs + 1",
        "SELECT t.records FROM @tasks t JOIN @records ON @records.id = t.id FOR UPDATE",
        "INSERT INTO @hosts (run) VALUES (1) ON CONFLICT DO UPDATE SET n = @hosts.n + excluded.n",
        "CREATE UNIQUE INDEX @by_key ON @tasks (key)",
        "SELECT EXTRACT(EPOCH FROM clock_timestamp())",
    ],
)
def test_only_tables_and_indexes_get_the_prefix(sql):
    assert translate(sql.replace("@", "")).decode() == sql.replace("@", "_fyke_")
