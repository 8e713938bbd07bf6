import asyncio
import base64
import gzip
import random
import time

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.web.request_options import merged
from tests.fetcher.support import eventually, fetching, raw, reason
from tests.support.programs import free_port
from tests.support.site import Reply, redirect

PNG = b"\x89PNG\r\n\x1a\n" + bytes(50)
NOISE = (b"\0", b"\n", b"\r", b":", b" ", b"\xff", b"9", b"\r\n\r\n")
OK = b"HTTP/1.1 200 OK\r\n"


async def test_one_handle_serves_every_method_with_nothing_left_over(fetch, site):
    server = site(default="ok")
    asked = [
        ("", b"a=1\0", "text/plain", "POST"),
        ("", b"", "", "GET"),
        ("head", b"", "", "HEAD"),
        ("PUT", b"x" * 2_000_000, "application/json", "PUT"),
        ("DELETE", b"", "", "DELETE"),
        ("GET", b"query", "", "GET"),
        ("", b"", "", "GET"),
        ("POST", b"", "", "POST"),
    ]
    for method, body, content_type, sent in asked:
        result = await fetch(server.url, method=method, body=body, content_type=content_type)
        hit = server.hits[-1]
        assert result.page.body == (b"" if sent == "HEAD" else b"ok")
        assert (hit.method, hit.body, hit.headers["Content-Type"]) == (
            sent,
            body,
            content_type or None,
        )
        assert hit.headers["Expect"] is None
    assert server.hits[-1].headers["Content-Length"] == "0"


async def test_headers_and_user_agents(fetch, site):
    server = site(default="ok")
    await fetch(server.url, headers={"X-Empty": "", "accept": "a/b", "Content-Length": "9"})
    await fetch(server.url, headers={"Content-Type": "a/b"})
    assert server.hits[1].headers["Content-Type"] == "a/b"
    headers = server.hits[0].headers
    assert headers["User-Agent"].startswith("Fyke/")
    assert (headers["X-Empty"], headers.get_all("Accept")) == ("", ["a/b"])
    hosts = [site(default="ok", host=f"127.0.0.{n}") for n in range(1, 9)]
    for each in hosts * 2:
        await fetch(each.url, user_agents=["a", "b", "c"])
    agents = [{hit.headers["User-Agent"] for hit in each.hits} for each in hosts]
    assert {len(each) for each in agents} == {1}
    assert len(set.union(*agents)) > 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"headers": {"X": "a\r\nInjected: 1"}},
        {"headers": {"Bad Name": "1"}},
        {"headers": {"Cookie": "a\nb"}},
        {"user_agents": ["a\nb"]},
        {"method": "GET / HTTP/1.1\r\n"},
        {"etag": "a\nb"},
        {"body": b"x", "content_type": "a\nb"},
        {"proxies": ["ftp://127.0.0.1"]},
        {"max_body_bytes": -1},
    ],
)
async def test_what_http_cannot_carry_is_not_sent(fetch, site, wrong):
    server = site()
    assert reason(await fetch(server.url, **wrong)) == "INVALID_REQUEST"
    assert not server.hits


async def test_a_content_type_header_refines_a_bodys_type_but_does_not_contradict_it(fetch, site):
    server, refined = site(default="ok"), "application/vnd.api+json"
    form = "application/x-www-form-urlencoded"
    for own in ("application/json", form):
        await fetch(server.url, body=b"1", content_type=own, headers={"Content-Type": refined})
    assert [hit.headers["Content-Type"] for hit in server.hits] == [refined, form]


async def test_malformed_calls(fetch):
    assert reason(await fetch("ftp://127.0.0.1/")) == "INVALID_REQUEST"
    with pytest.raises(BadInputError, match=r"request\.url"):
        await fetch("")
    with pytest.raises(BadInputError, match="max_redirects"):
        await fetch("http://127.0.0.1/", max_redirects=-1)


async def test_the_url_is_sent_as_a_browser_sends_it(fetch, site):
    server = site(default="ok")
    for path in ("/a%2fb%2F%7e?x=%2f&y=%zz+[1]{2}|", "/a//b?", "/%", "/a;b=c/~'()*!", "/%C3%a9"):
        await fetch(server.url + path + "#fragment")
        assert server.hits[-1].path == path
    await fetch(server.url + "/a/../é b")
    assert server.hits[-1].path == "/%C3%A9%20b"


