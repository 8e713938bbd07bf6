"""fyke scrape: records from pages, with no rules."""

import argparse
import asyncio
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from fyke import v1
from fyke.api.saved_pages import PageError
from fyke.api.scraping import MAX_PAGES, Scraper, name_for, obstacle_after
from fyke.cli import given_pages, options
from fyke.cli.given_pages import GivenPages, is_url
from fyke.cli.main import LOSSES
from fyke.cli.preview import parse_lines
from fyke.cli.progress import say
from fyke.cli.scrape_explanation import explain_pages
from fyke.cli.table import show_fields, show_table
from fyke.content import textfile
from fyke.model.auto import KINDS
from fyke.model.labels import counted
from fyke.runtime.memory import tune_collector
from fyke.runtime.peers import Peers
from fyke.sinks import check_inputs_are_spared, write_records

_LOGIN_ADVICE = (
    "A scrape does not log in. Write a job with `login` and `auto`, or save the page from your "
    "browser and run `fyke scrape FILE --url URL`."
)


def _page_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_PAGES):
        raise argparse.ArgumentTypeError(f"give a number from 1 to {MAX_PAGES:,}, not {text!r}")
    return int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pages", nargs="+", metavar="URL|FILE", help="or - for standard input")
    parser.add_argument("--kind", choices=list(KINDS), help="default: judge by each page")
    parser.add_argument(
        "--pages",
        dest="page_count",
        type=_page_count,
        default=1,
        metavar="N",
        help="read up to N pages of a list (default: 1)",
    )
    options.add_output(parser)
    parser.add_argument("--save", metavar="JOB.yaml", help="write a job that gives these records")
    parser.add_argument("--explain", action="store_true", help="say where each value came from")
    parser.add_argument("--ignore-robots", action="store_true", help="do not obey robots.txt")
    given_pages.add_options(parser)
    options.add_allow_net(parser)
    options.add_server(parser)
    given_pages.allow_after_options(parser)


async def run(arguments: argparse.Namespace) -> int:
    saved = Path(arguments.save) if arguments.save else None
    name = name_for(saved)
    outputs = [v1.Output(to=each) for each in arguments.output]
    check_inputs_are_spared(outputs, _job_for(name, KINDS["product"]), arguments.pages)
    pages = GivenPages(arguments.pages, arguments.url, arguments.charset)
    services = ["extractor", "fetcher"] if pages.needs_fetcher else ["extractor"]
    async with options.open_services(arguments, services) as peers:
        tune_collector()
        found, lost = await _scrape_all(peers, pages, arguments, name)
    if found:
        await _write(found, outputs, name)
        if saved:
            _save(saved, found)
    return LOSSES if lost else 0


async def _scrape_all(
    peers: Peers, pages: GivenPages, arguments: argparse.Namespace, name: str
) -> tuple[list[v1.ScrapeResponse], bool]:
    """The responses that have records, and whether any page failed or had none."""
    found: list[v1.ScrapeResponse] = []
    lost = False
    scraper = Scraper(peers)
    for given in pages.names:
        request = v1.ScrapeRequest(
            kind=arguments.kind,
            pages=arguments.page_count,
            explain=arguments.explain,
            write_job=bool(arguments.save) and not found,
            name=name,
            ignore_robots=arguments.ignore_robots,
            charset=arguments.charset,
        )
        try:
            if is_url(given):
                request.url = given
            else:
                request.page.CopyFrom(await pages.page(given, peers))
        except PageError as error:
            say(f"fyke: {error}")
            lost = True
            continue
        response = await scraper.scrape(request)
        _report(given, request, response, is_alone=len(pages.names) == 1)
        lost |= bool(response.problem.reason) or not response.records
        found += [response] if response.records else []
        # Lets Ctrl-C in.
        await asyncio.sleep(0)
    return found, lost


def _report(
    given: str, request: v1.ScrapeRequest, response: v1.ScrapeResponse, *, is_alone: bool
) -> None:
    if request.explain:
        for line in explain_pages(response.pages, "" if request.url else given):
            say(line)
    for note in response.notes:
        say(f"note: {note}")
    if response.problem.reason:
        say(f"fyke: {'' if request.url else f'{given}: '}{response.problem.detail}")
        if response.problem.reason == v1.REASON_LOGIN:
            say(_LOGIN_ADVICE)
    elif not response.records:
        why = "; ".join(failure.detail for failure in response.pages[0].failures)
        say(f"fyke: {given}: found no {response.kind}: {why}")
    elif response.kind == "list" and is_alone:
        count, pages = sum(page.records for page in response.pages), len(response.pages)
        more = "; --pages N reads more" if response.pages[-1].next_url and request.url else ""
        if obstacle := obstacle_after(response.pages[-1]):
            more = f"; {obstacle}"
        say(f"A list: {counted(count, 'record')} from {counted(pages, 'page')}{more}")


def _job_for(name: str, fields: list[v1.Field]) -> v1.Job:
    """What tells the outputs their columns."""
    return v1.Job(name=name, rules=[v1.Rule(fields=fields)])


async def _write(found: list[v1.ScrapeResponse], outputs: list[v1.Output], name: str) -> None:
    if not outputs and sys.stdout.isatty():
        print("\n\n".join(map(_shown, found)))
        return

    async def batches() -> AsyncIterator[v1.RecordBatch]:
        for each in found:
            yield v1.RecordBatch(table=name, jsonl=each.records, count=each.records.count(b"\n"))

    fields = {field.name: field for each in found for field in each.fields}
    await write_records(outputs, _job_for(name, list(fields.values())), batches())


def _shown(response: v1.ScrapeResponse) -> str:
    records = parse_lines(response.records)
    return show_table(records) if response.kind == "list" else show_fields(records[0])


def _save(path: Path, found: list[v1.ScrapeResponse]) -> None:
    from fyke.languages import to_yaml
    from fyke.templates import escape

    job = found[0].job
    if job.starts:
        for each in found[1:]:
            if each.kind == found[0].kind and is_url(url := each.pages[0].url):
                job.starts.add().request.url = escape(url)
    textfile.write_bytes(path, to_yaml(job).encode())
    say(
        f"Wrote {path}. Next: "
        + (f"fyke run {path}" if job.starts else f"fyke extract {path} PAGE...")
    )
