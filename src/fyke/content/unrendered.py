"""Elements whose text a browser does not show, whatever their style."""

import re
from itertools import islice

from fyke.content import dom

_FALLBACKS = frozenset("audio canvas datalist iframe noembed video".split())
_LABELS = frozenset(("title", "desc"))
TAGS = _FALLBACKS | _LABELS | {"dialog", "noscript"}

_ASKS_FOR_SCRIPTS = re.compile(r"java\s?script", re.IGNORECASE)
# A longer <noscript> is the page itself, as written for crawlers.
_SHORT_NOTICE = 300
_NEAR = 20


def is_unrendered(element: dom.Element) -> bool:
    """Whether an element with one of TAGS is left out of its parent's text."""
    if element.tag in _LABELS:
        return element.closest("svg") is not None
    if element.tag == "dialog":
        return element.attr("open") is None
    if element.tag == "noscript":
        return _is_spare(element)
    return element.select_one("img") is None


def _is_spare(noscript: dom.Element) -> bool:
    """Fyke runs no scripts, so this stays if nothing beside it says what it says."""
    text = noscript.text.strip()
    if not 0 < len(text) < _SHORT_NOTICE:
        return False
    if _ASKS_FOR_SCRIPTS.search(text):
        return True
    for siblings in (noscript.previous_siblings, noscript.next_siblings):
        for each in islice(siblings, _NEAR):
            is_text = type(each) is dom.Text
            is_shown = type(each) is dom.Element and not each.matches("script, style, noscript")
            if (is_text or is_shown) and each.text.strip():
                return True
    return False
