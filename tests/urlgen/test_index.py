import gzip
import html
import json
import random
from datetime import datetime

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.web import weburl
from fyke_urlgen import index, xmlstream
from tests.support.programs import public_data
from tests.support.site import Reply

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def read(body, url="https://a.test/s/map.xml", **fields):
    body = body.encode() if isinstance(body, str) else body
    return index.read(v1.ReadIndexRequest(url=url, body=body, **fields))


def urls(entries):
    return [entry.url for entry in entries]


def sitemap(*entries, root="urlset", entry="url"):
    inner = "".join(
        f"<{entry}><loc>{loc}</loc>{f'<lastmod>{when}</lastmod>' if when else ''}</{entry}>"
        for loc, _, when in (each.partition(" @") for each in entries)
    )
    return f'<?xml version="1.0" encoding="UTF-8"?><{root} {NAMESPACE}>{inner}</{root}>'


def test_public_sitemaps():
    folder = public_data("sitemaps")
    expected = json.loads((folder / "expected-counts.json").read_text())
    found = {name: read((folder / "files" / name).read_bytes()) for name in expected}
    assert {name: len(each.pages) + len(each.sitemaps) for name, each in found.items()} == expected
    assert len(found["sitemap.index.xml"].sitemaps) == 15


def test_public_feeds():
    folder = public_data("feeds")
    count = 0
    for path in sorted((folder / "input").iterdir()):
        encoding = "latin-1" if path.stem == "encoding" else "utf-8"
        text = (folder / f"expected/{path.stem}.json").read_text(encoding)
        expected = json.loads(text)["feed"]
        found = read(path.read_bytes(), url="")
        items = [item for item in expected["items"] if item.get("link")]
        links = [item["link"].strip() for item in items]
        assert urls(found.pages) == [weburl.normalize(link) or link for link in links], path.name
        count += len(items)
        if "\ufffd" in text:
            assert found.title == "UOL Noticias"
            assert not any("\ufffd" in entry.title for entry in found.pages)
            continue
        assert found.title == " ".join(expected["title"].split()), path.name
        for entry, item in zip(found.pages, items, strict=True):
            assert entry.title == " ".join(html.unescape(item.get("title", "")).split()), path.name
            if "isoDate" in item:
                assert entry.modified.ToJsonString()[:19] == item["isoDate"][:19], path.name
    assert count == 434


@pytest.mark.parametrize(
    "change",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(gzip.compress(text.encode())),
        lambda text: gzip.compress(text[:90].encode()) + gzip.compress(text[90:].encode()),
        lambda text: b"\xef\xbb\xbf\r\n " + text.encode(),
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        lambda text: text.replace("&amp;", "&"),
        lambda text: text.replace("é", "&eacute;"),
        lambda text: text.replace(NAMESPACE, ""),
        lambda text: text.replace("/x?a=1&amp;copy=2", "\n<![CDATA[/x?a=1&copy=2]]>\n"),
        lambda text: text.replace("<url>", "<url><i:image xmlns:i='i'><i:loc>/i</i:loc></i:image>"),
        lambda text: f"Warning: a plugin spoke<br>\n{text}<script>cache()</script>",
        lambda text: "https://a.test/x?a=1&copy=2\r\n\r\n https://a.test/s/é \r\n",
    ],
)
def test_sitemaps_as_sites_serve_them(change):
    found = read(change(sitemap("/x?a=1&amp;copy=2", "é")))
    assert urls(found.pages) == ["https://a.test/x?a=1&copy=2", "https://a.test/s/%C3%A9"]


@pytest.mark.parametrize("shape", ["sitemap", "rss", "rdf", "atom"])
def test_no_entry_is_lost_between_chunks(shape, monkeypatch):
    links = [f"https://a.test/{number}" for number in range(40)]
    items = "".join(f"<item><link>{link}</link></item>" for link in links)
    entries = "".join(f'<entry><link href="{link}"/></entry>' for link in links)
    body = {
        "sitemap": sitemap(*links),
        "rss": f"<rss><channel><title>T</title>{items}</channel></rss>",
        "rdf": f"<r:RDF xmlns:r='r'><channel><title>T</title></channel>{items}</r:RDF>",
        "atom": f"<feed><title>T</title>{entries}</feed>",
    }[shape]
    for size in range(1, 120, 3):
        monkeypatch.setattr(xmlstream, "_CHUNK_BYTES", size)
        found = read(body)
        assert (urls(found.pages), found.title) == (links, "" if shape == "sitemap" else "T")


