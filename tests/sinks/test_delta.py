"""The Delta Lake sink. Tables are read back by Polars."""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import polars
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from fyke import sinks, v1
from fyke.errors import BadInputError, FykeError, HeldError, UnavailableError
from fyke.sinks.delta import rewrite
from fyke.sinks.policy import TRUSTED, OutputPolicy
from tests.sinks.support import batches_of, by_url, job_with, publish, records_of, run_of

JOB = job_with({"sku": "css i", "n": "css b"}, key="sku")


@pytest.fixture
def to(tmp_path):
    return tmp_path / "my lake" / "items.delta"


def rows(to, **options):
    return by_url(polars.read_delta(str(to), **options).to_dicts())


def values(to, *names):
    return sorted((tuple(row[name] for name in names) for row in rows(to)), key=repr)


async def write(to, job, batches, uid):
    async def read(cursor):
        for batch in batches:
            if isinstance(batch, Exception):
                raise batch
            yield batch

    await sinks.publish(v1.Output(to=str(to)), job, run_of(uid), read, TRUSTED)


async def test_columns_have_the_jobs_types(to):
    types = ["int", "float", "bool", "date", "datetime", "decimal", "price", "object"]
    fields = {name: {"steps": "css b", "type": name} for name in types}
    fields |= {"tags": {"steps": "css i", "many": True}, "long": fields["decimal"], "none": "css u"}
    line = (
        b'{"int":1,"float":0.5,"bool":true,"date":"2027-01-02","decimal":12345678901234567.89,'
        b'"datetime":"2027-01-02T03:00:00+01:00","price":{"amount":9.5,"currency":"EUR"},'
        b'"object":{"a":[1]},"tags":["x"],"long":0.12345678901234567890123,"none":null,'
        b'"_url":"u","_table":"items"}\n'
    )
    await write(to, job_with(fields), [v1.RecordBatch(table="items", jsonl=line, count=1)], "a")
    assert rows(to) == [
        json.loads(line)
        | {
            "date": date(2027, 1, 2),
            "datetime": datetime(2027, 1, 2, 2, tzinfo=UTC),
            "decimal": Decimal("12345678901234567.89"),
            "object": '{"a":[1]}',
            "long": "0.12345678901234567890123",
        }
    ]


@pytest.mark.parametrize("mode", [v1.WRITE_MODE_APPEND, v1.WRITE_MODE_UPSERT])
async def test_each_run_is_one_commit_however_often_it_is_exported(to, mode):
    records = records_of(*({"sku": f"S{n}", "n": n} for n in range(30)))
    for uid in ("first", "second"):
        await asyncio.gather(*(publish(to, JOB, records, uid=uid, mode=mode) for _ in range(3)))
    await publish(to, JOB, records, uid="first", mode=mode)
    assert rows(to) == by_url(records * (2 if mode == v1.WRITE_MODE_APPEND else 1))
    assert DeltaTable(to).version() == 2


async def test_the_rest_of_a_partly_exported_run_is_added(to):
    job, records = job_with({"n": "css b"}), records_of(*({"n": n} for n in range(9)))
    await publish(to, job, records[:4])
    await publish(to, job, records, size=3)
    assert rows(to) == records


@pytest.fixture(params=["in memory", "sorted", "out of room"])
def any_merge(request, monkeypatch):
    if request.param != "in memory":
        monkeypatch.setattr("fyke.sinks.delta.memory.SMALL_RUN_BYTES", 0)
    if request.param == "out of room":
        monkeypatch.setattr("fyke.sinks.delta.memory.MERGE_BYTES", 1)


async def test_an_upsert_that_no_limit_holds_is_refused_and_changes_nothing(to, monkeypatch):
    # With a column that the run lacks, the table must be merged.
    await publish(to, JOB, records_of({"sku": "A", "n": 1, "more": 1}))
    for name, value in {"SMALL_RUN_BYTES": 0, "MERGE_BYTES": 1, "most_bytes": lambda: 2}.items():
        monkeypatch.setattr(f"fyke.sinks.delta.memory.{name}", value)
    with pytest.raises(FykeError, match="half of this machine's memory"):
        await publish(to, JOB, records_of({"sku": "A", "n": 2}), uid="second")
    assert values(to, "sku", "n") == [("A", 1)]


async def test_an_upsert_updates_adds_and_keeps(to, any_merge):
    first = [{"sku": "A", "n": 1}, {"sku": "B", "n": 1}, {"sku": "C", "n": 1}]
    await publish(to, JOB, records_of(*first, {"sku": None, "n": 1}, {"sku": "", "n": 1}))
    known = records_of({"sku": "A", "n": 2}, {"sku": "D", "n": 2})
    known += records_of(*({"sku": key, "n": 2, "_url": "http://shop.test/3"} for key in (None, "")))
    (unknown,) = batches_of(records_of(*({"sku": key, "n": None} for key in ("B", "E", None))))
    unknown.unknown_fields.append("n")
    await write(to, JOB, [*batches_of(known), unknown], "second")
    assert values(to, "sku", "n") == [
        *[("A", 2), ("B", 1), ("C", 1), ("D", 2), ("E", None)],
        *[(None, 1), (None, 2), (None, 2)],
    ]


