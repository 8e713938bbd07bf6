"""What a call from the network passes: the token check, the limits on load, and the metrics."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from fyke.errors import FykeError
from fyke.runtime import metrics
from fyke.runtime.rpc.credentials import Credentials
from fyke.runtime.rpc.grouping import CallGrouper
from fyke.runtime.rpc.protocol import MAX_MESSAGE_BYTES, Read, RpcMethod

_OPEN_TO_ALL = "/grpc.health.v1.Health/"
# Time for peers to hear of a drain, collect their results and hang up.
_STREAM_GRACE_SECONDS = 3

_CALLS = metrics.Counter("rpc_total", "Calls that have ended.", "service", "method", "code")
_SECONDS = metrics.Histogram("rpc_seconds", "How long unary calls took.", "service", "method")
_IN_FLIGHT = metrics.Gauge("rpc_in_flight", "Calls in hand.", "kind")
_REFUSED = metrics.Counter("rpc_unauthenticated_total", "Calls refused for their token.")


class OverloadedError(FykeError):
    """The server has too many calls, or too many request bytes, in hand."""

    code = "RESOURCE_EXHAUSTED"


def shows_token(credentials: Credentials, metadata: Any) -> bool:
    return credentials.accepts(next((v for k, v in metadata or () if k == "authorization"), ""))


class AdmissionControl(grpc.aio.ServerInterceptor):
    """Checks the token of each call from the network, limits the load, and counts the calls.

    Calls and streams have a limit each, so readers that stall cannot keep calls out.
    """

    def __init__(self, credentials: Credentials, max_calls: int) -> None:
        self._credentials = credentials
        self._max_calls = max_calls
        self._in_flight = {"call": 0, "stream": 0}
        self._request_bytes = 0
        self._groupers: defaultdict[RpcMethod, CallGrouper] = defaultdict(CallGrouper)

    @property
    def needs_token(self) -> bool:
        """Whether calls must be intercepted, which costs each of them a little."""
        return not self._credentials.accepts("")

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        call = handler_call_details
        if call.method.startswith(_OPEN_TO_ALL) or shows_token(
            self._credentials, call.invocation_metadata
        ):
            return await continuation(call)
        _REFUSED.add(1)
        return grpc.stream_stream_rpc_method_handler(_refuse)

    @contextmanager
    def admit(self, service: str, method: RpcMethod, read: Read) -> Iterator[Read]:
        """Count a call in, or refuse it. Gives the function to read its requests with."""
        kind = "stream" if method.streams_responses else "call"
        began, code, held = time.monotonic(), "CANCELLED", 0
        is_unary = not (method.streams_requests or method.streams_responses)

        async def read_and_weigh() -> Any:
            nonlocal held
            message = await read()
            size = len(message or b"")
            if self._request_bytes + size > MAX_MESSAGE_BYTES:
                raise OverloadedError("too many large requests are in hand; try again later")
            held = size
            self._request_bytes += held
            if is_unary:
                await self._groupers[method].wait()
            return message

        self._count(kind, 1)
        try:
            if self._in_flight[kind] > self._max_calls:
                raise OverloadedError(f"{self._max_calls} {kind}s are in hand; try again later")
            # A stream of requests is held back by flow control, as fast as the service reads it.
            yield read if method.streams_requests else read_and_weigh
            code = "OK"
        except Exception as error:
            code = error.code if isinstance(error, FykeError) else "UNKNOWN"
            raise
        finally:
            self._count(kind, -1)
            self._request_bytes -= held
            _CALLS.add(1, service, method.name, code)
            if is_unary:
                _SECONDS.observe(time.monotonic() - began, service, method.name)

    def _count(self, kind: str, change: int) -> None:
        self._in_flight[kind] += change
        _IN_FLIGHT.set(self._in_flight[kind], kind)

    async def calls_finished(self) -> None:
        """Wait for the calls in hand, and briefly for streams, which may have no end."""
        cut_off = time.monotonic() + _STREAM_GRACE_SECONDS
        while self._in_flight["call"] or (self._in_flight["stream"] and time.monotonic() < cut_off):
            await asyncio.sleep(0.05)


async def _refuse(requests: Any, context: Any) -> None:
    await context.abort(
        grpc.StatusCode.UNAUTHENTICATED,
        "the token is missing or wrong: set FYKE_TOKEN, or send `authorization: Bearer TOKEN`",
    )
