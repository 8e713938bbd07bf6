"""`fyke status [JOB]`."""

import argparse
from contextlib import aclosing

from fyke import v1
from fyke.api.submitting import RunHandle
from fyke.cli import running, state
from fyke.cli.main import INTERRUPTED, LOSSES
from fyke.cli.progress import Progress, printable, summary
from fyke.model.labels import state_name


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_job_options(parser)
    parser.add_argument("--run", type=running.positive, metavar="N", help="default: the latest")
    parser.add_argument("--watch", action="store_true", help="follow the run until it ends")
    parser.add_argument("--json", action="store_true", help="print the fyke.v1.Run message")


async def run(arguments: argparse.Namespace) -> int:
    async with state.open_job(arguments) as (peers, name):
        request = v1.GetRunRequest(run=v1.RunRef(job=name, number=arguments.run))
        response = await peers.coordinator.get_run(request)
        latest = response.run
        if arguments.watch:
            progress = Progress(records_on_terminal=False)
            watched = RunHandle(peers.coordinator, response.job, latest, False, False)
            async with aclosing(watched.watch()) as updates:
                async for latest in updates:
                    if state.is_interrupted(arguments, latest):
                        break
                    progress.show(latest)
            progress.clear()
        if interrupted := state.is_interrupted(arguments, latest):
            # Its process may have finished it since it was read.
            latest = (await peers.coordinator.get_run(v1.GetRunRequest(run=latest.ref))).run
            interrupted = state.is_interrupted(arguments, latest)
    if interrupted:
        latest.obstacle = "no process is running it; the command that started it resumes it"
    if arguments.json:
        from google.protobuf.json_format import MessageToJson

        print(MessageToJson(latest, preserving_proto_field_name=True))
    else:
        condition = "interrupted" if interrupted else state_name(latest)
        heading = f"{name}: run {latest.ref.number} is {condition}"
        lines = [f"{heading}, as of {latest.updated.ToDatetime():%Y-%m-%d %H:%M:%S} UTC"]
        lines += [*summary(latest), *[f"  waiting  {latest.obstacle}"] * bool(latest.obstacle)]
        print(*map(printable, lines), sep="\n")
    if arguments.watch and interrupted:
        return INTERRUPTED
    return LOSSES if arguments.watch and latest.losses else 0
