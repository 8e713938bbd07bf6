"""`fyke crawl URL`: a job with no rules of the user's."""

from __future__ import annotations

import argparse
import math
import re
from typing import TYPE_CHECKING

from fyke.cli import options, running

if TYPE_CHECKING:
    from fyke.languages import LoadedJob

LINKS = "css a[href], area[href]:[href]"
FRAMES = "css frame[src], iframe[src]:[src]"


def _depth(text: str) -> int:
    return 0 if text == "0" else running.positive(text)


def _rate(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number from 0 up, not {text!r}")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--depth", type=_depth, metavar="N", help="links to follow from the URL")
    parser.add_argument("--pages", type=running.positive, metavar="N", help="pages at most")
    parser.add_argument(
        "--per-host", type=running.positive, metavar="N", help="connections (default: 4)"
    )
    parser.add_argument(
        "--rate", type=_rate, metavar="R", help="requests a second; 0 is no cap (default: 5)"
    )
    parser.add_argument(
        "--links", action="store_true", help="write every link found, off-site ones too"
    )
    options.add_output(parser)
    options.add_state(parser)
    running.add_resume_options(parser)
    options.add_allow_net(parser)
    options.add_server(parser)


def _job(arguments: argparse.Namespace) -> LoadedJob:
    from fyke import v1
    from fyke.api.submitting import start_at
    from fyke.languages import LoadedJob
    from fyke.web import weburl

    start = start_at(arguments.url)
    site = weburl.origin_of(start.request.url).partition("//")[2]
    title = v1.Field(name="title", first_of=[v1.Chain(steps=["css title:text"])])
    follow = [v1.Follow(steps=v1.Chain(steps=[steps])) for steps in (LINKS, FRAMES)]
    job = v1.Job(
        name="crawl-" + re.sub(r"[^\w.-]+", "-", site)[:80].strip("-"),
        starts=[start],
        rules=[v1.Rule(follow=follow, fields=[] if arguments.links else [title])],
        limits=v1.Limits(
            per_host=arguments.per_host,
            rate=arguments.rate,
            depth=arguments.depth,
            pages=arguments.pages,
        ),
        listing=v1.LISTING_LINKS if arguments.links else v1.LISTING_PAGES,
    )
    return LoadedJob(job, [], [])


async def run(arguments: argparse.Namespace) -> int:
    asked = running.run_options(arguments)
    return await running.run_to_end(lambda: _job(arguments), asked, arguments.output)
