"""Writing a file so that it appears under its name only when it is complete."""

import contextlib
import fcntl
import os
import stat
import sys
from pathlib import Path
from typing import Protocol

from fyke.errors import BadInputError
from fyke.sinks.destination import STANDARD_OUTPUT
from fyke.sinks.policy import OutputPolicy

_PART_PREFIX, _PART_SUFFIX = ".fyke-", ".part"


class StagedFile(Protocol):
    """A file being written, which appears under its name only when it is committed."""

    def write(self, data: bytes, /) -> object: ...

    def replaces_a_file(self) -> bool: ...

    def seal(self) -> None:
        """Make the bytes durable, so that little can go wrong in `commit`."""

    def commit(self) -> None:
        """Put the bytes under the final name."""

    def close(self) -> None:
        """Drop what was not committed."""


def check_place(address: str, policy: OutputPolicy) -> str:
    if address == STANDARD_OUTPUT:
        return address
    if address.startswith("s3://"):
        from fyke.sinks import s3

        return s3.check(address, policy)
    return str(check_file(address, policy))


def stage(address: str, policy: OutputPolicy) -> StagedFile:
    if address == STANDARD_OUTPUT:
        return _StandardOutput()
    if address.startswith("s3://"):
        from fyke.sinks import s3

        return s3.S3Upload(s3.check(address, policy))
    path = _replaceable(address, policy)
    prepare_folder(path.parent)
    return LocalFile(path)


def prepare_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_parts(folder)


def _replaceable(address: str, policy: OutputPolicy) -> Path:
    path = policy.local_path(address)
    with contextlib.suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise BadInputError(f"it is {'a folder' if stat.S_ISDIR(mode) else 'no ordinary file'}")
        if not os.access(path, os.W_OK):
            raise BadInputError("the file is read-only")
    return path


def check_file(address: str, policy: OutputPolicy) -> Path:
    """The real path, if a file can be made there. Missing folders are not made yet."""
    path = _replaceable(address, policy)
    folder = next(parent for parent in path.parents if parent.exists())
    try:
        LocalFile(folder / "probe").close()
    except FileNotFoundError:
        raise BadInputError("no file can be made in that folder") from None
    return path


class _StandardOutput:
    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def replaces_a_file(self) -> bool:
        return False

    def seal(self) -> None:
        pass

    commit = close = seal


class LocalFile:
    """A locked temporary file beside the final name. One with no lock was left by a kill."""

    def __init__(self, path: Path) -> None:
        self._path = path
        while True:
            self._part = path.with_name(_PART_PREFIX + os.urandom(8).hex() + _PART_SUFFIX)
            self._file = self._part.open("xb")
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(self._file, fcntl.LOCK_EX)
            # Another writer may have taken it for abandoned before it was locked.
            if self._part.exists():
                break
            self._file.close()
        with contextlib.suppress(OSError):
            self._part.chmod(stat.S_IMODE(path.stat().st_mode))

    def write(self, data: bytes) -> None:
        self._file.write(data)

    def replaces_a_file(self) -> bool:
        return self._path.exists()

    def seal(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    def commit(self) -> None:
        self._part.replace(self._path)
        # Not every file system can sync a folder.
        with contextlib.suppress(OSError):
            folder = os.open(self._path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._part.unlink()
        with contextlib.suppress(OSError):
            self._file.close()


def _remove_abandoned_parts(folder: Path) -> None:
    names: list[str] = []
    with contextlib.suppress(PermissionError):  # A drop box can be written to, but not listed.
        names = os.listdir(folder)  # noqa: PTH208
    parts = (name for name in names if name.startswith(_PART_PREFIX))
    for part in (folder / name for name in parts if name.endswith(_PART_SUFFIX)):
        with contextlib.suppress(OSError), part.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            part.unlink()
