"""A page that an earlier release read may give other values now, so it is read again."""

import subprocess

from fyke.runtime.db.database import Database
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import ledger, results, schema, tasks
from tests.support.programs import ROOT


async def test_results_of_the_first_release_do_not_stand_in_for_pages(tmp_path):
    state = ROOT / "tests/released/state-0.1.0.tar.gz"
    subprocess.run(["tar", "xzf", state], cwd=tmp_path, check=True)

    def check(db):
        run = db.value("SELECT MAX(id) FROM runs")
        pages = tasks.select(db, "run = ? AND state = ?", run, tasks.DONE)
        for page in pages:
            page.note_visited(0)
        policy = Policy(ledger.job_of(db, run))
        assert not results.earlier(db, run, pages, policy)
        # Nothing else is wrong with them.
        policy.rules_digest = results.load(db, [pages[0].id])[pages[0].id].rules
        assert len(results.earlier(db, run, pages, policy)) == len(pages)

    database = Database(tmp_path / ".fyke/books/coordinator.db")
    try:
        await database.migrate("coordinator", schema.MIGRATIONS)
        await database.read(check)
    finally:
        await database.close()
