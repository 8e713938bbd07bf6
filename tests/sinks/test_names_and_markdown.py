"""{job}, {run} and {date} in names, the byte-order mark, and a Markdown file for each record."""

import codecs
import gzip
import random
from datetime import UTC, datetime

import pytest
from ruamel.yaml import YAML

from fyke import sinks, v1
from fyke.api.accepting import for_later
from fyke.errors import BadInputError
from fyke.sinks.markdown_files import document, file_stem
from fyke.sinks.policy import TRUSTED
from tests.sinks.support import batches_of, job_with, publish, reader, records_of

JOB = job_with({"sku": "css i", "markdown": "css b"}, key="sku")


def parts_of(text):
    front, _, body = text.removeprefix("---\n").partition("\n---\n")
    return YAML(typ="safe", pure=True).load(front), body.strip()


async def test_a_name_has_the_runs_job_number_and_first_day(tmp_path):
    run = v1.Run(ref=v1.RunRef(job="shop", number=7), started=datetime(2026, 3, 4, 23, tzinfo=UTC))
    output = v1.Output(to=f"{tmp_path}/{{job}}/{{date}}-{{run}}-{{table}}.jsonl")
    await sinks.publish(output, JOB, run, reader(records_of({"sku": "A"})), TRUSTED)
    assert [path.name for path in (tmp_path / "shop").iterdir()] == ["2026-03-04-7-items.jsonl"]


async def test_records_of_no_run_have_a_job_and_a_date_but_no_number(tmp_path):
    batches = batches_of(records_of({"sku": "A"}))
    await sinks.write_records([v1.Output(to=f"{tmp_path}/{{job}}-{{date}}.jsonl")], JOB, batches)
    assert list(tmp_path.glob("shop-2???-??-??.jsonl"))
    with pytest.raises(BadInputError, match="belong to no run"):
        await sinks.write_records([v1.Output(to=f"{tmp_path}/{{run}}.jsonl")], JOB, batches)


def test_a_held_run_keeps_no_password_but_keeps_the_name_of_a_secret():
    kept = ["kafka://me:{secret.k}@host/t", "postgresql://me@host/db"]
    dropped = ["kafka://me:pw@host/t", "kafka://host/t?sasl.password=pw"]
    assert [each.to for each in for_later(v1.Output(to=to) for to in kept + dropped)] == kept


async def test_a_byte_order_mark_comes_once_before_the_header(tmp_path, batch_by_batch):
    records = records_of({"sku": "é", "markdown": None}, {"sku": "B", "markdown": None, "new": 1})
    await publish(tmp_path / "plain.csv", JOB, records, size=1)
    await publish(tmp_path / "marked.csv.gz", JOB, records, size=1, bom=True)
    marked = gzip.decompress((tmp_path / "marked.csv.gz").read_bytes())
    assert marked == codecs.BOM_UTF8 + (tmp_path / "plain.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.jsonl", {"bom": True}, "only for CSV"),
        ("out.md", {}, "name them like"),
        ("{record}/index.md", {}, "name them like"),
        ("{record}.csv", {}, "only for Markdown"),
    ],
)
async def test_refusals(tmp_path, name, options, message):
    with pytest.raises(BadInputError, match=message):
        await publish(tmp_path / name, JOB, [], **options)


async def test_scraped_text_cannot_steer_a_files_name(tmp_path):
    keys = ["../up", str(tmp_path / "abs"), "..", ".hidden", "a/b", "a\\b", "A-B", "\0", "~", "-rf"]
    keys += ["x" * 999, "x" * 998, "日本", "{record}", "‥／up", None]
    records = records_of(*({"sku": key, "markdown": "# Hi"} for key in keys))
    records.append(records[-1])
    await publish(tmp_path / "in/{record}.md", JOB, records)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {tmp_path / "in"}
    assert all(path.stem.replace("-", "").isalnum() and path.name[0] != "-" for path in files)
    found = [parts_of(path.read_text()) for path in files]
    assert sorted(repr(front["sku"]) for front, _ in found) == sorted(map(repr, [*keys, None]))
    assert {body for _, body in found} == {"# Hi"}


async def test_later_runs_rewrite_and_remove_only_their_records_files(tmp_path):
    to = tmp_path / "{record}.md"
    records = records_of(*({"sku": sku, "markdown": "old"} for sku in ("Lämp 1", "B", "C")))
    await publish(to, JOB, records)
    (lamp,) = tmp_path.glob("lamp-1-*.md")
    written = lamp.stat().st_ino
    await publish(to, JOB, records, uid="2")
    assert lamp.stat().st_ino == written
    events = [
        records[0] | {"markdown": "new", "_change": "changed", "_before": records[0]},
        records[1] | {"_change": "removed"},
    ]
    await publish(to, JOB, events, uid="3", changes=True)
    found = {path.name[0]: parts_of(path.read_text())[1] for path in tmp_path.iterdir()}
    assert found == {"l": "new", "c": "old"}
    assert "_change" not in lamp.read_text()


def test_a_file_is_named_by_its_urls_letters_and_not_their_escapes():
    stem = file_stem({"_url": "https://a.example/Caf%C3%A9_M%C3%BCller"}, "pages", [])
    assert stem.startswith("a-example-cafe-muller-")


def test_front_matter_reads_back_and_plain_text_stays_text():
    rng = random.Random(1)
    pieces = ["\n---\n", '"', "\\", ": ", "#", "\x85", "\u2028", "\x7f", "\0", "😀", "1e5", "no"]
    for _ in range(100):
        name, value = ("".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(2))
        fields = {name: value, "list": [1e21, 1.5e-9, None, {"a": value}]}
        assert parts_of(document(fields)) == (fields, "")
    body = parts_of(document({"a": 1, "text": "# <b>[x](y)\n- 1. a-b"}))[1]
    assert body == "\\# \\<b\\>\\[x\\](y)\n\\- 1\\. a-b"
