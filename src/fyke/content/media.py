"""What a body is, by its Content-Type and its first bytes."""

import functools
import re
from collections.abc import Collection

UNKNOWN = "application/octet-stream"
PDF = "application/pdf"

# Media type, extension, first bytes.
_SIGNATURES = (
    ("image/png", ".png", rb"\x89PNG\r\n\x1a\n"),
    ("image/jpeg", ".jpg", rb"\xff\xd8\xff"),
    ("image/gif", ".gif", rb"GIF8[79]a"),
    ("image/webp", ".webp", rb"RIFF....WEBP"),
    ("image/avif", ".avif", rb"\0...ftypavi[fs]"),
    (PDF, ".pdf", rb"%PDF-"),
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
_NEVER_HTML = (*(each[1] for each in _SIGNATURES), ".jpeg", ".csv", ".docx", ".xlsx", ".pptx")
_SAYS_NOTHING = {UNKNOWN, "binary/octet-stream", "application/unknown", "unknown/unknown"}
_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w.:-]+)", re.ASCII)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml\s|(?:rss|feed|urlset|sitemapindex)[\s>])")
# A server's script may print blank lines before the file.
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\[{]")
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff|[\s\0])*+<")
_HTML_SIGN = re.compile(rb"<(?:!doctype\s+)?html[\s>]", re.IGNORECASE)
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


def is_pdf(media_type: str, body: bytes) -> bool:
    """A page that is called a PDF and starts with a tag is an error page or a login form."""
    return bool(_PDF_START.match(body)) or (media_type == PDF and not is_markup(body))


def is_document(declared: str, first_bytes: bytes, steps: Collection[str]) -> bool:
    """Whether the `pdf` or `csv` step, if among these, may read a body. Servers misname both."""
    if not steps or declared.startswith(("image/", "audio/", "video/", "font/")):
        return False
    if not first_bytes:
        return True
    if declared == PDF or is_pdf(declared, first_bytes):
        return "pdf" in steps
    return "csv" in steps and not corrected("", first_bytes)


def by_signature(body: bytes) -> str:
    """The binary type that the first bytes show; empty if they show none."""
    found = _SIGNATURE.match(body)
    return _SIGNATURES[(found.lastindex or 1) - 1][0] if found else ""


def corrected(declared: str, body: bytes) -> str:
    """The declared type, unless the first bytes know better. Empty for undeclared text."""
    if body.startswith(b"<"):
        return declared
    if signed := by_signature(body):
        return declared if signed in _CONTAINERS and not is_readable(declared) else signed
    if declared or body.startswith((b"\xff\xfe", b"\xfe\xff")):
        return declared
    return UNKNOWN if _BINARY.search(body, 0, 512) else ""


def identify(declared: str, body: bytes) -> str:
    """As `corrected`, but with a name for undeclared text too."""
    if media_type := corrected(declared, body):
        return media_type
    if _XML_START.match(body):
        return "application/xml"
    if is_markup(body):
        return "text/html"
    return "application/json" if _JSON_START.match(body) else "text/plain"


def is_markup(body: bytes) -> bool:
    """Whether the body starts with a tag, in UTF-8, UTF-16 or a charset that extends ASCII."""
    return _MARKUP_START.match(body) is not None


def is_web_page(body: bytes, within: int = 400) -> bool:
    """Whether an HTML document starts in the body's first bytes."""
    return bool(_HTML_SIGN.search(body, 0, within)) and b"<![CDATA[" not in body[:within]


def type_unless_html(declared: str, body: bytes) -> str:
    """The media type of a body that is neither called HTML nor looks like it; else empty."""
    media_type = identify(declared, body)
    is_html = "html" in media_type or is_markup(body) or is_web_page(body, 2000)
    return "" if is_html or not body else media_type


def names_a_file(url: str) -> bool:
    """Whether the URL's ending is that of a format which is never HTML, as an .xls may be."""
    return url.partition("?")[0].lower().endswith(_NEVER_HTML)


def syntax_of(media_type: str, body: bytes) -> str:
    """html, xml or json. Servers call anything text/html, so clear first bytes outrank that."""
    if media_type.endswith("json"):
        return "json"
    if media_type == "application/xhtml+xml":
        return "html"
    if media_type.endswith(("/xml", "+xml")) or _XML_START.match(body):
        return "html" if is_web_page(body) else "xml"
    return "json" if media_type != "text/html" and _JSON_START.match(body) else "html"


def of_file_name(name: str) -> str:
    """The media type of a saved page, if its extension says that it is JSON or XML."""
    suffix = name.rpartition(".")[2].lower()
    if suffix == "json":
        return "application/json"
    return "application/xml" if suffix in ("xml", "rss", "atom") else ""


@functools.lru_cache(maxsize=256)
def extension(media_type: str) -> str:
    import mimetypes

    suffix = next((f".{each}" for each in ("json", "xml") if media_type.endswith(each)), "")
    return _EXTENSIONS.get(media_type) or mimetypes.guess_extension(media_type) or suffix
