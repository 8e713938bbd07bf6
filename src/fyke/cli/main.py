"""The entry point. Only the chosen command's module is imported, so that starting is quick.

A command's module has `configure(parser)` and `async def run(arguments) -> int`.
"""

import argparse
import contextlib
import importlib
import os
import sys
from typing import NoReturn

from fyke.errors import FykeError
from fyke.model.version import __version__
from fyke.runtime.init_process import continue_under_init
from fyke.runtime.memory import pause_collector

# Exit statuses, besides those of the errors.
LOSSES = 3
INTERRUPTED = 130

COMMANDS = {
    "run": "crawl a job into records; the same command resumes it",
    "scrape": "get records from a URL, with no rules",
    "crawl": "list a site's pages or links, with no rules",
    "extract": "run rules on given pages, with no crawl",
    "fetch": "fetch one URL",
    "urls": "expand a URL template",
    "check": "check a job, or print it as YAML",
    "test": "run a job's tests on saved pages, or add one",
    "learn": "write rules from the values of one record",
    "repair": "propose new rules after a site's redesign",
    "why": "explain what became of a URL",
    "replay": "run a job's rules on its archive, with no requests",
    "export": "write a run's records, failures, starts or archive",
    "accept": "publish a held run, and make it the baseline",
    "serve": "serve some or all of the services",
    "mcp": "serve tools for an assistant, over the Model Context Protocol",
    "jobs": "list the jobs",
    "status": "show a job's progress",
    "pause": "pause a served job",
    "resume": "resume a paused job",
    "cancel": "cancel a job's run",
    "delete": "delete a job and its records",
    "add": "give a running job more URLs",
    "rules": "manage the rule registry",
    "cookies": "manage cookie sessions",
    "keygen": "make a key for signed requests, and print its public directory",
}
_CRAWLING = ("run", "crawl", "replay")
# Starting and ending are much of these commands' time.
_SHORT_LIVED = (*_CRAWLING, "extract", "scrape", "learn", "repair", "check", "test")


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fyke", description="Turn websites into typed records from declarative rules."
    )
    parser.add_argument("--version", action="version", version=f"fyke {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"fyke.cli.{name}")
            module.configure(command)
            command.set_defaults(command=module.run)
    return parser


def run_command(argv: list[str]) -> int:
    arguments = _parser(argv[0] if argv else "").parse_args(argv or ["--help"])
    if argv[0] in _CRAWLING and not arguments.server:
        from fyke.hosting.processes import fork_spares

        fork_spares()
    import uvloop

    status: int = uvloop.run(arguments.command(arguments))
    return status


def _open_closed_streams() -> None:
    """Point closed standard streams at /dev/null, so that no file takes their place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)


def _status_of(argv: list[str]) -> int:
    try:
        status = run_command(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has had enough, as `head` does.
        return 0
    except (FykeError, OSError) as error:
        with contextlib.suppress(OSError):
            print(f"fyke: {error}", file=sys.stderr)
        return error.exit_status if isinstance(error, FykeError) else 1
    return status


def main() -> NoReturn:
    # Read when gRPC is imported. Its own log lines are no use to a user.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    _open_closed_streams()
    continue_under_init()
    argv = sys.argv[1:]
    short_lived = bool(argv) and argv[0] in _SHORT_LIVED
    if short_lived:
        # The command switches it on again.
        pause_collector()
    status = _status_of(argv)
    # What came before an error is still output, unless nothing can take it.
    for stream in (sys.stdout, sys.stderr) if status != INTERRUPTED else ():
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if short_lived:
        # All is closed, and taking the interpreter apart would add a tenth to a short run.
        os._exit(status)
    sys.exit(status)
