"""The PostgreSQL state of every release opens, whole.

Each dump is of a server that ran job.yaml twice on port 9700, with no archive, and then stored a
cookie and registered the job's rules.
"""

import gzip

import pytest

from fyke import v1
from fyke.runtime.settings import Settings
from tests.coordinator.conftest import page_job, rig_on
from tests.released.test_released import HERE, PRICES
from tests.sinks.support import psql

DUMPS = sorted(HERE.glob("postgres-*.sql.gz"))
BARE = (
    "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname !~ '^_'"
)


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.name)
async def test_a_released_database_opens(postgres, site, tmp_path, dump):
    url = postgres.new_database()
    psql(url, gzip.decompress(dump.read_bytes()).decode())
    psql(url, "CREATE PUBLICATION everything FOR ALL TABLES")
    async with rig_on(Settings(state=tmp_path, database_url=url)) as rig:
        run, _ = (await rig.coordinator.get_job(v1.GetJobRequest(name="books"))).runs
        assert await rig.values(run, "price") == PRICES
        (change,) = await rig.records(run, changes=True)
        assert (change["price"], change["_before"]["price"]) == (7.49, 8.99)
        assert (await rig.why(run, "http://127.0.0.1:9700/books/4.html")).status == 200
        rules = await rig.peers.registry.get_rules(v1.GetRulesRequest(name="books"))
        assert rules.rules.version == 1
        jar = await rig.peers.cookies.list_cookies(v1.ListCookiesRequest(session="me"))
        assert [(each.name, each.value) for each in jar.cookies] == [(b"id", b"7")]

        await rig.peers.cookies.clear_cookies(v1.ClearCookiesRequest(session="me"))
        await rig.coordinator.delete_job(v1.DeleteJobRequest(name="books"))
        later = await rig.run(page_job(site({"/": "<h1>x</h1>"})))
        assert len(await rig.records(later)) == 1
    # The names are free, and the earlier release refuses the database rather than start afresh.
    assert sorted(psql(url, BARE)) == ["schema_versions", "schema_versions_pkey"]
    assert psql(url, "SELECT min(version) > 1 FROM schema_versions") == ["t"]
