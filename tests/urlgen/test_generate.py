import itertools
import random
import tracemalloc
from datetime import UTC, date, datetime, timedelta

import pytest

from fyke import v1
from fyke.api.urls import urls
from fyke.errors import BadInputError
from fyke.runtime.remote import connect
from tests.support.served import served

JUNE = {"start": "20220601", "end": "20220602"}


@pytest.mark.parametrize(
    ("placeholder", "arguments", "expected"),
    [
        ("{index}", {"start": 1, "end": 3}, "1 2 3"),
        ("{index}", {"start": "-1", "end": "0"}, "-1 0"),
        ("{index:04d}-{index}", {"start": 9, "end": 10}, "0009-9 0010-10"),
        ("{index}", {"start": "009", "end": "010"}, "009 010"),
        ("{date}", JUNE, "20220601 20220602"),
        ("{datetime}", JUNE, "20220601000000 20220602000000"),
        ("{date:%Y/%m/%d}", JUNE, "2022/06/01 2022/06/02"),
        ("{datetime:unix}", JUNE, "1654041600 1654128000"),
        ("{date:%d}", {"start": "20220601", "end": "20220630", "period": "2w"}, "01 15 29"),
        ("{datetime:%d.%H}", {**JUNE, "period": "12h"}, "01.00 01.12 02.00"),
        ("{datetime:%d.%H}", {**JUNE, "period": {"hours": 18}}, "01.00 01.18"),
        ("{datetime:%H %M}", {**JUNE, "period": timedelta(minutes=1439)}, "00%2000 23%2059"),
        ("{date}", {"start": date(2024, 2, 28), "end": date(2024, 2, 29)}, "20240228 20240229"),
        ("{date}", {"start": "2022-06-01", "end": "2022-06-01"}, "20220601"),
        (
            "{date}",
            {"start": "2022/06/01", "end": "2022/06/01", "formatter": "yyyy/mm/dd"},
            "20220601",
        ),
        ("{date}", {"start": "1.6.22", "end": "1.6.22", "formatter": "%d.%m.%y"}, "20220601"),
        (
            "{datetime}",
            {
                "start": "2022/06/01 10:20:30",
                "end": "2022/06/02 10:20:30",
                "formatter": "yyyy/mm/dd HH:MM:SS",
            },
            "20220601102030 20220602102030",
        ),
        ("{iterator}", {"iter": [1, "a b"]}, "1 a%20b"),
        ("{iterator}", {"iter": {"a": 1, "b&": "="}}, "a=1 b%26=%3D"),
        ("{iterator}", {"iter": []}, ""),
        ("{index}{iterator}", {"iter": "ab", "start": 1, "end": 2}, "1a 2a 1b 2b"),
    ],
)
def test_templates(placeholder, arguments, expected):
    # The text around a placeholder is kept, although it is no valid URL.
    found = list(urls(f"http:www.test.com?é={placeholder}", **arguments))
    assert found == [f"http:www.test.com?é={each}" for each in expected.split()]


@pytest.mark.parametrize(
    ("template", "arguments", "message"),
    [
        ("", {}, "empty"),
        ("/{index}", {}, "needs a start and an end"),
        ("/{index}", {"start": "a", "end": 2}, "whole numbers"),
        ("/{index}", {"start": 3, "end": 2}, "never gets from 3 to 2"),
        ("/{index:%Y}", {"start": 1, "end": 2}, "ISO 8601"),
        ("/{page}", {}, "{page} has no values"),
        ("/{iterator}", {}, "needs values"),
        ("/x", {"iter": [1]}, "no {iterator}"),
        ("/x", JUNE, "need {index}"),
        ("/{index}/{date}", JUNE, "cannot share"),
        ("/{date}", {"start": "2022111", "end": "20221201"}, "not a date written as yyyymmdd"),
        ("/{date}", {"start": "01/02/2022", "end": "20221201"}, "the format says"),
        ("/{date}", {"start": "20220602", "end": "20220601"}, "after its end"),
        ("/{date}", {**JUNE, "period": "0h"}, "more than zero"),
        ("/{date}", {**JUNE, "period": "6"}, "not a period"),
        ("/{date}", {**JUNE, "period": "1M"}, "not a period"),
    ],
)
def test_bad_arguments_are_refused_at_once(template, arguments, message):
    with pytest.raises(BadInputError) as raised:
        urls(template, **arguments)
    assert message in str(raised.value)


