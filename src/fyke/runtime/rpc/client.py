"""Calls to a service in another process."""

from __future__ import annotations

import asyncio
import functools
import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import grpc

from fyke.errors import BadInputError, FykeError, UnavailableError, error_class
from fyke.runtime.rpc.protocol import (
    ERROR_TRAILER,
    KEEPALIVE_OPTIONS,
    MESSAGE_OPTIONS,
    RpcMethod,
    full_name,
    methods_of,
)

if TYPE_CHECKING:
    from fyke.runtime.rpc.credentials import Credentials

_OPTIONS = (
    *MESSAGE_OPTIONS,
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)
_NETWORK_OPTIONS = (
    *_OPTIONS,
    *KEEPALIVE_OPTIONS,
    # Despite its name, how long one attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 4000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
)
_STATUS_POLLS = 50
_State = grpc.ChannelConnectivity
# A connection that dies mid-stream surfaces under any of the first four.
_PASSING = ("UNAVAILABLE", "CANCELLED", "INTERNAL", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")


class Channels:
    """Keeps one gRPC channel for each address. A Unix socket gets no credentials."""

    def __init__(self, credentials: Credentials | None = None) -> None:
        self._credentials = credentials
        self._open: dict[str, grpc.aio.Channel] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._turns: dict[str, Iterator[int]] = {}
        token = credentials and credentials.token
        self.metadata = (("authorization", f"Bearer {token}"),) if token else None

    def to(self, address: str) -> grpc.aio.Channel:
        if address not in self._open:
            self._open[address] = self._dial(address)
        return self._open[address]

    def _dial(self, address: str) -> grpc.aio.Channel:
        ours = self._credentials
        if address.startswith("unix:"):
            return grpc.aio.insecure_channel(address, _OPTIONS)
        if not (ours and ours.tls):
            return grpc.aio.insecure_channel(address, _NETWORK_OPTIONS)
        files = (Path(path).read_bytes() for path in (ours.tls_ca, ours.tls_key, ours.tls_cert))
        named = [("grpc.ssl_target_name_override", ours.tls_name)] if ours.tls_name else []
        return grpc.aio.secure_channel(
            address, grpc.ssl_channel_credentials(*files), (*_NETWORK_OPTIONS, *named)
        )

    def next_turn(self, service: str) -> int:
        return next(self._turns.setdefault(service, itertools.count()))

    async def connects(self, address: str) -> bool:
        channel = self.to(address)
        while (state := channel.get_state(True)) in (_State.IDLE, _State.CONNECTING):
            await channel.wait_for_state_change(state)
        return state == _State.READY

    def prune(self, known: set[str]) -> None:
        """Stop dialling peers that are gone. One that still answers may be finishing a call."""
        for address in self._open.keys() - known:
            if self._open[address].get_state() in (_State.IDLE, _State.TRANSIENT_FAILURE):
                closing = asyncio.create_task(self._open.pop(address).close(5))
                self._closing.add(closing)
                closing.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].close(None)
        await asyncio.gather(*self._closing)


