"""Every key of the job file and every command, once embedded and once on a server."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from tests.support.programs import program
from tests.support.served import served
from tests.support.site import Reply, redirect

JOBS = Path(__file__).with_name("contract_jobs")


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("output") / "books.db"


@pytest.fixture(scope="module")
def secrets(database):
    values = {"TOKEN": "t0ken", "PASSWORD": "p&ss word", "DATABASE": str(database)}
    return {f"FYKE_SECRET_{name}": value for name, value in values.items()}


@pytest.fixture(scope="module")
def server(database, secrets):
    allowed = "--allow-net", "127.0.0.0/8", "--allow-output", database.parent
    with served(*allowed, env=secrets) as running:
        yield running


@pytest.fixture(params=["embedded", "served"])
def do(request, fyke, secrets):
    """Runs a command, which must end with `status`. Only the coordinator's process has secrets."""
    if request.param == "served":
        where, env = ["--server", request.getfixturevalue("server").address], {}
    else:
        where, env = [], secrets | {"FYKE_WORKERS": "1"}
    return lambda *words, status=0: fyke(*words, *where, env=env, status=status)


def rows(records, base):
    """Each record's values, in its own order and with short URLs."""
    short = json.loads(json.dumps(records).replace(base, ""))
    return sorted((list(record.values()) for record in short), key=json.dumps)


def product(sku, price, tags=""):
    return (
        f'<div class="product" data-sku="{sku}"><h1>Item {sku}</h1><p class="price">{price}</p>'
        f'<ul class="tags">{tags}</ul><table><tr><td class="brand">Maker {sku}</table></div>'
    )


@pytest.fixture
def small_shop(site):
    other = site({"/p/9": product("I", "$9")}, host="127.0.0.2")
    links = "/c/1", "/p/3?utm_source=x", "/cart", "/about", "/gone", f"{other.url}/p/9"
    busy = iter(['<p id="captcha">'])
    www = site(
        {
            "/index.html": "".join(f'<a href="{link}"></a>' for link in links),
            "/about": '<a href="/team"></a>',
            "/team": '<a href="/too-deep"></a>',
            "/c/1": '<article class="card"><h3><a href="/p/1">First</a></h3></article>',
            "/p/1": product("A", "$1.50", "<li>new<li>red"),
            "/p/2": product("A", "$2"),
            "/p/3": lambda hit: next(busy, product("C", "$3")),
            "/p/4": product("D", "ask us"),
            "/archive/20220601": "",
        }
    )
    entries = "".join(f"<url><loc>{www.url}/p/{n}</loc></url>" for n in (2, 4))
    www.routes["/sitemap.xml"] = Reply(f"<urlset>{entries}</urlset>")
    www.other = other.url
    return www


def test_a_shop_and_the_commands_that_look_at_its_run(do, small_shop, tmp_path):
    www = small_shop
    shutil.copy(JOBS / "shop.yaml", tmp_path)
    base = "--set", f"base={www.url}"
    expected = [
        ["First", {"brand": "Maker A"}, "/c/1", "listings"],
        ["Item A", "A", 1.5, ["new", "red"], "/p/1", "products"],
        ["Item C", "C", 3.0, [], "/p/3", "products"],
        ["Item I", "I", 9.0, [], f"{www.other}/p/9", "products"],
    ]
    assert rows(do("run", "shop.yaml", *base, "--fresh").records, www.url) == expected
    asked = list(www.counts)
    assert sorted(asked) == [
        "/about",
        *(f"/archive/2022060{day}?page={n}" for day in (1, 2) for n in (1, 2)),
        *"/c/1 /gone /index.html /p/1 /p/2 /p/3 /p/4 /sitemap.xml /team".split(),
    ]
    assert asked.index("/about") < asked.index("/c/1")

    www.hits.clear()
    assert "shop" in do("jobs").out
    assert "3 products" in do("status", "shop").out
    assert "css p.price:text" not in do("why", f"{www.url}/p/1", "--job", "shop").out
    assert r"reg /[\d.]+/" in do("why", f"{www.url}/p/4").out
    do("export", "shop", "-o", "{table}.csv")
    assert (tmp_path / "listings.csv").read_text().splitlines() == [
        "title,detail.brand,_url,_table",
        f"First,Maker A,{www.url}/c/1,listings",
    ]
    assert rows(do("replay", "shop.yaml", *base).records, www.url) == expected
    assert www.hits == []

    sample = do("run", "shop.yaml", *base, "--start", f"{www.url}/p/2", "--sample", 1)
    assert rows(sample.records, www.url) == [["Item A", "A", 2.0, [], "/p/2", "products"]]


