"""One Chromium serves the whole module."""

import contextlib
import json
import os
import select
import signal
import socket
from pathlib import Path

import pytest
import pytest_asyncio

from fyke import v1
from fyke.runtime.settings import Settings
from tests.fetcher.support import Crawling, fetching, raw, reason, rules
from tests.support.programs import program
from tests.support.site import Reply, redirect

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCRIPT = {"Content-Type": "text/javascript"}


def running(script):
    """A page that puts the value of an async function's body into an h1."""
    return (
        "<!doctype html><body><script>(async () => {" + script + "})().catch(String).then(text => {"
        "document.body.appendChild(document.createElement('h1')).textContent = text})</script>"
    )


def heading(result):
    assert not result.problem.reason, result.problem
    return result.page.body.decode().partition("<h1>")[2].partition("</h1>")[0]


def children(process):
    found = set()
    for file in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int((file / "stat").read_text().rpartition(")")[2].split()[1]) == process:
                found.add(int(file.name))
    return found


@pytest.fixture(scope="module")
def whole_browser():
    """The other tests get the headless shell where it is installed, so these cover the browser."""
    pytest.importorskip("playwright")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FYKE_CHROMIUM", program("chromium"))
        yield


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def render(whole_browser):
    async with fetching(Settings(allow_net=("127.0.0.0/30",)), ["fetcher", "extractor"]) as fetch:

        async def render(url, **keywords):
            return await fetch(url, **{"render": True, "wait_for": "h1", **keywords})

        render.peers, render.earlier_children = fetch.peers, children(os.getpid())
        yield render


async def test_records_that_exist_only_after_a_script_runs(render, site):
    script = (
        "fetch('/api').then(r => r.text()).then(t => document.body.innerHTML = `<h1>${t}</h1>`)"
    )
    server = site(
        {"/app.js": Reply(script, headers=SCRIPT), "/api": redirect("/data"), "/data": "Café"},
        default="<body><img src=/logo.png><script src=/app.js></script>",
    )
    job = rules(request=v1.RequestOptions(render=True, charset="windows-1252"))
    async with Crawling(render.peers.fetcher, job) as crawl:
        for path in ("/1", "/2"):
            [record] = (await crawl.one(server.url + path)).extractions[0].records
            assert json.loads(record.json)["title"] == "Café"
    assert server.counts == {"/1": 1, "/2": 1, "/app.js": 1, "/api": 2, "/data": 2}


async def test_an_image_that_is_not_fetched_does_not_look_broken(render, site):
    script = """const image = new Image(); image.crossOrigin = ''; image.src = '/real.jpg';
        await image.decode(); return image.naturalWidth > 1"""
    page = running(script) + "<img src=/real.jpg onerror=\"src = '/' + 'missing.png'\">"
    server = site({"/": page})
    result = await render(server.url)
    assert heading(result) == "true"
    assert b"/missing.png" not in result.page.body
    assert server.counts == {"/": 1}


async def test_wait_for_sees_a_late_element_in_a_shadow_tree(render, site):
    script = """await new Promise(done => setTimeout(done, 100));
        document.body.appendChild(document.createElement('p')).attachShadow({mode: 'open'})
            .innerHTML = '<b></b>'; return 'ok'"""
    assert heading(await render(site({"/": running(script)}).url, wait_for="b")) == "ok"


async def test_scripts_share_the_sessions_cookies(render, site):
    page = running(
        "document.cookie = 'script=1'; document.cookie = 'old=; max-age=0';"
        "await fetch('/api', {method: 'POST', body: 'hi'}); return document.cookie"
    )
    first = [("Set-Cookie", each) for each in ("hidden=1; HttpOnly", "old=1", "shown=1")]
    server = site(
        {"/": Reply(page, headers=first), "/api": Reply(headers={"Set-Cookie": "api=1"})},
        default="ok",
    )
    assert heading(await render(server.url, session="me")) == "shown=1; script=1; api=1"
    await render(server.url + "/later", session="me", render=False)
    _, api, later = server.hits
    assert (api.body, api.headers["Cookie"]) == (b"hi", "hidden=1; shown=1; script=1")
    assert later.headers["Cookie"] == "hidden=1; shown=1; script=1; api=1"


async def test_a_page_does_not_see_what_the_last_one_stored(render, site):
    script = """const found = [localStorage.a, sessionStorage.a, window.name].join('');
        localStorage.a = sessionStorage.a = window.name = 'left'; return `found ${found}`"""
    server = site(default=running(script))
    for _ in range(3):
        assert heading(await render(server.url, session="me")) == "found "


async def test_every_request_takes_the_same_way_out(render, site, proxy):
    server = site({"/": running("return (await fetch('/api')).text()"), "/api": "ok"})
    assert heading(await render(server.url, proxies=[proxy("socks5")], user_agents=["me"])) == "ok"
    assert heading(await render(server.url, egress=["127.0.0.3"], user_agents=["me"])) == "ok"
    assert [hit.client for hit in server.hits] == ["127.0.0.9"] * 2 + ["127.0.0.3"] * 2
    assert {hit.headers["User-Agent"] for hit in server.hits} == {"me"}


