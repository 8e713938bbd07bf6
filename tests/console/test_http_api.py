"""The HTTP and JSON interface, as curl and other programs use it."""

import asyncio
import json
import os
import re
import subprocess
import threading

import aiohttp
import jsonschema
import pytest
from openapi_spec_validator import validate

from fyke.runtime.rpc.protocol import GRPC_SERVICES, full_name, methods_of
from tests.support.programs import ROOT, program, wait_until
from tests.support.served import served

SUBMIT = "/fyke.v1.CoordinatorService/SubmitJob"


def job(url, pages=2, more=""):
    return f"""
start: [{{url: "{url}/{{n}}", vars: {{n: {{start: 1, end: {pages}}}}}}}]
limits: {{rate: 0}}
rules:
  - {{table: items, each: css li, fields: {{item: "css b:text"}}{more}}}
  - {{table: pages, fields: {{title: "css h1:text"}}}}
"""


def listing(page, items=30):
    return f"<h1>{page}</h1>" + "".join(f"<li><b>{page}-{n}</b></li>" for n in range(items))


def sources(text):
    return {"sources": [{"name": "shop.yaml", "text": text}]}


async def call(console, method, **message):
    reply = await console.send("POST", f"/fyke.v1.CoordinatorService/{method}", json=message)
    return json.loads(reply.body)


async def error_of(console, method, path, **options):
    reply = await console.send(method, path, **options)
    error = json.loads(reply.body)
    return f"{reply.status} {error['code']}: {error['message']}"


async def test_every_unary_call_answers_as_the_document_says(console, site):
    document = json.loads((await console.get("/openapi.json")).body)
    validate(document)
    unary = {
        f"/{full_name(service)}/{method.name}"
        for service in GRPC_SERVICES
        for method in methods_of(service).values()
        if method.shape == "unary_unary"
    }
    assert document["paths"].keys() == {*unary, "/v1/jobs/{job}/records"}
    assert "Stores a job" in document["paths"][SUBMIT]["post"]["description"]
    await call(console, "SubmitJob", **sources(job(site(default=listing("a")).url)))
    await console.finished("shop")
    bodies = {"GetJob": {"name": "shop"}, "GetRun": {"run": {"job": "shop", "number": 1}}}
    for path in sorted(unary):
        body = bodies.get(path.rpartition("/")[2], {})
        reply = await console.send("POST", path, json=body)
        assert reply.status in (200, 400, 404) and (reply.status == 200 or not body), path
        responses = document["paths"][path]["post"]["responses"]
        content = responses.get(str(reply.status), responses["default"])["content"]
        schema = content["application/json"]["schema"] | {"components": document["components"]}
        jsonschema.Draft202012Validator(schema).validate(json.loads(reply.body))


async def test_wrong_requests_get_connect_errors(make_console, site):
    console = await make_console(token="sesame")
    records = "/v1/jobs/shop/records"
    for path in (records, "/openapi.json"):
        refused = await error_of(console, "GET", path, headers={"Accept": "text/html"})
        assert refused.startswith("401 unauthenticated")
    assert (await error_of(console, "POST", SUBMIT, json={})).startswith("401")
    console.session.headers["Authorization"] = "Bearer sesame"
    released = threading.Event()
    www = site({"/slow": lambda _: released.wait(60) and "late"}, default=listing("a"))
    await call(console, "SubmitJob", **sources(job(www.url)))
    await console.finished("shop")

    def body(data, **headers):
        return {"data": data, "headers": {"Content-Type": "application/json", **headers}}

    slow = json.dumps({"request": {"url": f"{www.url}/slow"}})
    for path, options, wanted in [
        (SUBMIT, body("{}", Origin="https://other.example"), "403 permission_denied"),
        (SUBMIT, body("{}", Host="other.example"), "403 permission_denied"),
        (SUBMIT, {"data": {"a": "b"}}, "415 .*application/json"),
        (SUBMIT, body('{"nmae": "a"}'), '400 invalid_argument.*"nmae"'),
        (SUBMIT, body('{"mode": 77}'), "400 .*mode"),
        (SUBMIT, body('{"name": "\\ud800"}'), "400"),
        (SUBMIT, body("[]"), "400 .*object"),
        (SUBMIT, body(b"\xff"), "400"),
        (SUBMIT, body('{"job":' * 5000), "400"),
        (SUBMIT, body('\ufeff{"name": "none"}'), "404 not_found"),
        (SUBMIT, body(json.dumps(sources("rules: ["))), "400 .*shop.yaml:1"),
        ("/fyke.v1.CoordinatorService/Nothing", body("{}"), "404 unimplemented"),
        ("/fyke.v1.CoordinatorService/WatchRun", body("{}"), "501 unimplemented"),
        ("/fyke.v1.FetcherService/Fetch", body(slow, **{"Connect-Timeout-Ms": "50"}), "504"),
    ]:
        assert re.match(wanted, await error_of(console, "POST", path, **options)), wanted
    released.set()
    for path, wanted in [
        (SUBMIT, "405"),
        ("/v1/jobs/none/records", "404"),
        (f"{records}?run=9", "404"),
        (f"{records}?table=item", "404 .*items, pages"),
        (f"{records}?tabel=items", "400 .*tabel"),
        (f"{records}?cursor=-1", "400"),
        (f"{records}?cursor=63", "400 .*fewer lines"),
        (f"{records}?changes=maybe", "400"),
    ]:
        assert re.match(wanted, await error_of(console, "GET", path)), path
    async with aiohttp.ClientSession(version=aiohttp.HttpVersion10) as old:
        reply = await old.get(console.url + records, headers=console.session.headers)
        assert reply.status == 505


