"""fyke learn: write a job from the values of one record."""

import argparse
import contextlib
import sys
from collections.abc import Iterable
from pathlib import Path

from fyke import v1
from fyke.api.polite_fetcher import FetchRefused, PoliteFetcher
from fyke.cli import given_pages, options
from fyke.cli.interrupts import ending_at_interrupt
from fyke.cli.preview import parse_lines, show_records
from fyke.cli.progress import say
from fyke.content import textfile
from fyke.errors import BadInputError
from fyke.languages.spelling import name_of_file
from fyke.runtime.memory import tune_collector
from fyke.runtime.peers import Peers

SHOWN_RECORDS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pages",
        nargs="+",
        metavar="PAGE",
        help="a file, a URL or -; one shows the example, and the others check the rules",
    )
    parser.add_argument(
        "-e",
        "--example",
        action="append",
        required=True,
        type=options.name_and_value,
        metavar="FIELD=VALUE",
        help="a value of one record; a field given several times is a list",
    )
    parser.add_argument(
        "-o", "--output", metavar="RULES.yaml", help="the job file (default: standard output)"
    )
    shape = parser.add_mutually_exclusive_group().add_argument
    for flag, value, text in (
        ("list", v1.SHAPE_LIST, "many records"),
        ("single", v1.SHAPE_SINGLE, "one record"),
    ):
        shape(
            f"--{flag}",
            dest="shape",
            action="store_const",
            const=value,
            help=f"a page holds {text}",
        )
    parser.add_argument(
        "--given-only",
        action="store_true",
        help="do not fetch a like page that the given URL links to, to check the rules on",
    )
    given_pages.add_options(parser)
    options.add_allow_net(parser)
    options.add_server(parser)
    given_pages.allow_after_options(parser)


def _request(arguments: argparse.Namespace, output: Path | None) -> v1.LearnRequest:
    try:
        examples = [v1.Pair(name=name, value=value) for name, value in arguments.example]
    except UnicodeError:
        raise BadInputError("an --example is not valid UTF-8") from None
    name = name_of_file(str(output)) if output else ""
    return v1.LearnRequest(examples=examples, name=name, shape=arguments.shape)


async def _fetched(urls: Iterable[str], site: str, charset: str, peers: Peers) -> list[v1.Page]:
    """Those that can be had. The rules do without the others."""
    fetcher, options, pages = PoliteFetcher(peers), v1.RequestOptions(charset=charset), []
    for url in urls:
        with contextlib.suppress(FetchRefused):
            pages.append((await fetcher.fetch(url, options, site, obey=True)).page)
    return pages


async def run(arguments: argparse.Namespace) -> int:
    output = None if arguments.output in (None, "-") else Path(arguments.output)
    if output and output.suffix.lower() not in (".yaml", ".yml"):
        raise BadInputError(f"-o {output}: the job file's name must end in .yaml or .yml")
    request = _request(arguments, output)
    pages = given_pages.GivenPages(arguments.pages, arguments.url, arguments.charset)
    services = ["extractor", "fetcher"] if pages.needs_fetcher else ["extractor"]
    async with options.open_services(arguments, services) as peers:
        for name in pages.names:
            request.pages.append(await pages.page(name, peers))
        tune_collector()
        with ending_at_interrupt():
            learned = await peers.extractor.learn(request)
        if learned.similar_urls and given_pages.is_url(pages.names[0]) and not arguments.given_only:
            like = await _fetched(learned.similar_urls, pages.names[0], arguments.charset, peers)
            request.check_pages.extend(like)
        if request.check_pages:
            with ending_at_interrupt():
                learned = await peers.extractor.learn(request)
    if output:
        textfile.write_bytes(output, learned.yaml.encode())
    else:
        sys.stdout.buffer.write(learned.yaml.encode())
        sys.stdout.flush()
    records = parse_lines(learned.preview)
    print(f"\n{show_records(records, SHOWN_RECORDS)}\n", file=sys.stderr)
    for note in learned.notes:
        say(f"note: {note}")
    if output:
        following = f"fyke run {output}" if learned.job.starts else f"fyke extract {output} PAGE..."
        say(f"Wrote {output}. Next: {following}")
    return 0
