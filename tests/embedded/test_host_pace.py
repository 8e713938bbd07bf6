"""A host's wishes hold across processes, jobs and logins."""

import contextlib
import itertools
import sqlite3
from subprocess import DEVNULL

import pytest

from tests.coordinator.conftest import links, page_job
from tests.embedded.test_stored_jobs import TITLE, write
from tests.support.programs import FYKE, running, wait_until
from tests.support.served import served
from tests.support.site import Reply, redirect

ONE_WORKER = {"FYKE_WORKERS": "1"}


def gaps(hits):
    return [later.time - earlier.time for earlier, later in itertools.pairwise(hits)]


def refusing_once(site, retry_after):
    """A site whose first link is refused, and a job that has others waiting then."""

    def page(hit):
        if hit is not www.hits[1]:
            return links(title="page")
        value = retry_after(hit) if callable(retry_after) else retry_after
        return Reply(status=429, headers={"Retry-After": value})

    www = site({"/": links("/1", "/2", "/3", title="home")}, default=page)
    return www, page_job(www, robots=False, limits={"per_host": 1, "rate": 20})


def pauses(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / ".fyke/j/coordinator.db")) as db:
        return [seconds for (seconds,) in db.execute("SELECT until - noted FROM host_pauses")]


@pytest.mark.parametrize("options", [[], ["--fresh"]])
def test_retry_after_outlives_a_kill(fyke, site, tmp_path, options):
    www, job = refusing_once(site, "2")
    write(tmp_path, job)
    with running([FYKE, "run", "j.json"], cwd=tmp_path, stdout=DEVNULL, stderr=DEVNULL):
        wait_until(lambda: len(www.hits) >= 2 and pauses(tmp_path))
    assert len(fyke("run", "j.json", *options, status=0).records) == 4
    assert gaps(www.hits)[1] >= 2


def test_retry_after_is_handed_to_another_coordinator(fyke, site, tmp_path, postgres):
    www, job = refusing_once(site, "5")
    write(tmp_path, job)
    options = ("--allow-net", "127.0.0.0/8", "--database", postgres.new_database())
    with served(*options, env=ONE_WORKER) as first:
        fyke("run", "j.json", "--server", first.address, "--detach", status=0)
        wait_until(lambda: len(www.hits) >= 2)
        with served(*options, env=ONE_WORKER) as second:
            first.stop()
            fyke("status", "j", "--watch", "--server", second.address, status=0)
    assert len(www.hits) == 5
    assert gaps(www.hits)[1] >= 5


@pytest.mark.parametrize("scale", [1, 1000], ids=["seconds", "milliseconds"])
def test_a_unix_time_as_retry_after_is_waited_for(fyke, site, tmp_path, scale):
    def until(refused):
        return int(refused.time) + 2

    www, job = refusing_once(site, lambda hit: until(hit) * scale)
    write(tmp_path, job)
    assert len(fyke("run", "j.json", status=0).records) == 4
    assert www.hits[2].time >= until(www.hits[1])


def test_a_host_is_given_up_on_for_an_hour_at_most(fyke, site, tmp_path):
    www, job = refusing_once(site, "999999999")
    write(tmp_path, job)
    for _ in range(2):
        assert "Retry-After 999999999 seconds" in fyke("run", "j.json", status=3).err
    assert (len(www.hits), pauses(tmp_path)) == (2, [pytest.approx(3600)])


