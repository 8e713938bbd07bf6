"""`fyke mcp`, driven by the SDK's own client."""

import contextlib
import json
import os
import random

import orjson
import pytest

from tests.support.programs import FYKE
from tests.support.site import Reply, redirect

mcp = pytest.importorskip("mcp")

from fyke.mcp_server import replies  # noqa: E402

NAMES = ["Harbour Lamp", "Brass Lantern", "Storm Light", "Desk Lamp", "Reading Light", "Oil Lamp"]


def product(number):
    price = "" if number == 5 else f'<p class="price">${number + 10}.50</p>'
    return f"<title>Shop</title><main><h1>{NAMES[number]}</h1>{price}</main>"


def shop(site):
    items = "".join(
        f'<li class="item"><h3><a href="/p/{n}">{name}</a></h3><b>${n + 10}.50</b></li>'
        for n, name in enumerate(NAMES)
    )
    routes = {f"/p/{n}": product(n) for n in range(len(NAMES))}
    routes["/"] = f"<h1>Lamps</h1><ul>{items}</ul><a href='/private'>Staff</a>"
    routes["/robots.txt"] = "User-agent: *\nDisallow: /private"
    return site(routes)


class Assistant:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        (text,) = [each.text for each in result.content]
        assert not result.is_error, text
        assert len(text.encode()) <= replies.MAX_REPLY_BYTES
        assert json.loads(text) == result.structured_content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result
        return result.content[0].text


@contextlib.asynccontextmanager
async def assistant(folder, *options):
    secrets = {"FYKE_SECRET_BANK": "hunter2", "FYKE_SECRET_SHOP": "sesame"}
    command = mcp.StdioServerParameters(
        command=str(FYKE), args=["mcp", *options], cwd=folder, env={**os.environ, **secrets}
    )
    with (folder / "log").open("w") as log:
        async with mcp.Client(mcp.stdio_client(command, errlog=log)) as client:
            yield Assistant(client)
    assert "Traceback" not in (folder / "log").read_text()


async def test_from_a_url_to_checked_rules_to_records(site, tmp_path):
    www = shop(site)
    async with assistant(tmp_path, "--allow-net", "127.0.0.1") as ai:
        tools = {tool.name for tool in (await ai.client.list_tools()).tools}
        assert tools == {"scrape", "fetch", "extract", "learn", "run", "records", "why"}
        page = await ai.call("fetch", url=www.url)
        assert f"[Storm Light]({www.url}/p/2)" in page["content"]
        heading = await ai.call("fetch", url=www.url, format="html", selector="h1")
        assert heading["content"] == "<h1>Lamps</h1>"
        scraped = await ai.call("scrape", url=www.url, explain=True)
        again = await ai.call("extract", rules=scraped["job"], url=www.url)
        for found in (scraped, again):
            assert [record["title"] for record in found["records"]] == NAMES

        examples = {"name": NAMES[0], "price": "$10.50"}
        learned = await ai.call("learn", url=f"{www.url}/p/0", examples=examples)
        checked = await ai.call("extract", rules=learned["job"], url=f"{www.url}/p/5")
        assert checked["records"][0]["name"] == NAMES[5]
        assert "price is empty at `css" in checked["failures"][0]
        assert "-> nothing" in str(checked["explanation"])

        job = f"""
start: [{www.url}/]
limits: {{rate: 0}}
output: [out.jsonl]
rules:
  - follow: css a[href]
  - {{match: "*/p/*", key: name, fields: {{name: "css h1:text", price: "css .price:text"}}}}
"""
        run = await ai.call("run", job=job)
        assert run["state"] == "finished" and "next_cursor" not in run
        assert sorted(record["name"] for record in run["records"]) == sorted(NAMES)
        assert "price is empty" in str(await ai.call("why", url=f"{www.url}/p/5"))
        assert "Disallow: /private" in str(await ai.call("why", url=f"{www.url}/private"))
        assert (await ai.call("run", job=job, max_pages=3))["counts"]["done"] == 3
        assert "job.yaml:1:" in await ai.refusal("extract", rules="rules: [{feilds: 1}]", html="a")

        www.routes["/long"] = "".join(f'<p>{n} {"灯" * 40} "</p>' for n in range(600))
        rules = f'start: [{www.url}/long]\nrules: [{{each: css p, fields: {{a: "css p:text"}}}}]'
        parts = [await ai.call("run", job=rules)]
        while "next_cursor" in parts[-1]:
            parts.append(await ai.call("records", cursor=parts[-1]["next_cursor"]))
        numbers = [int(each["a"].split()[0]) for part in parts for each in part["records"]]
        assert numbers == list(range(600))
        part, text = {"next_offset": 0}, ""
        while "next_offset" in part:
            options = {"format": "html", "offset": part["next_offset"]}
            part = await ai.call("fetch", url=f"{www.url}/long", **options)
            text += part["content"]
        assert text == www.routes["/long"]
        rules = 'rules: [{fields: {a: "css body:text"}}]'
        whole = await ai.call("extract", rules=rules, url=f"{www.url}/long")
        assert whole["shortened"] == ["records"]
    assert "/private" not in www.counts
    assert [file.name for file in tmp_path.iterdir()] == ["log"]


