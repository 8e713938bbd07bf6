"""A submitted job's outputs to Kafka, Delta Lake and Markdown, through a held run."""

import json

import polars

from tests.support.served import served

JOB = """
name: shop
start: [BASE/items.json]
rules:
  - {each: "jpath [*]", key: sku, fields: {sku: jpath sku, n: jpath n}}
output:
  - LAKE/{job}.delta
  - {to: "LAKE/pages/{record}.md", changes: true}
  - {to: "TOPIC", changes: true}
"""


def test_a_held_run_reaches_them_only_when_it_is_accepted(fyke, site, kafka, tmp_path):
    lake, www = tmp_path / "lake", tmp_path / "www"
    www.mkdir()
    job = JOB.replace("BASE", site(folder=www).url).replace("TOPIC", kafka.url("served"))
    (tmp_path / "shop.yaml").write_text(job.replace("LAKE", str(lake)))

    def written():
        changes = [json.loads(each.value())["_change"] for each in kafka.messages("served")]
        total = polars.read_delta(str(lake / "shop.delta"))["n"].sum()
        return total, len(list(lake.glob("pages/*.md"))), len(changes), changes.count("removed")

    with served("--allow-net", "127.0.0.1/32", "--allow-output", str(lake)) as server:
        for count, n, status in ((40, 1, 0), (5, 2, 3)):
            items = [{"sku": f"S{number}", "n": n} for number in range(count)]
            (www / "items.json").write_text(json.dumps(items))
            fyke("run", "shop.yaml", "--server", server.address, status=status)
            assert written() == (40, 40, 40, 0)
        fyke("accept", "shop", "--server", server.address, status=0)
    assert written() == (45, 5, 80, 35)
