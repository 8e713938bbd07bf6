"""Makes worker processes. Each waits for its configuration on standard input."""

import importlib
import os
import signal
import subprocess

from fyke.hosting import worker
from fyke.runtime.cores import usable_cores
from fyke.runtime.processes import CAN_FORK, ForkedProcess, python_command

# One coordinator cannot feed more.
MAX_WORKERS = 8
# The larger imports that a coordinator and its workers have in common. None starts a thread.
_SHARED_MODULES = (
    "hashlib",
    "http",
    "uvloop",
    "fyke.model.field_types",
    "fyke.model.page_steps",
    "fyke.model.records",
    "fyke.runtime.metrics",
    "fyke.runtime.rpc.batches",
    "fyke.runtime.rpc.server",
    "fyke.runtime.services",
    "fyke.steps.css",
    "fyke.v1.interfaces",
    "fyke.web.browser_actions",
    "fyke.web.forms",
    "fyke.web.jar.cache",
    "fyke.web.request_options",
    "fyke.web.robots",
    "fyke.web.secrets",
)


WorkerProcess = subprocess.Popen[bytes] | ForkedProcess

_spares: list[ForkedProcess] = []


def worker_count() -> int:
    if os.environ.get("FYKE_WORKERS", "").isdecimal():
        return max(1, int(os.environ["FYKE_WORKERS"]))
    return min(usable_cores(), MAX_WORKERS)


def fork_spares() -> None:
    """Fork the first workers now, which saves them most of their imports.

    Only for a process with no thread, event loop or gRPC channel yet: a copy of those would hang.
    """
    if CAN_FORK:
        # Under a launcher that ignores it, a worker that has ended could not be waited for.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for name in _SHARED_MODULES:
            importlib.import_module(name)
        for _ in range(worker_count()):
            _spares.append(ForkedProcess(worker.main))


def start() -> WorkerProcess:
    if _spares:
        return _spares.pop()
    command = python_command(worker.__name__)
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
