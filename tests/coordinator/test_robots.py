import base64
import json
import random

import pytest

from fyke.web import weburl
from fyke.web.robots import Robots
from tests.support.programs import public_data


def forbids(text, path):
    return Robots(text.encode()).forbidding_line(weburl.normalize(path, "http://site.test/"))


@pytest.mark.parametrize(
    ("text", "path", "line"),
    [
        ("User-agent: *\nDisallow: /a", "/a/b", "line 2: Disallow: /a"),
        ("\ufeffUSER-AGENT : *  # all\r\n\r\nDISALLOW: /a # no\r\n", "/a", "line 3: Disallow: /a"),
        ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b", None),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", None),
        ("User-agent: *\nDisallow: /*.pdf$", "/x.pdf?y", None),
        ("User-agent: *\nDisallow: /*.pdf$", "/x.pdf", "line 2: Disallow: /*.pdf$"),
        ("User-agent: *\nDisallow: /\nUser-agent: Fyke/1\nDisallow: /b", "/a", None),
        ("User-agent: fyke\nUser-agent: other\nDisallow: /a", "/a", "line 3: Disallow: /a"),
        ("User-agent: fykebot\nDisallow: /", "/a", None),
        ("User-agent: *\nDisallow: /café", "/caf%c3%a9", "line 2: Disallow: /café"),
        ("User-agent: *\nDisallow: /%7Euser", "/~user", "line 2: Disallow: /%7Euser"),
        ("User-agent: *\nDisallow: /a%2Fb", "/a/b", None),
        ("User-agent: *\nDisallow:", "/a", None),
        ("Disallow: /", "/a", None),
    ],
)
def test_rules(text, path, line):
    assert forbids(text, path) == line


def test_no_file_breaks_the_parser():
    pieces = [b"User-agent", b"Disallow", b"Allow", b"Crawl-delay", b":", b" ", b"\n", b"\r"]
    pieces += [b"*", b"$", b"/", b"%", b"%2", b"#", b"\xff", b"\0", b"9" * 400, b".", b"a"]
    for seed in range(2000):
        rng = random.Random(seed)
        robots = Robots(b"User-agent: *\n" + b"".join(rng.choices(pieces, k=40)))
        assert 0 <= robots.crawl_delay < 1e10
        assert robots.forbidding_line("http://site.test/robots.txt") is None


def test_many_wildcards_do_not_backtrack():
    assert forbids("User-agent: *\nDisallow: /" + "a*" * 500 + "b", "/" + "a" * 5000) is None


def test_googles_cases():
    cases = json.loads((public_data("robots") / "google-spec/cases.json").read_text())
    answers = [
        (case["file"], each["url"], each["allowed"], allowed(case, each))
        for case in cases
        for each in case["expectations"]
        if not each["google_specific"]
    ]
    wrong = [(file, url, expected) for file, url, expected, got in answers if got != expected]
    assert len(answers) == 378
    # The suite is older than RFC 9309, whose section 2.2.2 always allows /robots.txt, and compares
    # paths after bringing their escapes to one form.
    assert sorted(url.split("/", 3)[3] for _, url, _ in wrong) == [
        "foo/bar/baz",
        *["foo/bar/ツ"] * 2,
        *["robots.txt"] * 4,
    ]


def allowed(case, expectation):
    robots = Robots(base64.b64decode(case["robotstxt_base64"]), expectation["useragent"])
    return not robots.forbidding_line(weburl.normalize(expectation["url"], "http://example.com/"))
