"""RuiJi's job files, and its paging."""

import json
import re
import time

import pytest

from fyke import v1
from fyke.languages import SourceError, compile_sources, load_job, to_yaml
from fyke.templates import build_request
from tests.languages.support import compiled, crawled, extraction, refusal, values_of

EVERY_SETTING = """\
##setting
[id]
news-1
[delay]
0
[corn]
0 0/5 * ? * 2-6

##request
[address]
http://news.example/{# now("yyyy-MM-dd") #}?p={# page(1,9) #}&at={# limit(1,9,20) #}&_={#ticks()#}
[method]
post
[headers]
Accept: text/html, */*; q=0.01
X-From:http://news.example/
[data]
{"a": {"b": 1}}
[contentType]
application/json
[cookie]
a=1
[useCookie]
true
[charset]
gbk
[ua]
Example/1.0
[ip]
127.0.0.2
[timeout]
15000
[username]
me
[password]
secret
[proxy]
127.0.0.1 3128 socks5 user p@ss

##storage
file out/news.jsonl
file out/
api http://127.0.0.1:9000/insert

##extract
[tile]
css h2 a[href]
"""


def test_every_setting():
    assert to_yaml(compiled("daily.feed", EVERY_SETTING)) == """\
name: news-1
start:
  - url: http://news.example/{now}?p={page}&at={offset}&_={ticks}
    method: POST
    body: '{{"a": {{"b": 1}}}}'
    content_type: application/json
    vars:
      now: {now: true, format: "%Y-%m-%d"}
      page: {start: 1, end: 9}
      offset: {start: 0, end: 160, step: 20}
      ticks: {now: true, format: unix_ms}
request:
  headers: {Accept: "text/html, */*; q=0.01", X-From: "http://news.example/"}
  user_agent: Example/1.0
  proxy: socks5://user:p%40ss@127.0.0.1:3128
  egress: "127.0.0.2"
  cookies: a=1
  auth: {username: me, password: secret}
  timeout: 15s
  charset: gbk
rules:
  - table: daily
    each: css h2 a[href]
    fields:
      value: {}
schedule: "0 0/5 * * * 1-5"
output:
  - out/news.jsonl
  - out/{table}.jsonl
  - http://127.0.0.1:9000/insert
"""  # fmt: skip


def test_an_empty_value_means_the_default():
    empty = "[method]\n[ua]\nauto\n[proxy]\n\n[timeout]\n[username]\n"
    job = compiled("a.ruiji", f"##request\n[address]\nhttp://h/\n{empty}##extract\ncss a")
    assert not job.HasField("request")
    assert list(job.starts) == [v1.Start(request=v1.RequestTemplate(url="http://h/"))]


def test_data_takes_calls_a_header_takes_braces_and_an_id_takes_spaces():
    job = compiled(
        "a.ruiji",
        "##setting\n[id]\nmy feed\n##request\n[address]\nhttp://h/\n[method]\npost\n"
        '[data]\n{"a":\n{"p": {# page(1,2) #}}}\n[headers]\nId: {AB-12}\n##extract\ncss a',
    )
    (start,) = job.starts
    assert [(each.name, each.numbers.end) for each in start.vars] == [("page", 2)]
    assert build_request(start.request, {"page": 2}).body == b'{"a":\n{"p": 2}}'
    assert (job.name, job.request.headers["Id"]) == ("my-feed", "{AB-12}")


def test_use_cookie_false_sends_none():
    job = compiled("a.ruiji", "##request\n[useCookie]\nfalse\n##extract\ncss a")
    assert job.request.cookie_mode == v1.COOKIE_MODE_NONE


def test_what_has_no_effect_is_reported(tmp_path):
    text = "##setting\n[delay]\n5\n##request\n[data]\na=1\n##extract\ncss a\n[block]\n#b\ncss b"
    (tmp_path / "a.ruiji").write_text(text)
    assert [each.split("a.ruiji:")[1][:30] for each in load_job(tmp_path / "a.ruiji").warnings] == [
        "6:1: warning: [data] is not se",
        "3:1: warning: [delay] has no e",
        "10:1: warning: no [blocks] lin",
    ]


def test_one_feeds_cookie_never_joins_another_feeds_site():
    def feed(name, more=""):
        text = f"##request\n[address]\nhttp://{name}/\n{more}\n##extract\ncss a"
        return v1.Source(name=f"{name}.feed", text=text)

    assert len(compile_sources([feed("a"), feed("b")]).starts) == 2
    with pytest.raises(SourceError, match=r"b\.feed:3:1: .* different request options"):
        compile_sources([feed("a", "[cookie]\nid=1"), feed("b")])


