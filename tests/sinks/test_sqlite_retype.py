import sqlite3
from contextlib import closing

from tests.sinks.support import job_with, publish, records_of
from tests.sinks.test_databases import FIELDS


async def test_a_widened_table_keeps_all_that_its_owner_added(tmp_path):
    path = tmp_path / "out.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            """
            CREATE TABLE Items (
                [N] integer NOT NULL, sku TEXT, loud AS (upper(sku)), mine DEFAULT 5);
            CREATE INDEX by_n ON Items (n);
            CREATE VIEW numbers AS SELECT n, loud, mine FROM items;
            CREATE TABLE seen (n);
            CREATE TRIGGER note AFTER INSERT ON items BEGIN INSERT INTO seen VALUES (new.n); END
            """
        )
    await publish(str(path), job_with(FIELDS), records_of({"sku": "a", "n": 7}))
    as_text = job_with(FIELDS | {"n": {"steps": "css b:text", "type": "string"}})
    await publish(str(path), as_text, records_of({"sku": "b", "n": "007"}), uid="next")
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT * FROM numbers").fetchall() == [("7", "A", 5), ("007", "B", 5)]
        assert db.execute("SELECT * FROM seen").fetchall() == [(7,), ("007",)]
        assert db.execute("SELECT name FROM pragma_index_info('by_n')").fetchall() == [("N",)]
        column = "SELECT name, type, \"notnull\" FROM pragma_table_info('items')"
        assert db.execute(column).fetchone() == ("N", "TEXT", 1)
