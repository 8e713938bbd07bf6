"""Reads and writes the files that a person names."""

import json
import os
import sys
from pathlib import Path

from fyke.errors import BadInputError, FykeError


def not_utf8(name: str, line: int) -> BadInputError:
    return BadInputError(f"{name}:{line}: this is not UTF-8 text; save it as UTF-8")


def decode(name: str, content: bytes, errors: str = "strict") -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        return content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise not_utf8(name, line) from None


def sendable(text: str) -> str:
    """A file's name or an argument as a message can hold it, which is as UTF-8 only."""
    return text.encode(errors="replace").decode()


def read_bytes(name: str) -> bytes:
    """A file that was named on the command line; `-` is standard input."""
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise BadInputError(f"cannot read {name}: {error.strerror}") from None


def write_bytes(name: str | Path, content: bytes, *, private: bool = False) -> None:
    """Write a file that was named on the command line. A new `private` one is its owner's alone."""
    mode = 0o600 if private else 0o666
    try:
        with open(name, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(content)
    except OSError as error:
        raise FykeError(f"cannot write {name}: {error.strerror}") from None
