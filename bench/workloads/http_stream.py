"""curl saves a million records from the HTTP stream, against aiohttp alone streaming a file."""

import contextlib
import functools
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bench.harness import BENCH, WORK, Comparison, median_of, timed
from bench.workloads.export import LARGE, SMALL, crawled, digest
from fyke.runtime.settings import SERVER_FOLDER
from tests.support.programs import free_port, program, running
from tests.support.served import served

TRIES = 5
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


def measure():
    peaks = {}
    for records in (SMALL, LARGE):
        with serving(records) as server:
            url = f"{server.console_url}/v1/jobs/catalogue/records"
            ours = median_of(TRIES, functools.partial(download, url))
            peaks[records] = peak_mb(server.process)
        assert digest(SAVED) == (crawled(records) / "digest").read_text(), "wrong records"
    source, port = SAVED.rename(WORK / "stream-source.jsonl"), free_port()
    with running([sys.executable, BENCH / "peers/aiohttp_lines.py", source, port], port):
        theirs = median_of(TRIES, functools.partial(download, f"http://127.0.0.1:{port}/"))
    source.unlink()
    SAVED.unlink()
    yield Comparison(
        f"HTTP stream of {LARGE:,} records",
        "records/s",
        LARGE / ours.seconds,
        "aiohttp",
        LARGE / theirs.seconds,
        0.5,
        f"the server's peak is {peaks[LARGE]:.0f} MB, and {peaks[SMALL]:.0f} MB for {SMALL:,}",
    )
