import random

import pytest

from fyke import v1, weburl
from fyke.steps import STEP_NAMES, StepError, check_step
from fyke.steps.links import LinkResolver
from fyke.steps.page import ParsedPage
from tests.extractor.support import extract, page, run

LIST = """<div id=box><ul class=menu><li class=a>one</li><li>two <b>2</b></li><li class=a>three</li>
<li><a class=title href="/four?x=1">four</a></li></ul><p>after</p><p>last</p></div>"""
FEED = """<?xml version="1.0"?><rss xmlns="urn:feed" xmlns:dc="urn:dc"><channel>
<item id="1"><title>A &amp; B&nbsp;& C</title><link>http://a.test/1</link><pubDate>today</pubDate>
<dc:creator>ann</dc:creator><description><![CDATA[<p>Hi <b>there</b></p>]]></description></item>
<item id="2"><title>D</title><media:thumb url="t.png"/></item></channel></rss>"""
DATA = """{"items": [{"url": "/1", "n": 1, "html": "<b>x</b>"}, {"url": "/2", "n": 2, "no": null}],
"a-b": {"@type": "T"}}"""


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["css li:text"], ["one", "two 2", "three", "four"]),
        (["css li:eq(1):html"], ["two <b>2</b>"]),
        (["css li:eq(1):ohtml"], ["<li>two <b>2</b></li>"]),
        (["css b"], ["<b>2</b>"]),
        (["css a:[href]"], ["/four?x=1"]),
        (["css a.title[href]"], ["/four?x=1"]),
        (["css a.title[href]", "css a:text"], ["four"]),
        (["css a[href]:text"], ["four"]),
        (["css li::text"], ["one", "two ", "three"]),
        (["css li:eq(1) ::text"], ["two ", "2"]),
        (["css li:eq(1) *::text"], ["two ", "2"]),
        (["css a::attr(href)"], ["/four?x=1"]),
        (["css ul ::attr(class)"], ["menu", "a", "a", "title"]),
        (["css b, p:text"], ["2", "after", "last"]),
        (["css a::attr(href), b::text"], ["2", "/four?x=1"]),
        (["css a[href^=/four]:text"], ["four"]),
        (["css li[class!=a]:text"], ["two 2", "four"]),
        (["css li:first:text"], ["one"]),
        (["css li:last:text"], ["four"]),
        (["css li:eq(-2):text"], ["three"]),
        (["css li:gt(1):text"], ["three", "four"]),
        (["css li:lt(2):text"], ["one", "two 2"]),
        (["css li:even:text"], ["one", "three"]),
        (["css li:odd:text"], ["two 2", "four"]),
        (["css li:contains(two 2):text"], ["two 2"]),
        (["css li:contains('thr') + li a:text"], ["four"]),
        (["css ul:first > li:gt(0).a:text"], ["three"]),
        (["css li:not(:first, :last):text"], ["two 2", "three"]),
        (["css li:has(b:contains(2)):text"], ["two 2"]),
        (["css li:first-child:text"], ["one"]),
        (["css p:last, li:first:text"], ["one", "last"]),
        (["css ul", "css ul:[class]"], ["menu"]),
        (["css ul:ohtml", "css ul > .a:text"], ["one", "three"]),
        (["css ul:html", "css ul"], []),
        (["css ul:html", "css .a:text"], ["one", "three"]),
        (["css ul", "css div li"], []),
        (["css ul", "css :scope ul"], []),
        (["css :scope html b:text"], ["2"]),
        (["css a", "css :[class]"], ["title"]),
        (["css #box", "css > p:text"], ["after", "last"]),
        (["css ul", "css + p:text"], ["after"]),
        (["css ul", "css ~ p:text"], ["after", "last"]),
        (["xpath //li[@class='a']:text"], ["one", "three"]),
        (["xpath //li[2]:xml"], ["two <b>2</b>"]),
        (["xpath //b:oxml"], ["<b>2</b>"]),
        (["xpath //a:[href]"], ["/four?x=1"]),
        (["xpath //a/@href"], ["/four?x=1"]),
        (["xpath count(//li) div 2"], [2]),
        (["css li:eq(1)", "xpath //li:text"], ["two 2"]),
        (["css ul", "xpath //p | //b/text()"], ["2"]),
        (["css ul", "xpath following-sibling::p[2]:text"], ["last"]),
        (["css b", "reg /<.*>/"], ["<b>2</b>"]),
        (["css li:eq(1)", "clear B"], ["<li>two </li>"]),
        (["css li:eq(1)", "clear b -r"], ["<b>2</b>"]),
        (["css ul", "css li:gt(0) -r"], ['<ul class="menu"><li class="a">one</li>\n</ul>']),
        (["css li:eq(1):html", "css b -r"], ["two "]),
        (["css li:eq(1)", "css b:text -r"], ["<li>two <b></b></li>"]),
        (["css a", "css a:[href] -r"], ['<a class="title">four</a>']),
        (["css li:eq(1)", "xpath //b -r"], ["<li>two </li>"]),
        (["css a", "xpath //@href -r"], ['<a class="title">four</a>']),
        (["css li -r", "root", "css li:first:text"], ["one"]),
        (["css b", "root", "css p:first:text"], ["after"]),
        (["css li:text", "join ', '"], ["one, two 2, three, four"]),
        (["css p:text", "join"], ["after last"]),
        (["css a:[href]", "abs"], ["http://shop.test/four?x=1"]),
        (["url"], ["http://shop.test/a/page.html"]),
        (["css li:last", "markdown"], ["[four](http://shop.test/four?x=1)"]),
    ],
)
def test_on_html(steps, expected):
    assert run(LIST, *steps) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div>a<script>x()</script><style>p{}</style>b</div>", ["ab"]),
        ("<div>a<br>b<p>c</p>d<span>e</span></div>", ["a b c de"]),
        ("<div>\n  a \t&nbsp; b <!-- c --> </div>", ["a b"]),
        ("<div><table><tr><td>1<td>2</table></div>", ["1 2"]),
        ("<div> </div>", []),
    ],
)
def test_text_is_what_a_reader_sees(html, expected):
    assert run(html, "css div:text") == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["xpath //item/title:text"], ["A & B & C", "D"]),
        (["xpath //item/link:text"], ["http://a.test/1"]),
        (["xpath /rss/channel/item[2]:[id]"], ["2"]),
        (["xpath //dc:creator:text"], ["ann"]),
        (["xpath //media:thumb/@url"], ["t.png"]),
        (["css item > pubDate:text"], ["today"]),
        (["css dc|creator:text"], ["ann"]),
        (["css item:last", "xpath //title:oxml"], ["<title>D</title>"]),
        (["xpath //description:text", "css b:text"], ["there"]),
    ],
)
@pytest.mark.parametrize("media_type", ["", "text/html", "application/rss+xml"])
def test_on_xml(steps, expected, media_type):
    assert run(FEED, *steps, media_type=media_type) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["jpath $.items[0].n"], [1]),
        (["jpath ..url"], ["/1", "/2"]),
        (["jpath items[?@.n > 1].url"], ["/2"]),
        (["jpath items[?(@.n == 1)].url"], ["/1"]),
        (["jpath a-b.@type"], ["T"]),
        (["jpath ..no"], []),
        (["jpath items[*]", "jpath n"], [1, 2]),
        (["jpath ..html", "css b:text"], ["x"]),
        (["jpath a-b", "reg /.+/"], ['{"@type":"T"}']),
        (["jpath items[1]", "jpath $['no','n'] -r"], [{"url": "/2"}]),
    ],
)
def test_on_json(steps, expected):
    assert run(DATA, *steps) == run(DATA, *steps, media_type="text/html") == expected


