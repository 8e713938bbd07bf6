"""Offers the services of this process over gRPC."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, nullcontext
from typing import TYPE_CHECKING, Any, NoReturn

import grpc
from google.protobuf.message import DecodeError

from fyke.errors import BadInputError, FykeError
from fyke.model.validation import check_request
from fyke.runtime.rpc.protocol import (
    ERROR_TRAILER,
    GRPC_SERVICES,
    KEEPALIVE_OPTIONS,
    MESSAGE_OPTIONS,
    Read,
    RpcMethod,
    full_name,
    methods_of,
)

if TYPE_CHECKING:
    from fyke.runtime.rpc.admission import AdmissionControl

log = logging.getLogger(__name__)

# Without it, two servers can bind one port and share its calls in silence.
EXCLUSIVE_PORT = ("grpc.so_reuseport", 0)
# Status details travel in a header, which clients cap at 8 KB once it is percent-encoded.
_MAX_DETAIL_BYTES = 2000


def make_server(
    services: Mapping[str, Any], admission: AdmissionControl | None = None
) -> grpc.aio.Server:
    """A server for a private socket or, with admission control, for the network."""
    server = grpc.aio.server(
        options=(*MESSAGE_OPTIONS, EXCLUSIVE_PORT, *(KEEPALIVE_OPTIONS if admission else ())),
        interceptors=[admission] if admission and admission.needs_token else None,
    )
    for name in services.keys() & GRPC_SERVICES:
        handlers = {
            method.name: _handler(name, services[name], method, admission)
            for method in methods_of(name).values()
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(full_name(name), handlers)]
        )
    return server


def _handler(name: str, service: Any, method: RpcMethod, admission: AdmissionControl | None) -> Any:
    implementation = getattr(service, method.attribute)

    def admitted(context: Any) -> Any:
        return (
            admission.admit(name, method, context.read) if admission else nullcontext(context.read)
        )

    async def call(_: Any, context: Any) -> Any:
        try:
            with admitted(context) as read:
                return await implementation(await _argument(method, read))
        except Exception as error:
            await _abort(context, method, error)

    async def stream(_: Any, context: Any) -> None:
        try:
            with admitted(context) as read:
                async with aclosing(implementation(await _argument(method, read))) as responses:
                    async for response in responses:
                        await _write(context, response)
        except Exception as error:
            await _abort(context, method, error)

    # One request is a stream of one on the wire. Read as such, it can be refused unread.
    serializer = method.response.SerializeToString
    if method.streams_responses:
        return grpc.stream_stream_rpc_method_handler(stream, response_serializer=serializer)
    return grpc.stream_unary_rpc_method_handler(call, response_serializer=serializer)


class _CallerGoneError(FykeError):
    code = "CANCELLED"


async def _write(context: Any, response: Any) -> None:
    try:
        await context.write(response)
    except grpc.aio.BaseError:
        raise _CallerGoneError from None


async def _argument(method: RpcMethod, read: Read) -> Any:
    if method.streams_requests:
        return _requests(method, read)
    message = await read()
    if not isinstance(message, bytes):
        raise BadInputError(f"{method.name} needs a {method.request.__name__}")
    request = _parse(method, message)
    check_request(request)
    return request


async def _requests(method: RpcMethod, read: Read) -> AsyncIterator[Any]:
    while isinstance(message := await read(), bytes):
        # A large request is freed as soon as its reader has done with it.
        parsed, message = [_parse(method, message)], None
        yield parsed.pop()


def _parse(method: RpcMethod, message: bytes) -> Any:
    try:
        return method.request.FromString(message)
    except DecodeError as error:
        raise BadInputError(f"the request is no {method.request.__name__}: {error}") from None


async def _abort(context: Any, method: RpcMethod, error: Exception) -> NoReturn:
    if isinstance(error, FykeError):
        details = str(error).encode(errors="replace")[:_MAX_DETAIL_BYTES].decode(errors="ignore")
        trailers = ((ERROR_TRAILER, type(error).__name__),)
        await context.abort(grpc.StatusCode[error.code], details, trailers)
    log.error("%s failed", method.name, exc_info=error)
    await context.abort(grpc.StatusCode.UNKNOWN, f"{method.name} failed; see the service's log")
    raise AssertionError
