"""What a JSON reply says around its records, in its keys and in its headers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_MAX_DEPTH = 4
# GraphQL nests its pageInfo as deeply as the query does.
_MAX_PAGE_INFO_DEPTH = 8
# What stands under these is about other pages, or is not the list.
_ASIDE = re.compile(r"prev(?:ious)?(?:page)?|first|last|facet\w*|aggregations|included|errors")
_MORE = re.compile(
    r"(?:has|is)?more(?:pages?|results|records|items|data|rows|available|itemsincollection)?"
    r"|hasnext(?:page)?|next(?:page)?(?:exists|available)?"
)
_CUT_OFF = re.compile(r"(?:is)?truncated|exceededtransferlimit")
_ENDED = re.compile(r"(?:is)?last(?:page)?|endof(?:records|stream|results|list)")
_HEADER_PREFIX = re.compile(r"x-(?:wp-|pagination-)?")
_CONTENT_RANGE = re.compile(r"(?:items |records )?(\d+)-\d+/(\d+)")

Path = tuple[str | int, ...]


class Entry(NamedTuple):
    """A member of the reply, or a header."""

    # In lower case, without punctuation or a prefix such as "@odata." or "hydra:".
    name: str
    value: Any
    # The keys that lead to it. For a header, its name alone.
    path: Path
    in_header: bool = False


def plain(key: str) -> str:
    return re.sub(r"[\W_]", "", re.split(r"[.:]", key)[-1].lower())


def whole(value: Any) -> int | None:
    is_whole = type(value) in (int, str) and re.fullmatch(r"[0-9]{1,20}", str(value))
    return int(value) if is_whole else None


class Envelope:
    """A reply's members outside its arrays, shallowest first, and then its headers."""

    def __init__(self, reply: Any, headers: Mapping[str, str]) -> None:
        members = _members(reply)
        if isinstance(reply, list):
            # Some APIs answer [envelope, records].
            is_pair = [type(each) for each in reply[:3]] == [dict, list]
            members = _members(reply[0], (0,)) if is_pair else members
            reply = reply[1] if is_pair else reply
        self.entries = [*sorted(members, key=lambda each: len(each.path)), *_in_headers(headers)]
        self.values = {entry.name: entry.value for entry in reversed(self.entries)}
        arrays = (each.value for each in self.entries if not _ASIDE.fullmatch(each.name))
        self.records: list[Any] = max(
            (each for each in (reply, *arrays) if isinstance(each, list)),
            key=lambda each: (bool(each) and isinstance(each[0], dict | list), len(each)),
            default=[],
        )

    @property
    def has_more(self) -> bool | None:
        """What the reply's flag says, if it has one."""
        for name, value, *_ in self.entries:
            if name.startswith("has") and type(value) in (int, str):
                value = {"true": True, "1": True, "false": False, "0": False}.get(
                    str(value).lower()
                )
            if not isinstance(value, bool):
                continue
            if _MORE.fullmatch(name):
                return value
            if self.records and (_ENDED.fullmatch(name) or (value and _CUT_OFF.fullmatch(name))):
                return not value if _ENDED.fullmatch(name) else True
        return None


def _members(value: Any, path: Path = ()) -> Iterator[Entry]:
    """{"rel": "next"} counts as a key, and {"total": {"value": 9}} as a total of 9."""
    if isinstance(value, dict) and len(path) < _MAX_PAGE_INFO_DEPTH:
        is_read = len(path) < _MAX_DEPTH or plain(str(path[-1])) == "pageinfo"
        for key, inner in value.items():
            name = plain(key)
            if is_read:
                is_wrapped = name == "total" and isinstance(inner, dict)
                yield Entry(name, inner.get("value") if is_wrapped else inner, (*path, key))
            if not _ASIDE.fullmatch(name):
                yield from _members(inner, (*path, key))
    elif isinstance(value, list) and path and plain(str(path[-1])) in ("link", "links"):
        for index, link in enumerate(value):
            if isinstance(link, dict) and "next" in (link.get("rel"), link.get("relation")):
                yield Entry("next", link, (*path, index))


def _in_headers(headers: Mapping[str, str]) -> Iterator[Entry]:
    for name, value in headers.items():
        if prefix := _HEADER_PREFIX.match(name):
            key = name[prefix.end() :].replace("-", "_")
            yield Entry(plain(key), value, (key,), True)
        elif name == "content-range" and (found := _CONTENT_RANGE.fullmatch(value)):
            yield Entry("offset", found[1], ("offset",), True)
            yield Entry("totalcount", found[2], ("total_count",), True)
