"""The ordinary mess of the web, through `fyke run` and `fyke fetch`. Most of it is one crawl."""

import codecs
import gzip
import itertools
import json
import subprocess
import time
from types import SimpleNamespace

import pytest

from tests.fetcher.support import raw
from tests.fetcher.test_codings import PACKERS
from tests.support.programs import FYKE
from tests.support.site import Reply, Site, redirect

CHINESE = (
    "这是一个关于网络爬虫的中文页面，它没有声明自己的字符编码，但是我们仍然应该能够正确地阅读它。"
)
RUSSIAN = "Привет, мир"
OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
JOB = """
start:
  - "{base}/"
  - sitemap: "{base}/once.xml.gz"
  - sitemap: "{base}/twice.xml.gz"
limits: {rate: 0, per_host: 16}
request: {timeout: 3s, max_body: 1000000}
retry: {attempts: 2}
scope: {deny: ["*/denied"]}
rules:
  - follow: css a:[href]
  - fields:
      title: css h1:text
      image: css img:[src]
      items: {steps: "css ul > li:text", many: true}
      cell: css table > tbody > tr > td:text
"""


def page(title, encoding="utf-8", **headers):
    names = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(f"<h1>{title}</h1>".encode(encoding), headers=names)


def cut_the_first_time():
    tries = itertools.count()
    cut = raw(OK + b"Content-Length: 99\r\n\r\n<h1>half")
    return lambda hit: page("whole") if next(tries) else cut(hit)


def endless(head, piece, pause=0.0):
    def route(hit):
        hit.socket.sendall(OK + head + b"\r\n")
        for _ in range(1000):
            hit.socket.sendall(piece)
            time.sleep(pause)

    return route


def sitemap(path, times):
    def route(hit):
        body = f"<urlset><url><loc>http://{hit.headers['Host']}{path}</loc></url></urlset>".encode()
        for _ in range(times):
            body = gzip.compress(body)
        headers = {"Content-Encoding": "gzip", "Content-Type": "application/x-gzip"}
        return Reply(body, headers=headers)

    return route


def linked_routes(elsewhere):
    cp1251 = "text/html; charset=windows-1251"
    meta = f"<meta charset=koi8-r><h1>{RUSSIAN}</h1>"
    routes = {
        "/bom": page(RUSSIAN, "utf-8-sig", Content_Type=cp1251),
        "/header": Reply(meta.encode("cp1251"), headers={"Content-Type": cp1251}),
        "/meta": Reply(meta.encode("koi8-r"), headers={"Content-Type": "text/html"}),
        "/gbk": page(CHINESE, "gbk", Content_Type="text/html"),
        "/A_&_B": redirect("/A_%26_B"),
        "/signed?sig=a%2Fb%2f": page("signed"),
        "/lower%c3%a9": page("lower"),
        "/go/7": redirect("/docs/v2/"),
        "/based": '<base href="/docs/v3/"><a href="intro.html"></a>',
        "/links": '<a href="/one"></a><a href="http://[broken"></a><a href="\n /two\r\n"></a>',
        "/old/refresh": '<meta content="0; url=next.html" http-equiv="refresh">',
        "/issue%2376": page("76"),
        "/issue%2377": page("77"),
        "/long-header": page("long", X_Long="a" * 12_288),
        "/claims-gzip": Reply("plain", 302, {"Location": "/after", "Content-Encoding": "gzip"}),
        "/bomb": Reply(gzip.compress(bytes(9_000_000)), headers={"Content-Encoding": "gzip"}),
        "/cut-once": cut_the_first_time(),
        "/cut-always": raw(OK + b"Content-Length: 99\r\n\r\n<h1>half"),
        "/spans": "<span>" * 300 + "<img src=deep.png>",
        "/soup": "<ul><li>A<div></li><li>B</li></ul><table><tr><td>cell</table>",
        "/to-elsewhere": redirect(elsewhere),
        "/to-denied": redirect("/denied"),
        "/video": endless(b"Content-Type: video/mp4\r\nContent-Length: 2147483648\r\n", b"\0", 1),
        "/huge": endless(b"Content-Length: 2147483648\r\n", b"<p>", 1),
        "/flood": endless(b"", b"<p>" * 20_000),
        "/trickle": endless(b"", b"<p>", 0.1),
    }
    for number, (name, pack) in enumerate(PACKERS):
        routes[f"/coded/{number}"] = Reply(pack(b"<h1>ok</h1>"), headers={"Content-Encoding": name})
    return routes


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    elsewhere = Site(default="elsewhere", host="127.0.0.2")
    routes = linked_routes(elsewhere.url)
    routes["/"] = "".join(f'<a href="{path}"></a>' for path in routes)
    routes["/docs/v2/"] = '<a href="intro.html"></a>'
    routes["/once.xml.gz"], routes["/twice.xml.gz"] = sitemap("/map/1", 1), sitemap("/map/2", 2)
    reached = "/A_%26_B /docs/v2/intro.html /docs/v3/intro.html /one /two /old/next.html /after"
    routes |= {path: page("reached") for path in (*reached.split(), "/map/1", "/map/2")}
    server = Site(routes)
    (folder / "messy.yaml").write_text(f"params: {{base: '{server.url}'}}{JOB}")

    def fyke(*arguments):
        return subprocess.run([FYKE, *arguments], cwd=folder, capture_output=True, text=True)

    done = fyke("run", "messy.yaml")
    assert done.returncode == 3, done.stderr
    records = {
        record["_url"].removeprefix(server.url): record
        for record in map(json.loads, done.stdout.splitlines())
    }
    yield SimpleNamespace(
        records=records,
        titles={path: record["title"] for path, record in records.items()},
        counts=server.counts,
        elsewhere=elsewhere,
        summary=done.stderr,
        why=lambda path: fyke("why", server.url + path).stdout,
    )
    server.close()
    elsewhere.close()


