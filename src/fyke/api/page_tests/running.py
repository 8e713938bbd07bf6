"""Runs one test: the rules on its saved page, and the reasons for each value that differs."""

import unicodedata
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from fyke import v1
from fyke.api.page_records import final_records, request_for
from fyke.api.page_tests.comparing import ABSENT, Difference, differences, parse_exactly
from fyke.api.saved_pages import file_content, saved_page
from fyke.errors import BadInputError
from fyke.languages.locations import suggest
from fyke.model import exact_json, records
from fyke.model.labels import counted, describe_failure, describe_steps
from fyke.model.validation import dotted
from fyke.v1.interfaces import Extractor
from fyke.web import weburl

_VALUE_CHARS = 200
_MOST_LINES = 8


class Mismatch(NamedTuple):
    """One way in which a test failed: a heading, and the lines that explain it."""

    heading: str
    lines: list[str]


def page_of(test: v1.PageTest, folder: Path) -> v1.Page:
    path = folder / test.page
    try:
        return as_tested(test, file_content(path), path)
    except (OSError, ValueError) as error:
        raise BadInputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def as_tested(test: v1.PageTest, body: bytes, path: Path) -> v1.Page:
    """The page that a test's rules see, if its file has this content."""
    from fyke.content.dom import is_charset

    if test.charset and not is_charset(test.charset):
        raise BadInputError(f"the charset {test.charset!r} is not known")
    url = weburl.normalize(test.url, routes=True) or path.absolute().as_uri()
    page = saved_page(str(path), body, url, test.charset)
    if test.fetched_at:
        page.fetched_at.FromDatetime(datetime.fromisoformat(test.fetched_at))
    return page


async def extract(
    extractor: Extractor, job: v1.Job, test: v1.PageTest, page: v1.Page, *, explain: bool = False
) -> v1.ExtractResponse:
    request = request_for(job, test.rules)
    request.page.CopyFrom(page)
    request.explain = explain
    return await extractor.extract(request)


def records_of(test: v1.PageTest, response: v1.ExtractResponse) -> list[v1.Record]:
    return [each for each in final_records(response.extraction) if test.table in ("", each.table)]


def pending_fields(record: v1.Record) -> list[str]:
    """The dotted names of the fields that only a run can fill, from another page."""
    return [hole.field for hole in record.holes]


async def run_test(
    extractor: Extractor, job: v1.Job, test: v1.PageTest, folder: Path
) -> list[Mismatch]:
    """What is wrong; nothing if the test passes. Its page is found from `folder`."""
    tables = [records.table_of(job, rule) for rule in job.rules if records.gives_records(rule)]
    if test.table and tables and test.table not in tables:
        raise BadInputError(f"there is no table {test.table!r}{suggest(test.table, tables)}")
    page = page_of(test, folder)
    response = await extract(extractor, job, test, page)
    if not any(_mismatches(job, test, response)):
        return []
    # Only a failure pays for the traces.
    response.traces.extend((await extract(extractor, job, test, page, explain=True)).traces)
    return list(_mismatches(job, test, response))


def _mismatches(job: v1.Job, test: v1.PageTest, response: v1.ExtractResponse) -> Iterator[Mismatch]:
    if response.problem.reason:
        yield Mismatch("the page cannot be read", [response.problem.detail])
        return
    expected = parse_exactly(test.expect_json or "[]")
    expected = expected if isinstance(expected, list) else [expected]
    found, count = records_of(test, response), test.count or len(expected)
    if len(found) != count:
        heading = f"expected {counted(count, 'record')}, got {len(found)}"
        lines = list(_why_so_many(test, response))[:_MOST_LINES]
        if len(found) > count and not test.count and count:
            lines.append(f"to compare only the first, add `count: {len(found)}`")
        yield Mismatch(heading, lines)
    for number, (wanted, record) in enumerate(zip(expected, found, strict=False), 1):
        for difference in differences(wanted, parse_exactly(record.json)):
            lines = [*_values(difference), *_origin(job, record, difference, response.traces)]
            yield Mismatch(f"record {number}, {dotted(difference.path)}", lines)


def _why_so_many(test: v1.PageTest, response: v1.ExtractResponse) -> Iterator[str]:
    for trace in response.traces:
        if trace.field in ("(match)", "(when)", "(each)", "(auto)"):
            yield from (f"rule {trace.rule} {trace.field} {line}" for line in describe_steps(trace))
            if trace.field == "(match)" and not test.url:
                yield "`match` sees the file's own path, unless the test has a `url`"
    for failure in response.extraction.failures:
        if failure.kind in (v1.FAILURE_KIND_REQUIRED, v1.FAILURE_KIND_ERROR):
            yield describe_failure(failure)


def _values(difference: Difference) -> Iterator[str]:
    _, expected, found = difference
    wanted = _as_json(expected)
    got = "no such field" if found is ABSENT else _as_json(found)
    if unicodedata.normalize("NFKC", wanted) == unicodedata.normalize("NFKC", got):
        # They would look the same, as a plain space and a no-break space do.
        wanted, got = (text.encode("ascii", "backslashreplace").decode() for text in (wanted, got))
    # Long values are shown from just before the place where they part.
    same = next((n for n, (a, b) in enumerate(zip(wanted, got, strict=False)) if a != b), None)
    same = min(len(wanted), len(got)) if same is None else same
    start = same - _VALUE_CHARS // 4 if same > _VALUE_CHARS // 2 else 0
    for label, text in (("expected", wanted), ("got", got)):
        end = start + _VALUE_CHARS
        yield f"{label:<10}{'…' * bool(start)}{text[start:end]}{'…' * (len(text) > end)}"
    if isinstance(found, str) and found == wanted:
        yield "the field is text: put the expected value in quotes, or give the field a `type`"


def _as_json(value: Any) -> str:
    try:
        return exact_json.dumps(value).decode()
    except orjson.JSONEncodeError:
        # A whole number of more than 64 bits.
        return str(value)


def _origin(
    job: v1.Job, record: v1.Record, difference: Difference, traces: Sequence[v1.Trace]
) -> list[str]:
    """The steps that gave the value: those of the innermost field that holds it."""
    names = [part for part in difference.path if isinstance(part, str)]
    fields = [".".join(names[:end]) for end in range(len(names), 0, -1)]
    if set(fields) & set(pending_fields(record)):
        return ["this field comes from another page, which a test does not fetch"]
    if difference.found is ABSENT and len(names) == 1:
        known = suggest(names[0], orjson.loads(record.json))
        return [known.removeprefix("; ")]
    rule = (job.rules[record.rule].name or f"#{record.rule + 1}") if job.rules else None
    own = [
        trace
        for trace in traces
        if (trace.table, trace.position) == (record.table, record.position)
        and rule in (None, trace.rule)
    ]
    for field in fields:
        named = [trace for trace in own if trace.field.removesuffix(" (scope)") == field]
        # In a list of objects, each item has a trace.
        giving = [each for each in named if each.value_json == _as_json(difference.found)]
        if named:
            return describe_steps((giving or named)[0])
    return [line for trace in own if trace.field == "(each)" for line in describe_steps(trace)]