@pytest.mark.parametrize(
    ("text", "step", "expected"),
    [
        ("a12 b34", r"reg /\d+/", ["12"]),
        ("a12 b34", r"reg /(\w)(\d+)/ 2 1", ["12 a"]),
        ("a12", r"reg /(?<=a)(?<n>\d)/ n", ["1"]),
        ("abc", r"reg /\d/", []),
        ("x/y/z w", r"reg /y/z/", ["y/z"]),
        ("x/ y", r"reg /x\/ y/", ["x/ y"]),
        ("a12 b34", r"reg /\d+/ -r", ["a b34"]),
        ("a,,b,c", "regS /,/", ["a b c"]),
        ("a,,b,c", "regS /(,)/ 2 0 9", ["c a"]),
        ("12 345 views", "regS / / 1", ["345"]),
        ("a,b,c", "regS /,/ 1 -r", ["a c"]),
        ("a1b2", r"regR /\d/", ["ab"]),
        ("a1b2", r"regR /(\d)/ <$1> \1", [r"a<1> \1b<2> \1"]),
        ("a1", r"regR /(?<n>\d)/ ${n}$$", ["a1$"]),
        ("a_b", 'regR /_/ " "', ["a b"]),
        ("xaxbx", "ex /x/", ["ab"]),
        ("xaxbx", "ex /x/ -a", ["ab"]),
        ("xaxbx", "ex /x|b/ -b", ["axbx"]),
        ("xaxbx", "ex x -e", ["xaxb"]),
        ("by me: a", "ex by me:", [" a"]),
        ("xaxbx", "ex /x/ -r", ["xxx"]),
        ("1[a]2[b]3", r"text /\[/ /\]/", ["a]2[b"]),
        ("]1[a", r"text /\[/ /\]/", []),
        ("1[a]2", r"text /\[/ /\]/ -r", ["1[]2"]),
        ("Photo.JPG", "exp ph?to.*", ["Photo.JPG"]),
        ("Photo.JPG", "exp *.png", []),
        ("a[1]", "exp a[1]", ["a[1]"]),
        ("a.jpg, b.png,c.jpg", "exp *.jpg /,/", ["a.jpg", "c.jpg"]),
        ("a.jpg,b.png", "exp *.jpg /,/ -r", ["b.png"]),
        ("abcdef", "slice 1 3", ["bc"]),
        ("abcdef", "slice -2", ["ef"]),
        ("abcdef", "slice 1 3 -r", ["adef"]),
        ("/item/42", "match //item/(.*)/", ["42"]),
        ("a42", r"match /\d+/", ["42"]),
        ("x; width:72px", r"expand /width:(\d+)px/ $1/16", ["72/16"]),
        ("72/16", "calc", ["4.5"]),
        ("(1 + 2) * -3 % 4 + 100/3", "calc 5", ["32.333"]),
        ("1234", "calc", ["1200"]),
        ("1/0", "calc", []),
        ("__import__('os')", "calc", []),
        ("x", "const a b", ["a b"]),
    ],
)
def test_on_text(text, step, expected):
    assert run(text, step) == expected


