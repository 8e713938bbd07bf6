import asyncio

from fyke.runtime.rpc.batches import BATCH_BYTES, Batcher


async def test_a_pace_holds_back_only_a_small_batch_that_follows_another(monkeypatch):
    monkeypatch.setattr(Batcher, "pace_seconds", 3600)
    batcher = Batcher()
    batcher.put("lone", 1)
    assert await anext(batcher) == ["lone"]
    batcher.put("full", BATCH_BYTES)
    assert await anext(batcher) == ["full"]
    batcher.put("small", 1)
    waiting = asyncio.ensure_future(anext(batcher))
    await asyncio.sleep(0.05)
    assert not waiting.done()
    waiting.cancel()
    assert len(batcher) == 1
