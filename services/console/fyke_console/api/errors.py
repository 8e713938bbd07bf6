"""Errors as the Connect protocol writes them: an HTTP status, and a JSON code and message."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler

from fyke.errors import FykeError

log = logging.getLogger(__name__)

STATUSES = {
    "canceled": 499,
    "unknown": 500,
    "invalid_argument": 400,
    "deadline_exceeded": 504,
    "not_found": 404,
    "permission_denied": 403,
    "resource_exhausted": 429,
    "failed_precondition": 400,
    "unimplemented": 501,
    "unavailable": 503,
    "data_loss": 500,
    "unauthenticated": 401,
}
_PATHS = ("/fyke.v1.", "/v1/", "/openapi.json")
_MAX_MESSAGE = 2000


class RefusedCallError(Exception):
    """A request that HTTP itself has a status for, such as one with the wrong media type."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def is_api_request(request: web.Request) -> bool:
    return request.path.startswith(_PATHS)


def describe(request: web.Request, error: Exception) -> tuple[int, str, str]:
    """The error's status, code and message. One that is a fault in Fyke is logged."""
    if isinstance(error, RefusedCallError):
        return error.status, error.code, str(error)
    if isinstance(error, web.HTTPRequestEntityTooLarge):
        limit = request.client_max_size >> 20
        return error.status, "resource_exhausted", f"a request may have at most {limit} MiB"
    if isinstance(error, web.HTTPError):
        message = f"there is no {request.method} {request.path}; /openapi.json lists the calls"
        return error.status, "unimplemented", message
    if not isinstance(error, FykeError):
        log.error("%s %s failed", request.method, request.path, exc_info=error)
        return 500, "unknown", "the call failed; the console's log has the details"
    if error.code == "UNAUTHENTICATED":
        message = "the token is missing or wrong: send `Authorization: Bearer TOKEN`"
    else:
        message = str(error)
    code = error.code.lower().replace("cancelled", "canceled")
    return STATUSES.get(code, 500), code, message


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not is_api_request(request):
        return await handler(request)
    try:
        return await handler(request)
    except Exception as error:
        status, code, message = describe(request, error)
        response = web.json_response(
            {"code": code, "message": message[:_MAX_MESSAGE]}, status=status
        )
        if isinstance(error, web.HTTPMethodNotAllowed):
            response.headers["Allow"] = error.headers["Allow"]
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
