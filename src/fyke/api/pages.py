"""One request and its reply, as a Python program writes and reads them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack
from urllib.parse import urlencode

import orjson

from fyke import v1
from fyke.errors import BadInputError
from fyke.web import browser_actions
from fyke.web.fetch_requests import user_request


class FetchOptions(TypedDict, total=False):
    """The keywords of `fyke.fetch`."""

    method: str
    headers: Mapping[str, str]
    # At most one of the three.
    form: Mapping[str, str] | Sequence[tuple[str, str]]
    json: Any
    body: bytes
    # A list is a pool.
    user_agent: str | Sequence[str]
    proxy: str | Sequence[str]
    egress: str | Sequence[str]
    # A user name and a password.
    auth: tuple[str, str]
    session: str
    # A Cookie header's value, or False for none.
    cookies: str | bool
    # Seconds.
    timeout: float
    max_redirects: int
    max_body_bytes: int
    charset: str
    etag: str
    last_modified: str
    render: bool | Literal["auto"]
    # As in a job file: [{"click": "#accept"}, {"scroll": "end"}].
    actions: Sequence[Mapping[str, Any]]
    capture: str | Sequence[str]
    wait_for: str


def _listed(value: str | Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value


def fetch_request(url: str, **options: Unpack[FetchOptions]) -> v1.FetchRequest:
    if unknown := options.keys() - FetchOptions.__optional_keys__:
        raise TypeError(f"fetch has no option {min(unknown)}")
    if len(options.keys() & {"form", "json", "body"}) > 1:
        raise BadInputError("give at most one of form, json and body")
    request = v1.Request(url=url, method=options.get("method", ""), body=options.get("body", b""))
    if "form" in options:
        request.body = urlencode(options["form"]).encode()
        request.content_type = "application/x-www-form-urlencoded"
    if "json" in options:
        request.body, request.content_type = orjson.dumps(options["json"]), "application/json"
    chosen, cookies = request.options, options.get("cookies", True)
    chosen.headers.update(options.get("headers", {}))
    chosen.user_agents.extend(_listed(options.get("user_agent", ())))
    chosen.proxies.extend(_listed(options.get("proxy", ())))
    chosen.egress.extend(_listed(options.get("egress", ())))
    chosen.username, chosen.password = options.get("auth", ("", ""))
    chosen.session, chosen.charset = options.get("session", ""), options.get("charset", "")
    chosen.wait_for = options.get("wait_for", "")
    chosen.actions.extend(map(browser_actions.from_mapping, options.get("actions", ())))
    chosen.capture.extend(_listed(options.get("capture", ())))
    if options.get("render") == "auto":
        chosen.render_auto = True
    elif options.get("render") or chosen.wait_for:
        chosen.render = True
    chosen.max_body_bytes = options.get("max_body_bytes", 0)
    if isinstance(cookies, str):
        chosen.cookie_mode, chosen.custom_cookies = v1.COOKIE_MODE_CUSTOM, cookies
    elif not cookies:
        chosen.cookie_mode = v1.COOKIE_MODE_NONE
    if "timeout" in options:
        chosen.timeout.FromNanoseconds(int(options["timeout"] * 1e9))
    # Bytes are data, as a file's content is for the command. So is a URL whose braces are
    # escaped, as those of a scraped link are.
    written = url.replace("%7B", "") + ("" if "body" in options else request.body.decode())
    built = user_request(request, written=written)
    built.etag, built.last_modified = options.get("etag", ""), options.get("last_modified", "")
    if (max_redirects := options.get("max_redirects")) is not None:
        built.max_redirects = max_redirects
    return built


@dataclass(frozen=True)
class Response:
    """A page, whatever its status, or the problem that prevented one."""

    message: v1.FetchResponse

    @property
    def page(self) -> v1.Page:
        """What `extract` takes."""
        return self.message.page

    @property
    def url(self) -> str:
        """After redirects."""
        return self.page.url

    @property
    def status(self) -> int:
        """0 if there was no reply."""
        return self.page.status

    @property
    def problem(self) -> v1.Problem | None:
        return self.message.problem if self.message.problem.reason else None

    @property
    def ok(self) -> bool:
        return not self.problem and 200 <= self.status < 300

    @property
    def headers(self) -> dict[str, str]:
        """By lower-case name. A repeated header's values are joined by commas."""
        headers: dict[str, str] = {}
        for header in self.page.headers:
            name, value = header.name.lower(), header.value.decode("latin-1")
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        return headers

    @property
    def redirects(self) -> list[tuple[int, str]]:
        """The status and URL of each hop before the page."""
        return [(hop.status, hop.url) for hop in self.message.redirects]

    @property
    def body(self) -> bytes:
        return self.page.body

    @property
    def text(self) -> str:
        """Decoded as a browser would."""
        from fyke.content.charsets import decode_text

        return decode_text(self.page)

    def json(self) -> Any:
        return orjson.loads(self.text)

    def __repr__(self) -> str:
        return f"<Response {self.problem.detail if self.problem else self.status} {self.url}>"
