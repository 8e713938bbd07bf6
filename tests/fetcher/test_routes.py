"""Source IPs, proxies and cookies: which way a request leaves, and as whom."""

from dataclasses import replace

import pytest

from fyke import v1
from fyke_fetcher.http.proxies import ProxyPool, parse_proxy
from tests.fetcher.support import LOOPBACK, Crawling, fetching, reason
from tests.support.programs import free_port
from tests.support.site import Reply, redirect


def remembering(hit):
    """Sets a cookie that names the client, and shows the cookies that came."""
    return Reply(hit.headers["Cookie"] or "", headers={"Set-Cookie": f"ip={hit.client}"})


async def test_source_ips_take_turns_and_share_no_connection(fetch, site):
    server = site(default="ok")
    results = [await fetch(server.url, egress=["127.0.0.2", "127.0.0.3"]) for _ in range(4)]
    await fetch(server.url)
    turns = ["127.0.0.2", "127.0.0.3"] * 2
    assert [each.egress for each in results] == turns
    assert [hit.client for hit in server.hits] == [*turns, "127.0.0.1"]


async def test_a_proxy_that_closes_after_each_reply_fails_no_request(fetch, site, proxy):
    server, through = site(default="ok"), proxy("http")
    bodies = [(await fetch(server.url, proxies=[through])).page.body for _ in range(100)]
    assert bodies == [b"ok"] * 100


async def test_a_named_session_stays_on_one_source_ip(fetch, site):
    server = site(default="ok")
    for _ in range(4):
        await fetch(server.url, egress=["127.0.0.2", "127.0.0.3"], session="me")
    assert len({hit.client for hit in server.hits}) == 1


async def test_each_source_ip_has_its_own_cookies(fetcher, site):
    server, turns = site(default=remembering), ["127.0.0.2", "127.0.0.3"]
    async with Crawling(fetcher) as crawl:
        for ip in turns * 2:
            outcome = await crawl.one(server.url, egress=ip, jar=f"job@{ip}")
            assert [each.value for each in outcome.cookies] == [ip.encode()]
    seen = [(hit.client, hit.headers["Cookie"]) for hit in server.hits]
    assert seen == [(ip, None) for ip in turns] + [(ip, f"ip={ip}") for ip in turns]


async def test_a_request_never_leaves_by_another_ip(site):
    server = site(default="ok")
    async with fetching(replace(LOOPBACK, egress="127.0.0.2")) as fetch:
        assert reason(await fetch(server.url, egress=["127.0.0.3"])) == "EGRESS"
        await fetch(server.url)
        await fetch(server.url, egress=["127.0.0.3", "127.0.0.2"])
    async with fetching() as fetch:
        for absent in ("192.0.2.1", "eth0", "::1"):
            assert reason(await fetch(server.url, egress=[absent])) == "EGRESS", absent
    assert [hit.client for hit in server.hits] == ["127.0.0.2"] * 2


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_through_a_proxy(fetch, site, proxy, trusted, scheme):
    through = proxy(scheme)
    for server in (site(default="ok"), site(default="ok", tls=trusted)):
        await fetch(server.url)
        result = await fetch(server.url, proxies=[through])
        assert (result.page.body, result.proxy) == (b"ok", through.replace("me:s3cret-word@", ""))
        assert reason(await fetch(server.url, proxies=[result.proxy])) == "PROXY"
        refused = await fetch(server.url, proxies=[through.replace("s3cret", "wr0ng")])
        # tinyproxy answers a wrong password with 401, as a site would.
        assert reason(refused) == "PROXY" or refused.page.status == 401
        assert "wr0ng" not in str(refused)
        await fetch(server.url)
        assert [hit.client for hit in server.hits] == ["127.0.0.1", "127.0.0.9", "127.0.0.1"]
        assert not any(hit.headers["Proxy-Authorization"] for hit in server.hits)


async def test_a_proxy_that_speaks_tls(fetch, site, trusted):
    stand_in = site(default=lambda hit: f"proxied {hit.path}", tls=trusted)
    result = await fetch("http://127.0.0.2:9/a%2fb", proxies=[stand_in.url])
    assert result.page.body == b"proxied http://127.0.0.2:9/a%2fb"


async def test_a_proxy_is_reached_from_the_source_ip(fetch, site):
    stand_in = site(default=lambda hit: hit.client)
    result = await fetch("http://127.0.0.2:9/", proxies=[stand_in.url], egress=["127.0.0.3"])
    assert result.page.body == b"127.0.0.3"


