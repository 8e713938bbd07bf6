"""What the workloads share: timing, test sites, and the peers' environment."""

import contextlib
import ctypes
import functools
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import free_port, running

BENCH = Path(__file__).resolve().parent
WORK = BENCH / ".work"
PEER_PACKAGES = BENCH / "peers/requirements.txt"
_SET_CHILD_SUBREAPER = 36


@dataclass
class Timing:
    seconds: float
    # Of the process and all that it started, whether or not it waited for them.
    cpu_seconds: float = 0
    peak_mb: float = 0


@dataclass
class Comparison:
    """One row of the report. `ours` and `theirs` are in `unit`, where more is better."""

    workload: str
    unit: str
    ours: float
    # A peer's name, or "floor" for a stated figure.
    against: str
    theirs: float
    # The least ours / theirs that meets the goal.
    target: float
    note: str = ""


def timed(command, **options):
    """Run a whole command, which must succeed."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "cwd": WORK, **options}
    # The command's orphans become this process's children, so that their CPU time can be read.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with (WORK / "stderr.log").open("w+") as errors:
        began = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stderr=errors, process_group=0, **options)
        try:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        finally:
            orphans = _end_group(process.pid)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} exited with {process.returncode}:\n{errors.read()}")
    cpu_seconds = sum(each.ru_utime + each.ru_stime for each in (usage, *orphans))
    return Timing(seconds, cpu_seconds, usage.ru_maxrss / 1024)


def _end_group(group):
    """Kill what is left of a process group, and give each process's use of resources."""
    usages = []
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        os.killpg(group, signal.SIGKILL)
        while True:
            usages.append(os.wait4(-group, 0)[2])
    return usages


def median_of(runs, measure):
    return sorted((measure() for _ in range(runs)), key=lambda each: each.seconds)[runs // 2]


def medians_in_turn(runs, *measures):
    """Each one's median. They take turns, so that a slow spell of the machine falls on all."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [median_of(runs, iter(timings).__next__) for timings in zip(*rounds, strict=True)]


def shop(products, seed=1):
    """The folder of a shop, with www/ and truth.jsonl."""
    folder = WORK / f"shop-{products}-{seed}"
    if not (folder / "truth.jsonl").exists():
        options = ["--products", str(products), "--seed", str(seed)]
        subprocess.run([sys.executable, BENCH / "make_shop.py", folder, *options], check=True)
    return folder


@contextlib.contextmanager
def nginx(folder, log=None, extra="", *, tls=False):
    """Serve a folder on loopback, with `extra` directives; gives its URL."""
    port = free_port()
    command = [BENCH / "serve_static.sh", folder, port, *([log] if log else [])]
    settings = {"NGINX_EXTRA": extra, "NGINX_CERTIFICATE": str(certificate()) if tls else ""}
    with running(command, port, env=os.environ | settings):
        yield f"{'https' if tls else 'http'}://127.0.0.1:{port}"


@functools.cache
def certificate():
    """A file with a self-signed certificate for 127.0.0.1, and its key."""
    file = WORK / "site.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", "-", "-keyout", "-"]
    made = subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    file.write_bytes(made.stdout)
    return file


@functools.cache
def peers_python():
    """The Python of an environment that holds the peers and not Fyke."""
    folder = WORK / "peers"
    python, installed = folder / "bin/python", folder / "installed"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    if not installed.exists() or installed.read_text() != PEER_PACKAGES.read_text():
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", PEER_PACKAGES], check=True)
        installed.write_text(PEER_PACKAGES.read_text())
    return python
