"""`fyke run JOB`."""

import argparse

from fyke.api.run_options import RunOptions
from fyke.cli import options, running


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", nargs="+", metavar="JOB", help="the job's file or files")
    options.add_output(parser)
    options.add_set(parser)
    options.add_name(parser)
    parser.add_argument(
        "--start",
        action="append",
        default=[],
        metavar="URL",
        help="start here, in place of the job's own starts",
    )
    options.add_state(parser)
    running.add_resume_options(parser)
    parser.add_argument(
        "--sample",
        type=running.positive,
        default=0,
        metavar="N",
        help="try N pages, and touch no state and none of the job's outputs",
    )
    parser.add_argument(
        "--changes",
        action="store_true",
        help="write only what was added, changed or removed since the last finished run",
    )
    parser.add_argument(
        "--detach",
        action="store_true",
        help="with --server: submit the job and return; one with a schedule waits for its time",
    )
    options.add_allow_net(parser)
    options.add_plugin(parser)
    options.add_server(parser)


async def run(arguments: argparse.Namespace) -> int:
    asked = running.run_options(arguments)
    if arguments.detach:
        return await _detach(arguments, asked)
    return await running.run_to_end(
        lambda: running.load_job_files(arguments), asked, arguments.output
    )


async def _detach(arguments: argparse.Namespace, asked: RunOptions) -> int:
    from fyke.api.launch import launch
    from fyke.cli.progress import say
    from fyke.errors import BadInputError

    if not arguments.server or arguments.output or arguments.sample:
        raise BadInputError("--detach needs --server, and goes with neither -o nor --sample")
    async with launch(lambda: running.load_job_files(arguments), asked, detach=True) as launched:
        number = launched.run.ref.number
        say(f"{launched.job.name}: " + (f"run {number} is under way" if number else "scheduled"))
    return 0
