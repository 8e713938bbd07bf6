"""fyke cookies: look at and change the sessions in a state folder or on a server."""

import argparse
import re
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from fyke import v1
from fyke.cli import options
from fyke.cli.progress import printable
from fyke.cli.table import aligned
from fyke.content import textfile
from fyke.errors import BadInputError, NotFoundError
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke.v1.interfaces import Cookies

Action = Callable[[Cookies, argparse.Namespace], Awaitable[None]]
# In a pasted Cookie header, which as a Set-Cookie line would lose all but its first cookie.
_SECOND_COOKIE = re.compile(
    r";(?!\s*(?:domain|path|expires|max-age|samesite|priority|version|comment)\s*=)[^;=]+=",
    re.IGNORECASE,
)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, function: Action, summary: str) -> Callable[..., argparse.Action]:
        sub = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(action=function)
        if function is not _sessions:
            sub.add_argument("session", metavar="SESSION", help="the name in request.session")
        options.add_state(sub)
        options.add_server(sub)
        return sub.add_argument

    add = action("get", _get, "print the Cookie header for a URL")
    add("url", metavar="URL")
    add = action("set", _set, "store cookies as if a URL had set them")
    add("url", metavar="URL")
    add("cookies", nargs="+", metavar="COOKIE", help="a Set-Cookie value: 'id=7; Path=/'")
    add = action("list", _list, "list a session's cookies")
    add("--domain", help="only this domain and those under it")
    add("--hide-values", action="store_true", help="leave the values out")
    add = action("clear", _clear, "remove a session, or some of its cookies")
    add("--domain", help="only this domain and those under it")
    add("--name", help="only cookies of this name")
    add = action("import", _import, "add the cookies of a cookies.txt or a browser's JSON")
    add("file", metavar="FILE", help="- is standard input")
    add = action("export", _export, "write a session as cookies.txt or JSON")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add("--format", choices=("txt", "json"), help="default: json if FILE ends so, else txt")
    action("sessions", _sessions, "list the sessions")


def _table(rows: list[tuple[str, ...]]) -> None:
    sys.stdout.buffer.write(f"{aligned(rows)}\n".encode())


def _shown(raw: bytes) -> str:
    return printable(raw.decode(errors="backslashreplace"))


async def _require(cookies: Cookies, session: str) -> None:
    names = [each.name for each in (await cookies.list_sessions(v1.ListSessionsRequest())).sessions]
    if session not in names:
        known = f"there are: {', '.join(names[:20])}" if names else "there are no sessions here"
        raise NotFoundError(f"the session {session!r} has no cookies; {known}")


async def _get(cookies: Cookies, arguments: argparse.Namespace) -> None:
    request = v1.GetCookiesRequest(session=arguments.session, url=arguments.url)
    if header := (await cookies.get_cookies(request)).header:
        sys.stdout.buffer.write(header + b"\n")


async def _set(cookies: Cookies, arguments: argparse.Namespace) -> None:
    if any(map(_SECOND_COOKIE.search, arguments.cookies)):
        raise BadInputError("after a ; come attributes, as Path=/; give each cookie on its own")
    lines = (re.sub(r"(?i)^\s*(set-)?cookie:", "", line) for line in arguments.cookies)
    request = v1.SetCookiesRequest(session=arguments.session, url=arguments.url, set_cookie=lines)
    if refused := len(arguments.cookies) - (await cookies.set_cookies(request)).accepted:
        raise BadInputError(
            f"{refused} of {len(arguments.cookies)} not stored; a cookie needs NAME=VALUE in at "
            "most 4096 bytes, a Domain that is the URL's site or part of it, and for a __Host- or "
            "__Secure- name, https and Secure"
        )


async def _list(cookies: Cookies, arguments: argparse.Namespace) -> None:
    request = v1.ListCookiesRequest(
        session=arguments.session, domain=arguments.domain, hide_values=arguments.hide_values
    )
    rows: list[tuple[str, ...]] = [("DOMAIN", "PATH", "EXPIRES", "FLAGS", "NAME", "VALUE")]
    for cookie in (await cookies.list_cookies(request)).cookies:
        expires = cookie.expires.ToJsonString()[:19] + "Z"
        flags = ["Secure"] * cookie.secure + ["HttpOnly"] * cookie.http_only
        rows.append(
            (
                cookie.domain if cookie.host_only else "." + cookie.domain,
                _shown(cookie.path.encode()),
                expires if cookie.HasField("expires") else "session",
                ",".join(flags) or "-",
                _shown(cookie.name),
                _shown(cookie.value),
            )
        )
    if len(rows) > 1:
        _table(rows)


async def _clear(cookies: Cookies, arguments: argparse.Namespace) -> None:
    request = v1.ClearCookiesRequest(
        session=arguments.session, domain=arguments.domain, name=arguments.name
    )
    print(f"removed {(await cookies.clear_cookies(request)).removed}", file=sys.stderr)


async def _import(cookies: Cookies, arguments: argparse.Namespace) -> None:
    content = textfile.read_bytes(arguments.file)
    request = v1.ImportCookiesRequest(
        session=arguments.session, content=content, name=textfile.sendable(arguments.file)
    )
    reply = await cookies.import_cookies(request)
    skipped = f"; skipped {reply.skipped} expired or nameless" if reply.skipped else ""
    print(f"imported {reply.imported}{skipped}", file=sys.stderr)


async def _export(cookies: Cookies, arguments: argparse.Namespace) -> None:
    # A slip in the name must not replace a good file with an empty one.
    await _require(cookies, arguments.session)
    path = arguments.output or "-"
    is_json = (arguments.format or path.rpartition(".")[2]).lower() == "json"
    kind = v1.COOKIE_FORMAT_JSON if is_json else v1.COOKIE_FORMAT_UNSPECIFIED
    request = v1.ExportCookiesRequest(session=arguments.session, format=kind)
    content = (await cookies.export_cookies(request)).content
    if path == "-":
        sys.stdout.buffer.write(content)
    else:
        textfile.write_bytes(path, content, private=True)


async def _sessions(cookies: Cookies, arguments: argparse.Namespace) -> None:
    if sessions := (await cookies.list_sessions(v1.ListSessionsRequest())).sessions:
        _table([("SESSION", "COOKIES"), *((each.name, str(each.cookies)) for each in sessions)])


async def run(arguments: argparse.Namespace) -> int:
    settings = Settings(state=Path(arguments.state or Settings.state))
    services = options.connect(arguments) if arguments.server else host(["cookies"], settings)
    async with services as peers:
        try:
            await arguments.action(peers.cookies, arguments)
        except UnicodeEncodeError:
            raise BadInputError("the arguments are not UTF-8 text") from None
    return 0
