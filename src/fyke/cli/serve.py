"""fyke serve: some or all of the services, in one process."""

import argparse
import contextlib
import ipaddress
import os
import re
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fyke.cli.options import DEFAULT_SERVER, network
from fyke.cli.running import positive
from fyke.errors import BadInputError
from fyke.hosting.served import DISCOVERED, ServedProcess, ServeOptions
from fyke.runtime.rpc.addresses import Address
from fyke.runtime.rpc.credentials import Credentials
from fyke.runtime.settings import SERVER_FOLDER, Settings

SERVICES = (*DISCOVERED, "console")


def _one_of(*choices: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{text!r} is not one of {', '.join(choices)}")
        return text.lower()

    return check


def _ip(text: str) -> str:
    return str(ipaddress.ip_address(text))


def _database(text: str) -> str:
    if not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("it must be a postgresql:// URL")
    return text


def _peer(text: str) -> list[tuple[str, str]]:
    service, _, address = text.rpartition("=")
    services = [_one_of(*DISCOVERED)(service)] if service else DISCOVERED
    return [(name, str(Address.parse(address))) for name in services]


def _for_a_console(peers: list[list[tuple[str, str]]]) -> list[tuple[str, str]]:
    """Leave out what is at a coordinator's address, since the coordinator passes those calls on."""
    pairs = [pair for each in peers for pair in each]
    return [
        (name, at)
        for name, at in pairs
        if name == "coordinator" or ("coordinator", at) not in pairs
    ]


class _Option(NamedTuple):
    name: str
    metavar: str
    help: str
    convert: Callable[[str], Any] = str
    default: Any = ""
    repeats: bool = False

    @property
    def variable(self) -> str:
        return f"FYKE_{self.name.upper().replace('-', '_')}"

    def read(self, arguments: argparse.Namespace) -> Any:
        source, texts = f"--{self.name}", getattr(arguments, self.name)
        if not texts:
            source, text = self.variable, os.environ.get(self.variable, "")
            texts = re.split(r"[,\n]", text) if self.repeats else [text]
        try:
            values = tuple(self.convert(text.strip()) for text in texts if text.strip())
        except (ValueError, BadInputError, argparse.ArgumentTypeError) as error:
            raise BadInputError(f"{source}: {error}") from None
        if self.repeats:
            return values
        return values[-1] if values else self.default


_OPTIONS = (
    _Option("listen", "HOST:PORT", f"for gRPC (default: {DEFAULT_SERVER})", Address.parse, None),
    _Option(
        "console",
        "HOST:PORT",
        f"for the console (default: {Settings.console})",
        Address.parse,
        None,
    ),
    _Option("console-host", "NAME", "a host name that the console answers to", repeats=True),
    _Option("metrics", "HOST:PORT", "for Prometheus (default: off)", Address.parse, None),
    _Option("health", "HOST:PORT", "a plain port for health checks alone", Address.parse, None),
    _Option("state", "DIR", "for SQLite files (default: .fyke)", default=".fyke"),
    _Option("database", "URL", "keep state in PostgreSQL instead", _database),
    _Option("consul", "URL", "register with this Consul agent, and find peers there"),
    _Option("consul-token", "TOKEN", "Consul's ACL token"),
    _Option("advertise", "HOST", "where peers reach this process (default: --listen's host)"),
    _Option("peer", "[SERVICE=]HOST:PORT", "a peer at a fixed address", _peer, repeats=True),
    _Option("egress", "IP", "the fetcher's source address", _ip),
    _Option("allow-net", "CIDR", "a private network that jobs may reach", network, repeats=True),
    _Option("allow-output", "PLACE", "a folder or URL that jobs may write under", repeats=True),
    _Option("plugin", "FILE", "a Python file that defines processors", repeats=True),
    _Option("token", "TOKEN", "asked of callers, and shown to peers"),
    _Option("metrics-token", "TOKEN", "asked of Prometheus (default: the token)"),
    _Option("tls-cert", "FILE", "this process's certificate, for mutual TLS"),
    _Option("tls-key", "FILE", "the certificate's key"),
    _Option("tls-ca", "FILE", "the authority that signs peers' and callers' certificates"),
    _Option("tls-name", "NAME", "the name in peers' certificates (default: their host)"),
    _Option(
        "max-calls", "N", "calls, and streams, in hand at once (default: 1000)", positive, 1000
    ),
    _Option("drain-seconds", "N", "time to finish work after SIGTERM (default: 25)", positive, 25),
    _Option(
        "log-format",
        "FORMAT",
        "json or text (default: text on a terminal)",
        _one_of("json", "text"),
    ),
    _Option(
        "log-level", "LEVEL", "default: info", _one_of("debug", "info", "warning", "error"), "info"
    ),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each option is also a variable: --allow-net is FYKE_ALLOW_NET, with commas between values."
    )
    parser.add_argument(
        "services", nargs="*", metavar="SERVICE", help=f"{', '.join(SERVICES)} (default: all)"
    )
    for option in _OPTIONS:
        parser.add_argument(
            f"--{option.name}",
            dest=option.name,
            action="append",
            metavar=option.metavar,
            help=option.help,
        )


async def run(arguments: argparse.Namespace) -> int:
    given = argparse.Namespace(
        **{option.name.replace("-", "_"): option.read(arguments) for option in _OPTIONS}
    )
    options = _resolve(arguments.services, given)
    _check_exposure(options)
    if "fetcher" in options.services and given.egress:
        _check_egress(given.egress)
    await ServedProcess(options).run()
    return 0


def _resolve(named: list[str], given: argparse.Namespace) -> ServeOptions:
    if unknown := [name for name in named if name not in SERVICES]:
        raise BadInputError(
            f"there is no service {unknown[0]!r}; choose from {', '.join(SERVICES)}"
        )
    services = tuple(dict.fromkeys(named)) or SERVICES
    finds_peers = bool(given.consul or given.peer)
    if services == ("console",):
        listen, console = None, given.listen or given.console
        peers = [_for_a_console(given.peer if finds_peers else [_peer(DEFAULT_SERVER)])]
    else:
        listen, console = given.listen or Address.parse(DEFAULT_SERVER), given.console
        peers = given.peer
    console = console or Address.parse(Settings.console)
    fixed_peers: dict[str, list[str]] = {}
    for service, address in (pair for pairs in peers for pair in pairs):
        fixed_peers.setdefault(service, []).append(address)
    main = listen or console
    return ServeOptions(
        services=services,
        settings=Settings(
            state=Path(given.state, SERVER_FOLDER),
            database_url=given.database,
            egress=given.egress,
            allow_net=given.allow_net,
            allow_output=given.allow_output,
            plugins=given.plugin,
            console=str(console),
            console_hosts=given.console_host,
            max_calls=given.max_calls,
            token=given.token,
        ),
        credentials=Credentials(
            token=given.token,
            tls_cert=given.tls_cert,
            tls_key=given.tls_key,
            tls_ca=given.tls_ca,
            tls_name=given.tls_name,
        ),
        listen=listen,
        health=given.health or (Address(main.host, 0) if given.consul else None),
        metrics=given.metrics,
        metrics_token=given.metrics_token or given.token,
        advertise=given.advertise
        or (_own_ip() if given.consul and main.is_wildcard else main.host),
        consul=given.consul,
        consul_token=given.consul_token,
        fixed_peers=fixed_peers,
        workers=not named and not finds_peers,
        log=(given.log_format or ("text" if sys.stderr.isatty() else "json"), given.log_level),
        drain_seconds=given.drain_seconds,
    )


def _own_ip() -> str:
    """The IP address of this machine's name, which in a container is the container's."""
    with contextlib.suppress(OSError):
        ip = socket.gethostbyname(socket.gethostname())
        if not ipaddress.ip_address(ip).is_loopback:
            return ip
    raise BadInputError("peers need this machine's address; give --advertise HOST")


def _check_egress(ip: str) -> None:
    """Refuse a source IP that is not ours: the fetcher would look healthy and fail every page."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in ip else socket.AF_INET) as probe:
            probe.bind((ip, 0))
    except OSError as error:
        raise BadInputError(f"--egress: cannot send from {ip}: {error.strerror}") from None


def _check_exposure(options: ServeOptions) -> None:
    token, tls = options.credentials.token, options.credentials.tls
    console = Address.parse(options.settings.console) if "console" in options.services else None
    either = "a token (FYKE_TOKEN) or mutual TLS (FYKE_TLS_CERT, FYKE_TLS_KEY, FYKE_TLS_CA)"
    for address, guarded, remedy in (
        (options.listen, token or tls, either),
        (options.metrics, options.metrics_token or tls, either),
        (console, token, "a token (FYKE_TOKEN)"),
    ):
        if address and not address.is_loopback and not guarded:
            raise BadInputError(f"{address} is open to other machines, so it needs {remedy}")
