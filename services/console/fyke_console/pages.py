"""What the screens share: reading a request, and rendering a reply."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import jinja2
from aiohttp import web

from fyke import __version__, v1
from fyke.errors import BadInputError, FykeError, without_command_hints
from fyke.runtime.peers import Peers
from fyke.web import weburl
from fyke_console import formats
from fyke_console.access import AccessPolicy
from fyke_console.sign_outs import SignOuts

PEERS = web.AppKey("peers", Peers)
ACCESS = web.AppKey("access", AccessPolicy)
SIGN_OUTS = web.AppKey("sign_outs", SignOuts)
PATIENCE_SECONDS = 15

_Handler = TypeVar("_Handler")
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "UNAVAILABLE": 503,
}


def status_of(error: FykeError) -> int:
    return _STATUSES.get(error.code, 502)


def is_signed_in(request: web.Request) -> bool:
    sign_in = request.app[ACCESS].sign_in_of(request)
    return sign_in is not None and sign_in.id not in request.app[SIGN_OUTS]


def is_admitted(request: web.Request) -> bool:
    return not request.app[ACCESS].needs_sign_in(request) or is_signed_in(request)


def waits(seconds: int | None) -> Callable[[_Handler], _Handler]:
    """Give a handler its own time limit, or with None no limit."""

    def mark(handler: _Handler) -> _Handler:
        vars(handler)["patience"] = seconds
        return handler

    return mark


def patience_of(handler: object) -> int | None:
    return getattr(handler, "patience", PATIENCE_SECONDS)


def link(*segments: object, **query: object) -> str:
    """A path in the console. Empty query values are left out."""
    path = "/" + "/".join(quote(str(segment), safe="") for segment in segments)
    given = urlencode({name: value for name, value in query.items() if value}, errors="replace")
    return f"{path}?{given}" if given else path


def redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})


def text_in(values: Mapping[str, Any], name: str) -> str:
    value = values.get(name, "")
    try:
        value.encode()
    except (AttributeError, UnicodeEncodeError):
        raise BadInputError(f"{name} must be text") from None
    return str(value).replace("\r\n", "\n")


def number_in(values: Mapping[str, Any], name: str) -> int:
    """A whole number that is not negative; 0 if it is missing."""
    text = str(values.get(name) or 0)
    if not text.isdecimal() or len(text) > 18:
        raise BadInputError(f"{name} must be a whole number, not {formats.clip(text, 40)!r}")
    return int(text)


def choice_in(values: Mapping[str, Any], name: str, enum: Any) -> Any:
    """The number of one of an enum's values; 0 if it is missing."""
    number = number_in(values, name)
    if number not in enum.values():
        raise BadInputError(f"there is no {name} {number}")
    return number


async def form_of(request: web.Request) -> Any:
    try:
        return await request.post()
    except (ValueError, LookupError):
        raise BadInputError("the form could not be read") from None


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("fyke_console"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters.update(formats.FILTERS, web_url=weburl.normalize, plain=without_command_hints)
_templates.globals.update(link=link, v1=v1, version=__version__)


def fragment(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def render(
    request: web.Request, template: str, *, status: int = 200, **values: object
) -> web.Response:
    text = fragment(template, request=request, signed_in=is_signed_in(request), **values)
    body = text.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")
