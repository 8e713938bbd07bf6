"""What each step gives, on HTML, XML, JSON and text."""

import pytest

from fyke import v1
from tests.extractor.support import extract, run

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


def test_an_xhtml_element_may_close_itself():
    html = '<html><head><title/><script src="a" /></head><body><h1>a<br/>b</h1><p/>c</body></html>'
    assert run(html, "css h1, p", media_type="application/xhtml+xml") == [
        "<h1>a<br>b</h1>",
        "<p></p>",
    ]


def test_xhtml_is_in_the_encoding_that_it_declares():
    body = '<?xml version="1.0" encoding="iso-8859-15"?><html><p>5 €</p></html>'.encode("latin9")
    assert run(body, "css p:text", media_type="application/xhtml+xml") == ["5 €"]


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
