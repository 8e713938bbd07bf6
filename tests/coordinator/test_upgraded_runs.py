"""What a run takes from a baseline that the first release made."""

import subprocess

import pytest

from fyke import v1
from fyke.languages import compile_sources
from fyke.runtime.db.database import Database
from fyke_coordinator.logic import holds
from fyke_coordinator.logic.expectations import history_of
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import ledger, results, schema, tasks
from tests.support.programs import ROOT

JOB = """
start: [https://shop.example/]
rules:
  - fields:
      sku: css b:text
      price: {steps: "css i:text", default: "0"}
      shop: const acme
"""
POLICY = Policy(compile_sources([v1.Source(name="job.yaml", text=JOB)]))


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


@pytest.mark.parametrize(("price", "expected"), [(b"0", []), (b"5", ["job"])])
def test_a_record_of_defaults_and_constants_is_not_expected_again(price, expected):
    record = v1.Record(table="job", json=b'{"sku":null,"price":"%b","shop":"acme"}' % price)
    extraction = v1.Extraction(records=[record], failures=[{"table": "job", "field": "sku"}])
    history = history_of([v1.Visit()], v1.Outcome(extractions=[extraction]), POLICY.expectations)
    assert (history.singles, bool(history.amount)) == (expected, bool(expected))


def ledger_of(records, filled, dropped=0, **more):
    fields = [{"name": "sku", "filled": filled}, {"name": "shop", "filled": records}]
    table = {"name": "job", "records": records, "fields": fields}
    return v1.Ledger(run={"tables": [table], "counts": {"dropped": dropped}}, **more)


@pytest.mark.parametrize(
    ("baseline", "now", "held"),
    [
        (ledger_of(100, filled=30), ledger_of(30, filled=30, dropped=70), False),
        (ledger_of(100, filled=30), ledger_of(5, filled=5, dropped=95), True),
        (ledger_of(100, filled=100), ledger_of(30, filled=30, dropped=70), True),
        (ledger_of(100, filled=30), ledger_of(30, filled=30), True),
        (ledger_of(100, 30, limits_digest=b"new"), ledger_of(30, filled=30, dropped=70), True),
    ],
)
def test_a_table_does_not_shrink_by_its_records_of_nulls(baseline, now, held):
    holds.judge(now, [baseline], baseline, POLICY)
    assert now.run.held == held
