"""How commands find a job that has run: in the state folder, or on a server."""

import argparse
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fyke import v1
from fyke.cli import options
from fyke.errors import BadInputError, NotFoundError
from fyke.hosting.session import jobs_in, open_state
from fyke.runtime.db import lock
from fyke.runtime.peers import Peers
from fyke.runtime.settings import SERVER_FOLDER, Settings


def add_job_options(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "job",
        nargs=None if required else "?",
        metavar="JOB",
        help="the job's name or file" + ("" if required else "; needless if there is only one"),
    )
    add_place_options(parser)


def add_place_options(parser: argparse.ArgumentParser) -> None:
    options.add_state(parser)
    options.add_server(parser)


def state_folder(arguments: argparse.Namespace) -> Path:
    return Path(arguments.state or Settings.state)


def is_served(arguments: argparse.Namespace) -> bool:
    """A folder that has only a server's state stands for that server."""
    folder = state_folder(arguments)
    only_a_server = (folder / SERVER_FOLDER).exists() and not jobs_in(folder)
    if not arguments.state:
        return bool(arguments.server) or only_a_server
    if arguments.server and arguments.server != os.environ.get("FYKE_SERVER"):
        raise BadInputError("give --state or --server, not both")
    if only_a_server:
        raise BadInputError(f"{folder} has only a server's jobs; use --server in place of --state")
    return False


def is_interrupted(arguments: argparse.Namespace, run: v1.Run) -> bool:
    """A process that is killed leaves its run marked as under way."""
    return (
        run.state in (v1.RUN_STATE_RUNNING, v1.RUN_STATE_EXPORTING)
        and not is_served(arguments)
        and not lock.is_held(state_folder(arguments) / run.ref.job)
    )


def job_name(text: str) -> str:
    from fyke.languages.load import ENDINGS, load_job

    is_file = text.lower().endswith((*ENDINGS, ".txt")) and Path(text).is_file()
    return load_job(text).job.name if is_file else text


def _only(names: list[str], place: object) -> str:
    if not names:
        raise NotFoundError(f"there is no job in {place}")
    if len(names) > 1:
        raise BadInputError(f"name one of the jobs in {place}: {', '.join(names)}")
    return names[0]


@asynccontextmanager
async def open_job(
    arguments: argparse.Namespace, *, write: bool = False, served: bool = False
) -> AsyncIterator[tuple[Peers, str]]:
    """The services that know the job, and its name. `served`: it makes sense only on a server."""
    if served and arguments.state:
        raise BadInputError("this works only on a server, so it takes --server and no --state")
    name = arguments.job and job_name(arguments.job)
    if served or is_served(arguments):
        async with options.connect(arguments) as peers:
            if not name:
                listed = await peers.coordinator.list_jobs(v1.ListJobsRequest())
                name = _only([job.name for job in listed.jobs], "the server")
            yield peers, name
    else:
        folder = state_folder(arguments)
        name = name or _only(jobs_in(folder), folder)
        async with open_state(folder, name, write=write) as peers:
            yield peers, name


async def every_job(arguments: argparse.Namespace) -> AsyncIterator[tuple[Peers, v1.JobSummary]]:
    folder = state_folder(arguments)
    places = (
        [options.connect(arguments)]
        if is_served(arguments)
        else [open_state(folder, name) for name in jobs_in(folder)]
    )
    for place in places:
        async with place as peers:
            for job in (await peers.coordinator.list_jobs(v1.ListJobsRequest())).jobs:
                yield peers, job