def test_a_header():
    headers = [v1.Header(name="X-Total", value=b"7")]
    assert run("", "header x-total", headers=headers) == ["7"]


def test_json_inside_a_script():
    html = '<script id=d type="application/json">{"a": "x  <y>"}</script>'
    assert run(html, "css #d:text") == ['{"a": "x  <y>"}']
    assert run(html, "css #d", "jpath a") == run(html, "css #d:text", "jpath a") == ["x  <y>"]


def test_json_ld():
    html = """<script type="application/ld+json">{broken</script>
    <script type="application/ld+json">//<![CDATA[
    [{"name": "a\nb"}, {"name": "c"}] //]]></script>"""
    assert run(html, "jsonld", "jpath name") == ["a\nb", "c"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("data = {a: 'x}', /* ] */ b: [1, .5,], c: !0, d: undefined};",
         {"a": "x}", "b": [1, 0.5], "c": True, "d": None}),
        ("if (data) f(); data=12; x", 12),
        ('{"data": ["a"]}', ["a"]),
        ("data = JSON.parse('{\"a\": 1}')", {"a": 1}),
        ("data = {a: run()}", None),
    ],
)  # fmt: skip
def test_a_javascript_literal(source, expected):
    assert run(f"<script>{source}</script>", "js data") == ([expected] if expected else [])