@pytest.mark.parametrize("key", ["sku", ["sku", "n"]])
async def test_a_large_upsert_rewrites_the_table_in_one_commit(to, key, monkeypatch):
    monkeypatch.setattr("fyke.sinks.delta.memory.SMALL_RUN_BYTES", 0)
    monkeypatch.setattr("fyke.sinks.delta.memory.BUCKET_BYTES", 1000)
    fields = {"sku": "css i", "n": "css b", "tags": {"steps": "css i", "many": True}}
    job, chance, truth = job_with(fields, key), random.Random(1), {}
    for run in range(3):
        chosen = chance.sample(range(120), 80)
        new = [{"sku": f"S{each}", "n": each % 7, "tags": [f"run {run}"]} for each in chosen]
        records = records_of(*new)
        await asyncio.gather(*(publish(to, job, records, uid=str(run), size=9) for _ in range(2)))
        truth |= {each["sku"]: (each["sku"], each["n"], each["tags"]) for each in new}
        assert values(to, "sku", "n", "tags") == sorted(truth.values(), key=repr)
    modes = [each["operationParameters"]["mode"] for each in DeltaTable(to).history()]
    assert modes[:-1] == ["Overwrite", "Overwrite", "Append"]


async def test_a_rewrite_keeps_partitions_and_what_another_writer_adds_meanwhile(to, monkeypatch):
    monkeypatch.setattr("fyke.sinks.delta.memory.SMALL_RUN_BYTES", 0)
    others, read = records_of({"sku": "theirs", "n": 9}), rewrite._read

    def read_after_another_commit(file):
        if others:
            theirs = pa.Table.from_pylist([others.pop()])
            with ThreadPoolExecutor() as pool:
                pool.submit(write_deltalake, to, theirs, mode="append").result()
        return read(file)

    monkeypatch.setattr(rewrite, "_read", read_after_another_commit)
    first = records_of({"sku": "A", "n": 1}, {"sku": "B", "n": 1}, {"sku": None, "n": 1})
    write_deltalake(to, pa.Table.from_pylist(first), partition_by=["n"])
    await publish(to, JOB, records_of({"sku": "A", "n": 2}, {"sku": None, "n": 2}))
    assert values(to, "sku", "n") == [("A", 2), ("B", 1), ("theirs", 9), (None, 1), (None, 2)]
    assert DeltaTable(to).metadata().partition_columns == ["n"]


async def test_a_table_with_a_change_feed_is_merged_at_any_size(to, monkeypatch):
    monkeypatch.setattr("fyke.sinks.delta.memory.SMALL_RUN_BYTES", 0)
    first = pa.Table.from_pylist(records_of({"sku": "A", "n": 1}, {"sku": "B", "n": 1}))
    write_deltalake(to, first, configuration={"delta.enableChangeDataFeed": "true"})
    await publish(to, JOB, records_of({"sku": "A", "n": 2}))
    feed = pa.table(DeltaTable(to).load_cdf(starting_version=1).read_all())
    assert sorted(feed["_change_type"].to_pylist()) == ["update_postimage", "update_preimage"]


@pytest.mark.parametrize("key", ["Detail.upc", "Detail", "tags", ['a "b"', "n"]])
async def test_keys_of_other_shapes_and_columns_that_come_later(to, key, any_merge):
    fields = {"Detail": {"fields": {"upc": "css u"}}, 'a "b"': "css a", "n": "css b"}
    fields["tags"] = {"steps": "css i", "many": True}
    record = {"tags": ["t"], "Detail": {"upc": "1"}, 'a "b"': "x", "n": 1}
    await publish(to, job_with(fields, key), records_of(record))
    wider = job_with(fields | {"new one": "css n"}, key)
    await publish(to, wider, records_of(record | {"new one": True}), uid="second")
    assert values(to, "Detail", "new one") == [({"upc": "1"}, True)]


@pytest.mark.parametrize("key", ["sku", None])
async def test_values_are_fitted_to_the_table_or_refused_whole(to, key, batch_by_batch):
    names = ["sku", "n", "x", "text", "list", "o"]
    job = job_with(dict.fromkeys(names[:-1], "css b") | {"o": {"fields": {"a": "css a"}}}, key)

    async def export(uid, *records):
        records = records_of(*(dict(zip(names, each, strict=True)) for each in records))
        await publish(to, job, records, uid=uid, size=1)

    await export("1", ["A", None, 1, "t", [1], {"a": 1}], ["B", 1, 1.5, "t", [], None])
    await export("2", ["C", None, 2, [1], None, {"a": None, "b": "new"}])
    with pytest.raises(UnavailableError, match="column n holds int values, and this run has float"):
        await export("3", ["D", 0.5, 2, "t", None, None])
    assert values(to, *names) == [
        ("A", None, 1.0, "t", [1], {"a": 1, "b": None}),
        ("B", 1, 1.5, "t", [], None),
        ("C", None, 2.0, "[1]", None, {"a": None, "b": "new"}),
    ]


