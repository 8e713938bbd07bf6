"""Turns a page of a run into a test: a saved file, and a new entry in the job file."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from fyke import v1
from fyke.api.page_tests import running
from fyke.api.page_tests.comparing import differences, parse_exactly
from fyke.api.page_tests.finding import RunPage
from fyke.content import media
from fyke.errors import BadInputError, ConflictError
from fyke.languages import LoadedJob
from fyke.languages.editing.page_tests import with_test
from fyke.model import exact_json, records
from fyke.v1.interfaces import Extractor

FOLDER = "saved"
RECORDS_KEPT = 5


class AddedTest(NamedTuple):
    """A test that has been written, with what its author should know about it."""

    test: v1.PageTest
    records: int
    notes: list[str]


async def add_test(
    extractor: Extractor, loaded: LoadedJob, path: Path, found: RunPage
) -> AddedTest:
    """Save the page beside the job file at `path`, and add a test of it to that file."""
    page = found.page
    test = v1.PageTest(
        page=_free_name(path.parent, page),
        url=page.url,
        charset=page.charset,
        fetched_at=f"{page.fetched_at.ToDatetime():%Y-%m-%dT%H:%M:%SZ}",
    )
    saved = path.parent / test.page
    given = await _choose_rules(extractor, loaded.job, test, found, saved)
    notes: list[str] = []
    expected = list(_expected(given, found.records, notes))
    test.expect_json = exact_json.dumps(expected).decode()
    test.count = len(given) if len(given) > len(expected) else 0
    if len(given) != len(found.records):
        notes.append(f"the run got {len(found.records)} records from this page")
    try:
        text = with_test(path.read_bytes().decode(), test, loaded.job)
    except UnicodeError:
        raise BadInputError(f"{path} is not UTF-8, so a test cannot be added to it") from None
    saved.parent.mkdir(exist_ok=True)
    saved.write_bytes(page.body)
    path.write_bytes(text.encode())
    return AddedTest(test, len(given), notes)


def _free_name(folder: Path, page: v1.Page) -> str:
    """A file name of letters, digits and hyphens, so that no URL can steer it elsewhere."""
    parts = urlsplit(page.url)
    words = re.findall(r"[a-z0-9]+", unquote(f"{Path(parts.path).stem} {parts.query}").lower())
    stem = "-".join(words)[:60] or "page"
    syntax = media.syntax_of(page.media_type, page.body)
    other = page.media_type in (media.PDF, "text/csv")
    ending = media.extension(page.media_type) if other else f".{syntax}"
    names = (f"{FOLDER}/{stem}{f'-{n}' * (n > 1)}{ending}" for n in itertools.count(1))
    return next(name for name in names if not (folder / name).exists())


async def _choose_rules(
    extractor: Extractor, job: v1.Job, test: v1.PageTest, found: RunPage, saved: Path
) -> list[v1.Record]:
    """Set the named rule, if any, that gives records most like the run's. Gives those records."""
    page = running.as_tested(test, found.page.body, saved)
    tried = []
    for rules in ([], *([rule.name] for rule in job.rules if rule.name)):
        test.rules[:] = rules
        response = await running.extract(extractor, job, test, page)
        given = running.records_of(test, response)
        pairs = zip(given, found.records, strict=False)
        wrong = sum(1 for a, b in pairs for _ in differences(b, parse_exactly(a.json)))
        tried.append(((abs(len(given) - len(found.records)), wrong), rules, given))
    _, test.rules[:], given = min(tried, key=lambda each: each[0])
    if found.records and not given:
        raise ConflictError(
            f"the rules give no record for {test.url} now, though the run got some;"
            " `fyke extract --explain` shows why"
        )
    return given


def _expected(
    given: list[v1.Record], of_run: list[dict[str, Any]], notes: list[str]
) -> Iterator[dict[str, Any]]:
    """The first records, without the values that this page alone does not give."""
    for index, record in enumerate(given[:RECORDS_KEPT]):
        earlier = of_run[index] if index < len(of_run) else {}
        pending = {name.partition(".")[0] for name in running.pending_fields(record)}
        values = {}
        for name, value in parse_exactly(record.json).items():
            if name in ("_url", "_table"):
                continue
            differs = name in earlier and any(differences(earlier[name], value))
            if name in pending or (differs and records.is_blank(value)):
                note = f"{name} is left out, since this page alone does not give it"
                notes += [note] * (note not in notes)
                continue
            if differs:
                before = exact_json.dumps(earlier[name]).decode()[:100]
                notes.append(f"in the run, {name} of record {index + 1} was {before}")
            values[name] = value
        yield values
