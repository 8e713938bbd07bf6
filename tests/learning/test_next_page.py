"""The finder of next pages: as a step, as `next: auto`, and in learning, repair and clicks."""

import itertools
import json
import random

import pytest

from fyke import v1
from fyke.languages import compile_sources
from fyke.steps.chain import Chain
from fyke.steps.pagination import find_next_page
from fyke.steps.syntax import StepFailure
from fyke_extractor.learning import learn, suggest_field
from fyke_extractor.learning.document import Document
from fyke_extractor.repair.repairer import repair
from tests.learning import accuracy
from tests.learning.pager_layouts import LAYOUTS
from tests.learning.references import request_for
from tests.support.site import Reply

SITE = "https://site.example"
ITEMS = "".join(f"<li class=item><b>Item {word}</b></li>" for word in ("one", "two", "three"))
BOOTSTRAP = (
    '<ul class=pagination><li class="page-item active"><a class=page-link href="?page=1">1</a>'
    '<li class=page-item><a class=page-link href="?page=2">2</a>'
    '<li class=page-item><a class=page-link href="?page=3">3</a></ul>'
)
DATED = "<meta property=article:published_time content=2027-01-02>"
TOPIC = "<a href=/f/t?page=2>2</a> <a href=/f/t?page=3>3</a>"
POSTBACK = "<a href=\"javascript:__doPostBack('grid','Page$"


def job_of(text):
    return compile_sources([v1.Source(name="j.yaml", text=text)])


def page(body, path="/list", link=""):
    is_json = not isinstance(body, str)
    return v1.Page(
        url=SITE + path,
        body=(json.dumps(body) if is_json else body).encode(),
        media_type="application/json" if is_json else "text/html",
        charset="utf-8",
        headers=[v1.Header(name="link", value=link.encode())] if link else [],
    )


def next_of(*arguments):
    found = find_next_page(Document(page(*arguments)))
    return found and found.url.removeprefix(SITE)


@pytest.mark.parametrize(
    "label",
    "Next »|NÄCHSTE SEITE|Page suivante|Próxima página|Następna|Следующая страница|下一页|次へ|"
    "다음 페이지|التالي|Trang sau|Sonraki Sayfa|หน้าถัดไป|Older posts|Load more|More|›|"
    '<img alt="next">|<i class="icon-next"></i>'.split("|"),
)
def test_a_link_is_told_by_its_label_in_any_language(label):
    links = f'<a href="?page=1">«</a> <a href="?page=3">{label}</a> <a href="?page=9">Last</a>'
    assert next_of(links, "/list?page=2") == "/list?page=3"


@pytest.mark.parametrize(
    "body",
    [
        '<a href="/about">More</a> <a href="/sport">See more</a>',
        '<div class=carousel><a class=next href="/banner/2">›</a></div>',
        '<a rel=next href="/a-second-story">Why lamps hum at night</a>',
        '<a href="/2027/02">Next month</a>',
        '<a class=next href="#">Next</a> <a class=next href="javascript:go(2)">Next</a>',
        '<a class=next href="?page=5">Next</a>',
        '<a class=next href="?page=1">Next</a>',
        '<div class=nav-next><a href="?page=4">Newer posts</a></div>',
        '<ul><li class="next disabled"><a href="?page=6">Next</a></ul>',
        '<a aria-disabled=true href="?page=6">Next</a>',
        '<a href="/other?page=6">6</a> <a href="/list/topic-9/page-6">6</a>',
        '<a href="?p=6">Why lamps hum</a> <a href="/" class=next></a>',
        '<a href="?sort=sigla">Sigla</a> <a href="?per_page=6">6 to a page</a>',
        '<a class=active href="/c/1">Aisle 1</a> <a href="/c/2">Aisle 2</a> <a href="/c/3">3</a>',
        '<div class=grid data-next="true">Lamps</div>',
        '<a class=post-nav href="/why"><b>Next</b> <b>Why lamps hum</b></a>',
    ],
)
def test_other_links_are_no_next_page(body):
    assert next_of(body, "/list?page=5") is None


