"""fyke test: run jobs' tests on their saved pages, or make a test from a page of a run."""

import argparse
import contextlib
from pathlib import Path

from fyke import v1
from fyke.api.page_tests.running import run_test
from fyke.cli import options
from fyke.cli.main import LOSSES
from fyke.cli.progress import printable, say
from fyke.cli.running import positive
from fyke.errors import BadInputError, FykeError, UnavailableError
from fyke.languages.load import LoadedJob, load_with_tests
from fyke.languages.locations import Location, SourceError
from fyke.model.labels import counted
from fyke.runtime.memory import tune_collector
from fyke.v1.interfaces import Extractor

MISMATCHES_SHOWN = 20

# A job, and where each of its tests is written.
_Tested = tuple[LoadedJob, list[Location]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("jobs", nargs="+", metavar="JOB", help="job files, each tested by itself")
    parser.add_argument(
        "--add", metavar="URL", help="save this page of the job's run, and add a test of it"
    )
    parser.add_argument("--run", type=positive, metavar="N", help="for --add (default: the latest)")
    options.add_set(parser)
    options.add_plugin(parser)
    options.add_allow_net(parser)
    options.add_state(parser)
    options.add_server(parser)


async def run(arguments: argparse.Namespace) -> int:
    if arguments.add:
        return await _add(arguments)
    if arguments.run:
        raise BadInputError("--run goes with --add")
    jobs = _load(arguments.jobs, dict(arguments.set))
    passed = []
    async with options.open_services(arguments, ["extractor"]) as peers:
        tune_collector()
        for loaded, places in jobs:
            if loaded.job.rules_from and not arguments.server:
                raise BadInputError(f"{loaded.job.name} has rules_from, so it needs --server")
            for test, place in zip(loaded.job.tests, places, strict=True):
                passed.append(await _report(peers.extractor, loaded.job, test, place))
    tests = counted(len(passed), "test")
    print(f"{tests} passed" if all(passed) else f"{passed.count(False)} of {tests} failed")
    return 0 if all(passed) else LOSSES


def _load(paths: list[str], params: dict[str, str]) -> list[_Tested]:
    """The jobs that have tests. Files that are no jobs by themselves make one job together."""
    try:
        jobs = [load_with_tests(path, params) for path in paths]
    except SourceError as alone:
        try:
            jobs = [load_with_tests(paths, params)]
        except BadInputError:
            raise alone from None
    tested = [(loaded, places) for loaded, places in jobs if places]
    if not tested:
        raise BadInputError("there are no `tests` to run; `fyke test JOB --add URL` makes one")
    return tested


async def _report(extractor: Extractor, job: v1.Job, test: v1.PageTest, place: Location) -> bool:
    """Run a test and print its result. Gives whether it passed."""
    try:
        mismatches = await run_test(extractor, job, test, Path(place.file).parent)
    except UnavailableError:
        raise
    except FykeError as error:
        raise place.error(str(error)) from None
    lines = [f"{'FAILED' if mismatches else 'ok':<6} {place.file}:{place.line} {test.page}"]
    for heading, details in mismatches[:MISMATCHES_SHOWN]:
        lines += [f"  {heading}", *(f"    {detail}" for detail in details)]
    if len(mismatches) > MISMATCHES_SHOWN:
        lines.append(f"  and {len(mismatches) - MISMATCHES_SHOWN:,} more differences")
    print("\n".join(map(printable, lines)))
    return not mismatches


async def _add(arguments: argparse.Namespace) -> int:
    from fyke.api.page_tests.adding import add_test
    from fyke.api.page_tests.finding import find_page
    from fyke.cli import state

    path = Path(arguments.jobs[0])
    if len(arguments.jobs) > 1 or path.suffix.lower() not in (".yaml", ".yml"):
        raise BadInputError("--add takes one YAML job file; `fyke check --as yaml` writes one")
    loaded, _ = load_with_tests(path, dict(arguments.set))
    arguments.job = loaded.job.name
    async with contextlib.AsyncExitStack() as stack:
        stored, name = await stack.enter_async_context(state.open_job(arguments))
        peers = stored
        if not state.is_served(arguments):
            arguments.server = None
            services = options.open_services(arguments, ["extractor", "fetcher"])
            peers = await stack.enter_async_context(services)
        ref = v1.RunRef(job=name, number=arguments.run)
        found = await find_page(stored.coordinator, peers, ref, arguments.add)
        added = await add_test(peers.extractor, loaded, path, found)
    for note in added.notes:
        say(f"note: {note}")
    origin = "from the run's archive" if found.archived else "fetched again"
    say(
        f"Saved {path.parent / added.test.page}, {origin}, and added a test of its"
        f" {counted(added.records, 'record')} to {path}."
    )
    return 0
