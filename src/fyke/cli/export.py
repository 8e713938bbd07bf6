"""`fyke export`: write what a run has stored, with no request to the site."""

import argparse
import sys
from pathlib import Path

from fyke import v1
from fyke.cli import options, state
from fyke.cli.main import LOSSES
from fyke.cli.running import positive
from fyke.errors import BadInputError, ConflictError, HeldError
from fyke.runtime.memory import tune_collector
from fyke.sinks import check_inputs_are_spared, export_run, reports
from fyke.sinks.destination import STANDARD_OUTPUT

_OBJECTS_PER_COLLECTION = 200_000
_MODES = {"upsert": v1.WRITE_MODE_UPSERT, "append": v1.WRITE_MODE_APPEND}


def configure(parser: argparse.ArgumentParser) -> None:
    state.add_job_options(parser)
    options.add_output(parser)
    parser.add_argument("--run", type=positive, metavar="N", help="default: the latest")
    parser.add_argument("--table", default="", metavar="NAME", help="only this table's records")
    parser.add_argument(
        "--as", dest="name", default="", metavar="NAME", help="the table's name at the destination"
    )
    parser.add_argument(
        "--mode",
        choices=_MODES,
        help="for a database or Delta Lake (default: upsert if the table has a key)",
    )
    parser.add_argument("--bom", action="store_true", help="mark CSV as UTF-8, for Excel")
    parser.add_argument(
        "--partial", action="store_true", help="write what an unfinished run has so far"
    )
    instead = parser.add_argument_group("instead of the records")
    for flag, summary in (
        ("--changes", "what was added, changed or removed since the run before"),
        ("--starts", "each start's pages and outcome"),
        ("--failed", "the URLs that were given up on, with the reason"),
        ("--skipped", "the URLs that were never requested, with the reason"),
        ("--archive", "the pages, as a .warc.gz file"),
    ):
        instead.add_argument(flag, action="store_true", help=summary)


async def run(arguments: argparse.Namespace) -> int:
    _check_choices(arguments)
    # Parsed records hold no cycles, and searching them for some takes as long as parsing them.
    tune_collector(_OBJECTS_PER_COLLECTION)
    common = {
        "table": arguments.table,
        "as": arguments.name,
        "mode": _MODES.get(arguments.mode),
        "changes": arguments.changes,
        "bom": arguments.bom,
    }
    outputs = [v1.Output(to=to, **common) for to in arguments.output or [STANDARD_OUTPUT]]
    async with state.open_job(arguments) as (peers, job_name):
        coordinator = peers.coordinator
        wanted = v1.RunRef(job=job_name, number=arguments.run)
        found = await coordinator.get_run(v1.GetRunRequest(run=wanted))
        ref = found.run.ref
        stored = await coordinator.get_job(v1.GetJobRequest(name=job_name))
        check_inputs_are_spared(outputs, found.job, _inputs(stored, arguments.job or job_name))
        if arguments.changes and found.run.replay:
            raise BadInputError(f"run {ref.number} is a replay, which has no changes")
        if arguments.starts:
            await reports.export_starts(coordinator, found.job, found.run, outputs)
        elif arguments.failed or arguments.skipped:
            asked = {v1.URL_STATE_FAILED: arguments.failed, v1.URL_STATE_SKIPPED: arguments.skipped}
            await reports.export_urls(
                coordinator, found.run, list(filter(asked.get, asked)), outputs
            )
        elif arguments.archive:
            _check_complete(found.run, arguments, can_wait=False)
            await reports.export_archive(coordinator, found.run, outputs)
        else:
            _check_complete(found.run, arguments, can_wait=state.is_served(arguments))
            if found.run.held:
                ref = _in_place_of_held(found.run, stored, arguments)
            chosen = bool(arguments.run or arguments.partial)
            if not await export_run(
                coordinator, ref, outputs, partial=arguments.partial, unless_held=not chosen
            ):
                return LOSSES
    return 0


def _in_place_of_held(
    held: v1.Run, stored: v1.GetJobResponse, arguments: argparse.Namespace
) -> v1.RunRef:
    """A held run's records are written only when it is named. Otherwise the baseline's are."""
    name = f"run {held.ref.number} of {held.ref.job} is held"
    if arguments.changes:
        raise HeldError(f"{name}, so it has no changes until `fyke accept` publishes it")
    if arguments.run:
        return held.ref
    how = f"--run {held.ref.number} reads it"
    for run in stored.runs:
        if run.state == v1.RUN_STATE_FINISHED and not (run.held or run.trial or run.replay):
            print(f"Writing run {run.ref.number}, since {name}; {how}.", file=sys.stderr)
            return run.ref
    raise HeldError(f"{name}; {how}")


def _inputs(stored: v1.GetJobResponse, named: str) -> list[Path]:
    """The job's files and those that its starts read, if they lie where they did for its run."""
    own = [Path(named), *(Path(source.name) for source in stored.sources)]
    read = [start.csv or start.list for start in stored.job.starts]
    return own + [path.parent / name for path in own for name in read if name]


def _check_choices(arguments: argparse.Namespace) -> None:
    names = ("changes", "starts", "failed", "skipped", "archive")
    chosen = [f"--{name}" for name in names if getattr(arguments, name)]
    if len(chosen) > 1 and chosen != ["--failed", "--skipped"]:
        raise BadInputError(f"{' and '.join(chosen)} write different things; export one at a time")
    if arguments.table and chosen and not arguments.changes:
        raise BadInputError(f"--table chooses among records, so it cannot go with {chosen[0]}")
    if arguments.archive and not arguments.output and sys.stdout.isatty():
        raise BadInputError("an archive is binary; name a file, as in -o pages.warc.gz")


def _check_complete(run: v1.Run, arguments: argparse.Namespace, *, can_wait: bool) -> None:
    """Refuse to export an unfinished run, whose part could pass for the whole."""
    if arguments.partial or run.state in (v1.RUN_STATE_EXPORTING, v1.RUN_STATE_FINISHED):
        return
    name = f"run {run.ref.number} of {run.ref.job}"
    if can_wait and run.state == v1.RUN_STATE_RUNNING:
        print(f"Following {name} until it ends.", file=sys.stderr)
        return
    condition = "was cancelled" if run.state == v1.RUN_STATE_CANCELLED else "has not finished"
    earlier = ", and --run chooses an earlier run" if run.ref.number > 1 else ""
    raise ConflictError(f"{name} {condition}; --partial writes what it has{earlier}")