def test_the_commands_that_need_no_job(do, small_shop, tmp_path):
    base = small_shop.url
    quick = "--depth", 1, "--per-host", 2, "--rate", 0
    assert rows(do("crawl", f"{base}/about", *quick).records, base) == [
        ["/about", 200, 0, None],
        ["/team", 200, 1, None],
    ]
    links = do("crawl", f"{base}/about", *quick, "--links").records
    assert rows(links, base) == [["/about", "/team"], ["/team", "/too-deep"]]
    assert do("fetch", f"{base}/p/2").out == product("A", "$2")
    pages = "{index:02d}", "--start", 9, "--end", 10
    assert do("urls", *pages).out == "09\n10\n"
    do("learn", f"{base}/p/1", "--example", "title=Item A", "-o", "learnt.yaml")
    (tmp_path / "page.html").write_bytes(product("Ж", "$1").encode("cp1251"))
    given = "page.html", "--url", f"{base}/p/7", "--charset", "windows-1251"
    assert rows(do("extract", "learnt.yaml", *given).records, base) == [
        ["Item Ж", "/p/7", "learnt"]
    ]


class Library:
    """A site behind a login, whose first session ends at the second page of its category."""

    def __init__(self):
        self.logins = 0
        self.pages = {
            "/category/1": '<h1>Maps</h1><div class="listing"><h3><a href="/b/1">1</a></h3></div>'
            '<a class="next" href="2"></a>',
            "/category/2": '<h1>Maps</h1><div class="listing"><h3><a href="/b/2">2</a></h3></div>',
            "/b/1": '<script type="application/ld+json">{"name": "Coasts"}</script><h1>No</h1>'
            '<p class="stars Two"></p><time>01.06.2022</time><p class="price">1.234,5</p>'
            '<a class="stock" href="/s/1"></a>',
            "/b/2": '<p class="price">7</p><a class="stock" href="/s/2"></a>',
            "/s/1": "<table><tr><td>U1<td>5</table>",
            "/s/2": "<table><tr><td>U2<td>0</table>",
        }

    def __call__(self, hit):
        if (hit.method, hit.path) == ("GET", "/login"):
            return '<meta name="csrf" content="c5rf"><form id="login" method="post"></form>'
        if hit.path == "/login":
            sent = dict(parse_qsl(hit.body.decode()))
            assert sent == {"user": "me", "password": "p&ss word", "csrf": "c5rf"}
            self.logins += 1
            return Reply('<a class="logout"></a>', headers={"Set-Cookie": f"id={self.logins}"})
        cookie = hit.headers["Cookie"]
        if not cookie or hit.headers["Authorization"] != "Bearer t0ken":
            return Reply(status=401)
        if (cookie, hit.path) == ("id=1", "/category/2"):
            return redirect("/login")
        return self.pages.get(hit.path, Reply(status=404))


def test_a_login_and_two_runs_into_a_database(do, site, database, tmp_path):
    def select(query):
        with contextlib.closing(sqlite3.connect(database)) as connection:
            return connection.execute(query).fetchall()

    database.unlink(missing_ok=True)
    library = Library()
    shutil.copy(JOBS / "books.yaml", tmp_path)
    run = "run", "books.yaml", "--set", f"base={site(default=library).url}"
    do(*run)
    assert library.logins == 2
    assert select(
        "SELECT upc, category, title, rating, added, price, _run, _fetched_at > '2025'"
        " FROM books ORDER BY upc"
    ) == [
        ("U1", "Maps", "Coasts", 2, "2022-06-01T00:00:00+02:00", 1234.5, 1, 1),
        ("U2", "Maps", "", None, None, 7.0, 1, 1),
    ]
    library.pages["/b/1"] = library.pages["/b/1"].replace("Two", "One")
    library.pages["/b/2"] = library.pages["/b/2"].replace("7", "8")
    do(*run)
    assert select("SELECT upc, rating, price FROM books ORDER BY upc") == [
        ("U1", 1, 1234.5),
        ("U2", None, 8.0),
    ]
    assert select("SELECT _run, upc, _change FROM book_events ORDER BY _run, upc") == [
        (1, "U1", "added"),
        (1, "U2", "added"),
        (2, "U2", "changed"),
    ]


