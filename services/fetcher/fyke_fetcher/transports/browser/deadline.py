"""The time that a rendered page has."""

import contextlib
import time
from collections.abc import Iterator


class Deadline:
    """A timeout that stands still while Fyke, and not the site, is the one being waited for."""

    def __init__(self, seconds: float) -> None:
        self._pauses = 0
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self._left, self._since = seconds, time.monotonic()

    @property
    def left(self) -> float:
        return self._left if self._pauses else self._left - (time.monotonic() - self._since)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.restart(self.left)
        self._pauses += 1
        try:
            yield
        finally:
            self.restart(self.left)
            self._pauses -= 1
