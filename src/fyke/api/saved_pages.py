"""Pages that were saved in files."""

import os
import re
from pathlib import Path

from fyke import v1
from fyke.content import media
from fyke.errors import FykeError
from fyke.web import weburl

MAX_FILE_BYTES = 64 << 20
_MHTML = re.compile(
    rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}?Content-Type: *multipart/related", re.IGNORECASE
)


class PageError(FykeError):
    """One page could not be had. The others may be fine."""


def file_content(path: Path) -> bytes:
    """The file's bytes, or enough of them to show that it is too large."""
    with path.open("rb") as file:
        # A pipe has no size.
        size = os.fstat(file.fileno()).st_size or MAX_FILE_BYTES
        return file.read(min(size, MAX_FILE_BYTES) + 1)


def saved_page(name: str, body: bytes, url: str, charset: str) -> v1.Page:
    if len(body) > MAX_FILE_BYTES:
        raise PageError(f"{name} is larger than {MAX_FILE_BYTES >> 20} MiB")
    if media.by_signature(body) not in ("", media.PDF):
        raise PageError(f"{name} is compressed or binary, and not HTML, XML or JSON")
    if _MHTML.match(body, 0, 8192):
        return _page_in_mhtml(name, body, url, charset)
    return v1.Page(url=url, body=body, media_type=media.of_file_name(name), charset=charset)


def _page_in_mhtml(name: str, archive: bytes, url: str, charset: str) -> v1.Page:
    """The page that a browser saved as a single file. Its own URL replaces only a file's."""
    import email

    parts = email.message_from_bytes(archive).walk()
    part = next((each for each in parts if each.get_content_type() == "text/html"), None)
    if part is None or not isinstance(body := part.get_payload(decode=True), bytes):
        raise PageError(f"{name} is an MHTML file with no HTML page in it")
    if not url.startswith("http"):
        url = weburl.normalize(str(part.get("Content-Location", "")), routes=True) or url
    charset = charset or part.get_content_charset("")
    return v1.Page(url=url, body=body, media_type="text/html", charset=charset)
