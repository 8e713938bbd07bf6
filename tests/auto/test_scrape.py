"""`fyke scrape`, `fyke.scrape` and the Scrape RPC."""

import csv
import os
import pty
import subprocess

import pytest

import fyke as api
from fyke import v1
from fyke.api.polite_fetcher import PoliteFetcher
from fyke.api.saved_pages import PageError, saved_page
from fyke.cli.table import show_table
from fyke.languages import load_job
from fyke.steps.page import ParsedPage
from fyke_extractor.auto.readers import read_as
from fyke_extractor.scraping.page import scrape_page
from tests.auto.test_product import BUY, jsonld, offer, page
from tests.support.programs import FYKE, program
from tests.support.served import served
from tests.support.site import Reply, redirect

LAMP = page(f"<p><del>$30</del> <b class=price>$24.50</b></p>{BUY}<p>SKU: <b>L-1</b></p>")
PARAGRAPH = "<p>" + "The tide came in over the flats, and the boats rose with it. " * 8
STORY = f"<title>Tides</title><nav><a href=/>Home</a></nav><article><h1>Tides</h1>{PARAGRAPH * 4}"
TABLE = "<h1>Ports</h1><table><tr><th>Port<th>Depth" + "".join(
    f"<tr><td>Harbour number {n}<td>{n}.5" for n in range(12)
)


def shelf(number, last=3):
    cards = "".join(
        f"<li class=card><a href=/p/{n}><img src=/{n}.jpg><h2>Lamp number {n}</h2></a>"
        f"<span class=price>${n}.50</span></li>"
        for n in range(10 * number, 10 * number + 8)
    )
    link = f"<a rel=next href=/shelf/{number + 1}>Next</a>" * (number < last)
    return f"<title>Lamps</title><main><h1>Lamps</h1><ul class=grid>{cards}</ul>{link}</main>"


@pytest.fixture
def www(site):
    shelves = {f"/shelf/{n}": shelf(n) for n in (1, 2, 3)}
    return site({"/lamp": LAMP, "/story": STORY, "/ports": TABLE, **shelves})


def test_each_kind_is_told_and_its_saved_job_gives_the_same(www, tmp_path):
    for path, wanted in {
        "/lamp": {"name": "Brass lamp", "sku": "L-1", "price": {"amount": 24.5, "currency": "USD"}},
        "/story": {"title": "Tides"},
        "/shelf/3": {"title": "Lamp number 30", "url": f"{www.url}/p/30"},
        "/ports": {"Port": "Harbour number 0", "Depth": "0.5"},
    }.items():
        saved = tmp_path / "job.yaml"
        records = api.scrape(www.url + path, save=saved)
        assert wanted.items() <= records[0].items()
        (rule,) = load_job(saved).job.rules
        assert not rule.auto
        again = api.extract(saved, api.fetch(www.url + path))
        assert wanted.keys() <= again[0].keys()
        assert again == [{name: each[name] for name in again[0]} for each in records]


def test_the_command_follows_a_list_and_saves_a_job_that_runs(fyke, www, tmp_path):
    url = f"{www.url}/shelf/1"
    done = fyke("scrape", url, "--pages", 2, "-o", "a.csv", "--save", "lamps.yaml", status=0)
    assert "16 records from 2 pages; --pages N reads more" in done.err
    assert www.counts == {"/shelf/1": 1, "/shelf/2": 1}
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row["price.amount"] for row in rows[7:9]] == ["17.5", "20.5"]
    assert "date" not in rows[0]
    assert "each: css li.card" in (tmp_path / "lamps.yaml").read_text()
    assert len(fyke("run", "lamps.yaml", status=0).records) == 24


def test_files_explanations_and_pages_of_the_wrong_kind(fyke, tmp_path):
    (tmp_path / "lamp.html").write_text(LAMP)
    (tmp_path / "story.html").write_text(STORY)
    done = fyke("scrape", "story.html", "lamp.html", "--kind", "product", "--explain", status=3)
    assert [each["sku"] for each in done.records] == ["L-1"]
    assert "story.html: found no product: it is no product's page" in done.err
    assert 'shown after "SKU", at p > b' in done.err
    (tmp_path / "shelf.html").write_text(shelf(3))
    said = fyke("scrape", "shelf.html", "--explain", status=0).err
    assert "give it one, as with --url" in said and "kind: list, because it has" in said
    assert said.count("title = ") == 1 and "7 records not shown" in said
    assert "ends in .yaml" in fyke("scrape", "lamp.html", "--save", "a.txt", status=2).err


