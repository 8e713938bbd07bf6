"""From hrefs to URLs."""

import random

from fyke.steps.links import LinkResolver
from fyke.steps.page import ParsedPage
from fyke.web import weburl
from tests.extractor.support import extract, page, run


def test_remembered_links_are_those_that_each_page_means():
    chance, resolver = random.Random(2), LinkResolver()
    pieces = [
        "/",
        "/",
        "..",
        ".",
        "a",
        "b.html",
        "?",
        "#",
        "http:",
        "https://x.test",
        " ",
        "\\",
        "é",
    ]
    pieces += ["/a", "/%2e", "/a?", "http://", "xn--a.", "1.", "X.", "test/"]
    bases = [f"http://h{n}.test/{path}" for n in "12" for path in ("", "a", "a/", "a/b?c/d", "a/c")]
    hrefs = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(2000)]
    for _ in range(400):
        base, some = chance.choice(bases), chance.sample(hrefs, 30)
        urls = (weburl.normalize(href, base, routes=True) for href in some if href.strip())
        expected = dict.fromkeys(filter(None, urls))
        assert resolver.resolve(some, ParsedPage(page("", base, charset="utf-8")))[0] == list(
            expected
        )


def test_an_anchor_with_no_href_links_to_nothing():
    body = '<a name="top">Top</a><a href="/b">B</a><cite>/c</cite>'
    assert run(body, "css a, cite", "abs") == ["http://shop.test/b", "http://shop.test/c"]
    assert extract(body, {"follow": "css a"}).urls.split() == ["http://shop.test/b"]