async def test_a_pool_takes_turns_and_rests_a_failing_proxy(fetch, site, proxy):
    server, broken = site(default="ok"), site(default=Reply(status=407))
    dead = f"socks5://127.0.0.1:{free_port()}"
    pool = [dead, broken.url, proxy("http", "127.0.0.8"), proxy("socks5", "127.0.0.9")]
    assert reason(await fetch(server.url, proxies=[f"127.0.0.1:{free_port()}"])) == "PROXY"
    assert not server.hits
    results = [await fetch(server.url, proxies=pool) for _ in range(12)]
    assert {hit.client for hit in server.hits} == {"127.0.0.8", "127.0.0.9"}
    assert len(broken.hits) == 1
    assert sorted(map(reason, results)) == ["PROXY"] + ["UNSPECIFIED"] * 11


def test_rests_double_and_end():
    good, bad = parse_proxy("good:1", {}), parse_proxy("bad:1", {})
    pool = ProxyPool()

    def chosen(now):
        return {pool.choose([good, bad], "", now) for _ in range(4)}

    pool.failed(bad, 0)
    pool.failed(bad, 1)
    assert (chosen(29), chosen(30)) == ({good}, {good, bad})
    pool.failed(bad, 30)
    assert (chosen(89), chosen(90)) == ({good}, {good, bad})
    pool.failed(good, 80)
    assert chosen(81) == {bad}
    pool.worked(good)
    assert chosen(81) == {good}


def test_a_proxy_that_keeps_missing_a_host_is_passed_over_for_that_host():
    good, bad = parse_proxy("good:1", {}), parse_proxy("bad:1", {})
    pool = ProxyPool()

    def chosen(now, host="site"):
        return {pool.choose([good, bad], "", now, host) for _ in range(4)}

    for status in (502, 200, 502):
        pool.answered(bad, "site", status, 0)
    assert chosen(1) == {good, bad}
    pool.answered(bad, "site", 0, 1)
    assert (chosen(2), chosen(2, "other"), chosen(31)) == ({good}, {good, bad}, {good, bad})
    for _ in range(2):
        pool.answered(good, "site", 503, 2)
    assert chosen(3) == {good, bad}


async def test_cookie_modes(fetch, site):
    server = site({"/": redirect("/show", **{"Set-Cookie": "a=1"}), "/show": remembering})
    assert (await fetch(server.url)).page.body == b"a=1"
    assert (await fetch(server.url + "/show")).page.body == b""
    assert (await fetch(server.url, headers={"Cookie": "b=2"})).page.body == b"b=2; a=1"
    assert (await fetch(server.url, cookie_mode=v1.COOKIE_MODE_NONE)).page.body == b""
    custom = await fetch(server.url, cookie_mode=v1.COOKIE_MODE_CUSTOM, custom_cookies="c=3")
    assert custom.page.body == b"c=3"


async def test_a_session_needs_no_cookie_service(fetch, site):
    server = site(default=remembering)
    bodies = [(await fetch(server.url, session=name)).page.body for name in "aab"]
    assert bodies == [b"", b"ip=127.0.0.1", b""]


async def test_a_cookie_set_through_one_fetcher_is_sent_by_another(site, tmp_path):
    server, settings = site(default=remembering), replace(LOOPBACK, state=tmp_path)
    async with fetching(settings, ["fetcher", "cookies"]) as first, fetching() as second:
        second.peers.local["cookies"] = first.peers.cookies
        version = (await first(server.url, session="me", egress=["127.0.0.2"])).jar_version
        assert version > 0
        async with Crawling(second.peers.fetcher) as crawl:
            task = {"jar": "me", "jar_version": version, "kind": v1.TASK_KIND_BODY}
            assert (await crawl.one(server.url, **task)).body == b"ip=127.0.0.2"
        await second(server.url, session="me", egress=["127.0.0.3"])
        assert (await first(server.url, session="me")).page.body == b"ip=127.0.0.3"


async def test_a_task_does_not_go_out_with_stale_cookies(fetcher, site):
    server = site(default="ok")
    async with Crawling(fetcher) as crawl:
        assert reason(await crawl.one(server.url, jar="me", jar_version=3)) == "RETURNED"
    assert not server.hits


async def test_a_pool_passes_over_a_proxy_that_cannot_reach_the_site(fetch, site):
    # Each site stands in for a proxy, and answers whatever it is asked for.
    lost, sound, server = site(default=Reply(status=502)), site(default="ok"), site()
    pool = [lost.url, sound.url]
    statuses = [(await fetch(server.url, proxies=pool)).page.status for _ in range(20)]
    assert statuses[0] == 502 and statuses[10:] == [200] * 10
