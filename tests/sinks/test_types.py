import json
import random
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet
import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.sinks.arrow import to_table
from fyke.sinks.schema import tables_of
from tests.sinks.support import batches_of, by_url, duck, job_of, job_with, publish, records_of

NESTED = job_of("""
meta: [_fetched_at, _run]
rules:
  - table: items
    fields:
      id: {steps: "css i:text", hidden: true}
      price: {steps: "css p:text", type: price}
      added: {steps: "css time:text", type: datetime}
      rating: {steps: "css b:text", map: {One: 1, Two: 2}}
      stock: {steps: "css b:text", type: int, default: n/a}
      raw: {steps: "jpath a", type: object}
      reviews:
        each: css li
        fields: {stars: {steps: "css b:text", type: int}, words: {steps: "css q:text", many: true}}
      more: {from: "css a:[href]", flatten: true, fields: {ok: {steps: "css b:text", type: bool}}}
  - table: items
    when: css .old
    fields: {rating: {steps: "css b:text", type: float}, note: "css p:text"}
""")
INSTANT = pa.timestamp("us", "UTC")


def test_the_schema_comes_from_the_job():
    review = pa.struct([("stars", pa.int64()), ("words", pa.list_(pa.string()))])
    assert to_table(NESTED, "items", []).schema == pa.schema(
        {
            "price": pa.struct([("amount", pa.float64()), ("currency", pa.string())]),
            "added": INSTANT,
            "rating": pa.float64(),
            "stock": pa.json_(),
            "raw": pa.json_(),
            "reviews": pa.list_(review),
            "ok": pa.bool_(),
            "note": pa.string(),
            "_fetched_at": INSTANT,
            "_run": pa.int64(),
            "_url": pa.string(),
            "_table": pa.string(),
        }
    )


async def test_parquet_keeps_types_and_nesting(tmp_path):
    full = {
        "price": {"amount": 9.5, "currency": None},
        "added": "2024-03-01T10:00:00+01:00",
        "stock": "n/a",
        "raw": {"a": [1, None]},
        "reviews": [{"stars": 5, "words": ["good"]}, {"stars": None, "words": []}],
    }
    await publish(tmp_path / "out.parquet", NESTED, records_of(full, {"rating": 1, "stock": 3}))
    first, second = duck(tmp_path / "out.parquet")
    assert {name: first[name] for name in full if name != "added"} | {
        "added": full["added"]
    } == full
    assert (second["rating"], second["stock"], second["price"]) == (1, 3, None)
    added = pyarrow.parquet.read_table(tmp_path / "out.parquet")["added"].to_pylist()
    assert added == [datetime(2024, 3, 1, 9, tzinfo=UTC), None]


def test_a_child_rule_is_a_field_and_no_table():
    leads_to_child = {"name": "detail", "from": v1.Follow(rule="child")}
    child = v1.Rule(name="child", fields=[v1.Field(name="upc"), v1.Field(**leads_to_child)])
    parent = v1.Rule(table="items", key=["detail.upc"], fields=[v1.Field(**leads_to_child)])
    job = v1.Job(name="shop", rules=[parent, child])
    assert {name: table.key for name, table in tables_of(job).items()} == {"items": ("detail.upc",)}
    detail = to_table(job, "", []).schema.field("detail").type
    assert detail == pa.struct([("upc", pa.string()), ("detail", pa.json_())])
    with pytest.raises(BadInputError, match="tables: items"):
        to_table(job, "shop", [])


