"""The server and the client, over real sockets, around a service that does as each test says."""

import asyncio
import contextlib

import grpc
import pytest
from google.protobuf.duration_pb2 import Duration

from fyke import v1
from fyke.errors import (
    BadInputError,
    ChoiceRequiredError,
    ConflictError,
    FykeError,
    NotFoundError,
    UnauthenticatedError,
    UnavailableError,
)
from fyke.languages.locations import SourceError
from fyke.model.validation import check_request
from fyke.runtime import remote
from fyke.runtime.rpc import admission
from fyke.runtime.rpc.admission import AdmissionControl
from fyke.runtime.rpc.credentials import Credentials
from fyke.runtime.rpc.protocol import methods_of
from fyke.runtime.rpc.server import make_server
from tests.support.programs import free_port


class Scripted:
    def __init__(self, **methods):
        vars(self).update(dict.fromkeys(methods_of("fetcher")) | methods)


async def echo(request):
    return v1.FetchResponse(id=request.id)


async def echo_stream(requests):
    async for _ in requests:
        yield v1.FetchStreamResponse()


async def batches(count):
    for _ in range(count):
        yield v1.FetchStreamRequest()


@contextlib.asynccontextmanager
async def serving(token="", max_calls=1000, **methods):
    service = Scripted(**{"fetch": echo, "fetch_stream": echo_stream} | methods)
    server = make_server(
        {"fetcher": service}, AdmissionControl(Credentials(token=token), max_calls)
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)


async def test_an_error_keeps_its_class_and_a_fault_keeps_its_details_in_the_log(caplog):
    async def fetch(request):
        raise [NotFoundError("é" * 9000), KeyError("private")][request.id]

    async with serving(fetch=fetch) as address, remote.connect(address) as peers:
        with pytest.raises(NotFoundError, match="é" * 1000):
            await peers.fetcher.fetch(v1.FetchRequest(id=0))
        with pytest.raises(FykeError, match=r"^Fetch failed; see the service's log$"):
            await peers.fetcher.fetch(v1.FetchRequest(id=1))
        with pytest.raises(FykeError, match="does not serve the urlgen"):
            await peers.urlgen.count(v1.CountRequest())
    assert "private" in caplog.text


async def test_an_error_with_fields_of_its_own_arrives_as_its_general_kind():
    async def fetch(request):
        raise [SourceError("j.yaml", 1, 2, "wrong"), KeyError()][request.id]

    async with serving(fetch=fetch) as address, remote.connect(address) as peers:
        for number, (kind, says) in enumerate([(BadInputError, "1:2: wrong"), (FykeError, "log")]):
            with pytest.raises(kind, match=says) as raised:
                await peers.fetcher.fetch(v1.FetchRequest(id=number))
            assert raised.type is kind


async def test_errors_that_share_a_code_keep_their_own_exit_status():
    async def fetch(request):
        raise [ConflictError("a job named --fresh"), ChoiceRequiredError("choose")][request.id]

    async with serving(fetch=fetch) as address, remote.connect(address) as peers:
        for number, status in enumerate((1, 2)):
            with pytest.raises(ConflictError) as raised:
                await peers.fetcher.fetch(v1.FetchRequest(id=number))
            assert raised.value.exit_status == status


@pytest.mark.parametrize("messages", [[b"\xff\xff\xff"], []])
async def test_bytes_that_are_no_request_are_an_invalid_argument(messages):
    async with serving() as address, grpc.aio.insecure_channel(address) as channel:
        with pytest.raises(grpc.aio.AioRpcError) as raised:
            await channel.stream_unary("/fyke.v1.FetcherService/Fetch")(iter(messages))
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "FetchRequest" in raised.value.details()


async def test_a_time_out_of_range_or_an_unknown_enum_value_is_named():
    async with serving() as address, remote.connect(address) as peers:
        for options, cause in (
            ({"timeout": Duration(seconds=2**62)}, "request.options.timeout: the time is out"),
            ({"cookie_mode": 9}, "request.options.cookie_mode: 9 is no CookieMode"),
        ):
            with pytest.raises(BadInputError, match=cause):
                await peers.fetcher.fetch(v1.FetchRequest(request=v1.Request(options=options)))


def test_rules_that_were_good_once_do_not_vouch_for_others():
    request = v1.ExtractRequest(rules={"job": {"request": {"cookie_mode": 1}}})
    check_request(request)
    request.rules.job.request.cookie_mode = 9
    for _ in range(2):
        with pytest.raises(BadInputError, match=r"rules\.job\.request\.cookie_mode: 9 is no"):
            check_request(request)