async def test_a_stream_resumes_at_any_line(console, site):
    www = site(default=lambda hit: listing(hit.path, 4))
    await call(console, "SubmitJob", **sources(job(www.url, 3, ", key: item")))
    for query, count in (("", 15), ("table=items", 12), ("table=pages", 3), ("changes=true", 12)):
        path = f"/v1/jobs/shop/records?{query}"
        lines = (await console.get(path)).body.splitlines(keepends=True)
        assert len(lines) == count
        for have in range(count + 1):
            rest = await console.get(f"{path}&cursor={have}")
            assert (rest.status, rest.body) == (200, b"".join(lines[have:]))
    await console.finished("shop")
    await call(console, "SubmitJob", name="shop")
    assert "give `run`" in await error_of(console, "GET", "/v1/jobs/shop/records?cursor=1")
    assert (await console.get("/v1/jobs/shop/records")).headers["Fyke-Run"] == "2"


@pytest.mark.parametrize("ending", ["held", "cancelled"])
async def test_a_bad_run_never_passes_for_a_whole_one(console, site, ending):
    www = site(default=lambda hit: listing(hit.path))
    await call(console, "SubmitJob", **sources(job(www.url)))
    await console.finished("shop")
    released = threading.Event()
    www.routes = {"/1": listing("/1", 2), "/2": lambda _: released.wait(60) and listing("/2", 2)}
    await call(console, "SubmitJob", name="shop")
    path, received = "/v1/jobs/shop/records", b""
    try:
        async with console.session.get(console.url + path) as reply:
            received = await reply.content.readline()
            assert (await console.get(f"{path}?partial=true")).body.count(b"\n") == 3
            curl = await asyncio.create_subprocess_exec(
                program("curl"), "-sN", "--noproxy", "*", console.url + path, stdout=subprocess.PIPE
            )
            assert await curl.stdout.readline() == received
            if ending == "cancelled":
                await call(console, "CancelRun", run={"job": "shop"})
            released.set()
            with pytest.raises(aiohttp.ClientPayloadError):
                await reply.read()
    finally:
        released.set()
    last = (await curl.stdout.read()).rpartition(b"\n")[2].decode()
    assert await curl.wait() == 18
    assert last.startswith("fyke: failed_precondition: ") and ending in last
    assert re.match(f"400 failed_precondition.*{ending}", await error_of(console, "GET", path))
    if ending == "held":
        assert (await console.get(f"{path}?held=true")).body.count(b"\n") == 6
        assert "held" in await error_of(console, "GET", f"{path}?held=true&changes=true")


async def test_streams_past_the_limit_are_refused_and_calls_still_pass(make_console, site):
    console, released = await make_console(max_calls=1), threading.Event()
    www = site({"/1": listing(1), "/2": lambda _: released.wait(90) and listing(2)})
    path = "/v1/jobs/shop/records"
    await call(console, "SubmitJob", **sources(job(www.url)))
    try:
        async with aiohttp.ClientSession() as session, session.get(console.url + path) as reply:
            assert (await error_of(console, "GET", path)).startswith("429 resource_exhausted")
            assert "job" in await call(console, "GetJob", name="shop")
            released.set()
            assert (await reply.read()).count(b"\n") == 62
    finally:
        released.set()
    await console.until(path, lambda reply: reply.status == 200)


def test_the_guide_with_curl_alone_and_a_killed_server(site, tmp_path):
    program("curl")
    released = threading.Event()
    www = site({"/": "<title>First</title>", "/2": lambda _: released.wait(90) and "<title>Last"})
    guide = (ROOT / "docs/http.md").read_text()
    guide = guide.replace("https://example.com/", f"{www.url}/, {www.url}/2")
    start, resume = re.findall(r"^```sh\n(.*?)^```", guide, re.MULTILINE | re.DOTALL)
    start = start.replace("--silent", "--silent --no-buffer --noproxy '*'")
    services = ("coordinator", "console", "fetcher", "extractor", "urlgen", "cookies")
    options = ("--allow-net", "127.0.0.0/8", "--token", "sesame")
    with served(*services, *options) as server:
        environment = {**os.environ, "FYKE_URL": server.console_url, "FYKE_TOKEN": "sesame"}
        shell = {"cwd": tmp_path, "env": environment}
        with subprocess.Popen(["bash", "-ec", start], **shell) as reader:
            first = tmp_path / "titles.jsonl"
            wait_until(lambda: first.exists() and first.read_text(), 60, "the first record")
            server.kill()
        assert reader.returncode == 18
        released.set()
        server.start()
        subprocess.run(["bash", "-ec", start.partition("\n\n")[0] + "\n" + resume], **shell)
    lines = (tmp_path / "whole.jsonl").read_text().splitlines()
    assert [json.loads(line)["title"] for line in lines] == ["First", "Last"]
