"""Pages that are named on the command line: files, URLs, and - for standard input."""

import argparse
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fyke import v1
from fyke.api.saved_pages import MAX_FILE_BYTES, PageError, file_content, saved_page
from fyke.cli.interrupts import ending_at_interrupt
from fyke.errors import BadInputError
from fyke.runtime.peers import Peers
from fyke.web import weburl
from fyke.web.fetch_requests import login_in_place_of, user_request


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--url", default="", metavar="BASE", help="the URL of a file, for `match` and for links"
    )
    parser.add_argument(
        "--charset", default="", metavar="C", help="outranks the header and the meta tag"
    )


def allow_after_options(parser: argparse.ArgumentParser) -> None:
    """Let pages be named after options too, which argparse would refuse."""
    parse = parser.parse_known_args

    def parse_all(*given: Any) -> tuple[argparse.Namespace, list[str]]:
        arguments, rest = parse(*given)
        later = [word for word in rest if word == "-" or not word.startswith("-")]
        arguments.pages = [*arguments.pages, *later]
        return arguments, [word for word in rest if word.startswith("-") and word != "-"]

    parser.parse_known_args = parse_all  # type: ignore[method-assign, assignment]


def is_url(name: str) -> bool:
    return name[:8].lower().startswith(("http://", "https://"))


class GivenPages:
    """Reads or fetches the pages named on the command line. It checks all names first."""

    def __init__(
        self,
        names: Iterable[str],
        url: str = "",
        charset: str = "",
        options: v1.RequestOptions | None = None,
    ) -> None:
        self.names = list(names)
        self._url = url and _normalized(url, "--url ")
        self._charset = _checked_charset(charset) or (options.charset if options else "")
        self._options = options or v1.RequestOptions()
        self.needs_fetcher = False
        # Of those that are files. Unlike a URL or a pipe, one needs no waiting for.
        self.file_sizes: list[int] = []
        if self.names.count("-") > 1:
            raise BadInputError("standard input (-) can be read only once")
        for name in self.names:
            if is_url(name):
                self.needs_fetcher = bool(_normalized(name))
            elif name != "-" and stat.S_ISREG((found := _status_of(name)).st_mode):
                self.file_sizes.append(found.st_size)
        if "-" in self.names:
            with ending_at_interrupt():
                self._piped = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)

    async def page(self, name: str, peers: Peers) -> v1.Page:
        """Read or fetch one page, or raise PageError."""
        return await self._fetched(_normalized(name), peers) if is_url(name) else self._read(name)

    def _read(self, name: str) -> v1.Page:
        path = Path(name)
        try:
            body = self._piped if name == "-" else file_content(path)
        except OSError as error:
            raise PageError(f"{name}: {error.strerror}") from None
        url = self._url or ("" if name == "-" else path.absolute().as_uri())
        return saved_page(name, body, url, self._charset)

    async def _fetched(self, url: str, peers: Peers) -> v1.Page:
        request = v1.Request(url=url, options=self._options)
        # Each page is asked for alone, so there is no session to keep.
        request.options.charset, request.options.session = self._charset, ""
        response = await peers.fetcher.fetch(user_request(request))
        if response.problem.reason:
            raise PageError(f"{url}: {response.problem.detail}")
        if not 200 <= response.page.status < 300:
            raise PageError(f"{url} answered with status {response.page.status}")
        if detail := login_in_place_of(url, response.page):
            raise PageError(f"{url}: {detail}")
        return response.page


def _status_of(name: str) -> os.stat_result:
    try:
        found = os.stat(name)  # noqa: PTH116
    except OSError as error:
        why = "does not exist" if isinstance(error, FileNotFoundError) else "cannot be reached"
        raise BadInputError(f"{name} {why}; a URL starts with http:// or https://") from None
    if stat.S_ISDIR(found.st_mode):
        raise BadInputError(f"{name} is a folder; name its files")
    return found


def _normalized(url: str, option: str = "") -> str:
    if normal := weburl.normalize(url, routes=True):
        return normal
    raise BadInputError(f"{option}{url[:200]!r} is not an http or https URL")


def _checked_charset(charset: str) -> str:
    from fyke.content.dom import is_charset

    if charset and not is_charset(charset):
        raise BadInputError(f"--charset {charset!r} is not known; write as utf-8, gbk or shift_jis")
    return charset
