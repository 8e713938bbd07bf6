"""Templates with {name} placeholders: plain text, URLs and whole requests.

A template or a value that cannot be used raises BadInputError.
"""

from fyke.templates.request import RequestBuilder, build_request
from fyke.templates.text import escape, placeholders, render_text
from fyke.templates.values import formats_of

__all__ = [
    "RequestBuilder",
    "build_request",
    "escape",
    "formats_of",
    "placeholders",
    "render_text",
]
