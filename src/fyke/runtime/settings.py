"""What the operator decides for a process."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

# Within the state folder: that of `fyke serve`. The others are named for their jobs.
SERVER_FOLDER = "_server"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The configuration that every service in a process is started with."""

    # The folder for SQLite files, unless there is a database URL.
    state: Path = Path(".fyke")
    database_url: str = ""
    # Answer questions about the state, and change nothing.
    read_only: bool = False
    # Trust: the job's author is the operator, so a job may reach the private hosts and write to
    # the places that it names. Only this and the `allow_` fields may loosen a guard.
    trusted: bool = False
    # Life cycle: do the work that is given and exit, with no schedules and no waiting for peers.
    embedded: bool = False
    # The source IP that the fetcher is tied to.
    egress: str = ""
    # Networks, as CIDR, that the address guard lets through.
    allow_net: tuple[str, ...] = ()
    # Folders and URL prefixes that a submitted job may write to.
    allow_output: tuple[str, ...] = ()
    # Python files that define processors.
    plugins: tuple[str, ...] = ()
    # Where the console listens, as HOST:PORT.
    console: str = "127.0.0.1:7701"
    # Host names, besides its own, that the console answers to.
    console_hosts: tuple[str, ...] = ()
    # The most calls, and the most streams, that each of gRPC and HTTP has in hand at once.
    max_calls: int = 1000
    # What callers must present. Empty: nothing.
    token: str = field(default="", repr=False)

    @classmethod
    def local(
        cls,
        state: str | os.PathLike[str] | None = None,
        allow_net: Iterable[str] = (),
        plugins: Iterable[str] = (),
    ) -> Self:
        """Settings for services that a user runs inside their own command or program."""
        return cls(
            trusted=True,
            embedded=True,
            state=Path(state or cls.state),
            allow_net=tuple(allow_net),
            plugins=tuple(plugins),
        )

    def database_for(self, service: str) -> str | Path:
        return self.database_url or self.state / f"{service}.db"