def test_a_table_with_spans_and_repeated_names():
    html = """<table><tr><th>Name<th>N<th>N<tr><td rowspan=2>a<br>b<td>1<td>
    <tr><td colspan=2>2<script>x</script></table>"""
    assert run(html, "table") == [
        {"Name": "a b", "N": "1", "N_3": None},
        {"Name": "a b", "N": "2", "N_3": "2"},
    ]


def test_pairs():
    html = """<table><tr><th colspan=2>Facts<tr><th>Colour:<td>red<tr><td>Size<td>L</table>
    <dl><dt>Tags<dd>a<dd>b</dl>"""
    assert run(html, "pairs") == [{"Colour": "red", "Size": "L", "Tags": ["a", "b"]}]
    assert run(html, "css tr", "pairs") == [{"Colour": "red", "Size": "L"}]


def test_markdown_survives_untidy_and_broken_links():
    html = '<p><a href="\n x.html ">a</a> <a href="http://[b">b</a> <img src=" /i.png" alt=c></p>'
    assert run(html, "css p", "markdown") == [
        "[a](http://shop.test/a/x.html) [b](http://[b) ![c](http://shop.test/i.png)"
    ]
    assert run('<a href=" x ">a</a>', "markdown") == ["[a](http://shop.test/a/x)"]


def test_an_xhtml_element_may_close_itself():
    html = '<html><head><title/><script src="a" /></head><body><h1>a<br/>b</h1><p/>c</body></html>'
    assert run(html, "css h1, p", media_type="application/xhtml+xml") == [
        "<h1>a<br>b</h1>",
        "<p></p>",
    ]


def test_xhtml_is_in_the_encoding_that_it_declares():
    body = '<?xml version="1.0" encoding="iso-8859-15"?><html><p>5 €</p></html>'.encode("latin9")
    assert run(body, "css p:text", media_type="application/xhtml+xml") == ["5 €"]


@pytest.mark.parametrize("steps", [["article"], ["css body", "article"], ["css p", "article"]])
def test_an_article_needs_no_html_tag(steps):
    words = "The river rose through the night, and by morning the lower town was flooded. " * 9
    assert run(f"<body><p>{words}</p>", *steps) == [words.strip()]


def test_an_article_as_text_and_as_markdown():
    words = "The river rose through the night, and by morning the lower town was flooded. " * 5
    html = f"""<html><body><nav><a href=/>Home</a></nav><article><p>{words}</p>
    <p>See <a href="map.html">the map</a>. {words}</p></article><footer>Imprint</footer>"""
    assert run(html, "article") == [f"{words.strip()}\nSee the map. {words.strip()}"]
    assert "See [the map](http://shop.test/a/map.html)." in run(html, "article", "markdown")[0]


@pytest.mark.parametrize(
    ("line", "column", "says"),
    [
        ("", 0, "empty"),
        ("csss a", 0, "did you mean css"),
        ("h1.title", 0, "css h1.title"),
        ("css", 3, "needs a selector"),
        ("css a:txt", 5, "the endings are"),
        ("css a[href", 5, "never closed"),
        ("css a >", 5, "must follow"),
        ("css li:eq(x)", 6, "needs a number"),
        ("xpath //a[", 6, "bad XPath"),
        ("xpath document('x')", 6, "unknown function"),
        ("jpath a[", 8, "bad JSONPath"),
        ("reg \\d+", 4, "between slashes"),
        ("reg /a(/", 7, "missing )"),
        ("reg /a/ 1", 8, "no group 1"),
        ("reg /(a{999}){999}/", 5, "repeats more than"),
        ("ex /a/ -x", 7, "-b, -e or -a"),
        ("slice a", 6, "needs where to start"),
        ("root x", 5, "does not expect"),
        ("join , -r", 7, "no inverse"),
    ],
)
def test_a_mistake_is_located(line, column, says):
    with pytest.raises(StepError) as raised:
        check_step(line)
    assert says in str(raised.value)
    assert raised.value.column == column


