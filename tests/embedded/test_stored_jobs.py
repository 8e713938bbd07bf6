"""One command must not disturb what another has left."""

import json

import pytest

import fyke as api
from fyke import v1
from tests.coordinator.conftest import links, page_job
from tests.support.programs import wait_until
from tests.support.served import served
from tests.support.site import Reply, redirect

TITLE = {"title": "css h1:text"}


def write(tmp_path, job, name="j.json"):
    (tmp_path / name).write_text(
        json.dumps({**job, "limits": {"rate": 0, **job.get("limits", {})}})
    )


def shop(site):
    www = site({"/": links("/p/1", "/p/2"), "/p/1": links(title="1"), "/p/2": links(title="2")})
    rules = [{"follow": "css a:[href]"}, {"match": "*/p/*", "key": "title", "fields": TITLE}]
    return www, {"start": [www.url + "/"], "rules": rules}


def test_changes_go_to_standard_output_and_leave_a_jobs_own_table_whole(fyke, site, tmp_path):
    www, job = shop(site)
    write(tmp_path, job | {"output": "out.jsonl"})
    fyke("run", "j.json", status=0)
    del www.routes["/p/2"]
    assert [each["_change"] for each in fyke("run", "j.json", "--changes").records] == ["removed"]
    assert json.loads((tmp_path / "out.jsonl").read_text())["title"] == "1"


def test_downloads_are_free_of_the_page_limit(fyke, site, tmp_path):
    www = site({"/": links("/f.pdf", title="t"), "/f.pdf": "%PDF"})
    rules = [{"fields": TITLE, "download": {"steps": "css a:[href]", "to": "files"}}]
    write(tmp_path, {"start": [www.url], "rules": rules, "limits": {"pages": 1}})
    assert "files saved: 1" in fyke("run", "j.json", status=0).err


def test_export_changes_after_a_replay(fyke, site, tmp_path):
    _, job = shop(site)
    write(tmp_path, job | {"archive": True})
    fyke("run", "j.json", "--changes", status=0)
    assert fyke("run", "j.json", "--changes", status=0).records == []
    fyke("replay", "j.json", status=0)
    assert fyke("export", "j", "--changes", status=0).records == []


@pytest.mark.parametrize("how", ["per start", "session", "sitemap"])
def test_replay_of_a_warc_gives_each_record_once(fyke, site, tmp_path, how):
    www = site({"/": links("/p/1", title="home"), "/p/1": links(title="1")})
    job = page_job(www, archive=True)
    if how == "per start":
        job["scope"] = {"per": "start"}
    elif how == "session":
        job["start"] = [{"url": www.url + "/", "request": {"session": "me"}}]
    elif how == "sitemap":
        www.routes["/s.xml"] = Reply(
            f"<urlset><url><loc>{www.url}/</loc></url></urlset>",
            headers={"Content-Type": "application/xml"},
        )
        job["start"] = [{"sitemap": www.url + "/s.xml"}]
    write(tmp_path, job)
    live = fyke("run", "j.json", status=0).records
    assert (
        fyke("replay", "j.json", "--warc", ".fyke/j/archive/j-1.warc.gz", status=0).records == live
    )


def test_no_secret_in_state(fyke, site, tmp_path):
    www = site(
        {
            "/": lambda hit: redirect("/a?" + hit.path.partition("?")[2]),
            "/a": lambda hit: links("/b?" + hit.path.partition("?")[2], title=hit.path),
            "/b": Reply("", 500),
        }
    )
    write(tmp_path, page_job(www, "/?k={secret.k}", archive=True, retry={"attempts": 1}))
    done = fyke("run", "j.json", env={"FYKE_SECRET_K": "s3cr3tvalue"})
    assert "s3cr3tvalue" not in done.out + done.err
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and b"s3cr3tvalue" in p.read_bytes()]


def test_a_one_off_start_leaves_the_scheduled_job_alone(fyke, site, tmp_path):
    www, job = shop(site)
    write(tmp_path, job | {"schedule": "0 6 * * *"})
    with served("--allow-net", "127.0.0.0/8") as server:
        fyke("run", "j.json", "--server", server.address, "--detach", status=0)
        fyke("run", "j.json", "--server", server.address, "--start", www.url + "/p/1", status=0)
        with api.connect(server.address) as client:
            stored = client.coordinator.get_job(v1.GetJobRequest(name="j")).job
    assert [start.request.url for start in stored.starts] == [www.url + "/"]


def test_a_client_that_goes_away_does_not_stop_the_schedule(fyke, site, tmp_path):
    _, job = shop(site)
    write(tmp_path, job | {"schedule": "*/2 * * * * *"})
    with served("--allow-net", "127.0.0.0/8") as server:
        for _ in api.run(tmp_path / "j.json", server=server.address):
            break
        wait_until(lambda: "run 1 " not in fyke("status", "j", "--server", server.address).out)
