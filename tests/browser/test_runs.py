"""Whole runs that use the browser: kills, rates, logins, archives and explanations."""

import itertools
import json
import os
import subprocess

import pytest

from tests.browser.test_actions import JSON, PAGERS, ROWS, api, page_with
from tests.support.programs import FYKE, running, wait_until
from tests.support.scripted import require_chromium
from tests.support.site import Reply

PAGER = page_with(f"load(0).then(show); {PAGERS['disabled']}")


@pytest.fixture
def job(tmp_path):
    require_chromium()

    def write(text):
        (tmp_path / "job.yaml").write_text(text)
        return "job.yaml"

    return write


def test_click_paging_is_exact_across_a_kill_and_in_a_replay(fyke, site, job, tmp_path, temporary):
    www = site({"/": PAGER, "/api": api, "/api?page=2": Reply(delay=60)})
    name = job(f"start: {www.url}\narchive: true\nrules: [{{{ROWS}, next: {{click: '#go'}}}}]")
    command = ["run", name, "-o", "out.jsonl"]
    env = os.environ | {"TMPDIR": str(temporary)}
    with running([FYKE, *command], cwd=tmp_path, env=env, stderr=subprocess.DEVNULL):
        wait_until(lambda: www.counts["/api?page=2"], 120)
    # The browser's profile is in the one folder that the next run removes.
    (left,) = temporary.iterdir()
    assert left.name.startswith("fyke-scratch-") and any(left.glob("*profile*"))
    del www.routes["/api?page=2"]
    fyke(*command, status=0)
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["n"] for line in lines] == list(range(9))
    requests = len(www.hits)
    assert [each["n"] for each in fyke("replay", name, status=0).records] == list(range(9))
    assert len(www.hits) == requests


def test_starts_type_their_own_values_and_data_requests_keep_to_the_rate(fyke, site, job, tmp_path):
    again = "() => [1, 2, 3].map(() => load(q.value).then(show))"
    script = f"go.onclick = () => load(q.value).then({again})"
    www = site({"/": page_with(script, "<input id=q><button id=go>Go</button>"), "/api": api})
    www.routes["/broken"] = "<p>No button</p>"
    name = job(f"""
start:
  - url: {www.url}/
    vars: {{term: [0, 1, 2]}}
    request: {{actions: [{{fill: "#q", text: "{{term}}"}}, {{click: "#go"}}]}}
  - url: {www.url}/broken
    request: {{timeout: 8, actions: [{{click: "#go"}}]}}
retry: 1
limits: {{rate: 4}}
rules: [{{{ROWS}}}]""")
    done = fyke("run", name, status=3)
    assert sorted(each["n"] for each in done.records) == list(range(9))
    times = sorted(hit.time for hit in www.hits if hit.path.startswith("/api"))
    # Nine of them are asked for only after the first has arrived, however late that is.
    assert len(times) == 12 and times[-1] - times[0] > 7 / 4
    why = fyke("why", f"{www.url}/broken", "--screenshot", "seen.png", status=0).out
    assert "action 1 (click #go): nothing matches" in why
    assert (tmp_path / "seen.png").read_bytes().startswith(b"\x89PNG")


def test_a_logins_web_storage_serves_every_page(fyke, site, job, tmp_path):
    def token(hit):
        return Reply('"token-1"', headers=JSON) if hit.body == b"open sesame" else Reply(status=401)

    def data(hit):
        allowed = hit.headers["Authorization"] == "token-1 blue"
        return api(hit) if allowed else Reply("[]", headers=JSON)

    login = """go.onclick = async () => {
        const reply = await fetch("/token", {method: "POST", body: word.value});
        localStorage.token = await reply.json();
        sessionStorage.team = "blue"; location = "/welcome"}"""
    app = """const headers = {Authorization: `${localStorage.token} ${sessionStorage.team}`};
        localStorage.token = "spoilt";
        fetch(`/api?page=${location.hash.slice(3)}`, {headers}).then(r => r.json()).then(show)"""
    form = page_with(login, "<input id=word type=password><button id=go>Log in</button>")
    www = site({"/login": form, "/token": token, "/welcome": "<h1>Hello</h1>", "/api": data})
    www.routes["/"] = page_with(app, "")
    name = job(f"""
start: {{url: "{www.url}/#!/{{n}}", vars: {{n: [0, 1, 2]}}}}
request: {{render: true}}
limits: {{rate: 0, per_host: 1}}
login:
  steps:
    - url: {www.url}/login
      actions: [{{fill: "#word", text: "{{secret.word}}"}}, {{click: "#go"}}]
  ok: css h1
rules: [{{{ROWS}}}]""")
    done = fyke("run", name, env={"FYKE_SECRET_WORD": "open sesame"}, status=0)
    assert sorted(each["n"] for each in done.records) == list(range(9))
    assert {hit.headers["Cookie"] for hit in www.hits} == {None}
    files = (each for each in (tmp_path / ".fyke").rglob("*") if each.is_file())
    assert not any(b"open sesame" in each.read_bytes() for each in files)


