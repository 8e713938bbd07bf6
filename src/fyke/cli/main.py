"""The entry point. Only the chosen command's module is imported, so that starting is quick.

A command's module has `configure(parser)` and `async def run(arguments) -> int`.
"""

import argparse
import contextlib
import importlib
import os
import sys
from typing import NoReturn

from fyke.cli.commands import COMMANDS, example_of, overview
from fyke.errors import FykeError
from fyke.model.version import __version__
from fyke.runtime.init_process import continue_under_init
from fyke.runtime.memory import pause_collector, tune_collector

# Exit statuses, besides those of the errors.
LOSSES = 3
INTERRUPTED = 130

_CRAWLING = ("run", "crawl", "replay")
# These load much, and switch the garbage collector on themselves when they have.
_LOADING = (*_CRAWLING, "extract", "scrape", "learn", "repair", "check", "test", "export", "serve")
_SERVERS = ("serve", "mcp")


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fyke",
        usage="fyke [-h] [--version] COMMAND ...",
        description=f"Turn websites into typed records from declarative rules.\n{overview()}",
        epilog="`fyke COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fyke {__version__}")
    commands = parser.add_subparsers(
        prog="fyke", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    # The others are needed only to be listed in an error.
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        description = f"{COMMANDS[name][0]}. Example: {example_of(name)}"
        command = commands.add_parser(name, description=description, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"fyke.cli.{name}")
            module.configure(command)
            command.set_defaults(command=module.run)
    return parser


def run_command(argv: list[str]) -> int:
    arguments = _parser(argv[0] if argv else "").parse_args(argv or ["--help"])
    from fyke.runtime.cores import favor_throughput

    favor_throughput()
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
    # A site's text may have characters that the terminal's locale lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    continue_under_init()
    argv = sys.argv[1:]
    command = argv[0] if argv else ""
    if command in _LOADING:
        pause_collector()
    else:
        tune_collector()
    status = _status_of(argv)
    # What came before an error is still output, unless nothing can take it.
    for stream in (sys.stdout, sys.stderr) if status != INTERRUPTED else ():
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if command not in _SERVERS:
        # All is closed, and taking the interpreter apart would add a tenth to a short run.
        os._exit(status)
    sys.exit(status)
