"""What the operator decides for a process."""

from dataclasses import dataclass, field
from pathlib import Path

# Within the state folder: that of `fyke serve`. The others are named for their jobs.
SERVER_FOLDER = "_server"


@dataclass(frozen=True, kw_only=True)
class Settings:
    # The folder for SQLite files, unless there is a database URL.
    state: Path = Path(".fyke")
    database_url: str = ""
    # Answer questions about the state, and change nothing.
    read_only: bool = False
    # The job's author is the operator: a job may reach the hosts and write the places it names.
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
    # What callers must present. Empty: nothing.
    token: str = field(default="", repr=False)
    # For the workers of `fyke serve`: how to log, and the folder to leave their metrics in.
    worker_log: tuple[str, str] | None = None
    worker_metrics: str = ""

    def database_for(self, service: str) -> str | Path:
        return self.database_url or self.state / f"{service}.db"
