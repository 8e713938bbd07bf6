"""What Fyke says to SQLite, said again to the real SQLite 3.34 of RHEL 9."""

import sqlite3
import subprocess
from collections import defaultdict

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime.settings import Settings
from tests.coordinator.conftest import links, page_job, rig_on
from tests.sinks.support import job_with, publish, records_of
from tests.sinks.test_databases import FIELDS, PLAIN
from tests.support.programs import program


@pytest.fixture
def transactions(monkeypatch):
    """Each file's statements, with their values written in, grouped by transaction."""
    by_file, connect = defaultdict(list), sqlite3.connect

    def traced(path, *arguments, **options):
        db, pending = connect(path, *arguments, **options), []

        def note(sql):
            # SQLite marks its own inner statements as comments.
            if not sql.startswith("--"):
                pending.append(sql)
            if sql in ("COMMIT", "ROLLBACK"):
                by_file[path.name].append(";\n".join(pending))
                pending.clear()

        db.set_trace_callback(note)
        return db

    monkeypatch.setattr(sqlite3, "connect", traced)
    return by_file


async def test_sqlite_3_34_runs_every_statement(transactions, site, tmp_path):
    old_sqlite = program("sqlite3-3.34")
    www = site({"/": links("/a", "/b", "/gone"), "/a": "<h1>A</h1>", "/b": "<h1>B</h1>"})
    fields = {"url": "css a:[href]", "title": {"from": "css a:[href]", "steps": "css h1:text"}}
    rules = [{"each": "css a", "key": "url", "fields": fields}]
    async with rig_on(Settings(state=tmp_path)) as rig:
        for _ in range(2):
            run = await rig.run(page_job(www, rules=rules))
        assert len(await rig.records(run)) == 3
        cookie = v1.SetCookiesRequest(session="me", url=www.url, set_cookie=["id=7"])
        await rig.peers.cookies.set_cookies(cookie)
        await rig.why(run, f"{www.url}/gone")
        await rig.coordinator.delete_job(v1.DeleteJobRequest(name="job"))
    out = str(tmp_path / "out.db")
    await publish(out, job_with(FIELDS, key="n"), records_of({"sku": "a", "n": 7}))
    as_text = job_with(FIELDS | {"n": {"steps": "css b:text", "type": "string"}}, key="n")
    await publish(out, as_text, records_of({"sku": "b", "n": "007"}), uid="next")
    transactions["out.db"].append(
        "SELECT group_concat(quote(n)) FROM (SELECT n FROM items ORDER BY sku)"
    )

    assert set(transactions) == {"coordinator.db", "registry.db", "cookies.db", "out.db"}
    for name, statements in transactions.items():
        script = ";\n".join(statements).encode() + b";"
        done = subprocess.run([old_sqlite, "-bail"], input=script, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b""), name
        assert name != "out.db" or done.stdout.endswith(b"'7','007'\n")

    with pytest.raises(BadInputError, match="Fyke's own state"):
        await publish(str(tmp_path / "coordinator.db"), PLAIN, records_of({"sku": "a"}))
