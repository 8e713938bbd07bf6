"""The search's short cuts, against plain parsing."""

import random
from decimal import Decimal

import pytest

from fyke import v1
from fyke.model import exact_json
from fyke_coordinator.logic import record_search
from fyke_coordinator.logic.record_search import FirstInOrder, RecordQuery, values_at

WORDS = [
    "Éclair",
    "ПРИВЕТ",
    "Straße",
    "title",
    'a "b": c',
    "x\nice",
    "C:\\new",
    "{1,2}",
    "Shop",
    "",
]


def lines(records):
    return b"".join(exact_json.dumps(record) + b"\n" for record in records)


def matching(records, text="", **condition):
    asked = v1.SearchRecordsRequest(text=text, filters=[condition] if condition else [])
    query = RecordQuery(asked, "shop", {"stock": "unknown"})
    return list(query.matches(lines(records), len(records)))


def random_records(seed):
    pick = random.Random(seed)

    def value():
        return pick.choice([*WORDS, None, 12, 1.5, pick.sample(WORDS, 2), {"title": "Shop"}])

    return [
        {"title": value(), "more": value(), "_table": "shop"} for _ in range(pick.randint(1, 9))
    ]


def texts(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in texts(item)]
    return [] if value is None else [str(value).casefold()]


@pytest.mark.parametrize(
    "text",
    [
        *WORDS[:-1],
        "éCLAIR",
        "привет",
        "STRASSE",
        "nice",
        "new",
        "more",
        "null",
        ",",
        "2,",
        '"',
        "1.",
    ],
)
def test_a_search_finds_values_and_never_names_or_punctuation(text):
    for seed in range(40):
        records = random_records(seed)
        wanted = [
            at
            for at, record in enumerate(records)
            if any(text.casefold() in each for each in texts([record["title"], record["more"]]))
        ]
        assert matching(records, text) == wanted, records


def test_a_column_is_read_as_parsing_would_read_it():
    for seed in range(300):
        records = random_records(seed)
        for field in ("title", "more", "absent"):
            found = values_at(range(len(records)), field, lines(records))
            assert found == [record.get(field) for record in records]


@pytest.mark.parametrize(
    ("field", "test", "value", "wanted"),
    [
        ("price", "EQUALS", "0.1", [0]),
        ("price", "AT_LEAST", "9", [1, 2]),
        ("price", "AT_MOST", "12345678901234567890.1", [0, 1, 3]),
        ("price", "AT_LEAST", "cheap", []),
        ("price.currency", "EQUALS", "eur", [1]),
        ("price", "FILLED", "", [0, 1, 2, 3]),
        ("stock", "EMPTY", "", [1, 2, 3]),
        ("day", "AT_LEAST", "2026-02", [1]),
        ("tags", "EQUALS", "RED", [0]),
        ("tags", "UNSPECIFIED", "RED", [0, 1]),
    ],
)
def test_filters(field, test, value, wanted):
    records = [
        {"price": 0.1, "stock": "yes", "day": "2026-01-31", "tags": ["red", "blue"]},
        {"price": {"amount": 10, "currency": "EUR"}, "day": "2026-02-01", "tags": ["dark red"]},
        {"price": Decimal("12345678901234567890.11"), "stock": "unknown"},
        {"price": 0, "stock": ""},
    ]
    assert matching(records, field=field, test=f"FILTER_TEST_{test}", value=value) == wanted


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_in_parts_is_stable_and_puts_empty_values_last(monkeypatch, descending):
    monkeypatch.setattr(record_search, "_SORTED_AT_ONCE", 0)
    pick = random.Random(1)
    values = [pick.choice([None, "", "a", "B", "c", *range(9)]) for _ in range(400)]

    def group(kind, key):
        found = (at for at, value in enumerate(values) if type(value) is kind and value != "")
        return sorted(found, key=lambda at: key(values[at]), reverse=descending)

    empty = [at for at, value in enumerate(values) if value in (None, "")]
    for most in (7, 400):
        order = FirstInOrder(most, descending=descending)
        for start in range(0, 400, 10):
            order.add(values[start : start + 10], range(start, start + 10))
        assert order.records() == [*group(int, int), *group(str, str.lower), *empty][:most]
