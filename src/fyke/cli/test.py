"""fyke test: run jobs' tests on their saved pages, or make a test from a page of a run."""

import argparse
import contextlib
from pathlib import Path

from fyke import v1
from fyke.api.page_tests.suite import run_suite
from fyke.cli import options
from fyke.cli.main import LOSSES
from fyke.cli.progress import printable, say
from fyke.cli.running import positive
from fyke.errors import BadInputError
from fyke.languages.load import load_job
from fyke.model.labels import counted
from fyke.runtime.memory import tune_collector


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
    passed = []
    async with options.open_services(arguments, ["extractor"]) as peers:
        tune_collector()
        async for result in run_suite(peers, arguments.jobs, dict(arguments.set)):
            print("\n".join(map(printable, result.lines())))
            passed.append(result.passed)
    tests = counted(len(passed), "test")
    print(f"{tests} passed" if all(passed) else f"{passed.count(False)} of {tests} failed")
    return 0 if all(passed) else LOSSES


async def _add(arguments: argparse.Namespace) -> int:
    from fyke.api.page_tests.adding import add_test
    from fyke.api.page_tests.finding import find_page
    from fyke.cli import state

    path = Path(arguments.jobs[0])
    if len(arguments.jobs) > 1 or path.suffix.lower() not in (".yaml", ".yml"):
        raise BadInputError("--add takes one YAML job file; `fyke check --as yaml` writes one")
    loaded = load_job(path, dict(arguments.set))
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
