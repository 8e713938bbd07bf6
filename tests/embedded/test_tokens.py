"""The OAuth 2 job of docs/tokens.md, and an API's rows in each kind of output."""

import csv
import gzip
import json
import os
import re
import signal
import sqlite3
import subprocess

import pytest

from tests.support.programs import FYKE, ROOT, running
from tests.support.site import Reply
from tests.support.token_api import ENV, TOKEN_START, TokenApi, as_json


def test_a_kill_in_the_middle_of_a_renewal(fyke, site, tmp_path):
    api = TokenApi(pages=40, uses=9)
    documented = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/tokens.md").read_text(), re.DOTALL)
    (tmp_path / "orders.yaml").write_text(documented[1] + "limits: {rate: 0}\narchive: true\n")
    command = ["run", "orders.yaml", "--set", f"base={site(api.routes).url}", "-o", "out.jsonl"]
    for fatal in (2, 4):
        options = {"cwd": tmp_path, "env": os.environ | ENV, "stderr": subprocess.DEVNULL}
        with running([FYKE, *command], **options) as process:
            # The old token is void by now, and the new one never arrives.
            api.on_token = lambda n=fatal, pid=process.pid: (
                api.issued == n and os.killpg(pid, signal.SIGKILL)
            )
            assert process.wait(120) == -signal.SIGKILL
    done = fyke(*command, env=ENV, status=0)
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["id"] for line in lines) == list(range(1, 41))
    fyke("export", "orders", "--archive", "-o", "pages.warc.gz", status=0)
    archive = gzip.decompress((tmp_path / "pages.warc.gz").read_bytes()).decode()
    assert "{login.token}" in archive and TOKEN_START not in archive + done.err
    for file in filter(lambda each: each.is_file(), tmp_path.rglob("*")):
        assert TOKEN_START.encode() not in file.read_bytes(), file


def test_a_token_that_is_also_a_cookie_is_sent_but_not_stored(fyke, site, tmp_path):
    token, sent, stored = "the-token-in-a-cookie", [], []

    def grant(hit):
        headers = {"Content-Type": "application/json", "Set-Cookie": f"jwt=s%3A{token}"}
        return Reply(json.dumps({"token": token}), headers=headers)

    def page(hit):
        sent.append((hit.headers["Authorization"], hit.headers["Cookie"]))
        stored.extend(each.read_bytes() for each in tmp_path.glob(".fyke/**/*.db*"))
        cookie = {"/1": "seen=an-ordinary-cookie", "/2": f"again={token}"}.get(hit.path, "last=1")
        return Reply(f"<h1>{hit.path}</h1>", headers={"Set-Cookie": cookie})

    www = site({"/token": grant, **{f"/{n}": page for n in range(1, 5)}})
    (tmp_path / "job.yaml").write_text(f"""
start: {www.url}/1
login: {{steps: [{{url: {www.url}/token, save: {{token: jpath token}}}}]}}
request: {{headers: {{Authorization: "{{login.token}}"}}}}
limits: {{rate: 0}}
rules:
  - {{match: "*/1", follow: const /2}}
  - {{match: "*/2", follow: const /3}}
  - {{fields: {{title: css h1}}}}""")
    fyke("run", "job.yaml", status=0)
    assert sent[0] == (token, f"jwt=s%3A{token}")
    assert sent[2] == (token, f"jwt=s%3A{token}; seen=an-ordinary-cookie; again={token}")
    assert any(b"an-ordinary-cookie" in each for each in stored)
    assert not any(token.encode() in each for each in stored)


def test_rows_whose_fields_differ_are_whole_in_every_output(fyke, site, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    rows = [
        {"id": 1, "name": "", "tags": ["a"], "_url": "theirs"},
        {"id": 2, "name": None, "owner": {"id": 7}, 'odd "name"': True},
    ]
    www = site({f"/{n}": as_json({"rows": [row, None]}) for n, row in enumerate(rows)})
    outputs = ["out.jsonl", "out.csv", "out.parquet", {"to": "out.db", "mode": "upsert"}]
    rule = {"each": "jpath rows", "key": "id"}
    job = {"start": [www.url + "/0", www.url + "/1"], "rules": [rule], "output": outputs}
    (tmp_path / "api.json").write_text(json.dumps(job | {"changes": {"watch": "name"}}))
    fyke("run", "api.json", status=0)
    first, second = map(json.loads, sorted((tmp_path / "out.jsonl").read_text().splitlines()))
    assert first == rows[0] | {"__url": "theirs", "_url": www.url + "/0", "_table": "api"}
    assert second == rows[1] | {"_url": www.url + "/1", "_table": "api"}
    names = {*first, *second}
    with (tmp_path / "out.csv").open() as file:
        header = next(csv.reader(file))
    assert set(header) == names and header[-2:] == ["_url", "_table"]
    assert set(parquet.read_schema(tmp_path / "out.parquet").names) == names
    found = sqlite3.connect(tmp_path / "out.db").execute("SELECT id, owner FROM api ORDER BY id")
    assert found.fetchall() == [(1, None), (2, '{"id":7}')]
