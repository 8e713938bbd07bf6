"""Runs all the tests of some job files. The command and Python share this."""

from collections.abc import AsyncIterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from fyke.api.page_tests.running import Mismatch, run_test
from fyke.api.saved_pages import PageError
from fyke.errors import BadInputError
from fyke.languages.load import load_with_tests
from fyke.languages.locations import Location, SourceError
from fyke.runtime.peers import Peers

MISMATCHES_SHOWN = 20


class PageTestResult(NamedTuple):
    """How one test ended. As text, it is what `fyke test` prints."""

    place: Location
    page: str
    mismatches: list[Mismatch]

    @property
    def passed(self) -> bool:
        return not self.mismatches

    def lines(self) -> list[str]:
        verdict = "ok" if self.passed else "FAILED"
        lines = [f"{verdict:<6} {self.place.file}:{self.place.line} {self.page}"]
        for heading, details in self.mismatches[:MISMATCHES_SHOWN]:
            lines += [f"  {heading}", *(f"    {detail}" for detail in details)]
        if len(self.mismatches) > MISMATCHES_SHOWN:
            lines.append(f"  and {len(self.mismatches) - MISMATCHES_SHOWN:,} more differences")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())


async def run_suite(
    peers: Peers, paths: Sequence[str | PathLike[str]], params: Mapping[str, str]
) -> AsyncIterator[PageTestResult]:
    """Each file is a job. Files that are no jobs by themselves make one job together."""
    try:
        jobs = [load_with_tests(path, params) for path in paths]
    except SourceError as alone:
        try:
            jobs = [load_with_tests(paths, params)]
        except BadInputError:
            raise alone from None
    if not any(places for _, places in jobs):
        raise BadInputError("there are no `tests` to run; `fyke test JOB --add URL` makes one")
    for (job, _, _), places in jobs:
        for test, place in zip(job.tests, places, strict=True):
            if job.rules_from and not peers.has("registry"):
                raise place.error("rules_from needs the registry of a server; add --server")
            try:
                mismatches = await run_test(peers.extractor, job, test, Path(place.file).parent)
            except (BadInputError, PageError) as error:
                raise place.error(str(error)) from None
            yield PageTestResult(place, test.page, mismatches)