def test_a_lone_value_is_a_list_in_a_typed_sink():
    field = v1.Field(name="a", many=True, unwrap_single=True)
    job = v1.Job(name="items", rules=[v1.Rule(fields=[field])])
    batches = batches_of(records_of({"a": "x"}, {"a": ["y", "z"]}, {"a": None}), 1)
    assert to_table(job, "items", batches)["a"].to_pylist() == [["x"], ["y", "z"], None]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, "a"], pa.string()),
        ([None, 1, 2], pa.int64()),
        ([1, 2.5], pa.float64()),
        ([2**60 + 1, 2.5], pa.json_()),
        ([2.5, 2**60 + 1], pa.json_()),
        ([2**63], pa.json_()),
        ([True, 1], pa.json_()),
        (["1", 1], pa.json_()),
        ([[], ["a"]], pa.list_(pa.string())),
        ([{"a": 1}], pa.json_()),
    ],
)
def test_an_untyped_field_takes_the_type_of_its_values(values, expected):
    batches = batches_of(records_of(*({"a": value} for value in values)), 1)
    assert to_table(job_with({"a": "jpath a"}), "items", batches)["a"].type == expected


@pytest.mark.parametrize("odd", ["2024-03-01", "2024-03-01T10:00:00", "soon"])
def test_text_in_a_datetime_field_is_not_taken_for_an_instant(odd):
    job = job_with({"a": {"steps": "jpath a", "type": "datetime"}})
    values = ["2024-03-01T10:00:00Z", odd]
    batches = batches_of(records_of(*({"a": value} for value in values)), 1)
    assert to_table(job, "items", batches)["a"].to_pylist() == values


SCALARS = [
    0,
    -7,
    2**53 + 1,
    2**63,
    1.5,
    -1e300,
    1e-7,
    True,
    False,
    "",
    "007",
    "1.0",
    "null",
    "é\\\t\n'\"",
]


def any_value(rng, depth=0):
    match rng.randrange(6 if depth < 2 else 4):
        case 4:
            return [any_value(rng, depth + 1) for _ in range(rng.randrange(3))]
        case 5:
            return {name: any_value(rng, depth + 1) for name in rng.sample("xyz", rng.randrange(3))}
        case 0:
            return None
    return rng.choice(SCALARS)


def any_job_and_records(seed, types):
    """Fields of any type, with values that need not agree with it."""
    rng = random.Random(seed)
    fields = {
        f"f{number}": {"steps": "jpath a", "many": rng.random() < 0.3}
        | ({"type": type_} if (type_ := rng.choice(types)) else {})
        for number in range(12)
    }
    pools = {name: [any_value(rng) for _ in range(rng.randint(1, 3))] for name in [*fields, "late"]}
    values = [{name: rng.choice(pool) for name, pool in pools.items()} for _ in range(8)]
    return job_with(fields), records_of(*values)


def exact(value):
    """In Python True equals 1."""
    if isinstance(value, dict):
        return {name: exact(each) for name, each in value.items()}
    if isinstance(value, list):
        return [exact(each) for each in value]
    return ("bool", value) if isinstance(value, bool) else value


def decoded(value, type_):
    if value is None or not (type_ == pa.json_() or pa.types.is_list(type_)):
        return value
    if type_ == pa.json_():
        return json.loads(value)
    return [decoded(each, type_.value_type) for each in value]


@pytest.mark.parametrize("seed", range(25))
async def test_parquet_loses_no_value(tmp_path, seed, batch_by_batch):
    types = [None, None, "string", "int", "bool", "datetime", "object"]
    job, records = any_job_and_records(seed, types)
    await publish(tmp_path / "out.parquet", job, records, size=1 + seed % 3)
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    found = [
        {field.name: decoded(row[field.name], field.type) for field in table.schema}
        for row in table.to_pylist()
    ]
    assert exact(found) == exact(records)


@pytest.mark.parametrize("seed", range(8))
async def test_a_database_loses_no_value(database, seed):
    job, records = any_job_and_records(seed, [None, None, "object"])
    await publish(database.to, job, records, size=1 + seed % 3)
    # jsonb writes -1e300 out as a whole number.
    found = json.loads(
        json.dumps(database.rows()),
        parse_int=lambda text: int(text) if len(text) < 99 else float(text),
    )
    assert exact(found) == exact(by_url(records))
