"""`fyke export` of a million records to SQLite and PostgreSQL, appended and upserted."""

import contextlib
import csv
import functools
import sqlite3
import subprocess

from bench.harness import timed
from bench.workloads.export import compare
from tests.support.postgres import PostgresServer
from tests.support.programs import FYKE, program

COLUMNS = ["title", "price", "sku", "stock", "brand", "tags"]
QUERY = f"SELECT {', '.join(COLUMNS)} FROM products"
# The floor is for files. An upsert also keeps a unique index.
TARGETS = {"append": 1, "upsert": 0.5}


def export(folder, to, mode):
    return timed([FYKE, "export", "job.yaml", "-o", to, "--mode", mode], cwd=folder)


def to_sqlite(mode, folder):
    path, dump = folder / "out.db", folder / "dump.csv"
    path.unlink(missing_ok=True)
    timing = export(folder, path, mode)
    with contextlib.closing(sqlite3.connect(path)) as db, dump.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        writer.writerows(db.execute(QUERY))
    path.unlink()
    return timing, dump


def to_postgres(server, mode, folder):
    url, dump = server.new_database(), folder / "dump.csv"
    timing = export(folder, url, mode)
    copy = f"COPY ({QUERY}) TO STDOUT CSV HEADER"
    subprocess.run([program("psql"), url, "-Xq", "-o", dump, "-c", copy], check=True)
    return timing, dump


def measure():
    for mode, target in TARGETS.items():
        yield compare(f"SQLite ({mode})", functools.partial(to_sqlite, mode), target)
    with contextlib.closing(PostgresServer()) as server:
        for mode, target in TARGETS.items():
            export_to = functools.partial(to_postgres, server, mode)
            yield compare(f"PostgreSQL ({mode})", export_to, target)
