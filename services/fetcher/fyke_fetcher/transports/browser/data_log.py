"""What came of a page's own requests: the failures that matter, and the replies worth keeping."""

from fyke import v1
from fyke.web import weburl
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.browser.resources import endpoint_of, shown_url

# JSON replies that are kept only to tell the user where the records came from.
_JSON_BYTES = 4 << 20


class DataLog:
    """Collects the replies that `capture` asks for, and judges whether the page is whole."""

    def __init__(self, page: OutgoingRequest) -> None:
        self._page = page
        self._own = weburl.origin_of(page.url) + "/"
        self._is_wanted = page.profile.is_captured
        self._limit = page.body_policy.limit
        self._captured: dict[int, Reply] = {}
        self._json: list[Reply] = []
        self._captured_bytes = self._json_bytes = 0
        self._answered: set[str] = set()
        # By URL, so that the page's own second try can make up for one.
        self._needed_failures: dict[str, FetchError] = {}
        self.first_failure = ""
        self._unauthorized: dict[str, FetchError] = {}

    @property
    def needed_failure(self) -> FetchError | None:
        return next(iter(self._needed_failures.values()), None)

    @property
    def unauthorized(self) -> FetchError | None:
        """A 401 to a request of a kind that was never answered. It matters if nothing shows."""
        return next(iter(self._unauthorized.values()), None)

    def note_failure(self, url: str, problem: FetchError, *, needed: bool) -> None:
        """`needed` is for scripts and data. Other origins' often fail, and seldom matter."""
        detail = f"its request for {shown_url(url, self._page)} failed: {problem.detail}"
        self.first_failure = self.first_failure or detail
        if needed and (self._relies_on(url) or endpoint_of(url) in self._answered):
            self._needed_failures[url] = FetchError(problem.reason, detail)

    def _relies_on(self, url: str) -> bool:
        return url.startswith(self._own) or bool(self._is_wanted(url))

    def note_status(self, url: str, status: int, *, needed: bool) -> None:
        # Many pages are refused something, but a refusal of what was given before cuts a list off.
        refused = status in (401, 403) and endpoint_of(url) in self._answered
        if refused or status == 429 or status >= 500:
            reason = v1.REASON_LOGIN if status == 401 else v1.REASON_HTTP_STATUS
            self.note_failure(url, FetchError(reason, f"status {status}"), needed=needed)
        elif status == 401 and needed and self._relies_on(url):
            detail = f"its request for {shown_url(url, self._page)} failed: status 401"
            self._unauthorized[url] = FetchError(v1.REASON_LOGIN, detail)
        elif status < 300:
            self._needed_failures.pop(url, None)
            self._unauthorized.pop(url, None)

    def keep(self, number: int, url: str, reply: Reply) -> bool:
        """Take the reply to the page's nth data request. False if too much has been captured."""
        if not (reply.ok and reply.body):
            return True
        if self._is_wanted(url):
            self._captured[number] = reply
            self._captured_bytes += reply.size
        if reply.declared_type.endswith("json") and self._json_bytes < _JSON_BYTES:
            self._json.append(reply)
            self._json_bytes += reply.size
        self._answered.add(endpoint_of(url))
        return self._captured_bytes <= self._limit

    def hand_over(self, page: Reply) -> None:
        """Move what has been kept so far to one state of the page."""
        page.captured = [reply for _, reply in sorted(self._captured.items())]
        page.json_replies = self._json
        self._captured, self._json = {}, []
        self._captured_bytes = self._json_bytes = 0