def test_the_web_storage_of_a_login_with_a_token_is_not_stored(fyke, site, job, tmp_path):
    stored = []

    def data(hit):
        stored.extend(each.read_bytes() for each in tmp_path.glob(".fyke/**/*.db*"))
        return api(hit) if hit.headers["Own"] == hit.headers["Given"] else Reply(status=500)

    app = (
        "fetch('/api?page=0', {headers: {Own: localStorage.token}}).then(r => r.json()).then(show)"
    )
    login = "<b></b><script>localStorage.token = document.querySelector('b').innerText = 7 ** 12"
    www = site({"/login": login + "</script>", "/": page_with(app, ""), "/api": data})
    name = job(f"""
start: {www.url}/
request: {{render: true, headers: {{Given: "{{login.token}}"}}}}
login: {{steps: [{{url: {www.url}/login, save: {{token: "css b:text"}}}}]}}
rules: [{{{ROWS}}}]""")
    assert len(fyke("run", name, status=0).records) == 3
    assert stored and not any(b"web-storage.invalid" in each for each in stored)


def test_a_token_that_runs_out_in_a_pages_own_requests_is_renewed(fyke, site, job):
    def data(hit):
        # The first token opens nothing, and the second only the list's first page.
        login = int(hit.headers["Token"].removeprefix("token-"))
        return api(hit) if login > 2 or (login, hit.path[-1]) == (2, "0") else Reply(status=401)

    logins = itertools.count(1)
    www = site({"/": PAGER, "/api": data, "/login": lambda hit: f"<b>token-{next(logins)}</b>"})
    name = job(f"""
start: {www.url}/
request: {{render: true, headers: {{Token: "{{login.token}}"}}}}
limits: {{rate: 0}}
login: {{steps: [{{url: {www.url}/login, save: {{token: "css b:text"}}}}]}}
rules: [{{{ROWS}, next: {{click: '#go'}}}}]""")
    assert [each["n"] for each in fyke("run", name, status=0).records] == list(range(9))
    assert www.counts["/login"] == 3


def test_auto_renders_the_pages_that_need_it_and_few_others(fyke, site, job):
    text = "<p>" + "Words about a lamp. " * 20
    # A script's request shows that the page was rendered.
    mark = "<script>fetch('/rendered' + location.pathname)</script>"
    fill = "<script>document.querySelector('b').textContent = 5</script>"
    kinds = {
        "whole": f"<h1>Lamp</h1><b>5</b><i>6</i>{text}{mark}",
        "no-old-price": f"<h1>Lamp</h1><b>5</b>{text}{mark}",
        "empty-price": f"<h1>Lamp</h1><b></b>{text}{mark}{fill}",
        "loading": f"<h1>Lamp</h1><b>Loading…</b><i>6</i>{text}{mark}{fill}",
        "shell": "<body><script>document.body.innerHTML = '<h1>Lamp</h1><b>5</b>'</script>",
    }
    counts = {kind: 20 if kind == "no-old-price" else 1 for kind in kinds}
    pages = {f"/{kind}/{n}": kinds[kind] for kind in kinds for n in range(counts[kind])}
    www = site(pages, default="")
    # These are on a host of their own, which does not need the browser.
    bases = {"no-old-price": www.url.replace("127.0.0.1", "localhost")}
    name = job(f"""
start: {[bases.get(path.split("/")[1], www.url) + path for path in pages]}
request: {{render: auto}}
limits: {{rate: 0, per_host: 1}}
rules: [{{fields: {{name: css h1:text, price: css b:text, old: css i:text}}}}]""")
    done = fyke("run", name, status=0, env={"FYKE_WORKERS": "1"})
    assert [(each["name"], each["price"]) for each in done.records] == [("Lamp", "5")] * len(pages)
    assert all(www.counts[path] == 1 for path in pages)
    rendered = [path.split("/")[2] for path in www.counts if path.startswith("/rendered")]
    by_kind = {kind: len(list(same)) for kind, same in itertools.groupby(sorted(rendered))}
    assert by_kind == {"no-old-price": 3, "empty-price": 1, "loading": 1}
    assert "a page that lacks a value was not rendered" in done.err
