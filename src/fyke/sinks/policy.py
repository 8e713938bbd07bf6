"""Where a job may write."""

import os
from pathlib import Path
from typing import NamedTuple

from fyke.errors import ForbiddenError, command_hint
from fyke.runtime.settings import Settings


class OutputPolicy(NamedTuple):
    """The folders, buckets and networks to which a job's outputs may be written."""

    # The job's author is the operator, and may write anywhere.
    trusted: bool = False
    allow_output: tuple[str, ...] = ()
    allow_net: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings) -> "OutputPolicy":
        return cls(
            trusted=settings.trusted,
            allow_output=settings.allow_output,
            allow_net=settings.allow_net,
        )

    def local_path(self, path: str | Path) -> Path:
        """The file or folder that a job means, with links resolved, if it may write there."""
        if self.trusted:
            return _resolved(os.path.expanduser(path))  # noqa: PTH111
        real = _resolved(path)
        folders = (_resolved(entry) for entry in self.allow_output if "://" not in entry)
        if not any(real.is_relative_to(folder) for folder in folders):
            raise outside_allowed("folders")
        return real

    def check_object(self, url: str) -> None:
        """Refuse a URL that lies under no allowed prefix."""
        prefixes = (entry.rstrip("/") + "/" for entry in self.allow_output if "://" in entry)
        if not self.trusted and not url.startswith(tuple(prefixes)):
            raise outside_allowed("prefixes")


def _resolved(path: str | Path) -> Path:
    # Path.resolve raises RuntimeError on a loop of links; this leaves the error to the write.
    return Path(os.path.realpath(path))


TRUSTED = OutputPolicy(trusted=True)


def outside_allowed(places: str) -> ForbiddenError:
    hint = command_hint(f"the server's --allow-output {places}")
    return ForbiddenError(f"it is outside the {places} that the server's operator allows{hint}")
