"""Starts child processes, which talk to their parent over standard input and output."""

import os
import signal
import sys
from collections.abc import Callable
from typing import IO, BinaryIO, ClassVar

# macOS's system libraries do not survive a fork.
CAN_FORK = sys.platform == "linux"


def python_command(module: str, *arguments: str) -> list[str]:
    """The command line that runs a module in a new interpreter."""
    # -P: a user's own regex.py in the working folder must not shadow a library.
    return [sys.executable, "-P", "-m", module, *arguments]


def become_child() -> BinaryIO:
    """Set a child process up, and return its pipe to the parent.

    Whatever a plugin prints goes to standard error from now on, and so stays out of that pipe.
    """
    # Ctrl-C and a hang-up reach the whole process group; a child ends with its parent instead.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return to_parent


class ForkedProcess:
    """A copy of this process that runs `main`. It has the parts of `Popen` that Fyke uses.

    Fork only while there is no other thread and no gRPC channel: a copy of those would hang.
    """

    _parent_ends: ClassVar[list[IO[bytes]]] = []

    def __init__(self, main: Callable[[], None]) -> None:
        (child_input, to_child), (from_child, child_output) = os.pipe(), os.pipe()
        self.stdin: IO[bytes] = os.fdopen(to_child, "wb")
        self.stdout: IO[bytes] = os.fdopen(from_child, "rb")
        self._parent_ends.extend((self.stdin, self.stdout))
        try:
            self._pid = os.fork()
            if not self._pid:
                self._run(main, child_input, child_output)
        finally:
            os.close(child_input)
            os.close(child_output)

    def _run(self, main: Callable[[], None], stdin: int, stdout: int) -> None:
        try:
            for descriptor, standard in ((stdin, 0), (stdout, 1)):
                os.dup2(descriptor, standard)
                os.close(descriptor)
            # Each child's pipes must close when the parent ends, so only the parent may hold them.
            for end in self._parent_ends:
                end.close()
            main()
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(1)

    def kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
