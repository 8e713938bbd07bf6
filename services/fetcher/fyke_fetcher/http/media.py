"""What a body is, by its Content-Type and its first bytes."""

import functools
import re

UNKNOWN = "application/octet-stream"

# Media type, extension, first bytes.
_SIGNATURES = (
    ("image/png", ".png", rb"\x89PNG\r\n\x1a\n"),
    ("image/jpeg", ".jpg", rb"\xff\xd8\xff"),
    ("image/gif", ".gif", rb"GIF8[79]a"),
    ("image/webp", ".webp", rb"RIFF....WEBP"),
    ("image/avif", ".avif", rb"\0...ftypavi[fs]"),
    ("application/pdf", ".pdf", rb"%PDF-"),
    ("application/zip", ".zip", rb"PK\x03\x04"),
    ("application/gzip", ".gz", rb"\x1f\x8b\x08"),
    ("video/mp4", ".mp4", rb"\0...ftyp(?:iso|mp4)"),
    ("video/webm", ".webm", rb"\x1a\x45\xdf\xa3"),
    ("audio/mpeg", ".mp3", rb"ID3[\x02-\x04]"),
    ("audio/ogg", ".ogg", rb"OggS\0"),
    ("audio/wav", ".wav", rb"RIFF....WAVE"),
    ("font/woff2", ".woff2", rb"wOF2"),
)
_SIGNATURE = re.compile(b"|".join(b"(%s)" % each[2] for each in _SIGNATURES), re.DOTALL)
# Many formats are built on these, so a declared type says more than the signature does.
_CONTAINERS = {"application/zip", "application/gzip", "video/mp4", "video/webm", "audio/ogg"}
_EXTENSIONS = {media_type: extension for media_type, extension, _ in _SIGNATURES} | {
    "application/xml": ".xml",
    "application/xhtml+xml": ".xhtml",
    "application/rss+xml": ".rss",
    "application/atom+xml": ".atom",
    "text/javascript": ".js",
    UNKNOWN: ".bin",
}
_SAYS_NOTHING = {UNKNOWN, "binary/octet-stream", "application/unknown", "unknown/unknown"}
_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w.:-]+)", re.ASCII)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_READABLE = re.compile(r"text/|application/.*(?:json|\bxml\b|html|script|csv|yaml)")


@functools.lru_cache(maxsize=256)
def parse_content_type(header: bytes) -> tuple[str, str]:
    """The media type and the charset; either is empty if the header does not give it."""
    text = header.decode("latin-1").lower()
    media_type, charset = _TYPE.match(text), _CHARSET.search(text)
    known = media_type[0] if media_type and media_type[0] not in _SAYS_NOTHING else ""
    return known, charset[1] if charset else ""


@functools.lru_cache(maxsize=256)
def is_readable(media_type: str) -> bool:
    """Whether rules can read this type. The empty type is text of some kind."""
    return not media_type or _READABLE.match(media_type) is not None


def corrected(declared: str, body: bytes) -> str:
    """The declared type, unless the first bytes know better. Empty for undeclared text."""
    if body.startswith(b"<"):
        return declared
    if found := _SIGNATURE.match(body):
        signed = _SIGNATURES[(found.lastindex or 1) - 1][0]
        return declared if signed in _CONTAINERS and not is_readable(declared) else signed
    if declared or body.startswith((b"\xff\xfe", b"\xfe\xff")):
        return declared
    return UNKNOWN if _BINARY.search(body, 0, 512) else ""


def identify(declared: str, body: bytes) -> str:
    """As `corrected`, but with a name for undeclared text too."""
    if media_type := corrected(declared, body):
        return media_type
    start = body[:512].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith((b"<?xml", b"<rss", b"<feed", b"<urlset")):
        return "application/xml"
    if start.startswith(b"<"):
        return "text/html"
    return "application/json" if start.startswith((b"{", b"[")) else "text/plain"


@functools.lru_cache(maxsize=256)
def extension(media_type: str) -> str:
    import mimetypes

    suffix = next((f".{each}" for each in ("json", "xml") if media_type.endswith(each)), "")
    return _EXTENSIONS.get(media_type) or mimetypes.guess_extension(media_type) or suffix