@pytest.mark.parametrize(
    "body",
    [
        '<a href="?page=4">Next Entries »</a> <a href="?page=6">« Previous Entries</a>',
        '<a href="?page=4">Older</a> <a href="?page=6">Newer</a>',
        '<a href="?page=4">Iliyotangulia</a> <a href="?page=6">Inayofuata</a>',
        '<a href="?page=4">4</a> <a href="?page=5&x=1">5</a> <a href="?page=6">6</a>',
        '<select><option value="?page=5" selected>5<option value="?page=6">6</select>',
        '<div hx-get="?page=6" hx-trigger=revealed></div>',
        '<turbo-frame loading=lazy src="?page=6"></turbo-frame>',
    ],
)
def test_the_page_number_tells_the_way_where_the_words_do_not(body):
    assert next_of(body, "/list?page=5") == "/list?page=6"


@pytest.mark.parametrize(
    "control",
    [
        '<button data-url="?after=b">More results</button>',
        '<a href="#" data-href="?after=b">Load more sneakers</a>',
        """<button onclick="location.href='?after=b'">Next</button>""",
        '<div class=grid data-next="?after=b">Lamps and stools</div>',
        '<a href="?after=b"><span>Go to next page</span><span>Next</span></a>',
        '<a href="?after=b"><i class="fa fa-chevron-right"></i></a>',
        '<a class="post-navigation disabled:opacity-50" href="?after=b">Next</a>',
    ],
)
def test_a_control_need_not_be_a_plain_link(control):
    assert next_of(control, "/list?after=a") == "/list?after=b"
    shown = page(ITEMS + control, "/list?after=a")
    links = Document(shown).extraction(learn(request_for([shown], {"n": "Item one"})).job).links
    assert [link.request.url for link in links] == [f"{SITE}/list?after=b"]


def test_any_numbered_pager_is_walked_page_by_page_to_its_end():
    chance = random.Random(1)
    for _ in range(150):
        last, reach = chance.randint(1, 9), chance.randint(1, 3)
        path = chance.choice(["/l?page={}", "/l/page/{}/", "/l-{}.html", "/l?start={}0"]).format
        item = chance.choice(["<li>{}</li>", "{} | ", "<td><span>{}</span></td>"]).format
        own = chance.choice(["<b>{0}</b>", "[{0}]", '<a class=active href="{1}">{0}</a>']).format
        arrows = chance.choice(["", '<a href="{0}">›</a><a href="{1}">»</a>']).format
        for now in range(1, last + 1):
            shown = sorted({1, last, *range(max(1, now - reach), min(last, now + reach) + 1)})
            links = [own(n, path(n)) if n == now else f'<a href="{path(n)}">{n}</a>' for n in shown]
            body = "".join(map(item, links)) + arrows(path(min(now + 1, last)), path(last))
            assert next_of(body, path(now)) == (path(now + 1) if now < last else None), body


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_pagers_of_common_software_are_walked_to_their_ends(name):
    layout = LAYOUTS[name]
    for pages, numbers_the_first in itertools.product((1, 2, 6), (False, True)):
        addresses = [layout.address(number, pages) for number in range(1, pages + 1)]
        found = [
            next_of(layout.html(number, pages, numbers_the_first), address)
            for number, address in enumerate(addresses, 1)
        ]
        assert found == [*addresses[1:], None]


@pytest.mark.parametrize(
    ("body", "following"),
    [
        ("".join(f'<p><a href="/f/{n}">weiter</a>' for n in "abc"), None),
        ('<a href="?t=5;prev_next=next">next »</a> <a class=next href="?month=4">»</a>', None),
        (f"<p class=pagination><a href=/f/t>1</a>{TOPIC}<a href=/f/t?page=9>»</a>", None),
        ('<p id=calendar><b>1</b> <a href="/f/2">2</a>', None),
        ('<meta property=og:type content=product><a class=next href="/g">Next</a>', None),
        (f"<p class=paging><b>1</b>{TOPIC}<a class=next href=/f/t?page=11>다음</a>", "/f/t?page=2"),
    ],
)
def test_what_only_looks_like_the_way_on_is_passed_over(body, following):
    assert next_of(body, "/f/") == following


