"""`fyke jobs`."""

import argparse

from fyke.cli import state
from fyke.cli.table import aligned
from fyke.model.labels import state_name


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_place_options(parser)


async def run(arguments: argparse.Namespace) -> int:
    rows = [("JOB", "RUN", "STATE", "PAGES", "QUEUED", "FAILED", "RECORDS", "NEXT RUN")]
    async for _, job in state.every_job(arguments):
        latest, counts = job.latest, job.latest.counts
        totals = (counts.done, counts.pending + counts.leased, counts.failed, counts.records)
        done, queued, failed, records = (f"{total:,}" for total in totals)
        condition = (
            state_name(latest) + " with losses" * bool(latest.losses) if latest.state else "-"
        )
        if state.is_interrupted(arguments, latest):
            condition = "interrupted"
        due = job.next_run.ToJsonString() if job.HasField("next_run") else "-"
        number = str(latest.ref.number or "-")
        rows.append((job.name, number, condition, done, queued, failed, records, due))
    print(aligned(rows))
    return 0
