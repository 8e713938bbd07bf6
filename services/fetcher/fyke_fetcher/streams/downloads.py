"""Linked files, streamed to a folder under safe and stable names."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
from dataclasses import replace
from email.message import Message
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

from fyke import v1
from fyke.content import media
from fyke.errors import ForbiddenError
from fyke.runtime.settings import Settings
from fyke.sinks.policy import OutputPolicy
from fyke_fetcher.http.problems import FetchError
from fyke_fetcher.http.reply import BodyPolicy, Reply
from fyke_fetcher.http.request import OutgoingRequest
from fyke_fetcher.transports.base import Transport

FILE_BYTES = 1 << 30
TIMEOUT_SECONDS = 600.0
_STEM_BYTES = 100
_VAGUE_TYPES = (media.UNKNOWN, "application/zip", "text/plain")
# These name the program that sent a file.
_SCRIPTS = re.compile(r"\.(?:php\d?|as[hp]x|asp|jsp|cfm|cgi|do|action)")


def _fingerprint(request: OutgoingRequest) -> str:
    return hashlib.sha256(request.url.encode() + b" " + request.body).hexdigest()[:16]


def _offered_name(reply: Reply) -> str:
    message = Message()
    message["Content-Disposition"] = reply.text(b"content-disposition")
    return message.get_filename("")


def _extension(media_type: str, *names: str) -> str:
    """The media type's extension, or a name's if the type is vague (a spreadsheet is a zip)."""
    extension = media.extension(media_type)
    if media_type in _VAGUE_TYPES or not extension:
        for suffix in (PurePosixPath(name).suffix.lower() for name in names):
            if re.fullmatch(r"\.[a-z0-9]{1,8}", suffix) and not _SCRIPTS.fullmatch(suffix):
                return suffix
    return extension or ".bin"


def _file_name(request: OutgoingRequest, reply: Reply, first_bytes: bytes) -> str:
    """The URL's last segment made harmless, a hash of the request, and an extension."""
    last = unquote(urlsplit(request.url).path.rpartition("/")[2]).replace("/", "-")
    stem = re.sub(r"[^\w-]+", "-", PurePosixPath(last).stem).strip("-")
    stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore") or "file"
    media_type = media.identify(reply.declared_type, first_bytes)
    return f"{stem}-{_fingerprint(request)}{_extension(media_type, _offered_name(reply), last)}"


def _check_content(request: OutgoingRequest, reply: Reply, first_bytes: bytes) -> None:
    """Refuse a web page, or nothing, in place of a file. It would replace an earlier run's copy."""
    declared = reply.declared_type
    named = (request.url, _offered_name(reply), media.extension(declared) if declared else "")
    if not any(map(media.names_a_file, named)):
        return
    if media.is_markup(first_bytes) and (
        media.is_web_page(first_bytes) or declared in ("text/html", media.PDF)
    ):
        raise FetchError(v1.REASON_SUSPECT, "it is a web page, and not the file that it names")
    if not first_bytes and not any(each.lower().endswith(".csv") for each in named):
        raise FetchError(v1.REASON_SUSPECT, "the file is empty")


class _PartFile:
    """A download in progress. Its name is fixed, so a retry replaces what a crash left."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: BinaryIO | None = None
        self.first_bytes = b""

    def _storage_error(self, error: OSError) -> FetchError:
        detail = f"cannot write in {self._path.parent}: {error.strerror}"
        return FetchError(v1.REASON_STORAGE, detail)

    async def open(self, seconds: float) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            async with asyncio.timeout(seconds):
                while not self._claim():
                    await asyncio.sleep(0.1)
        except TimeoutError:
            raise FetchError(v1.REASON_STORAGE, f"another process holds {self._path}") from None
        except OSError as error:
            raise self._storage_error(error) from None

    def _claim(self) -> bool:
        """False while another task, here or in another process, is saving the same file."""
        file = os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb")
        try:
            with contextlib.suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.path.samestat(os.fstat(file.fileno()), self._path.stat()):
                    file.truncate()
                    self._file = file
        finally:
            if self._file is None:
                file.close()
        return self._file is not None

    def write(self, piece: bytes) -> None:
        assert self._file
        self.first_bytes += piece[: 512 - len(self.first_bytes)]
        try:
            self._file.write(piece)
        except OSError as error:
            raise self._storage_error(error) from None

    async def keep_as(self, name: str) -> None:
        assert self._file
        try:
            self._file.flush()
            await asyncio.to_thread(os.fsync, self._file.fileno())
            self._path.replace(self._path.with_name(name))
        except OSError as error:
            raise self._storage_error(error) from None
        self._file.close()

    def discard(self) -> None:
        if self._file and not self._file.closed:
            with contextlib.suppress(OSError), self._file:
                self._path.unlink()


async def download(
    transport: Transport, request: OutgoingRequest, task: v1.Task, settings: Settings
) -> tuple[Reply, str]:
    """Save a reply's body in the task's folder. Gives the reply, and the path of any file."""
    to = task.download_to
    try:
        folder = OutputPolicy.of(settings).local_path(to)
    except (ForbiddenError, ValueError) as error:
        raise FetchError(v1.REASON_STORAGE, f"cannot save in {to}: {error}") from None
    options = request.profile.options
    part = _PartFile(folder / f".{_fingerprint(request)}.part")
    body_policy = BodyPolicy(options.max_body_bytes or FILE_BYTES, write=part.write)
    timeout = request.timeout if options.HasField("timeout") else TIMEOUT_SECONDS
    try:
        await part.open(timeout)
        reply = await transport.send(replace(request, body_policy=body_policy, timeout=timeout))
        if reply.problem or not reply.ok:
            return reply, ""
        _check_content(request, reply, part.first_bytes)
        name = _file_name(request, reply, part.first_bytes)
        if task.expects_file and name.endswith(".html"):
            raise FetchError(v1.REASON_SUSPECT, "a link to a file redirects to this web page")
        await part.keep_as(name)
        return reply, str(Path(to, name))
    finally:
        part.discard()
