"""curl saves a million records from the HTTP stream, against aiohttp alone streaming a file."""

import contextlib
import functools
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bench.harness import BENCH, WORK, Comparison, medians_in_turn, timed
from bench.workloads.export import LARGE, SMALL, crawled, digest
from fyke.runtime.settings import SERVER_FOLDER
from tests.support.programs import free_port, program, running
from tests.support.served import served

TRIES = 15
SAVED = WORK / "stream.jsonl"


def download(url):
    SAVED.unlink(missing_ok=True)
    return timed([program("curl"), "-sf", "--noproxy", "*", "-o", SAVED, url])


def peak_mb(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


@contextlib.contextmanager
def serving(records):
    """A server with a copy of a finished run's state."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        shutil.copytree(crawled(records) / ".fyke/catalogue", Path(folder, ".fyke", SERVER_FOLDER))
        with served("coordinator", "console", folder=folder) as server:
            yield server


def compare(records):
    """The median download from Fyke and from aiohttp, and the peak of Fyke's server."""
    source, port = WORK / "stream-source.jsonl", free_port()
    with serving(records) as server:
        urls = f"{server.console_url}/v1/jobs/catalogue/records", f"http://127.0.0.1:{port}/"
        download(urls[0])
        assert digest(SAVED) == (crawled(records) / "digest").read_text(), "wrong records"
        SAVED.rename(source)
        # Or the system would write the copied state to disk during the downloads.
        os.sync()
        with running([sys.executable, BENCH / "peers/aiohttp_lines.py", source, port], port):
            timings = medians_in_turn(TRIES, *(functools.partial(download, url) for url in urls))
        peak = peak_mb(server.process)
    source.unlink()
    SAVED.unlink()
    return *timings, peak


def measure():
    (*_, small_peak), (ours, theirs, peak) = compare(SMALL), compare(LARGE)
    yield Comparison(
        f"HTTP stream of {LARGE:,} records",
        "records/s",
        LARGE / ours.seconds,
        "aiohttp",
        LARGE / theirs.seconds,
        0.5,
        f"the server's peak is {peak:.0f} MB, and {small_peak:.0f} MB for {SMALL:,}",
    )
