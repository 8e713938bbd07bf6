"""`fyke accept JOB`: publish a held run, and make it the baseline."""

import argparse

from fyke import v1
from fyke.api.accepting import accept
from fyke.cli import options, running, state
from fyke.errors import BadInputError
from fyke.model.labels import counted


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_job_options(parser)
    parser.add_argument(
        "--run", type=running.positive, metavar="N", help="default: the latest that is held"
    )
    options.add_output(parser)
    parser.add_argument(
        "--changes", action="store_true", help="write only the run's change events to -o"
    )


async def run(arguments: argparse.Namespace) -> int:
    from fyke.cli.progress import say

    if arguments.changes and not arguments.output:
        raise BadInputError("--changes chooses what goes to -o; give one, or -o - to print them")
    outputs = [v1.Output(to=to, changes=arguments.changes) for to in arguments.output]
    embedded = not state.is_served(arguments)
    async with state.open_job(arguments, write=True) as (peers, name):
        ref = v1.RunRef(job=name, number=arguments.run)
        accepted = await accept(peers.coordinator, ref, outputs, embedded=embedded)
    records = counted(accepted.counts.records, "record")
    say(f"{name}: run {accepted.ref.number} is published with {records}, and is the baseline")
    return 0
