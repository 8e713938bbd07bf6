"""Whether a page's HTML stops before its end, though its reply was complete."""

import re

from fyke import v1
from fyke.steps.page import ParsedPage

# Within a tag, or after the start of an element whose end tag may not be left out.
_ABRUPT = re.compile(
    rb"</?[a-z][^>]*$|<(?:a|b|i|u|em|strong|span|div|h\d|ul|ol|table|main|section|article|script)\b"
)


def truncation_of(page: ParsedPage) -> v1.Truncation.ValueType:
    body = page.body
    if page.kind != "html" or body.rfind(b"</html>") >= 0 or b"</body>" in body:
        return v1.TRUNCATION_UNSPECIFIED
    last = body[body.rfind(b"<") :]
    if b"</head>" not in body and not (b"<html" in body[:500] and b">" not in last):
        return v1.TRUNCATION_UNSPECIFIED
    return v1.TRUNCATION_ABRUPT if _ABRUPT.match(last) else v1.TRUNCATION_UNCLOSED
