"""What the operator decides for a process."""

from dataclasses import dataclass
from pathlib import Path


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

    def database_for(self, service: str) -> str | Path:
        return self.database_url or self.state / f"{service}.db"
