"""fyke extract: rules on given pages, with no crawl."""

import argparse
import asyncio
import contextlib
import functools
import sys
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from fyke import v1
from fyke.api.page_records import record_batches, request_for
from fyke.api.saved_pages import PageError
from fyke.cli import given_pages, options
from fyke.cli.given_pages import GivenPages
from fyke.cli.main import LOSSES
from fyke.cli.parallel import ParallelMap
from fyke.cli.progress import say
from fyke.errors import BadInputError
from fyke.languages import load_job
from fyke.model import records
from fyke.model.labels import describe_failure, describe_steps
from fyke.runtime.memory import tune_collector
from fyke.runtime.peers import Peers
from fyke.sinks import check_inputs_are_spared, write_records
from fyke.web.request_options import of_job

# Pages in hand at once, where that saves waiting. It is also a crawl's default for one host.
AT_ONCE = 4
MAX_FAILURE_LINES = 20

# A page's URL and the serialized ExtractResponse, or why there was no page.
_Outcome = tuple[str, bytes] | PageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rules", metavar="RULES", help="a job or rule file, in any language")
    parser.add_argument("pages", nargs="*", metavar="FILE|URL|-", help="default: standard input")
    given_pages.add_options(parser)
    parser.add_argument(
        "--explain", action="store_true", help="show each field's values after each step"
    )
    parser.add_argument(
        "--rule",
        action="append",
        default=[],
        metavar="NAME",
        help="also run this rule, or '#N' for the Nth (default: those that the starts name)",
    )
    options.add_output(parser)
    options.add_set(parser)
    options.add_plugin(parser)
    options.add_allow_net(parser)
    options.add_server(parser)
    given_pages.allow_after_options(parser)


def print_traces(name: str, traces: Iterable[v1.Trace]) -> None:
    say(name)
    heading = ""
    for trace in traces:
        owner = f"rule {trace.rule}"
        if not trace.field.startswith("("):
            owner += f", {trace.table} record {trace.position + 1}"
        if owner != heading:
            say(f"  {(heading := owner)}")
        value = trace.value_json if len(trace.value_json) < 200 else trace.value_json[:199] + "…"
        say(f"    {trace.field}" + (f" = {value}" if value else ""))
        for line in describe_steps(trace):
            say(f"      {line}")


class _RecordsOnly:
    """Stands for standard output: a sink's bytes go there, and what a plugin prints does not."""

    def __init__(self) -> None:
        self.buffer = sys.stdout.buffer

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr, name)


class _Tally:
    """What went wrong, for the closing lines and the exit status."""

    def __init__(self) -> None:
        self.records = self.losses = 0
        # The first of each kind, with the page's name; its count is of all.
        self._failures: dict[tuple[str, str, int, str], tuple[v1.Failure, str]] = {}

    def lose(self, message: str) -> None:
        self.losses += 1
        say(f"fyke: {message}")

    def add(self, name: str, extraction: v1.Extraction) -> None:
        self.records += len(extraction.records)
        self.losses += extraction.rejected
        failures = list(extraction.failures)
        failures += [
            v1.Failure(
                kind=v1.FAILURE_KIND_CHILD,
                table=record.table,
                field=hole.field,
                detail="only `fyke run` fetches it",
                count=1,
            )
            for record in extraction.records
            for hole in record.holes
        ]
        for each in failures:
            kind = (each.table, each.field, each.kind, each.step)
            if kind in self._failures:
                self._failures[kind][0].count += each.count
            else:
                self._failures[kind] = each, name

    def report(self) -> None:
        failures = sorted(self._failures.values(), key=lambda each: -each[0].count)
        for failure, name in failures[:MAX_FAILURE_LINES]:
            say(f"fyke: {describe_failure(failure)}; {'first ' * (failure.count > 1)}in {name}")
        if len(failures) > MAX_FAILURE_LINES:
            say(f"fyke: and {len(failures) - MAX_FAILURE_LINES} more kinds of failure")


async def _outcome_of(
    name: str, *, pages: GivenPages, blank: v1.ExtractRequest, peers: Peers
) -> _Outcome:
    try:
        request = v1.ExtractRequest(page=await pages.page(name, peers))
    except PageError as error:
        return error
    request.MergeFrom(blank)
    response = await peers.extractor.extract(request)
    found = response.extraction
    if found.failures and not any(map(records.has_value, found.records)):
        _mention_shell(name, request.page)
    # Nothing is followed, and so more responses fit in a pipe.
    response.extraction.ClearField("urls")
    return request.page.url, response.SerializeToString()


