"""robots.txt by RFC 9309. Unlike the libraries, it says which line forbids a URL."""

import codecs
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from fyke.web import weburl

PRODUCT_TOKEN = "fyke"

_LINE = re.compile(rb"\s*([A-Za-z][A-Za-z -]*?)\s*(?::|\s(?=[/*]))\s*([^#]*)")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_ONE_SPELLING = re.compile(r"[A-Za-z0-9._~/?=&-]*")
_AS_WRITTEN = "!#$%&()*+,/:;=?@[]"


class _Rule(NamedTuple):
    length: int
    allows: bool
    prefix: str
    matches: Callable[[str], bool]
    line: str


def _canonical(path: str | bytes) -> str:
    """One spelling for the octets that a path may or may not escape."""

    def unescape(found: re.Match[str]) -> str:
        character = chr(int(found[0][1:], 16))
        return character if _UNRESERVED.match(character) else found[0].upper()

    return _ESCAPE.sub(unescape, quote(path, _AS_WRITTEN))


def _rule(allows: bool, value: bytes, line: str) -> _Rule:
    pattern = _canonical(value)
    wildcard = pattern[:-1] if pattern.endswith("$") else pattern + "*"
    # An escaped * or $ stands for the character itself, which a URL may write either way.
    wildcard = wildcard.replace("$", "%24")
    prefix = wildcard.partition("*")[0]
    return _Rule(len(pattern), allows, prefix, weburl.compile_wildcard(wildcard), line)


class Robots:
    """The rules of one robots.txt for one crawler. An empty file allows everything."""

    def __init__(self, body: bytes = b"", agent: str = PRODUCT_TOKEN) -> None:
        own_name = agent.lower().encode()
        groups: dict[bytes, list[tuple[bytes, bytes, int]]] = {}
        agents: set[bytes] = set()
        in_rules = False
        for number, text in enumerate(body.lstrip(codecs.BOM_UTF8).splitlines(), 1):
            if not (found := _LINE.match(text[:8192])):
                continue
            field, value = re.sub(rb"[ -]", b"", found[1].lower()), found[2].strip()
            if field == b"useragent":
                if in_rules:
                    agents, in_rules = set(), False
                token = re.match(rb"\*(?!\S)|[A-Za-z_-]*", value)
                if token and (name := token[0].lower()) in (own_name, b"*"):
                    agents.add(name)
                    groups.setdefault(name, [])
            elif field in (b"allow", b"disallow", b"crawldelay"):
                in_rules = True
                for name in agents:
                    groups[name].append((field, value, number))
        self.crawl_delay = 0.0
        self._rules: list[_Rule] = []
        for field, value, number in groups.get(own_name, groups.get(b"*", [])):
            if field == b"crawldelay":
                if re.fullmatch(rb"\d{1,9}(\.\d*)?|\.\d+", value):
                    self.crawl_delay = float(value)
            elif value:
                line = f"line {number}: Disallow: {value[:200].decode(errors='replace')}"
                self._rules.append(_rule(field == b"allow", value, line))
        # The longest pattern decides, and of two equally long, the one that allows.
        self._rules.sort(key=lambda rule: rule[:2], reverse=True)
        self._prefixes = tuple({rule.prefix for rule in self._rules if not rule.allows})

    def forbidding_line(self, url: str) -> str | None:
        """For a normalized URL: the line that forbids it, or None."""
        if not self._prefixes:
            return None
        path = url[url.index("/", 8) :]
        if not _ONE_SPELLING.fullmatch(path):
            path = _canonical(path).replace("*", "%2A").replace("$", "%24")
        if not path.startswith(self._prefixes) or path == "/robots.txt":
            return None
        for rule in self._rules:
            if path.startswith(rule.prefix) and rule.matches(path):
                return None if rule.allows else rule.line
        return None
