import pytest

from fyke import v1
from fyke.errors import ConflictError, UnavailableError
from fyke.sinks import export_run, publishing
from tests.sinks.support import batches_of, duck, job_with, records_of, run_of

RECORDS = records_of(*({"n": n} for n in range(10)))


class Flaky:
    """A coordinator whose streams break after one batch."""

    def __init__(self, uids=(), batches=1):
        self.uids = iter(uids)
        self.batches = batches

    async def get_run(self, request):
        return v1.GetRunResponse(
            run=run_of(next(self.uids, "same")), job=job_with({"n": "jpath n"})
        )

    async def stream_records(self, request):
        rest = batches_of(RECORDS[request.cursor :], 4)
        for batch in rest[: self.batches]:
            batch.cursor += request.cursor
            yield v1.StreamRecordsResponse(batch=batch)
        if rest:
            raise UnavailableError("the coordinator is unavailable")


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(publishing, "_RECONNECT_PAUSE", 0)


async def export(coordinator, *paths):
    await export_run(coordinator, v1.RunRef(job="shop"), [v1.Output(to=str(p)) for p in paths])


async def test_a_broken_stream_resumes_at_its_cursor(tmp_path):
    await export(Flaky(), tmp_path / "a.jsonl", tmp_path / "a.csv")
    assert duck(tmp_path / "a.jsonl") == duck(tmp_path / "a.csv") == RECORDS


async def test_a_coordinator_that_stays_away_publishes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "RECONNECT_SECONDS", 0.05)
    with pytest.raises(UnavailableError, match=r"^the coordinator is unavailable"):
        await export(Flaky(batches=0), tmp_path / "a.jsonl", tmp_path / "a.csv")
    assert list(tmp_path.iterdir()) == []


async def test_another_run_with_the_same_number_is_not_spliced_in(tmp_path):
    with pytest.raises(ConflictError, match="deleted"):
        await export(Flaky(uids=["deleted since"]), tmp_path / "a.jsonl")
    assert list(tmp_path.iterdir()) == []