def test_since_keeps_whatever_may_have_changed():
    kept = ["/undated", "/day @2022-06-02", "/month @2022-06", "/zone @2022-06-02T08:00-05:00"]
    kept += ["/nonsense @soon", "/unknown @0001-01-01T00:00:00Z"]
    old = ["/yesterday @2022-06-01", "/morning @2022-06-02T11:59:59.5Z"]
    found = read(sitemap(*kept, *old), since=datetime(2022, 6, 2, 12))
    assert urls(found.pages) == ["https://a.test" + each.split()[0] for each in kept]
    assert list(found.unchanged) == ["https://a.test/yesterday", "https://a.test/morning"]
    both = read(sitemap(*kept, *old), since=datetime(2022, 6, 2, 12), keep_unchanged=True)
    assert (len(both.pages), both.unchanged) == (len(kept + old), found.unchanged)


def test_an_atom_entry_is_dated_by_publication_and_filtered_by_update():
    found = read(
        """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><entry>
        <title type="html">A &lt;b>bold&lt;/b> &amp;amp; new</title>
        <link rel="edit" href="edit"/><link href="post"/>
        <published>2020-01-01T00:00:00Z</published><updated>2022-07-01T00:00:00Z</updated>
        </entry></feed>""",
        since=datetime(2022, 6, 1),
    )
    [entry] = found.pages
    assert (entry.url, entry.title) == ("https://a.test/blog/post", "A bold & new")
    assert entry.modified.ToDatetime() == datetime(2020, 1, 1)


@pytest.mark.parametrize(
    ("body", "names"),
    [
        (
            "User-agent: *\nDisallow: /x\nSITEMAP : /a.xml # main\nsitemap:https://a.test/b",
            "a.xml b",
        ),
        ("User-agent: *\nDisallow:", "sitemap.xml"),
        ("", "sitemap.xml"),
        ("<!doctype html><html>Not found</html>", "sitemap.xml"),
    ],
)
def test_robots_txt_names_sitemaps_or_leaves_the_usual_one(body, names):
    found = read(body, url="https://a.test/robots.txt")
    assert urls(found.sitemaps) == [f"https://a.test/{name}" for name in names.split()]
    assert not found.pages


