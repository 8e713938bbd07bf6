"""The `auto` key: its fields, their types in outputs, and the account of each value."""

import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fyke.errors import BadInputError
from fyke.languages import to_yaml
from tests.auto.test_product import BUY, jsonld, offer, page
from tests.extractor.support import extract, job, values_of

LAMP = page(f"<p class=price>$24.50</p>{BUY}<i class=stars>4</i>", jsonld(offer(24.5), sku="L1"))


def test_fields_add_to_the_automatic_ones_or_replace_them():
    fields = {
        "name": "const Lamp",
        "stars": {"steps": "css .stars:text", "type": "int"},
        "amount": "field price.amount",
    }
    extraction = extract(LAMP, {"auto": "product", "key": "sku", "fields": fields})
    (record,) = values_of(extraction)
    assert list(record)[-4:] == ["description", "name", "stars", "amount"]
    assert (record["name"], record["stars"], record["amount"]) == ("Lamp", 4, 24.5)
    assert extraction.records[0].key == b'["L1"]'


def test_the_fields_of_a_list_are_read_from_each_item():
    items = "".join(f"<li data-id={n}><a href=/{n}>The title of item {n}</a>" for n in range(8))
    rule = {"auto": "list", "fields": {"id": "css :[data-id]"}}
    found = values_of(extract(f"<main><ul>{items}</ul></main>", rule))
    assert [(each["id"], each["url"]) for each in found] == [
        (str(n), f"http://shop.test/{n}") for n in range(8)
    ]


def test_a_key_may_be_a_column_of_a_data_table():
    rows = "".join(f"<tr><td>Harbour {n}<td>{n}.5" for n in range(8))
    extraction = extract(f"<table><tr><th>Port<th>Depth{rows}", {"auto": "list", "key": "Port"})
    assert extraction.records[7].key == b'["Harbour 7"]'


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"auto": "prodcut"}, "did you mean 'product'"),
        ({"auto": "list", "each": "css li"}, "takes no `each`"),
        ({"auto": "product", "key": "title"}, "no field is named 'title'"),
        ({"auto": "article", "next": {"link": "css a", "merge": "text"}}, "only fields with steps"),
    ],
)
def test_mistakes(rule, message):
    with pytest.raises(BadInputError, match=message):
        job(rule)


def test_it_is_printed_as_it_was_written():
    assert to_yaml(job({"auto": "product"})) == "name: job\nrules:\n  - auto: product\n"


def test_a_crawl_has_typed_outputs_and_explains_each_value(fyke, site, tmp_path):
    www = site({"/": "<h1>Shop</h1><a href=/lamp>Lamp</a>", "/lamp": LAMP})
    (tmp_path / "shop.yaml").write_text(
        f"start: {www.url}/\nlimits: {{rate: 0, depth: 1}}\n"
        "rules:\n- {auto: product, key: sku, follow: css a}\n"
    )
    fyke("run", "shop.yaml", "-o", "out.parquet", "-o", "out.sqlite", status=0)
    table = pq.read_table(tmp_path / "out.parquet")
    # No record has an old price or a picture, so only the job can have told their types.
    price = pa.struct([("amount", pa.float64()), ("currency", pa.string())])
    assert table.schema.field("old_price").type == price
    assert table.schema.field("images").type.value_type == pa.string()
    assert table["price"].to_pylist() == [{"amount": 24.5, "currency": "USD"}]
    database = sqlite3.connect(tmp_path / "out.sqlite")
    assert database.execute("SELECT sku, name FROM shop").fetchall() == [("L1", "Brass lamp")]
    database.close()
    why = fyke("why", f"{www.url}/lamp", status=0).out
    assert "price: shown on the page, and in JSON-LD (price), at main > p.price" in why
    assert "shop.gtin is empty at `auto: product`: the page has no GTIN" in why
    assert "no product's page" in fyke("why", f"{www.url}/", status=0).out


def test_a_data_tables_rows_are_not_reported_as_lacking_a_lists_usual_fields(fyke, site, tmp_path):
    rows = "".join(f"<tr><td>Harbour {n}<td>{n}.5" for n in range(8))
    www = site({"/": f"<table><tr><th>Port<th>Depth{rows}</table>"})
    rule = "{auto: list, fields: {tide: css .tide:text}}"
    (tmp_path / "ports.yaml").write_text(f"start: {www.url}/\nrules: [{rule}]")
    summary = fyke("run", "ports.yaml", "-o", "out.jsonl", status=0).err
    assert "  empty    ports.tide in 8\n" in summary
