import asyncio

import pytest

from fyke import sinks, v1
from fyke.errors import UnavailableError
from fyke.model.records import key_of
from fyke.sinks.policy import TRUSTED
from tests.sinks.support import (
    SourceLost,
    batches_of,
    by_url,
    job_of,
    job_with,
    postgres_rows,
    psql,
    publish,
    reader,
    records_of,
    run_of,
)
from tests.support.programs import free_port

FIELDS = {"sku": "css i:text", "n": {"steps": "css b:text", "type": "int"}}
PLAIN, KEYED = job_with(FIELDS), job_with(FIELDS, key="sku")
RECORDS = records_of(*({"sku": f"00{n}", "n": n} for n in range(40)))


def pairs(database, *names):
    return [tuple(row[name] for name in names or ("sku", "n")) for row in database.rows()]


async def test_a_run_is_appended_once_however_often_it_is_interrupted(database):
    output = v1.Output(to=database.to)
    for size, fail_after in [(3, 20), (7, 35)]:
        with pytest.raises(SourceLost):
            await sinks.publish(output, PLAIN, run_of(), reader(RECORDS, size, fail_after), TRUSTED)
    for size in (11, 4):
        await publish(database.to, PLAIN, RECORDS, size=size)
        assert database.rows() == by_url(RECORDS)
    await publish(database.to, PLAIN, RECORDS, uid="second")
    assert database.rows() == by_url(RECORDS * 2)


async def test_twins_double_nothing(database):
    await asyncio.gather(*(publish(database.to, PLAIN, RECORDS, size=size) for size in (2, 3, 7)))
    assert database.rows() == by_url(RECORDS)


async def test_a_dropped_table_is_filled_again_and_the_others_are_left(database):
    job = job_of("""
rules:
  - {table: a, fields: {x: "css h1:text"}}
  - {table: b, fields: {x: "css h1:text"}}
  - {table: empty, fields: {x: "css h1:text"}}
""")
    first, second = records_of({"x": "1"}, table="a"), records_of({"x": "2"}, table="b")
    await publish(database.to, job, first + second)
    database.execute("DROP TABLE a")
    await publish(database.to, job, first + second)
    assert [database.rows(name) for name in ("a", "b", "empty")] == [first, second, []]


async def test_upsert_replaces_rows_and_keeps_the_users_columns(database):
    await publish(database.to, KEYED, records_of({"sku": "a", "n": 1}, {"sku": "b", "n": 2}))
    database.execute("ALTER TABLE items ADD COLUMN mine TEXT; UPDATE items SET mine = 'x'")
    wider = job_with(FIELDS | {"colour": "css u:text"}, key="sku")
    await publish(database.to, wider, records_of({"sku": "a", "n": 5, "colour": "red"}), uid="next")
    assert pairs(database, "sku", "n", "colour", "mine") == [
        ("a", 5, "red", "x"),
        ("b", 2, None, "x"),
    ]


async def test_null_keys_neither_merge_nor_pile_up(database):
    def page(url, *numbers):
        return records_of(*({"sku": None, "n": n, "_url": url} for n in numbers))

    await publish(database.to, KEYED, page("a", 1, 1) + page("b", 2), size=1)
    await publish(database.to, KEYED, page("a", 3, 3, 3), size=2, uid="next")
    assert pairs(database, "_url", "n") == [("a", 3)] * 3 + [("b", 2)]


async def test_a_key_may_reach_into_an_object_and_may_change(database):
    fields = FIELDS | {"detail": {"fields": {"upc": "css u:text"}}}
    for uid, n in [("first", 1), ("second", 2)]:
        records = records_of({"sku": "a", "n": n, "detail": {"upc": "7"}})
        await publish(database.to, job_with(fields, key=["sku", "detail.upc"]), records, uid=uid)
    assert pairs(database, "n", "detail.upc") == [(2, "7")]
    records = records_of({"sku": "a", "n": 3, "detail": {"upc": "8"}})
    await publish(database.to, job_with(fields, key="sku"), records, uid="third")
    assert pairs(database, "n", "detail") == [(3, {"upc": "8"})]


async def test_a_repeated_key_of_no_run_keeps_the_last(database):
    records = records_of({"sku": "a", "n": 1}, {"sku": "a", "n": 2})
    await sinks.write_records([v1.Output(to=database.to)], KEYED, batches_of(records))
    assert pairs(database) == [("a", 2)]


async def test_changes_mark_the_rows_and_append_to_a_log(database):
    await publish(database.to, KEYED, records_of({"sku": "a", "n": 1}, {"sku": "b", "n": 2}))
    events = records_of(
        {"sku": "a", "n": 5, "_change": "changed", "_before": {"n": 1}},
        {"sku": "b", "n": 2, "_change": "removed"},
    )
    await publish(database.to, KEYED, events, uid="next", changes=True)
    log = {"as": "log", "mode": v1.WRITE_MODE_APPEND, "changes": True}
    await publish(database.to, KEYED, events, uid="next", **log)
    assert database.rows() == database.rows("log") == [{"_before": None} | each for each in events]
    await publish(database.to, KEYED, records_of({"sku": "a", "n": 5}), uid="last")
    assert pairs(database, "sku", "_change") == [("a", None), ("b", "removed")]


