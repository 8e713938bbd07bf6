"""`fyke export` of a million records to Delta Lake and Kafka, against each library used alone.

The library reads the same records from a file of JSON Lines. Kafka is librdkafka's mock cluster.
"""

import contextlib
import functools
import shutil
import subprocess
import sys

from bench.harness import BENCH, Comparison, medians_in_turn, timed
from bench.workloads.export import LARGE, SMALL, crawled, digest
from tests.support.kafka import MockKafka
from tests.support.programs import FYKE

TRIES = 3
ALONE = [sys.executable, BENCH / "peers/lake_alone.py"]
DUMP = "import sys, polars; polars.scan_delta(sys.argv[1]).sink_parquet(sys.argv[2])"


def export(folder, *options):
    return timed([FYKE, "export", "job.yaml", *options], cwd=folder)


def to_delta(mode, records, alone):
    folder = crawled(records)
    table, source, dump = folder / "out.delta", folder / "source.jsonl", folder / "dump.parquet"
    shutil.rmtree(table, ignore_errors=True)
    if mode == "upsert":
        # Every record then replaces a row.
        timed([*ALONE, "append", source, table])
    if alone:
        timing = timed([*ALONE, mode, source, table])
    else:
        timing = export(folder, "-o", table, "--mode", mode)
        subprocess.run([sys.executable, "-c", DUMP, table, dump], check=True)
        assert digest(dump) == (folder / "digest").read_text(), "the table has wrong records"
        dump.unlink()
    shutil.rmtree(table)
    return timing


def to_kafka(records, alone):
    folder = crawled(records)
    with contextlib.closing(MockKafka()) as kafka:
        if alone:
            timing = timed([*ALONE, "kafka", folder / "source.jsonl", kafka.url("products")])
        else:
            timing = export(folder, "-o", kafka.url("products"))
        assert kafka.count("products") == records
    return timing


def measure():
    for records in (SMALL, LARGE):
        export(crawled(records), "-o", "source.jsonl")
    for name, library, write in (
        ("Delta Lake (append)", "deltalake", functools.partial(to_delta, "append")),
        ("Delta Lake (upsert)", "deltalake", functools.partial(to_delta, "upsert")),
        ("Kafka", "confluent-kafka", to_kafka),
    ):
        small = write(SMALL, False)
        sides = (functools.partial(write, LARGE, alone) for alone in (False, True))
        ours, theirs = medians_in_turn(TRIES, *sides)
        yield Comparison(
            f"export {LARGE:,} records to {name}",
            "records/s",
            LARGE / ours.seconds,
            library,
            LARGE / theirs.seconds,
            0.5,
            f"peak {ours.peak_mb:.0f} MB, and {small.peak_mb:.0f} MB for {SMALL:,} records;"
            f" {library} {theirs.peak_mb:.0f} MB;"
            f" CPU {ours.cpu_seconds:.1f} s against {theirs.cpu_seconds:.1f} s",
        )
    for records in (SMALL, LARGE):
        (crawled(records) / "source.jsonl").unlink()
