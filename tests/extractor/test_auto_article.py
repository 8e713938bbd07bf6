"""`auto: article`: the record, and where its title, author and date come from."""

import json

import pytest

from tests.extractor.support import extract, failures_of, values_of

PROSE = "The river rose through the night, and by morning the lower town was under water."
URL = "http://news.test/a/flood"


def article(head="", top="<h1>Flood</h1>", end="", lang="en", url=URL, **keys):
    html = f"""<html lang={lang}><head>{head}</head><body><nav><a href=/>Home</a></nav>
    <article>{top}<p>{PROSE}</p><p>{PROSE} <a href=map>Map</a>.</p></article>{end}"""
    (record,) = values_of(extract(html, {"auto": "article"}, url=url, **keys))
    return record


def jsonld(*items):
    return f'<script type="application/ld+json">{json.dumps({"@graph": items})}</script>'


def test_a_whole_record():
    story = {"@type": "NewsArticle", "datePublished": "2026-03-04T08:30:00+01:00"}
    story["author"] = [{"@id": "#a"}, {"name": "Second Writer"}]
    head = jsonld(story, {"@type": "Person", "@id": "#a", "name": "First Writer"})
    record = article(f"{head}<link rel=canonical href=/flood>", lang="en-gb")
    assert record.pop("text").endswith(f"{PROSE}\n{PROSE} Map.")
    assert record.pop("markdown").endswith(f"{PROSE}\n\n{PROSE} [Map](http://news.test/a/map).")
    assert record == {
        "title": "Flood",
        "author": "First Writer, Second Writer",
        "published": "2026-03-04T08:30:00+01:00",
        "language": "en-GB",
        "canonical": "http://news.test/flood",
    }


@pytest.mark.parametrize(
    ("head", "top", "title"),
    [
        (
            "<title>Flood in town | News</title>",
            "<h1>News</h1><h2>Flood in town</h2>",
            "Flood in town",
        ),
        ("<title>Flood - News</title>", "<h1>Weather</h1><h1>Flood<a href=#f>¶</a></h1>", "Flood"),
        ("<title>News: a flood - in town - News</title>", "", "News: a flood - in town"),
        (
            "<title>Tides: Flood in town</title>",
            "<h1>Tides</h1><h3>Flood in town</h3>",
            "Flood in town",
        ),
        ("<title>Tides - Flood</title>", "<h1><a href=/>Tides</a></h1>", "Flood"),
        ("<meta property=og:title content='Flood cover'>", "<h1>Sleep well.</h1>", "Flood cover"),
        ("<meta property=og:title content='All our pages'>", "<h1>High water</h1>", "High water"),
        ("", "", None),
    ],
)
def test_the_title_is_not_the_sites_name(head, top, title):
    assert article(head, top)["title"] == title


@pytest.mark.parametrize(
    ("head", "top", "author"),
    [
        ("", "<p>By A. Writer on March 4, 2026</p>", "A. Writer"),
        ("", "<p><span>Written by</span> <b>A. Writer</b> | 5 min</p>", "A. Writer"),
        ("", "<a href=/u/7>tide_77</a>", "tide_77"),
        ("<meta name=author content='A. Writer'>", "", "A. Writer"),
        ("<meta property=article:author content=https://social.test/w>", "", None),
        ("<script type=application/ld+json>{Article</script>", "<i class=author>Ann</i>", "Ann"),
        ("", "<p>By Ann Lee, Software Engineer</p>", "Ann Lee"),
        ("", "<p class=byline>Ann Lee Senior Tide Reporter</p>", "Ann Lee"),
        (
            jsonld({"@type": "Article", "author": {"@type": "Organization", "name": "Tides"}}),
            "<p>By Ann Lee</p>",
            "Ann Lee",
        ),
        (
            "",
            "<div itemtype=https://schema.org/Question>edited <a href=/users/2>bo</a>"
            "<p itemprop=author><meta itemprop=name content=ann></div>",
            "ann",
        ),
        ("", "<p>By Tuesday the town was dry.</p>", None),
        ("", "<h2><a href=/b>Another story of the flood</a></h2><i class=author>Ann</i>", None),
    ],
)
def test_the_author(head, top, author):
    assert article(head, f"<h1>Flood</h1>{top}")["author"] == author


