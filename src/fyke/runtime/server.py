"""Offers the services of this process over gRPC."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from typing import Any, NoReturn

import grpc

from fyke.errors import FykeError
from fyke.runtime.protocol import GRPC_SERVICES, MESSAGE_OPTIONS, Method, full_name, methods_of

log = logging.getLogger(__name__)

# Without the second, two servers can bind one port and share its calls in silence.
_OPTIONS = (*MESSAGE_OPTIONS, ("grpc.so_reuseport", 0))
# Status details travel in a header, which clients cap at 8 KB once it is percent-encoded.
_MAX_DETAILS = 2000


def make_server(services: Mapping[str, Any]) -> grpc.aio.Server:
    server = grpc.aio.server(options=_OPTIONS)
    for name in services.keys() & GRPC_SERVICES:
        handlers = {
            method.name: _handler(services[name], method) for method in methods_of(name).values()
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(full_name(name), handlers)]
        )
    return server


def _handler(service: Any, method: Method) -> Any:
    implementation = getattr(service, method.attribute)

    async def call(request: Any, context: Any) -> Any:
        try:
            return await implementation(request)
        except Exception as error:
            await _abort(context, method, error)

    async def stream(request: Any, context: Any) -> AsyncIterator[Any]:
        try:
            async with aclosing(implementation(request)) as responses:
                async for response in responses:
                    yield response
        except Exception as error:
            await _abort(context, method, error)

    return getattr(grpc, f"{method.shape}_rpc_method_handler")(
        stream if method.streams_responses else call,
        request_deserializer=method.request.FromString,
        response_serializer=method.response.SerializeToString,
    )


async def _abort(context: Any, method: Method, error: Exception) -> NoReturn:
    if isinstance(error, FykeError):
        await context.abort(grpc.StatusCode[error.code], str(error)[:_MAX_DETAILS])
    log.error("%s failed", method.name, exc_info=error)
    await context.abort(grpc.StatusCode.UNKNOWN, f"{method.name} failed; see the service's log")
    raise AssertionError
