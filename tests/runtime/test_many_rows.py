"""Writing and finding many rows at once, on both databases."""

import pytest

from fyke.errors import BadInputError
from fyke.runtime.db.database import Database

TABLE = "CREATE TABLE things (id INTEGER PRIMARY KEY, weight REAL, name TEXT, data BLOB)"
INTO = "things (id, weight, name, data)"


@pytest.fixture
async def database(store_settings):
    database = Database(store_settings.database_for("things"))
    await database.migrate("things", [TABLE])
    yield database
    await database.close()


@pytest.mark.parametrize("on_conflict", ["", "ON CONFLICT (id) DO NOTHING"])
async def test_rows_come_back_as_they_were_inserted(database, on_conflict):
    rows = [(-1, 2, "", b""), (0, None, None, None)]
    rows += [((1 << 40) + n, n / 4, f"é\t\\N{n}\n", bytes([n, 0, 255])) for n in range(131)]
    await database.write(lambda db: db.insert(INTO, rows, on_conflict))

    for column, position in (("id", 0), ("name", 2), ("data", 3)):
        wanted = [rows[0], *rows[2::2]]
        sql = f"SELECT id, weight, name, data FROM things WHERE {column} IN ?* ORDER BY id"
        values = [row[position] for row in wanted]
        assert await database.read(lambda db, q, v: db.rows_in(q, v), sql, values) == wanted
    assert await database.read(lambda db: db.rows_in(sql, [b"absent"])) == []


async def test_an_insert_that_fails_part_way_leaves_nothing(database):
    rows = [(n % 40, 0.0, "", b"") for n in range(41)]
    with pytest.raises(Exception, match=r"(?i)unique"):
        await database.write(lambda db: db.insert(INTO, rows))
    assert await database.read(lambda db: db.value("SELECT COUNT(*) FROM things")) == 0


async def test_postgresql_names_the_nul_that_it_cannot_keep(postgres):
    database = Database(postgres.new_database())
    await database.migrate("things", [TABLE])
    with pytest.raises(BadInputError, match="NUL"):
        await database.write(lambda db: db.insert(INTO, [(1, 0.0, "a\0b", b"")]))
    await database.close()
