"""From a body's bytes to its text, in the encoding that a browser would choose."""

import re

from fyke import v1
from fyke.content import dom, media

_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_XML_ENCODING = re.compile(rb"\s*<\?xml\s[^>]{0,200}?encoding\s*=\s*[\"']([\w.:-]+)")


def declared_charset(body: bytes, header_charset: str) -> str:
    """The charset of the Content-Type header, or else of the XML declaration."""
    if not header_charset and (declared := _XML_ENCODING.match(body)):
        # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        return declared[1].decode().lower().replace("utf-16", "utf-8")
    return header_charset


def decode_data(body: bytes, header_charset: str = "") -> str:
    """The text of XML, JSON or plain text: by its byte-order mark, its charset, or detection."""
    charset = declared_charset(body, header_charset)
    if body.startswith(_BYTE_ORDER_MARKS) or not (charset and dom.is_charset(charset)):
        # Without its markup, so that a meta tag quoted in the data decides nothing.
        charset = dom.detect_encoding(body.replace(b"<", b" "))
    return dom.decode(body, charset)


def decode_text(page: v1.Page) -> str:
    """The text of any page. In HTML a meta tag counts too."""
    body, charset = page.body, page.charset
    if media.syntax_of(page.media_type, body) != "html":
        return decode_data(body, charset)
    if page.media_type.endswith("xml"):
        charset = declared_charset(body, charset)
    return dom.decode(body, dom.parse_html(body, charset).encoding or "UTF-8")