class RemoteService:
    """Calls a service over gRPC. Its addresses take turns, and one that is down is skipped."""

    def __init__(
        self, service: str, channels: Channels, addresses: Callable[[], list[str]]
    ) -> None:
        self._service = service
        self._channels = channels
        self._addresses = addresses

    def __getattr__(self, attribute: str) -> Callable[[Any], Any]:
        method = methods_of(self._service).get(attribute)
        if method is None:
            raise AttributeError(attribute)
        return functools.partial(self._stream if method.streams_responses else self._call, method)

    def _in_turn(self) -> list[str]:
        addresses = self._addresses()
        if not addresses:
            raise UnavailableError(f"no {self._service} service is running")
        first = self._channels.next_turn(self._service) % len(addresses)
        return addresses[first:] + addresses[:first]

    async def _first_up(self) -> str:
        """Choose an address that connects, since a stream cannot be sent a second time."""
        *others, last = self._in_turn()
        for address in others:
            if await self._channels.connects(address):
                return address
        return last

    async def _call(self, method: RpcMethod, request: Any) -> Any:
        *others, last = [await self._first_up()] if method.streams_requests else self._in_turn()
        for address in others:
            try:
                async with self._calling(address, method, request) as call:
                    return await call
            except UnavailableError:
                continue
        async with self._calling(last, method, request) as call:
            return await call

    async def _stream(self, method: RpcMethod, request: Any) -> AsyncGenerator[Any, None]:
        async with self._calling(await self._first_up(), method, request) as call:
            async for response in call:
                yield response

    @asynccontextmanager
    async def _calling(self, address: str, method: RpcMethod, request: Any) -> AsyncIterator[Any]:
        begin = getattr(self._channels.to(address), method.shape)(
            f"/{full_name(self._service)}/{method.name}",
            request_serializer=method.request.SerializeToString,
            response_deserializer=method.response.FromString,
        )
        sender = None
        if method.streams_requests:
            # Given the iterator, gRPC would swallow its errors and read on after the call's end.
            call = begin(metadata=self._channels.metadata)
            sender = asyncio.create_task(_send(call, request))
            # A write that fails after the status has come would replace it: grpc/grpc#36066.
            call.add_done_callback(functools.partial(_stop_sending, sender))
        else:
            call = begin(request, metadata=self._channels.metadata)
        try:
            yield call
        except grpc.aio.AioRpcError as error:
            status = await _final_status(call, error) if sender else error
            raise self._translate(address, status) from None
        except asyncio.CancelledError:
            if sender and sender.done() and not sender.cancelled() and (cause := sender.result()):
                raise cause from None
            raise
        finally:
            call.cancel()
            if sender:
                sender.cancel()

    def _translate(self, address: str, error: grpc.aio.AioRpcError) -> FykeError:
        code, details = error.code().name, error.details() or ""
        if code == "RESOURCE_EXHAUSTED" and "larger than max" in details:
            return BadInputError(f"the message is too large for the {self._service}: {details}")
        if code in _PASSING:
            if details.startswith("failed to connect to all addresses"):
                # Only the end of gRPC's text is the cause, as "Connection refused".
                details = details.rpartition(": ")[2]
            return UnavailableError(f"the {self._service} at {address} is unavailable: {details}")
        if code == "UNIMPLEMENTED":
            # Another service may have taken over a dead peer's address.
            return UnavailableError(f"{address} does not serve the {self._service}")
        name = dict(tuple(error.trailing_metadata() or ())).get(ERROR_TRAILER)
        return error_class(code, str(name))(details)


def _stop_sending(sender: asyncio.Task[Exception | None], call: Any) -> None:
    if not call.cancelled():
        sender.cancel()


async def _final_status(call: Any, error: grpc.aio.AioRpcError) -> grpc.aio.AioRpcError:
    """Wait briefly for the server's status, where a failed write has reported INTERNAL first."""
    if error.code() != grpc.StatusCode.INTERNAL:
        return error
    for _ in range(_STATUS_POLLS):
        if (code := await call.code()) != grpc.StatusCode.INTERNAL:
            metadata = await call.initial_metadata(), await call.trailing_metadata()
            return grpc.aio.AioRpcError(code, *metadata, await call.details())
        await asyncio.sleep(0.01)
    return error


async def _send(call: Any, requests: AsyncIterator[Any]) -> Exception | None:
    """Write the requests. If their source fails, cancel the call and give the error."""
    try:
        await call.wait_for_connection()
        async for request in requests:
            if call.done():
                return None
            await call.write(request)
        await call.done_writing()
    except (grpc.aio.AioRpcError, grpc.aio.InternalError):
        # The call has ended, and its reader learns why.
        pass
    except Exception as error:
        call.cancel()
        return error
    return None
