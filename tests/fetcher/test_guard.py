import socket

import pytest

from fyke import v1
from fyke.runtime.settings import Settings
from fyke.web import guard
from tests.fetcher.support import fetching, reason
from tests.support.site import redirect

REFUSED = {
    "loopback": "127.0.0.1 127.200.0.9 ::1 [::1] ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
    "link-local": "169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254",
    "private": "10.0.0.1 172.16.0.1 192.168.1.1 100.100.100.200 fd00:ec2::254 fec0::1 0.1.2.3"
    " 168.63.129.16 192.0.0.192 198.18.0.1 64:ff9b::a00:1",
    "reserved": "0.0.0.0 :: 224.0.0.1 255.255.255.255 ff02::1 ::127.0.0.1",
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refuses_what_is_not_public(kind):
    for address in REFUSED[kind].split():
        assert f"is a {kind} address" in guard.refusal(address), address


def test_lets_public_addresses_through():
    for address in ("8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"):
        assert guard.refusal(address) is None


def test_allow_net_opens_only_what_it_names():
    allowed = ("10.1.0.0/16", "fd00::/8")
    assert [
        guard.refusal(each, allowed) for each in ("10.1.2.3", "::ffff:10.1.0.1", "fd00::1")
    ] == [None] * 3
    assert "--allow-net 10.2.0.1/32" in guard.refusal("10.2.0.1", allowed)


async def test_a_served_fetcher_refuses_loopback_however_it_is_spelt(site):
    server = site({"/": "hello"})
    async with fetching(Settings()) as fetch:
        for host in ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"):
            access = v1.Access(written_hosts=[host, "127.0.0.1"])
            result = await fetch(f"http://{host}:{server.port}/", access=access)
            assert reason(result) == "ADDRESS_REFUSED", host
    assert not server.hits


async def test_every_hop_is_guarded(site):
    inner = site({"/": "inside"}, host="127.0.0.2")
    outer = site({"/": redirect(inner.url), "/file": redirect("file:///no/such/file")})
    async with fetching(Settings(allow_net=("127.0.0.1/32",))) as fetch:
        result = await fetch(outer.url)
        assert (reason(result), len(result.redirects)) == ("ADDRESS_REFUSED", 1)
        assert reason(await fetch(outer.url + "/file")) == "INVALID_REQUEST"
    assert not inner.hits


async def test_a_kept_connection_does_not_carry_one_jobs_trust_to_another(site):
    server = site({"/": "hello"})
    async with fetching(Settings(trusted=True)) as fetch:
        written = await fetch(server.url, access=v1.Access(written_hosts=["127.0.0.1"]))
        assert written.page.body == b"hello"
        assert reason(await fetch(server.url)) == "ADDRESS_REFUSED"
    assert len(server.hits) == 1


async def test_a_name_behind_a_proxy_is_judged_by_what_it_resolves_to(site, monkeypatch):
    stand_in, lookups = site(default="proxied"), []

    def resolve(host, *_, **__):
        lookups.append(host)
        if host == "unknown.test":
            raise socket.gaierror
        return [(0, 0, 0, "", ("127.0.0.2", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    async with fetching(Settings(trusted=True)) as fetch:
        for _ in range(2):
            refused = await fetch("http://inner.test/", proxies=[stand_in.url])
            assert reason(refused) == "ADDRESS_REFUSED"
        assert (await fetch("http://unknown.test/", proxies=[stand_in.url])).page.body == b"proxied"
    assert lookups == ["inner.test", "unknown.test"]


async def test_the_proxy_and_its_target_are_both_guarded(site, proxy):
    server, through = site({"/": "hello"}, host="127.0.0.2"), [proxy("http")]
    async with fetching(Settings(allow_net=("127.0.0.2/32",))) as fetch:
        result = await fetch(server.url, proxies=through)
        assert reason(result) == "ADDRESS_REFUSED"
        assert "the proxy at 127.0.0.1" in result.problem.detail
    async with fetching(Settings(trusted=True)) as fetch:
        for url in (server.url, f"http://localhost:{server.port}/"):
            assert reason(await fetch(url, proxies=through)) == "ADDRESS_REFUSED"
    assert not server.hits
