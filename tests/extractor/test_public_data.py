import json
import re
from collections import Counter

import lxml.html
import pytest
from selectolax.lexbor import LexborHTMLParser

from fyke import v1
from fyke.content import dom
from fyke.content.charsets import decode_text
from fyke.steps import StepError, check_step
from fyke.steps.chain import Chain
from fyke.steps.page import ParsedPage
from fyke_extractor.engine.engine import Engine
from tests.extractor.support import extract, page, run, values_of
from tests.support.programs import public_data

SELECTORS = [
    *("a[href]", "div p", "ul > li", "h1, h2, h3", "p + p", "h2 ~ p", "li:nth-child(2n+1) a"),
    *('a[href^="http"]', "img:not([alt])", "div:has(> img)", "[class*=nav] a", "p:first-of-type"),
]
PATHS = [
    *("//a/@href", "//div[@id]/@id", "//ul/li[1]//a/@href", "(//a)[last()]/@href", "count(//p)"),
    *(
        "//h2/following-sibling::p[1]/a/@href",
        "//a[contains(@href, 'http')]/ancestor::div[1]/@class",
    ),
    *("//img[not(@alt)]/@src | //meta/@name", "count(//*[count(*) > 3])"),
]


@pytest.fixture(scope="module")
def real_pages():
    files = sorted(public_data("pages").rglob("*.html"))
    assert len(files) == 117
    return [file.read_bytes() for file in files]


def parsed(body):
    return ParsedPage(page(body, charset="utf-8", media_type="text/html"))


def test_css_agrees_with_selectolax(real_pages):
    compared = 0
    for body in real_pages:
        ours, theirs = parsed(body), LexborHTMLParser(body.decode("utf-8-sig", "replace"))
        own, other = ours.tree.select("*"), theirs.css("*")
        if [node.tag.lower() for node in own] != [node.tag.lower() for node in other]:
            continue
        compared += 1
        own_places = {node: place for place, node in enumerate(own)}
        other_places = {node.mem_id: place for place, node in enumerate(other)}
        for selector in SELECTORS:
            found = Chain([f"css {selector}:ohtml"]).run(ours, ours)
            expected = sorted({other_places[node.mem_id] for node in theirs.css(selector)})
            assert [own_places[node] for node in found] == expected, selector
    assert compared > 100


def test_xpath_agrees_with_lxml(real_pages):
    compared = 0
    for body in real_pages:
        ours = parsed(body)
        theirs = lxml.html.document_fromstring(body, lxml.html.HTMLParser(encoding="utf-8"))
        own = [(node.tag.lower(), len(node.select(":scope > *"))) for node in ours.tree.select("*")]
        if own != [(node.tag, len(node.findall("*"))) for node in theirs.iter("*")]:
            continue
        compared += 1
        for path in PATHS:
            found = theirs.xpath(path)
            expected = (
                [each for each in found if each.strip()] if isinstance(found, list) else [found]
            )
            assert Chain([f"xpath {path}"]).run(ours, ours) == expected, path
    assert compared > 60


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)))


def test_article_finds_the_main_text():
    """By the benchmark's own measure: the mean precision and recall of runs of four words."""
    folder = public_data("pages/article-benchmark")
    precisions, recalls = [], []
    for name, truth in json.loads((folder / "ground-truth.json").read_text()).items():
        body = (folder / f"html/{name}.html").read_bytes()
        found = shingles("".join(run(body, "article", url=truth["url"], charset="utf-8")))
        wanted = shingles(truth["articleBody"])
        precisions.append((found & wanted).total() / found.total())
        recalls.append((found & wanted).total() / wanted.total())
    precision, recall = sum(precisions) / len(precisions), sum(recalls) / len(recalls)
    assert 2 * precision * recall / (precision + recall) >= 0.95


def test_the_jsonpath_suite():
    cases = json.loads((public_data("jsonpath") / "cts.json").read_text())["tests"]
    accepted = []
    for case in cases:
        line = f"jpath {case['selector']}"
        if case.get("invalid_selector"):
            try:
                check_step(line)
            except StepError:
                continue
            accepted.append(case["selector"])
            continue
        field = v1.Field(
            name="x", first_of=[{"steps": [line]}], type="FIELD_TYPE_OBJECT", many=True
        )
        engine = Engine(v1.Job(rules=[v1.Rule(fields=[field])]))
        found = values_of(engine.extract(page(json.dumps(case["document"]))).extraction)[0]["x"]
        assert found in case.get("results", [case.get("result")]), case["name"]
    assert len(cases) == 703
    # A step's line has no way to give white space around its path: these two are `jpath $`.
    assert accepted == [" $", "$ "]


