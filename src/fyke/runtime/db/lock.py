"""One writing process for each state folder."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fyke.errors import ConflictError, FykeError

_PATIENCE_SECONDS = 0.2


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Create the folder and lock it. The system releases the lock however the process ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (folder / "lock").open("a")
    except OSError as error:
        raise FykeError(f"cannot keep state in {folder}: {error.strerror}") from None
    with file:
        # `is_held` takes the lock for an instant.
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while not _take(file, fcntl.LOCK_EX):
            if time.monotonic() > give_up_at:
                raise ConflictError(f"another fyke process is using {folder}")
            time.sleep(0.01)
        yield


def is_held(folder: Path) -> bool:
    try:
        with (folder / "lock").open() as file:
            return not _take(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _take(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
