"""Text, images and Markdown hold what a reader of the page sees."""

import pytest

from tests.extractor.support import run


@pytest.mark.parametrize(
    ("sheet", "attributes", "expected"),
    [
        ("", 'style="display:none"', "15"),
        ("", 'style="color: red; DISPLAY : None !important;"', "15"),
        ("", 'style="display:none!important;display:inline"', "15"),
        ("", 'style="display:none;display:inline"', "915"),
        ("", 'style="visibility: hidden"', "15"),
        ("", 'style="font-size:0px"', "15"),
        ("", 'style="font-size:0.8em;--display:none"', "915"),
        ("", "hidden", "15"),
        ("", "hidden=until-found", "915"),
        ("", "aria-hidden=true", "915"),
        ("", "class=sortkey", "15"),
        ("", 'hidden id="S:1"', "915"),
        ("p{color:red} .a, .x { display: none }", "class='y x'", "15"),
        ("@import 'a.css'; span#x{visibility:hidden}", "id=x", "15"),
        ("@media print{.a{display:none}.b{top:0}} .x{display:none}", "class=x", "15"),
        ("@media print{.a{display:none} .x{display:none}}", "class=x", "915"),
        ("/* .x{display:none} */", "class=x", "915"),
        (".menu .x{display:none}", "class=x", "915"),
        (".x{display:none} @media (min-width:9px){.x{display:block}}", "class=x", "915"),
        (".x{display:none}", "class='x md:block'", "915"),
        (".x{display:none}", "class=x style=display:inline", "915"),
    ],
)
def test_hidden_descendants_are_left_out(sheet, attributes, expected):
    html = f"<style>{sheet}</style><p><span {attributes}>9</span>15</p>"
    assert run(html, "css p:text") == run(html, "css p", "markdown") == [expected]
    assert run(html, "css span:text") == ["9"]
    assert run(html, "css p", "xpath string(.)") == ["915"]


def test_hidden_means_nothing_in_xml():
    assert run("<?xml version='1.0'?><a><b hidden='no'>9</b>15</a>", "css a:text") == ["915"]


def test_a_sort_key_is_no_part_of_its_cell():
    html = "<table><tr><th>n<th>m<tr><td><span style=display:none>0420</span>420<td>0</table>"
    assert run(html, "table") == [{"n": "420", "m": "0"}]


@pytest.mark.parametrize(
    ("shadow", "light", "expected"),
    [
        ("<style>b{}</style><b>in</b>", "", "in"),
        ("a <slot>none</slot> c", "<i>b</i>", "a b c"),
        ("a <slot>none</slot> c", " ", "a none c"),
        ("<slot name=y></slot>-<slot name=x></slot>", "<u slot=x>1</u><u slot=y>2</u>", "2-1"),
        ("<x-b><template shadowrootmode=closed>[<slot></slot></template>b</x-b>", "", "[b"),
        ("a<span hidden>b</span><template>c</template>", "", "a"),
    ],
)
def test_a_shadow_tree_is_read_with_its_slots_filled(shadow, light, expected):
    html = f"<div><x-a><template shadowrootmode=open>{shadow}</template>{light}</x-a>!</div>"
    assert run(html, "css div:text") == [expected + "!"]
    (markdown,) = run(html, "css div", "markdown")
    assert markdown.translate({ord("*"): None, ord("\\"): None}) == expected + "!"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<span style="text-decoration: line-through">$9</span> $8', "~~$9~~ $8"),
        ('<span style="text-decoration-line:underline line-through">$9 </span>$8', "~~$9~~ $8"),
        ('<s style="text-decoration:line-through">$9</s> $8', "~~$9~~ $8"),
        ("<style>.was{text-decoration:line-through}</style><span class=was>$9</span>", "~~$9~~"),
        ("<div class=line-through><p>a</p><p>b</p></div>", "~~a~~\n\n~~b~~"),
        ("10<sup>3</sup> H<sub>2</sub>O", "10<sup>3</sup> H<sub>2</sub>O"),
        ('<img src="data:image/gif;base64,R0" data-src=/r.jpg>', "![](http://shop.test/r.jpg)"),
        ("<img src=/blank.gif data-original=/r.jpg>", "![](http://shop.test/r.jpg)"),
        ('<img src="data:," srcset="/s.jpg 1x, /r.jpg 2x">', "![](http://shop.test/r.jpg)"),
        ("<picture><source srcset=/r.jpg><img></picture>", "![](http://shop.test/r.jpg)"),
        (
            '<img src="data:,"><noscript><img src=/r.jpg></noscript>',
            "![](http://shop.test/r.jpg)",
        ),
    ],
)
def test_markdown(html, expected):
    assert run(f"<body>{html}", "markdown") == [expected]


@pytest.mark.parametrize(
    ("srcset", "expected"),
    [
        ("/a.jpg 1x, /b.jpg 1.5x", ["a.jpg", "b.jpg"]),
        ("/a.jpg, /b.jpg 2x,", ["a.jpg", "b.jpg"]),
        ("\n /w_1,h_2/a.jpg 100w,/b.jpg\n 200w\n", ["w_1,h_2/a.jpg", "b.jpg"]),
        ("/a,b c.jpg", ["a,b%20c.jpg"]),
    ],
)
def test_a_srcset_is_each_of_its_urls(srcset, expected):
    found = run(f'<img srcset="{srcset}">', "css img:[srcset]", "abs")
    assert found == [f"http://shop.test/{each}" for each in expected]
