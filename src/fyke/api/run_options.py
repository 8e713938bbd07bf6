"""The options of a run, for the command and for Python alike."""

import os
from collections.abc import Sequence
from typing import TypedDict

from fyke.errors import BadInputError


class RunOptions(TypedDict, total=False):
    """The keywords of `fyke.run`. Each is the option of `fyke run` that has the same name."""

    state: str | os.PathLike[str] | None
    server: str | None
    token: str | None
    name: str | None
    start: Sequence[str]
    fresh: bool
    resume: bool
    retry_failed: bool
    sample: int
    changes: bool
    allow_net: Sequence[str]
    plugins: Sequence[str]
    # Only in Python: raise LossError for any loss.
    strict: bool
    replay: bool
    # For a replay: WARC files to read in place of the job's own archive.
    archives: Sequence[str]


def check_options(options: RunOptions) -> None:
    """Refuse unknown options, and those that contradict each other."""
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"run has no option {min(unknown)}")
    for name in ("start", "allow_net", "plugins", "archives"):
        if isinstance(options.get(name), str):
            raise TypeError(f"{name} takes a list")
    if sum(bool(options.get(name)) for name in ("fresh", "resume", "retry_failed")) > 1:
        raise BadInputError("give at most one of fresh, resume and retry_failed")
    if options.get("sample", 0) < 0:
        raise BadInputError("sample: give a number of pages")
    if options.get("archives") and not options.get("replay"):
        raise BadInputError("archives are read only with replay=True")
