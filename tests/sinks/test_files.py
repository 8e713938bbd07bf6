import asyncio
import gzip
import json
import subprocess
import sys

import pytest

from fyke import sinks, v1
from fyke.errors import UnavailableError
from fyke.sinks import s3
from fyke.sinks.policy import TRUSTED
from tests.sinks.support import (
    SourceLost,
    batches_of,
    csv_rows,
    duck,
    job_of,
    job_with,
    publish,
    reader,
    records_of,
    run_of,
)
from tests.support.programs import free_port

JOB = job_with({"name": "css h1:text", "n": {"steps": "css b:text", "type": "int"}})
RECORDS = records_of(*({"name": f'茶 "{n}",\n\u2028x', "n": n} for n in range(25)))
TWO_TABLES = job_of("""
rules:
  - {table: a, fields: {x: "css h1:text"}}
  - {table: b, fields: {y: "css h1:text"}}
  - {table: c, fields: {z: "css h1:text"}}
""")
ENDINGS = ["jsonl", "jsonl.gz", "jsonl.zst", "json", "csv", "csv.gz", "parquet"]


@pytest.mark.parametrize("ending", ENDINGS)
async def test_duckdb_reads_each_format(tmp_path, ending):
    await publish(tmp_path / f"new/out.{ending}", JOB, RECORDS, size=7)
    assert duck(tmp_path / f"new/out.{ending}") == RECORDS
    assert [path.name for path in (tmp_path / "new").iterdir()] == [f"out.{ending}"]


async def test_no_records_give_valid_files(tmp_path):
    for ending in ENDINGS:
        await publish(tmp_path / f"out.{ending}", JOB, [])
    assert json.loads((tmp_path / "out.json").read_text()) == []
    assert (tmp_path / "out.csv").read_bytes() == b"name,n,_url,_table\r\n"
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()) == b""
    assert duck(tmp_path / "out.parquet") == []


async def test_each_table_gets_its_file_even_if_empty(tmp_path):
    first, second = records_of({"x": "1"}, table="a"), records_of({"y": "2"}, table="b")
    await publish(tmp_path / "{table}/data.csv", TWO_TABLES, first + second + first)
    found = {name: csv_rows(tmp_path / name / "data.csv") for name in "abc"}
    assert found == {"a": first * 2, "b": second, "c": []}


async def test_text_holds_one_url_a_line(tmp_path):
    records = records_of({"url": "http://a.test/"}, {"url": None}, {"url": "two\nlines"}, {})
    await publish(tmp_path / "out.txt", JOB, records)
    expected = ["http://a.test/", *(record["_url"] for record in records[1:])]
    assert (tmp_path / "out.txt").read_text().splitlines() == expected


async def test_a_listing_has_exactly_its_columns(tmp_path):
    page = {"url": "http://a.test/", "status": 200, "depth": 0, "title": None}
    await publish(tmp_path / "out.parquet", v1.Job(name="a", listing=v1.LISTING_PAGES), [page])
    assert duck(tmp_path / "out.parquet") == [page]


async def test_a_list_of_pages_leaves_out_redirects_and_errors(tmp_path):
    pages = [
        {"url": f"http://a.test/{status}", "status": status} for status in (200, 301, 404, None)
    ]
    await publish(tmp_path / "out.txt", v1.Job(name="a", listing=v1.LISTING_PAGES), pages)
    assert (tmp_path / "out.txt").read_text() == "http://a.test/200\n"


async def test_a_spreadsheet_gets_no_formula(tmp_path):
    formulas = ["=1+1", "+49 30", "-A1", "@SUM(1)", "\t=1", "\r1", " =1", "'=1", "-1\n"]
    plain = ["-5", "-0.5", "a=b", "'tis", "a\0=b"]
    job = job_with({"=name": "css h1:text", "n": {"steps": "css b:text", "type": "int"}})
    await publish(
        tmp_path / "out.csv", job, records_of(*({"=name": t, "n": -1} for t in formulas + plain))
    )
    rows = csv_rows(tmp_path / "out.csv")
    assert [row["'=name"] for row in rows] == [f"'{text}" for text in formulas] + plain
    assert {row["n"] for row in rows} == {"-1"}


async def test_csv_spreads_objects_and_keeps_lists_as_json(tmp_path):
    job = job_with(
        {
            "price": {"steps": "css p:text", "type": "price"},
            "tags": {"steps": "css li:text", "many": True},
            "new": {"steps": "css i:text", "type": "bool"},
        }
    )
    records = records_of(
        {"price": {"amount": 1.5, "currency": "EUR"}, "tags": ["a,b", "é"], "new": True},
        {"price": None, "tags": [], "new": None},
    )
    await publish(tmp_path / "out.csv", job, records)
    assert [list(row.items())[:4] for row in csv_rows(tmp_path / "out.csv")] == [
        [
            ("price.amount", "1.5"),
            ("price.currency", "EUR"),
            ("tags", '["a,b","é"]'),
            ("new", "true"),
        ],
        [("price.amount", ""), ("price.currency", ""), ("tags", "[]"), ("new", "")],
    ]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
