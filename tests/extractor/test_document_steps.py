"""The steps that read a piece of a page as a whole: table, pairs, markdown and article."""

import pytest

from tests.extractor.support import run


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


def test_header_rows_need_no_thead():
    html = "<table><tr><th colspan=2>Size<tr><th>W<th>H<tr><td>3<td>4</table>"
    assert run(html, "table") == [{"Size W": "3", "Size H": "4"}]


def test_pairs_side_by_side_and_in_padded_rows():
    html = "<table><tr><td>W:<td>2<td>H:<td>3<tr><th>D<td>4<td><tr><td>a<td>b<td>c<td>d</table>"
    assert run(html, "pairs") == [{"W": "2", "H": "3", "D": "4"}]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('<img src="yes.svg" alt="True">', "True"),
        ('<span title="Paid"><i class="fa fa-check" aria-hidden="true"></i></span>', "Paid"),
        ('<svg aria-label="Late"><path/></svg>', "Late"),
        ('<a href="/de" title="More"><img alt="DE"></a><img alt="" title="FR">', "DE FR"),
        ('<img alt="Flag"> Peru', "Peru"),
        ('<img alt="No" hidden><img alt="Yes">', "Yes"),
        ('<input type="checkbox" checked disabled title="Active">', "true"),
        ('<label title="Active"><input type="checkbox"></label>', "false"),
        ('<img src="gap.gif" alt=""><input aria-label="Amount">', None),
    ],
)
def test_a_cell_with_no_text_gives_what_it_shows(cell, value):
    html = f"<table><tr><th>N<th>Is<tr><td>1<td>{cell}</table>"
    assert run(html, "table") == [{"N": "1", "Is": value}]
    assert run(f"<dl><dt>Is<dd>{cell}</dl>", "pairs") == [{"Is": value}]


def test_checkboxes_that_select_rows_are_no_column():
    html = """<table><thead><tr><th><input type=checkbox aria-label="Select all">
    <th>N<th><th><img alt=Files></thead>
    <tr><td><input type=checkbox aria-label="Select 7"><th>7<td>a<td>2</table>"""
    assert run(html, "table") == [{"N": "7", "3": "a", "Files": "2"}]
