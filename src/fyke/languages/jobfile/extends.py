"""`extends`: a job file that starts from the keys of others."""

import os
from collections.abc import Callable
from dataclasses import replace

from fyke.errors import BadInputError
from fyke.languages.jobfile.document import YamlNode
from fyke.languages.locations import SourceError, shorten

MAX_FILES = 100
# Each is a list, even where one item is written alone, as a mapping.
_LISTS = ("start", "rules", "output", "tests")

# Gives the parsed file at a path.
ReadFile = Callable[[str], YamlNode]


def resolve(root: YamlNode, read: ReadFile) -> YamlNode:
    """The file's keys, laid over those of the files that it extends."""
    count = 0

    def resolved(node: YamlNode, chain: tuple[str, ...]) -> YamlNode:
        nonlocal count
        if not isinstance(node.value, dict) or "extends" not in node.value:
            return node
        own, inherited = dict(node.value), dict[str, YamlNode]()
        for named in _items(own.pop("extends")):
            path = _path_of(named)
            if path in chain:
                raise named.place.error(f"{shorten(path)} would extend itself")
            if (count := count + 1) > MAX_FILES:
                raise named.place.error(f"a job extends at most {MAX_FILES} files")
            base = resolved(_read(path, named, read), (*chain, path))
            if not isinstance(base.value, dict):
                raise named.place.error(f"{shorten(path)} is no job file")
            inherited = _merged(inherited, _with_lists_joined(inherited, base.value))
        inherited.pop("name", None)
        return replace(node, value=_merged(inherited, own))

    return resolved(root, (os.path.normpath(root.place.file),))


def _items(node: YamlNode) -> list[YamlNode]:
    return node.value if isinstance(node.value, list) else [] if node.is_null else [node]


def _path_of(named: YamlNode) -> str:
    if not isinstance(named.value, str) or not named.value.lower().endswith(
        (".yaml", ".yml", ".json")
    ):
        raise named.place.error("`extends` takes the names of YAML or JSON job files")
    folder = os.path.dirname(named.place.file)  # noqa: PTH120
    return os.path.normpath(os.path.join(folder, named.value))  # noqa: PTH118


def _read(path: str, named: YamlNode, read: ReadFile) -> YamlNode:
    try:
        return read(path)
    except SourceError:
        raise
    except BadInputError as error:
        raise named.place.error(str(error)) from None


def _with_lists_joined(
    earlier: dict[str, YamlNode], later: dict[str, YamlNode]
) -> dict[str, YamlNode]:
    """Files that are extended side by side all give their starts, rules and outputs."""
    joined = dict(later)
    for key in earlier.keys() & later.keys() & set(_LISTS):
        # Two of them may have inherited the same item.
        items = {item.place: item for item in (*_items(earlier[key]), *_items(later[key]))}
        joined[key] = replace(later[key], value=list(items.values()))
    return joined


def _merged(
    under: dict[str, YamlNode], over: dict[str, YamlNode], at: tuple[str, ...] = ()
) -> dict[str, YamlNode]:
    merged, pending = {}, list(over)
    for key, below in under.items():
        if key not in over:
            merged[key] = below
            continue
        # A param may use those above it, so new keys keep their place before this one.
        merged |= {new: over[new] for new in pending[: pending.index(key)] if new not in under}
        above, path = over[key], (*at, key)
        by_key = path == ("request", "headers") or (not at and key not in _LISTS)
        if by_key and isinstance(below.value, dict) and isinstance(above.value, dict):
            kept = below.value
            if at:
                restated = {name.lower() for name in above.value}
                kept = {name: node for name, node in kept.items() if name.lower() not in restated}
            above = replace(above, value=_merged(kept, above.value, path))
        merged[key] = above
    return merged | {key: node for key, node in over.items() if key not in merged}