@pytest.mark.parametrize(
    ("head", "href", "is_next"),
    [
        (DATED, "/blog/stools", False),
        ("", "/blog/how-to-mend-a-stool", False),
        (DATED, "/blog/why-lamps-hum-2", True),
        (DATED, "/blog/why-lamps-hum?part=b", True),
        ("", "/manual/stools", True),
    ],
)
def test_next_leads_through_a_post_or_a_manual_but_not_to_another_post(head, href, is_next):
    found = next_of(f'{head}<a href="{href}">Next →</a>', "/blog/why-lamps-hum")
    assert found == (href if is_next else None)


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("<ul class=pagination><li class=active><a href=#>1</a><li><a href=#>2</a></ul>", "2"),
        ("<div class=pager><button disabled>‹</button><button>›</button></div>", "›"),
        ("<button>Load more</button>", "Load more"),
        (f"<td><span>9</span><td>{POSTBACK}10')\">10</a><td>{POSTBACK}11')\">...</a>", "10"),
        (f"<td>{POSTBACK}9')\">9</a><td><span>10</span><td>{POSTBACK}11')\">...</a>", "..."),
        ("<div class=carousel><div class=pagination><a href=#>Next</a></div></div>", None),
        ("<a href=#>Next</a> <button>Show more</button> <button aria-label='Next page'>", None),
        ("<aside><button>Load more</button></aside><button hidden>Load more</button>", None),
        ("<div class=pager><a href=?page=1>1</a> <b>2</b> <a href=#>Next</a></div>", None),
    ],
)
def test_a_pager_with_no_addresses_gives_next_its_control(body, shown):
    document = Document(page(f"<table><tr>{body}" if "<td>" in body else body))
    assert not Chain(["next_page"]).run(document, document)
    found = Chain(["next_page"], keep_controls=True).run(document, document)
    assert [control.text for control in found] == ([shown] if shown else [])


def test_the_link_header_comes_first():
    link = '</a?x=1,2>; title="a, <b>; rel=next"; rel=prev, </list?after=7>; REL="last next"'
    assert next_of([1], "/list", link) == next_of(BOOTSTRAP, "/list", link) == "/list?after=7"


