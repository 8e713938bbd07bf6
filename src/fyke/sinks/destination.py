"""What an output's `to` means: its format, its address, and how to name it without its secrets."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote, unquote

from fyke import v1
from fyke.errors import BadInputError, FykeError, UnavailableError
from fyke.sinks import formats
from fyke.templates import unfilled
from fyke.web import secrets

STANDARD_OUTPUT = "-"
TABLE = "{table}"
RECORD = "{record}"
_QUERY_PASSWORD = r"(?:password|key\.pem)=([^&\s]+)"


class Destination(NamedTuple):
    """An output's format and address, parsed from its `to`."""

    format: formats.OutputFormat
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
        """The address with {table} filled in."""
        return self.address.replace(TABLE, self._piece(table)) if self.per_table else self.address

    def for_run(self, run: v1.Run) -> "Destination":
        """With {job}, {run} and {date} filled in. A run that has not started is dated today."""
        if "{" not in self.address:
            return self
        if "{run}" in self.address and not run.ref.number:
            raise BadInputError(
                f"cannot write to {self.shown}: these records belong to no run,"
                " so nothing gives {run} a value"
            )
        started = run.started.ToDatetime(UTC) if run.HasField("started") else datetime.now(UTC)
        values = {"job": run.ref.job, "run": str(run.ref.number), "date": str(started.date())}
        filled = re.sub(r"\{(job|run|date)\}", lambda m: self._piece(values[m[1]]), self.address)
        return self._replace(address=filled)

    def _piece(self, name: str) -> str:
        """The name, escaped to stay one piece of the path."""
        if formats.format_by_prefix(self.address):
            piece = quote(name, safe="")
        else:
            piece = re.sub(r"[/\\%?\x00-\x1f]|^~", lambda found: f"%{ord(found[0]):02X}", name)
        return piece if piece.strip(".") else "%2E" * len(piece)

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
        return Destination(formats.JSON_LINES, to, "standard output")
    if not to:
        raise BadInputError("an output needs a path or URL in `to`")
    values = secrets.from_environment(secrets.names_in(to))
    address, shown = _with_secrets(to, values), _without_credentials(to)
    found = "://" in address and re.match(r"([A-Za-z][\w+.:-]*)://", address, re.ASCII)
    scheme = found[1].lower() if found else ""
    address = scheme + address[len(scheme) :]
    if "\0" in address:
        problem = "it holds a NUL character"
    elif left := unfilled.first_unfilled(to, unfilled.IN_OUTPUTS):
        problem = f"nothing gives {left[0]} a value"
    elif RECORD in address and (formats.format_by_prefix(address) or address[-3:].lower() != ".md"):
        problem = f"{RECORD} is only for Markdown files, as in pages/{RECORD}.md"
    elif by_prefix := formats.format_by_prefix(address):
        # As in sqlite:///PATH, a prefix with no host is followed by a file's path.
        path = address.removeprefix(by_prefix[1]) if by_prefix[1].endswith("///") else address
        return Destination(by_prefix[0], path, shown, secrets=values)
    elif (chosen := formats.format_by_ending(address)) and (
        not scheme or f"{scheme}://" in chosen[0].stores
    ):
        return Destination(chosen[0], address.removesuffix("/"), shown, chosen[1], values)
    elif scheme and not formats.is_store(f"{scheme}://"):
        problem = f"a URL must begin with {formats.known_prefixes()}"
    elif chosen:
        problem = f"{chosen[0].name} cannot be written to {scheme}://"
    else:
        problem = f"the name must end in {formats.known_endings()}"
    raise BadInputError(f"cannot write to {shown}: {problem}")


def _with_secrets(to: str, values: dict[str, str]) -> str:
    """Fill in secrets: escaped in a URL's user, password and query, and as they are elsewhere."""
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
    chosen = formats.format_by_prefix(to)
    secret_path = chosen and chosen[0].secret_path
    # An unescaped password may hold / or ?, so only the last @ is sure to end it.
    if re.match(r"[^/]*:", rest) and not (secret_path and re.match(r"[^/@]*:\d+/", rest)):
        rest = rest.rpartition("@")[2]
    place = re.sub(r"^[^/]*@", "", rest.partition("?")[0])
    return f"{scheme}://{re.sub(r'/.+', '/...', place) if secret_path else place}"


def holds_a_password(to: str) -> bool:
    """Whether a password is written out in `to`, and not left to a secret."""
    return any(not re.fullmatch(r"\{secret\.\w+\}", each) for each in _passwords_in(to))


def _passwords_in(address: str) -> list[str]:
    user = re.match(r"[^/]*://[^:/@]*:(.+)@", address)
    return re.findall(_QUERY_PASSWORD, address) + ([user[1]] if user else [])
