"""`fyke add JOB URL...`."""

import argparse
import io
import itertools
import sys

from fyke import v1
from fyke.cli import state

_URLS_PER_CALL = 5000


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_job_options(parser, required=True)
    parser.add_argument(
        "urls", nargs="+", metavar="URL", help="- reads one a line from standard input"
    )


async def run(arguments: argparse.Namespace) -> int:
    lines = arguments.urls
    if lines == ["-"]:
        lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace")
    urls, added = filter(None, map(str.strip, lines)), 0
    async with state.open_job(arguments, served=True) as (peers, name):
        while batch := list(itertools.islice(urls, _URLS_PER_CALL)):
            request = v1.AddUrlsRequest(run=v1.RunRef(job=name), urls=batch)
            added += (await peers.coordinator.add_urls(request)).added
    print(f"{name}: {added:,} of the URLs are new")
    return 0
