import base64
import gzip
import html
import json
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.web import secrets
from tests.fetcher.support import Crawling, reason, rules
from tests.support.site import redirect

VALUE = 'k3y/&="é w0rd'
SECRETS = {"key": VALUE, "other": "never-shown"}
ACCESS = v1.Access(secrets=SECRETS)


async def test_a_secret_is_escaped_for_where_it_lands(fetch, site):
    server = site(default="ok")
    form = {"body": b"p=%7Bsecret.key%7D", "content_type": "application/x-www-form-urlencoded"}
    as_json = {"body": b'{"p": "{secret.key}"}', "content_type": "application/json"}
    for body in (form, as_json):
        result = await fetch(
            server.url + "/?k={secret.key}", has_secrets=True, access=ACCESS, **body
        )
        assert result.page.url == server.url + "/?k={secret.key}"
    first, second = server.hits
    assert parse_qs(urlsplit(first.path).query) == {"k": [VALUE]}
    assert parse_qs(first.body.decode()) == {"p": [VALUE]}
    assert json.loads(second.body) == {"p": VALUE}


async def test_scraped_text_cannot_ask_for_a_secret(fetch, site):
    server = site({"/": redirect("/?q={secret.key}"), "/?q={secret.key}": "ok"})
    await fetch(server.url, access=ACCESS)
    await fetch(server.url + "/?q={secret.key}", body=b"{secret.key}", access=ACCESS)
    assert [hit.path for hit in server.hits[1:]] == ["/?q={secret.key}"] * 2
    assert server.hits[2].body == b"{secret.key}"


async def test_other_origins_get_no_secret(fetch, site):
    other = site(default="ok")
    server = site({"/": redirect(other.url, 307)})
    headers = {"X-Key": "{secret.other}", "X-Plain": "1"}
    await fetch(server.url, access=ACCESS, headers=headers)
    assert server.hits[0].headers["X-Key"] == "never-shown"
    assert (other.hits[0].headers["X-Key"], other.hits[0].headers["X-Plain"]) == (None, "1")
    resent = await fetch(server.url, access=ACCESS, body=b"{secret.key}", has_secrets=True)
    assert (reason(resent), len(other.hits)) == ("INVALID_REQUEST", 1)


async def test_an_echoed_credential_is_taken_out(fetch, site):
    server = site(default=lambda hit: hit.headers["Authorization"])
    result = await fetch(server.url, access=ACCESS, username="me", password="{secret.key}")
    sent = server.hits[0].headers["Authorization"]
    assert base64.b64decode(sent.split()[1]).decode() == f"me:{VALUE}"
    assert result.page.body == b"Basic {secret.key}"


async def test_a_secret_may_be_a_proxy_or_its_password(fetch, site, proxy):
    server, through = site(default="ok"), proxy("http")
    access = v1.Access(secrets={"whole": through, "word": "s3cret-word"}, origins=["http://a.test"])
    for written in ("{secret.whole}", through.replace("s3cret-word", "{secret.word}")):
        result = await fetch(server.url, access=access, proxies=[written])
        assert result.page.body == b"ok"
        assert "s3cret" not in str(result)


async def test_links_and_redirects_lose_the_value_and_still_work(fetcher, site):
    key = quote(VALUE, safe="")
    page = (
        f'<h1>{html.escape(VALUE)}</h1><a href="/next?k={key}"></a>'
        '<a href="/typed?k=&#123;secret.other}"></a>'
    )
    server = site({"/": page, "/moved": redirect(f"/next?k={key}&pin=42"), "/next": "ok"})
    access = {"secrets": SECRETS | {"pin": "42"}, "origins": [server.url]}
    async with Crawling(fetcher, rules(archive=True), **access) as crawl:
        listing, moved = await crawl.do(server.url, server.url + "/moved")
        [link] = listing.extractions[0].links
        await crawl.one(link.request.url, request=link.request)
    assert server.hits[-1].path == f"/next?k={key}"
    assert listing.extractions[0].urls == server.url + "/typed?k={secret.other}"
    assert moved.redirect == server.url + "/next?k={secret.key}&pin={secret.pin}"
    assert moved.redirect_has_secrets
    for outcome in (listing, moved):
        assert b"w0rd" not in outcome.SerializeToString() + gzip.decompress(outcome.warc)


@pytest.mark.parametrize(
    "echo",
    [
        "it&#39;s/&#34;é&amp;",
        "it&#039;s&#x2F;&quot;&eacute;&amp;",
        "it%27s%2f%22%c3%a9%26",
        "it%2527s%252F%2522%25C3%25A9%2526",
        r"it\u0027s\/\"\u00E9\u0026",
        r"it\'s\x2f\\\"é&",
    ],
)
async def test_an_echo_is_found_however_the_site_escapes_it(fetch, site, echo):
    result = await fetch(site(default=f"<{echo}>").url, access={"secrets": {"a": "it's/\"é&"}})
    assert result.page.body == b"<{secret.a}>"


@pytest.mark.parametrize(
    ("value", "page", "expected"),
    [
        ("password", "<input type=password>", "<input type=password>"),
        ("123456", "91234567 123456 %3A123456", "91234567 {secret.a} %3A{secret.a}"),
        ("hunter", r"hunters hunter \nhunter", r"hunters {secret.a} \n{secret.a}"),
        ("secret", "{secret.b} secretary", "{secret.b} secretary"),
    ],
)
async def test_a_weak_secret_does_not_spoil_the_page(fetch, site, value, page, expected):
    result = await fetch(site(default=page).url, access={"secrets": {"a": value}})
    assert result.page.body.decode() == expected


def test_a_secret_from_a_file_loses_its_line_end(monkeypatch):
    monkeypatch.setenv("FYKE_SECRET_A", " word \r\n")
    assert secrets.from_environment(["a"]) == {"a": " word "}


@pytest.mark.parametrize(("value", "named"), [("", "is empty"), ("caf\udce9", "is not UTF-8")])
def test_an_unusable_secret_is_named(monkeypatch, value, named):
    monkeypatch.setenv("FYKE_SECRET_A", value)
    with pytest.raises(BadInputError, match=f"FYKE_SECRET_A, which {named}"):
        secrets.from_environment(["a"])