def test_the_mark_then_the_header_then_the_meta_tag_then_detection(crawl):
    assert [crawl.titles[path] for path in ("/bom", "/header", "/meta")] == [RUSSIAN] * 3
    assert crawl.titles["/gbk"] == CHINESE


def test_a_given_charset_outranks_all_but_the_mark(fyke, site):
    server = site({"/": RUSSIAN.encode("koi8-r"), "/bom": codecs.BOM_UTF8 + RUSSIAN.encode()})
    for path in ("/", "/bom"):
        assert fyke("fetch", server.url + path, "--charset", "koi8-r", status=0).out == RUSSIAN


def test_escapes_are_sent_as_received(crawl):
    paths = ("/A_%26_B", "/signed?sig=a%2Fb%2f", "/lower%c3%a9", "/issue%2376", "/issue%2377")
    assert [crawl.titles[path] for path in paths] == ["reached", "signed", "lower", "76", "77"]
    assert [crawl.counts[path] for path in paths] == [1] * 5


def test_links_count_from_the_final_url_or_the_base(crawl):
    assert crawl.titles["/docs/v2/intro.html"] == crawl.titles["/docs/v3/intro.html"] == "reached"
    assert not {"/go/intro.html", "/intro.html"} & crawl.counts.keys()


def test_a_broken_link_costs_only_itself(crawl):
    assert crawl.titles["/one"] == crawl.titles["/two"] == "reached"
    assert "invalid links: 1" in crawl.summary


def test_a_meta_refresh_is_a_redirect(crawl):
    assert crawl.titles["/old/next.html"] == "reached"
    assert "/old/refresh" not in crawl.titles


def test_a_12_kb_header(crawl):
    assert crawl.titles["/long-header"] == "long"


def test_a_redirect_that_lies_about_gzip_is_followed(crawl):
    assert crawl.titles["/after"] == "reached"


def test_every_coding_is_decoded_within_the_limit(crawl):
    assert [crawl.titles[f"/coded/{number}"] for number in range(5)] == ["ok"] * 5
    assert "limit of 1,000,000 bytes" in crawl.why("/bomb")


