from pathlib import Path

import orjson
import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages import compile_sources
from fyke.languages.editing.repairs import apply_changes
from fyke_extractor.learning.document import Document
from fyke_extractor.repair.repairer import repair
from tests.learning.redesign import Redesign
from tests.learning.references import page_of

SHOP = v1.Source(name="shop.yaml", text=Path(__file__).with_name("shop.yaml").read_text())
BASE = "https://shop.example"


def outcome(job, page):
    """The page's records and links."""
    found = Document(page).extraction(job, ["product"] if "/p/" in page.url else [])
    holes = [hole.link for record in found.records for hole in record.holes]
    links = found.urls.split() + [link.request.url for link in (*found.links, *holes)]
    return [orjson.loads(record.json) for record in found.records], links


def sample(job, old, new):
    records, links = outcome(job, old)
    lines = b"\n".join(map(orjson.dumps, records))
    return v1.RepairSample(page=new, records=lines, links=links)


def repaired(rule, old, new):
    """One rule, on pages as they were and as they are."""
    job = compile_sources([v1.Source(name="job.yaml", text=f"rules:\n  - {rule}")])
    pairs = zip(old, new, strict=True)
    samples = [
        sample(job, *(page_of(text, f"{BASE}/{n}") for text in pair))
        for n, pair in enumerate(pairs)
    ]
    return repair(v1.RepairRequest(job=job, samples=samples))


def changes(response):
    return {change.field: list(change.after.steps) for change in response.changes}


@pytest.mark.parametrize("seed", range(4))
def test_a_redesigned_shop(shop, seed):
    job, redesign = compile_sources([SHOP]), Redesign(seed)

    def versions(path):
        body = (shop.www / path.lstrip("/")).read_bytes()
        return page_of(body, BASE + path), page_of(redesign(body), BASE + path)

    paths = [f"/c/{n}/1.html" for n in range(12)] + [f"/p/{n}.html" for n in range(20)]
    samples = [sample(job, *versions(path)) for path in paths[:3] + paths[-5:]]
    for product in shop.truth[:4]:
        old = orjson.dumps({"brand": product["brand"]})
        samples.append(v1.RepairSample(page=versions(product["path"])[1], records=old))
    response = repair(v1.RepairRequest(job=job, samples=samples))
    assert "detail.brand" in changes(response)
    for path in paths:
        old, new = versions(path)
        assert outcome(response.job, new) == outcome(job, old), changes(response)
    edited = apply_changes(SHOP, response)
    assert edited.name == SHOP.name
    assert edited.text.count("\n") == SHOP.text.count("\n")


PRICE = (
    "fields: {name: 'css h1:text', price: {steps: ['css p.price:text', 'ex /\\$/'], type: float}}"
)


def products(markup, prices=(5.25, 7.5, 9.75, 3.25)):
    return [f"<h1>Item {n}</h1>" + markup.format(price) for n, price in enumerate(prices)]


def test_only_what_is_broken_changes_and_some_values_may_differ():
    new = products("<b>Free</b><span class=cost>${}</span>", (6.0, 7.5, 1.5, 3.25))
    response = repaired(PRICE, products("<p class=price>${}</p>"), new)
    assert changes(response) == {"price": ["css span.cost:text", "ex /\\$/"]}
    assert list(response.notes) == ["rule #1, price: 2 of 4 values differ from the old ones"]
    prices = [
        [orjson.loads(line)["price"] for line in lines.splitlines()]
        for lines in (response.before, response.after)
    ]
    assert prices == [[None] * 4, [6.0, 7.5, 1.5, 3.25]]


def test_a_struck_out_old_price_is_no_repair():
    new = products("<del>${}</del><p class=price>$1.00</p>")
    assert not repaired(PRICE, products("<p class=price>${}</p>"), new).changes


