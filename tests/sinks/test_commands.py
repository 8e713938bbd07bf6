"""The sinks as a user meets them: through `fyke run` and `fyke export`."""

import gzip
import json
import resource
import subprocess
import threading

import pytest

from tests.sinks.support import by_url, csv_rows, duck, postgres_rows, psql, sqlite_rows
from tests.support.programs import FYKE, free_port, running, wait_until
from tests.support.site import Reply

FILES = ["out.jsonl", "out.jsonl.gz", "out.jsonl.zst", "out.json", "out.parquet"]


def as_record(row):
    converters = {"price": float, "stock": int, "tags": json.loads}
    return {name: converters.get(name, str)(value) for name, value in row.items()}


@pytest.mark.parametrize("named_by", ["option", "job file"])
def test_every_sink_holds_the_shop_after_a_kill_in_mid_export(
    named_by, fyke, shop, site, tmp_path, postgres_url, bucket
):
    killed, last_page = threading.Event(), shop.truth[-1]["path"]

    def stall(hit):
        killed.wait(120)
        return (shop.www / last_page[1:]).read_bytes()

    server, hook = site({last_page: stall}, folder=shop.www), site(default="ok")
    outputs = [f"out/{name}" for name in [*FILES, "{table}.csv", "out.txt", "out.db"]]
    outputs += [postgres_url, f"{hook.url}/hook", bucket.url("out.parquet")]
    job, options = shop.job.read_text(), [f"--output={to}" for to in outputs]
    if named_by == "job file":
        job, options = f"{job}output: {json.dumps([{'to': to} for to in outputs])}\n", []
    (tmp_path / "shop.yaml").write_text(job)
    out = tmp_path / "out"
    out.mkdir()
    (out / "out.jsonl").write_text("earlier")
    command = ["run", "shop.yaml", "--set", f"base={server.url}", *options]

    with running([FYKE, *command], cwd=tmp_path, stdout=subprocess.DEVNULL):
        wait_until(lambda: psql(postgres_url, "SELECT to_regclass('products')")[0], 90)
    killed.set()
    assert 0 < len(postgres_rows(postgres_url, "products")) < len(shop.truth)
    assert list(out.glob(".fyke-*.part"))
    assert (out / "out.jsonl").read_text() == "earlier"
    assert bucket.keys() == []

    fyke(*command, status=0)
    expected = shop.expected(server.url)
    requests = {hit.headers["Idempotency-Key"]: hit.body for hit in hook.hits}
    found = {name: duck(out / name) for name in FILES} | {
        "csv": map(as_record, csv_rows(out / "products.csv")),
        "sqlite": sqlite_rows(out / "out.db", "products"),
        "postgres": postgres_rows(postgres_url, "products"),
        "webhook": [each for body in requests.values() for each in json.loads(body)["records"]],
        "s3": duck(bucket.download("out.parquet", tmp_path / "copy.parquet")),
    }
    for name, records in found.items():
        assert by_url(records) == expected, name
    assert sorted((out / "out.txt").read_text().split()) == [each["_url"] for each in expected]
    assert not list(out.glob(".*"))


def test_the_same_command_finishes_once_the_sink_is_back(fyke, shop, site):
    server, hook = site(folder=shop.www), site(default=Reply(status=403))
    command = ["run", shop.job, "--set", f"base={server.url}", "-o", f"{hook.url}/hook"]
    assert f"cannot write to {hook.url}/...: it answered 403" in fyke(*command, status=1).err
    fetched = server.counts
    hook.default, hook.hits = "ok", []
    fyke(*command, status=0)
    records = [each for hit in hook.hits for each in json.loads(hit.body)["records"]]
    assert by_url(records) == shop.expected(server.url)
    assert server.counts == fetched


def test_a_bad_output_is_refused_before_any_request(fyke, shop, site):
    server = site(folder=shop.www)
    result = fyke("run", shop.job, "--set", f"base={server.url}", "-o", "out.xls", status=2)
    assert "out.xls: the name must end in" in result.err
    assert server.hits == []