def search(hit):
    after = json.loads(hit.body)["after"]
    page = {None: (1, "c1", True), "c1": (2, "c2", False)}[after]
    reply = {"hits": [{"id": page[0]}], "meta": {"cursor": page[1], "has_more": page[2]}}
    return Reply(json.dumps(reply), headers={"Content-Type": "application/json"})


def echo(hit):
    agent = hit.headers["User-Agent"].partition("/")[0]
    asked = f"<p>{hit.method} {hit.body.decode()} {agent} {hit.headers['Cookie']} Ж"
    return asked.encode("cp1251" if agent == "Tester" else "utf-8")


def test_every_kind_of_start(do, site, tmp_path):
    www = site(
        {
            "/firm": '<a href="/firm/team"></a>',
            "/firm/team": '<a href="/firm/more"></a>',
            "/rss": "<rss><channel><item><title>Opened</title><link>/news/1</link>"
            "<pubDate>Wed, 01 Jun 2022 12:00:00 GMT</pubDate></item></channel></rss>",
            "/news/1": "<p>",
            "/search": search,
            "/echo": echo,
        }
    )
    (tmp_path / "companies.csv").write_text(f"id,website\n7,{www.url}/firm\n8,{www.url}/firm\n")
    shutil.copy(JOBS / "sources.yaml", tmp_path)
    expected = [
        ["7", "/firm", "companies"],
        ["7", "/firm/team", "companies"],
        ["8", "/firm", "companies"],
        ["8", "/firm/team", "companies"],
        ["Opened", "2022-06-01T12:00:00Z", "/news/1", "news"],
        ["POST q=a+b Tester a=1 Ж", "/echo", "echoes"],
        ["PUT raw Fyke None Ж", "/echo", "echoes"],
        [1, "/search", "hits"],
        [2, "/search", "hits"],
    ]
    run = "run", "sources.yaml", "--set", f"base={www.url}"
    for _ in range(2):
        assert rows(do(*run).records, www.url) == expected
    assert www.counts["/news/1"] == 1


def write_job(folder, name, start, **keys):
    rules = {"fields": {"title": "css h1.name:text"}}
    job = {"start": start, "limits": {"rate": 0}, "rules": rules, **keys}
    (folder / f"{name}.yaml").write_text(json.dumps(job))
    return f"{name}.yaml"


def test_a_proxy(do, site, tmp_path):
    www, proxy = site(), site(default='<h1 class="name">Proxied</h1>')
    job = write_job(tmp_path, "proxied", f"{www.url}/", request={"proxy": proxy.url})
    assert rows(do("run", job).records, www.url) == [["Proxied", "/", "proxied"]]
    assert www.hits == []


def test_a_rendered_page(do, site, tmp_path):
    pytest.importorskip("playwright")
    program("chromium")
    www = site({"/": "<script>document.write('<h1 class=name>' + 6 * 7)</script>"})
    job = write_job(tmp_path, "rendered", f"{www.url}/", request={"render": True})
    assert rows(do("run", job).records, www.url) == [["42", "/", "rendered"]]


def test_changes_and_a_repair(do, site, tmp_path):
    www = site({"/": '<h1 class="name">Lamp</h1>'})
    rules = {"key": "_url", "fields": {"title": "css h1.name:text"}}
    job = write_job(tmp_path, "mended", f"{www.url}/", rules=rules, resume_within="1h")
    assert rows(do("run", job, "--changes").records, www.url) == [["Lamp", "/", "mended", "added"]]
    www.routes["/"] = '<h2 class="title">Lamp</h2>'
    assert "mended.title" in do("run", job, status=3).err
    do("repair", job, "--yes")
    assert rows(do("run", job).records, www.url) == [["Lamp", "/", "mended"]]


def test_a_served_run_is_paused_resumed_and_cancelled(fyke, server, site, tmp_path):
    def do(*words):
        return fyke(*words, "--server", server.address, status=0).out

    endless = {"url": site(default="<p>").url + "/{n}", "vars": {"n": {"start": 1, "end": 9999}}}
    job = write_job(tmp_path, "endless", endless, limits={"rate": 1})
    do("run", job, "--detach")
    for command, state in (("pause", "paused"), ("resume", "running"), ("cancel", "cancelled")):
        do(command, job)
        assert state in do("status", job)
    do("rules", "put", job)
    assert do("rules", "get", "endless").strip() == (tmp_path / job).read_text()
