"""Callers send their large pages to a shared extractor one at a time."""

import asyncio

from fyke import v1
from fyke.runtime.rpc.batches import Batcher
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke_extractor import turns


async def test_a_turn_comes_when_the_page_before_has_been_read(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 600)
    order, sent = [], {name: Batcher() for name in "abc"}

    async def requests(name):
        async for batch in sent[name]:
            for request in batch:
                yield request

    async def ask(name, stream, request, label):
        sent[name].put(request)
        await anext(stream)
        order.append(label)

    async with host(["extractor"], Settings(state=tmp_path, embedded=True)) as peers:
        a, b, c = (peers.extractor.extract_stream(requests(name)) for name in "abc")
        turn = v1.ExtractStreamRequest(wants_turn=True)
        await ask("a", a, turn, "a's turn")
        second = asyncio.create_task(ask("b", b, turn, "b's turn"))
        for _ in range(10):
            await asyncio.sleep(0)
        await ask("a", a, v1.ExtractStreamRequest(), "a's page")
        sent["a"].close()
        assert await anext(a, None) is None
        await second
        # A stream that ends in its turn gives the turn up.
        await b.aclose()
        await ask("c", c, turn, "c's turn")
        await c.aclose()
    assert order == ["a's turn", "a's page", "b's turn", "c's turn"]


async def test_a_caller_that_sends_nothing_loses_its_turn(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    queue = turns.LargePageTurns()
    assert [await queue.take(), await queue.take()] == [1, 2]
