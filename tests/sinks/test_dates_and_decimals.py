"""The date and decimal types, from a crawl to each sink."""

import json
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet

import fyke as api
from tests.sinks.support import csv_rows, psql

LONG = "12345678901234567890.123456789"
FINE = "0.00000000000000000000012"


def write_job(site, folder, **keys):
    server = site(
        {"/": "<b>19.90</b><i>Jan 2, 2027</i><a href=c>", "/c": f"<b>{LONG}</b><u>{FINE}"}
    )
    child = {"from": "css a:[href]", "type": "decimal"}
    fields = {
        "cost": {"steps": "css b:text", "type": "decimal"},
        "day": {"steps": "css i:text", "type": "date"},
        "long": {"steps": "css b:text", **child},
        "fine": {"steps": "css u:text", **child},
        "all": {"steps": "field cost", "type": "decimal", "many": True},
    }
    job = {"start": server.url + "/", "rules": [{"fields": fields, "key": "cost"}]}
    (folder / "job.json").write_text(json.dumps(job | keys | {"limits": {"rate": 0}}))


def test_the_digits_and_the_day_reach_each_file(fyke, site, tmp_path):
    write_job(site, tmp_path)
    names = ("o.jsonl", "o.csv", "o.parquet", "o.sqlite")
    fyke("run", "job.json", *(word for name in names for word in ("-o", name)), status=0)
    assert (
        (tmp_path / "o.jsonl")
        .read_text()
        .startswith(f'{{"cost":19.90,"day":"2027-01-02","long":{LONG},"fine":{FINE},"all":[19.90],')
    )
    texts = ["19.90", "2027-01-02", LONG, FINE, "[19.90]"]
    assert list(csv_rows(tmp_path / "o.csv")[0].values())[:5] == texts
    with closing(sqlite3.connect(tmp_path / "o.sqlite")) as db:
        assert list(db.execute("SELECT * FROM job").fetchone()[:5]) == texts
    table = pyarrow.parquet.read_table(tmp_path / "o.parquet")
    assert table.schema.types[:2] == [pa.decimal128(38, 18), pa.date32()]
    assert list(table.to_pylist()[0].values())[:5] == [
        *(Decimal("19.90"), date(2027, 1, 2), Decimal(LONG), Decimal(FINE), [Decimal("19.90")])
    ]


def test_postgres_has_numeric_and_date_and_python_loses_no_digit(site, tmp_path, postgres_url):
    write_job(site, tmp_path, output=postgres_url)
    (record,) = api.run(tmp_path / "job.json", state=tmp_path / "state")
    assert (record["cost"], record["long"]) == (19.9, Decimal(LONG))
    sql = "SELECT cost, day, long, pg_typeof(cost), pg_typeof(day) FROM job"
    assert psql(postgres_url, sql) == [f"19.90|2027-01-02|{LONG}|numeric|date"]
