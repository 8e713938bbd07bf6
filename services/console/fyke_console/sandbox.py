"""A crawled page, rewritten to be looked at and clicked on.

Only known elements and attributes are written, so no script, link or embedded file is left. The
frame's sandbox forbids script as well, and its policy forbids every load, from style sheets too.
Each element keeps its position on the real page, which tells the extractor what was clicked.
"""

import contextlib
from html import escape
from typing import NamedTuple

import orjson
import turbohtml

from fyke import v1
from fyke.errors import BadInputError
from fyke.steps.links import absolute_url
from fyke.steps.page import ParsedPage
from fyke.web import weburl

FRAME_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)

_VOID = frozenset(("br", "hr", "col", "wbr"))
_KEPT = _VOID | frozenset(
    """a abbr address article aside b bdi bdo big blockquote caption center cite code colgroup dd
    del details dfn div dl dt em fieldset figcaption figure font footer h1 h2 h3 h4 h5 h6 header
    hgroup i ins kbd label legend li main mark menu nav ol p pre q rp rt ruby s samp section small
    span strike strong sub summary sup table tbody td tfoot th thead time tr tt u ul var""".split()
)
_DROPPED = frozenset(
    """base datalist head iframe link meta noembed noframes param script source style svg template
    title track""".split()
)
# Shown as a labelled box, since their content would have to be loaded or typed.
_STAND_INS = frozenset(("audio", "canvas", "embed", "img", "input", "object", "video"))
_BLOCKS = frozenset(("body", "dialog", "form", "html"))
_ATTRIBUTES = "align class colspan dir hidden id lang rowspan start style valign width".split()
POSITION = "data-fyke-position"


def view(page: v1.Page) -> dict[str, str]:
    """The frame's `body`, the page's own style sheets as `css`, and its `kind`."""
    parsed = ParsedPage(page)
    if parsed.kind != "html":
        return {"body": f"<pre>{escape(_laid_out(parsed))}</pre>", "css": "", "kind": parsed.kind}
    document = parsed.tree
    positions = {element: position for position, element in enumerate(document.select("*"))}
    parts: list[str] = []
    # A stack, as pages nest deeper than Python recurses. A string is an end tag.
    pending: list[turbohtml.Node | str] = list(reversed(document.children))
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif isinstance(node, turbohtml.Text):
            parts.append(escape(node.data, quote=False))
        elif isinstance(node, turbohtml.Element) and _is_shown(node):
            tag = node.tag if node.tag in _KEPT else "div" if node.tag in _BLOCKS else "span"
            parts.append(_start_tag(node, tag, positions[node]))
            if tag not in _VOID:
                pending.append(f"</{tag}>")
                pending.extend(reversed(node.children))
    css = "\n".join(style.text for style in document.select("style"))
    return {"body": "".join(parts), "css": css, "kind": parsed.kind}


def numbered(page: v1.Page) -> v1.Page:
    """The page with each element's position in an attribute, for steps to read."""
    parsed = ParsedPage(page)
    if parsed.kind != "html":
        raise BadInputError("only an HTML page has elements to show")
    document = parsed.tree
    for position, element in enumerate(document.select("*")):
        element.attrs[POSITION] = str(position)
    body = document.serialize().encode()
    return v1.Page(url=page.url, body=body, media_type="text/html", charset="utf-8")


class ClickedElement(NamedTuple):
    """What the workbench needs to know of an element to offer the right choices."""

    tag: str
    # The names of those that may hold a value.
    attributes: list[str]
    # Where the link that it is in, or that it holds, leads.
    url: str
    is_control: bool


def element_at(page: v1.Page, position: int) -> ClickedElement:
    parsed = ParsedPage(page)
    for element in parsed.tree.select("*")[position : position + 1]:
        link = element.closest("a[href]") or element.select_one("a[href]")
        names = dict.fromkeys([*element.attrs, *["href"] * (link is not None)])
        url = weburl.normalize(absolute_url(link.attr("href") or "", parsed) or "") if link else ""
        is_control = element.closest("a, button, [role=button]") is not None
        attributes = [name for name in names if name != "style"]
        return ClickedElement(element.tag, attributes, url or "", is_control)
    raise BadInputError("position: the page has no such element")


def _laid_out(parsed: ParsedPage) -> str:
    if parsed.kind == "json":
        with contextlib.suppress(ValueError, TypeError):
            return orjson.dumps(parsed.json, option=orjson.OPT_INDENT_2).decode()
    return parsed.text


def _is_shown(element: turbohtml.Element) -> bool:
    return element.tag not in _DROPPED and element.attr("type") != "hidden"


def _start_tag(element: turbohtml.Element, tag: str, position: int) -> str:
    attributes = {"data-position": str(position)}
    for name in _ATTRIBUTES:
        if (value := element.attr(name)) is not None:
            attributes[name] = value
    if tag != element.tag:
        attributes["data-tag"] = element.tag
    if element.tag in _STAND_INS:
        label = element.attr("alt") or element.attr("value") or element.attr("placeholder")
        attributes["data-label"] = label or element.tag
    if tag == "details":
        attributes["open"] = ""
    written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{written}>"
