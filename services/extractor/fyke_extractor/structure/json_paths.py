"""Writing the keys that lead to a JSON value as a jpath step."""

import re
from collections.abc import Iterable

_NAME = re.compile(r"[A-Za-z_]\w*")

Path = tuple[str | int, ...]


def segment(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if _NAME.fullmatch(key) else f"[{json_string(key)}]"


def json_string(text: str) -> str:
    return "'" + re.sub(r"[\\']", r"\\\g<0>", text) + "'"


def joined(segments: Iterable[str]) -> str:
    path = "".join(segments)
    return "jpath " + (path[1:] if re.match(r"\.\w", path) else "$" + path)


def jpath_step(keys: Iterable[str | int]) -> str:
    return joined(map(segment, keys))
