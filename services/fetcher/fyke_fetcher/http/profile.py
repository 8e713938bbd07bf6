"""Options and access, checked and compiled once for all the requests that share them."""

from fyke import v1
from fyke.runtime.settings import Settings
from fyke_fetcher.http.egress import source_address
from fyke_fetcher.http.headers import derived_secrets, header_set
from fyke_fetcher.http.problems import invalid
from fyke_fetcher.http.proxies import parse_proxy
from fyke_fetcher.http.reply import BodyPolicy
from fyke_fetcher.http.secrecy import Redactor

TIMEOUT_SECONDS = 60.0
BODY_BYTES = 64 << 20
# A body in memory must fit in a gRPC message, with room to spare.
MOST_BODY_BYTES = 256 << 20


def _checked_charset(label: str) -> str:
    from fyke.content.dom import is_charset

    if not is_charset(label):
        raise invalid(f"the charset {label[:100]!r} is not known; write as utf-8, gbk or shift_jis")
    return label.strip()


class RequestProfile:
    """Request options in the form that requests use.

    An option that needs checking or parsing has one line here. One that only sets a header has a
    row in `headers.HEADER_OPTIONS`. Raises FetchError for options that no request could use.
    """

    def __init__(self, options: v1.RequestOptions, access: v1.Access, settings: Settings) -> None:
        self.options = options
        self.secrets = dict(access.secrets)
        self.origins = frozenset(access.origins)
        self.written_hosts = frozenset(access.written_hosts if settings.trusted else ())
        self.proxies = [parse_proxy(each, self.secrets) for each in options.proxies]
        self.egress = [source_address(each) for each in options.egress]
        self.session = options.session
        self.charset = options.charset and _checked_charset(options.charset)
        self.managed = options.cookie_mode in (v1.COOKIE_MODE_UNSPECIFIED, v1.COOKIE_MODE_MANAGED)
        self.timeout = options.timeout.ToNanoseconds() / 1e9 or TIMEOUT_SECONDS
        if self.timeout < 0 or options.max_body_bytes < 0:
            raise invalid("timeout and max_body_bytes cannot be negative")
        limit = min(options.max_body_bytes or BODY_BYTES, MOST_BODY_BYTES)
        self.any_body = BodyPolicy(limit)
        self.page_body = BodyPolicy(limit, readable_only=True)
        self.private_headers = header_set(options, self.secrets, credentials=True)
        self.public_headers = header_set(options, self.secrets, credentials=False)
        self.has_credentials = vars(self.private_headers) != vars(self.public_headers)
        derived = derived_secrets(options, self.secrets)
        self.redactor = Redactor(self.secrets, derived) if self.secrets else None