@pytest.mark.parametrize(
    ("top", "options", "day"),
    [
        ("<time datetime=2026-03-04>Wednesday</time>", {}, "2026-03-04"),
        ("<p>Updated May 9, 2026</p><p>Published 4th March 2026</p>", {}, "2026-03-04"),
        ("<p>Last updated: <time datetime=2026-05-09>May 9</time></p>", {}, None),
        ("<p>4. März 2026</p>", {"lang": "de"}, "2026-03-04"),
        ("<p>2026年3月4日</p>", {"lang": "ja"}, "2026-03-04"),
        ("<p>04/03/2026</p>", {"lang": "en-GB"}, "2026-03-04"),
        ("<p>04/03/2026</p>", {"locale": "en-GB"}, "2026-03-04"),
        ("<p>04/03/2026</p>", {}, None),
        ("<p>24/03/2026</p>", {}, "2026-03-24"),
        ("<p>04/03/2026</p><p>See also</p><p>May 9, 2026</p>", {}, None),
        ("<p>March 4, 2026", {"head": "<meta name=date content=2026-05-09>"}, "2026-03-04"),
        (
            "<p>The last was on <b>June 6, 1944</b>.",
            {"head": "<meta name=date content=2026-03-04>"},
            "2026-03-04",
        ),
        ("<p>Text" * 200 + "<p>It began on <b>June 6, 1944</b>.", {"url": f"{URL}/blog"}, None),
        ("<p>May 9, 2026", {"head": "<meta name=date content=2026-03-04>"}, "2026-03-04"),
        ("", {"head": "<meta name=x-published-date content=2026-03-04>"}, "2026-03-04"),
        ("<p>Text" * 200 + "<p>March 4, 2026", {"url": "http://a.test/blog/a"}, "2026-03-04"),
        ("<p>Text" * 200 + "<p>March 4, 2026<p>May 9, 2026", {"url": "http://a.test/blog/a"}, None),
        ("<p>11-29-2024, 10:15</p>", {}, "2024-11-29"),
        ("<fieldset><a href=?from>Show changes from 3 January 2027</a></fieldset>", {}, None),
        ("<table class=infobox><tr><td>February 28, 1998</table>", {}, None),
        (
            "<script>write({datePublished: '2026-03-04'})</script>",
            {"head": "<meta property=og:type content=article>"},
            "2026-03-04",
        ),
        ("<p>February 31, 2026</p>", {}, None),
        ("", {"url": "http://news.test/2026/03/04/flood"}, "2026-03-04"),
    ],
)
def test_the_date(top, options, day):
    assert article(top=f"<h1>Flood</h1>{top}", **options)["published"] == (
        day and f"{day}T00:00:00Z"
    )


def test_a_byline_is_found_by_a_title_that_is_no_heading():
    top = "<p>May 9, 2026" + "<p>Text" * 200 + "<b>Flood in town</b><p>By Ann Lee<p>March 4, 2026"
    record = article("<title>Flood in town</title>", top)
    assert (record["author"], record["published"]) == ("Ann Lee", "2026-03-04T00:00:00Z")


def test_a_comment_gives_neither_author_nor_date():
    comment = "<div id=comments><a rel=author>Ann</a><time datetime=2026-03-04>Today</time></div>"
    record = article(end=comment)
    assert (record["author"], record["published"]) == (None, None)


@pytest.mark.parametrize(
    "body",
    [
        "",
        '{"text": "A flood"}',
        "<nav><a href=/>Home</a></nav><noscript>Enable JavaScript</noscript>",
    ],
)
def test_a_page_with_no_text_gives_no_record_and_says_so(body):
    extraction = extract(body, {"auto": "article"})
    assert not extraction.records
    assert failures_of(extraction) == [("EMPTY", "(auto)", "auto: article", 1)]