@pytest.mark.parametrize("mode", [v1.WRITE_MODE_APPEND, v1.WRITE_MODE_UPSERT])
async def test_a_table_of_the_users_own_keeps_its_columns_and_types(to, mode):
    own = {"sku": ["A"], "n": pa.array([Decimal(1)], pa.decimal128(6, 2)), "note": ["mine"]}
    write_deltalake(to, pa.table(own | {"_url": ["u"]}), partition_by=["note"])
    job = job_with({"sku": "css i", "n": {"steps": "css b", "type": "decimal"}}, key="sku")
    await publish(to, job, records_of({"sku": "A", "n": 2.25}), mode=mode)
    with pytest.raises(UnavailableError, match="data loss"):
        await publish(to, job, records_of({"sku": "A", "n": 2.255}), mode=mode, uid="second")
    merged, new = mode == v1.WRITE_MODE_UPSERT, Decimal("2.25")
    assert values(to, "n", "note") == ([(new, "mine")] if merged else [(1, "mine"), (new, None)])


async def test_an_upsert_of_changes_keeps_the_last_event_until_a_record_follows(to):
    event = {"sku": "A", "n": 1, "_change": "added", "_before": None}
    await publish(to, JOB, records_of(event), changes=True)
    await publish(to, JOB, records_of(event | {"_change": "removed"}), changes=True, uid="2")
    assert values(to, "sku", "_change") == [("A", "removed")]
    await publish(to, JOB, records_of({"sku": "A", "n": 3}), uid="3")
    assert values(to, "n", "_change") == [(3, None)]


async def test_of_records_from_no_run_the_last_of_each_key_counts(to):
    records = records_of({"sku": "A", "n": 1}, {"sku": None, "n": 1}, {"sku": "A", "n": 2})
    await sinks.write_records([v1.Output(to=f"{to}/")], JOB, batches_of(records, 1))
    assert values(to, "sku", "n") == [("A", 2), (None, 1)]


async def test_a_held_run_writes_nothing_and_an_empty_one_makes_the_table(to):
    with pytest.raises(HeldError):
        await write(to, JOB, [*batches_of(records_of({"sku": "A", "n": 1})), HeldError("")], "a")
    assert not to.exists()
    await publish(to, JOB, [])
    assert rows(to) == []


@pytest.mark.parametrize("name", ["a%20b", "a#b?c", "é (x)"])
async def test_a_folders_name_is_no_url(tmp_path, name):
    for uid in ("first", "second"):
        await publish(tmp_path / name / "t.delta", JOB, records_of({"sku": "A", "n": 1}), uid=uid)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert len(list((tmp_path / name / "t.delta/_delta_log").glob("*.json"))) == 3


@pytest.mark.parametrize("scheme", ["s3", "gs"])
async def test_in_an_object_store(bucket, scheme, monkeypatch):
    # Google's XML API is near enough to S3's for the same server to stand in, with no login.
    bucket.client.put_bucket_acl(Bucket=bucket.name, ACL="public-read-write")
    account = dict.fromkeys(["client_email", "private_key", "private_key_id"], "")
    account |= {"gcs_base_url": bucket.client.meta.endpoint_url, "disable_oauth": True}
    monkeypatch.setenv("GOOGLE_SERVICE_ACCOUNT_KEY", json.dumps(account))
    lake = f"{scheme}://{bucket.name}/lake"
    to, policy = f"{lake}/items.delta", OutputPolicy(allow_output=(lake,))
    for n in (1, 2, 1):
        await publish(to, JOB, records_of({"sku": "A", "n": n}), uid=str(n), policy=policy)
    table = DeltaTable(to, storage_options={"allow_http": "true"})
    assert table.to_pyarrow_table(engine="datafusion")["n"].to_pylist() == [2]


def test_refusals(tmp_path):
    (tmp_path / "file.delta").touch()
    (tmp_path / "full.delta").mkdir()
    (tmp_path / "full.delta/notes").touch()
    policy = OutputPolicy(allow_output=(str(tmp_path), "s3://bucket/lake", "gs://bucket/lake"))
    for to, message in {
        f"{tmp_path}/file.delta": "it is a file",
        f"{tmp_path}/full.delta": "has other files",
        f"{tmp_path}/[a].delta": "cannot open a path with",
        f"{tmp_path}/../out.delta": "--allow-output folders",
        "az://bucket/lake/t.delta": "--allow-output prefixes",
        "gs://bucket/lakes/t.delta": "--allow-output prefixes",
        "s3://bucket/lake/%2e%2e/t.delta": "dots for a folder",
        "s3://bucket/lake/.\t./t.delta": "dots for a folder",
        "gs://bucket/lake/t.csv": "CSV cannot be written to gs://",
    }.items():
        with pytest.raises(BadInputError, match=message):
            sinks.check_outputs([v1.Output(to=to)], JOB, policy)
