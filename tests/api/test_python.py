"""The Python API, blocking and async, embedded and served."""

import asyncio
import subprocess
import sys
import threading

import duckdb
import pytest

import fyke
from fyke import v1
from fyke.api import blocking
from fyke.errors import BadInputError
from tests.support.served import served
from tests.support.site import Reply, redirect

RULES = {
    "rules": [
        {"each": "css li", "key": "n", "fields": {"n": {"steps": "css b:text", "type": "int"}}}
    ]
}


def by_url(records):
    return sorted(records, key=lambda record: record["_url"])


async def test_run_works_inside_a_running_loop_and_converts_to_arrow(site, shop, tmp_path):
    www = site(folder=shop.www)
    run = fyke.run(shop.job, {"base": www.url}, state=tmp_path)
    assert by_url(run) == shop.expected(www.url)
    assert (run.summary.counts.done, run.losses) == (241, [])
    table = run.to_arrow()
    assert str(table.schema.field("price").type) == "double"
    assert by_url(table.to_pylist()) == shop.expected(www.url)
    total = sum(product["stock"] for product in shop.truth)
    assert duckdb.sql("SELECT sum(stock) FROM run").fetchall() == [(total,)]
    assert set(www.counts.values()) == {1}


async def test_stopping_early_leaves_a_run_that_the_same_call_resumes(site, tmp_path):
    www = site({"/": '<h1>home</h1><a href="/slow">', "/slow": Reply(delay=60)})
    rules = [{"follow": "css a:[href]", "fields": {"title": "css h1:text"}}]
    job = {"start": [www.url], "rules": rules}
    for record in fyke.run(job, state=tmp_path):
        assert record["title"] == "home"
        break
    www.routes["/slow"] = Reply(status=400)
    run = fyke.aio.run(job, state=tmp_path)
    with pytest.warns(fyke.LossWarning, match="1 URL failed"):
        assert [record["title"] async for record in run] == ["home"]
    assert www.counts["/"] == 1


async def test_a_run_is_read_again_after_a_break_and_from_elsewhere(site, tmp_path, monkeypatch):
    www = site({"/": '<h1>home</h1><a href="/slow">', "/slow": Reply(delay=60)})
    rules = [{"follow": "css a:[href]", "fields": {"t": "css h1:text"}}]
    monkeypatch.chdir(tmp_path)
    run = fyke.aio.run({"start": [www.url], "rules": rules}, fresh=True)
    async for _ in run:
        break
    www.routes["/slow"] = "<h1>slow</h1>"
    assert [record["t"] async for record in run] == ["home", "slow"]
    monkeypatch.chdir(tmp_path / ".fyke")
    assert [record["t"] async for record in run] == ["home", "slow"]
    assert www.counts["/"] == 1


def test_a_sample_reaches_the_pages_of_a_named_rule(site, tmp_path):
    def page(hit):
        number = int(hit.path.rpartition("/")[2])
        items = "".join(f'<a class=item href="/item/{number * 10 + n}"></a>' for n in range(5))
        return f'<h1>{hit.path}</h1>{items}<a class=next href="/list/{number + 1}"></a>'

    listing = {"next": "css a.next:[href]", "follow": {"steps": "css .item:[href]", "rule": "item"}}
    rules = [{"match": "*/list/*", **listing}, {"name": "item", "fields": {"t": "css h1:text"}}]
    job = {"start": [site(default=page).url + "/list/1"], "limits": {"rate": 0}, "rules": rules}
    assert len(list(fyke.run(job, state=tmp_path, sample=6))) == 5


def test_a_dropped_reader_may_be_collected_on_any_thread(site, tmp_path):
    www = site({"/": '<h1>home</h1><a href="/slow">', "/slow": Reply(delay=60)})
    rules = [{"follow": "css a:[href]", "fields": {"t": "css h1:text"}}]
    run = fyke.run({"start": [www.url], "rules": rules}, state=tmp_path)
    held = [iter(run)]
    next(held[0])
    dropped = threading.Event()
    blocking._loop().call_soon_threadsafe(lambda: (held.clear(), dropped.set()))
    assert dropped.wait(20)
    www.routes["/slow"] = "<h1>slow</h1>"
    assert [record["t"] for record in run] == ["home", "slow"]


@pytest.mark.parametrize("options", [{"sample": -1}, {"fresh": True, "resume": True}])
def test_options_that_the_command_refuses(options):
    with pytest.raises(BadInputError, match=min(options)):
        fyke.run(RULES, **options)


def test_a_server_runs_jobs_and_answers_every_service(site, shop):
    www = site(folder=shop.www)
    with served("--allow-net", "127.0.0.0/8") as server, fyke.connect(server.address) as client:
        records = fyke.run(shop.job, {"base": www.url}, server=server.address)
        assert by_url(records) == shop.expected(www.url)
        assert len(list(fyke.run(shop.job, {"base": www.url}, server=server.address, sample=8))) > 3
        (job,) = client.coordinator.list_jobs(v1.ListJobsRequest()).jobs
        assert (job.name, job.latest.state) == ("shop", v1.RUN_STATE_FINISHED)
        page = client.fetch(www.url + "/p/1.html")
        assert client.extract(shop.job, page)[0]["sku"] == shop.truth[1]["sku"]
        requests = [v1.FetchStreamRequest(requests=[v1.FetchRequest(request={"url": page.url})])]
        (batch,) = client.fetcher.fetch_stream(requests)
        assert batch.responses[0].page.body == page.body


def test_fetch_and_extract(site):
    def echo(hit):
        body = f"<li><b>{hit.body.decode()[2:]}</b><li><b>7</b>{hit.headers['X-Name']}é"
        return Reply(body.encode("latin-1"), headers={"Content-Type": "text/html; charset=latin-1"})

    www = site({"/": redirect("/echo", 307), "/echo": echo})
    response = fyke.fetch(www.url, form={"n": "7"}, headers={"X-Name": "caf"})
    assert response.ok and response.text.endswith("café")
    assert response.redirects == [(307, www.url + "/")]
    assert fyke.extract(RULES, response) == [{"n": 7, "_url": www.url + "/echo", "_table": "job"}]
    assert fyke.fetch("ftp://127.0.0.1/").problem.reason == v1.REASON_INVALID_REQUEST
    assert asyncio.run(fyke.aio.extract(RULES, "<li><b>3"))[0]["n"] == 3
    with pytest.raises(BadInputError, match="rules"):
        fyke.extract({"ruls": []}, "")


def test_a_script_that_stops_reading_still_exits(site, tmp_path):
    www = site({"/": '<h1>home</h1><a href="/slow">', "/slow": Reply(delay=60)})
    job = {
        "start": [www.url],
        "rules": [{"follow": "css a:[href]", "fields": {"t": "css h1:text"}}],
    }
    script = f"import fyke; records = iter(fyke.run({job})); print(next(records)['t'])"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, timeout=50
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"home\n", b"")


def test_extract_follows_a_change_to_its_rules(tmp_path):
    rules, page = tmp_path / "rules.yaml", "<b>bold</b><i>italic</i>"
    for tag, expected in (("b", "bold"), ("i", "italic")):
        rules.write_text(f"rules:\n  - fields: {{text: 'css {tag}:text'}}")
        assert fyke.extract(rules, page)[0]["text"] == expected
