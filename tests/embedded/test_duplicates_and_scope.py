"""Session ids, canonical pages and a site's www twin, through `fyke run`."""

import pytest
import yaml

from tests.support.site import Reply


def run(fyke, tmp_path, **job):
    (tmp_path / "job.yaml").write_text(yaml.safe_dump({"limits": {"rate": 0}, **job}))
    return fyke("run", "job.yaml", status=0).records


def links(*hrefs):
    return "".join(f'<a href="{href}">x</a>' for href in hrefs)


def test_dropped_params_go_from_the_path_too_in_any_letter_case(fyke, site, tmp_path):
    hrefs = ["/a;jsessionid=A1", "/a;JSESSIONID=B2", "/a?jSessionId=C3", "/a;v=2;jsessionid=D4?q=1"]
    hrefs += ["/d;jsessionid=E5/b", "/d/b?Sid9=1", "/a;other=1"]
    shop = site({"/": links(*hrefs)}, default="<h1>Page</h1>")
    records = run(
        fyke,
        tmp_path,
        start=shop.url,
        scope={"drop_params": ["JSessionID", r"/^sid\d$/"]},
        rules=[{"follow": "css a:[href]"}, {"when": "css h1", "fields": {"t": "css h1:text"}}],
    )
    paths = ["/a", "/a;other=1", "/a;v=2?q=1", "/d/b"]
    assert sorted(record["_url"] for record in records) == [shop.url + path for path in paths]


def test_of_pages_with_one_key_the_canonical_one_wins(fyke, site, tmp_path):
    def article(title, canonical=""):
        return f'<link rel="Canonical" href="{canonical}">' * bool(canonical) + f"<h1>{title}</h1>"

    by_header = Reply(article("Header"), headers={"Link": '</wiki/Z_header>; rel="canonical"'})
    pages = {
        "/wiki/Big_Apple": article("New York", "/wiki/New_York"),
        "/wiki/New_York": article("New York", "New_York#top"),
        "/wiki/A_cafe": article("Café", "/wiki/Zé"),
        "/wiki/Z%c3%a9": article("Café", "/wiki/Zé"),
        "/wiki/A_mirror": article("Mirror", "https://main.example/wiki/Z_mirror"),
        "/wiki/Z_mirror": article("Mirror", "https://main.example/wiki/Z_mirror"),
        "/wiki/A_header": by_header,
        "/wiki/Z_header": by_header,
        "/wiki/A_alias": article("Target", "/wiki/Z_target"),
        "/wiki/Z_target": article("Target"),
        "/wiki/A_plain": article("Plain"),
        "/wiki/Z_plain": article("Plain"),
    }
    wiki = site({"/": links(*pages), **pages})
    rule = {"match": "*/wiki/*", "key": "title", "fields": {"title": "css h1:text"}}
    records = run(fyke, tmp_path, start=wiki.url, rules=[{"follow": "css a:[href]"}, rule])
    assert {each["title"]: each["_url"].rpartition("/")[2] for each in records} == {
        "New York": "New_York",
        "Café": "Z%c3%a9",
        "Mirror": "Z_mirror",
        "Header": "Z_header",
        "Target": "Z_target",
        "Plain": "A_plain",
    }
    why = fyke("why", f"{wiki.url}/wiki/Big_Apple", status=0).out
    assert f"a duplicate of the one from {wiki.url}/wiki/New_York" in why


@pytest.mark.parametrize(
    ("start", "twin"),
    [("shop.localhost", "www.shop.localhost"), ("www.shop.localhost", "shop.localhost")],
)
def test_a_site_is_in_scope_with_and_without_www(fyke, site, tmp_path, start, twin):
    shop = site(default="<h1>Page</h1>")
    hosts = (twin, "blog.shop.localhost", "wwwshop.localhost")
    shop.routes["/"] = links(*(f"http://{host}:{shop.port}/p" for host in hosts))
    rules = [{"follow": "css a:[href]"}, {"match": "*/p", "fields": {"t": "css h1:text"}}]
    records = run(fyke, tmp_path, start=f"http://{start}:{shop.port}/", rules=rules)
    assert [record["_url"] for record in records] == [f"http://{twin}:{shop.port}/p"]