@pytest.mark.parametrize(
    ("query", "reply", "following"),
    [
        ("", {"meta": {"next": "/api?p=2"}}, "?p=2"),
        ("", {"@odata.nextLink": f"{SITE}/api?$skip=2"}, "?$skip=2"),
        ("", {"_links": {"next": {"href": "?p=2"}}}, "?p=2"),
        ("", {"links": [{"rel": "self", "href": "/"}, {"rel": "next", "href": "?p=2"}]}, "?p=2"),
        ("?q=a+b", {"nextPageToken": "x/y"}, "?q=a+b&pageToken=x%2Fy"),
        ("?start_cursor=a", {"next_cursor": "b", "has_more": True}, "?start_cursor=b"),
        ("", {"pagination": {"next_page": 2}}, "?page=2"),
        ("?page=2&n=2", {"page": 2, "total_pages": 3}, "?page=3&n=2"),
        ("", {"skip": 0, "limit": 2, "total": 5}, "?skip=2"),
        ("?page=1", {"meta": {"next": 2}}, "?page=2"),
        ("?offset=4", {"next": 6}, "?offset=6"),
        ("?page=3", {"page": 3, "total_pages": 3}, None),
        ("?skip=3", {"skip": 3, "total": 5}, None),
        ("?page=1", {"next": None, "count": 9}, None),
        ("", {"next_cursor": "b", "has_more": False}, None),
        ("", {}, None),
        (
            "?a=b",
            {"continue": {"apcontinue": "T 5", "continue": "-||"}},
            "?a=b&apcontinue=T%205&continue=-%7C%7C",
        ),
        (
            "?plcontinue=7&continue=x",
            {"continue": {"gapcontinue": "B", "continue": "y"}},
            "?continue=y&gapcontinue=B",
        ),
        ("", {"query-continue": {"search": {"sroffset": 10}}}, "?sroffset=10"),
        ("?page=2", {"previous": {"page": 1}, "next": {"page": 3, "limit": 2}}, "?page=3&limit=2"),
        ("", {"paging": {"next": {"after": "7"}}}, "?after=7"),
        ("", {"metadata": {"continue": "b"}}, "?continue=b"),
        ("", {"offset": "itrAbc/recXyz"}, "?offset=itrAbc%2FrecXyz"),
        ("", {"next_offset": 2}, "?offset=2"),
        ("?offset=2", {"offset": 4, "hasMore": True}, "?offset=4"),
        ("?cursor=b", {"items": [], "next_cursor": "b"}, None),
        ("", {"next_max_id": "b"}, "?max_id=b"),
        ("", {"NextMarker": "b", "Truncated": True}, "?Marker=b"),
        ("", {"NextToken": "b"}, "?NextToken=b"),
        ("?pagination_token=a", {"meta": {"next_token": "b"}}, "?pagination_token=b"),
        ("?bookmark=a", {"bookmark": "b"}, "?bookmark=b"),
        ("?bookmark=b", {"bookmark": "b"}, None),
        ("?created_after=2020", {"next_cursor": "b"}, "?created_after=2020&cursor=b"),
        ("", {"object": "list", "has_more": True}, "?starting_after=r2"),
        ("", {"object": "list", "has_more": True, "last_id": "r2"}, "?after=r2"),
        ("?after_id=r0", {"hasMoreRecords": True}, "?after_id=r2"),
        ("?page=1", {"has_next": "true"}, "?page=2"),
        ("", {"offset": 0, "endOfRecords": False}, "?offset=2"),
        ("", {"startAt": 0, "isLast": False}, "?startAt=2"),
        ("?resultOffset=0", {"exceededTransferLimit": True}, "?resultOffset=2"),
        ("", {"pageable": {"offset": 0}, "number": 0, "totalPages": 2, "last": False}, "?page=1"),
        ("?page=1", {"number": 1, "totalPages": 2, "last": True}, None),
        ("", {"current_page": 1, "from": 1, "last_page": 4}, "?page=2"),
        ("", {"offset": 0, "total": 9, "facets": [{}] * 5, "tags": [1, 2, 3]}, "?offset=2"),
        ("?from=0", {"hits": {"total": {"value": 9}}}, "?from=2"),
        ("", {"total": 2, "offset": "+01:00"}, None),
        ("?cursor=z", {"total": 9}, None),
        ("/page/5", {"total": 9}, None),
        ("", {"id": 7, "total": 250}, None),
    ],
)
def test_a_json_reply_names_its_next_page(query, reply, following):
    records = {"items": [{"next": "/other"}, {"page": 1, "id": "r2"}]}
    assert next_of(records | reply, "/api" + query) == (following and "/api" + following)


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("", {"has_more": True}),
        ("", {"next": 977}),
        ("?cursor=b", {"next_cursor": "b"}),
        ("?page=2", {"next_page": 2}),
        ("", {"next": None, "has_more": True}),
        ("?limit=1", {"total_count": 220}),
        ("", {"truncated": True}),
        ("", {"_scroll_id": "b"}),
        ("", {"LastEvaluatedKey": {"id": {"S": "b"}}}),
        ("?sroffset=10", {"continue": {"sroffset": 10}}),
        ("", {"data": {"a": {"b": {"c": {"pageInfo": {"hasNextPage": True}}}}}}),
    ],
)
def test_pages_that_cannot_be_reached_are_a_failure(query, reply):
    with pytest.raises(StepFailure, match="say how in `next"):
        next_of({"items": [1]} | reply, "/api" + query)


@pytest.mark.parametrize(
    ("query", "headers", "following"),
    [
        ("", {"X-WP-Total": "5", "X-WP-TotalPages": "3"}, "?page=2"),
        ("?page=3", {"X-WP-Total": "5", "X-WP-TotalPages": "3"}, None),
        ("", {"X-Next-Page": "2"}, "?page=2"),
        ("?_start=2", {"X-Total-Count": "5"}, "?_start=4"),
        ("", {"Content-Range": "0-1/5"}, "?offset=2"),
        ("?x=1", {"X-Total-Count": "5", "Link": '</api>; rel="first"'}, None),
    ],
)
def test_headers_say_how_a_bare_array_goes_on(query, headers, following):
    reply = page([{"n": 1}, {"n": 2}], "/api" + query)
    reply.headers.extend(v1.Header(name=k, value=v.encode()) for k, v in headers.items())
    found = find_next_page(Document(reply))
    assert (found and found.url) == (following and f"{SITE}/api{following}")


