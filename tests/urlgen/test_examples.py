import gzip
from datetime import UTC, datetime

from tests.support.programs import ROOT, free_port
from tests.support.site import Reply

PROSE = "The council met on Tuesday and agreed, after a long debate, to mend the old bridge. " * 5


def article(name):
    return f"""<html><body><nav><a href="/">Home</a> Subscribe now</nav><article>
    <h1>Page {name}</h1><time datetime="2022-06-01T08:00:00Z">1 June</time>
    <p>{PROSE}</p><h2>More on {name}</h2><p>{PROSE} See <a href="/plan">the plan</a>.</p>
    </article><footer>All rights reserved</footer></body></html>"""


def urlset(**lastmods):
    entries = (
        f"<url><loc>/{name}</loc><lastmod>{at}</lastmod></url>" for name, at in lastmods.items()
    )
    return gzip.compress(f"<urlset>{''.join(entries)}</urlset>".encode())


def test_news_from_a_feed_and_sitemaps(fyke, site):
    items = "".join(
        f"<item><title>Feed {name}</title><link>/{name}</link>"
        "<pubDate>Thu, 02 Jun 2022 12:00:00 +0200</pubDate></item>"
        for name in "ab"
    )
    news = site(
        {
            "/robots.txt": "User-agent: *\nSitemap: /index.xml",
            "/index.xml": "<sitemapindex><sitemap><loc>/s.xml.gz</loc></sitemap></sitemapindex>",
            "/s.xml.gz": Reply(
                urlset(b="2022-06-02", c="2022-06-01"), headers={"Content-Type": "application/gzip"}
            ),
            "/feed.xml": f"<rss><channel>{items}</channel></rss>",
            **{f"/{name}": article(name) for name in "abcd"},
        }
    )
    command = "run", ROOT / "examples/news/news.yaml", "--set", f"base={news.url}"
    records = sorted(fyke(*command, status=0).records, key=lambda record: record["_url"])
    assert [record["_url"] for record in records] == [f"{news.url}/{name}" for name in "abc"]
    first, _, third = records
    assert first["title"] == "Feed a"
    assert datetime.fromisoformat(first["published"]) == datetime(2022, 6, 2, 10, tzinfo=UTC)
    assert (third["title"], third["published"]) == ("Page c", "2022-06-01T08:00:00Z")
    assert "## More on c" in third["markdown"]
    assert f"[the plan]({news.url}/plan)" in third["markdown"]
    assert "Subscribe" not in third["markdown"]

    # A date with no time may mean any moment of today, so also one after the first run.
    news.routes["/s.xml.gz"] = urlset(b="2022-06-02", c="2022-06-01", d=datetime.now(UTC).date())
    later = fyke(*command, status=0).records
    assert sorted(record["_url"] for record in later) == [f"{news.url}/{name}" for name in "abcd"]
    assert [news.counts[f"/{name}"] for name in "abcd"] == [1, 1, 1, 1]


def test_a_site_without_robots_txt_has_its_usual_sitemap(fyke, site):
    routes = {"/feed.xml": "<rss/>", "/sitemap.xml": urlset(a="2022-06-01"), "/a": article("a")}
    done = fyke("run", ROOT / "examples/news/news.yaml", "--set", f"base={site(routes).url}")
    assert (done.status, [record["title"] for record in done.records]) == (0, ["Page a"])


def test_many_sites_from_a_csv(fyke, site, tmp_path):
    def company(number, pages, neighbour=""):
        links = "".join(f'<a href="/p/{page}">.</a>' for page in range(pages))
        routes = {
            "/": f'{links}<a href="/contact">Contact</a><a href="{neighbour}">A partner</a>',
            "/contact": f'<a href="mailto:info@{number}.test?subject=Hi">Write</a>',
        }
        return site(routes, host=f"127.0.0.{number}", default="<p>Nothing here</p>")

    unlisted = company(9, 0)
    large, small = company(2, 200), company(3, 3, neighbour=unlisted.url)
    rows = [("A1", large.url), ("B2", small.url), ("C3", small.url), ("BLANK", ""), ("NA", "n/a")]
    rows += [("DEAD", f"http://127.0.0.4:{free_port('127.0.0.4')}")]
    lines = ["ID;Name;Web site", *(f"{key};Name, Ltd;{url}" for key, url in rows)]
    (tmp_path / "companies.csv").write_text("\r\n".join(lines), "utf-8-sig")
    job = (ROOT / "examples/companies/companies.yaml").read_text()
    (tmp_path / "companies.yaml").write_text(job.replace("limits: {", "limits: {rate: 0, "))

    done = fyke("run", "companies.yaml", "--allow-net", "127.0.0.0/8", status=0)
    assert sorted((record["company"], record["email"]) for record in done.records) == [
        ("A1", "info@2.test"),
        ("B2", "info@3.test"),
        ("C3", "info@3.test"),
    ]
    assert large.counts.total() == 50
    assert not unlisted.hits
    starts = fyke("export", "companies", "--starts", status=0)
    assert len(starts.records) == len(rows)
    assert all(key in starts.out for key, _ in rows)
