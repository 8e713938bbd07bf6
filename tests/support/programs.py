"""Finding and running the real programs and data that tests use."""

import contextlib
import functools
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FYKE = str(Path(sys.executable).with_name("fyke"))
_SEARCH_PATH = os.pathsep.join(
    [
        str(ROOT / ".tools/bin"),
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
    ]
)
# Below the ports that the system gives out by itself.
_PORT_BLOCKS = range(12_000, 32_000, 500)


def missing(what):
    """Skip the test, or fail it where every component should have been installed."""
    (pytest.fail if os.environ.get("FYKE_TEST_REQUIRE_ALL") else pytest.skip)(f"needs {what}")


def program(*names):
    """The first of these that is installed."""
    found = (shutil.which(name, path=_SEARCH_PATH) for name in names)
    return next(filter(None, found), None) or missing(names[-1])


def public_data(name):
    """A folder of public test data, which is not part of the project."""
    data = os.environ.get("FYKE_TEST_DATA", ROOT.parent / "shared/data")
    if data == "none":
        pytest.skip("FYKE_TEST_DATA is none")
    folder = Path(data, name)
    if not folder.exists():
        missing(f"the public test data {name}; set FYKE_TEST_DATA")
    return folder


@functools.cache
def _own_ports():
    """A block that no other process of any test run uses, for as long as this one lives."""
    claim = socket.socket(socket.AF_UNIX)
    for first in _PORT_BLOCKS:
        with contextlib.suppress(OSError):
            # An abstract socket's name has one owner, and goes when the process does.
            claim.bind(f"\0fyke-test-ports-{first}")
            claim.detach()
            return itertools.cycle(range(first, first + _PORT_BLOCKS.step))
    raise AssertionError("every block of test ports is taken")


def free_port(host="127.0.0.1"):
    """One that neither another test nor an outgoing connection will take before it is used."""
    for port in itertools.islice(_own_ports(), _PORT_BLOCKS.step):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((host, port))
            return port
    raise AssertionError(f"no port is free on {host}")


def wait_until(condition, seconds=30, what="the condition", *, every=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(every)
    return result


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@contextlib.contextmanager
def running(command, port=None, **options):
    """A process in a group of its own, listening on `port` if given, and killed at the end."""
    process = subprocess.Popen([str(word) for word in command], start_new_session=True, **options)
    try:
        if port:
            wait_until(lambda: listens(port) or process.poll() is not None, 60, str(command[0]))
            assert process.poll() is None, f"{command[0]} exited"
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
