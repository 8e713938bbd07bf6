"""fyke fetch: one request, with options named as curl names them."""

import argparse
import math
import os
import sys
from typing import Any, NamedTuple
from urllib.parse import urlencode

import orjson

from fyke import v1
from fyke.cli import options
from fyke.cli.progress import printable, say
from fyke.content import textfile
from fyke.errors import BadInputError, FykeError
from fyke.model.labels import reason_name
from fyke.web import weburl
from fyke.web.fetch_requests import user_request

_FORM = "application/x-www-form-urlencoded"


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not name.strip() or not colon:
        raise argparse.ArgumentTypeError("expected 'Name: value'")
    return name.strip(), value.strip()


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0.001 <= seconds <= 86_400:
        raise argparse.ArgumentTypeError(f"expected seconds, from 0.001 to 86400, not {text!r}")
    return seconds


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) >= 1 << 31:
        raise argparse.ArgumentTypeError(f"expected a whole number below 2^31, not {text!r}")
    return int(text)


class _Data(NamedTuple):
    text: str
    names_file: bool

    def read(self) -> bytes:
        return textfile.read_bytes(self.text[1:]) if self.names_file else os.fsencode(self.text)


class _AddData(argparse.Action):
    def __call__(self, _: Any, arguments: Any, text: Any, option: str | None = None) -> None:
        data = _Data(text, text.startswith("@") and option != "--data-raw")
        setattr(arguments, self.dest, [*(getattr(arguments, self.dest) or ()), data])


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="a bare domain gets https://")
    _configure_request(parser)
    route = parser.add_argument_group("the way there").add_argument
    route(
        "-x",
        "--proxy",
        action="append",
        default=[],
        metavar="URL",
        help="an http, https or socks5 proxy; several make a pool",
    )
    route("--egress", "--interface", default="", metavar="IP", help="the source IP")
    route("-m", "--timeout", "--max-time", type=_seconds, metavar="SECONDS", help="default: 60")
    route(
        "--max-redirects",
        "--max-redirs",
        type=_count,
        metavar="N",
        help="0 gives the redirect itself (default: 20)",
    )
    route("--render", action="store_true", help="run the page's scripts in headless Chromium")
    route("--wait-for", default="", metavar="CSS", help="render, and wait for this selector")
    result = parser.add_argument_group("the result").add_argument
    result("-o", "--output", metavar="FILE", help="write to a file (default: standard output)")
    result("-i", "--include", action="store_true", help="put the redirects and headers first")
    result("--text", action="store_true", help="decode the body, and write it as UTF-8")
    result("--charset", default="", help="decode with this charset; implies --text")
    result("--info", action="store_true", help="write a JSON description in place of the body")
    result("--max-body", type=_count, default=0, metavar="BYTES", help="default: 64 MiB")
    # What these ask of curl is always so here.
    for flags in ("-L --location", "-s --silent", "-S --show-error", "--compressed"):
        parser.add_argument(*flags.split(), action="store_true", help=argparse.SUPPRESS)
    options.add_allow_net(parser)
    options.add_state(parser)
    options.add_server(parser)


