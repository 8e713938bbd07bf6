"""Makes worker processes. Each waits for its orders on standard input."""

import importlib
import os
import signal
import subprocess
import sys
from typing import IO

from fyke.hosting import worker

# One coordinator cannot feed more.
MAX_WORKERS = 8
# The larger imports that a coordinator and its workers have in common. None starts a thread.
_SHARED_MODULES = ("uvloop", "fyke.runtime.rpc.server", "fyke.runtime.services", "fyke.content.dom")


class _Forked:
    """What is used of a Popen, for a copy of this process."""

    def __init__(self) -> None:
        (their_input, ours), (answers, their_output) = os.pipe(), os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                os.dup2(their_input, 0)
                os.dup2(their_output, 1)
                # A sibling's input must close when the parent ends, so only the parent may hold it.
                for descriptor in (their_input, ours, answers, their_output):
                    os.close(descriptor)
                for sibling in _spares:
                    sibling.stdin.close()
                    sibling.stdout.close()
                worker.main()
            except Exception:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(1)
        os.close(their_input)
        os.close(their_output)
        self.stdin: IO[bytes] = os.fdopen(ours, "wb")
        self.stdout: IO[bytes] = os.fdopen(answers, "rb")

    def kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


Process = subprocess.Popen[bytes] | _Forked

_spares: list[_Forked] = []


def worker_count() -> int:
    if os.environ.get("FYKE_WORKERS", "").isdecimal():
        return max(1, int(os.environ["FYKE_WORKERS"]))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_WORKERS)


def fork_spares() -> None:
    """Spare the first workers most of their imports.

    Only for a process with no thread, event loop or gRPC channel yet: a copy of those would hang.
    """
    # macOS's system libraries do not survive a fork.
    if sys.platform == "linux":
        # Under a launcher that ignores it, a worker that has ended could not be waited for.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for name in _SHARED_MODULES:
            importlib.import_module(name)
        for _ in range(worker_count()):
            _spares.append(_Forked())


def start() -> Process:
    if _spares:
        return _spares.pop()
    # -P: a user's own regex.py in the working folder must not shadow a library.
    command = [sys.executable, "-P", "-m", worker.__name__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
