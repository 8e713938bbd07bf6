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
    monkeypatch.setattr(grouping, "SECONDS_PER_CALL", 3600)
    monkeypatch.setattr(grouping, "MIN_REST_SECONDS", 3600)


async def test_groups_double_up_to_the_limit(patient):
    grouper = CallGrouper()
    for size in (1, 2, 4, 8, 16, MAX_GROUP, MAX_GROUP):
        calls = [asyncio.create_task(grouper.wait()) for _ in range(size - 1)]
        assert await settle(calls) == size - 1
        await grouper.wait()
        assert await settle(calls) == 0


async def test_a_lone_caller_is_held_once_and_then_left_alone(patient, monkeypatch):
    grouper = CallGrouper()
    await grouper.wait()
    with monkeypatch.context() as hurried:
        hurried.setattr(grouping, "SECONDS_PER_CALL", 0)
        await grouper.wait()
    for _ in range(10):
        assert await settle([asyncio.create_task(grouper.wait())]) == 0


async def test_a_cancelled_call_does_not_take_its_group_with_it(patient):
    grouper = CallGrouper()
    await asyncio.gather(*(grouper.wait() for _ in range(3)))
    gone, *calls = (asyncio.create_task(grouper.wait()) for _ in range(3))
    assert await settle([gone, *calls]) == 3
    gone.cancel()
    await asyncio.gather(*calls, grouper.wait())
