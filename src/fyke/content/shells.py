"""Pages that are only a shell: their content comes from a script."""

import re

from fyke.content import dom
from fyke.content.visibility import visible_text

# A page with less text than this, outside its menus and footer, has no content of its own.
LEAST_TEXT = 200
# Even with its menus, a shell has fewer tags than this. Counting them spares parsing most pages.
_MOST_TAGS = 1500
_SCRIPT = re.compile(rb"<script\b([^>]{0,2000})>(.{0,40})", re.IGNORECASE | re.DOTALL)
_DATA_TYPE = re.compile(rb"type\s*=\s*[\"']?(?:application/(?:ld\+)?json|text/(?:x-|templ|html))")
_SOURCE = re.compile(rb"\bsrc\s*=\s*[\"']?([^\s\"'?>]*)", re.IGNORECASE)
_FURNITURE = "script, style, noscript, template, svg, nav, header, footer, aside"


def scripts_of(body: bytes) -> frozenset[bytes]:
    """A mark for each of a page's scripts, which is the same on the site's similar pages."""
    marks = set()
    for attributes, start in _SCRIPT.findall(body):
        if not _DATA_TYPE.search(attributes):
            source = _SOURCE.search(attributes)
            mark = source[1] if source else re.split(rb"[\"'<]", start)[0]
            marks.add(mark.translate(None, b"0123456789"))
    return frozenset(marks)


def is_shell(body: bytes) -> bool:
    """Whether an HTML page has scripts, and next to no text."""
    if body.count(b"</") > _MOST_TAGS or not scripts_of(body):
        return False
    content = dom.parse_html(body).select_one("body")
    if content is None:
        return True
    for element in content.select(_FURNITURE):
        element.extract()
    return len(visible_text(content)) < LEAST_TEXT