def test_a_hand_made_feed_loses_no_entry():
    items = "".join(
        f"<item><title>1 < {n} &nbsp;&#3;& more</title><description>a<br>b <p>c</description>"
        f"<media:content url='x'/><link>/{n}?a&b</link></item>"
        for n in (2, 3)
    )
    found = read(f"<rss><channel>{items}</channel></rss>")
    assert [(entry.url, entry.title) for entry in found.pages] == [
        (f"https://a.test/{n}?a&b", f"1 < {n} & more") for n in (2, 3)
    ]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "private").write_text("PRIVATE")
    entities = (
        f'<!ENTITY file SYSTEM "{tmp_path}/private"><!ENTITY a "PRIVATE"><!ENTITY b "&a;&a;">'
    )
    found = read(f"<!DOCTYPE urlset [{entities}]><urlset><url><loc>/&file;&b;</loc></url></urlset>")
    assert urls(found.pages) == ["https://a.test/&file;&b;"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<!DOCTYPE html><html><a href='/x'>x</a>\nhttps://a.test/\n</html>", "but a web page"),
        (sitemap("/a<br>", "/b"), "XML is broken"),
        ("<other/>", "not a sitemap"),
        ('{"error": 1}', "not a sitemap"),
        (sitemap("/a", "/b")[:-20], "cut short"),
        (gzip.compress(sitemap("/a").encode())[:-12], "cut short"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
        (gzip.compress(b" " * 2_000_000), "limit of 1 MiB"),
        (sitemap(*"abcd"), "limit of 3 entries"),
        ("<urlset><url>" + "<a/>" * 100_000, "one entry passes"),
    ],
    ids=range(10),
)
def test_refusals(body, message, monkeypatch):
    monkeypatch.setattr(index, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(index, "MAX_ENTRIES", 3)
    monkeypatch.setattr(xmlstream, "MAX_ENTRY_BYTES", 200_000)
    with pytest.raises(BadInputError, match=message):
        read(body)


def test_damage_gives_entries_or_a_refusal():
    generator = random.Random(5)
    feed = "<rss><channel><item><link>/a</link><pubDate>1 Jun 22 10:00 EST</pubDate></item>"
    samples = [sitemap("/a @2022-06-01T00:00:00Z"), feed + "</channel></rss>"]
    outcomes = set()
    for _ in range(1500):
        body = bytearray(generator.choice(samples).encode())
        for _ in range(generator.randint(1, 3)):
            body[generator.randrange(len(body))] = generator.choice(b"<>&/:9 \0\xff;")
        try:
            outcomes.add(len(read(bytes(body)).pages))
        except BadInputError:
            outcomes.add("refused")
    assert {1, "refused"} <= outcomes


def test_the_command_walks_a_site_from_its_robots_txt(site, fyke):
    children = "/a.xml.gz", "/gone.xml", "/index.xml", "/old.xml @2020-01-01"
    twice = gzip.compress(gzip.compress(sitemap("/new", "/old @2020-01-01").encode()))
    served = site(
        {
            "/robots.txt": "Sitemap: /index.xml",
            "/index.xml": sitemap(*children, root="sitemapindex", entry="sitemap"),
            "/a.xml.gz": Reply(twice, headers={"Content-Encoding": "gzip"}),
        }
    )
    done = fyke("urls", "--sitemap", served.url, "--since", "2022-01-01", status=3)
    assert done.out == f"{served.url}/new\n"
    assert "/gone.xml: HTTP status 404" in done.err
    assert served.counts == {"/index.xml": 1, "/a.xml.gz": 1, "/gone.xml": 1}


@pytest.mark.parametrize(
    ("written", "hour"),
    [
        ("Mon, 06 Jun 2022 10:00:00 -05:00", 15),
        ("Mon, 06 Jun 2022 10:00:00 CEST", 8),
        ("Mon, 06 Jun 2022 10:00:00 CST", 16),
        ("Mon, 06 Jun 2022 10:00:00 GMT+2", 8),
        ("Mon, 06 Jun 2022 10:00:00 +02", 8),
        ("Mon, 06 Jun 2022 10:00:00 +0200 (CEST)", 8),
        ("Mon, 06 Jun 2022 10:00:00 +0000 GMT", 10),
        ("Mon, 06 Jun 2022 1:00 pm EDT", 17),
        ("Mon Jun  6 10:00:00 JST 2022", 1),
        ("2022-06-06 10:00:00 UTC", 10),
        ("Mon, 06 Jun 2022", 0),
        ("2022-06-06-05:00", 5),
        ("Mon, 06 Jun 2022 10:00:00 IST", None),
        ("Mon, 06 Jun 2022 10:00:00 XYZ", None),
    ],
)
def test_a_feeds_zone_is_read_and_never_guessed(written, hour):
    item = f"<item><link>/1</link><pubDate>{written}</pubDate></item>"
    (entry,) = read(f"<rss><channel>{item}</channel></rss>").pages
    found = entry.modified.ToDatetime() if entry.HasField("modified") else None
    assert found == (None if hour is None else datetime(2022, 6, 6, hour))


def test_an_rss_title_that_is_escaped_twice_reads_as_in_a_feed_reader():
    item = "<item><link>/1</link><title><![CDATA[It&#8217;s A &amp; B&copy=1]]></title></item>"
    assert read(f"<rss><channel>{item}</channel></rss>").pages[0].title == "It’s A & B&copy=1"


def test_a_text_sitemaps_bad_lines_are_named(site, fyke):
    lines = "# pages\nhttps://a.test/1\nwww.a.test/2\nSitemap: /more.txt\nhttps://a.test/3\n"
    served = site({"/s.txt": lines, "/more.txt": "https://a.test/4"})
    done = fyke("urls", "--sitemap", f"{served.url}/s.txt", status=3)
    assert done.out.split() == ["https://a.test/1", "https://a.test/3", "https://a.test/4"]
    assert done.err == "fyke: the entry 'www.a.test/2' is not an http or https URL\n"


def test_a_sitemap_that_is_not_understood_does_not_pass_for_an_empty_one():
    assert urls(read("<urlset><loc>/1</loc></urlset>").pages) == ["https://a.test/1"]
    assert not read("<urlset/>").pages
    with pytest.raises(BadInputError, match="no <url> or <sitemap>"):
        read("<urlset><urls><url><loc>/1</loc></url></urls></urlset>")
