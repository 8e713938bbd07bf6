"""Every unary RPC as a POST of JSON, in the Connect protocol's form."""

import asyncio
import functools
from typing import Any

from aiohttp import web
from google.protobuf import json_format

from fyke.errors import BadInputError
from fyke.model.validation import check_request
from fyke.runtime.rpc.protocol import GRPC_SERVICES, RpcMethod, full_name, methods_of
from fyke_console.api.errors import RefusedCallError
from fyke_console.pages import PEERS, number_in, waits

routes = web.RouteTableDef()

JSON = "application/json"


@functools.cache
def methods_by_path() -> dict[str, tuple[str, RpcMethod]]:
    """Each RPC, with the name of its service."""
    return {
        f"/{full_name(service)}/{method.name}": (service, method)
        for service in GRPC_SERVICES
        for method in methods_of(service).values()
    }


@routes.post("/fyke.v1.{service}/{method}")
@waits(None)
async def call(request: web.Request) -> web.Response:
    if request.path not in methods_by_path():
        raise web.HTTPNotFound
    service, method = methods_by_path()[request.path]
    if method.shape != "unary_unary":
        message = (
            f"{method.name} is a stream, which needs gRPC; records are at /v1/jobs/JOB/records"
        )
        raise RefusedCallError(501, "unimplemented", message)
    # No form on another site can send this type.
    if request.content_type != JSON:
        raise RefusedCallError(415, "invalid_argument", f"send `Content-Type: {JSON}`")
    milliseconds = number_in(request.headers, "Connect-Timeout-Ms")
    # The JSON mapping is written in Python, and a large message would hold up other callers.
    argument = await asyncio.to_thread(_parse, method, await _body_of(request))
    implementation = getattr(getattr(request.app[PEERS], service), method.attribute)
    try:
        async with asyncio.timeout(milliseconds / 1000 or None) as limit:
            reply = await implementation(argument)
    except TimeoutError:
        if not limit.expired():
            raise
        message = f"{method.name} took longer than {milliseconds} ms"
        raise RefusedCallError(504, "deadline_exceeded", message) from None
    text = await asyncio.to_thread(
        json_format.MessageToJson, reply, indent=None, ensure_ascii=False
    )
    return web.Response(body=text.encode(), content_type=JSON)


async def _body_of(request: web.Request) -> bytes:
    try:
        return await request.read()
    except web.RequestPayloadError:
        raise BadInputError("the body is cut short, or does not fit its Content-Encoding") from None


def _parse(method: RpcMethod, body: bytes) -> Any:
    """An unknown field is refused, since a misspelt one would otherwise pass for its default."""
    try:
        text = body.decode("utf-8-sig").strip() or "{}"
        if not text.startswith("{"):
            raise ValueError("it must be a JSON object")
        argument = json_format.Parse(text, method.request())
    except (json_format.ParseError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise BadInputError(f"the body is no {method.request.__name__}: {cause}") from None
    check_request(argument)
    return argument