async def test_the_environment_has_no_say(fetch, site, monkeypatch, tmp_path, proxy):
    server, other = site(default="ok"), site(default="proxied")
    (tmp_path / ".netrc").write_text("default login me password hidden\n")
    for name, value in {"http_proxy": other.url, "ALL_PROXY": other.url, "HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("no_proxy", "")
    assert (await fetch(server.url)).page.body == b"ok"
    assert server.hits[0].headers["Authorization"] is None
    monkeypatch.setenv("no_proxy", "*")
    await fetch(server.url, proxies=[proxy("http")])
    assert server.hits[1].client == "127.0.0.9"


async def test_credentials_in_a_url_stay_with_that_url(fetch, site):
    server = site(default="ok")
    await fetch(f"http://me:p%40ss@127.0.0.1:{server.port}/")
    await fetch(server.url)
    basic = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert [hit.headers["Authorization"] for hit in server.hits] == [basic, None]


@pytest.mark.parametrize(
    ("status", "kept"), [(301, False), (302, False), (303, False), (307, True), (308, True)]
)
async def test_a_redirect_keeps_a_post_only_where_a_browser_does(fetch, site, status, kept):
    server = site({"/": redirect("/to", status), "/to": "ok"})
    result = await fetch(server.url, body=b"a=1")
    assert list(result.redirects) == [v1.Hop(url=server.url + "/", status=status)]
    assert result.page.url == server.url + "/to"
    assert (server.hits[1].method, server.hits[1].body) == (
        ("POST", b"a=1") if kept else ("GET", b"")
    )


async def test_redirect_limits(fetch, site):
    server = site(
        {"/": redirect("/"), "/slow": Reply(status=302, headers={"Location": "/slow"}, delay=0.1)}
    )
    unfollowed = await fetch(server.url, max_redirects=0)
    assert (unfollowed.page.status, reason(unfollowed)) == (302, "UNSPECIFIED")
    assert reason(await fetch(server.url)) == "TOO_MANY_REDIRECTS"
    assert len(server.hits) == 1 + 21
    assert reason(await fetch(server.url + "/slow", timeout=0.3)) == "TIMEOUT"


async def test_a_location_that_is_not_utf8_is_escaped_byte_for_byte(fetch, site):
    moved = raw(b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9\r\nConnection: close\r\n\r\n")
    server = site({"/": moved, "/caf%E9": "ok"})
    assert (await fetch(server.url)).page.body == b"ok"


async def test_conditional_requests(fetch, site):
    def page(hit):
        same = hit.headers["If-None-Match"] == '"1"' and hit.headers["If-Modified-Since"] == "then"
        return Reply(status=304) if same else "new"

    server = site({"/": page})
    assert (await fetch(server.url, etag='"1"', last_modified="then")).page.status == 304
    assert (await fetch(server.url)).page.body == b"new"


@pytest.mark.parametrize(
    ("declared", "body", "media_type", "extension"),
    [
        ("text/html", PNG, "image/png", ".png"),
        ("application/octet-stream", b"%PDF-1.7", "application/pdf", ".pdf"),
        ("application/epub+zip", b"PK\x03\x04", "application/epub+zip", ".epub"),
        ("", b' {"a": 1}', "application/json", ".json"),
        ("", b"<!doctype html>", "text/html", ".html"),
        ("", b"\x00\x01", "application/octet-stream", ".bin"),
        ("Text/CSV; charset=x", b"ID3,name", "text/csv", ".csv"),
    ],
)
async def test_media_type_and_extension(fetch, site, declared, body, media_type, extension):
    result = await fetch(site({"/": Reply(body, headers={"Content-Type": declared})}).url)
    assert (result.page.media_type, result.extension) == (media_type, extension)


async def test_the_requests_charset_outranks_the_replys(fetch, site):
    server = site({"/": "Привет".encode("cp1251")})
    result = await fetch(server.url, as_text=True, charset="windows-1251")
    assert (result.text, result.page.body) == ("Привет", b"")


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b"", "CONNECTION"),
        (b"SSH-2.0-OpenSSH\r\n", "BROKEN_REPLY"),
        (OK + b"Content-Type: text/ht", "BROKEN_REPLY"),
        (OK + b"Content-Length: 10\r\n\r\nshort", "BROKEN_REPLY"),
        (OK + b"Content-Length: 10\r\n\r\n", "BROKEN_REPLY"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n", "BROKEN_REPLY"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"a" * 99)[:-3], "BROKEN_REPLY"),
        (OK + b"Content-Encoding: gzip\r\n\r\nplain", "BROKEN_REPLY"),
        (OK + b"X: " + b"a" * 110_000 + b"\r\n\r\n", "TOO_LARGE"),
        (OK + b"X: %s\r\n" % (b"a" * 50_000) * 7 + b"\r\n", "TOO_LARGE"),
        (OK + b"X: a\r\n" * 6000 + b"\r\n", "TOO_LARGE"),
        (OK + b"Content-Length: 99999999999\r\n\r\n", "TOO_LARGE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_reply_is_never_passed_off_as_whole(fetch, site, sent, expected):
    result = await fetch(site({"/": raw(sent)}).url)
    assert (reason(result), result.page.body) == (expected, b""), result.problem


@pytest.mark.parametrize(
    "head",
    [
        b"HTTP/1.1 103 Early Hints\r\nContent-Encoding: gzip\r\n\r\n" + OK + b"\r\n",
        b"HTTP/1.0 200\nContent-Type: text/html\n\n",
        OK + b"X: a\r\n" * 500 + b"\r\n",
        OK + b"X-Latin: caf\xe9\r\nX-Folded: a\r\n b\r\nN\xe9: 1\r\n\r\n",
        OK + b"Content-Encoding: UTF-8\r\n\r\n",
        OK + b"Content-Length: 5\r\nContent-Length: 5\r\n\r\n",
    ],
    ids=range(6),
)
async def test_an_odd_head_still_gives_its_page(fetch, site, head):
    result = await fetch(site({"/": raw(head + b"hello")}).url)
    assert (result.page.status, result.page.body) == (200, b"hello"), result.problem


async def test_no_damage_to_a_reply_costs_more_than_that_reply(fetch, site, capfd):
    whole = (
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /a?b\r\nSet-Cookie: a=1\r\n"
        b"Content-Type: text/html; charset=gbk\r\nContent-Encoding: gzip\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\nX: 1\r\n\r\n"
    )
    chance, server = random.Random(1), site()
    for _ in range(200):
        damaged = bytearray(whole.replace(b"302", chance.choice((b"302", b"200"))))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(damaged))
            damaged[at : at + chance.choice((0, 1, 9))] = chance.choice((b"", *NOISE))
        server.routes["/"] = raw(damaged)
        result = await fetch(server.url, max_redirects=0, as_text=True)
        assert result.problem.reason or result.page.status >= 200
    assert not capfd.readouterr().err


async def test_a_post_leaves_no_connection_open(fetch, site):
    def answer(hit):
        hit.socket.sendall(OK + b"Content-Length: 0\r\n\r\n")
        closed.append(hit.socket.recv(1))

    closed = []
    await fetch(site({"/": answer}).url, method="POST")
    await eventually(lambda: closed)


async def test_the_body_limit_counts_decoded_bytes(fetch, site):
    packed = {"Content-Encoding": "gzip"}
    server = site({f"/{n}": Reply(gzip.compress(bytes(n)), headers=packed) for n in (5000, 5001)})
    assert len((await fetch(server.url + "/5000", max_body_bytes=5000)).page.body) == 5000
    over = await fetch(server.url + "/5001", max_body_bytes=5000)
    assert (reason(over), over.page.status) == ("TOO_LARGE", 200)
    assert "5,000 bytes" in over.problem.detail


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_request_that_may_have_arrived_is_not_sent_again(fetch, site, method):
    server = site({"/": "ok", "/drop": raw()})
    await fetch(server.url)
    assert reason(await fetch(server.url + "/drop", method=method)) == "CONNECTION"
    assert server.counts["/drop"] == 1
    assert (await fetch(server.url)).page.body == b"ok"


async def test_connections_are_kept(fetch, site):
    server = site(default=lambda hit: str(hit.socket.getpeername()))
    assert len({(await fetch(server.url)).page.body for _ in range(5)}) == 1


async def test_a_dead_port(fetch):
    assert reason(await fetch(f"http://127.0.0.1:{free_port()}/")) == "CONNECTION"


async def test_a_busy_loop_is_not_the_sites_fault(fetch, site):
    server = site({"/": "ok"})
    fetching_now = asyncio.create_task(fetch(server.url, timeout=1))
    await asyncio.sleep(0)
    time.sleep(1.2)
    assert (await fetching_now).page.body == b"ok"


async def test_a_cancelled_call_lets_go_of_its_connection(fetch, site):
    closed = []
    server = site({"/": lambda hit: closed.append(hit.socket.recv(1))})
    call = asyncio.create_task(fetch(server.url))
    await eventually(lambda: server.hits)
    call.cancel()
    await eventually(lambda: closed)
    assert closed == [b""]


async def test_tls_is_verified(site, authority, monkeypatch):
    server = site({"/": "ok"}, tls=authority.context)
    misnamed = site({"/": "ok"}, tls=authority.context, host="127.0.0.2")
    async with fetching() as fetch:
        assert reason(await fetch(server.url)) == "TLS"
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.pem))
    async with fetching() as fetch:
        assert (await fetch(server.url)).page.body == b"ok"
        assert reason(await fetch(misnamed.url)) == "TLS"


def test_own_options_lie_over_the_jobs():
    job = v1.RequestOptions(
        headers={"A": "1", "B": "1"}, proxies=["p", "q"], render=True, session="s"
    )
    job.timeout.FromMilliseconds(1500)
    own = v1.RequestOptions(headers={"a": "2"}, proxies=["r"], render=False, timeout={"seconds": 3})
    own_over_job = v1.RequestOptions(
        headers={"a": "2", "B": "1"},
        proxies=["r"],
        render=False,
        session="s",
        timeout={"seconds": 3},
    )
    assert merged(job, own) == own_over_job