def test_a_terminal_gets_a_table(tmp_path):
    (tmp_path / "shelf.html").write_text(shelf(1).replace("number 10", "\x1b[2J"))
    ours, theirs = pty.openpty()
    subprocess.run([FYKE, "scrape", "shelf.html"], cwd=tmp_path, stdout=theirs, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.split()[:2] == ["title", "url"] and "17.5 USD" in shown and "\x1b" not in shown


def test_a_table_fits_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    rows = [{"name": "灯" * 20, "note": "a" * 40, "_url": "x"}]
    assert show_table(rows).split("\n")[2] == "灯灯灯灯灯…  aaaaaaaaaa…"


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (Reply("gone", 404), "status 404"),
        ("<h1>Please try again later</h1>", "has no list"),
    ],
)
def test_a_list_that_is_cut_short_says_so(www, second, message):
    www.routes["/shelf/2"] = second
    with pytest.warns(api.LossWarning, match=message):
        assert len(api.scrape(f"{www.url}/shelf/1", pages=9)) == 8


@pytest.mark.parametrize(
    ("link", "advice"), [("#", "add next: {click"), ("javascript:__doPostBack('g','')", "a form")]
)
def test_a_pager_that_has_no_addresses_cuts_a_list_short(www, link, advice):
    pager = f'<div class=pager><b>1</b> <a href="{link}">2</a></div></main>'
    www.routes["/shelf/3"] = shelf(3).replace("</main>", pager)
    with pytest.warns(api.LossWarning, match=f"the list goes on, but .*{advice}"):
        assert len(api.scrape(f"{www.url}/shelf/3", pages=9)) == 8


def test_a_saved_job_reads_sales_and_leaves_out_adverts_and_copies(www, tmp_path):
    sale = "<span class=old-price>$99.00</span> <span class=deal>$33.50</span>"
    cards = shelf(3).replace("<span class=price>$33.50</span>", sale)
    first = cards[cards.index("<li") : cards.index("</li>")]
    markup = cards.replace(
        "</ul>", f"<li class=card><h2>Free delivery</h2><p>Today</p>{first}</ul>"
    )
    www.routes["/shelf/3"], url = markup, f"{www.url}/shelf/3"
    records = api.scrape(url, save=tmp_path / "job.yaml")
    assert [record["price"]["amount"] for record in records] == [n + 0.5 for n in range(30, 38)]
    (rule,) = load_job(tmp_path / "job.yaml").job.rules
    assert not rule.auto and rule.key == ["url"]
    assert api.extract(tmp_path / "job.yaml", api.fetch(url))[:8] == records


def test_a_last_page_with_one_item_gives_that_and_not_another_list(fyke, www, tmp_path):
    brands = "".join(
        f"<div class=tile><a href=/b/{n}><img src=/b{n}.jpg><h3>The house of {n}</h3></a></div>"
        for n in range(6)
    )
    last = shelf(3)
    last = last[: last.index("</li>")] + f"</ul><div>{brands}</div></main>"
    www.routes["/shelf/3"] = last
    titles = [each["title"] for each in api.scrape(f"{www.url}/shelf/2", pages=9)]
    assert titles == [f"Lamp number {n}" for n in (*range(20, 28), 30)]
    job = f"start: {www.url}/shelf/1\nlimits: {{rate: 0}}\nrules: [{{auto: list, next: auto}}]"
    (tmp_path / "job.yaml").write_text(job)
    assert [each["title"] for each in fyke("run", "job.yaml", status=0).records][8:] == titles


