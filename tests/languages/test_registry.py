import asyncio
import contextlib
import subprocess

import pytest

from fyke import v1
from fyke.errors import BadInputError, ConflictError, NotFoundError
from fyke.runtime.services import host
from tests.languages.support import EXAMPLES
from tests.support.programs import FYKE


def version_of(label, name="shop", **more):
    text = f"rules: [{{match: '*/p/*', fields: {{label: const {label}}}}}]"
    return v1.PutRulesRequest(sources=[v1.Source(name=f"{name}.yaml", text=text)], **more)


def label_of(job):
    return job.rules[0].fields[0].first_of[0].steps[0].removeprefix("const ")


@pytest.fixture
async def registry(store_settings):
    async with host(["registry"], store_settings) as peers:
        yield peers.registry


async def current(registry, version=0):
    rules = (await registry.get_rules(v1.GetRulesRequest(name="shop", version=version))).rules
    return rules.version, label_of(rules.job)


async def test_put_roll_back_delete_and_bring_back(registry):
    for request in (version_of("a"), version_of("x", "news"), version_of("b", comment="why")):
        await registry.put_rules(request)
    assert (await current(registry), await current(registry, 1)) == ((2, "b"), (1, "a"))
    await registry.roll_back_rules(v1.RollBackRulesRequest(name="shop"))
    assert await current(registry) == (3, "a")
    for _ in range(2):
        await registry.delete_rules(v1.DeleteRulesRequest(name="shop"))
    with pytest.raises(NotFoundError, match="deleted in version 4"):
        await current(registry)
    assert [r.name for r in (await registry.list_rules(v1.ListRulesRequest())).rules] == ["news"]
    await registry.roll_back_rules(v1.RollBackRulesRequest(name="shop", version=2))
    assert await current(registry) == (5, "b")
    history = await registry.list_rule_versions(v1.ListRuleVersionsRequest(name="shop"))
    assert [(r.version, r.revision, r.deleted, r.comment) for r in history.versions] == [
        (5, 6, False, "rolled back to version 2"),
        (4, 5, True, ""),
        (3, 4, False, "rolled back to version 1"),
        (2, 3, False, "why"),
        (1, 1, False, ""),
    ]


async def test_an_invalid_version_is_refused_and_the_old_one_stays(registry):
    await registry.put_rules(version_of("a"))
    broken = v1.Source(name="shop.yaml", text="rules:\n- follow: cs a")
    empty = v1.Source(name="shop.yaml", text="start: http://h/")
    for request, cause in (
        (v1.PutRulesRequest(sources=[broken]), "shop.yaml:2:11: there is no step 'cs'"),
        (v1.PutRulesRequest(sources=[empty]), "has no rules"),
        (v1.PutRulesRequest(name="shop"), "sources is empty"),
        (v1.PutRulesRequest(name="a/b", sources=version_of("b").sources), "name: 'a/b'"),
    ):
        with pytest.raises(BadInputError, match=cause):
            await registry.put_rules(request)
    assert await current(registry) == (1, "a")
    with pytest.raises(ConflictError, match="no earlier version"):
        await registry.roll_back_rules(v1.RollBackRulesRequest(name="shop"))
    with pytest.raises(NotFoundError, match="no version 7"):
        await current(registry, 7)
    with pytest.raises(NotFoundError, match="no rules named 'other'"):
        await registry.delete_rules(v1.DeleteRulesRequest(name="other"))


async def test_a_repeated_call_adds_nothing(registry):
    for label in "abb":
        await registry.put_rules(version_of(label, request_id=label))
    for _ in range(2):
        await registry.roll_back_rules(v1.RollBackRulesRequest(name="shop", request_id="back"))
    assert await current(registry) == (3, "a")
    with pytest.raises(ConflictError, match="already used for 'shop'"):
        await registry.put_rules(version_of("c", "news", request_id="a"))


async def test_a_watch_gives_the_newest_since_its_revision_and_then_each_change(registry):
    for request in (version_of("x", "news"), version_of("a"), version_of("b")):
        await registry.put_rules(request)
    async with contextlib.aclosing(registry.watch_rules(v1.WatchRulesRequest(revision=1))) as watch:
        first = await anext(watch)
        await registry.delete_rules(v1.DeleteRulesRequest(name="news"))
        second = await anext(watch)
    assert [(r.name, r.version) for r in first.changed] == [("shop", 2)]
    assert [(r.name, r.deleted) for r in second.changed] == [("news", True)]
    assert (first.revision, second.revision) == (3, 4)


async def test_a_watch_misses_nothing_that_racing_coordinators_put(registry, store_settings):
    async def watched():
        names = []
        async with contextlib.aclosing(registry.watch_rules(v1.WatchRulesRequest())) as watch:
            async for response in watch:
                names += [rules.name for rules in response.changed]
                if response.revision == 40:
                    break
        return names

    async def put_from_elsewhere(prefix):
        async with host(["registry"], store_settings) as peers:
            for number in range(20):
                await peers.registry.put_rules(version_of("a", f"{prefix}{number}"))

    names, *_ = await asyncio.gather(watched(), put_from_elsewhere("a"), put_from_elsewhere("b"))
    assert sorted(names) == sorted(f"{prefix}{n}" for prefix in "ab" for n in range(20))


def test_the_command(fyke, tmp_path):
    def rules(*arguments, status=0):
        return fyke("rules", *arguments, "--state", "state", status=status)

    def columns(text):
        return [line.split("\t")[:2] + line.split("\t")[3:] for line in text.splitlines()]

    rules("put", EXAMPLES / "products.rule", "-m", "first")
    with subprocess.Popen(
        [FYKE, "rules", "watch", "--state", tmp_path / "state"], stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            seen = watch.stdout.readline()
            rules("put", EXAMPLES / "shop.yaml", "--name", "products")
            seen += watch.stdout.readline()
        finally:
            watch.kill()
    assert columns(seen) == [
        ["products", "version 1", "1 rule", "first"],
        ["products", "version 2", "2 rules"],
    ]
    rules("delete", "products")
    assert "was deleted" in rules("get", "products", status=1).err
    rules("rollback", "products", "1")
    assert rules("get", "products").out == (EXAMPLES / "products.rule").read_text()
    assert [row[1][-1] for row in columns(rules("history", "products").out)] == list("4321")
    assert columns(rules("list").out) == [
        ["products", "version 4", "1 rule", "rolled back to version 1"]
    ]
