"""`fyke resume JOB`."""

import argparse

from fyke import v1
from fyke.cli import state

configure = state.add_job_options


async def run(arguments: argparse.Namespace) -> int:
    async with state.open_job(arguments, served=True) as (peers, name):
        response = await peers.coordinator.resume_run(v1.ResumeRunRequest(run=v1.RunRef(job=name)))
    print(f"{name}: run {response.run.ref.number} is running")
    return 0
