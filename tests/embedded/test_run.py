"""`fyke run` and the commands around it, as a user calls them."""

import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support.programs import FYKE, free_port, running, wait_until
from tests.support.site import Reply


def by_url(records):
    return sorted(records, key=lambda record: record["_url"])


def read(path):
    return by_url(map(json.loads, path.read_text().splitlines()))


@pytest.mark.parametrize("seed", [7, 8])
def test_the_shop_gives_its_true_records_and_each_page_is_fetched_once(
    fyke, site, make_shop, tmp_path, seed
):
    shop = make_shop(120, seed)
    www = site(folder=shop.www)
    done = fyke("run", shop.job, "--set", f"base={www.url}", "-o", "out.jsonl", status=0)
    assert read(tmp_path / "out.jsonl") == shop.expected(www.url)
    assert set(www.counts.values()) == {1} and len(www.counts) == 161
    assert "169 = 161 done + 0 failed + 8 skipped (8 off site)" in done.err
    assert list(read(tmp_path / "out.jsonl")[0]) == list(shop.expected(www.url)[0])
    assert fyke("jobs").out.split("\n")[1].split() == "shop 1 finished 161 0 0 120 -".split()
    assert "120 products" in fyke("status", shop.job, status=0).out


def test_a_sample_shows_records_and_leaves_nothing(fyke, site, shop, tmp_path):
    www = site(folder=shop.www)
    done = fyke("run", shop.job, "--set", f"base={www.url}", "--sample", 10, status=0)
    assert www.counts.total() == 10 and len(done.records) >= 5
    assert all(record in shop.expected(www.url) for record in done.records)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def job(tmp_path):
    def write(start, more=""):
        text = f"start: [{start}]\nlimits: {{rate: 0}}\nrules:\n- follow: css a:[href]\n"
        (tmp_path / "job.yaml").write_text(f"{text}  fields: {{title: 'css h1:text'}}\n{more}")
        return "job.yaml"

    return write


def test_a_wrong_job_or_output_is_refused_before_any_request(fyke, site, job, tmp_path):
    www = site()
    assert "job.yaml:6:1" in (done := fyke("run", job(www.url, "limts: {}"), status=2)).err
    assert "limits" in done.err
    assert "out.xyz" in fyke("run", job(www.url), "-o", "out.xyz", status=2).err
    assert "key" in fyke("run", job(www.url), "--changes", status=2).err
    assert "FYKE_SECRET_NONE" in fyke("run", job(f"'{www.url}/?k={{secret.none}}'"), status=2).err
    assert not www.hits


def test_losses_exit_3_and_why_explains_them(fyke, site, job):
    dead = f"http://127.0.0.2:{free_port('127.0.0.2')}/"
    www = site({"/": '<a href="/bad">\x1b[31m</a>', "/bad": Reply(status=418)})
    done = fyke("run", job(f"{www.url}, {dead}"), status=3)
    assert "2 failed (1 http status, 1 connection)" in done.err and not done.records
    told = fyke("why", www.url + "/bad", status=0).out
    assert "HTTP 418" in told and f"linked from {www.url}/, at depth 1" in told
    assert "job.title is empty at `css h1:text`" in fyke("why", www.url, status=0).out
    assert "never found" in fyke("why", www.url + "/other", status=1).err
    assert "is deleted" in fyke("delete", "job", status=0).out
    assert "no job" in fyke("status", status=1).err


def test_ctrl_c_stops_cleanly_and_the_same_command_resumes(fyke, site, job, tmp_path):
    www = site({"/": '<h1>home</h1><a href="/slow">', "/child": "<h1>child</h1>"})
    www.routes["/slow"] = Reply(delay=60)
    (tmp_path / "out.jsonl").write_text("earlier\n")
    command = ["run", job(www.url), "-o", "out.jsonl"]
    with running([FYKE, *command], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: www.counts["/slow"], 60)
        assert "another fyke process" in fyke(*command, status=1).err
        live = fyke("status", status=0).out
        assert "is running" in live and "1 queued" in live
        os.killpg(process.pid, signal.SIGINT)
        told = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "same command to resume" in told
    assert "Traceback" not in told and (tmp_path / "out.jsonl").read_text() == "earlier\n"
    assert "is interrupted" in fyke("status", "--watch", status=130).out
    assert "interrupted" in fyke("jobs", status=0).out
    assert "--fresh" in fyke("run", job(www.url, "prefer: ['*x']"), status=2).err
    www.routes["/slow"] = '<h1>slow</h1><a href="/child">'
    assert "resuming run 1" in fyke("run", job(www.url), "-o", "out.jsonl", status=0).err
    assert [each["title"] for each in read(tmp_path / "out.jsonl")] == ["home", "child", "slow"]
    assert www.counts == {"/": 1, "/slow": 2, "/child": 1}


