"""fyke repair: propose new rules from a job's last good records, and make them if accepted."""

import argparse
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from fyke import v1
from fyke.cli import options, state
from fyke.cli.interrupts import ending_at_interrupt
from fyke.cli.preview import parse_lines, show_records
from fyke.cli.progress import printable, say
from fyke.errors import ConflictError, FykeError, NotFoundError
from fyke.hosting.session import jobs_in
from fyke.languages import LoadedJob, load_job
from fyke.languages.editing.repairs import apply_changes
from fyke.runtime.memory import tune_collector
from fyke.runtime.peers import Peers
from fyke.runtime.services import host
from fyke.runtime.settings import Settings

SHOWN_RECORDS = 2
NOT_ACCEPTED = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", nargs="+", metavar="JOB", help="the job's file or files")
    parser.add_argument("-y", "--yes", action="store_true", help="accept without being asked")
    options.add_set(parser)
    options.add_allow_net(parser)
    options.add_plugin(parser)
    state.add_place_options(parser)


def _report(repair: v1.RepairResponse) -> str:
    lines = []
    for change in repair.changes:
        rule = repair.job.rules[change.rule].name or f"#{change.rule + 1}"
        lines.append(f"rule {rule}, {change.field}")
        lines += [f"  - {printable(step)}" for step in change.before.steps]
        lines += [f"  + {printable(step)}" for step in change.after.steps]
    before, after = parse_lines(repair.before), parse_lines(repair.after)
    for table in dict.fromkeys(record["_table"] for record in before + after):
        old, new = (
            [each for each in found if each["_table"] == table] for found in (before, after)
        )
        if old != new:
            for title, records in (("before", old), ("after", new)):
                lines.append(f"\n{table} {title}: {len(records):,} on the sampled pages")
                lines.append(show_records(records, SHOWN_RECORDS))
    return "\n".join(lines)


def _repaired(loaded: LoadedJob, repair: v1.RepairResponse, params: dict[str, str]) -> v1.Source:
    """The file to write. It is a new one, unless it is the job's own."""
    source = apply_changes(loaded.sources[0], repair, params)
    if source.name != loaded.sources[0].name and Path(source.name).exists():
        raise ConflictError(f"the repaired job would replace {source.name}; move that file away")
    return source


def _accepted(name: str) -> bool:
    print(f"Write {name}? [y/N] ", end="", file=sys.stderr, flush=True)
    with ending_at_interrupt():
        answer = sys.stdin.readline()
    if not answer.endswith("\n") or not sys.stdin.isatty():
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def _write(source: v1.Source, original: v1.Source) -> None:
    path = Path(source.name).resolve()
    draft = path.with_name(f".{path.name}.new")
    try:
        encoding = "utf-8"
        if source.name == original.name:
            present = path.read_bytes()
            encoding = json.detect_encoding(present)
            if present.decode(encoding, "replace") != original.text:
                raise ConflictError(f"{source.name} has been edited meanwhile; run this again")
            draft.touch(path.stat().st_mode)
        draft.write_bytes(source.text.encode(encoding))
        draft.replace(path)
    except OSError as error:
        raise FykeError(f"cannot write {source.name}: {error.strerror}") from None


@asynccontextmanager
async def _services(arguments: argparse.Namespace, name: str) -> AsyncIterator[Peers]:
    if state.is_served(arguments):
        async with options.connect(arguments) as peers:
            yield peers
        return
    folder = state.state_folder(arguments)
    if name not in jobs_in(folder):
        raise NotFoundError(f"{name} has no run in {folder} to repair it from; see `fyke learn`")
    settings = Settings.local(folder, arguments.allow_net, arguments.plugin)
    async with (
        host(["cookies", "extractor", "fetcher"], settings) as peers,
        host(["coordinator"], replace(settings, state=folder / name, read_only=True), peers),
    ):
        yield peers


async def run(arguments: argparse.Namespace) -> int:
    params = dict(arguments.set)
    loaded = load_job(arguments.job, params)
    async with _services(arguments, loaded.job.name) as peers:
        request = v1.RepairJobRequest(job=loaded.job, name=loaded.job.name)
        tune_collector()
        with ending_at_interrupt():
            repair = (await peers.coordinator.repair_job(request)).repair
    print(_report(repair) if repair.changes else "No rule was changed.", flush=True)
    for note in repair.notes:
        say(f"note: {note}")
    if not repair.changes:
        return 0
    source = _repaired(loaded, repair, params)
    if not arguments.yes and not _accepted(source.name):
        say("Nothing was written; --yes accepts the change.")
        return NOT_ACCEPTED
    _write(source, loaded.sources[0])
    say(f"Wrote {source.name}.")
    return 0