async def test_the_token_comes_from_the_argument_or_the_environment(monkeypatch):
    async with serving(token="right") as address:
        monkeypatch.setenv("FYKE_TOKEN", "right\n")
        async with remote.connect(address) as peers:
            assert (await peers.fetcher.fetch(v1.FetchRequest(id=7))).id == 7
        for token in ("", "wrong", "righ", "rightt"):
            async with remote.connect(address, token=token) as peers:
                with pytest.raises(UnauthenticatedError, match="FYKE_TOKEN"):
                    await peers.fetcher.fetch(v1.FetchRequest())


async def test_a_refused_stream_says_why_although_it_was_writing():
    async with serving(token="right") as address, remote.connect(address, token="") as peers:
        for _ in range(50):
            with pytest.raises(UnauthenticatedError):
                await anext(peers.fetcher.fetch_stream(batches(1000)))


async def test_calls_and_streams_pass_over_an_address_that_is_down():
    async with serving() as address, remote.connect(f"127.0.0.1:{free_port()},{address}") as peers:
        for _ in range(2):
            assert (await peers.fetcher.fetch(v1.FetchRequest(id=1))).id == 1
        for _ in range(2):
            assert len([reply async for reply in peers.fetcher.fetch_stream(batches(3))]) == 3


async def test_calls_are_shared_evenly():
    async def other(request):
        return v1.FetchResponse(id=1)

    async with (
        serving() as first,
        serving(fetch=other) as second,
        remote.connect(f"{first},{second}") as peers,
    ):
        assert sum([(await peers.fetcher.fetch(v1.FetchRequest())).id for _ in range(10)]) == 5


async def test_a_failing_source_of_requests_raises_in_the_caller():
    async def failing():
        yield v1.FetchStreamRequest()
        raise BadInputError("line 2")

    async with serving() as address, remote.connect(address) as peers:
        with pytest.raises(BadInputError, match="line 2"):
            async for _ in peers.fetcher.fetch_stream(failing()):
                pass


async def test_calls_past_the_limit_are_refused_at_once_and_taken_later():
    release, arrived = asyncio.Event(), asyncio.Semaphore(0)

    async def fetch(request):
        arrived.release()
        await release.wait()
        return v1.FetchResponse()

    async with serving(max_calls=2, fetch=fetch) as address, remote.connect(address) as peers:
        held = [asyncio.create_task(peers.fetcher.fetch(v1.FetchRequest())) for _ in range(2)]
        for _ in held:
            await arrived.acquire()
        with pytest.raises(UnavailableError, match="2 calls are in hand"):
            await peers.fetcher.fetch(v1.FetchRequest())
        release.set()
        await asyncio.gather(*held)
        await peers.fetcher.fetch(v1.FetchRequest())


async def test_the_requests_in_hand_are_limited_in_bytes(monkeypatch):
    monkeypatch.setattr(admission, "MAX_MESSAGE_BYTES", 1500)
    release, arrived = asyncio.Event(), asyncio.Event()
    large = v1.FetchRequest(etag="x" * 1000)

    async def fetch(request):
        arrived.set()
        await release.wait()
        return v1.FetchResponse()

    async with serving(fetch=fetch) as address, remote.connect(address) as peers:
        held = asyncio.create_task(peers.fetcher.fetch(large))
        await arrived.wait()
        with pytest.raises(UnavailableError, match="large requests"):
            await peers.fetcher.fetch(large)
        release.set()
        await held
        await peers.fetcher.fetch(large)


async def test_a_stalled_reader_stops_its_own_stream_and_nothing_else(caplog):
    produced, closed = 0, asyncio.Event()

    async def endless(requests):
        nonlocal produced
        try:
            while True:
                produced += 1
                yield v1.FetchStreamResponse(responses=[v1.FetchResponse(text="x" * 2**20)])
        finally:
            closed.set()

    async with (
        serving(max_calls=1, fetch_stream=endless) as address,
        remote.connect(address) as peers,
    ):
        async with contextlib.aclosing(peers.fetcher.fetch_stream(batches(1))) as stalled:
            await anext(stalled)
            for number in range(200):
                assert (await peers.fetcher.fetch(v1.FetchRequest(id=number))).id == number
            assert produced < 100
        await closed.wait()
    assert "failed" not in caplog.text


@pytest.mark.parametrize("server", ["localhost", "http://localhost:7700", "a:1,", "a:99999"])
async def test_a_bad_server_address_is_named(server):
    with pytest.raises(BadInputError, match="HOST:PORT"):
        async with remote.connect(server):
            pass