async def test_nothing_gets_past_the_guard(render, site):
    with (
        socket.create_server(("127.0.0.9", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.9", 0))
        at, udp_at = ("{}:{}".format(*each.getsockname()) for each in (tcp, udp))
        page = (
            f"<link rel=preconnect href=http://{at}><iframe src=http://{at}/></iframe>"
            + running(
                f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{udp_at}'}},
                {{urls: 'turn:{at}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('x'); await peer.setLocalDescription();
            new Worker(URL.createObjectURL(new Blob(["fetch('http://{at}/')"])));
            navigator.sendBeacon('http://{at}/'); open('http://{at}/');
            await new Promise(done => new WebSocket('ws://{at}/').onerror = done);
            const tries = await Promise.allSettled([fetch('http://{at}/'), fetch('/hop')]);
            await new Promise(done => setTimeout(done, 300));
            return tries.map(each => each.status).join()"""
            )
        )
        server = site({"/": page, "/hop": redirect(f"http://{at}/")})
        assert heading(await render(server.url)) == "rejected,rejected"
        assert select.select([tcp, udp], [], [], 0)[0] == []


async def test_a_page_cannot_read_another_origin_or_use_its_credentials(render, site):
    private = site(default="private", host="127.0.0.2")
    script = f"""const tries = await Promise.allSettled([fetch('{private.url}'), fetch('/hop')]);
        return tries.map(each => each.status).join()"""
    stranger = site({"/": running(script), "/hop": redirect(private.url)})
    result = await render(stranger.url, access=v1.Access(origins=[private.url]), username="me")
    assert heading(result) == "rejected,rejected"
    assert [hit.headers["Authorization"] for hit in private.hits] == [None, None]


async def test_a_scripts_navigation_is_a_redirect(render, site):
    server = site(
        {
            "/": "<script>document.cookie = 'checked=1'; location = '/real'</script>",
            "/real": lambda hit: running(f"return '{hit.headers['Cookie']}'"),
        }
    )
    result = await render(server.url)
    assert (heading(result), result.page.url) == ("checked=1", server.url + "/real")
    assert server.counts == {"/": 1, "/real": 1}


async def test_what_is_not_a_page_is_given_as_it_came(render, site):
    data = Reply('{"a": 1}', headers={"Content-Type": "application/json"})
    server = site({"/data": data})
    assert (await render(server.url + "/data")).page.body == b'{"a": 1}'
    assert (await render(server.url + "/none")).page.status == 404


async def test_a_page_that_is_computing_is_not_taken_for_quiet(render, site):
    script = """await new Promise(done => setTimeout(done, 100));
        for (const end = Date.now() + 700; Date.now() < end;);
        return (await fetch('/api')).text()"""
    server = site({"/": running(script), "/api": Reply("late", delay=0.2)})
    assert heading(await render(server.url, wait_for="")) == "late"


async def test_a_page_without_its_own_data_is_not_whole(render, site):
    server = site({"/": running("await fetch('/api')"), "/api": raw()})
    result = await render(server.url, wait_for="")
    assert (reason(result), result.page.body) == ("CONNECTION", b"")
    assert "/api" in result.problem.detail


@pytest.mark.parametrize(
    ("page", "options", "expected", "named"),
    [
        ("<p>", {"timeout": 1}, "TIMEOUT", "timeout of 1 s"),
        ("<script>for (;;);</script>", {"timeout": 1}, "TIMEOUT", "timeout of 1 s"),
        ("<p>", {"wait_for": "p[["}, "RENDER", "wait_for"),
        ("<p>", {"method": "HEAD"}, "RENDER", "HEAD"),
        ("<p>", {"etag": "1"}, "RENDER", "etag"),
        (
            "<form method=post></form><script>document.forms[0].submit()</script>",
            {},
            "RENDER",
            "POST",
        ),
        (running("return 'x'.repeat(9999)"), {"max_body_bytes": 5000}, "TOO_LARGE", "5,000"),
    ],
    ids=range(7),
)
async def test_refusals_name_their_cause(render, site, page, options, expected, named):
    result = await render(site({"/": page}).url, **options)
    assert reason(result) == expected, result
    assert named in result.problem.detail


async def test_a_page_that_takes_too_much_memory_is_ended(render, site, monkeypatch):
    monkeypatch.setattr("fyke_fetcher.transports.browser.chromium.PAGE_MEMORY_BYTES", 200 << 20)
    greedy = "<script>kept = new Uint8Array(250e6).fill(1)</script>"
    server = site({"/": greedy, "/modest": running("return 'ok'")})
    assert "memory" in (await render(server.url)).problem.detail
    assert heading(await render(server.url + "/modest")) == "ok"


@pytest.mark.parametrize("part", ["browser", "driver"])
async def test_a_page_is_not_charged_with_chromiums_death(render, site, part):
    def kill(hit):
        [driver] = children(os.getpid()) - render.earlier_children
        for process in [driver] if part == "driver" else children(driver):
            os.kill(process, signal.SIGKILL)
        return ""

    server = site({"/": "<script>fetch('/api')</script>", "/api": kill}, default="<h1>ok</h1>")
    assert reason(await render(server.url)) == "POISON"
    assert heading(await render(server.url + "/next")) == "ok"


async def test_a_missing_chromium_is_named(site, monkeypatch):
    pytest.importorskip("playwright")
    monkeypatch.setenv("FYKE_CHROMIUM", "/no/such/chromium")
    async with fetching() as fetch:
        result = await fetch(site(default="<p>").url, render=True)
    assert reason(result) == "RENDER"
    assert "FYKE_CHROMIUM" in result.problem.detail
