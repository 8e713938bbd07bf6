"""Temporary folders that do not pile up when their processes are killed."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "fyke-scratch-"
# Chromium adds 46 bytes to TMPDIR for the name of a socket, which may have 107.
_MAX_TMPDIR_BYTES = 60


@contextlib.contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    """A private folder, locked while it is in use. Those that nobody has locked are removed."""
    parent = parent or tempfile.gettempdir()
    for other in Path(parent).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), _opened(other) as descriptor:
            if os.fstat(descriptor).st_uid == os.geteuid():
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(other)
    # It gets its name only once it is locked, or another process could take it for abandoned.
    new = Path(tempfile.mkdtemp(prefix=f".{_PREFIX}", dir=parent))
    with _opened(new) as descriptor:
        # Where folders cannot be locked, as on NFS, none is removed above either.
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        folder = new.rename(new.with_name(new.name.removeprefix(".")))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def keep_temporary_files_in(folder: Path) -> None:
    """Make it the TMPDIR of the programs started from now on. A killed Chromium leaves files."""
    if len(os.fsencode(folder)) <= _MAX_TMPDIR_BYTES:
        os.environ["TMPDIR"] = str(folder)


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