def rule(name, wildcard, *features):
    lines = ["##rule", "[wildcard]", wildcard, "[feature]", *features, "##extract", "[meta]"]
    return "\n".join([*lines, "#rule", f"const {name}"])


@pytest.mark.parametrize(
    ("url", "html", "winners"),
    [
        ("http://news.example/2022/A.html", "<p>", ["plain"]),
        ("http://news.example/2022/a.html", "<h1>a</h1>", ["titled"]),
        ("http://news.example/2022/a.html", "<h1>a</h1><video>b</video>", ["video"]),
        ("http://news.example/22/a.html", "<h1>a</h1>", []),
    ],
)
def test_of_the_rules_that_fit_the_one_with_most_features_wins(url, html, winners):
    wildcard = "http://news.example/????/a.*"
    texts = {"plain": [], "video": ["css h1", "css video"], "titled": ["css h1"]}
    job = compile_sources(
        v1.Source(name=f"{name}.rule", text=rule(name, wildcard, *features))
        for name, features in texts.items()
    )
    assert [json.loads(r.json)["rule"] for r in extraction(job, html, url).records] == winners


def test_a_feed_hands_its_links_to_the_rules_which_append_later_pages(fyke, site, tmp_path):
    pager = '<p class="pager">' + "".join(f'<a href="/a/1{n}">x</a>' for n in ("", "_2", "_3"))
    news = site(
        {
            "/list": '<h1>List</h1><h2><a href="/a/1">1</a></h2><a class="next" href="/more">m</a>',
            "/more": '<h1>More</h1><h2><a href="/a/2">2</a></h2>',
            "/a/1": f"<h1>First</h1><main>one</main>{pager}",
            "/a/1_2": f"<h1>First, 2</h1><main>two</main>{pager}",
            "/a/1_3": f"<h1>First, 3</h1><main>three</main>{pager}",
            "/a/2": "<h1>Second</h1><main>all</main>",
        }
    )
    feed = f"""
        ##request
        [address]
        {news.url}/list?at={{# limit(2,2,20) #}}&year={{# now("yyyy") #}}&_={{# ticks() #}}
        [ua]
        Example/1.0
        ##extract
        [tile]
        css h2:ohtml
        [paging]
        css a.next[href]
    """
    article = f"""
        ##rule
        [wildcard]
        {news.url}/*
        ##extract
        [meta]
        #title
        css h1:text
        #content
        css main:text
        [paging]
        css .pager a[href]
    """
    records = crawled(fyke, tmp_path, {"news.feed": feed, "article.rule": article})
    assert sorted(map(values_of, records), key=str) == [
        {"title": "First", "content": "one\ntwo\nthree"},
        {"title": "Second", "content": "all"},
    ]
    assert {record["_table"] for record in records} == {"article"}
    assert {hit.headers["User-Agent"] for hit in news.hits} == {"Example/1.0"}
    ticks = re.fullmatch(r"/list\?at=20&year=20\d\d&_=(\d+)", next(iter(news.counts)))
    assert abs(int(ticks[1]) / 1000 - time.time()) < 600


def test_tiles_are_paged_with_the_same_rules_and_stored(fyke, site, tmp_path):
    shop = site({"/": '<li>a</li><li>b</li><a href="/2">next</a>', "/2": "<li>c</li>"})
    text = f"""
        ##request
        [address]
        {shop.url}/
        [method]
        POST
        [data]
        q=all
        ##storage
        file out.jsonl
        ##extract
        [tile]
        css li:text
        [paging]
        css a[href]
    """
    crawled(fyke, tmp_path, {"list.ruiji": text})
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["value"] for line in lines) == ["a", "b", "c"]
    assert [hit.body for hit in shop.hits if hit.method == "POST"] == [b"q=all"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("##requests", "1:1: unknown section ##requests; did you mean 'request'?"),
        ("##request\n[adress]\nx", "2:1: unknown setting '[adress]'; did you mean 'address'?"),
        ("##request\n[address]\nhttp://h/{# rand() #}", "3:10: cannot read 'rand()'"),
        ("##request\n[address]\nhttp://h/{# page(9,1) #}", "3:1: {page} never gets from 9 to 1"),
        ("##request\n[proxy]\nh", "3:1: a proxy is written as HOST PORT"),
        ("##request\n[ip]\nhere", "3:1: 'here' is no IP address"),
        ("##setting\n[cron]\n0 99 * * * ?", "3:1: '0 99 * * * *' is no schedule"),
    ],
)
def test_a_mistake(text, expected):
    assert refusal("a.feed", text + "\n##extract\ncss a").startswith(expected)