def test_a_saved_job_names_the_column_that_it_leaves_out():
    table = TABLE.replace("<th>Depth", "<th>Depth<th>Open").replace(".5", ".5<td>")
    asked = v1.ScrapeRequest(page=v1.Page(body=table.encode(), status=200), write_job=True)
    (note,) = scrape_page(v1.ScrapePageRequest(scrape=asked)).notes
    assert note.startswith("the job leaves out Open, which no row")


@pytest.mark.parametrize(
    ("body", "media_type", "message"),
    [
        (b"\x89PNG\r\n\x1a\n" + b"pixels " * 99, "", "it is image/png"),
        (b"%PDF-1.4", "", "the `pdf` step"),
        (b"id,name\n1,Oak\n", "text/csv", "the `csv` step"),
    ],
)
def test_what_is_no_page_is_not_taken_for_an_article(body, media_type, message):
    asked = v1.ScrapeRequest(page=v1.Page(body=body, media_type=media_type))
    assert message in scrape_page(v1.ScrapePageRequest(scrape=asked)).problem.detail
    assert "not HTML" in read_as("article", ParsedPage(asked.page)).reason


def test_a_page_that_a_browser_saved_as_one_file():
    archive = (
        b"From: <Saved by Blink>\r\nSubject: A\r\n lamp\r\nMIME-Version: 1.0\r\n"
        b'Content-Type: multipart/related;\r\n\tboundary="B"\r\n\r\n--B\r\n'
        b"Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n"
        b"Content-Location: https://shop.example/lamp\r\n\r\n"
        b"<h1 id=3Da>Caf=C3=\r\n=A9</h1>\r\n--B--\r\n"
    )
    saved = saved_page("lamp.mhtml", archive, "file:///lamp.mhtml", "")
    assert (saved.url, saved.body.decode()) == ("https://shop.example/lamp", "<h1 id=a>Café</h1>")
    assert saved_page("-", archive, "https://b.example/", "").url == "https://b.example/"
    with pytest.raises(PageError, match="no HTML page"):
        saved_page("-", archive.replace(b"text/html", b"text/css"), "", "")


def test_a_list_ends_where_it_repeats(www):
    www.routes["/shelf/2"] = shelf(1).replace("/shelf/2", "/shelf/3")
    assert len(api.scrape(f"{www.url}/shelf/1", pages=9)) == 8


def test_robots_txt_is_obeyed(www):
    www.routes["/robots.txt"] = "User-agent: *\nDisallow: /lamp"
    with pytest.raises(api.FykeError, match="Disallow: /lamp"):
        api.scrape(f"{www.url}/lamp")
    assert not www.counts
    assert api.scrape(f"{www.url}/lamp", ignore_robots=True)[0]["sku"] == "L-1"


def test_a_login_page_is_not_taken_for_the_page_behind_it(site):
    www = site({"/orders": redirect("/account/login/?next=/orders"), "/account/login/": STORY})
    with pytest.raises(api.FykeError, match="/orders: it needs a login"):
        api.scrape(f"{www.url}/orders")
    assert api.scrape(f"{www.url}/account/login/")
    www.routes["/api"] = Reply("{}", 401)
    with pytest.raises(api.FykeError, match="/api: it needs a login"):
        api.scrape(f"{www.url}/api")


async def test_robots_txt_is_asked_for_by_the_same_way_as_the_page(www):
    options = v1.RequestOptions(egress=["127.0.0.2"], user_agents=["Ours"], headers={"Key": "k"})
    async with api.aio.connect() as client:
        await PoliteFetcher(client.services).fetch(f"{www.url}/lamp", options, www.url, obey=True)
    seen = [(hit.client, hit.headers["User-Agent"], hit.headers["Key"]) for hit in www.hits]
    assert seen == [("127.0.0.2", "Ours", None), ("127.0.0.2", "Ours", "k")]


def test_a_thread_is_an_article_and_not_a_list():
    posts = "".join(
        f"<div class=post><div><a href=/users/{name}>{name}</a> <time datetime=2026-03-0{n}>Then"
        f"</time></div><div><p>Try bleeding the fuel line {n} more times.</div></div>"
        for n, name in enumerate(("skipper", "wren", "skipper", "tom"), 1)
    )
    (record,) = api.scrape(f"<h1>The engine will not start</h1>{posts}".encode())
    assert (record["author"], record["text"].count("fuel line")) == ("skipper", 4)


