"""HOST:PORT."""

import ipaddress
import re
from typing import NamedTuple, Self

from fyke.errors import BadInputError

_FORM = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})", re.ASCII)


class Address(NamedTuple):
    """A host and a port."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _FORM.fullmatch(text.strip())
        if not found or int(found[3]) > 65535:
            raise BadInputError(f"{text!r} is no address; write HOST:PORT, as 127.0.0.1:7700")
        return cls(found[1] or found[2], int(found[3]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")
