"""The limit on the HTTP calls, and on the streams, that are in hand at once."""

from collections import Counter

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from fyke.runtime.rpc.admission import OverloadedError
from fyke_console.api.errors import is_api_request


def limit_calls(most: int) -> Middleware:
    """Calls and streams have a limit each, so readers that stall cannot keep calls out."""
    in_hand: Counter[str] = Counter()

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not is_api_request(request):
            return await handler(request)
        kind = "stream" if request.path.startswith("/v1/") else "call"
        if in_hand[kind] >= most:
            raise OverloadedError(f"{most} {kind}s are in hand; try again later")
        in_hand[kind] += 1
        try:
            return await handler(request)
        finally:
            in_hand[kind] -= 1

    return admit