def test_a_cut_body_is_retried_and_never_used(crawl):
    assert crawl.titles["/cut-once"] == "whole"
    assert crawl.counts["/cut-once"] == crawl.counts["/cut-always"] == 2
    assert "/cut-always" not in crawl.titles


def test_tag_soup_is_read_as_a_browser_reads_it(crawl):
    assert crawl.records["/spans"]["image"] == "deep.png"
    assert (crawl.records["/soup"]["items"], crawl.records["/soup"]["cell"]) == (["A", "B"], "cell")


def test_a_redirect_out_of_scope_is_explained_and_not_followed(crawl):
    assert not crawl.elsewhere.hits
    assert "/denied" not in crawl.counts
    assert "denied" in crawl.why("/denied").replace("/denied", "")


def test_a_sitemap_compressed_once_or_twice(crawl):
    assert crawl.titles["/map/1"] == crawl.titles["/map/2"] == "reached"


@pytest.mark.parametrize(
    ("path", "named"),
    [("/video", "video/mp4"), ("/huge", "limit"), ("/flood", "limit"), ("/trickle", "timeout")],
)
def test_an_endless_body_is_dropped_with_its_reason(crawl, path, named):
    assert path not in crawl.titles
    assert named in crawl.why(path)


def test_one_server_sees_each_source_ip_with_its_own_cookies(fyke, site, tmp_path):
    def chained(hit):
        number = int(hit.path[1:])
        link = f"<a href=/{number + 1}></a>" if number < 5 else ""
        return Reply(f"<h1>x</h1>{link}", headers={"Set-Cookie": f"ip={hit.client}"})

    server = site(default=chained)
    (tmp_path / "job.yaml").write_text(
        f"start: {server.url}/0\nlimits: {{rate: 0}}\nrequest: {{egress: [127.0.0.2, 127.0.0.3]}}\n"
        "rules: [{follow: 'css a:[href]', fields: {title: 'css h1:text'}}]"
    )
    fyke("run", "job.yaml", status=0)
    hits = [hit for hit in server.hits if hit.path != "/robots.txt"]
    assert {hit.client for hit in hits[:2]} == {"127.0.0.2", "127.0.0.3"}
    assert [hit.client for hit in hits] == [hit.client for hit in hits[:2]] * 3
    cookies = [hit.headers["Cookie"] for hit in hits]
    assert cookies == [None, None, *(f"ip={hit.client}" for hit in hits[2:])]


def test_expiring_a_parent_domains_cookie_spares_the_subdomains(fyke, site):
    expired = "t=; Domain=site.localhost; Expires=Thu, 01 Jan 1970 00:00:00 GMT"
    first = [("Set-Cookie", "t=1; Domain=app.site.localhost"), ("Location", "/2")]
    first.append(("Set-Cookie", "t=0; Domain=site.localhost"))
    server = site(
        {
            "/": Reply(status=302, headers=first),
            "/2": lambda hit: Reply(hit.headers["Cookie"], headers={"Set-Cookie": expired}),
            "/3": lambda hit: hit.headers["Cookie"],
        }
    )
    base = f"http://app.site.localhost:{server.port}"
    assert fyke("fetch", base, "--session", "me", status=0).out == "t=1; t=0"
    assert fyke("fetch", base + "/3", "--session", "me", status=0).out == "t=1"


def test_another_origin_gets_no_credentials_and_no_cookies(fyke, site):
    other = site(default="ok", host="127.0.0.2")
    server = site({"/": redirect(other.url, **{"Set-Cookie": "a=1"})})
    headers = ["-H", "Authorization: Bearer 1", "-H", "Cookie: b=2"]
    assert fyke("fetch", server.url, *headers, "--allow-net", "127.0.0.2", status=0).out == "ok"
    seen = [
        (hit.headers["Authorization"], hit.headers["Cookie"]) for hit in server.hits + other.hits
    ]
    assert seen == [("Bearer 1", "b=2"), (None, None)]
