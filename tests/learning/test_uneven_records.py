"""Records that differ from the example: optional parts, sales, and other ways to write a date."""

import pytest

from fyke.errors import BadInputError
from fyke_extractor.learning.document import Document
from tests.learning.references import page_of
from tests.learning.test_learn import learned, values
from tests.learning.test_repair import changes, repaired

NAMES = ["Ash", "Elm", "Oak", "Yew", "Fir", "Box"]


def cards(*bodies, tail=""):
    pairs = zip(NAMES, bodies, strict=False)
    return "".join(f"<div class=card><h3>{name}</h3>{body}</div>" for name, body in pairs) + tail


def column(page, field, example, at=0):
    response = learned(page, {"name": NAMES[at], field: example})
    return [record[field] for record in values(response, page)]


@pytest.mark.parametrize("at", [0, 1], ids=["plain", "on sale"])
@pytest.mark.parametrize(
    "sale",
    [
        "<del>$99.00</del> <ins>${}</ins>",
        "<span class=old-price>$99.00</span><span class=special-price>${}</span>",
        '<b style="text-decoration: line-through">$99.00</b> ${}',
        "<s>$99.00</s> <span class=sr-only>Original price was: $99.00.</span> ${}",
    ],
)
def test_a_price_is_read_past_a_struck_out_one(sale, at):
    prices = [10.25, 11.25, 12.25, 13.25, 14.25, 15.25]
    shown = [(sale if n % 3 == 1 else "${}").format(price) for n, price in enumerate(prices)]
    page = cards(*(f"<p class=price>{each}</p>" for each in shown))
    assert column(page, "price", prices[at], at) == prices


def test_the_struck_out_price_can_be_learned_too():
    page = cards("<p><del>$9.50</del> $5.50</p>", "<p>$6.50</p>", "<p><del>$8.50</del> $7.50</p>")
    assert column(page, "was", 9.5) == [9.5, None, 8.5]


@pytest.mark.parametrize(
    ("always", "sometimes"),
    [
        ("<span class='text-sm grey'>Leeds</span>", "<span class='text-sm green'>${}</span>"),
        ("<li><b>900</b> sqft</li>", "<li><b>{}</b> bds</li>"),
        ("<a href=/r/x/forks>900</a>", "<a href=/r/x/stars>{}</a>"),
        ("<span><i class=icon-eye></i> 900</span>", "<span><i class=icon-up></i> {}</span>"),
        ("<b>Fax:</b> 900<br>", "<b>Desk:</b> {}<br>"),
    ],
)
def test_a_neighbour_does_not_stand_in_for_a_missing_value(always, sometimes):
    numbers = [31, 32, None, 34, None, 36]
    page = cards(*(f"<div>{sometimes.format(n) if n else ''}{always}</div>" for n in numbers))
    assert column(page, "value", 31) == numbers


def test_two_fields_with_one_value_are_two_elements():
    page = cards(*(f"<p><b>{a}</b> / <i>{b}</i></p>" for a, b in [(2, 2), (3, 1), (4, 2)]))
    found = values(learned(page, {"name": "Ash", "won": 2, "lost": 2}), page)
    assert [(each["won"], each["lost"]) for each in found] == [(2, 2), (3, 1), (4, 2)]


def test_a_table_with_an_advert_a_footnote_and_a_class_that_changes_column():
    page = """<table><tr><td>Ash<td>Rome<td class=winner>Oslo<td>1,200
    <tr><td>Elm<td class=winner>Bern<td>Riga<td>3,400<sup>[1]</sup>
    <tr><td colspan=4>Open an account
    <tr><td>Oak<td class=winner>Kyiv<td>Lima<td>56</table>"""
    found = values(learned(page, {"name": "Ash", "away": "Oslo", "crowd": 1200}), page)
    assert [list(each.values()) for each in found] == [
        ["Ash", "Oslo", 1200],
        ["Elm", "Riga", 3400],
        ["Oak", "Lima", 56],
    ]


