"""A form's names and values, encoded as a browser sends them."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import quote_plus

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
PLAIN_TEXT = "text/plain"
# The WHATWG encodings that Python knows by another name, or with fewer characters.
PYTHON_CODECS = {
    "GBK": "gb18030",
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "Big5": "big5hkscs",
    "windows-874": "cp874",
    "ISO-8859-8-I": "iso-8859-8",
    "x-mac-cyrillic": "mac-cyrillic",
}
_NAME_ESCAPES = str.maketrans({"\r": "%0D", "\n": "%0A", '"': "%22"})


class FormEncoding(NamedTuple):
    """What a page decides about its form's bytes, apart from the media type."""

    # A WHATWG encoding's name. Default: UTF-8.
    charset: str = ""
    # The names of file inputs, which are sent with no file chosen.
    file_inputs: Collection[str] = ()

    def bytes_of(self, text: str) -> bytes:
        """A character that the charset lacks is sent as &#NNN;."""
        try:
            codec = PYTHON_CODECS.get(self.charset, self.charset or "utf-8")
            return text.encode(codec, "xmlcharrefreplace" if self.charset else "replace")
        except LookupError:
            return text.encode(errors="replace")

    def quote(self, text: str) -> str:
        return quote_plus(self.bytes_of(text))

    def encode(self, pairs: Iterable[tuple[str, str]], media_type: str) -> tuple[bytes, str]:
        """The body and its Content-Type."""
        if media_type == MULTIPART:
            return self._multipart(pairs)
        if media_type == PLAIN_TEXT:
            lines = (f"{name}={value}\r\n" for name, value in pairs)
            return self.bytes_of("".join(lines)), PLAIN_TEXT
        encoded = (f"{self.quote(name)}={self.quote(value)}" for name, value in pairs)
        return "&".join(encoded).encode(), URLENCODED

    def _multipart(self, pairs: Iterable[tuple[str, str]]) -> tuple[bytes, str]:
        parts = []
        for name, value in pairs:
            head = f'Content-Disposition: form-data; name="{name.translate(_NAME_ESCAPES)}"'
            if name in self.file_inputs and not value:
                head += '; filename=""\r\nContent-Type: application/octet-stream'
            parts.append(self.bytes_of(f"{head}\r\n\r\n{value}\r\n"))
        # A digest keeps equal forms equal requests, and no value can hold its own digest.
        import hashlib

        boundary = "fyke-" + hashlib.blake2b(b"".join(parts), digest_size=16).hexdigest()
        opening = f"--{boundary}".encode()
        body = b"".join(b"%b\r\n%b" % (opening, part) for part in parts) + opening + b"--\r\n"
        return body, f"{MULTIPART}; boundary={boundary}"


def with_crlf(text: str) -> str:
    """Line breaks as every form encoding has them."""
    return re.sub(r"\r\n?|\n", "\r\n", text)
