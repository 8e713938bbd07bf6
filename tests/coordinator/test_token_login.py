"""{login.NAME}: a value that a login saves, in the crawl's requests."""

import json
import re
import time

import pytest

from fyke.errors import BadInputError
from tests.support.site import redirect
from tests.support.token_api import ENV, TokenApi

BEARER = {"headers": {"Authorization": "Bearer {login.token}"}}


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)


def job(base, start, **more):
    step = {
        "url": f"{base}/oauth/token",
        "form": {"grant_type": "client_credentials"},
        "request": {
            "auth": {"username": "{secret.client_id}", "password": "{secret.client_secret}"}
        },
        "save": {"token": "jpath access_token"},
    }
    return {"start": start, "login": {"steps": [step]}, "rules": [{"each": "jpath orders"}], **more}


async def test_one_renewal_for_each_expiry_however_many_requests_are_in_flight(rig, site):
    api = TokenApi(pages=200, uses=60)
    base = site(api.routes).url
    start = {"url": base + "/orders?page={n}", "vars": {"n": {"start": 1, "end": 200}}}
    run = await rig.run(job(base, start, request=BEARER, limits={"per_host": 16}))
    records = await rig.records(run)
    assert sorted(each["id"] for each in records) == list(range(1, 201))
    assert {each["seen"] for each in records} == {"{login.token}"}
    assert (api.issued, run.counts.failed, run.counts.retries) == (4, 0, 0)
    assert api.refused > api.issued


async def test_no_page_uses_up_its_logins_while_the_session_is_being_checked(rig, site):
    api, opened = TokenApi(pages=100, uses=30), set()

    def orders(hit):
        if hit.path in opened:
            # Only the check asks for a page again.
            time.sleep(0.3)
        reply = api.routes["/orders"](hit)
        opened.update([hit.path] * (reply.status == 200))
        return reply

    base = site(api.routes | {"/orders": orders}).url
    start = {"url": base + "/orders?page={n}", "vars": {"n": {"start": 1, "end": 100}}}
    run = await rig.run(job(base, start, request=BEARER, limits={"per_host": 4}))
    assert (run.counts.done, run.counts.failed, api.issued) == (100, 0, 4)


async def test_a_token_in_the_url_is_renewed_in_the_links_that_repeat_it(rig, site):
    api = TokenApi(pages=12, uses=5)
    base = site(api.routes).url
    rules = [{"each": "jpath orders", "next": "jpath next"}]
    run = await rig.run(job(base, base + "/orders?token={login.token}", rules=rules))
    records = await rig.records(run)
    assert [each["id"] for each in records] == list(range(1, 13))
    assert "token-" not in json.dumps(records)


async def test_a_forbidden_page_costs_no_login_and_another_host_gets_no_token(rig, site):
    api, other = TokenApi(pages=8, uses=100), site(default='{"orders": [{"id": 0}]}')
    www = site(api.routes | {"/away": redirect(other.url + "/x")})
    www.routes["/private"] = lambda hit: api.routes["/oauth/token"](hit)
    starts = [f"{www.url}/orders?page={n}" for n in range(1, 9)]
    starts[4:4] = [www.url + "/private", www.url + "/away"]
    run = await rig.run(job(www.url, starts, request=BEARER, limits={"per_host": 1}))
    assert (api.issued, run.counts.failed, len(await rig.records(run))) == (1, 1, 9)
    assert {hit.headers["Authorization"] for hit in other.hits} == {None}


async def test_a_scraped_marker_is_not_filled_in(rig, site):
    api = TokenApi(pages=1, uses=100)
    www = site(api.routes | {"/list": '{"ids": ["{login.token}"]}'}, default="{}")
    follow = {"steps": "jpath ids", "url": "/find?q={value}&key={login.token}"}
    await rig.run(job(www.url, www.url + "/list", rules=[{"match": "*/list", "follow": follow}]))
    (asked,) = (path for path in www.counts if path.startswith("/find"))
    assert asked.count("token-1") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"headers": {"X": "{login.tokn}"}}, "nothing gives {login.tokn} a value; did you mean"),
        ({"proxy": "http://me:{login.token}@127.0.0.1:1"}, "{login.token} cannot be used here"),
        ({"sign": {"key": "abc"}}, "the key must be a secret"),
        ({"sign": {"key": "{secret.k}", "agent": "bot.example"}}, "the agent is the URL"),
    ],
)
async def test_a_mistake_is_located(rig, site, options, message):
    base = site().url
    with pytest.raises(BadInputError, match=rf"job\.json:1:\d+: .*{re.escape(message)}"):
        await rig.submit(job(base, base + "/", request=options))


async def test_a_json_body_asks_for_json_unless_the_job_says_otherwise(rig, site):
    www = site(default="<h1>A</h1>")
    starts = [
        www.url + "/get",
        {"url": www.url + "/json", "json": {}},
        {"url": www.url + "/own", "json": {}, "request": {"headers": {"accept": "text/csv"}}},
    ]
    await rig.run({"start": starts, "rules": [{"fields": {"title": "css h1:text"}}]})
    accepts = {hit.path: hit.headers.get_all("Accept") for hit in www.hits}
    assert (accepts["/json"], accepts["/own"]) == (["application/json"], ["text/csv"])
    assert accepts["/get"][0].startswith("text/html")
