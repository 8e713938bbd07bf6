"""Cookie files: Netscape's cookies.txt, and the JSON of browser extensions and Playwright."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from fyke.content import textfile
from fyke.errors import BadInputError
from fyke.web import weburl
from fyke.web.jar.cookie import DELETED, LATEST, SAME_SITE, SECOND, SESSION, Cookie
from fyke.web.jar.parse import may_share

_HTTP_ONLY = b"#httponly_"
_FLAGS = {"true": True, "false": False}
_SAME_SITE = {**SAME_SITE, "no_restriction": "None"}
_EXPIRY_KEYS = ("expirationdate", "expires", "expiry")
_COLUMNS = "domain, subdomains (TRUE or FALSE), path, secure, expiry, name and value"
# As seconds, a larger number would lie beyond the year 9999.
_MILLISECONDS_FROM = 10**12


def read(name: str, content: bytes) -> list[Cookie]:
    """Every cookie that a file holds, expired and nameless ones too. Errors quote no value."""
    # A value in cookies.txt is bytes, in no particular encoding.
    if json.detect_encoding(content) != "utf-8":
        content = textfile.decode(name, content).encode()
    if not content.strip():
        raise BadInputError(f"{name} is empty")
    if content.lstrip().startswith((b"[", b"{")):
        entries = _json_entries(name, textfile.decode(name, content))
    else:
        entries = _text_entries(name, content)
    cookies = []
    for place, fields in entries:
        try:
            cookies.append(_cookie(fields))
        except BadInputError as error:
            raise BadInputError(f"{place}: {error}") from None
    return cookies


def _text_entries(name: str, content: bytes) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(content.splitlines(), 1):
        line = line.strip()
        http_only = line.lower().startswith(_HTTP_ONLY)
        if not line or (line.startswith(b"#") and not http_only):
            continue
        text = line[len(_HTTP_ONLY) * http_only :].decode(errors="surrogateescape")
        # Pasting turns tabs into spaces.
        cells = text.split("\t", 6) if "\t" in text else re.split(" +", text, maxsplit=6)
        if len(cells) < 6 or cells[1].strip().lower() not in _FLAGS:
            raise BadInputError(f"{name}:{number}: a line of cookies.txt has {_COLUMNS}")
        keys = ("domain", "subdomains", "path", "secure", "expires", "name", "value")
        fields = dict(zip(keys, (cell.strip(" \t") for cell in cells), strict=False))
        yield f"{name}:{number}", {"value": "", **fields, "httponly": http_only}


def _json_entries(name: str, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInputError(f"{name}:{error.lineno}: this is not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise BadInputError(f"{name}: this JSON is no list of cookies") from None
    entries = document.get("cookies", [document]) if isinstance(document, dict) else document
    for number, entry in enumerate(entries if isinstance(entries, list) else [None], 1):
        if not isinstance(entry, dict):
            raise BadInputError(f"{name}: cookie {number} is not an object")
        fields = {
            key.lower().replace("_", ""): value for key, value in entry.items() if value is not None
        }
        yield f"{name}: cookie {number}", fields


def _flag(fields: dict[str, Any], key: str) -> bool:
    flag = _FLAGS.get(str(fields.get(key, False)).lower())
    if flag is None:
        raise BadInputError(f"{key} must be true or false")
    return flag


def _string(fields: dict[str, Any], key: str) -> bytes:
    if type(fields.get(key)) not in (str, int):
        raise BadInputError(f"it needs a {key}, as text")
    try:
        return str(fields[key]).encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise BadInputError(f"its {key} is not valid Unicode") from None


def _expiry(fields: dict[str, Any]) -> int:
    written = str(next((fields[key] for key in _EXPIRY_KEYS if key in fields), "")).lower()
    if _flag(fields, "session") or written in ("", "session"):
        return SESSION
    try:
        if re.fullmatch(r"-?\d+(?:\.\d*)?", written):
            seconds = float(written)
            if seconds <= 0:
                return SESSION
            seconds /= 1000 if seconds >= _MILLISECONDS_FROM else 1
        else:
            moment = datetime.fromisoformat(written.upper())
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        raise BadInputError("its expiry is neither Unix seconds nor an ISO 8601 time") from None
    return max(DELETED, int(min(seconds, LATEST // SECOND)) * SECOND)


def _cookie(fields: dict[str, Any]) -> Cookie:
    by_url = "url" in fields and "domain" not in fields
    domain = _string(fields, "url" if by_url else "domain").decode(errors="replace").strip()
    bare = f"[{domain}]" if domain.count(":") > 1 and "[" not in domain else domain.lstrip(".")
    url = weburl.normalize(domain if "://" in domain else f"http://{bare}")
    if not url:
        raise BadInputError("its domain is not a host name")
    host = weburl.host_of(url)
    if "hostonly" in fields:
        shared = not _flag(fields, "hostonly")
    else:
        shared = _flag(fields, "subdomains") if "subdomains" in fields else domain.startswith(".")
    cookie = Cookie(
        _string(fields, "name").strip(b" \t"),
        _string(fields, "value"),
        host,
        _string({"path": "/", **fields}, "path").decode(errors="replace") or "/",
        not (shared and may_share(host, host)),
        _flag(fields, "secure"),
        _flag(fields, "httponly"),
        _SAME_SITE.get(str(fields.get("samesite")).lower(), "") if "samesite" in fields else "",
        _expiry(fields),
    )
    if cookie.name and (fault := cookie.fault()):
        raise BadInputError(fault)
    return cookie


def _dotted(cookie: Cookie) -> str:
    return cookie.domain if cookie.host_only else "." + cookie.domain


def write_text(cookies: Iterable[Cookie]) -> bytes:
    lines = [b"# Netscape HTTP Cookie File"]
    for cookie in cookies:
        cells = (
            "#HttpOnly_" * cookie.http_only + _dotted(cookie),
            str(not cookie.host_only).upper(),
            cookie.path,
            str(cookie.secure).upper(),
            str(0 if cookie.expires == SESSION else cookie.expires // SECOND),
        )
        lines.append(b"\t".join([*(cell.encode() for cell in cells), cookie.name, cookie.value]))
    return b"\n".join(lines) + b"\n"


def write_json(cookies: Iterable[Cookie]) -> bytes:
    """Write JSON with both the keys that browser extensions read and those of Playwright."""
    entries = []
    for cookie in cookies:
        seconds = None if cookie.expires == SESSION else cookie.expires // SECOND
        entry = {
            "name": cookie.name.decode(errors="surrogateescape"),
            "value": cookie.value.decode(errors="surrogateescape"),
            "domain": _dotted(cookie),
            "path": cookie.path,
            "hostOnly": cookie.host_only,
            "secure": cookie.secure,
            "httpOnly": cookie.http_only,
            "sameSite": cookie.same_site or None,
            "session": seconds is None,
            "expires": seconds or -1,
            "expirationDate": seconds,
        }
        entries.append({key: value for key, value in entry.items() if value is not None})
    return json.dumps(entries, indent=2).encode() + b"\n"