def test_later_steps_change_only_if_they_must():
    new = products("<p class=price>Now {} USD</p>")
    response = repaired(PRICE, products("<p class=price>${}</p>"), new)
    assert changes(response) == {"price": ["css p.price:text", r"reg /[\d,.]*\d/"]}


def test_a_site_with_both_layouts_keeps_both():
    old = products("<p class=price>${}</p>")
    new = old[:2] + products("<i>Note</i><b class=cost>${}</b>")[2:]
    assert changes(repaired(PRICE, old, new))["price"][0] == "css p.price:text, b.cost:text"


def test_a_value_that_is_gone_is_reported():
    response = repaired(PRICE, products("<p class=price>${}</p>"), products("<p>Ask us</p>"))
    assert not response.changes
    assert "price: it is empty in 4 of 4" in response.notes[0]


def test_swapped_columns():
    rule = "{each: css tr, fields: {a: 'css td:nth-child(1):text', b: 'css td:nth-child(2):text'}}"
    rows = [("Ash", "grey"), ("Birch", "white"), ("Cedar", "red")]
    old, new = (
        "<table>" + "".join(f"<tr><td>{row[i]}<td>{row[1 - i]}" for row in rows) for i in (0, 1)
    )
    response = repaired(rule, [old], [new])
    assert set(changes(response)) == {"a", "b"}
    assert [tuple(orjson.loads(line).values())[:2] for line in response.after.splitlines()] == rows


def test_a_list_whose_records_have_moved_on():
    rule = (
        "{each: css li.story, fields: {title: css a:text, votes: {steps: css b:text, type: int}}}"
    )
    names = "Alder Birch Cedar Damson Elder Fir Ginkgo Hazel Ivy Juniper".split()
    old = "".join(
        f"<li class=story><a>{name}</a><b>{n + 11}</b>" for n, name in enumerate(names[:7])
    )
    new = "".join(
        f"<div class=post><em class=score>{n + 11 + n % 2 * 40}</em><h2>{name}</h2></div>"
        for n, name in reversed(list(enumerate(names))[3:])
    )
    response = repaired(rule, [old], [new])
    assert changes(response) == {
        "(each)": ["css div.post"],
        "title": ["css h2:text"],
        "votes": ["css em.score:text"],
    }


@pytest.mark.parametrize(
    ("field", "old", "new", "steps"),
    [
        (
            "{steps: ['css p.r:[class]', 'regS / / 1'], map: {Two: 2}}",
            "<p class='r Two'></p>",
            "<i class='stars Two'></i>",
            ["css i.stars:[class]", "regS / / 1"],
        ),
        (
            "{steps: 'css p:text', type: datetime, format: '%d.%m.%Y'}",
            "<p>05.03.2024",
            "<time>05.03.2024</time>",
            ["css time:text"],
        ),
        (
            "{steps: 'css p:text', type: price}",
            "<p>£5.50",
            "<b class=now>£5.50</b>",
            ["css b.now:text"],
        ),
        (
            "{steps: 'css a.x:[href]', type: url}",
            "<a class=x href=/d>D</a>",
            "<a href=/>H</a><a class=manual href=/d>D</a>",
            ["css a.manual:[href]"],
        ),
        (
            "'css div.a:html'",
            "<div class=a><p>One <b>two</b></p><p>3</p></div>",
            "<main><p>One <b>two</b></p><p>3</p></main>",
            ["css main:html"],
        ),
        (
            "{steps: 'css dl', fields: {k: 'css dd:text'}}",
            "<dl><dd>Oak</dd></dl>",
            "<div class=facts><b>Oak</b></div>",
            ["css div.facts"],
        ),
        (
            "[jsonld, jpath name]",
            '<script type="application/ld+json">{"name": "Oak"}</script>',
            '<script type="application/ld+json">{"item": {"title": "Oak"}}</script>',
            ["jsonld", "jpath item.title"],
        ),
    ],
)
def test_fields_of_every_kind(field, old, new, steps):
    rule = f"fields: {{value: {field}}}"
    response = repaired(rule, [old], [new])
    assert changes(response)["value"] == steps
    assert response.after == repaired(rule, [old], [old]).after


