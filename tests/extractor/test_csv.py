"""The `csv` step's reader, which has to find the separator and the header unaided."""

import csv
import io
import random

import pytest

from fyke.errors import BadInputError
from fyke.templates.input_files import read_objects

ROWS = [{"name": "Lamp", "price": "1,5"}, {"name": "Desk", "price": None}]


def read(text, column=""):
    return list(read_objects("file", text, column))


@pytest.mark.parametrize(
    "text",
    [
        'name,price\nLamp,"1,5"\nDesk,\n',
        "name;price\r\nLamp;1,5\r\nDesk\r\n",
        "sep=;\nname;price\nLamp;1,5\nDesk;\n",
        "Price list\n\nname\tprice\nLamp\t1,5\n\t\nDesk\t\n",
        "Price list;;;\nname;price;;\nLamp;1,5;;\nname;price;;\nDesk;;;\n",
        " name | price \n Lamp | 1,5 \n Desk | \n",
    ],
)
def test_forms_of_one_table(text):
    assert read(text) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", []),
        ("a,b\n", []),
        ('name\n"Smith, Jo"\nLee\n', [{"name": "Smith, Jo"}, {"name": "Lee"}]),
        ("name\nSmith, Jo\nLee\nWu\n", [{"name": "Smith, Jo"}, {"name": "Lee"}, {"name": "Wu"}]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4,5"}]),
        (",a,a\n0,x,y\n", [{"1": "0", "a": "x", "a_3": "y"}]),
        ("land,2025,2026\nFR,1,2\n", [{"land": "FR", "2025": "1", "2026": "2"}]),
    ],
)
def test_odd_tables(text, rows):
    assert read(text) == rows


def test_a_header_in_doubt_is_an_error_that_a_column_settles():
    text = "Sales,May\nland,2025,2026\nFR,1,2\n"
    with pytest.raises(BadInputError, match=r"file:2: .* either may be the header"):
        read(text)
    assert read(text, "Land") == [{"land": "FR", "2025": "1", "2026": "2"}]


def test_random_tables_come_back_as_written():
    rng = random.Random(7)
    words = ["a", "1,5", "x;y", "p|q", 'say "hi"', "two\nlines", "a, b, c", "é", "12", ""]
    for _ in range(500):
        names = [f"c{number}" for number in range(rng.randint(2, 6))]
        rows = [
            {name: rng.choice(words) for name in names} | {"c0": f"r{number}"}
            for number in range(rng.randint(1, 30))
        ]
        writer = csv.DictWriter(file := io.StringIO(), names, delimiter=rng.choice(",;\t|"))
        writer.writeheader()
        writer.writerows(rows)
        expected = [{name: value or None for name, value in row.items()} for row in rows]
        assert read(file.getvalue()) == expected, file.getvalue()
