"""Signing in with the token, and out."""

import contextlib
import re

from aiohttp import web

from fyke.errors import UnavailableError
from fyke_console.access import SESSION_COOKIE, SESSION_SECONDS
from fyke_console.pages import ACCESS, SIGN_OUTS, form_of, is_admitted, redirect, render, text_in

routes = web.RouteTableDef()

# Browsers read //host and /\host as another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def _destination(request: web.Request) -> str:
    wanted = request.query.get("next", "")
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"


@routes.get("/sign-in")
async def ask(request: web.Request) -> web.Response:
    if is_admitted(request):
        return redirect(_destination(request))
    return render(request, "sign_in.html", refused=False)


@routes.post("/sign-in")
async def sign_in(request: web.Request) -> web.Response:
    access = request.app[ACCESS]
    if not access.is_token(text_in(await form_of(request), "token").strip()):
        return render(request, "sign_in.html", status=401, refused=True)
    response = redirect(_destination(request))
    response.set_cookie(
        SESSION_COOKIE,
        access.new_session(),
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="Lax",
        # The Origin header also tells of HTTPS that ends at a proxy.
        secure=request.secure or request.headers.get("Origin", "").startswith("https:"),
    )
    return response


@routes.post("/sign-out")
async def sign_out(request: web.Request) -> web.Response:
    if ended := request.app[ACCESS].sign_in_of(request):
        request.app[SIGN_OUTS].add(ended.id, ended.expires)
        # A coordinator that is down is told with a later request.
        with contextlib.suppress(UnavailableError):
            await request.app[SIGN_OUTS].sync()
    response = redirect("/sign-in")
    response.del_cookie(SESSION_COOKIE)
    return response
