"""Clicks in the workbench give the rules that were meant."""

import pytest

from fyke import v1
from fyke.languages import compile_sources
from tests.console.bench import URL
from tests.console.pages import BOOKS, book_job, book_list

NAMES = ["Lamp", "Desk", "Chair", "Shelf", "Stool", "Bench"]


def cards(prices, card="col-md-4"):
    shown = "".join(
        f'<div class="{card}"><h5 class="mb-2"><a href="/p/{name}">{name}</a></h5>'
        f'<p class="mb-2">Oak</p><div class="fw-bold">{price}</div></div>'
        for name, price in zip(NAMES, prices, strict=False)
    )
    return f'<h1>Shop</h1><div class="row">{shown}</div>'


def job_of(bench):
    return compile_sources([v1.Source(name=bench.state["name"], text=bench.state["text"])])


async def rows(bench):
    return (await bench.preview()).rows(".records")


@pytest.mark.parametrize("card", ["col-md-4", "rounded p-4 shadow"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Mine.\nrules:\n  - each: css h5\n    fields:\n      title: css :text\n",
        "rules: [{each: css h5 a, key: title, fields: {title: 'css a:text'}}]",
    ],
)
async def test_a_title_and_a_price_come_from_the_same_card(bench, card, text):
    bench = await bench(text=text, markup=cards([f"${n}.50" for n in range(1, 7)], card))
    if not text:
        await bench.add("h5 a", "title")
    await bench.add(".fw-bold", "price")
    await bench.add("h5", "link", attribute="href")
    assert await rows(bench) == [
        [name, f"{n}.5 USD", f"http://books.test/p/{name}"] for n, name in enumerate(NAMES, 1)
    ]
    assert bench.state["text"].startswith(text[:7])


async def test_a_widened_field_still_reads_its_own_element(bench):
    text = "rules: [{each: css h5, fields: {title: 'css .mb-2:text'}}]"
    markup = cards(["$1"] * 6).replace("<h5", '<i class="mb-2">New</i><h5')
    bench = await bench(text=text, markup=markup)
    await bench.add(".fw-bold", "price")
    assert [row[0] for row in await rows(bench)] == NAMES


def amount(text):
    return f'<span class="amount">{text}</span>'


def sale(old, new):
    return f"<del>{amount(old)}</del> <ins>{amount(new)}</ins>"


SALES = [amount("$10.00"), sale("$25.00", "$20.00"), amount("$30.00"), sale("$45.00", "$40.00")]
GIFTS = ['<b class="price">$10</b>', '<p><i>$99</i> gift</p><b class="price">$20</b>'] * 2
IN_PARTS = ["<b>$</b><u>24</u><sup>95</sup>", "<b>$</b><u>3</u><sup>50</sup>"] * 2


@pytest.mark.parametrize(
    ("prices", "clicks", "wanted"),
    [
        (SALES, [".amount", "ins .amount", "ins", ".fw-bold:has(del)"], [10, 20, 30, 40]),
        (SALES, ["del .amount"], [None, 25, None, 45]),
        (["$10", "<s>$25</s> $20", "$30"], [".fw-bold", ".fw-bold:has(s)"], [10, 20, 30]),
        (
            ["499 €", "1.299 €", "19,99 €"],
            [".fw-bold", ":nth-child(2) > .fw-bold"],
            [499, 1299, 19.99],
        ),
        (["$499", "$1,299", "$19.99"], [".fw-bold"], [499, 1299, 19.99]),
        (["<b>$5</b><sup>00</sup>", "<b>$7</b><sup>95</sup>"] * 2, ["b", "sup"], [5, 7.95] * 2),
        (IN_PARTS, ["u"], [24.95, 3.5] * 2),
        (GIFTS, [".price"], [10, 20] * 2),
    ],
)
async def test_a_click_on_a_price_reads_each_price(bench, prices, clicks, wanted):
    bench = await bench(markup=cards(prices))
    await bench.add("h5 a", "title")
    with_title = bench.state["text"]
    for clicked in clicks:
        bench.state["text"] = with_title
        offered = await bench.ask("suggest", position=bench.positions(clicked)[0])
        assert len(offered["matches"]) == len(list(filter(None, wanted))), offered
        await bench.add(clicked, "price")
        read = [row[1].split()[0] for row in await rows(bench)]
        assert [None if each == "null" else float(each) for each in read] == wanted, clicked


