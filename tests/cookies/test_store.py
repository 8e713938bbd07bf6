import asyncio
import itertools
import random
import sqlite3

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke.web.jar import cache as caches
from fyke.web.jar.cache import JarCache
from fyke.web.jar.cookie import current_time
from fyke_cookies import store

URL = "http://www.a.test/"


async def put(peers, *lines, url=URL, session="s"):
    request = v1.SetCookiesRequest(session=session, url=url, set_cookie=lines)
    return (await peers.cookies.set_cookies(request)).version


async def header(peers, url=URL, session="s"):
    return (await peers.cookies.get_cookies(v1.GetCookiesRequest(session=session, url=url))).header


async def clear(peers, **which):
    return (await peers.cookies.clear_cookies(v1.ClearCookiesRequest(session="s", **which))).removed


async def commit(peers, changes=()):
    request = v1.ApplyChangesRequest(changes=[{"session": "s", "cookies": changes}])
    return (await peers.cookies.apply_changes(request)).versions["s"]


async def copy_at(cache, version):
    return (await cache.catch_up({"s": version}))["s"]


async def row_counts(settings):
    database = Database(settings.database_for("cookies"))
    tables = "cookies", "cookie_jars"
    counts = await database.read(lambda db: [db.value(f"SELECT count(*) FROM {t}") for t in tables])
    await database.close()
    return counts


async def test_sessions_are_separate_and_outlive_the_process(store_settings):
    async with host(["cookies"], store_settings) as peers:
        await put(peers, "b=1", "a=1; Domain=a.test", "gone=1", "long=" + "x" * 4000 + "; Path=/l")
        await put(peers, "b=2", "gone=; Max-Age=0")
        await put(peers, "b=3", session="other")
    async with host(["cookies"], store_settings) as peers:
        assert await header(peers) == b"b=2; a=1"
        assert await header(peers, "http://shop.a.test/") == b"a=1"
        assert await header(peers, session="other") == b"b=3"
        sessions = (await peers.cookies.list_sessions(v1.ListSessionsRequest())).sessions
        assert [(each.name, each.cookies) for each in sessions] == [("other", 1), ("s", 3)]
        request = v1.ListCookiesRequest(session="s", domain="WWW.a.test", hide_values=True)
        listed = (await peers.cookies.list_cookies(request)).cookies
        assert [(each.name, each.value) for each in listed] == [(b"b", b""), (b"long", b"")]


async def test_clearing_reaches_copies_and_leaves_nothing_behind(peers, store_settings):
    await put(peers, "a=1", "b=1")
    cache = JarCache(peers)
    assert (await copy_at(cache, await put(peers, "a=1", url="http://ba.test/"))).header(URL)
    assert await clear(peers, domain="a.test", name="a") == 1
    assert (await copy_at(cache, await commit(peers))).header(URL) == b"b=1"
    assert await clear(peers) == 2
    assert await row_counts(store_settings) == [0, 0]
    assert (await copy_at(cache, await commit(peers))).header(URL) == b""


async def test_a_copy_from_before_a_clear_starts_again(peers):
    cache = JarCache(peers)
    jar = await copy_at(cache, 0)
    await cache.write_through(jar, jar.receive(URL, [b"old=1"]))
    await clear(peers)
    assert (await copy_at(cache, await put(peers, "new=1"))).header(URL) == b"new=1"


async def test_a_sync_keeps_changes_that_are_not_yet_committed(peers):
    cache = JarCache(peers)
    jar = await copy_at(cache, 0)
    first = jar.receive(URL, [b"a=1", b"b=1"])
    second = jar.receive(URL, [b"a=2", b"b=; Max-Age=0"])
    assert (await copy_at(cache, await commit(peers, first))).header(URL) == b"a=2"
    version = await commit(peers, second)
    assert await commit(peers, second) == version
    await commit(peers, first)
    assert await header(peers) == b"a=2"
    assert (await copy_at(cache, await put(peers, "a=3"))).header(URL) == b"a=3"


async def test_a_value_that_is_set_again_costs_no_sync(peers):
    jar = await copy_at(JarCache(peers), 0)
    assert len({await commit(peers, jar.receive(URL, [b"a=1"])) for _ in range(3)}) == 1


