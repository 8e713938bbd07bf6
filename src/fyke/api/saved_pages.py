"""Pages that were saved in files."""

import os
from pathlib import Path

from fyke import v1
from fyke.content import media
from fyke.errors import FykeError

MAX_FILE_BYTES = 64 << 20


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
    return v1.Page(url=url, body=body, media_type=media.of_file_name(name), charset=charset)
