import socket
import time

import pytest

from fyke.errors import BadInputError, ForbiddenError, UnavailableError
from fyke.runtime.peers import Instance
from fyke.runtime.rpc.addresses import Address
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke_console.access import SESSION_COOKIE, SESSION_SECONDS, AccessPolicy
from tests.support.programs import free_port

TOKEN = "correct-horse-battery"
BROWSER = {"Accept": "text/html"}


async def test_a_token_guards_every_screen_until_signing_in(make_console):
    console = await make_console("console", "cookies", token=TOKEN)
    for path in ("/", "/sessions", "/workbench/frame", "/jobs/a/download", "/missing"):
        assert (await console.get(path)).status == 401
    assert (await console.post("/sessions/clear?name=a")).status == 401
    assert "sign in" in (await console.ask("page", url="x"))["error"]
    assert (await console.get("/healthz", headers={"Host": "probe.test"})).status == 200

    form = await console.get("/sessions", headers=BROWSER)
    refused = await console.press(form, "Sign in", token="wröng")
    assert (refused.status, "not the token" in refused.text) == (401, True)
    admitted = await console.press(form, "Sign in", token=TOKEN)
    assert (admitted.status, admitted.url) == (200, "/sessions")
    [cookie] = console.session.cookie_jar
    assert cookie["httponly"] and TOKEN not in cookie.value

    await console.post("/sign-out")
    assert (await console.get("/sessions")).status == 401
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert (await console.get("/sessions", headers=bearer)).status == 200


async def test_a_session_holds_only_for_its_token_and_its_time(make_console, monkeypatch):
    console = await make_console("console", token=TOKEN)
    listen = Address("127.0.0.1", 1)
    good = AccessPolicy(TOKEN, listen, ()).new_session()
    other = AccessPolicy("another", listen, ()).new_session()
    with monkeypatch.context() as patch:
        then = time.time() - SESSION_SECONDS - 1
        patch.setattr(time, "time", lambda: then)
        expired = AccessPolicy(TOKEN, listen, ()).new_session()
    statuses = [
        (await console.get("/new", headers={"Cookie": f"{SESSION_COOKIE}={session}"})).status
        for session in (good, other, expired, f"9{good}", "", ".", "x.y")
    ]
    assert statuses == [200, 401, 401, 401, 401, 401, 401]


async def test_signing_in_never_leads_to_another_site(make_console):
    console = await make_console("console", token=TOKEN)
    for wanted in ("//other.test", "/\\other.test", "https://other.test", "/\t/other.test"):
        options = {"params": {"next": wanted}, "data": {"token": TOKEN}, "allow_redirects": False}
        assert (await console.send("POST", "/sign-in", **options)).headers["Location"] == "/"


async def test_foreign_host_names_are_refused(make_console):
    console = await make_console("console", console_hosts=("Fyke.example",))
    wanted = {
        "localhost:9000": 200,
        "[::1]:9000": 200,
        "fyke.example": 200,
        "rebound.test": 403,
        "127.0.0.1.rebound.test:80": 403,
        "192.0.2.1": 403,
        "": 403,
    }
    got = {name: (await console.get("/new", headers={"Host": name})).status for name in wanted}
    assert got == wanted


def test_beyond_loopback_it_needs_a_token_and_answers_to_its_addresses():
    from aiohttp.test_utils import make_mocked_request as request

    with pytest.raises(BadInputError, match="needs a token"):
        AccessPolicy("", Address("0.0.0.0", 7701), ())
    access = AccessPolicy(TOKEN, Address("0.0.0.0", 7701), ())
    access.check_host(request("GET", "/", {"Host": "192.0.2.1:7701"}))
    with pytest.raises(ForbiddenError, match="--console-host"):
        access.check_host(request("GET", "/", {"Host": "rebound.test:7701"}))


async def test_other_sites_may_link_to_a_screen_and_do_no_more(make_console):
    console = await make_console("console", "cookies")
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for method, headers, status in [
        ("POST", link, 403),
        ("POST", {"Sec-Fetch-Site": "same-site"}, 403),
        ("POST", {"Origin": "http://127.0.0.1:1"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("GET", {**link, "Sec-Fetch-Dest": "iframe"}, 403),
        ("GET", link, 200),
        ("POST", {"Origin": console.url}, 200),
        ("POST", {"Sec-Fetch-Site": "same-origin"}, 200),
    ]:
        path = "/sessions/clear?name=a" if method == "POST" else "/sessions"
        screen = await console.send(method, path, headers=headers)
        assert screen.status == status, headers
        assert "default-src 'none'" in screen.headers["Content-Security-Policy"]

    path = "/workbench?url=http://127.0.0.1:1/"
    foreign = await console.get(path, headers={**link, "Referer": "http://other.test/"})
    own = await console.get(path, headers={"Referer": f"{console.url}/jobs/a/why"})
    assert [len(each.texts("main[data-fetch]")) for each in (foreign, own)] == [0, 1]


async def test_a_service_that_is_down_is_named(make_console):
    console = await make_console("console")
    address = f"127.0.0.1:{free_port()}"
    console.peers.set_instances("coordinator", [Instance(address)])
    for path, words in {
        "/": f"coordinator at {address} is unavailable",
        "/registry": "unavailable",
        "/sessions": "No cookies service is running",
    }.items():
        screen = await console.get(path)
        assert (screen.status, words in screen.text) == (503, True), screen.text
    assert "no fetcher" in (await console.ask("page", url="http://127.0.0.1:1/"))["error"]
    cluster = await console.get("/cluster")
    assert "No coordinator answers" in cluster.text
    assert cluster.rows()[0][::2] == ["coordinator", address]


async def test_a_taken_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = Settings(console=f"127.0.0.1:{taken.getsockname()[1]}")
        with pytest.raises(UnavailableError, match="already in use"):
            async with host(["console"], settings):
                pass
