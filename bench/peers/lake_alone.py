"""confluent-kafka and deltalake used alone, on a file of JSON Lines: WAY SOURCE TARGET."""

import sys


def kafka(source, target):
    import orjson
    from confluent_kafka import Producer

    servers, topic = target.removeprefix("kafka://").split("/")
    settings = {"enable.idempotence": True, "compression.type": "lz4"}
    producer = Producer({"bootstrap.servers": servers, **settings})
    with open(source, "rb") as lines:
        for number, line in enumerate(lines):
            while True:
                try:
                    producer.produce(topic, line[:-1], orjson.loads(line)["sku"])
                    break
                except BufferError:
                    producer.poll(0.01)
            if not number % 1000:
                producer.poll(0)
    assert producer.flush(60) == 0


def append(source, target):
    from deltalake import write_deltalake
    from pyarrow import json

    write_deltalake(target, json.open_json(source), mode="append")


def upsert(source, target):
    from deltalake import DeltaTable
    from pyarrow import json

    merger = DeltaTable(target).merge(json.open_json(source), "t.sku = s.sku", "s", "t")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


if __name__ == "__main__":
    {"kafka": kafka, "append": append, "upsert": upsert}[sys.argv[1]](*sys.argv[2:])
