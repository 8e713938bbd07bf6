"""The `article` step: which parts of each kind of page are its main content."""

import random
from statistics import mean

import pytest

from fyke.content import dom
from fyke.content.article.main_content import find_main_content
from tests.extractor.support import run
from tests.support import wcxb
from tests.support.programs import public_data

PROSE = "The river rose through the night, and by morning the lower town was under water. "
MORE = "Crews worked along the eastern bank until noon, when the pumps finally arrived. "


def site(main, head=""):
    links = "".join(f"<li><a href=/s{n}>Section {n}</a>" for n in range(8))
    return f"""<html><head><title>Harbour</title>{head}</head><body>
    <div class=top><a href=/>Harbour</a><ul>{links}</ul></div>
    <div class=cookie-banner>We use cookies to improve your visit. <button>Accept</button></div>
    {main}
    <div class=sidebar><h3>Popular posts</h3><ul>{links}</ul></div>
    <div class=footer>© 2026 Harbour. All rights reserved. <a href=/p>Privacy</a></div>"""


def text_of(html, url="http://site.test/a"):
    (text,) = run(html, "article", url=url)
    for furniture in ("Section", "cookies", "Popular", "rights"):
        assert furniture not in text
    return text


MANUAL = f"""<main><h1>Pumps</h1><p>{PROSE}</p>
<h2>Install<a class=headerlink href=#install>¶</a></h2><p>{MORE}</p>
<pre><code class=language-python>def pump(x):\n    return x * 2</code></pre>
<h2>Sizes</h2><table><tr><th>Name<th>Flow<tr><td>Small<td>10<sup>3</sup><tr><td>Large<td></table>
<figure><img src=blank.gif data-src=/pump.png alt=Pump><figcaption>A pump</figcaption></figure>
<h3>Parts</h3><ul><li>Hose<ul><li>Clamp</ul><li><a href=/valve>Valve</a></ul>
<p>{MORE}{PROSE}</p><h2>Steps</h2><ol><li>Prime<li>Start</ol></main>"""


def test_markdown_keeps_headings_lists_tables_code_and_pictures():
    (markdown,) = run(site(MANUAL), "article", "markdown", url="http://site.test/docs/pumps")
    for part in (
        "## Install\n",
        "```python\ndef pump(x):\n    return x * 2\n```",
        "## Sizes\n\n| Name | Flow |\n| --- | --- |\n| Small | 10<sup>3</sup> |\n| Large |",
        "![Pump](http://site.test/pump.png)",
        "### Parts\n\n- Hose\n  - Clamp\n- [Valve](http://site.test/valve)",
        "## Steps\n\n1. Prime\n2. Start",
    ):
        assert part in markdown
    assert "Section" not in markdown


def test_text_keeps_the_lines_of_code_and_marks_an_exponent():
    text = text_of(site(MANUAL))
    assert "\ndef pump(x):\n    return x * 2\n" in text
    assert "\n10^3\n" in text


def test_a_thread_keeps_its_replies_and_a_story_drops_its_comments():
    said = [
        PROSE * 2,
        "Did you try turning the valve first? It worked for me.",
        "Thanks, that was it!",
    ]
    posts = "".join(
        f"<div class=post><a class=username href=/u/{n}>u{n}</a><div class=post-body>{text}</div>"
        "<div class=actions><a href=#>Reply</a> <a href=#>Quote</a></div></div>"
        for n, text in enumerate(said)
    )
    thread = text_of(
        site(f"<h1>Flood</h1><div class=thread>{posts}</div>"), "http://forum.test/t/1"
    )
    assert all(text.strip() in thread for text in said)
    assert "Quote" not in thread
    comments = "".join(f"<li class=comment><p>{text}</p>" for text in said[1:])
    story = f"""<article><h1>Flood</h1><p>{PROSE * 3}</p><p>{MORE * 3}</p></article>
    <div id=comments><h2>2 comments</h2><ol class=comment-list>{comments}</ol></div>"""
    assert text_of(site(story)).endswith(MORE.strip())


