import gzip
import json
import secrets
import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qs

from tests.support.programs import ROOT
from tests.support.site import Reply, redirect

# The word survives every kind of escaping, so one search finds them all.
PASSWORD = 'Xyzzy4711 &+"é'
THREADS = 30
PAGES_PER_SESSION = 12


class Forum:
    def __init__(self):
        self.tokens = {}
        self.pages_left = {}
        self.logins = 0
        self._lock = threading.Lock()

    def __call__(self, hit):
        cookie = SimpleCookie(hit.headers.get("Cookie", "")).get("sid")
        session = cookie and cookie.value
        with self._lock:
            if hit.path.startswith("/login"):
                return self.log_in(session, hit) if hit.method == "POST" else self.form()
            if not self.pages_left.get(session):
                return redirect(f"/login?next={hit.path}")
            self.pages_left[session] -= 1
        return f'<a class="logout" href="/logout">Log out</a>{self.page(hit.path)}'

    def form(self):
        session = secrets.token_hex(8)
        token = self.tokens[session] = secrets.token_hex(8) + "+/="
        return Reply(
            f"""<form id="search" action="/search"><input name="q"></form>
            <form id="login" method="post" action="/login">
            <input type="hidden" name="csrf" value="{token}">
            <input name="user"><input name="password" type="password"></form>""",
            headers={"Set-Cookie": f"sid={session}; Path=/; HttpOnly"},
        )

    def log_in(self, session, hit):
        expected = {
            "csrf": [self.tokens.pop(session, 0)],
            "user": ["reader"],
            "password": [PASSWORD],
        }
        if parse_qs(hit.body.decode()) != expected:
            return "<p>Wrong password</p>"
        self.logins += 1
        session = secrets.token_hex(8)
        self.pages_left[session] = PAGES_PER_SESSION
        return redirect("/threads", 303, **{"Set-Cookie": f"sid={session}; Path=/; HttpOnly"})

    def page(self, path):
        if not path.startswith("/thread/"):
            return "".join(f'<a href="/thread/{number}">.</a>' for number in range(THREADS))
        number = int(path.rpartition("/")[2])
        return f"<h1>Thread {number}</h1>" + "".join(
            f'<article class="post" data-id="{post}"><b class="author">user{post}</b>'
            f'<p class="body">Post {post}</p></article>'
            for post in (2 * number, 2 * number + 1)
        )


def run(fyke, tmp_path, url, password, status):
    job = (ROOT / "examples/forum/forum.yaml").read_text()
    (tmp_path / "forum.yaml").write_text(job + "limits: {rate: 0}\narchive: true\n")
    env = {"FYKE_SECRET_PASSWORD": password}
    return fyke("run", "forum.yaml", "--set", f"base={url}", env=env, status=status)


def test_a_forum_whose_session_ends_mid_crawl(fyke, site, tmp_path):
    forum = Forum()
    served = site(default=forum)
    done = run(fyke, tmp_path, served.url, PASSWORD, status=0)
    found = sorted((r["id"], r["thread"], r["author"], r["text"]) for r in done.records)
    assert found == [(n, f"Thread {n // 2}", f"user{n}", f"Post {n}") for n in range(2 * THREADS)]
    # One login for each session that ended, and not one for each page that noticed.
    assert 3 <= forum.logins <= 4
    assert "/logout" not in served.counts

    fyke("export", "forum", "--archive", "-o", "pages.warc.gz", status=0)
    archive = gzip.decompress((tmp_path / "pages.warc.gz").read_bytes())
    assert b"Thread 29" in archive
    why = fyke("why", f"{served.url}/login")
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for content in (archive, *files, (done.out + done.err + why.out + why.err).encode()):
        assert b"Xyzzy4711" not in content
    assert fyke("cookies", "sessions", status=0).out == ""


def test_a_wrong_password_stops_the_crawl_and_is_not_shown(fyke, site, tmp_path):
    served = site(default=Forum())
    done = run(fyke, tmp_path, served.url, "Plugh0815", status=None)
    assert done.status in (1, 3)
    assert "login" in done.err
    assert "Plugh0815" not in done.err
    assert not done.records
    assert sum(hit.method == "POST" for hit in served.hits) <= 3


def test_each_request_has_the_cookie_of_the_page_that_led_to_it(fyke, site, tmp_path):
    def page(hit):
        _, chain, step = hit.path.split("/")
        cookie = SimpleCookie(hit.headers.get("Cookie", "")).get(chain)
        link = f'<a href="/{chain}/{int(step) + 1}">.</a>' if int(step) < 9 else ""
        headers = {"Set-Cookie": f"{chain}={int(step) + 1}; Path=/"}
        return Reply(f"<p>{cookie.value if cookie else 0}</p>{link}", headers=headers)

    url = site(default=page).url
    job = {
        "start": [f"{url}/chain{number}/0" for number in range(12)],
        "limits": {"rate": 0},
        "rules": [{"follow": "css a:[href]", "fields": {"sent": "css p:text"}}],
    }
    (tmp_path / "job.json").write_text(json.dumps(job))
    records = fyke("run", "job.json", status=0).records
    assert len(records) == 120
    assert all(record["_url"].endswith(f"/{record['sent']}") for record in records)