async def test_the_automatic_records_have_the_prices_that_are_asked(bench):
    bench = await bench(markup=cards([*SALES, "<b>$7</b><sup>95</sup>"]))
    assert [float(row[2].split()[0]) for row in await rows(bench)] == [10, 20, 30, 40, 7.95]


async def test_an_advert_among_the_cards_is_no_record_but_a_sold_out_product_is(bench):
    advert = '<div class="col-md-4"><span class="ad"><a class="btn" href="/sale">See the sale</a>'
    markup = cards(["$1", "Sold out", *["$2"] * 4], "col-md-4 product").removesuffix("</div>")
    more = markup.partition('"row">')[2].replace("/p/", "/q/")
    bench = await bench(markup=f"{markup}{advert}</span></div>{more}")
    await bench.add("h5 a", "title")
    assert await rows(bench) == [[name] for name in NAMES * 2]


@pytest.mark.parametrize(
    "texts", [["499", "1.299", "19,99"], ["120 g", "1.5 kg", "12 g"], ["120", "7", "12A"]]
)
async def test_numbers_with_a_decimal_comma_or_other_units_are_not_misread(bench, texts):
    bench = await bench(markup=cards(texts))
    await bench.add("h5 a", "title")
    await bench.add(".fw-bold", "weight")
    assert [row[1] for row in await rows(bench)] == texts


async def test_the_next_page_is_found_from_any_part_of_a_pager_and_can_be_changed(bench):
    pager = "".join(
        f'<li class="page-item{" active" * (label == "1")}">'
        f'<a class="page-link" href="?page={page}">{label}</a>'
        for label, page in (("1", 1), ("2", 2), ("3", 3), ("Next", 2))
    )
    other = '<footer><div><div><div><div><a class="older" href="/archive">Archive</a>'
    button = '<p><button id="on">More</button>'
    markup = f'{book_list()}<ul class="pagination">{pager}</ul>{other}{button}'
    bench = await bench(text=book_job("http://books.test"), markup=markup)
    for clicked, wanted in {
        ".page-link": f"{URL}?page=2",
        ".older": "http://books.test/archive",
        "li:last-child a": f"{URL}?page=2",
    }.items():
        position = bench.positions(clicked)[0]
        assert (await bench.ask("suggest", position=position))["may_page"]
        bench.state |= await bench.ask("next", position=position)
        assert (await bench.preview()).texts("#links div") == [wanted]
    bench.state |= await bench.ask("next", position=bench.positions("#on")[0])
    assert job_of(bench).rules[0].next.click == "button:contains(More)"


async def test_learning_keeps_all_else_in_the_job(bench):
    extra = "request: {render: true}\nschedule: {cron: 0 6 * * *}"
    text = book_job("http://books.test", extra).replace(".price", ".cost")
    bench = await bench(text=text + "      page: url\n    key: title\n")
    before = job_of(bench)
    learned = await bench.ask("learn", examples="title = Velvet\nprice = 53.74")
    assert "stay as they were: page" in learned["notes"]
    bench.state |= learned
    assert await rows(bench) == [[title, str(price), URL] for title, price in BOOKS]
    after = job_of(bench)
    assert (after.rules[0].key, "# Every book" in learned["text"]) == (["title"], True)
    del before.rules[:], after.rules[:]
    assert after == before


async def test_an_action_goes_to_the_start_and_a_field_needs_the_rules_records(bench):
    bench = await bench(markup='<input id="q">' + book_list())
    box = bench.positions("#q")[0]
    assert "field" not in await bench.ask("suggest", position=box)
    bench.state |= await bench.ask("action", position=box, kind="search", typed="{lamp}")
    bench.state |= await bench.ask("keep")
    actions = job_of(bench).starts[0].request.options.actions
    assert [each.WhichOneof("kind") for each in actions] == ["fill", "press"]
    assert [row[0] for row in await rows(bench)] == [title for title, _ in BOOKS]
    assert "take those out" in (await bench.ask("render", render=False))["error"]
    await bench.paste("<h1>Attic</h1>", "http://books.test/b/0")
    assert "Open its page" in (await bench.ask("add", position=bench.positions("h1")[0]))["error"]
