import json
import random
from datetime import datetime

import pytest

from fyke import v1
from fyke.errors import BadInputError

CSV = {
    "csv": "sites.csv",
    "request": {"url": "{website}"},
    "carry": [{"name": "id", "value": "{id}"}],
}


def numbered(url, end):
    return {"request": {"url": url}, "vars": [{"name": "n", "numbers": {"start": 1, "end": end}}]}


async def first_batch(urlgen, starts, **fields):
    stream = urlgen.expand_starts(v1.ExpandStartsRequest(starts=starts, **fields))
    batch = await anext(stream)
    await stream.aclose()
    return batch


async def rows_of(urlgen, content):
    batch = await first_batch(urlgen, [CSV], files={"sites.csv": content})
    return [(json.loads(seed.carried)["id"], seed.request.url) for seed in batch.seeds]


async def test_a_vast_range_does_not_starve_the_next_start(urlgen):
    batch = await first_batch(urlgen, [numbered("/a{n}", 10**8), numbered("/b{n}", 2)])
    assert len(batch.seeds) == 1000
    assert [seed.request.url for seed in batch.seeds if seed.start == 1] == ["/b1", "/b2"]


async def test_resuming_after_every_batch_gives_each_seed_once(urlgen):
    generator = random.Random(4)
    for _ in range(8):
        sizes = generator.choices([1, 1, 99, 100, 101, 200, 1150], k=generator.randint(1, 12))
        starts = [numbered(f"/{number}/{{n}}", size) for number, size in enumerate(sizes)]
        found, cursor = [], ""
        while (batch := await first_batch(urlgen, starts, cursor=cursor)).seeds:
            found += [seed.request.url for seed in batch.seeds]
            cursor = batch.cursor
        whole = urlgen.expand_starts(v1.ExpandStartsRequest(starts=starts))
        assert found == [seed.request.url async for batch in whole for seed in batch.seeds]
        expected = [f"/{i}/{n + 1}" for i, size in enumerate(sizes) for n in range(size)]
        assert sorted(found) == sorted(expected)


async def test_the_cursor_stays_small_with_thousands_of_starts(urlgen):
    batch = await first_batch(urlgen, [numbered(f"/{i}/{{n}}", 500) for i in range(3000)])
    assert len(batch.cursor) < 20


async def test_times_count_from_the_start_of_the_run(urlgen):
    variables = [
        {"name": "day", "times": {"start": "today-1d", "end": "today"}, "format": "%Y/%m/%d"},
        {"name": "t", "now": True, "format": "unix"},
    ]
    start = {
        "request": {"url": "/{day}?t={t}&p={page}"},
        "vars": variables,
        "carry": [{"name": "day", "value": "{day:%d}"}],
        "next": {"counter": {"name": "page", "start": 1}},
    }
    first, second = (await first_batch(urlgen, [start], now=datetime(1970, 1, 2, 0, 0, 5))).seeds
    assert first.request.url == "/1970/01/01?t=86405&p=1"
    assert json.loads(second.carried) == {"day": "02"}
    assert json.loads(second.values) == {"day": "1970-01-02", "t": "1970-01-02T00:00:05", "page": 1}


@pytest.mark.parametrize(
    "content",
    [
        b"id,website\n007,a.test\n8,http://b.test/x\n",
        b"\xef\xbb\xbfID , Web Site\r\n007 , a.test \r\n\r\n,\r\n8,http://b.test/x",
        b"sep=;\nname;website;id\nB\xfccher, Inc.;a.test;007\nB;http://b.test/x;8\n",
        b'Sites, 2022\n\n"id"\t"note"\t"website"\r007\t"two\nlines"\ta.test\r8\t\thttp://b.test/x',
        b"id|website||\n007|a.test||\nid|website\n8|http://b.test/x\n",
        b"id,website,\n007,a.test,a note under no name\n8,http://b.test/x,\n",
        "id,website\n007,\xa0a.test\n8,http://b.test/x\n".encode("utf-16"),
    ],
)
async def test_csv_files_as_people_save_them(urlgen, content):
    assert await rows_of(urlgen, content) == [("007", "https://a.test"), ("8", "http://b.test/x")]


async def test_a_row_with_a_blank_or_bad_url_is_still_a_seed(urlgen):
    assert await rows_of(urlgen, b"id,website\n1,\n2,n/a\n3\n4,me@a.test\n") == [
        ("1", "(sites.csv:2)"),
        ("2", "n/a"),
        ("3", "(sites.csv:4)"),
        ("4", "me@a.test"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "sites.csv is empty"),
        (b"id;url\n1;a.test", "sites.csv:1: there is no column 'website'; this row has id, url"),
        (b"id,website,website\n", "sites.csv:1: columns 2 and 3 are both 'website'"),
        (b"id,website\n1,a.test\nA, Inc.,b.test\n", "sites.csv:3: 3 cells under 2 column names"),
        (b"id,website,\nA, Inc.,b.test,\n", "sites.csv:2: 4 cells under 3 column names"),
        (b'id,website\n1,"a.test\n2,b.test\n', "sites.csv:2: check the quotes"),
        (b"id,website\n1,b\xfccher.test\n", "sites.csv:2: this is not UTF-8"),
    ],
)
async def test_a_bad_file_is_refused_before_the_first_batch(urlgen, content, message):
    with pytest.raises(BadInputError) as raised:
        await first_batch(urlgen, [numbered("/{n}", 5000), CSV], files={"sites.csv": content})
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({}, "start 1: it has no URL"),
        ({"request": {"url": "/{n}"}}, "is not one of its vars"),
        ({"request": {"url": "/{n}"}, "vars": [{"name": "n"}]}, "needs numbers"),
        (numbered("/{n:%Y}", 2), "ISO 8601"),
        (CSV, "sites.csv was not sent"),
    ],
)
async def test_a_bad_start_is_refused(urlgen, start, message):
    with pytest.raises(BadInputError, match=message):
        await first_batch(urlgen, [start])


async def test_a_list_of_sites_leads_to_their_sitemaps(urlgen):
    content = b'\xef\xbb\xbfURL\r\n# ours\r\n a.test \r\n\r\n"https://b.test/s.xml?a,b"\r\n'
    start = {"list": "sites.txt", "kind": v1.START_KIND_SITEMAP}
    batch = await first_batch(urlgen, [start], files={"sites.txt": content})
    assert [(seed.place, seed.request.url) for seed in batch.seeds] == [
        ("sites.txt:3", "https://a.test/robots.txt"),
        ("sites.txt:5", "https://b.test/s.xml?a,b"),
    ]


def test_the_command_names_the_rows_that_give_no_url(fyke):
    done = fyke("urls", "{site}/about", "--csv", "-", stdin=b"id,site\n1,a.test\n2,\n", status=3)
    assert done.out == "https://a.test/about\n"
    assert ":3: {site} is blank" in done.err


def test_the_command_reads_a_file_whose_name_is_not_utf8(fyke, tmp_path):
    (tmp_path / "caf\udce9.txt").write_text("a.test\n")
    assert fyke("urls", "--list", "caf\udce9.txt", status=0).out == "https://a.test\n"


async def test_a_check_refuses_wrong_starts_and_builds_no_seeds(urlgen):
    good = v1.ExpandStartsRequest(starts=[numbered("https://a.test/{n}", 5)], check_only=True)
    assert [batch async for batch in urlgen.expand_starts(good)] == []
    with pytest.raises(BadInputError, match="not one of its vars"):
        await first_batch(urlgen, [numbered("https://a.test/{m}", 5)], check_only=True)