def test_an_endless_iterable_is_not_read_ahead():
    numbers = itertools.count()
    assert list(itertools.islice(urls("/{iterator}", iter=numbers), 2)) == ["/0", "/1"]
    assert next(numbers) == 2


def test_memory_does_not_grow_with_the_range():
    tracemalloc.start()
    taken = sum(1 for _ in itertools.islice(urls("/{index}", 1, 10**30), 100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert taken == 100_000
    assert peak < 3 << 20


async def test_any_paging_of_any_product_gives_the_product(urlgen):
    generator = random.Random(3)
    for _ in range(150):
        sizes = [generator.randint(1, 6) for _ in range(3)]
        template = v1.UrlTemplate(
            template="/{c}/{a}/{b}",
            vars=[
                {"name": "a", "numbers": {"start": 2 * sizes[0], "end": 1, "step": -2}},
                {"name": "b", "times": {"start": "2022-06-01", "end": f"2022-06-0{sizes[1]}"}},
                {"name": "c", "list": {"values": list("uvwxyz"[: sizes[2]])}},
            ],
        )
        axes = range(2 * sizes[0], 0, -2), range(1, sizes[1] + 1), "uvwxyz"[: sizes[2]]
        expected = [f"/{c}/{a}/2022-06-0{b}" for a, b, c in itertools.product(*axes)]
        found, cursor = [], ""
        while cursor or not found:
            limit = generator.randint(1, 40)
            reply = await urlgen.generate(
                v1.GenerateRequest(template=template, cursor=cursor, limit=limit)
            )
            found, cursor = found + list(reply.urls), reply.cursor
        assert found == expected
        assert (await urlgen.count(v1.CountRequest(template=template))).count == len(expected)


async def test_a_cursor_keeps_the_time_that_the_template_saw(urlgen):
    template = v1.UrlTemplate(
        template="/{index}?t={t}", start="1", end="2", vars=[{"name": "t", "now": True}]
    )
    first = await urlgen.generate(v1.GenerateRequest(template=template, limit=1))
    second = await urlgen.generate(v1.GenerateRequest(template=template, cursor=first.cursor))
    assert f"t={datetime.now(UTC).year}-" in first.urls[0]
    assert list(second.urls) == [first.urls[0].replace("/1", "/2")]


@pytest.fixture
def address():
    with served("urlgen") as server:
        yield server.address


async def test_the_stream_resumes_over_grpc(fyke, address):
    template = v1.UrlTemplate(template="/{index}", start="1", end=str(10**15))
    async with connect(address) as peers:
        assert (await peers.urlgen.count(v1.CountRequest(template=template))).count == 10**15
        cursor, found = "", []
        for _ in range(2):
            request = v1.GenerateStreamRequest(template=template, cursor=cursor)
            stream = peers.urlgen.generate_stream(request)
            batch = await anext(stream)
            await stream.aclose()
            cursor, found = batch.cursor, found + list(batch.urls)
        assert found == [f"/{number}" for number in range(1, 20_001)]
        with pytest.raises(BadInputError, match="cursor"):
            await peers.urlgen.generate(v1.GenerateRequest(template=template, cursor="-1"))
    assert fyke("urls", "/{iterator}", "--values", "a,b", "--server", address).out == "/a\n/b\n"


def test_the_command(fyke):
    dates = "/{datetime}", "--start", "2022/06/01", "--end", "2022/06/02", "--period", "12h"
    done = fyke("urls", *dates, "--format", "yyyy/mm/dd", "--cursor", 1, status=0)
    assert done.out == "/20220601120000\n/20220602000000\n"
    counted = fyke("urls", "/{index}", "--start", 1, "--end", 10**18, "--count", status=0)
    assert counted.out == f"{10**18}\n"
    assert "needs a start" in fyke("urls", "/{index}", status=2).err


@pytest.mark.parametrize(
    ("formatter", "time"),
    [
        ("YYYY-MM-DD HH:mm", "2022-06-01 07:08"),
        ("yyyyMMddHHmmss", "20220601070800"),
        ("hh:mm dd.MM.yyyy", "07:08 01.06.2022"),
    ],
)
def test_a_month_is_told_from_a_minute_by_its_place(formatter, time):
    assert list(urls("{datetime}", time, time, formatter)) == ["20220601070800"]