def test_stack_overflows_published_values():
    folder = public_data("sites/stackoverflow")
    question = {
        "Question": "css .question-hyperlink:text",
        "Answers": "css .status strong:text",
        "Votes": "css .vote-count-post:text",
        "Tagged": ["css .post-tag:text", "join ', '"],
        "Asked on": "css .relativetime:text",
        "Asker": "css .user-details a:text",
        "Permalink": {"steps": "css .question-hyperlink:[href]", "type": "url"},
    }
    fields = {
        "menu": {"each": "css #hmenus a", "fields": {"name": "css :text", "to": "css :[href]"}},
        "questions": {"each": "css .question-summary:lt(5)", "fields": question},
        "tags": {
            "each": "css #h-related-tags ~ div:lt(10)",
            "fields": {"name": "css a:text", "count": "css .item-multiplier-count:text"},
        },
    }
    body = (folder / "stackoverflow.html").read_bytes()
    (found,) = values_of(extract(body, {"fields": fields}, url="http://stackoverflow.com/"))
    lines = [f'{each["name"]} ("{each["to"]}")' for each in found["menu"]]
    lines += [f"{name}: {value}" for each in found["questions"] for name, value in each.items()]
    lines += [f"{each['name']} ({each['count']})" for each in found["tags"]]
    published = (line.strip() for line in (folder / "expected.txt").read_text().splitlines())
    assert lines == [line for line in published if line and line[0] != "#"]


def test_hacker_news_points_come_from_the_next_row():
    body = (public_data("sites/hacker-news") / "hn.html").read_text()
    points = {"steps": ["css + tr .score:text", r"reg /\d+/"], "type": "int"}
    fields = {"id": "css :[id]", "title": "css .titleline > a:text", "points": points}
    stories = values_of(extract(body, {"each": "css tr.athing", "fields": fields}))
    scores = dict(re.findall(r'id="score_(\d+)">(\d+) point', body))
    assert (len(stories), len(scores)) == (30, 29)
    assert {each["id"]: str(each["points"]) for each in stories if each["points"]} == scores
    assert all(each["title"] for each in stories)


def test_encodings_are_sniffed_as_browsers_sniff_them():
    folder = public_data("encoding/html5lib")
    cases = [
        case
        for file in sorted(folder.glob("*.dat"))
        for case in re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", file.read_bytes(), re.DOTALL)
    ]
    assert len(cases) == 82
    for body, name in cases:
        assert decode_text(page(body)) == dom.decode(body, name.decode())
        # With no declaration and only ASCII, any fallback gives the same text.
        if name.lower() != b"windows-1252":
            assert ParsedPage(page(body)).encoding.lower() == name.decode().lower()
    big5 = (folder / "test_big5.txt").read_bytes()
    assert decode_text(page(big5)) == big5.decode("big5")


def test_real_pages_in_old_encodings_are_readable():
    folder = public_data("encoding/real-pages")
    for name, encoding in json.loads((folder / "expected.json").read_text()).items():
        body = (folder / name).read_bytes()
        # These declare UTF-8, and a browser believes them.
        codec = "utf-8" if name[7:9] in ("da", "de", "es") else encoding.replace("GB-", "gb")
        expected = body.decode(codec, "replace").removeprefix("\ufeff")
        words = re.compile(r"\w+").findall
        assert words(decode_text(page(body))) == words(expected), name


@pytest.mark.parametrize(
    ("body", "charset"),
    [
        ("\ufeff<p>中文网页的标题和内容".encode(), "windows-1251"),
        ("\ufeff<p>中文网页的标题和内容".encode("utf-16-le"), ""),
        ("<meta charset=big5><p>中文网页的标题和内容".encode("gbk"), "gb2312"),
        ("<meta charset=gbk><p>中文网页的标题和内容".encode("gbk"), "no-such-label"),
        ("<p>中文网页的标题和内容".encode("gbk"), ""),
        ("<?xml version='1.0' encoding='GB2312'?><p>中文网页的标题和内容</p>".encode("gbk"), ""),
    ],
)
def test_the_mark_then_the_header_then_the_page_then_detection(body, charset):
    assert run(body, "css p:text", charset=charset) == ["中文网页的标题和内容"]