async def test_what_a_model_may_not_do(site, tmp_path):
    www, inner = shop(site), site(host="127.0.0.2", default="<h1>Inside</h1>")
    www.routes |= {
        "/to-inner": redirect(inner.url),
        "/to-private": redirect("/private"),
        "/wall": lambda hit: (
            "<p>In</p>"
            if hit.headers["Cookie"]
            else Reply(status=302, headers={"Location": "/wall", "Set-Cookie": "seen=1"})
        ),
    }
    (tmp_path / "urls.txt").write_text(f"{www.url}/p/1")
    (tmp_path / "base.yaml").write_text("limits: {rate: 0}")
    rules = 'rules: [{fields: {a: "css h1:text"}}]\n'
    job = f"start: [{www.url}/]\n{rules}"
    async with assistant(tmp_path, "--allow-net", "127.0.0.1", "--allow-secret", "shop") as ai:
        for url, why in [
            (inner.url, "--allow-net"),
            (f"{www.url}/to-inner", "--allow-net"),
            (f"{www.url}/private", "robots.txt forbids"),
            (f"{www.url}/to-private", "robots.txt forbids"),
            ((tmp_path / "urls.txt").as_uri(), "not an http"),
        ]:
            assert why in await ai.refusal("fetch", url=url)
            assert why in await ai.refusal("scrape", url=url)
            assert why in await ai.refusal("extract", url=url, rules=rules)
            assert why in await ai.refusal("learn", url=url, examples={"a": "Inside"})
        assert (await ai.call("fetch", url=f"{www.url}/wall"))["content"].strip() == "In"
        for text, why in [
            (f"{job}robots: false", "robots.txt always holds"),
            (f"{job}extends: base.yaml", "not sent"),
            (f"start: [{{list: urls.txt}}]\n{rules}", "not sent"),
            (
                f"start: [{www.url}/]\nrules: [{{download: {{steps: 'css a[href]', to: a}}}}]",
                "save",
            ),
            (f"{job}request: {{headers: {{X-Key: '{{secret.bank}}'}}}}", "--allow-secret bank"),
        ]:
            assert why in await ai.refusal("run", job=text)
        for more in ("", f"request: {{proxy: '{inner.url}'}}"):
            start = www.url if more else inner.url
            run = await ai.call("run", job=f"start: [{start}/]\nretry: 1\n{rules}{more}")
            assert run["losses"] and not run["records"]
        await ai.call("fetch", url=f"{www.url}/?key={{secret.shop}}")
        assert not any("sesame" in hit.path for hit in www.hits)
        await ai.call("run", job=f"{job}request: {{headers: {{X-Key: '{{secret.shop}}'}}}}")
        assert www.hits[-1].headers["X-Key"] == "sesame"
    assert not inner.hits and "/private" not in www.counts


def test_any_reply_is_bounded():
    chance = random.Random(1)

    def value(depth):
        kind = chance.choice(["text", "list", "object"] if depth else ["text"])
        if kind == "text":
            return chance.choice('a"灯\0') * chance.choice([1, 50, 3000 if depth < 2 else 90_000])
        items = [value(depth - 1) for _ in range(chance.choice([1, 3, 30]))]
        return items if kind == "list" else {f"k{n}": item for n, item in enumerate(items)}

    for _ in range(40):
        reply = {"count": 7, "a": value(2), "b": value(2)}
        text = replies.bounded(reply)
        given = orjson.loads(text)
        assert len(text) <= replies.MAX_REPLY_BYTES and given["count"] == 7
        assert {name for name in reply if given[name] != reply[name]} <= {
            *given.get("shortened", ())
        }
