"""`fyke add JOB URL...`."""

import argparse
from collections.abc import Iterator

from fyke import v1
from fyke.cli import state
from fyke.content import textfile
from fyke.templates.input_files import read_list
from fyke.web import weburl

_URLS_PER_CALL = 5000


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_job_options(parser, required=True)
    parser.add_argument(
        "urls", nargs="+", metavar="URL", help="- reads one a line from standard input"
    )


def _urls(written: list[str]) -> Iterator[str]:
    for text in written:
        if text == "-":
            lines = read_list("standard input", textfile.read_bytes(text))
            yield from (
                weburl.require_typed(line, f"standard input:{number}: ") for number, line in lines
            )
        else:
            yield weburl.require_typed(text)


async def run(arguments: argparse.Namespace) -> int:
    # All are checked first, so that a mistake adds none.
    urls, added = list(_urls(arguments.urls)), 0
    async with state.open_job(arguments, served=True) as (peers, name):
        for first in range(0, len(urls), _URLS_PER_CALL):
            batch = urls[first : first + _URLS_PER_CALL]
            request = v1.AddUrlsRequest(run=v1.RunRef(job=name), urls=batch)
            added += (await peers.coordinator.add_urls(request)).added
    print(f"{name}: {added:,} of the URLs are new")
    return 0