async def test_a_slow_clock_does_not_lose_a_later_change(peers):
    slow = JarCache(peers, clock=lambda: current_time() - 60_000_000)
    jar = await copy_at(slow, await put(peers, "a=1"))
    await slow.write_through(jar, jar.receive(URL, [b"a=2"]))
    assert await header(peers) == b"a=2"


async def test_copies_agree_whatever_the_order_of_commits_and_syncs(peers, monkeypatch):
    monkeypatch.setattr(store, "SWEEP_AFTER", 3)
    generator, ticks = random.Random(7), itertools.count(current_time(), 1000)
    fetchers = [JarCache(peers, clock=ticks.__next__) for _ in range(3)]
    waiting, truth, version = [], {}, 0
    for step in range(1, 241):
        jar = await copy_at(generator.choice(fetchers), generator.choice([0, version]))
        name, value = f"c{step // 40}{generator.randrange(3)}", generator.choice(["1", "2", ""])
        waiting.append(
            jar.receive(URL, [f"{name}={value}{'' if value else ';Max-Age=0'}".encode()])
        )
        truth[name] = value
        generator.shuffle(waiting)
        while waiting and (step % 20 == 0 or generator.random() < 0.4):
            version = await commit(peers, waiting.pop())
        if step % 20 == 0:
            expected = {f"{name}={value}".encode() for name, value in truth.items() if value}
            headers = [(await copy_at(each, version)).header(URL) for each in fetchers]
            for each in [*headers, await header(peers)]:
                assert set(each.split(b"; ")) - {b""} == expected, step


async def test_several_services_share_one_database(store_settings):
    async with host(["cookies"], store_settings) as one, host(["cookies"], store_settings) as two:
        writes = (put(one if number % 2 else two, f"c{number}=1") for number in range(20))
        versions = await asyncio.gather(*writes)
        assert len(set(versions)) == 20
        assert (await copy_at(JarCache(one), max(versions))).header(URL).count(b"=") == 20


async def test_a_new_file_that_another_connection_is_setting_up_is_waited_for(tmp_path):
    settings = Settings(state=tmp_path)
    other = sqlite3.connect(settings.database_for("cookies"), isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    async with host(["cookies"], settings) as peers:
        asyncio.get_running_loop().call_later(0.2, other.close)
        await put(peers, "a=1")
        assert await header(peers) == b"a=1"


async def test_the_store_keeps_within_its_limits(peers, store_settings, monkeypatch):
    await put(peers, *(f"c{number}=1" for number in range(150)))
    await put(peers, *(f"c{number}=1" for number in range(150, 300)))
    assert await row_counts(store_settings) == [180, 1]
    monkeypatch.setattr(store, "SWEEP_AFTER", 1)
    monkeypatch.setattr(store, "MAX_PER_JAR", 2)
    await put(peers, "new=1", url="http://b.test/")
    assert (await header(peers), await header(peers, "http://b.test/")) == (b"c299=1", b"new=1")


async def test_malformed_calls_name_the_field(peers):
    with pytest.raises(BadInputError, match="session"):
        await header(peers, session="")
    with pytest.raises(BadInputError, match="url"):
        await put(peers, "a=1", url="a.test")
    with pytest.raises(BadInputError, match="control code"):
        await commit(peers, [{"name": b"a", "value": b"1\r\nX: y", "domain": "a.test"}])


async def test_a_job_without_cookies_makes_no_file(tmp_path):
    async with host(["cookies"], Settings(state=tmp_path)) as peers:
        assert (await commit(peers), await clear(peers), await header(peers)) == (0, 0, b"")
        assert (await copy_at(JarCache(peers), None)).header(URL) == b""
    assert not list(tmp_path.iterdir())


async def test_the_cache_is_bounded_but_keeps_a_jar_in_use(monkeypatch):
    monkeypatch.setattr(caches, "MAX_JARS", 2)
    # No service is needed while no jar is behind.
    cache = JarCache(Peers())
    held = await copy_at(cache, 0)
    for name in "abc":
        (await cache.catch_up({name: 0}))[name].receive(URL, [b"t=1"])
    assert await copy_at(cache, 0) is held
    assert (await cache.catch_up({"a": 0}))["a"].header(URL) == b""
