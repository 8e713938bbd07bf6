"""The errors that fail one request."""

from fyke import v1


class FetchError(Exception):
    """Fails one request, not its stream. It becomes the `Problem` in that request's result."""

    # A PNG of the page, if a browser action failed.
    screenshot = b""

    def __init__(self, reason: "v1.Reason.ValueType", detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        # libcurl's messages may quote a site's bytes.
        self.detail = detail.encode(errors="replace").decode()


def invalid(detail: str) -> FetchError:
    return FetchError(v1.REASON_INVALID_REQUEST, detail)


def too_large(limit: int) -> FetchError:
    return FetchError(
        v1.REASON_TOO_LARGE, f"the body is over the limit of {limit:,} bytes (max_body)"
    )
