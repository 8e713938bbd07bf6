"""Jobs and records to export, and independent readers for what was written."""

import csv
import json
import sqlite3
import subprocess

import duckdb

from fyke import sinks, v1
from fyke.languages import compile_sources
from fyke.sinks.policy import TRUSTED
from tests.support.programs import program


def job_of(text):
    text = f"name: shop\nstart: [http://127.0.0.1/]\n{text}"
    return compile_sources([v1.Source(name="job.yaml", text=text)])


def job_with(fields, key=None):
    """A job with one table, `items`."""
    rule = {"table": "items", "fields": fields} | ({"key": key} if key else {})
    return job_of(f"rules: {json.dumps([rule])}")


def records_of(*values, table="items"):
    return [
        each | {"_url": each.get("_url", f"http://shop.test/{number}"), "_table": table}
        for number, each in enumerate(values)
    ]


def batches_of(records, size=1000):
    groups = []
    for record in records:
        table = record.get("_table", "pages")
        if not groups or groups[-1][0] != table or len(groups[-1][1]) == size:
            groups.append((table, []))
        groups[-1][1].append(json.dumps(record, ensure_ascii=False) + "\n")
    batches, cursor = [], 0
    for table, lines in groups:
        cursor += len(lines)
        jsonl = "".join(lines).encode()
        batches.append(v1.RecordBatch(table=table, jsonl=jsonl, count=len(lines), cursor=cursor))
    return batches


class SourceLost(Exception):
    pass


def reader(records, size=1000, fail_after=None):
    async def read(cursor):
        for batch in batches_of(records, size):
            if fail_after is not None and batch.cursor > fail_after:
                raise SourceLost
            if batch.cursor > cursor:
                yield batch

    return read


def run_of(uid="first"):
    return v1.Run(ref=v1.RunRef(job="shop", number=1), uid=uid)


async def publish(to, job, records, *, size=1000, uid="first", policy=TRUSTED, **options):
    """Check an output and write it, as a coordinator does."""
    output = v1.Output(to=str(to), **options)
    sinks.check_outputs([output], job, policy)
    await sinks.publish(output, job, run_of(uid), reader(records, size), policy)


def duck(source):
    """The rows of a file, through DuckDB."""
    # Nothing here needs an extension, and DuckDB would download one unasked.
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as db:
        rows = db.execute(f"SELECT to_json(t) FROM '{source}' t").fetchall()
    return [json.loads(row[0]) for row in rows]


def psql(url, sql):
    command = [program("psql"), url, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\n")[:-1]


def postgres_rows(url, table):
    return [json.loads(line) for line in psql(url, f'SELECT to_jsonb(t) FROM "{table}" t')]


def sqlite_rows(path, table):
    db = sqlite3.connect(path)
    types = dict(db.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
    decode = {"JSON TEXT": json.loads, "BOOLEAN": bool}
    rows = [
        {
            name: decode[type_](value) if value is not None and type_ in decode else value
            for (name, type_), value in zip(types.items(), row, strict=True)
        }
        for row in db.execute(f'SELECT * FROM "{table}"')
    ]
    db.close()
    return rows


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def by_url(records):
    return sorted(records, key=lambda record: record["_url"])