def _mention_shell(name: str, page: v1.Page) -> None:
    from fyke.content import media, shells

    if media.syntax_of(page.media_type, page.body) == "html" and shells.is_shell(page.body):
        say(f"fyke: {name} looks like a script's shell, whose content needs `render` in `request`")


async def _overlapped(
    work: Callable[[str], Awaitable[_Outcome]], names: list[str]
) -> AsyncGenerator[_Outcome, None]:
    """Work on several pages at once, and yield the outcomes in the order given."""
    started: deque[asyncio.Future[_Outcome]] = deque()
    try:
        for name in names:
            started.append(asyncio.ensure_future(work(name)))
            if len(started) == AT_ONCE:
                yield await started.popleft()
        while started:
            yield await started.popleft()
    finally:
        for task in started:
            task.cancel()
        await asyncio.gather(*started, return_exceptions=True)


async def _records_by_page(
    names: list[str], outcomes: AsyncIterator[_Outcome], tally: _Tally, *, explain: bool
) -> AsyncIterator[tuple[str, Iterable[v1.Record]]]:
    for name in names:
        outcome = await anext(outcomes)
        if isinstance(outcome, PageError):
            tally.lose(str(outcome))
            continue
        response = v1.ExtractResponse.FromString(outcome[1])
        if explain:
            print_traces(name, response.traces)
        if response.problem.reason:
            tally.lose(f"{name}: {response.problem.detail}")
        tally.add(name, response.extraction)
        yield outcome[0], response.extraction.records


def _exit_status(job: v1.Job, tally: _Tally, pages: int, explained: bool) -> int:
    tables = {records.table_of(job, rule) for rule in job.rules if records.gives_records(rule)}
    if not tally.records and not tally.losses and not tables.issubset(job.tolerate.empty):
        hint = "" if explained else "; --explain shows why"
        if any(rule.match for rule in job.rules):
            hint += "; `match` sees a file's own path unless --url gives its URL"
        say(f"fyke: the rules gave no records{hint}")
        return LOSSES
    allowed = max(job.tolerate.failed, job.tolerate.failed_share * pages)
    return LOSSES if tally.losses > allowed else 0


async def run(arguments: argparse.Namespace) -> int:
    with contextlib.redirect_stdout(_RecordsOnly()):
        return await _extract(arguments)


async def _extract(arguments: argparse.Namespace) -> int:
    job, _, warnings = load_job([Path(arguments.rules)], dict(arguments.set))
    for warning in warnings:
        say(f"fyke: {warning}")
    if not job.rules and not (job.rules_from and arguments.server):
        raise BadInputError(f"{arguments.rules} has no rules of its own")
    if arguments.server and (arguments.plugin or arguments.allow_net):
        raise BadInputError("with --server, the server's own --plugin and --allow-net decide")
    if not arguments.pages and sys.stdin.isatty():
        raise BadInputError("name a FILE or a URL, or pipe a page in")
    outputs = [v1.Output(to=each) for each in arguments.output]
    check_inputs_are_spared(outputs, job, [arguments.rules, *arguments.pages])
    pages = GivenPages(arguments.pages or ["-"], arguments.url, arguments.charset, of_job(job))
    if pages.needs_fetcher and job.HasField("login"):
        say("note: `fyke extract` does not log in; `fyke run JOB --start URL --sample 1` does")
    services = ["extractor", "fetcher"] if pages.needs_fetcher else ["extractor"]
    blank, tally = request_for(job, arguments.rule), _Tally()
    blank.explain = arguments.explain
    async with contextlib.AsyncExitStack() as stack:
        peers = await stack.enter_async_context(options.open_services(arguments, services))
        tune_collector()
        work = functools.partial(_outcome_of, pages=pages, blank=blank, peers=peers)
        if arguments.server or len(pages.file_sizes) < len(pages.names):
            outcomes = _overlapped(work, pages.names)
        else:
            parallel = ParallelMap(work, pages.names, pages.file_sizes)
            stack.callback(parallel.close)
            outcomes = parallel.results()
        stack.push_async_callback(outcomes.aclose)
        by_page = _records_by_page(pages.names, outcomes, tally, explain=arguments.explain)
        await write_records(outputs, job, record_batches(by_page))
    tally.report()
    return _exit_status(job, tally, len(pages.names), arguments.explain)
