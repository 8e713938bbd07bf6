import itertools
import json
import random
from email.utils import parsedate_to_datetime

import pytest

from fyke.web import weburl
from fyke.web.jar import jar as jars
from fyke.web.jar.cookie import SECOND, from_message
from fyke.web.jar.jar import Jar, header_of
from fyke.web.jar.parse import parse_date
from tests.support.programs import public_data

NOW = 1_577_836_800 * SECOND


def sent(jar, url, now=NOW):
    return header_of(jar.cookies_for(url, now)).decode()


def test_the_required_ietf_cases():
    cases = json.loads((public_data("cookies") / "parser.json").read_text())
    required = [case for case in cases if not case["test"].startswith(("DISABLED", "OPTIONAL"))]
    failed = []
    for case in required:
        jar, source = Jar(), f"http://home.example.org/cookie-parser?{case['test']}"
        jar.receive(source, [line.encode() for line in case["received"]], NOW)
        target = weburl.normalize(case.get("sent-to", "/cookie-parser-result"), source)
        if sent(jar, target) != "; ".join(f"{c['name']}={c['value']}" for c in case["sent"]):
            failed.append(case["test"])
    assert (len(required), failed) == (214, [])


def test_the_ietf_dates():
    files = (public_data("cookies") / "dates").glob("*.json")
    cases = [case for file in files for case in json.loads(file.read_text())]
    assert len(cases) == 70
    for case in cases:
        expected = case["expected"] and parsedate_to_datetime(case["expected"]).timestamp()
        assert parse_date(case["test"].encode()) == expected, case


@pytest.mark.parametrize(
    ("source", "line", "target", "is_sent"),
    [
        ("http://a.site.test/", "t=1", "http://a.site.test:81/x", True),
        ("http://site.test/", "t=1", "http://a.site.test/", False),
        ("http://a.site.test/", "t=1; Domain=.SITE.test", "http://b.site.test/", True),
        ("http://a.site.test/", "t=1; Domain=other.test", "http://other.test/", False),
        ("http://a.site.test/", "t=1; Domain=ite.test", "http://a.site.test/", False),
        ("http://a.co.uk/", "t=1; Domain=co.uk", "http://a.co.uk/", False),
        ("http://a.github.io/", "t=1; Domain=github.io", "http://b.github.io/", False),
        ("http://github.io/", "t=1; Domain=github.io", "http://github.io/", True),
        ("http://github.io/", "t=1; Domain=github.io", "http://b.github.io/", False),
        ("http://localhost/", "t=1; Domain=localhost", "http://localhost/", True),
        ("http://127.0.0.1/", "t=1; Domain=127.0.0.1", "http://127.0.0.1/", True),
        ("http://127.0.0.1/", "t=1; Domain=0.0.1", "http://127.0.0.1/", False),
        ("http://[::1]:81/", "t=1", "http://[::1]/", True),
        ("http://a.test/x/y", "t=1", "http://a.test/x?q", True),
        ("http://a.test/x/y", "t=1", "http://a.test/xy", False),
        ("https://a.test/", "t=1; Secure", "http://a.test/", False),
        ("https://a.test/", "__Host-t=1; Secure; Path=/", "https://a.test/", True),
        ("https://a.test/", "__Host-t=1; Secure; Path=/; Domain=a.test", "https://a.test/", False),
        ("http://a.test/", "__Secure-t=1; Secure", "https://a.test/", False),
        ("http://a.test/", "t=1\r\nHost: b", "http://a.test/", False),
        ("http://a.test/", "t=" + "x" * 4095, "http://a.test/", True),
        ("http://a.test/", "t=" + "x" * 4096, "http://a.test/", False),
        ("http://a.test/", "t=1; Max-Age=" + "9" * 500, "http://a.test/", True),
    ],
    ids=itertools.count(),
)
def test_where_a_cookie_is_sent(source, line, target, is_sent):
    jar = Jar()
    jar.receive(source, [line.encode()], NOW)
    assert sent(jar, target) == (line.partition(";")[0] if is_sent else "")


def test_deleting_on_the_parent_domain_spares_the_child():
    jar, url = Jar(), "http://app.site.test/"
    jar.receive(url, [b"t=1; Domain=app.site.test", b"t=; Domain=site.test; Max-Age=0"], NOW)
    assert sent(jar, url) == "t=1"


def test_max_age_outranks_expires_and_runs_out():
    jar, url = Jar(), "http://a.test/"
    jar.receive(url, [b"t=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"], NOW)
    assert (sent(jar, url, NOW + 59 * SECOND), sent(jar, url, NOW + 60 * SECOND)) == ("t=1", "")


def test_the_cookies_set_longest_ago_make_room(monkeypatch):
    monkeypatch.setattr(jars, "MAX_PER_JAR", 200)
    jar, url = Jar(), "http://a.test/"
    for number in range(400):
        jar.receive(url, [b"login=1", b"c%d=1" % number], NOW)
    assert sent(jar, url) == "; ".join(["login=1", *(f"c{n}=1" for n in range(221, 400))])
    for number in range(100):
        jar.receive(f"http://{number}.test/", [b"t=1"], NOW)
    assert (len(jar), sent(jar, url), sent(jar, "http://0.test/")) == (100, "", "t=1")


def test_any_header_gives_a_sendable_cookie_or_none():
    pieces = [b"a", b"=", b"=", b";", b" ", b"\xff", b"\n", b"\0", b"/", b".", b"-1", b"a.test"]
    pieces += [b"; Domain=", b"; Path=", b"; Max-Age=", b"; Expires=1 jan 9999 23:59:59"]
    generator, jar = random.Random(6), Jar()
    for _ in range(5000):
        line = b"".join(generator.choices(pieces, k=generator.randint(1, 8)))
        for cookie in jar.receive("http://b.a.test/x/y", [line], NOW):
            assert from_message(cookie.to_message()) == cookie
            assert b"\n" not in header_of([cookie])
    assert len(jar) > 20


def test_a_new_value_keeps_its_place_but_a_cookie_that_had_expired_goes_last():
    jar, url = Jar(), "http://www.a.test/x/y"
    jar.receive(url, [b"a=1; Max-Age=1; Path=/", b"b=1; Path=/", b"c=1; Path=/"], NOW)
    assert sent(jar, url) == "a=1; b=1; c=1"
    later = NOW + 2 * SECOND
    jar.receive(url, [b"a=2; Path=/", b"b=2; Path=/"], later)
    assert sent(jar, url, later) == "b=2; c=1; a=2"
    jar.receive(url, [b"d=1; Domain=a.test"], later)
    assert sent(jar, url, later) == "d=1; b=2; c=1; a=2"
