"""fyke check: find a job's mistakes without a request, or print it as our job file."""

import argparse
import sys

from fyke import languages, v1
from fyke.cli import options
from fyke.cli.progress import say
from fyke.errors import BadInputError
from fyke.languages.jobfile import printer
from fyke.model import records
from fyke.model.labels import counted
from fyke.web import secrets


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", nargs="*", metavar="JOB", help="a job's file; several make one job")
    parser.add_argument("--as", dest="form", choices=["yaml"], help="print it as a Fyke job file")
    parser.add_argument(
        "--schema", action="store_true", help="print the job file's JSON Schema, for editors"
    )
    options.add_set(parser)
    options.add_plugin(parser)


async def run(arguments: argparse.Namespace) -> int:
    if arguments.schema:
        sys.stdout.write(printer.schema_text())
        return 0
    if not arguments.job:
        raise BadInputError("name a job's file, or give --schema")
    # A conversion needs no processors at hand.
    plugins = None if arguments.form else arguments.plugin
    loaded = languages.load_job(arguments.job, dict(arguments.set), plugins=plugins)
    for warning in loaded.warnings:
        say(warning)
    if not arguments.form:
        _check_outputs(loaded)
    text = printer.to_yaml(loaded.job) if arguments.form else f"{_summary(loaded.job)}\n"
    # A job file is UTF-8, whatever the terminal's locale.
    sys.stdout.buffer.write(text.encode())
    return 0


def _check_outputs(loaded: languages.LoadedJob) -> None:
    """Whether each suits the job's tables. One with a secret is known only where the job runs."""
    for output in loaded.job.outputs:
        from fyke.sinks.plan import check_inputs_are_spared, plan_for
        from fyke.sinks.policy import TRUSTED

        if not secrets.names_in(output.to):
            plan_for(output, loaded.job, TRUSTED)
            check_inputs_are_spared([output], loaded.job, loaded.paths)


def _summary(job: v1.Job) -> str:
    rules = filter(records.gives_records, job.rules)
    tables = dict.fromkeys(records.table_of(job, rule) for rule in rules)
    counts = f"{counted(len(job.starts), 'start')}, {counted(len(job.rules), 'rule')}"
    return f"{job.name}: ok ({counts}{'; tables: ' * bool(tables)}{', '.join(tables)})"
