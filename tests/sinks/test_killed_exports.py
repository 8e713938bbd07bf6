"""Exports to Delta Lake and Kafka, killed at random moments and given again."""

import json
import os
import random
import time
from collections import Counter

import polars

from tests.support.programs import FYKE, running, wait_until

# More make a longer soak.
KILLS = int(os.environ.get("FYKE_TEST_KILLS", 2))
PAGES, PER_PAGE = 25, 500
JOB = """
name: shop
start: [{url: "BASE/{n}.json", vars: {n: {start: 1, end: 25}}}]
limits: {rate: 0}
rules:
  - each: jpath [*]
    key: sku
    fields: {sku: jpath sku, edition: jpath edition}
"""


def test_delta_has_each_record_once_and_kafka_at_least_once(fyke, site, kafka, tmp_path):
    rng, www = random.Random(KILLS), tmp_path / "www"
    www.mkdir()
    (tmp_path / "shop.yaml").write_text(JOB.replace("BASE", site(folder=www).url))
    skus = [f"S{number}" for number in range(PAGES * PER_PAGE)]
    editions = range(1, KILLS + 1)
    for edition in editions:
        for page in range(PAGES):
            items = [{"sku": sku, "edition": edition} for sku in skus[page::PAGES]]
            (www / f"{page + 1}.json").write_text(json.dumps(items))
        fyke("run", "shop.yaml", "--fresh", "-o", "runs/{run}.txt", status=0)
        topic = f"killed-{edition}"
        upsert = ["export", "shop.yaml", "-o", "now.delta", "-o", kafka.url(topic)]
        append = ["export", "shop.yaml", "-o", "log.delta", "--mode", "append"]
        kafka.count(topic)
        with running([FYKE, *upsert], cwd=tmp_path):
            sent = rng.randrange(1, len(skus))
            wait_until(lambda topic=topic, sent=sent: kafka.count(topic) >= sent, 120)
            time.sleep(rng.choice([0, rng.random()]))
        files = set((tmp_path / "log.delta").glob("*"))
        with running([FYKE, *append], cwd=tmp_path):
            wait_until(lambda files=files: set((tmp_path / "log.delta").glob("*")) - files, 120)
            time.sleep(rng.random() / 100)
        fyke(*upsert, status=0)
        fyke(*append, status=0)

        now = polars.read_delta(str(tmp_path / "now.delta")).select("sku", "edition").rows()
        assert Counter(now) == Counter((sku, edition) for sku in skus)
        messages = kafka.messages(topic)
        by_id = {each.headers()[0]: (each.key(), each.value()) for each in messages}
        assert all(by_id[each.headers()[0]] == (each.key(), each.value()) for each in messages)
        assert Counter(key.decode() for key, _ in by_id.values()) == Counter(skus)
        assert len(messages) - len(skus) <= 10_000
    log = polars.read_delta(str(tmp_path / "log.delta")).select("sku", "edition").rows()
    assert Counter(log) == Counter((sku, edition) for sku in skus for edition in editions)
