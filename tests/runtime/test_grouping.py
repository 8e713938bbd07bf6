"""Calls that come in quick succession go on in groups, and none is held for good."""

import asyncio

import pytest

from fyke.runtime.rpc import grouping
from fyke.runtime.rpc.grouping import MAX_GROUP, CallGrouper


async def settle(calls):
    """Give every call that can go on the chance, and count those that are still held."""
    for _ in range(3):
        await asyncio.sleep(0)
    return sum(not call.done() for call in calls)


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(grouping, "CHECK_SECONDS", 3600)
    monkeypatch.setattr(grouping, "MIN_REST_SECONDS", 3600)
    monkeypatch.setattr(grouping, "IDLE_SECONDS", 3600)


async def expect_groups(grouper, sizes):
    for size in sizes:
        calls = [asyncio.create_task(grouper.wait()) for _ in range(size - 1)]
        assert await settle(calls) == size - 1
        assert await settle([*calls, asyncio.create_task(grouper.wait())]) == 0


async def test_groups_double_up_to_the_limit(patient):
    await expect_groups(CallGrouper(), (1, 2, 4, 8, 16, MAX_GROUP, MAX_GROUP))


async def test_a_call_that_comes_after_a_quiet_spell_is_not_held(patient, monkeypatch):
    grouper = CallGrouper()
    await expect_groups(grouper, (1, 2, 4))
    monkeypatch.setattr(grouping, "IDLE_SECONDS", -1)
    await expect_groups(grouper, (1, 1, 1))


@pytest.mark.parametrize(
    ("filled", "unfilled", "then"),
    [((1,), 1, (1, 1, 1)), ((1, 2, 4, 8), 12, (4, 4, 4)), ((1, 2, 4, 8), 3, (8, 16, 32))],
    ids=["a lone caller", "twelve in flight", "a pause"],
)
async def test_a_group_that_does_not_fill_goes_on_and_sets_the_size(
    patient, monkeypatch, filled, unfilled, then
):
    grouper = CallGrouper()
    await expect_groups(grouper, filled)
    with monkeypatch.context() as hurried:
        hurried.setattr(grouping, "CHECK_SECONDS", 0)
        await asyncio.gather(*(grouper.wait() for _ in range(unfilled)))
    await expect_groups(grouper, then)


async def test_a_cancelled_call_does_not_take_its_group_with_it(patient):
    grouper = CallGrouper()
    await asyncio.gather(*(grouper.wait() for _ in range(3)))
    gone, *calls = (asyncio.create_task(grouper.wait()) for _ in range(3))
    assert await settle([gone, *calls]) == 3
    gone.cancel()
    await asyncio.gather(*calls, grouper.wait())
