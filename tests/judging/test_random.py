"""A random shop goes wrong in random ways over several runs, changes meanwhile, and heals."""

import os
import random

import pytest

from tests.judging.store import BLOCK_PAGES, Store, Webhook, by_key, lines_of, rows_of

SEEDS = range(int(os.environ.get("FYKE_TEST_SEEDS", "3")))


def degrade(rng, store):
    """Faults that no site gives for a page that is really gone or empty."""
    store.faults = {}
    numbers, lists = list(store.prices), range(1, len(store.prices) // 10 + 1)
    for _ in range(rng.randint(1, 2)):
        fault = rng.choice([*BLOCK_PAGES, "500"])
        share = rng.choice([1, 2, 5, 15, len(numbers)])
        match rng.randrange(6):
            case 0:
                store.faults = {"*": rng.choice([fault, "404", "redirect"])}
                return
            case 1:
                store.break_pages("p", rng.sample(numbers, share), fault)
            case 2:
                store.break_pages("p", rng.sample(numbers, max(share, 5)), "redirect")
                return
            case 3:
                store.break_pages(
                    "list", [rng.choice(lists)], rng.choice([fault, "404", "redirect"])
                )
            case 4:
                fault = rng.choice(["500", "words", "cloudflare", "aws", "empty", "json"])
                store.break_pages("spec", rng.sample(numbers, share), fault)
            case 5:
                # A few pages in unknown words, with no refusal in them, look like true empty ones.
                store.break_pages("spec", rng.sample(numbers, max(share, 5)), fault)
                return


def change(rng, store):
    for number in rng.sample(list(store.prices), 3):
        store.prices[number] += 1
    del store.prices[rng.choice(list(store.prices)[:-1])]
    store.prices[max(store.prices) + 1] = 7


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_output_ever_holds_what_the_healthy_site_would_not_give(rig, site, tmp_path, seed):
    rng = random.Random(seed)
    store, hook = Store(site, rng.randint(21, 45)), Webhook(site)
    file, database = tmp_path / "out.jsonl", tmp_path / "out.db"
    job = store.job(weights=True, retry=1, output=[str(file), str(database), hook.output])
    true_values, followed = set(), {}
    # A page that is suspect three times in a row counts as gone, so the site heals before that.
    for healthy in (seed % 2 == 0, False, True, False, False, True):
        change(rng, store)
        store.faults = {}
        if not healthy:
            degrade(rng, store)
        truth = store.truth(weights=True)
        true_values |= {(key, *item) for key, record in truth.items() for item in record.items()}
        before = file.read_bytes() if file.exists() else b""
        run = await rig.run(job)
        events = hook.take()
        assert run.losses or by_key(lines_of(file)) == truth, store.faults
        assert not run.held or (file.read_bytes() == before and not events), store.faults
        for event in events:
            ((key, record),) = by_key([event]).items()
            if event["_change"] == "removed":
                assert key not in truth, store.faults
                del followed[key]
            else:
                assert record == truth[key], store.faults
                followed[key] = record
        for key, record in by_key(lines_of(file)).items():
            assert {(key, *item) for item in record.items() if item[1] is not None} <= true_values
        for key, row in by_key(rows_of(database)).items():
            known = {(key, *item) for item in row.items() if item[1] is not None}
            assert known <= true_values and (row["weight"] or key not in followed), store.faults
        if healthy:
            assert not run.losses and by_key(lines_of(file)) == followed == truth
            assert truth.items() <= by_key(rows_of(database)).items()