@pytest.mark.parametrize(
    "lines",
    [
        ["Closed on Monday."],
        [
            "Der Fluss stieg über Nacht, und am Morgen stand die Unterstadt unter Wasser.",
            "Mehr folgt.",
        ],
        [
            "河水一夜之间上涨，到了早晨，下城区已被淹没。",
            "救援人员沿东岸一直工作到中午。",
            "水泵终于运到了。",
        ],
        [
            "Река поднялась за ночь, и к утру нижний город оказался под водой.",
            "Насосы прибыли днём.",
        ],
    ],
)
@pytest.mark.parametrize("holder", ["article", "div"])
def test_short_pages_in_any_language(lines, holder):
    body = "".join(f"<p>{line}</p>" for line in lines)
    assert text_of(site(f"<{holder}><h1>News</h1>{body}</{holder}>")).endswith("\n".join(lines))


def test_hidden_text_is_left_out_but_a_folded_answer_is_not():
    main = f"""<article><p>{PROSE * 3}<span hidden>one</span><span class=off>two</span></p>
    <p style="display: none">three</p><div class=accordion-body hidden><p>{MORE * 3}</p></div>
    <noscript>Please enable JavaScript.</noscript></article>"""
    html = site(main, "<style>.off {display: none}</style>")
    assert text_of(html) == f"{(PROSE * 3).strip()}\n{(MORE * 3).strip()}"
    assert run(html, "article", "markdown") == [text_of(html).replace("\n", "\n\n")]


def test_a_menu_that_was_left_open_does_not_take_the_page_with_it():
    assert PROSE in text_of(f"<nav><a href=/>Home</a><main><h1>Flood</h1><p>{PROSE * 4}</main>")


def test_a_wiki_keeps_all_that_its_editors_wrote_and_nothing_else():
    html = site("""<h1>Dock</h1><div id=siteSub>From Harbour</div><a href=#n>Jump to navigation</a>
    <div id=mw-content-text><table class=infobox><tr><th>Port<td>Kiel</table><p>A stub.
    <div class=toc><h2>Contents</h2></div><h2>Notes<span class=mw-editsection>[edit]</span></h2>
    <ol class=references><li><span class=mw-cite-backlink>↑</span> A source</ol>
    <div class=printfooter>Retrieved from</div></div><div id=catlinks>Category: Stubs</div>""")
    assert text_of(html) == "Port\nKiel\nA stub.\nNotes\nA source"


def test_any_markup_leaves_the_page_as_it_was_and_gives_a_tree_that_agrees_with_the_text():
    chance = random.Random(1)
    tags = "p div a table tr td ul li pre h1 h2 nav figure span sup button br img hr".split()
    pieces = [*(f"<{tag}>" for tag in tags), *(f"</{tag}>" for tag in tags), "x ", " ", PROSE, "1"]
    found = 0
    for _ in range(300):
        tree = dom.parse_html("".join(chance.choices(pieces, k=chance.randrange(120))))
        before = tree.html
        if content := find_main_content(tree):
            found += 1
            assert "".join(content.tree.text.split()) == "".join(
                content.text.replace("^", "").split()
            )
        assert tree.html == before
    assert found > 200


def test_sites_that_the_model_was_not_trained_on():
    folder = public_data("content")
    scores = [
        wcxb.f1(
            "".join(run(wcxb.body_of(folder, case), "article", url=case["url"], charset="utf-8")),
            case["main_content"],
        )
        for case in wcxb.held_out(folder)
    ]
    assert len(scores) == 262
    assert mean(scores) >= 0.89


SEE_ALSO = "<h2>See also</h2><p><a href=/valve>Valve</a>, <a href=/hose>Hose</a></p>"


@pytest.mark.parametrize(
    ("head", "page"),
    [
        (
            "<link rel=stylesheet href=../_static/basic.css>",
            "<div class=bodywrapper><div class=body>{}</div></div>",
        ),
        (
            "",
            "<article class=md-content__inner>{}<p class=md-source-file>Today</article>",
        ),
        (
            "<meta name=generator content='DocBook XSL'>",
            "<div class=chapter><div class=titlepage></div><div class=toc>A</div>{}</div>",
        ),
    ],
)
def test_a_generated_manual_is_kept_whole(head, page):
    body = f"<h1>Pumps <a href=#pumps>#</a></h1><p>Note</p>{SEE_ALSO}<button>Copy</button>"
    assert text_of(site(page.format(body), head)) == "Pumps\nNote\nSee also\nValve, Hose"


