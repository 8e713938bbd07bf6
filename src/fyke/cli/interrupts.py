"""Ctrl-C where the event loop cannot act on it."""

import contextlib
import signal
from collections.abc import Iterator


@contextlib.contextmanager
def ending_at_interrupt() -> Iterator[None]:
    """For a blocking read, or work on a thread, while there is nothing to tidy up."""
    # A handler in Python would not run until a read returned. A shell reports this as 130 too.
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
