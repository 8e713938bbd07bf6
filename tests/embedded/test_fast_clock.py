"""A clock that was fast for a while leaves no stale values and no stopped schedule behind."""

import time
from datetime import UTC, datetime

import pytest

import fyke as api
from fyke import v1
from tests.embedded.test_stored_jobs import TITLE, write
from tests.support.programs import wait_until
from tests.support.served import served
from tests.support.site import Reply

CLOCK = """
import os, pathlib, time

real, ahead = time.time_ns, pathlib.Path(__file__).with_name("ahead")
time.time_ns = lambda: real() + int(ahead.read_text()) * 10**9
time.time = lambda: time.time_ns() / 1e9
"""


class Clock:
    """Sets the clock of the processes that are started with `env`."""

    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(CLOCK)
        self.env = {"PYTHONPATH": str(folder), "FYKE_WORKERS": "1"}
        self.set_ahead(0)

    def set_ahead(self, seconds):
        (self._folder / "new").write_text(str(seconds))
        (self._folder / "new").replace(self._folder / "ahead")


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path / "clock")


def test_a_page_from_the_future_is_fetched_again(fyke, site, tmp_path, clock):
    www = site({"/": "<h1>old</h1>"})
    write(tmp_path, {"start": www.url, "rules": [{"fields": TITLE, "revisit": "1s"}]})
    clock.set_ahead(3600)
    fyke("run", "j.json", env=clock.env, status=0)
    www.routes["/"] = "<h1>new</h1>"
    assert [each["title"] for each in fyke("run", "j.json", status=0).records] == ["new"]


@pytest.mark.parametrize("later", [0, 7200], ids=["at once", "when its time has come"])
def test_since_last_run_sees_a_change_within_the_fast_hour(fyke, site, tmp_path, clock, later):
    def publish(title):
        changed = datetime.fromtimestamp(time.time() + 5, UTC).isoformat(timespec="seconds")
        entry = f"<url><loc>{www.url}/p</loc><lastmod>{changed}</lastmod></url>"
        sitemap = Reply(f"<urlset>{entry}</urlset>", headers={"Content-Type": "text/xml"})
        www.routes |= {"/map.xml": sitemap, "/p": f"<h1>{title}</h1>"}

    www = site()
    start = {"sitemap": www.url + "/map.xml", "since": "last_run"}
    write(tmp_path, {"start": [start], "rules": [{"fields": TITLE}]})
    for title, ahead in (("old", 3600), ("new", later)):
        publish(title)
        clock.set_ahead(ahead)
        (record,) = fyke("run", "j.json", env=clock.env, status=0).records
        assert record["title"] == title


def test_a_schedule_and_its_retries_go_on_after_a_jump_of_a_day(fyke, site, tmp_path, clock):
    www = site({"/": "<h1>up</h1>"})
    job = {"start": www.url, "rules": [{"fields": TITLE}], "schedule": {"cron": "* * * * * *"}}
    write(tmp_path, job | {"retry": {"attempts": 9}})
    with (
        served("--allow-net", "127.0.0.0/8", env=clock.env) as server,
        api.connect(server.address) as client,
    ):

        def stored():
            return client.coordinator.get_job(v1.GetJobRequest(name="j"))

        www.routes["/"] = Reply(status=500)
        fyke("run", "j.json", "--server", server.address, "--detach", status=0)
        clock.set_ahead(86_400)
        wait_until(lambda: stored().next_run.seconds > time.time() + 80_000)
        asked = len(www.hits)
        wait_until(lambda: len(www.hits) > asked and not stored().runs[0].counts.leased)
        clock.set_ahead(0)
        www.routes["/"] = "<h1>up</h1>"
        wait_until(lambda: sum(run.counts.records for run in stored().runs) >= 2)
        assert stored().next_run.seconds < time.time() + 60
