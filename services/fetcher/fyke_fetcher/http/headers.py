"""The headers that a request's options give it."""

import base64
import re
import zlib
from collections.abc import Callable, Iterable, Mapping

from fyke import __version__, v1
from fyke.web import secrets, weburl
from fyke_fetcher.http.codings import ACCEPT_ENCODING
from fyke_fetcher.http.problems import invalid

USER_AGENT = f"Fyke/{__version__}"
TOKEN = re.compile(r"[!#$%&'*+.^_`|~\w-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_DEFAULTS = {
    "accept": ("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
    "accept-encoding": ("Accept-Encoding", ACCEPT_ENCODING),
}
_CREDENTIALS = ("authorization", "proxy-authorization", "cookie", "host")
# These describe one message, so a copy pasted from a browser would be wrong.
_FRAMING = ("content-length", "transfer-encoding")


def header_line(name: str, value: str) -> bytes:
    if not TOKEN.fullmatch(name):
        raise invalid(f"{name[:100]!r} is not a header name")
    value = value.strip()
    if _CONTROL.search(value):
        raise invalid(f"the value of the {name} header holds a line break or a control character")
    # libcurl's spelling of an empty value.
    return (f"{name}: {value}" if value else f"{name};").encode()


class HeaderSet:
    """Ready-made header lines, either with the credentials or without them."""

    def __init__(self, headers: dict[str, tuple[str, str]], user_agents: list[str]) -> None:
        # These two are joined with, or give way to, what each request brings.
        self.cookie = self._pop(headers, "cookie").encode()
        self.content_type = self._pop(headers, "content-type")
        if "user-agent" in headers:
            user_agents = [headers.pop("user-agent")[1]]
        self.user_agents = user_agents
        self._names = frozenset(headers)
        self.host = headers.get("host", ("", ""))[1].strip()
        lines = [header_line(*header) for header in (_DEFAULTS | headers).values()]
        self._lines = [[header_line("User-Agent", each), *lines] for each in user_agents]

    @staticmethod
    def _pop(headers: dict[str, tuple[str, str]], key: str) -> str:
        name, value = headers.pop(key, (key, ""))
        header_line(name, value)
        return value.strip()

    def _turn(self, url: str) -> int:
        return zlib.crc32(weburl.host_of(url).encode()) % len(self._lines)

    def user_agent(self, url: str) -> str:
        return self.user_agents[self._turn(url)]

    def lines(self, url: str) -> list[bytes]:
        """Shared between requests: not to be changed."""
        return self._lines[self._turn(url) if len(self._lines) > 1 else 0]

    def with_defaults(self, lines: list[bytes], headers: dict[str, str]) -> list[bytes]:
        """Add the headers that the options do not set. They replace Fyke's own."""
        added = {name: value for name, value in headers.items() if name.lower() not in self._names}
        replaced = tuple(f"{name.lower()}:".encode() for name in added)
        kept = [line for line in lines if not line.lower().startswith(replaced)]
        return kept + [header_line(*header) for header in added.items()]


_Secrets = Mapping[str, str]
_Headers = Iterable[tuple[str, str]]


def _awaits_login(text: str, values: _Secrets) -> bool:
    """Whether the text names a value that no login has saved yet."""
    return not secrets.of_login(secrets.names_in(text)) <= values.keys()


def _basic_token(options: v1.RequestOptions, values: _Secrets) -> str:
    filled = secrets.fill(f"{options.username}:{options.password}", values)
    return base64.b64encode(filled.encode()).decode()


def _basic_authentication(options: v1.RequestOptions, values: _Secrets) -> _Headers:
    credential = options.username + options.password
    if credential and not _awaits_login(credential, values):
        yield "Authorization", f"Basic {_basic_token(options, values)}"


def _written_headers(options: v1.RequestOptions, _values: _Secrets) -> _Headers:
    return sorted(options.headers.items())


def _custom_cookies(options: v1.RequestOptions, _values: _Secrets) -> _Headers:
    if options.cookie_mode == v1.COOKIE_MODE_CUSTOM and options.custom_cookies:
        yield "Cookie", options.custom_cookies


# Each option that sets headers. A later row replaces an earlier row's header of the same name.
HEADER_OPTIONS: tuple[Callable[[v1.RequestOptions, _Secrets], _Headers], ...] = (
    _basic_authentication,
    _written_headers,
    _custom_cookies,
)


def header_set(options: v1.RequestOptions, values: _Secrets, *, credentials: bool) -> HeaderSet:
    """Build the options' headers. Without `credentials`, leave out each one that is private."""
    headers = {}
    for option in HEADER_OPTIONS:
        for name, value in option(options, values):
            key = name.lower()
            private = key in _CREDENTIALS or secrets.names_in(value) & values.keys()
            if key in _FRAMING or _awaits_login(value, values):
                continue
            if credentials or not private:
                headers[key] = (name, secrets.fill(value, values))
    if options.cookie_mode == v1.COOKIE_MODE_NONE:
        headers.pop("cookie", None)
    user_agents = [
        secrets.fill(each, values)
        for each in options.user_agents
        if credentials or not secrets.names_in(each)
    ]
    return HeaderSet(headers, user_agents or [USER_AGENT])


def derived_secrets(options: v1.RequestOptions, values: _Secrets) -> dict[str, str]:
    """Text in the headers that gives a secret away without spelling it, by the secret's name."""
    names = secrets.names_in(f"{options.username}:{options.password}")
    return dict.fromkeys(names, _basic_token(options, values))