def test_a_terminal_gets_one_live_line(site, job, tmp_path):
    ours, theirs = pty.openpty()
    command = [FYKE, "run", job(site({"/": Reply("<h1>x", delay=0.6)}).url), "-o", "out.jsonl"]
    assert subprocess.run(command, cwd=tmp_path, stderr=theirs).returncode == 0
    shown = os.read(ours, 1 << 16).decode()
    assert "\r0 pages, 0.0 a second, 1 queued, 0 records, 0 failed\x1b[K" in shown
    os.close(ours), os.close(theirs)


def test_a_private_address_from_a_page_is_refused(fyke, site, job):
    inner = site({"/": "<h1>private</h1>"}, host="127.0.0.9")
    www = site({"/": Reply(status=302, headers={"Location": inner.url})})
    assert "address refused" in fyke("run", job(www.url), status=3).err
    assert not inner.hits
    assert fyke("run", job(www.url), "--allow-net", "127.0.0.9", status=0).records


def test_a_page_that_kills_its_worker_fails_alone(fyke, site, tmp_path):
    (tmp_path / "plugin.py").write_text(
        "import os\nfrom fyke.steps.processors import processor\n"
        "@processor\ndef risky(text):\n    return os._exit(1) if text == 'poison' else text\n"
    )
    home = "<h1>home</h1>" + "".join(f'<a href="/{n}">' for n in range(20))
    www = site({"/": home, "/7": "<h1>poison</h1>"}, default="<h1>fine</h1>")
    rule = {"follow": "css a:[href]", "fields": {"title": ["css h1:text", "proc risky"]}}
    job = {"start": [www.url], "limits": {"rate": 0}, "retry": {"attempts": 1}, "rules": [rule]}
    (tmp_path / "job.json").write_text(json.dumps(job))
    done = fyke("run", "job.json", "--plugin", "plugin.py", status=3)
    assert "1 failed (1 poison)" in done.err and len(done.records) == 20


def test_replay_reads_its_own_archive_and_any_other(fyke, site, job, tmp_path):
    www = site({"/": '<h1>home</h1><h2>sub</h2><a href="/a">', "/a": "<h1>a</h1>"})
    fyke("run", job(www.url, "archive: true"), status=0)
    www.hits.clear()
    more = job(www.url, "- {table: subs, when: css h2, fields: {sub: 'css h2:text'}}")
    own = by_url(fyke("replay", more, status=0).records)
    assert [record.get("sub") or record["title"] for record in own] == ["home", "sub", "a"]
    (warc,) = (tmp_path / ".fyke/job/archive").glob("*.warc.gz")
    assert by_url(fyke("replay", more, "--warc", warc, "--state", "other", status=0).records) == own
    assert "job.yaml" in fyke("replay", more, "--warc", "job.yaml", status=2).err
    assert not www.hits


def test_state_is_the_owners_alone(fyke, site, tmp_path):
    www = site({"/": Reply("<title>x</title>", headers={"Set-Cookie": "sid=1"})})
    fyke("crawl", www.url, "--rate", 0, status=0)
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.db")}
    assert modes == {"cookies.db": 0o600, "coordinator.db": 0o600}


def test_an_output_is_not_given_both_records_and_changes(fyke, site, tmp_path):
    www = site({"/": "<h1>x</h1>"})
    rule = {"key": ["title"], "fields": {"title": "css h1:text"}}
    job = {"start": [www.url], "rules": [rule], "output": "both.jsonl"}
    (tmp_path / "job.json").write_text(json.dumps(job))
    assert "both.jsonl" in fyke("run", "job.json", "--changes", "-o", "both.jsonl", status=2).err
    assert not www.hits
    both_places = fyke("delete", "job", "--state", ".", "--server", "127.0.0.1:1", status=2)
    assert "not both" in both_places.err
