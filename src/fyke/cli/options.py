"""Options that several commands share."""

import argparse
import ipaddress
import os
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fyke.runtime.peers import Peers

DEFAULT_SERVER = "127.0.0.1:7700"


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no network; write as 10.0.0.0/8") from None


def add_set(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=name_and_value,
        metavar="NAME=VALUE",
        help="override one of the job's params",
    )


def add_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", help="the job's name, in place of the one that its files give")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="OUT",
        help="a file or URL, whose ending or scheme picks the format (default: standard output)",
    )


def add_allow_net(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-net",
        action="append",
        default=[],
        type=network,
        metavar="CIDR",
        help="allow requests to this loopback or private network",
    )


def add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE",
        help="a Python file that defines processors for the proc step",
    )


def add_state(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--state", metavar="DIR", help="where jobs keep their state (default: .fyke)"
    )


def add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        default=os.environ.get("FYKE_SERVER"),
        metavar="ADDR",
        help="use the services at HOST:PORT; commas separate several (or FYKE_SERVER)",
    )


def connect(arguments: argparse.Namespace) -> AbstractAsyncContextManager["Peers"]:
    """The services at --server, or at the address of a plain `fyke serve`."""
    from fyke.runtime import remote

    return remote.connect(arguments.server or DEFAULT_SERVER)


def open_services(
    arguments: argparse.Namespace, names: list[str]
) -> AbstractAsyncContextManager["Peers"]:
    """The services at --server, or else the named ones, hosted in this process."""
    if arguments.server:
        return connect(arguments)
    from fyke.runtime.services import host
    from fyke.runtime.settings import Settings

    given = vars(arguments)
    return host(
        names, Settings.local(given.get("state"), arguments.allow_net, given.get("plugin", ()))
    )
