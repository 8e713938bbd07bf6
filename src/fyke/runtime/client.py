"""Calls to a service in another process."""

import functools
import itertools
from collections.abc import AsyncGenerator, Callable
from typing import Any

import grpc

from fyke.errors import FykeError, UnavailableError
from fyke.runtime.protocol import MESSAGE_OPTIONS, Method, full_name, methods_of

_OPTIONS = (
    *MESSAGE_OPTIONS,
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)


class Channels:
    """One channel for each address."""

    def __init__(self) -> None:
        self._open: dict[str, grpc.aio.Channel] = {}
        self.turns = itertools.count()

    def to(self, address: str) -> grpc.aio.Channel:
        if address not in self._open:
            self._open[address] = grpc.aio.insecure_channel(address, _OPTIONS)
        return self._open[address]

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].close(None)


class RemoteService:
    """Gives the addresses turns. A unary call moves on to the next when one is down."""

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
        first = next(self._channels.turns) % len(addresses)
        return addresses[first:] + addresses[:first]

    def _begin(self, address: str, method: Method, request: Any) -> Any:
        call = getattr(self._channels.to(address), method.shape)(
            f"/{full_name(self._service)}/{method.name}",
            request_serializer=method.request.SerializeToString,
            response_deserializer=method.response.FromString,
        )
        return call(request)

    async def _call(self, method: Method, request: Any) -> Any:
        addresses = self._in_turn()
        for address in addresses:
            try:
                return await self._begin(address, method, request)
            except grpc.aio.AioRpcError as error:
                down = error.code() == grpc.StatusCode.UNAVAILABLE
                if not down or method.streams_requests or address == addresses[-1]:
                    raise self._translate(address, error) from None
        raise AssertionError

    async def _stream(self, method: Method, request: Any) -> AsyncGenerator[Any, None]:
        address = self._in_turn()[0]
        call = self._begin(address, method, request)
        try:
            async for response in call:
                yield response
        except grpc.aio.AioRpcError as error:
            raise self._translate(address, error) from None
        finally:
            call.cancel()

    def _translate(self, address: str, error: grpc.aio.AioRpcError) -> FykeError:
        code, details = error.code().name, error.details() or ""
        # A connection that dies mid-stream surfaces under any of these.
        if code in ("UNAVAILABLE", "CANCELLED", "INTERNAL", "DEADLINE_EXCEEDED"):
            return UnavailableError(f"the {self._service} at {address} is unavailable: {details}")
        kinds = (kind for kind in FykeError.__subclasses__() if kind.code == code)
        return next(kinds, FykeError)(details)
