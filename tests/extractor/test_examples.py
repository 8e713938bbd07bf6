import html
import json
import re
from pathlib import Path

from tests.support.programs import ROOT, free_port, missing, program, running

RULES = ROOT / "examples/rules"


def run_job(fyke, job, base):
    records = fyke("run", job, "--set", f"base={base}", status=0).records
    return [{name: value for name, value in each.items() if name[0] != "_"} for each in records]


def test_lists_and_details_with_the_category_carried_down(fyke, site):
    shop = site(folder=RULES / "site")
    books = sorted(run_job(fyke, RULES / "books.yaml", shop.url), key=lambda book: book["upc"])
    assert books[1] == {
        "category": "Maps",
        "title": "Rivers",
        "upc": "r-2",
        "price": {"amount": 1020.0, "currency": "GBP"},
        "rating": 3,
        "author": {"name": "The Harbour Survey", "founded": "1952-03-04T00:00:00Z"},
    }
    assert [book["category"] for book in books] == ["Maps", "Maps", "Poems"]
    assert set(shop.counts.values()) == {1}


def test_a_json_api_with_a_cursor_in_a_post_body(fyke, site):
    def search(hit):
        asked = json.loads(hit.body)
        numbers = list(range(asked["after"] or 0, 5))[: asked["limit"]]
        orders = [{"id": n, "placed": 86400 * n, "note_html": f"<b>No.</b> {n}"} for n in numbers]
        meta = {"cursor": numbers[-1] + 1, "has_more": numbers[-1] < 4}
        return json.dumps({"orders": orders, "meta": meta})

    def order(hit):
        return json.dumps({"lines": [{"sku": "s", "quantity": int(hit.path[-1])}]})

    api = site({"/search": search}, default=order)
    assert sorted(run_job(fyke, RULES / "api.yaml", api.url), key=lambda each: each["id"]) == [
        {
            "id": n,
            "placed": f"1970-01-0{n + 1}T00:00:00Z",
            "note": f"No. {n}",
            "lines": [{"sku": "s", "quantity": n}],
        }
        for n in range(5)
    ]
    assert [hit.method for hit in api.hits if hit.path == "/search"] == ["POST"] * 3


def test_a_javascript_object_and_a_table_of_labels(fyke, site):
    assert run_job(fyke, RULES / "product.yaml", site(folder=RULES / "site").url) == [
        {
            "name": "Desk lamp",
            "in_stock": True,
            "variants": [{"colour": "red", "price": 24.9}, {"colour": "white", "price": 22.0}],
            "material": "Steel",
            "grams": 1250,
        }
    ]


def test_the_sql_commands_of_the_postgresql_manual(fyke):
    manuals = sorted(Path("/usr/share/doc").glob("postgresql-doc-*/html"))
    folder = manuals[-1] if manuals else missing("postgresql-doc")
    port = free_port()
    environment = {"PATH": f"{Path(program('nginx')).parent}:/usr/bin:/bin"}
    with running([ROOT / "bench/serve_static.sh", folder, port], port, env=environment):
        job = ROOT / "examples/postgres-commands.yaml"
        commands = {each["name"]: each for each in run_job(fyke, job, f"http://127.0.0.1:{port}")}
    contents = (folder / "sql-commands.html").read_text()
    listed = re.findall(
        r'>([A-Z ]+)</a></span><span class="refpurpose"> — (.*?)</span></dt>', contents, re.S
    )
    purposes = {
        name: " ".join(html.unescape(re.sub("<.*?>", "", text)).split()) for name, text in listed
    }
    assert len(purposes) > 150
    assert {name: each["purpose"] for name, each in commands.items()} == purposes
    assert commands["ABORT"]["synopsis"] == "ABORT [ WORK | TRANSACTION ] [ AND [ NO ] CHAIN ]"
    assert commands["SELECT"]["synopsis"].count("\n") > 10
    assert all(each["synopsis"] for each in commands.values())
