"""Options and access, checked and compiled once for all the requests that share them."""

import base64
import ipaddress
import re
import zlib

from fyke import __version__, v1
from fyke.runtime.settings import Settings
from fyke.web import secrets, weburl
from fyke_fetcher.http.codings import ACCEPT_ENCODING
from fyke_fetcher.http.problems import FetchError, invalid
from fyke_fetcher.http.proxies import parse_proxy
from fyke_fetcher.http.reply import Wanted
from fyke_fetcher.http.secrecy import Redactor

USER_AGENT = f"Fyke/{__version__}"
TIMEOUT_SECONDS = 60.0
BODY_BYTES = 64 << 20
# A body in memory must fit in a gRPC message, with room to spare.
MOST_BODY_BYTES = 256 << 20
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


def source_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        raise FetchError(v1.REASON_EGRESS, f"egress {text[:100]!r} is no IP address") from None


def _checked_charset(label: str) -> str:
    from fyke.content.dom import is_charset

    if not is_charset(label):
        raise invalid(f"the charset {label[:100]!r} is not known; write as utf-8, gbk or shift_jis")
    return label.strip()


class Audience:
    """The headers for the origins that get credentials, or for the others."""

    def __init__(self, headers: dict[str, tuple[str, str]], user_agents: list[str]) -> None:
        # These two are joined with, or give way to, what each request brings.
        self.cookie = self._take(headers, "cookie").encode()
        self.content_type = self._take(headers, "content-type")
        if "user-agent" in headers:
            user_agents = [headers.pop("user-agent")[1]]
        self.user_agents = user_agents
        self._names = frozenset(headers)
        lines = [header_line(*header) for header in (_DEFAULTS | headers).values()]
        self._lines = [[header_line("User-Agent", each), *lines] for each in user_agents]

    @staticmethod
    def _take(headers: dict[str, tuple[str, str]], key: str) -> str:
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


class Profile:
    """Raises FetchError for options that no request could be made with."""

    def __init__(self, options: v1.RequestOptions, access: v1.Access, settings: Settings) -> None:
        self.options = options
        self.secrets = dict(access.secrets)
        self.origins = frozenset(access.origins)
        self.written_hosts = frozenset(access.written_hosts if settings.embedded else ())
        self.proxies = [parse_proxy(each, self.secrets) for each in options.proxies]
        self.egress = [source_address(each) for each in options.egress]
        self.session = options.session
        self.charset = options.charset and _checked_charset(options.charset)
        self.render = options.render
        self.managed = options.cookie_mode in (v1.COOKIE_MODE_UNSPECIFIED, v1.COOKIE_MODE_MANAGED)
        self.timeout = options.timeout.ToNanoseconds() / 1e9 or TIMEOUT_SECONDS
        if self.timeout < 0 or options.max_body_bytes < 0:
            raise invalid("timeout and max_body_bytes cannot be negative")
        if options.wait_for and not options.HasField("render"):
            raise FetchError(v1.REASON_RENDER, "wait_for needs render")
        limit = min(options.max_body_bytes or BODY_BYTES, MOST_BODY_BYTES)
        self.any_body = Wanted(limit)
        self.page_body = Wanted(limit, readable_only=True)
        self._derived: dict[str, str] = {}
        self.insiders = self._audience(credentials=True)
        self.outsiders = self._audience(credentials=False)
        self.has_credentials = vars(self.insiders) != vars(self.outsiders)
        self.redactor = Redactor(self.secrets, self._derived) if self.secrets else None

    def _audience(self, *, credentials: bool) -> Audience:
        options = self.options
        headers = {}
        if credentials and (options.username or options.password):
            written = f"{options.username}:{options.password}"
            token = base64.b64encode(secrets.fill(written, self.secrets).encode()).decode()
            self._derived = dict.fromkeys(secrets.names_in(written), token)
            headers["authorization"] = ("Authorization", f"Basic {token}")
        given = sorted(options.headers.items())
        if options.cookie_mode == v1.COOKIE_MODE_CUSTOM and options.custom_cookies:
            given.append(("Cookie", options.custom_cookies))
        for name, value in given:
            key = name.lower()
            private = key in _CREDENTIALS or secrets.names_in(value) & self.secrets.keys()
            if key not in _FRAMING and (credentials or not private):
                headers[key] = (name, secrets.fill(value, self.secrets))
        if options.cookie_mode == v1.COOKIE_MODE_NONE:
            headers.pop("cookie", None)
        user_agents = [
            secrets.fill(each, self.secrets)
            for each in options.user_agents
            if credentials or not secrets.names_in(each)
        ]
        return Audience(headers, user_agents or [USER_AGENT])