async def test_a_field_that_changes_type_widens_its_column(database):
    await publish(database.to, job_with(FIELDS, key="n"), records_of({"sku": "a", "n": 7}))
    as_text = job_with(FIELDS | {"n": {"steps": "css b:text", "type": "string"}}, key="n")
    await publish(database.to, as_text, records_of({"sku": "b", "n": "007"}), uid="next")
    assert sorted(pairs(database)) == [("a", "7"), ("b", "007")]


async def test_text_and_names_stay_text(database):
    texts = [
        "'); DROP TABLE items; --",
        "\\N",
        "\\.",
        "a\tb\r\nc\\",
        "%s $1 ?",
        "\\u0000",
        "a\0b",
        "",
    ]
    names = ['we"ird $1 %s ?', "select", "Name", "name", "xmin", "é" * 40 + "1", "é" * 40 + "2"]
    job = job_with({"tags": {"steps": "css li:text", "many": True}} | dict.fromkeys(names, "css a"))
    records = records_of(*({"tags": [text]} | dict.fromkeys(names, text) for text in texts))
    await publish(database.to, job, records, **{"as": "it's $1"})
    for text, row in zip(texts, database.rows("it's $1"), strict=True):
        expected = text.replace("\0", "␀") if database.is_postgres else text
        assert row.pop("tags") == [expected]
        assert [value for name, value in row.items() if name[0] != "_"] == [expected] * len(names)


async def test_rows_that_break_a_constraint_are_held_until_it_is_lifted(database):
    database.execute("CREATE TABLE items (sku TEXT); CREATE UNIQUE INDEX mine ON items (sku)")
    records = records_of({"sku": "a", "n": 1}, {"sku": "a", "n": 2})
    with pytest.raises(UnavailableError, match=r"(?i)do not fit its table: .*unique"):
        await publish(database.to, PLAIN, records, size=1)
    database.execute("DROP INDEX mine")
    await publish(database.to, PLAIN, records)
    assert database.rows() == records


async def test_postgres_gets_real_types_and_fills_the_users_own(postgres_url):
    psql(postgres_url, "CREATE TABLE items (sku varchar(9) PRIMARY KEY, n numeric(9, 2))")
    types = {"at": "datetime", "ok": "bool", "cost": "price", "weight": "float", "count": "int"}
    fields = FIELDS | {
        name: {"steps": "css b:text", "type": type_} for name, type_ in types.items()
    }
    records = records_of({"sku": "a", "n": 1, "at": "2024-03-02T08:00:00+23:00"})
    await publish(postgres_url, job_with(fields, key="sku"), records)
    shown = ", ".join(f"pg_typeof({name})" for name in types)
    assert psql(postgres_url, f"SELECT n, at AT TIME ZONE 'UTC', {shown} FROM items") == [
        "1.00|2024-03-01 09:00:00|timestamp with time zone|boolean|jsonb|double precision|bigint"
    ]


async def test_postgres_may_drop_an_idle_connection(postgres_url):
    async def read(cursor):
        yield from_start
        while not psql(postgres_url, "SELECT to_regclass('items')")[0]:
            await asyncio.sleep(0.02)
        others = "FROM pg_stat_activity WHERE application_name = 'idle-export'"
        assert psql(postgres_url, f"SELECT pg_terminate_backend(pid, 9000) {others}") == ["t"]
        yield rest

    from_start, rest = batches_of(RECORDS, 20)
    output = v1.Output(to=f"{postgres_url}&application_name=idle-export")
    await sinks.publish(output, PLAIN, run_of(), read, TRUSTED)
    assert by_url(postgres_rows(postgres_url, "items")) == by_url(RECORDS)


async def test_a_database_that_is_down_is_named_without_its_password():
    place = f"127.0.0.1:{free_port()}/shop"
    with pytest.raises(UnavailableError, match=f"postgresql://{place}: .*refused") as raised:
        await publish(f"postgresql://me:hunter2@{place}", PLAIN, RECORDS)
    assert "hunter2" not in str(raised.value)


async def test_a_new_key_names_the_repeats_that_earlier_runs_appended(database):
    for uid in ("first", "second"):
        await publish(database.to, PLAIN, RECORDS[:1], uid=uid)
    with pytest.raises(UnavailableError, match="items has rows that share a sku"):
        await publish(database.to, KEYED, RECORDS, uid="third")
    assert len(database.rows()) == 2


@pytest.mark.parametrize("blank", ["", [], {"a": None}])
async def test_a_key_with_nothing_in_it_merges_nothing(database, blank):
    assert not key_of({"sku": blank}, ["sku"])
    assert key_of({"sku": blank, "n": 0}, ["sku", "n"])
    records = records_of({"sku": blank, "n": 1}, {"sku": blank, "n": 2})
    for uid in ("first", "second"):
        await publish(database.to, KEYED, records, uid=uid)
    assert sorted(pairs(database, "n")) == [(1,), (2,)]
