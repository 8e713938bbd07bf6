"""`fyke delete JOB`."""

import argparse
import shutil

from fyke import v1
from fyke.cli import state


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_job_options(parser, required=True)


async def run(arguments: argparse.Namespace) -> int:
    served = state.is_served(arguments)
    async with state.open_job(arguments, write=True) as (peers, name):
        await peers.coordinator.delete_job(v1.DeleteJobRequest(name=name))
    if not served:
        shutil.rmtree(state.state_folder(arguments) / name)
    print(f"{name} is deleted")
    return 0
