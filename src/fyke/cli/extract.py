"""fyke extract: rules on given pages, with no crawl."""

import argparse
import asyncio
import sys
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import orjson

from fyke import records, v1
from fyke.cli import given_pages, options
from fyke.cli.given_pages import GivenPages, PageError
from fyke.cli.main import LOSSES
from fyke.cli.progress import say
from fyke.errors import BadInputError
from fyke.languages import load_job
from fyke.page_records import record_batches, request_for
from fyke.runtime.peers import Peers
from fyke.runtime.services import host
from fyke.runtime.settings import Settings
from fyke.sinks import check_inputs_are_spared, write_records

# Pages in hand at once, where that saves waiting. It is also a crawl's default for one host.
AT_ONCE = 4
MAX_FAILURE_LINES = 20

_FAILURE_WORDS = {
    v1.FAILURE_KIND_EMPTY: "is empty",
    v1.FAILURE_KIND_CONVERSION: "did not convert",
    v1.FAILURE_KIND_REQUIRED: "is required, so the record was rejected",
    v1.FAILURE_KIND_ERROR: "failed",
    v1.FAILURE_KIND_CHILD: "needs another page, which only `fyke run` fetches",
}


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


def _explain(name: str, traces: Iterable[v1.Trace]) -> None:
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
        width = max((len(step.step) for step in trace.steps), default=0)
        for step in trace.steps:
            found = ", ".join(orjson.dumps(sample).decode() for sample in step.samples)
            if step.count > len(step.samples):
                found += f", and {step.count - len(step.samples)} more"
            why = f": {step.error}" if step.error else ""
            say(f"      {step.step:{width}}  -> {found or f'nothing{why}'}")


class _Tally:
    """What went wrong, for the closing lines and the exit status."""

    def __init__(self) -> None:
        self.records = self.losses = 0
        self._counts: Counter[tuple[str, str, int, str]] = Counter()
        self._examples: dict[tuple[str, str, int, str], str] = {}

    def lose(self, message: str) -> None:
        self.losses += 1
        say(f"fyke: {message}")

    def add(self, name: str, extraction: v1.Extraction) -> None:
        self.records += len(extraction.records)
        self.losses += extraction.rejected
        failures = list(extraction.failures)
        failures += [
            v1.Failure(kind=v1.FAILURE_KIND_CHILD, table=record.table, field=hole.field, count=1)
            for record in extraction.records
            for hole in record.holes
        ]
        for each in failures:
            kind = (each.table, each.field, each.kind, each.step)
            self._counts[kind] += each.count
            self._examples.setdefault(kind, f"{each.detail}; in {name}".removeprefix("; "))

    def report(self) -> None:
        for kind, count in self._counts.most_common(MAX_FAILURE_LINES):
            table, field, failure, step = kind
            times = f" ({count:,} times)" if count > 1 else ""
            at = f"at `{step}`: " if step and not step.startswith("(") else ""
            words = _FAILURE_WORDS[v1.FailureKind.ValueType(failure)]
            say(f"fyke: {table}.{field} {words}{times}: {at}{self._examples[kind]}")
        if len(self._counts) > MAX_FAILURE_LINES:
            say(f"fyke: and {len(self._counts) - MAX_FAILURE_LINES} more kinds of failure")


class _Extraction:
    def __init__(self, arguments: argparse.Namespace, job: v1.Job, pages: GivenPages) -> None:
        self.tally = _Tally()
        self._pages = pages
        self._remote = bool(arguments.server)
        self._blank = request_for(job, arguments.rule)
        self._blank.explain = arguments.explain

    async def _records_of(self, name: str, peers: Peers) -> tuple[str, Iterable[v1.Record]]:
        try:
            request = v1.ExtractRequest(page=await self._pages.page(name, peers))
        except PageError as error:
            self.tally.lose(str(error))
            return "", ()
        request.MergeFrom(self._blank)
        response = await peers.extractor.extract(request)
        if request.explain:
            _explain(name, response.traces)
        if response.problem.reason:
            self.tally.lose(f"{name}: {response.problem.detail}")
        self.tally.add(name, response.extraction)
        return request.page.url, response.extraction.records

    async def by_page(self, peers: Peers) -> AsyncIterator[tuple[str, Iterable[v1.Record]]]:
        """In the order given."""
        waits = self._remote or self._pages.needs_fetcher
        started: deque[asyncio.Task[tuple[str, Iterable[v1.Record]]]] = deque()
        try:
            for name in self._pages.names:
                if not waits:
                    yield await self._records_of(name, peers)
                    continue
                started.append(asyncio.create_task(self._records_of(name, peers)))
                if len(started) == AT_ONCE:
                    yield await started.popleft()
            while started:
                yield await started.popleft()
        finally:
            for task in started:
                task.cancel()
            await asyncio.gather(*started, return_exceptions=True)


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
    job, _, warnings = load_job([Path(arguments.rules)], dict(arguments.set))
    for warning in warnings:
        say(f"fyke: {warning}")
    if not job.rules and not (job.rules_from and arguments.server):
        raise BadInputError(f"{arguments.rules} has no rules of its own")
    if arguments.server and (arguments.plugin or arguments.allow_net):
        raise BadInputError("with --server, the server's own --plugin and --allow-net decide")
    if not arguments.pages and sys.stdin.isatty():
        raise BadInputError("name a FILE or a URL, or pipe a page in")
    pages = GivenPages(arguments.pages or ["-"], arguments.url, arguments.charset, job.request)
    outputs = [v1.Output(to=each) for each in arguments.output]
    check_inputs_are_spared(outputs, job, [arguments.rules, *arguments.pages])
    settings = Settings(
        embedded=True, plugins=tuple(arguments.plugin), allow_net=tuple(arguments.allow_net)
    )
    services = ["extractor", "fetcher"] if pages.needs_fetcher else ["extractor"]
    extraction = _Extraction(arguments, job, pages)
    async with (
        options.connect(arguments) if arguments.server else host(services, settings) as peers
    ):
        await write_records(outputs, job, record_batches(extraction.by_page(peers)))
    extraction.tally.report()
    return _exit_status(job, extraction.tally, len(pages.names), arguments.explain)