@pytest.mark.parametrize(
    ("around", "source", "kind"),
    [
        ("<div id=mw-content-text>", "", "article"),
        ("<body class=ns-14><div id=mw-content-text>", "", "list"),
        (f"<div>{PARAGRAPH * 20}", "https://other.example/?sort=new", "article"),
        (f"<div>{PARAGRAPH * 20}", "?sort=new", "list"),
    ],
)
def test_an_articles_references_are_not_its_list(around, source, kind):
    references = "".join(
        f"<li class=source><a href=https://paper.example/{n}>On the tides of bay number {n}</a>"
        f" <span class=note>The Coastal Review, part {n}</span></li>"
        for n in range(100)
    )
    body = f"{around}<h1>Tides</h1><ol>{references}</ol><a href='{source}'>More</a>"
    asked = v1.ScrapeRequest(page=v1.Page(url="https://wiki.example/Tides", body=body.encode()))
    assert scrape_page(v1.ScrapePageRequest(scrape=asked)).kind == kind


def test_a_price_that_a_script_fills_in_is_rendered(fyke, site, tmp_path):
    program("chromium")
    script = "<script>document.querySelector('.price').textContent = '$' + 24</script>"
    www = site({"/lamp": page(f"<p class=price></p>{BUY}{PARAGRAPH}{script}", jsonld(sku="L"))})
    done = fyke("scrape", f"{www.url}/lamp", "--save", "lamp.yaml", status=0)
    assert done.records[0]["price"]["amount"] == 24
    assert load_job(tmp_path / "lamp.yaml").job.request.render


SHORT = "<h1>Stub</h1><p>The pier is closed for the winter.<script src=/menu.js></script>"


def test_a_short_page_needs_no_browser_but_a_shell_does(fyke, site, monkeypatch):
    monkeypatch.setenv("FYKE_CHROMIUM", "/no/such/program")
    www = site({"/stub": SHORT, "/app": "<div id=root></div><script src=/app.js></script>"})
    done = fyke("scrape", f"{www.url}/stub", f"{www.url}/app", status=3)
    (record,) = done.records
    assert "closed for the winter" in record["text"]
    assert done.err.count("a browser might find more") == 1
    assert "/app: FYKE_CHROMIUM names" in done.err


def test_a_short_pages_job_is_saved_without_render(site, tmp_path):
    program("chromium")
    (record,) = api.scrape(f"{site({'/stub': SHORT}).url}/stub", save=tmp_path / "stub.yaml")
    assert record["title"] == "Stub"
    assert not load_job(tmp_path / "stub.yaml").job.request.render


def test_a_server_scrapes_no_private_address_unless_it_is_allowed(www, tmp_path):
    with served(folder=tmp_path) as server, api.connect(server.address) as client:
        answer = client.coordinator.scrape(v1.ScrapeRequest(url=f"{www.url}/lamp"))
    assert answer.problem.reason == v1.REASON_ADDRESS_REFUSED and not www.hits


def test_over_grpc(www, tmp_path):
    www.routes["/lamp"] = page("", jsonld(offer(5)))
    with (
        served("--allow-net", "127.0.0.1", folder=tmp_path) as server,
        api.connect(server.address) as client,
    ):
        asked = v1.ScrapeRequest(url=f"{www.url}/shelf/1", pages=5, explain=True, write_job=True)
        answer = client.coordinator.scrape(asked)
        assert (answer.kind, [each.records for each in answer.pages]) == ("list", [8, 8, 8])
        assert answer.records.count(b"\n") == 24 and "li.card" in answer.yaml
        assert answer.pages[0].traces[0].field == "(kind)"
        missing = client.coordinator.scrape(v1.ScrapeRequest(url=f"{www.url}/nothing"))
        assert missing.problem.reason == v1.REASON_NOT_FOUND
        with pytest.raises(api.FykeError, match="kind"):
            client.coordinator.scrape(v1.ScrapeRequest(url=www.url, kind="shop"))
        assert client.scrape(f"{www.url}/lamp")[0]["price"]["amount"] == 5