def test_any_line_is_refused_with_a_column_or_runs():
    chance = random.Random(1)
    pieces = [
        *"/ // \\ ( ) [ ] { } : :: , > + ~ * ? $ @ . .. ' \" = | # - a li 1 0 -1 é \t".split(" "),
        *" -r|:text|:html|:[a]|::text|::attr(a)|:eq(|:first|:not(|:has(|:contains(|:scope".split(
            "|"
        ),
        *(" ", " ", " /a/", "$1", "text()", "(?", "items"),
    ]
    ran = 0
    for _ in range(6000):
        name = chance.choice([*["css", "xpath", "jpath"] * 9, *STEP_NAMES])
        line = f"{name} {''.join(chance.choices(pieces, k=chance.randrange(6)))}"
        try:
            check_step(line)
        except StepError as error:
            assert 0 <= error.column <= len(line), line
            continue
        if name != "article":
            ran += 1
            for body, first in (
                (LIST, "root"),
                (LIST, "css li"),
                (FEED, "root"),
                (DATA, "jpath ..*"),
            ):
                run(body, first, line)
    assert ran > 1000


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
        urls = (weburl.normalize(href, base) for href in some if href.strip())
        expected = dict.fromkeys(filter(None, urls))
        assert resolver.resolve(some, ParsedPage(page("", base, charset="utf-8")))[0] == list(
            expected
        )


def test_an_anchor_with_no_href_links_to_nothing():
    body = '<a name="top">Top</a><a href="/b">B</a><cite>/c</cite>'
    assert run(body, "css a, cite", "abs") == ["http://shop.test/b", "http://shop.test/c"]
    assert extract(body, {"follow": "css a"}).urls.split() == ["http://shop.test/b"]


@pytest.mark.parametrize(
    ("line", "fix"),
    [(r"regR /(a)/ \1", "$1"), ("ex $ -b", r"\$"), ("reg /a/i", "/(?i).../")],
)
def test_habits_from_other_tools_are_named(line, fix):
    with pytest.raises(StepError) as caught:
        check_step(line)
    assert fix in str(caught.value)


def test_an_empty_replacement_may_be_quoted():
    assert run("1,234", 'regR /,/ ""') == ["1234"]


def test_a_flaw_in_one_json_value_does_not_cost_the_page():
    body = '["cut \\ud83d", NaN, "a\nb", "\\ud83d\\ude00"]'
    expected = [["cut \ufffd", None, "a\nb", "😀"]]
    assert run(body, "jpath $", media_type="application/json") == expected
    assert run(f"<script>{body}</script>", "css script", "jpath $") == expected


def test_text_past_the_parsers_depth_is_missed_with_that_reason():
    extraction = extract("<font>" * 600 + "<h1>Title</h1>", {"fields": {"t": "css h1:text"}})
    assert [each.detail for each in extraction.failures] == ["the element is nested over 512 deep"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("price2 = {}; price = 5", [5]),
        ("x = {oldprice: 9, price: 5}", [5]),
        ("price = 5 // cents", [5]),
        ("price = 10 * 100", []),
        ("price = '$' + amount", []),
    ],
)
def test_js_takes_no_part_of_a_name_or_of_an_expression(source, expected):
    assert run(f"<script>{source}</script>", "js price") == expected


def test_header_rows_need_no_thead():
    html = "<table><tr><th colspan=2>Size<tr><th>W<th>H<tr><td>3<td>4</table>"
    assert run(html, "table") == [{"Size W": "3", "Size H": "4"}]


def test_pairs_side_by_side_and_in_padded_rows():
    html = "<table><tr><td>W:<td>2<td>H:<td>3<tr><th>D<td>4<td><tr><td>a<td>b<td>c<td>d</table>"
    assert run(html, "pairs") == [{"W": "2", "H": "3", "D": "4"}]
