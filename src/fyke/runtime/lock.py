"""One writing process for each state folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fyke.errors import ConflictError, FykeError


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Create the folder and lock it. The system releases the lock however the process ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (folder / "lock").open("a")
    except OSError as error:
        raise FykeError(f"cannot keep state in {folder}: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(f"another fyke process is using {folder}") from None
        yield
