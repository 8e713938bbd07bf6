"""The web application: its screens, and what every request passes through."""

import asyncio
import logging
import time
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from fyke.errors import FykeError, UnauthenticatedError, UnavailableError, without_command_hints
from fyke.runtime import metrics
from fyke.runtime.peers import Peers
from fyke_console import api, screens
from fyke_console.access import AccessPolicy
from fyke_console.pages import (
    ACCESS,
    PEERS,
    SIGN_OUTS,
    is_admitted,
    is_signed_in,
    link,
    patience_of,
    redirect,
    render,
    status_of,
)
from fyke_console.sign_outs import SignOuts

log = logging.getLogger(__name__)

MAX_REQUEST_MIB = 32
_STATIC = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_NEED_NO_COORDINATOR = ("/cluster", "/sign-out")
_HTTP_ERRORS = {
    404: "there is no such screen",
    405: "this address cannot be used that way",
    413: f"the console takes at most {MAX_REQUEST_MIB} MiB at a time",
}
_SECONDS = metrics.Histogram(
    "console_request_seconds", "Time to answer a request to the console.", "route", "status"
)


def make_app(peers: Peers, access: AccessPolicy, max_calls: int) -> web.Application:
    app = web.Application(
        middlewares=[
            _measure,
            _explain_errors,
            api.explain_errors,
            _guard,
            api.limit_calls(max_calls),
        ],
        client_max_size=MAX_REQUEST_MIB << 20,
    )
    app[PEERS] = peers
    app[ACCESS] = access
    app[SIGN_OUTS] = SignOuts(peers)
    app.on_response_prepare.append(_add_headers)
    app.router.add_get("/healthz", _health)
    app.router.add_static("/static", _STATIC)
    for routes in (*screens.ROUTES, *api.ROUTES):
        app.add_routes(routes)
    return app


async def _health(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    if request.path.startswith("/static/"):
        response.headers["Cache-Control"] = "no-cache"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


@web.middleware
async def _measure(request: web.Request, handler: Handler) -> web.StreamResponse:
    began = time.perf_counter()
    response = await handler(request)
    resource = request.match_info.route.resource
    route = resource.canonical if resource else "none"
    _SECONDS.observe(time.perf_counter() - began, route, str(response.status))
    return response


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except FykeError as error:
        status, message = status_of(error), without_command_hints(str(error))
    except web.HTTPError as error:
        status, message = error.status, _HTTP_ERRORS.get(error.status, error.reason)
    except Exception:
        log.exception("%s %s failed", request.method, request.path)
        status, message = 500, "the console failed; its log has the details"
    if request.content_type == "application/json":
        return web.json_response({"error": message}, status=status)
    return render(request, "error.html", status=status, code=status, message=message)


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path == "/healthz":
        return await handler(request)
    access = request.app[ACCESS]
    access.check_host(request)
    access.check_site(request)
    is_open = request.path == "/sign-in" or request.path.startswith("/static/")
    if not is_open and access.needs_sign_in(request) and is_signed_in(request):
        await _learn_of_sign_outs(request)
    if not is_open and not is_admitted(request):
        wants_screen = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
        if wants_screen and not api.is_api_request(request):
            return redirect(link("sign-in", next=request.raw_path))
        raise UnauthenticatedError("sign in with the token first")
    seconds = patience_of(request.match_info.handler)
    try:
        async with asyncio.timeout(seconds):
            return await handler(request)
    except TimeoutError:
        raise UnavailableError(f"a service gave no answer within {seconds} seconds") from None
    except UnauthenticatedError:
        # The caller is signed in. It is a service behind the console that refused.
        raise UnavailableError("a service does not accept the token that it was shown") from None


async def _learn_of_sign_outs(request: web.Request) -> None:
    try:
        await request.app[SIGN_OUTS].sync()
    except UnavailableError:
        if request.path not in _NEED_NO_COORDINATOR:
            raise