def test_a_later_row_is_found_past_an_optional_one():
    page = "".join(
        f"<h2>{name}</h2><p class=meta>Posted</p>{'<img src=x>' * (n % 2)}<p>On {name} trees</p>"
        for n, name in enumerate(NAMES)
    )
    assert column(page, "summary", "On Ash trees") == [f"On {name} trees" for name in NAMES]


@pytest.mark.parametrize(
    "written",
    [
        ("03/03/2024", "25/12/2024", "01/02/2024"),
        ("03/03/2024", "12/25/2024", "02/01/2024"),
        ("03.03.2024 · Bonn", "25.12.2024 · Ulm", "01.02.2024 · Kiel"),
        ("le 3 mars 2024", "le 25 décembre 2024", "le 1 février 2024"),
        ("2024年3月3日発売", "2024年12月25日発売", "2024年2月1日発売"),
    ],
)
def test_dates_are_read_in_the_pages_own_order_and_language(written):
    found = column(cards(*(f"<p>{each}</p>" for each in written)), "date", "2024-03-03")
    assert [each[:10] for each in found] == ["2024-03-03", "2024-12-25", "2024-02-01"]


@pytest.mark.parametrize(
    "pager",
    [
        "<div class=nav-next><a href=/0>Newer posts</a></div>"
        "<div class=nav-previous><a href=/2>← Older posts</a></div>",
        "<ul class=pagination><li class=active><span>1</span><li><a href=/2>2</a>"
        "<li><a href=/3>3</a></ul>",
        "<ul class=pager><li><span aria-current=page>1</span><li><a href=/2>2</a>"
        "<li><a href=/3>3</a></ul>",
        "<a href=/0 data-testid=page-prev></a><a href=/2 data-testid=page-next></a>",
    ],
)
def test_pagers(pager):
    page = cards("<p>a1</p>", "<p>b2</p>", "<p>c3</p>", tail=pager)
    job = learned(page, {"name": "Ash", "code": "a1"}).job
    links = Document(page_of(page)).extraction(job).links
    assert [link.request.url for link in links] == ["https://site.example/2"]


def test_paragraphs_are_joined_without_what_lies_between_them():
    first, second = "The ash is the last tree to come into leaf.", "It is the first to shed them."
    page = f"<h1>Ash</h1><div class=body><p>{first}</p><figure>A leaf</figure><p>{second}</p></div>"
    assert column(page, "body", f"{first} {second}") == [f"{first} {second}"]


def test_a_long_absent_value_is_shown_where_it_differs():
    start = "The ash is the last tree to come into leaf, and the first to shed it, " * 2
    with pytest.raises(BadInputError, match=r"in Spring' is not on .*in autumn'"):
        learned(f"<p>{start}in autumn</p>", {"text": f"{start}in Spring"})


def test_a_repair_splits_values_that_are_now_one_text():
    tags = [["red", "wool"], ["blue"], ["silk", "grey", "thin"]]
    old = cards(*("".join(f"<a class=tag>{tag}</a>" for tag in each) for each in tags))
    new = cards(*(f"<p>{', '.join(each)}</p>" for each in tags))
    rule = "{each: css .card, fields: {name: css h3:text, tags: {steps: css a:text, many: true}}}"
    assert [each["tags"] for each in values(repaired(rule, [old], [new]), new)] == tags


def test_a_repair_keeps_records_that_are_new():
    old = "".join(f"<li class=tree><b>{name}</b></li>" for name in NAMES)
    new = "".join(f"<div class=tile><b>{name}</b></div>" for name in NAMES)
    new = f"<div class='tile fresh'><b>Larch</b></div>{new}"
    response = repaired("{each: css li.tree, fields: {name: css b:text}}", [old], [new])
    assert changes(response) == {"(each)": ["css div.tile"]}