def _configure_request(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the request")
    add = group.add_argument
    add("-X", "--method", "--request", default="", help="default: GET, or POST with a body")
    add("-I", "--head", action="store_true", help="send HEAD, and show the headers")
    add("-H", "--header", action="append", default=[], type=_header, metavar="'NAME: VALUE'")
    add("-A", "--user-agent", metavar="TEXT")
    add("-u", "--user", default="", metavar="USER:PASSWORD", help="basic authentication")
    add("--sign-key", default="", metavar="'{secret.NAME}'", help="sign with this private key")
    add("--sign-agent", default="", metavar="URL", help="the site that publishes the public key")
    add("--etag", default="", help="send as If-None-Match")
    add("--last-modified", default="", metavar="DATE", help="send as If-Modified-Since")
    body = group.add_mutually_exclusive_group().add_argument
    body(
        "-d",
        "--data",
        "--data-binary",
        "--data-raw",
        action=_AddData,
        metavar="TEXT",
        help="the body as it is, or with & between several; @FILE or @- reads it, unless raw",
    )
    body("--json", action=_AddData, metavar="TEXT", help="a JSON body; @FILE or @- reads it")
    body(
        "--form",
        action="append",
        type=options.name_and_value,
        metavar="NAME=VALUE",
        help="a field of a URL-encoded form",
    )
    cookies = group.add_mutually_exclusive_group().add_argument
    cookies("--session", default="", metavar="NAME", help="keep cookies in this named jar")
    cookies("-b", "--cookie", action="append", metavar="'A=1; B=2'", help="send only these cookies")
    cookies("--no-cookies", action="store_true", help="send none, even across redirects")


def _body(arguments: argparse.Namespace) -> tuple[bytes, str]:
    """The body, and its type if no header gives one."""
    if arguments.form:
        return urlencode(arguments.form, safe="{}").encode(), _FORM
    if arguments.data is not None:
        return b"&".join(each.read() for each in arguments.data), _FORM
    if arguments.json is None:
        return b"", ""
    body = b"".join(each.read() for each in arguments.json).removeprefix(b"\xef\xbb\xbf")
    try:
        orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise BadInputError(f"--json is not JSON: {error}") from None
    return body, "application/json"


def _options(arguments: argparse.Namespace) -> v1.RequestOptions:
    username, _, password = arguments.user.partition(":")
    chosen = v1.RequestOptions(
        user_agents=[arguments.user_agent] if arguments.user_agent else [],
        proxies=arguments.proxy,
        egress=[arguments.egress] if arguments.egress else [],
        session=arguments.session,
        custom_cookies="; ".join(arguments.cookie or ()),
        charset=arguments.charset,
        render=arguments.render or bool(arguments.wait_for),
        wait_for=arguments.wait_for,
        username=username,
        password=password,
        max_body_bytes=arguments.max_body,
    )
    for name, value in arguments.header:
        name = next((each for each in chosen.headers if each.lower() == name.lower()), name)
        earlier = [chosen.headers[name]] if name in chosen.headers else []
        chosen.headers[name] = ("; " if name.lower() == "cookie" else ", ").join([*earlier, value])
    if any("=" not in each for each in arguments.cookie or ()):
        raise BadInputError("--cookie takes NAME=VALUE; `fyke cookies import` reads a cookie file")
    if arguments.cookie or arguments.no_cookies:
        chosen.cookie_mode = v1.COOKIE_MODE_CUSTOM if arguments.cookie else v1.COOKIE_MODE_NONE
    if arguments.sign_key or arguments.sign_agent:
        chosen.sign.key, chosen.sign.agent = arguments.sign_key, arguments.sign_agent
    if arguments.timeout:
        chosen.timeout.FromNanoseconds(int(arguments.timeout * 1e9))
    return chosen


def _request(arguments: argparse.Namespace) -> v1.FetchRequest:
    url = weburl.require_typed(arguments.url)
    body, content_type = _body(arguments)
    typed = any(name.lower() == "content-type" for name, _ in arguments.header)
    request = v1.Request(
        url=url,
        method="HEAD" if arguments.head else arguments.method or ("POST" if content_type else ""),
        body=body,
        content_type="" if typed else content_type,
        options=_options(arguments),
    )
    # A file's content is data: only what was typed can name a secret.
    from_file = any(each.names_file for each in arguments.data or arguments.json or ())
    built = user_request(request, written=url + ("" if from_file else body.decode("latin-1")))
    built.as_text = arguments.text or bool(arguments.charset)
    built.etag, built.last_modified = arguments.etag, arguments.last_modified
    if arguments.max_redirects is not None:
        built.max_redirects = arguments.max_redirects
    return built


async def _fetch(arguments: argparse.Namespace, request: v1.FetchRequest) -> v1.FetchResponse:
    if arguments.server and arguments.allow_net:
        raise BadInputError("with --server, the server's own --allow-net decides")
    services = ["fetcher", "cookies"] if arguments.session else ["fetcher"]
    async with options.open_services(arguments, services) as peers:
        return await peers.fetcher.fetch(request)


def _head(response: v1.FetchResponse) -> bytes:
    page = response.page
    hops = (*response.redirects, v1.Hop(url=page.url, status=page.status))
    lines = [f"{hop.status} {hop.url}".encode() for hop in hops]
    lines += [b"%s: %s" % (each.name.encode(), each.value) for each in page.headers]
    return b"\n".join(lines) + b"\n\n"


def _info(response: v1.FetchResponse, size: int) -> bytes:
    page = response.page
    info = {
        "url": page.url,
        "status": page.status,
        "redirects": [{"url": hop.url, "status": hop.status} for hop in response.redirects],
        "headers": [[each.name, each.value.decode("latin-1")] for each in page.headers],
        "media_type": page.media_type or None,
        "charset": page.charset or None,
        "extension": response.extension or None,
        "bytes": size,
        "egress": response.egress or None,
        "proxy": response.proxy or None,
        "seconds": round(response.elapsed.ToNanoseconds() / 1e9, 3),
    }
    return orjson.dumps(info, option=orjson.OPT_APPEND_NEWLINE)


def _write(arguments: argparse.Namespace, response: v1.FetchResponse) -> None:
    content = response.text.encode() or response.page.body
    if arguments.info:
        content = _info(response, len(content))
    elif arguments.include or arguments.head:
        content = _head(response) + content
    if arguments.output in (None, "-"):
        if sys.stdout.isatty() and b"\0" in content[:4096]:
            raise FykeError(f"the body is {response.page.media_type}; save it with -o FILE")
        sys.stdout.buffer.write(content)
    else:
        textfile.write_bytes(arguments.output, content)


async def run(arguments: argparse.Namespace) -> int:
    try:
        request = _request(arguments)
    except UnicodeEncodeError:
        raise BadInputError("an argument is not valid UTF-8") from None
    response = await _fetch(arguments, request)
    page, problem = response.page, response.problem
    if problem.reason:
        ours = problem.reason == v1.REASON_INVALID_REQUEST and not page.status
        error = BadInputError if ours else FykeError
        where = page.url or request.request.url
        raise error(printable(f"{where}: {reason_name(problem.reason)}: {problem.detail}"))
    # Neither an error page nor the empty body of a 304 may replace a file that was good.
    if not arguments.output or page.status < 300 or arguments.info or arguments.include:
        _write(arguments, response)
    if page.status >= 400:
        raise FykeError(f"{page.url} answered with status {page.status}")
    if page.status >= 300:
        say(f"fyke: {page.url} answered with status {page.status}")
    return 0