def test_an_envelope_may_stand_before_its_records():
    assert next_of([{"page": 1, "pages": 2}, [{"n": 1}]], "/api") == "/api?page=2"


def test_next_auto_is_the_step():
    job = job_of("rules: [{each: css li.item, fields: {name: 'css b:text'}, next: auto}]")
    assert job.rules[0].next.link.steps == ["next_page"]
    links = Document(page(ITEMS + BOOTSTRAP)).extraction(job).links
    assert [link.request.url for link in links] == [f"{SITE}/list?page=2"]


@pytest.mark.parametrize(
    ("meta", "step"), [({"next": "/api?p=2"}, "jpath meta.next"), ({"next_page": 2}, "next_page")]
)
def test_learning_finds_the_next_page_of_an_api(meta, step):
    reply = page({"data": [{"name": "Ash"}, {"name": "Elm"}], "meta": meta}, "/api")
    assert learn(request_for([reply], {"name": "Elm"})).job.rules[0].next.link.steps == [step]


def test_repair_finds_a_link_that_reads_more():
    job = job_of("rules: [{each: css li.item, fields: {n: 'css b:text'}, next: 'css a.n:[href]'}]")
    sample = v1.RepairSample(page=page(ITEMS + '<a href="/list/2">More</a>'))
    sample.records = b'{"_table": "%s", "n": "Item one"}' % job.name.encode()
    mended = repair(v1.RepairRequest(job=job, samples=[sample])).job
    assert mended.rules[0].next.link.steps == ["css a:contains(More):[href]"]


@pytest.mark.parametrize("clicked", ["ul", "li.active a", "li:nth-child(2) a", "li:last-child a"])
def test_a_click_anywhere_on_a_pager_gives_its_next_page(clicked):
    shown = page(ITEMS + BOOTSTRAP)
    document = Document(shown)
    position = document.position(document.root.select_one(clicked))
    found = suggest_field(v1.SuggestFieldRequest(page=shown, position=position, next_page=True))
    assert found.field.first_of[0].steps == ["css li.active + li a:[href]"]


def test_a_clicked_link_is_taken_even_if_its_words_are_unknown():
    shown = page(ITEMS + '<a class=on href="/xyz">Onward, friends</a>')
    position = len(Document(shown).elements) - 1
    found = suggest_field(v1.SuggestFieldRequest(page=shown, position=position, next_page=True))
    assert Document(shown).scope.run(tuple(found.field.first_of[0].steps)) == ["/xyz"]


def test_real_pagers():
    assert accuracy.next_pages().share >= 0.9


def test_a_crawl_follows_headers_cursors_and_pagers_to_their_ends(fyke, site, tmp_path):
    def cards(number):
        return "".join(f'<li><a href="/i/{number}{n}">Card {number}{n}</a>' for n in "abc")

    def rows(name, link="", **more):
        headers = {"Content-Type": "application/json"} | ({"Link": link} if link else {})
        return Reply(json.dumps({"rows": [{"title": name}]} | more), headers=headers)

    url = site(
        {
            "/header": rows("h1", '</header?p=2>; rel="next"'),
            "/header?p=2": rows("h2", '</header>; rel="prev"'),
            "/cursor": rows("c1", meta={"next_cursor": "x"}),
            "/cursor?cursor=x": rows("c2", meta={"next_cursor": None}),
            "/shop": f'<ul>{cards(1)}</ul><p><a href="/shop/2">Weiter</a>',
            "/shop/2": f'<ul>{cards(2)}</ul><p><a href="/shop">Zurück</a>',
        }
    ).url
    job = f"start: [{url}/header, {url}/cursor, {url}/shop]\nrules: [{{auto: list, next: auto}}]"
    (tmp_path / "job.yaml").write_text(job)
    titles = sorted(record["title"] for record in fyke("run", "job.yaml", status=0).records)
    assert titles == [*(f"Card {p}{n}" for p in "12" for n in "abc"), "c1", "c2", "h1", "h2"]