def test_a_request_without_samples_is_refused():
    with pytest.raises(BadInputError, match="samples"):
        repair(v1.RepairRequest(job=compile_sources([SHOP])))


def edited(text, steps, name="job.yaml"):
    source = v1.Source(name=name, text=text)
    response = v1.RepairResponse(job=compile_sources([source]))
    chain = response.job.rules[0].fields[0].first_of[0]
    change = response.changes.add(path=["fields", "0", "first_of", "0"], before=chain)
    change.after.steps[:] = chain.steps[:] = steps
    return apply_changes(source, response)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "steps",
    [['css div #x[k="it\'s"]:[b]'], ["css b:text", "reg /\\d, / 0"], ["root", "css i", "ex x"]],
)
@pytest.mark.parametrize(
    "field",
    [
        "css p:text",
        '"css p:text"',
        "[css p:text, ex y]",
        "{steps: css p:text, type: int}",
        "{first_of: [[css p:text, ex y], css q:text]}",
        "\n        - css p:text  # é\n        - ex y",
        "\n        steps:\n        - 'css p:text'",
    ],
)
def test_a_job_file_is_edited_in_place(field, steps, newline):
    text = f"# Größe 🌳\nrules:\n  - fields:\n      a: {field}  # why\n      b: css  p:text\n"
    source = edited(text.replace("\n", newline), steps)
    assert source.name == "job.yaml"
    assert list(compile_sources([source]).rules[0].fields[0].first_of[0].steps) == steps
    assert source.text.startswith("# Größe 🌳")
    assert source.text.endswith("  # why\n      b: css  p:text\n".replace("\n", newline))


def test_another_language_becomes_yaml():
    source = edited("[meta]\n#a\ncss p:text\n", ["css b:text"], "news.ruiji")
    assert source.name == "news.yaml"
    assert "css b:text" in source.text


def paged(pager):
    """Three pages of a list. Their URLs, unlike their links' words, say nothing of an order."""
    cards = "<div class=card><h3>{0} table</h3><a href=/p/{0}>Read more</a></div>".format
    names = [("Ash", "Elm"), ("Oak", "Yew"), ("Fir", "Box")]
    return [
        "<a href=/about>More about us</a>" + "".join(map(cards, each)) + pager(number)
        for number, each in enumerate(names)
    ]


PAGED = "{each: css .card, fields: {title: css h3:text}, next: 'css a.on:[href]'}"
OLD_PAGES = paged(lambda n: f"<a class=on href=/{n + 1}>Next</a>" * (n < 2))


@pytest.mark.parametrize(
    "link",
    [
        "<a href={}>More</a>",
        "<p><a href={}>Keep going</a></p>",
        "<a class=arrow href={}><img src=/a.png></a>",
        "<a class=on href=/0>First</a><a href={}>Onwards</a>",
    ],
)
def test_a_next_link_is_known_by_where_it_led(link):
    new = paged(lambda n: link.format(f"/{n + 1}") * (n < 2))
    job = repaired(PAGED, OLD_PAGES, new).job
    found = [outcome(job, page_of(text, f"{BASE}/{n}"))[1] for n, text in enumerate(new)]
    assert found == [[f"{BASE}/1"], [f"{BASE}/2"], []]


def test_a_next_page_with_a_new_url():
    new = paged(lambda n: f"<a rel=next href=/page/{n + 2}>Next</a>" * (n < 2))
    assert changes(repaired(PAGED, OLD_PAGES, new)) == {"(next)": ["css a[rel=next]:[href]"]}


def test_a_pager_that_is_gone_is_said_to_lose_pages():
    response = repaired(PAGED, OLD_PAGES, paged(lambda n: "<button>Go on</button>"))
    assert not response.changes
    assert any("a run will miss later pages" in note for note in response.notes)
