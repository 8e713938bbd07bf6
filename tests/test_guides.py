"""Each guide's jobs and commands, run as they are written."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import invoices
from tests.support.manual import Reader
from tests.support.scripted import ITEMS, example_site
from tests.support.served import served


def rows_of(file):
    return list(csv.DictReader(file.read_text().splitlines()))


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    with invoices.invoice_site(tmp_path_factory.mktemp("django")) as site:
        yield site


@pytest.fixture
def staff(django, tmp_path):
    """A reader of the Django site, who types the password when asked."""
    return Reader(tmp_path, django.url, typed=f"{invoices.PASSWORD}\n")


def test_watching_prices(demo):
    (printed,) = demo.follow("docs/guides/prices.md")
    change = json.loads(printed)
    assert (change["_change"], change["price"]["amount"]) == ("changed", 7.49)
    assert change["_before"]["price"]["amount"] == 8.99


def test_a_list_with_details(demo, tmp_path):
    demo.follow("docs/guides/list-with-details.md")
    prices = {row["title"]: row["price.amount"] for row in rows_of(tmp_path / "catalogue.csv")}
    assert len(prices) == 6 and all(prices.values()) and prices["Knots & Nets"] == "8.99"


def test_a_login(staff, tmp_path):
    staff.follow("docs/guides/login.md")
    (row,) = rows_of(tmp_path / "staff.csv")
    assert (row["username"], row["staff"]) == ("admin", "true")


def test_an_api(staff, tmp_path):
    staff.follow("docs/guides/api.md")
    with closing(sqlite3.connect(tmp_path / "invoices.db")) as database:
        totals = dict(database.execute("SELECT number, total FROM invoices"))
    assert totals == {each["number"]: each["total"] for each in invoices.INVOICES}


def test_a_script_driven_site(site, tmp_path, tmp_path_factory):
    www = site(folder=example_site(tmp_path_factory.getbasetemp()))
    Reader(tmp_path, www.url).follow("docs/guides/script-driven.md")
    for name in ("feed.csv", "feed-api.csv"):
        found = [row["name"] for row in rows_of(tmp_path / name)]
        assert sorted(found) == sorted(item["name"] for item in ITEMS)


def test_markdown(demo, tmp_path):
    demo.follow("docs/guides/markdown.md")
    pages = [file.read_text() for file in (tmp_path / "pages").iterdir()]
    (knots,) = (page for page in pages if 'title: "Knots & Nets"' in page)
    assert knots.count("23 in stock") == 1 and "Basket" not in knots
    assert len((tmp_path / "changes/1.jsonl").read_text().splitlines()) == len(pages)


def test_many_sites(demo, tmp_path):
    demo.follow("docs/guides/many-sites.md")
    assert [row["shop"] for row in rows_of(tmp_path / "products.csv")] == ["Estuary Books"] * 6
    report = {row["status"]: row["records"] for row in rows_of(tmp_path / "report.csv")}
    assert report == {"200": "6", "404": "0"}


def test_production(demo, tmp_path):
    guide, home = "docs/guides/production.md", tmp_path / "server"
    home.mkdir()
    ((_, command),) = demo.blocks(guide, "console")
    with served(*command.split()[2:], folder=home) as server:
        demo.server = server.address
        _, listed = demo.follow(guide)
    assert "daily" in listed
    for folder in (tmp_path, home):
        (file,) = folder.glob("data/daily/*.jsonl")
        assert len(file.read_text().splitlines()) == 6
