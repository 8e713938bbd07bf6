"""Options and access, checked and compiled once for all the requests that share them."""

import copy
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from fyke import v1
from fyke.errors import BadInputError
from fyke.runtime.settings import Settings
from fyke.web import browser_actions, secrets, weburl
from fyke.web.request_options import RenderMode, render_mode
from fyke_fetcher.http.egress import source_address
from fyke_fetcher.http.headers import derived_secrets, header_set
from fyke_fetcher.http.problems import FetchError, invalid
from fyke_fetcher.http.proxies import parse_proxy
from fyke_fetcher.http.reply import BodyPolicy
from fyke_fetcher.http.secrecy import Redactor

if TYPE_CHECKING:
    from fyke.web.signing import RequestSigner

TIMEOUT_SECONDS = 60.0
BODY_BYTES = 64 << 20
# A body in memory must fit in a gRPC message, with room to spare.
MOST_BODY_BYTES = 256 << 20


def _checked_charset(label: str) -> str:
    from fyke.content.dom import is_charset

    if not is_charset(label):
        raise invalid(f"the charset {label[:100]!r} is not known; write as utf-8, gbk or shift_jis")
    return label.strip()


def _capture_test(options: v1.RequestOptions) -> Callable[[str], bool]:
    try:
        return weburl.compile_patterns(options.capture)
    except BadInputError as error:
        raise invalid(f"capture: {error}") from None


def _signer(options: v1.RequestOptions, values: dict[str, str]) -> "RequestSigner | None":
    """The options' signer. Its key is taken out of `values`, so that no request can carry it."""
    if not options.HasField("sign"):
        return None
    names = secrets.names_in(options.sign.key) & values.keys()
    try:
        from fyke.web.signing import RequestSigner

        return RequestSigner(options.sign, {name: values.pop(name) for name in names})
    except BadInputError as error:
        raise invalid(str(error)) from None


def _without_actions(options: v1.RequestOptions) -> bytes:
    """Requests that differ only in their actions may share a browser's window and its cache."""
    rest = copy.deepcopy(options)
    rest.ClearField("actions")
    return rest.SerializeToString(deterministic=True)


def _check_browser_options(options: v1.RequestOptions) -> None:
    unsaid = render_mode(options) is RenderMode.NEVER and not options.HasField("render")
    if options.wait_for and unsaid:
        raise FetchError(v1.REASON_RENDER, "wait_for needs render")
    for number, action in enumerate(options.actions, 1):
        if fault := browser_actions.fault_of(action):
            raise invalid(f"action {number}: {fault[1]}")


class RequestProfile:
    """Request options in the form that requests use.

    An option that needs checking or parsing has one line here. One that only sets a header has a
    row in `headers.HEADER_OPTIONS`. Raises FetchError for options that no request could use.
    """

    def __init__(
        self, options: v1.RequestOptions, access: v1.Access, settings: Settings, owner: Hashable
    ) -> None:
        """`owner` stands for the run or caller that the access belongs to."""
        self.options = options
        self.secrets = dict(access.secrets)
        self.signer = _signer(options, self.secrets)
        self.origins = frozenset(access.origins)
        self.written_hosts = frozenset(access.written_hosts if settings.trusted else ())
        self.proxies = [parse_proxy(each, self.secrets) for each in options.proxies]
        self.egress = [source_address(each) for each in options.egress]
        self.session = options.session
        self.charset = options.charset and _checked_charset(options.charset)
        self.render_mode = render_mode(options)
        self.is_captured = _capture_test(options)
        self.visitor = (owner, _without_actions(options))
        self.managed = options.cookie_mode in (v1.COOKIE_MODE_UNSPECIFIED, v1.COOKIE_MODE_MANAGED)
        self.timeout = options.timeout.ToNanoseconds() / 1e9 or TIMEOUT_SECONDS
        if self.timeout < 0 or options.max_body_bytes < 0:
            raise invalid("timeout and max_body_bytes cannot be negative")
        _check_browser_options(options)
        limit = min(options.max_body_bytes or BODY_BYTES, MOST_BODY_BYTES)
        self.any_body = BodyPolicy(limit)
        self.page_body = BodyPolicy(limit, readable_only=True)
        self.private_headers = header_set(options, self.secrets, credentials=True)
        self.public_headers = header_set(options, self.secrets, credentials=False)
        self.has_credentials = vars(self.private_headers) != vars(self.public_headers)
        derived = derived_secrets(options, self.secrets)
        self.redactor = Redactor(self.secrets, derived) if self.secrets else None
