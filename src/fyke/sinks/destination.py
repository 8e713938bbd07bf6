"""What an output's `to` means: its format, its address, and how to name it without its secrets."""

import contextlib
import enum
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from fyke.errors import BadInputError, FykeError, UnavailableError
from fyke.web import secrets

STANDARD_OUTPUT = "-"
TABLE = "{table}"


class Format(enum.Enum):
    JSONL = "JSON Lines"
    JSON = "JSON"
    CSV = "CSV"
    TEXT = "text"
    PARQUET = "Parquet"
    WARC = "WARC"
    SQLITE = "SQLite"
    POSTGRES = "PostgreSQL"
    WEBHOOK = "a webhook"


_STREAM_ENDINGS = {
    "jsonl": Format.JSONL,
    "ndjson": Format.JSONL,
    "json": Format.JSON,
    "csv": Format.CSV,
    "txt": Format.TEXT,
    "warc": Format.WARC,
}
_OTHER_ENDINGS = {
    "parquet": Format.PARQUET,
    "db": Format.SQLITE,
    "sqlite": Format.SQLITE,
    "sqlite3": Format.SQLITE,
}
_SCHEMES = {
    "postgresql": Format.POSTGRES,
    "postgres": Format.POSTGRES,
    "http": Format.WEBHOOK,
    "https": Format.WEBHOOK,
}
_QUERY_PASSWORD = r"password=([^&\s]+)"


class Destination(NamedTuple):
    format: Format
    # A path or URL with its secrets filled in. It may hold {table}.
    address: str
    # The name for messages.
    shown: str
    # "gz", "zst" or "".
    compression: str = ""
    secrets: Mapping[str, str] = {}

    def __repr__(self) -> str:
        return f"Destination({self.shown!r})"

    @property
    def per_table(self) -> bool:
        return TABLE in self.address

    @property
    def on_s3(self) -> bool:
        return self.address.startswith("s3://")

    def address_for(self, table: str) -> str:
        """A table's name stays one piece of the path."""
        if not self.per_table:
            return self.address
        if self.format in _SCHEMES.values():
            piece = quote(table, safe="")
        else:
            piece = re.sub(r"[/\\%?\x00-\x1f]|^~", lambda found: f"%{ord(found[0]):02X}", table)
        return self.address.replace(TABLE, piece if piece.strip(".") else "%2E" * len(piece))

    def shown_for(self, address: str) -> str:
        return secrets.redact(address, self.secrets)

    @contextlib.contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Say which output failed, and keep its secrets and password out of the message."""
        try:
            yield
        except FykeError as error:
            raise type(error)(self._explain(str(error))) from None
        except OSError as error:
            if isinstance(error, BrokenPipeError) and self.address == STANDARD_OUTPUT:
                raise
            raise UnavailableError(self._explain(error.strerror or str(error))) from None

    def _explain(self, cause: str) -> str:
        cause = secrets.redact(cause, self.secrets)
        for password in _passwords_in(self.address):
            for spelling in (password, unquote(password)):
                cause = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", cause)
        return f"cannot write to {self.shown}: {cause}"


def parse_destination(to: str) -> Destination:
    if to == STANDARD_OUTPUT:
        return Destination(Format.JSONL, to, "standard output")
    if not to:
        raise BadInputError("an output needs a path or URL in `to`")
    values = secrets.from_environment(secrets.names_in(to))
    address, shown = _with_secrets(to, values), _without_credentials(to)
    found = "://" in address and re.match(r"([A-Za-z][\w+.:-]*)://", address, re.ASCII)
    scheme = found[1].lower() if found else ""
    address = scheme + address[len(scheme) :]
    if "\0" in address:
        problem = "it holds a NUL character"
    elif scheme in _SCHEMES:
        return Destination(_SCHEMES[scheme], address, shown, secrets=values)
    elif scheme == "sqlite" and address.startswith("sqlite:///"):
        return Destination(Format.SQLITE, address.removeprefix("sqlite:///"), shown, secrets=values)
    elif scheme not in ("", "s3"):
        problem = "a URL must begin with postgresql://, sqlite:///, s3://, http:// or https://"
    elif chosen := _format_by_ending(address):
        return Destination(chosen[0], address, shown, chosen[1], values)
    else:
        problem = (
            "the name must end in .jsonl, .json, .csv or .txt (each may add .gz or .zst),"
            " .parquet or .db"
        )
    raise BadInputError(f"cannot write to {shown}: {problem}")


def _format_by_ending(address: str) -> tuple[Format, str] | None:
    endings = address.lower().split(".")[1:]
    compression = endings.pop() if endings[-1:] in (["gz"], ["zst"]) else ""
    known = _STREAM_ENDINGS if compression else _STREAM_ENDINGS | _OTHER_ENDINGS
    return (known[endings[-1]], compression) if endings and endings[-1] in known else None


def _with_secrets(to: str, values: dict[str, str]) -> str:
    """A secret is escaped in a URL's user, password and query, and put in as it is elsewhere."""
    # Up to the last @, since a password is often written without its escapes.
    parts = values and re.fullmatch(r"([^/]*://)(?:([^?]*)@)?([^?]*)(.*)", to, re.DOTALL)
    if not parts:
        return secrets.fill(to, values)
    scheme, user, place, query = parts.groups("")
    user, query = (
        secrets.fill(part, values, lambda value: quote(value, safe="")) for part in (user, query)
    )
    return scheme + (user and f"{user}@") + secrets.fill(place, values) + query


def _without_credentials(to: str) -> str:
    if "password=" in to:
        to = re.sub(_QUERY_PASSWORD, "password=***", to)
    scheme, is_url, rest = to.partition("://")
    if not is_url:
        return scheme
    webhook = _SCHEMES.get(scheme.lower()) is Format.WEBHOOK
    # An unescaped password may hold / or ?, so only the last @ is sure to end it.
    if re.match(r"[^/]*:", rest) and not (webhook and re.match(r"[^/@]*:\d+/", rest)):
        rest = rest.rpartition("@")[2]
    place = re.sub(r"^[^/]*@", "", rest.partition("?")[0])
    # A webhook's path is often its only credential.
    return f"{scheme}://{re.sub(r'/.+', '/...', place) if webhook else place}"


def _passwords_in(address: str) -> list[str]:
    user = re.match(r"[^/]*://[^:/@]*:(.+)@", address)
    return re.findall(_QUERY_PASSWORD, address) + ([user[1]] if user else [])
