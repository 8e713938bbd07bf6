"""Rows come back as they were written, however the store groups, packs and shares them."""

import random

import pytest

from fyke import v1
from fyke.errors import DamagedStateError
from fyke.runtime.db.database import Database
from fyke_coordinator.logic import specs
from fyke_coordinator.store import results, schema, tasks
from fyke_coordinator.store.tasks import DONE, LEASED, PENDING, Tasks

RUN = 3


@pytest.fixture
async def database(store_settings):
    opened = Database(store_settings.database_for("coordinator"))
    await opened.migrate("coordinator", schema.MIGRATIONS)
    yield opened
    await opened.close()


def result_of(rng):
    size = rng.choice([0, 100, 3000, 3000, 20_000, 70_000])
    return v1.StoredResult(fetched_at=rng.random(), outcome={"body": rng.randbytes(size)})


def check_results(db):
    rng, truth = random.Random(1), {}
    ids = [schema.first_id(RUN) + number for number in range(1, 80)]
    for count in (1, 60, 2, 30, 0, 40):
        new = {task: result_of(rng) for task in rng.sample(ids, count)}
        gone = rng.sample(ids, 3)
        serialized = {task: result.SerializeToString() for task, result in new.items()}
        results.save(db, RUN, serialized, [*gone, *new])
        truth = {task: result for task, result in truth.items() if task not in gone} | new
        assert results.load(db, ids) == truth
    blocks = dict(db.rows("SELECT id, block FROM results WHERE block > 0"))
    # One block is overwritten, one is lost, and one row names a block that it is not in.
    zeroed, lost, other, *_ = sorted(set(blocks.values()))
    astray = max(blocks, key=blocks.get)
    db.execute("UPDATE result_blocks SET packed = ? WHERE id = ?", bytes(9), zeroed)
    db.execute("DELETE FROM result_blocks WHERE id = ?", lost)
    db.execute("UPDATE results SET block = ? WHERE id = ?", other, astray)
    damaged = {astray, *(task for task, block in blocks.items() if block in (zeroed, lost))}
    assert results.load_intact(db, ids) == {task: truth[task] for task in truth.keys() - damaged}
    for task in damaged:
        with pytest.raises(DamagedStateError):
            results.load(db, [task])


def summary(task):
    return task.key, task.url, task.start, task.parent, task.progress()


def check_tasks(db):
    """Objects kept from earlier flushes are used only while their rows are unchanged."""
    rng, ledger, truth, kept = random.Random(2), v1.Ledger(), {}, {}
    plain = specs.freeze(v1.TaskSpec(visits=[v1.Visit()]))
    changing = Tasks(db, RUN, ledger)
    for number in range(150):
        task = changing.create(b"%d" % number, f"h{number % 3}", f"http://h/{number}", plain)
        task.state, task.depth, task.parent = PENDING, 50, number
        truth[task.id] = summary(task)
    changing.flush()
    for _ in range(12):
        ids = rng.sample(sorted(truth), 60)
        touched = changing.refresh([kept.pop(each) for each in ids if each in kept])
        changing.load_ids(ids)
        for task in map(changing.by_id.get, ids):
            assert summary(task) == truth[task.id]
            task.state = rng.choice([task.state, LEASED, DONE])
            if rng.random() < 0.2:
                task.depth, task.parent = task.depth - 1, rng.randrange(99)
            if rng.random() < 0.2:
                task.spec.visits.add(rule="more")
            if rng.random() < 0.3:
                task.note_visited(count := len(task.frozen.visits))
                assert task.frozen.visited == count
            truth[task.id] = summary(task)
        kept |= {task.id: task for task in changing.by_id.values() if task not in touched}
        changing.flush()
        # Another transaction changes some of the kept ones.
        changing.load_ids(rng.sample(sorted(kept), 10))
        for task in changing.by_id.values():
            task.spec.visits.add(rule="late")
            truth[task.id] = summary(task)
        changing.flush()
    stored = tasks.select(db, "run = ?", RUN)
    assert {task.id: summary(task) for task in stored} == truth
    assert ledger.run.counts.done == sum(task.state == DONE for task in stored)
    assert plain.message == v1.TaskSpec(visits=[v1.Visit()])


def check_inserts(db):
    rng = random.Random(3)
    choices = [["", "a"], [0, 1, None], [b"", b"\0b", bytes(5000), None]]
    for count in (1, 2, 128, 129, 300):
        # Some columns have one value in every row.
        columns = [rng.sample(values, rng.choice([1, 2])) for values in choices]
        rows = [(b"%03d" % number, *map(rng.choice, columns)) for number in range(count)]
        db.execute("DELETE FROM unanswered")
        db.insert("unanswered (key, url, depth, spec)", rows[::2])
        db.insert("unanswered (key, url, depth, spec)", rows, "ON CONFLICT (key) DO NOTHING")
        sql = "SELECT key, url, depth, spec FROM unanswered WHERE key IN ?* ORDER BY key"
        assert db.rows_in(sql, [row[0] for row in rows]) == rows


async def test_rows_are_read_as_they_were_written(database):
    for check in (check_results, check_tasks, check_inserts):
        await database.write(check)