def test_a_job_without_robots_neither_overrides_nor_starves_a_crawl_delay(fyke, site, tmp_path):
    www = site({"/robots.txt": "User-agent: *\nCrawl-delay: 0.15"}, default=links(title="page"))
    for name, pages, more in (("rude", 5000, {"robots": False}), ("polite", 6, {})):
        start = {"url": f"{www.url}/{name}/{{n}}", "vars": {"n": {"start": 1, "end": pages}}}
        job = {"start": [start], "rules": [{"fields": TITLE}], "limits": {"rate": 20}}
        write(tmp_path, job | more, f"{name}.json")
    with served("--allow-net", "127.0.0.0/8", env=ONE_WORKER) as server:
        fyke("run", "rude.json", "--server", server.address, "--detach", status=0)
        assert len(fyke("run", "polite.json", "--server", server.address, status=0).records) == 6
    polite = [at for at, hit in enumerate(www.hits) if hit.path.startswith("/polite")]
    shared = www.hits[polite[0] : polite[-1] + 1]
    assert 6 < len(shared) <= 16
    # From before the first of them was sent, since it may have been slow to arrive.
    read = next(hit for hit in www.hits if hit.path == "/robots.txt")
    assert shared[-1].time - read.time >= 0.12 * (len(shared) - 1)


class Members:
    """Ten pages need the login, five are forbidden even with it, and the front page is public."""

    def __init__(self, forbidden_first, pages_per_session=1000):
        private, forbidden = ([f"/{kind}/{n}" for n in range(count)] for kind, count in self.KINDS)
        self.paths = forbidden + private if forbidden_first else private + forbidden
        self.logins = self.left = 0
        self._pages_per_session = pages_per_session

    KINDS = (("private", 10), ("forbidden", 5))

    def __call__(self, hit):
        if hit.path == "/login":
            self.logins, self.left = self.logins + 1, self._pages_per_session
            return redirect("/", 303, **{"Set-Cookie": f"sid={self.logins}"})
        if hit.path == "/":
            return links(*self.paths, title="home")
        self.left -= 1
        known = hit.headers.get("Cookie") == f"sid={self.logins}" and self.left >= 0
        return links(title=hit.path) if known and "private" in hit.path else Reply(status=403)

    def job(self, www, **more):
        steps = [{"url": www.url + "/login", "form": {"user": "me"}}]
        return page_job(www, login={"steps": steps, "expired": {"status": [403]}}, **more)


@pytest.mark.parametrize("forbidden_first", [False, True])
def test_forbidden_pages_cause_no_login(fyke, site, tmp_path, forbidden_first):
    members = Members(forbidden_first)
    write(tmp_path, members.job(site(default=members)))
    done = fyke("run", "j.json", status=3)
    assert (len(done.records), members.logins) == (11, 1)
    assert done.err.count("the session is good, but does not open this page") == 5


def test_forbidden_pages_that_redirect_to_the_login_cause_one(fyke, site, tmp_path):
    members = Members(forbidden_first=False)

    def answer(hit):
        reply = members(hit)
        return redirect("/login") if getattr(reply, "status", 200) == 403 else reply

    write(tmp_path, members.job(site(default=answer)))
    done = fyke("run", "j.json", status=3)
    assert (len(done.records), members.logins) == (11, 2)
    assert "5 failed (5 login)" in done.err


def test_a_public_page_does_not_hide_that_the_session_has_ended(fyke, site, tmp_path):
    members = Members(forbidden_first=False, pages_per_session=0)
    del members.paths[10:]

    def answer(hit):
        members.left += members.logins > 1
        return members(hit)

    write(tmp_path, members.job(site(default=answer)))
    assert (len(fyke("run", "j.json", status=0).records), members.logins) == (11, 2)


def test_logins_stop_when_they_open_nothing(fyke, site, tmp_path):
    members = Members(forbidden_first=True)
    del members.paths[5:]
    write(tmp_path, members.job(site(default=members)))
    fyke("run", "j.json", status=3)
    assert members.logins == 3


def test_a_login_and_its_redirect_obey_the_rate(fyke, site, tmp_path):
    members = Members(forbidden_first=False)
    del members.paths[:]
    www = site(default=members)
    write(tmp_path, members.job(www, robots=False, limits={"rate": 2}))
    fyke("run", "j.json", status=0)
    assert [hit.path for hit in www.hits] == ["/login", "/", "/"]
    assert min(gaps(www.hits)) >= 0.45
