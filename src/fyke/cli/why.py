"""`fyke why URL`."""

import argparse
import contextlib
from collections.abc import Iterator

from fyke import v1
from fyke.cli import running, state
from fyke.cli.progress import printable
from fyke.content import textfile
from fyke.errors import NotFoundError
from fyke.model.labels import describe_failure, reason_name

_RECORDS_SHOWN = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--job", metavar="JOB", help="default: every job that has met the URL")
    parser.add_argument("--run", type=running.positive, metavar="N", help="default: the latest")
    parser.add_argument("--json", action="store_true", help="print fyke.v1.UrlReport messages")
    parser.add_argument(
        "--screenshot", metavar="FILE.png", help="save the page as it was when an action failed"
    )
    state.add_place_options(parser)


async def run(arguments: argparse.Namespace) -> int:
    wanted, found = arguments.job and state.job_name(arguments.job), False
    searched, screenshot = [], b""
    async for peers, job in state.every_job(arguments):
        if wanted not in (None, job.name):
            continue
        ref = v1.RunRef(job=job.name, number=arguments.run or job.latest.ref.number)
        with contextlib.suppress(NotFoundError):
            request = v1.ExplainUrlRequest(run=ref, url=arguments.url)
            for report in (await peers.coordinator.explain_url(request)).reports:
                found, screenshot = True, report.screenshot or screenshot
                _print(report, ref, as_json=arguments.json)
            searched.append(f"run {ref.number} of {job.name}")
    if not searched:
        raise NotFoundError(
            f"there is no such run in {arguments.server or state.state_folder(arguments)}"
        )
    if not found:
        raise NotFoundError(
            f"{arguments.url} was never found in {', '.join(searched)}: it is no start, and no"
            " fetched page links to it in a way that a rule follows"
        )
    if arguments.screenshot:
        if not screenshot:
            raise NotFoundError(
                "there is no screenshot: one is kept when an action fails a page, unless a secret"
                " was typed there or the run already has many"
            )
        textfile.write_bytes(arguments.screenshot, screenshot)
    return 0


def _print(report: v1.UrlReport, ref: v1.RunRef, *, as_json: bool) -> None:
    if as_json:
        from google.protobuf.json_format import MessageToJson

        print(MessageToJson(report, preserving_proto_field_name=True, indent=None))
        return
    method = "" if report.method in ("", "GET") else f"{report.method} "
    print(printable(f"{method}{report.url}  (run {ref.number} of {ref.job})"))
    for label, text in _facts(report):
        print(printable(f"  {label:<9}{text}"))


def _problem(problem: v1.Problem) -> str:
    return ": ".join(filter(None, (reason_name(problem.reason), problem.detail)))


def _facts(report: v1.UrlReport) -> Iterator[tuple[str, str]]:
    if report.state:
        outcome = _problem(report.problem) if report.problem.reason else ""
        outcome = outcome or (f"HTTP {report.status}" if report.status else "not yet fetched")
        yield v1.UrlState.Name(report.state).removeprefix("URL_STATE_").lower(), outcome
        source = f"linked from {report.linked_from}" if report.linked_from else "a start"
        yield "found", f"{source}, at depth {report.depth}"
    for attempt in report.attempts:
        result = _problem(attempt.problem) if attempt.problem.reason else f"HTTP {attempt.status}"
        route = f"egress {attempt.egress or 'default'}" + f", proxy {attempt.proxy}" * bool(
            attempt.proxy
        )
        yield "attempt", f"{attempt.at.ToDatetime():%Y-%m-%d %H:%M:%S} UTC, {route}: {result}"
    if report.redirect:
        yield "redirect", report.redirect
    if report.links:
        yield "links", f"{report.links:,}"
    records = report.records.decode().split("\n")[:-1]
    yield from (("record", record[:400]) for record in records[:_RECORDS_SHOWN])
    if len(records) > _RECORDS_SHOWN:
        yield "record", f"and {len(records) - _RECORDS_SHOWN:,} more"
    if (
        report.state == v1.URL_STATE_DONE
        and report.status < 300
        and not (records or report.failures)
    ):
        yield "record", "none: no rule with fields applied to this page"
    yield from (("origin", f"{each.field}: {each.origin}") for each in report.origins)
    yield from (("field", describe_failure(failure)) for failure in report.failures)
    if report.screenshot:
        yield "note", "--screenshot FILE.png saves a picture of the page as the action left it"
    yield from (("note", note) for note in report.notes)
