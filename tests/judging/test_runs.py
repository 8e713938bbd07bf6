"""Which runs are held, and what becomes of them."""

import pickle

import pytest

import fyke
from fyke import v1
from fyke.errors import ConflictError
from fyke_coordinator.logic import holds
from tests.judging.store import Store, by_key, kinds_of, lines_of, rows_of


@pytest.fixture
def store(site):
    return Store(site, 50)


async def accept(rig, number=0):
    request = v1.AcceptRunRequest(run=v1.RunRef(job="job", number=number))
    return await rig.finish((await rig.coordinator.accept_run(request)).run)


async def test_failures_hold_a_run_above_a_tenth_unless_tolerated(rig, store):
    await rig.run(store.job())
    store.break_pages("p", range(6), "500")
    run = await rig.run(store.job())
    assert run.hold_reasons == ["failures cost 6 of the 50 records of run 1"]
    del store.faults["/p/0"]
    run = await rig.run(store.job())
    assert run.losses and not run.held
    store.break_pages("p", range(40), "500")
    assert not (await rig.run(store.job(tolerate={"failed": 40}))).losses


async def test_a_lost_list_costs_the_pages_behind_it(rig, store):
    await rig.run(store.job())
    store.faults["/list/5"] = "500"
    run = await rig.run(store.job())
    assert run.hold_reasons == ["failures cost 10 of the 50 records of run 1"]


async def test_accepting_makes_a_baseline_and_is_refused_after_a_later_one(rig, store):
    job = store.job(keep_runs=1)
    await rig.run(job)
    whole, store.prices = store.prices, {1: 1, 2: 2}
    for _ in range(2):
        held = await rig.run(job)
        assert held.held and not await rig.records(held, changes=True)
    assert len(await rig.records(await accept(rig), changes=True)) == 50
    run = await rig.run(job)
    assert not run.losses and not run.changes
    with pytest.raises(ConflictError, match="not held"):
        await accept(rig, 4)
    store.prices = whole
    await rig.run(job)
    store.faults["*"] = "empty"
    assert (await rig.run(job)).held
    store.faults.clear()
    await rig.run(job)
    with pytest.raises(ConflictError, match="run 7 has been published since"):
        await accept(rig)


async def test_three_held_runs_that_agree_for_a_day_publish(rig, store, tmp_path, monkeypatch):
    job = store.job(output=str(tmp_path / "out.db"))
    await rig.run(job)
    store.names = dict.fromkeys(store.prices, "")
    store.prices[0] = 1
    assert [(await rig.run(job)).held for _ in range(3)] == [True] * 3
    monkeypatch.setattr(holds, "AGREEING_SECONDS", 0)
    for _ in range(2):
        run = await rig.run(job)
        assert not run.held and run.drift
        row = by_key(rows_of(tmp_path / "out.db"))["S0"]
        assert (row["name"], row["price"]) == ("Lamp 0", 1)
    store.faults["*"] = "words"
    assert [(await rig.run(job)).held for _ in range(3)] == [True] * 3
    store.faults.clear()
    await rig.run(job | {"tolerate": {"drift": ["products.name"]}})
    assert by_key(rows_of(tmp_path / "out.db"))["S0"]["name"] is None


async def test_an_accepted_drift_is_no_loss_and_still_spares_the_values(rig, store, tmp_path):
    job = store.job(output=str(tmp_path / "out.db"))
    await rig.run(job)
    store.names = dict.fromkeys(store.prices, "")
    await rig.run(job)
    await accept(rig)
    run = await rig.run(job)
    assert not run.losses and "has not recovered" in run.notices[0]
    assert by_key(rows_of(tmp_path / "out.db"))["S0"]["name"] == "Lamp 0"


async def test_runs_are_compared_over_the_starts_that_they_share(rig, store):
    def job(*numbers):
        made = store.job() | {"start": [f"{store.www.url}/list/{n}" for n in numbers]}
        del made["rules"][0]["next"]
        return made

    await rig.run(job(1, 2, 3, 4))
    run = await rig.run(job(1), changes=True)
    assert not run.losses and run.counts.records == 10 and not run.changes
    store.break_pages("p", range(10), "404")
    assert (await rig.run(job(1, 2, 3))).hold_reasons == [
        "drift: products has 0 records, down from 10"
    ]


async def test_retrying_a_held_run_asks_again_for_what_it_cannot_trust(rig, store):
    await rig.run(store.job())
    for fault in ("404", "redirect"):
        store.faults = {"*": fault}
        assert (await rig.run(store.job())).held
        store.faults.clear()
        run = await rig.run(store.job(), mode=v1.SUBMIT_MODE_RETRY_FAILED)
        assert by_key(await rig.records(run)) == store.truth()
        assert not run.losses and not kinds_of(await rig.records(run, changes=True))


def test_python_raises_after_the_records_and_can_accept(store, tmp_path):
    out = tmp_path / "out.jsonl"
    job = store.job(name="shop", output=str(out), retry=1)
    options = {"state": tmp_path / "state"}
    store.faults["/p/0"] = "words"
    with pytest.raises(fyke.LossError, match="1 URL failed"):
        fyke.run(job, strict=True, **options).wait()
    store.break_pages("p", range(20), "words")
    records = []
    with pytest.raises(fyke.LossError, match="run 2 is held") as raised:
        records.extend(fyke.run(job, **options))
    run = raised.value.run
    assert len(records) == len(list(run)) == 30 and len(lines_of(out)) == 49
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert not run.accept().held and len(lines_of(out)) == 30
    with pytest.raises(fyke.LossError, match="the table products is empty"):
        fyke.run(job, start=[store.www.url + "/p/0"], **options).wait()