def test_an_output_never_replaces_an_input(fyke, site, tmp_path):
    server = site({"/": "<h1>Home</h1>"})
    job = '{"start": {"csv": "firms.csv", "url": "{site}"}, "rules": {"fields": {"at": "url"}}}'
    files = {
        "firms.csv": f"site\n{server.url}/\n",
        "firms.json": job,
        "more.yaml": "output: './{table}.csv'",
        "page.json": "{}",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for command in (
        "run firms.json -o firms.csv",
        "run firms.json -o firms.json",
        "run firms.json more.yaml",
        "check firms.json more.yaml",
        "extract firms.json page.json -o page.json",
    ):
        assert "it is an input" in fyke(*command.split(), status=2).err
    assert {name: (tmp_path / name).read_text() for name in files} == files
    assert server.hits == []
    fyke("run", "firms.json", "--allow-net", "127.0.0.1", status=0)
    for command in ("export --starts -o firms.csv", "export firms.json -o firms.json"):
        assert "it is an input" in fyke(*command.split(), status=2).err


SMALL_JOB = """
name: small
start:
  - {url: "BASE/", carry: {source: home}}
limits: {rate: 0}
retry: {attempts: 1}
tolerate: {failed: 1}
archive: true
rules:
  - follow: css a:[href]
  - {match: "*/p", table: items, each: css li, key: id, fields: {id: "css b:text", n: "css i:text"}}
  - {match: "*/p", table: pages, fields: {title: "css h1:text"}}
"""


def product_page(n):
    return f"<h1>{'long ' * 20_000}</h1><li><b>a</b><i>1</i><li><b>b</b><i>{n}</i>"


@pytest.fixture
def small(fyke, site, tmp_path):
    """A site that has been crawled once."""
    home = '<a href="/p"></a><a href="/broken"></a><a href="/private"></a>'
    robots = Reply("User-agent: *\nDisallow: /private\n")
    server = site(
        {"/": home, "/p": product_page(2), "/broken": Reply(status=500), "/robots.txt": robots}
    )
    (tmp_path / "small.yaml").write_text(SMALL_JOB.replace("BASE", server.url))
    fyke("run", "small.yaml", status=0)
    return server


def test_export_chooses_the_run_the_table_and_the_changes(fyke, small, tmp_path):
    small.routes["/p"] = product_page(3)
    fyke("run", "small.yaml", status=0)
    small.hits.clear()
    first = fyke("export", "small", "--run", "1", "--table", "items", status=0).records
    assert sorted(record["n"] for record in first) == ["1", "2"]
    fyke("export", "--changes", "--as", "log", "--mode=append", "-o", "a.db", status=0)
    (event,) = sqlite_rows(tmp_path / "a.db", "log")
    assert (event["n"], event["_change"], event["_before"]["n"]) == ("3", "changed", "2")
    assert "3" in fyke("export", "--run", "3", status=1).err
    assert "one at a time" in fyke("export", "--starts", "--failed", status=2).err
    assert small.hits == []


def test_export_reports_starts_urls_and_the_archive(fyke, small, tmp_path):
    fyke("export", "--starts", "-o", "starts.csv", status=0)
    (start,) = csv_rows(tmp_path / "starts.csv")
    shown = [start[name] for name in ("url", "state", "failed", "carried.source")]
    assert shown == [f"{small.url}/", "done", "1", "home"]
    urls = fyke("export", "--failed", "--skipped", status=0).records
    assert [(url["url"], url["state"], url["status"]) for url in urls] == [
        (f"{small.url}/broken", "failed", 500),
        (f"{small.url}/private", "skipped", None),
    ]
    assert urls[1]["reason"] == "robots"
    for _ in range(2):
        fyke("export", "--failed", "-o", "urls.db", status=0)
    assert len(sqlite_rows(tmp_path / "urls.db", "urls")) == 1
    fyke("export", "--archive", "-o", "pages.warc.gz", status=0)
    warc = gzip.decompress((tmp_path / "pages.warc.gz").read_bytes())
    assert warc.startswith(b"WARC/1.")
    assert product_page(2).encode() in warc


def test_a_site_that_is_down_does_not_empty_the_file(fyke, small, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    small.routes["/"] = Reply(status=500)
    for command in (["run", "small.yaml"], ["export"]):
        assert "out.jsonl is left as it was" in fyke(*command, "-o", "out.jsonl", status=3).err
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


def test_a_full_disk_or_a_dead_database_stops_the_export_and_loses_nothing(fyke, small, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**15, 2**15))

    out = tmp_path / "out"
    out.mkdir()
    (out / "a.jsonl").write_text("earlier")
    for name in ("a.jsonl", "a.db"):
        command = [FYKE, "export", "-o", f"out/{name}"]
        done = subprocess.run(command, cwd=tmp_path, preexec_fn=no_room, capture_output=True)
        assert done.returncode == 1
        assert done.stderr.startswith(f"fyke: cannot write to out/{name}: ".encode())
    assert (out / "a.jsonl").read_text() == "earlier"
    down = fyke("export", "-o", f"postgresql://me@127.0.0.1:{free_port()}/db", status=1)
    assert "Connection refused" in down.err

    fyke("export", "-o", "out/a.jsonl", "-o", "out/a.db", status=0)
    assert sorted(path.name for path in out.iterdir()) == ["a.db", "a.jsonl"]
    rows = sqlite_rows(out / "a.db", "pages") + sqlite_rows(out / "a.db", "items")
    lines = (out / "a.jsonl").read_text().splitlines()
    assert rows == list(map(json.loads, lines))
    assert len(rows) == 3


def test_an_unfinished_run_is_exported_only_when_asked(fyke, site, tmp_path):
    stop = threading.Event()
    server = site(
        {"/": '<h1>home</h1><a href="/slow"></a>', "/slow": lambda hit: stop.wait(99) and ""}
    )
    rules = [{"follow": "css a:[href]"}, {"fields": {"title": "css h1:text"}}]
    (tmp_path / "job.json").write_text(json.dumps({"start": [server.url], "rules": rules}))
    with running([FYKE, "run", "job.json"], cwd=tmp_path, stdout=subprocess.DEVNULL):
        wait_until(lambda: server.counts["/slow"], 90)
    stop.set()
    assert "has not finished; --partial" in fyke("export", status=1).err
    assert [each["title"] for each in fyke("export", "--partial", status=0).records] == ["home"]
