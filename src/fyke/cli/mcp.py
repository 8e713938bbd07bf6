"""fyke mcp: tools for an assistant, on standard input and output."""

import argparse
import importlib.util

from fyke.cli import options
from fyke.errors import BadInputError, missing_extra
from fyke.runtime.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_allow_net(parser)
    parser.add_argument(
        "--allow-secret",
        action="append",
        default=[],
        metavar="NAME",
        help="let the assistant's jobs use {secret.NAME}, and so send it to any site",
    )
    options.add_plugin(parser)


async def run(arguments: argparse.Namespace) -> int:
    if not importlib.util.find_spec("mcp"):
        raise BadInputError(missing_extra("the MCP server", "mcp"))
    from fyke.mcp_server.policy import JobPolicy
    from fyke.mcp_server.server import serve

    # The URLs and rules come from a model, so the settings are those of a server.
    settings = Settings(allow_net=tuple(arguments.allow_net), plugins=tuple(arguments.plugin))
    await serve(settings, JobPolicy(arguments.allow_secret))
    return 0