def test_any_other_manual_has_no_holes():
    part = f"<p>{PROSE * 3}</p><pre>pump(2)</pre><div class=meta><a href=/v1>Added in: v1</a></div>"
    text = text_of(site(f"<main><h1>Pumps</h1>{part * 3}<p>{MORE * 3}</p></main>"))
    assert text.count("Added in: v1") == 3


def test_words_that_only_a_style_sheet_sets_apart_are_not_run_together():
    line = "<span>Harbour</span><span>Pump</span> <span>w</span>ater <code><a>get</a>Flow</code>"
    assert "Harbour Pump water getFlow" in text_of(site(f"<article><p>{PROSE * 3}{line}</article>"))


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<div class=highlight-python><div><pre>a</pre></div></div>", "```python\na\n```"),
        ("<div class=highlight-default><pre>a</pre></div>", "```\na\n```"),
        ("<pre class='brush: js'>a\n\n\n\nb</pre><p>&nbsp;<p>c", "```js\na\n\n\n\nb\n```\n\nc"),
        ("<pre data-language=sh><div><div>a</div></div><div>b</div></pre>", "```sh\na\nb\n```"),
        (
            "<pre><button>Copy</button><span class=line>a</span><span class=line> b</span></pre>",
            "```\na\n b\n```",
        ),
        ("<pre><span class=line>a</span>\n<span class=line>b</span></pre>", "```\na\nb\n```"),
        ("<div class=fragment><div class=line>a</div>\n<div class=line>b</div>", "```\na\nb\n```"),
        (
            "<table class=highlighttable><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>",
            "```\na\nb\n```",
        ),
        ("<table><tr><td><h2>9.3.&nbsp;A</h2><p><tt>b</tt></table>", "## 9.3. A\n\n`b`"),
        (
            "<table><tr><th>A<tr><td><p>b<p>c<tr><td><pre>d\ne</pre></table>",
            "| A |\n| --- |\n| b<br> c |\n| `d`<br>`e` |",
        ),
        (
            "<table><tr><th>A<tr><td>b<ul class=c><li>d<li>e</ul></table>",
            "| A |\n| --- |\n| b<br>• d<br>• e |",
        ),
        (
            "<table><tr><th>A<th>B<tr><th colspan=99>c<tr><td rowspan=2><b>d</b><td>e<tr><td>f",
            "| A | B |\n| --- | --- |\n| c |  |\n| **d** | e |\n| **d** | f |",
        ),
        (
            "<table><thead><tr><th>A<th>B<tfoot><tr><td colspan=2>e<tbody><tr><td>c<td>d",
            "| A | B |\n| --- | --- |\n| c | d |\n| e |  |",
        ),
        ("<table><tr><th>A<tr><tr><td>b<td>c", "| A |  |\n| --- | --- |\n|  |  |\n| b | c |"),
        (
            "<table><tr><td>a<td><table><tr><th>B<tr><td>c</table></table>",
            "a\n\n| B |\n| --- |\n| c |",
        ),
    ],
)
def test_markdown_of_highlighted_code_and_of_tables_that_hold_blocks(html, markdown):
    assert run(html, "markdown") == [markdown]


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p><b>a&nbsp;</b>b<p><i>c</i>, <b><i>d</i></b>", "**a**\xa0b\n\n*c*, ***d***"),
        ("<p><b>a:</b>b", "<strong>a:</strong>b"),
        ("<p>a&nbsp;<h2>&nbsp;</h2><h2></h2><p>b", "a\n\nb"),
        ("<p><code>&lt;em>a&lt;/em> &amp;#160;</code>", "`<em>a</em> &#160;`"),
        ("<p>&lt;em>a&lt;/em>", "\\<em>a\\</em>"),
    ],
)
def test_markdown_has_html_only_where_it_must(html, markdown):
    assert run(html, "markdown") == [markdown]
