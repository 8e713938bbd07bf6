"""What the front ends share for writing steps and templates."""

import itertools
import re
from collections.abc import Collection
from pathlib import PurePath

from fyke import v1

# How deep blocks or nodes may nest.
MAX_NESTING = 16

_SECRET_OR_BRACE = re.compile(r"(\{(?:secret|login)\.\w+\})|[{}]")


def escape_braces(text: str) -> str:
    """The template that gives this text. {secret.NAME} stays a secret."""
    return _SECRET_OR_BRACE.sub(lambda found: found[1] or found[0] * 2, text)


def slashed(pattern: str) -> str:
    """A regex as a step's /RE/, which must be one line and not end early."""
    spellings = {"/": r"\/", "\n": r"\n", "\r": r"\r", "\\\n": r"\n"}
    respelt = re.sub(r"(?s)\\.|/(?=\s)|[\n\r]", lambda m: spellings.get(m[0], m[0]), pattern)
    return f"/{respelt}/"


def chain(*steps: str) -> v1.Chain | None:
    return v1.Chain(steps=steps) if steps else None


def unused(name: str, taken: Collection[str]) -> str:
    """The name, with a number if it is taken."""
    if name not in taken:
        return name
    numbers = itertools.chain(range(2, 10), itertools.count(len(taken)))
    numbered = (f"{name}{number}" for number in numbers)
    return next(each for each in numbered if each not in taken)


def as_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:60] or "job"


def name_of_file(file: str) -> str:
    return as_name(PurePath(file).stem)