async def test_a_field_or_table_added_during_the_run_is_kept(tmp_path, ending, batch_by_batch):
    late = records_of({"name": "x", "n": 1, "colour": "red"}, table="other")
    await publish(tmp_path / f"out.{ending}", JOB, RECORDS + late, size=10)
    assert duck(tmp_path / f"out.{ending}") == [each | {"colour": None} for each in RECORDS] + late


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
async def test_a_failed_run_leaves_the_earlier_file_and_nothing_else(tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    path.write_text("earlier")
    read = reader(RECORDS, 5, fail_after=15)
    with pytest.raises(SourceLost):
        await sinks.publish(v1.Output(to=str(path)), JOB, run_of(), read, TRUSTED)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


async def test_a_run_that_found_nothing_keeps_the_earlier_file(tmp_path, bucket, caplog):
    job = v1.Job(name="shop", rules=TWO_TABLES.rules, tolerate=v1.Tolerance(empty=["c"]))
    earlier = [record for name in "abc" for record in records_of({"x": "old"}, table=name)]
    for to in (tmp_path / "{table}.jsonl", bucket.url("{table}.jsonl")):
        await publish(to, job, earlier)
        await publish(to, job, records_of({"x": "new"}, table="a"))
    for name, expected in {"a": ["new"], "b": ["old"], "c": []}.items():
        for path in (tmp_path / f"{name}.jsonl", bucket.download(f"{name}.jsonl", tmp_path / "s3")):
            assert [json.loads(line)["x"] for line in path.read_text().splitlines()] == expected
    assert "b.jsonl is left as it was" in caplog.text


async def test_a_twin_is_undisturbed_and_a_cancelled_export_clears_up(tmp_path):
    path, halfway, go_on = tmp_path / "out.jsonl", asyncio.Semaphore(0), asyncio.Event()

    async def stalling(cursor):
        first, second = batches_of(RECORDS, 20)
        yield first
        halfway.release()
        await go_on.wait()
        yield second

    output = v1.Output(to=str(path))
    twin, cancelled = (
        asyncio.create_task(sinks.publish(output, JOB, run_of(), stalling, TRUSTED)) for _ in "12"
    )
    await halfway.acquire()
    await halfway.acquire()
    await publish(path, JOB, RECORDS)
    cancelled.cancel()
    await asyncio.wait([cancelled])
    go_on.set()
    await twin
    assert duck(path) == RECORDS
    assert list(tmp_path.iterdir()) == [path]


async def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    real, link = tmp_path / "real.jsonl", tmp_path / "link.jsonl"
    real.touch(0o600)
    link.symlink_to(real)
    await publish(link, JOB, RECORDS)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert duck(real) == RECORDS


async def test_records_of_no_run_go_to_several_outputs(tmp_path, capsys):
    outputs = [v1.Output(to=to) for to in ("-", f"{tmp_path}/a.csv", f"{tmp_path}/a.parquet")]
    await sinks.write_records(outputs, JOB, iter(batches_of(RECORDS, 4)))
    assert [json.loads(line) for line in capsys.readouterr().out.split("\n")[:-1]] == RECORDS
    assert duck(tmp_path / "a.csv") == duck(tmp_path / "a.parquet") == RECORDS


async def test_s3_shows_an_object_only_when_it_is_complete(tmp_path, bucket, monkeypatch):
    monkeypatch.setattr(s3, "PART_BYTES", 5 * 2**20)
    records = records_of(*({"name": f"{n}" * 2**20, "n": n} for n in range(10)))
    output = v1.Output(to=bucket.url("day/{table}.jsonl"))
    with pytest.raises(SourceLost):
        await sinks.publish(output, JOB, run_of(), reader(records, 1, fail_after=9), TRUSTED)
    assert bucket.keys() == []
    for key in ("day/items.jsonl", "day/items.jsonl.other"):
        bucket.client.create_multipart_upload(Bucket=bucket.name, Key=key)
    await publish(output.to, JOB, records, size=1)
    assert duck(bucket.download("day/items.jsonl", tmp_path / "copy.jsonl")) == records
    assert [upload["Key"] for upload in bucket.uploads()] == ["day/items.jsonl.other"]


async def test_s3_takes_small_and_empty_objects(tmp_path, bucket):
    await publish(bucket.url("out.parquet"), JOB, RECORDS)
    await publish(bucket.url("none.jsonl"), JOB, [])
    assert duck(bucket.download("out.parquet", tmp_path / "copy.parquet")) == RECORDS
    assert bucket.download("none.jsonl", tmp_path / "none").read_bytes() == b""


async def test_s3_names_a_missing_bucket_and_a_server_that_is_down(bucket, monkeypatch):
    with pytest.raises(UnavailableError, match=r"s3://absent/out.csv: .*bucket does not exist"):
        await publish("s3://absent/out.csv", JOB, RECORDS)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UnavailableError, match="Could not connect"):
        await publish(bucket.url("out.csv"), JOB, RECORDS)


def test_json_lines_import_nothing_heavy():
    code = "import sys, fyke.sinks, fyke.sinks.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "psycopg", "boto3", "grpc", "http.client", "sqlite3"} & set(loaded)
