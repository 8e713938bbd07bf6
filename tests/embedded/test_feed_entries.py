"""Untidy feeds and sitemaps, through `fyke run`."""

import json

from tests.support.site import Reply

DATE = "2022-06-01T08:00:00Z"
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
JSON_FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "items": [
        {
            "id": "1",
            "url": "/json",
            "title": "A & b",
            "date_published": "2022-06-01T10:00:00+02:00",
        },
        {"id": 2, "external_url": "/json-external", "date_modified": DATE},
        {"id": "3", "content_text": "A note with no page"},
    ],
}
SOURCES = {
    "/untitled.rss": """<rss><channel>
        <item><link>/untitled</link><pubDate>Wed, 01 Jun 2022 08:00:00 GMT</pubDate></item>
        </channel></rss>""",
    "/untitled.atom": f"""<feed xmlns="http://www.w3.org/2005/Atom">
        <entry><link href="/untitled-atom"/><title/><updated>{DATE}</updated></entry></feed>""",
    "/dc.rss": f"""<rss {DC}><channel>
        <item><link>/dc</link><title/><dc:title>Dublin</dc:title><dc:date>{DATE}</dc:date></item>
        <item><link>/both</link><dc:title>Other</dc:title><title>Own</title></item>
        </channel></rss>""",
    "/feed.json": Reply(
        "\ufeff" + json.dumps(JSON_FEED), headers={"Content-Type": "application/feed+json"}
    ),
    "/index.xml": """<sitemapindex>
        <sitemap><loc>/one.xml</loc><lastmod>2022</lastmod><loc>/two.xml</loc></sitemap>
        </sitemapindex>""",
    "/one.xml": "<urlset><url><loc>/first</loc><loc>/second</loc></url></urlset>",
    "/two.xml": "<urlset><url><loc>/third</loc></url></urlset>",
}


def test_every_entry_is_read_with_its_title_and_date(fyke, site, tmp_path):
    news = site(SOURCES, default="<h1>Story</h1>")
    feeds = ("untitled.rss", "untitled.atom", "dc.rss", "feed.json")
    starts = [{"feed": f"{news.url}/{name}"} for name in feeds]
    job = {
        "start": [*starts, {"sitemap": f"{news.url}/index.xml"}],
        "limits": {"rate": 0},
        "rules": [{"fields": {"h1": "css h1:text", "title": "var title", "date": "var date"}}],
    }
    (tmp_path / "job.json").write_text(json.dumps(job))
    records = fyke("run", "job.json", status=0).records
    assert {r["_url"].removeprefix(news.url): (r["title"], r["date"]) for r in records} == {
        "/untitled": (None, DATE),
        "/untitled-atom": (None, DATE),
        "/dc": ("Dublin", DATE),
        "/both": ("Own", None),
        "/json": ("A & b", DATE),
        "/json-external": (None, DATE),
        "/first": (None, None),
        "/second": (None, None),
        "/third": (None, None),
    }


def test_json_that_is_no_feed_is_refused(fyke, site):
    api = site({"/api": '{"items": [{"name": "Lamp"}]}'})
    done = fyke("urls", "--feed", f"{api.url}/api")
    assert done.status != 0
    assert "it is not a sitemap or a JSON Feed" in done.err
