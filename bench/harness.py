"""What the workloads share: timing, test sites, and the peers' environment."""

import contextlib
import functools
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import free_port, running

BENCH = Path(__file__).resolve().parent
WORK = BENCH / ".work"
PEER_PACKAGES = (
    "scrapy uvloop crawlee[parsel,playwright] scrapling[fetchers] aiohttp turbohtml can-ada warcio"
    " extruct price-parser"
)


@dataclass
class Timing:
    seconds: float
    # The process and the children that it waited for.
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
    options = {"stdout": subprocess.DEVNULL, "cwd": WORK, **options}
    with (WORK / "stderr.log").open("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} exited with {process.returncode}:\n{errors.read()}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median_of(runs, measure):
    return sorted((measure() for _ in range(runs)), key=lambda each: each.seconds)[runs // 2]


def shop(products, seed=1):
    """The folder of a shop, with www/ and truth.jsonl."""
    folder = WORK / f"shop-{products}-{seed}"
    if not (folder / "truth.jsonl").exists():
        options = ["--products", str(products), "--seed", str(seed)]
        subprocess.run([sys.executable, BENCH / "make_shop.py", folder, *options], check=True)
    return folder


@contextlib.contextmanager
def nginx(folder, log=None, extra=""):
    """Serve a folder on loopback, with `extra` directives; gives its URL."""
    port = free_port()
    command = [BENCH / "serve_static.sh", folder, port, *([log] if log else [])]
    with running(command, port, env={**os.environ, "NGINX_EXTRA": extra}):
        yield f"http://127.0.0.1:{port}"


@functools.cache
def peers_python():
    """The Python of an environment that holds the peers and not Fyke."""
    folder = WORK / "peers"
    python = folder / "bin/python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEER_PACKAGES.split()], check=True)
        (folder / "installed").touch()
    return python
