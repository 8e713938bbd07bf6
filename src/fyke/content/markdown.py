"""Writes what a reader sees of a piece of HTML as GitHub-flavoured Markdown."""

import re
from contextlib import suppress

import can_ada

from fyke.content import code_blocks, dom
from fyke.content.images import image_url
from fyke.content.markdown_tables import simplify_table
from fyke.content.markdown_tidying import tidied
from fyke.content.visibility import drop_hidden, is_struck, open_shadow_roots

_PADDED_LINK = re.compile(r"\]\(<(?:\s|[^<>]*\s>)")
_SHIFTED = re.compile(r"vertical-align\s*:\s*(sup(?=er)|sub)", re.IGNORECASE)
_UNUSUAL = (
    f"{code_blocks.SELECTOR}, img, table, tt, span[style*=vertical-align i], "
    "img + noscript:has(img)"
)
_STRIKES = "s, del, strike"
_BLOCKS = "p, div, ul, ol, li, table, tr, td, th, h1, h2, h3, h4, h5, h6, blockquote, pre"


def _as_html(element: dom.Element, inner: str) -> str:
    """Markdown has no raised text, and without the tag 10 cubed would read as 103."""
    return f"<{element.tag}>{inner}</{element.tag}>" if inner.strip() else inner


_OPTIONS = dom.Markdown(converters={"sup": _as_html, "sub": _as_html})


def to_markdown(node: dom.Node, base: str = "", with_self: bool = True) -> str:
    """The node as Markdown, with links made absolute against `base`. The node is not changed."""
    copy = dom.detached_copy(node)
    root = copy.wrap(dom.Element("div")) if isinstance(copy, dom.Element) else copy
    for element in drop_hidden(node, copy, struck=True):
        _strike(element)
    if with_self and type(node) is dom.Element and type(copy) is dom.Element and is_struck(node):
        _strike(copy)
    open_shadow_roots(copy)
    if root is not copy and not with_self:
        copy.unwrap()
    _simplify(root)
    return tidied(_with_absolute_links(root, base)).strip()


def _strike(element: dom.Element) -> None:
    """Markdown strikes only within a line, so each run of text in a block is struck alone."""
    if element.closest(_STRIKES):
        return
    element.strip_tags(_STRIKES)
    if not element.select_one(_BLOCKS):
        element.wrap_children(dom.Element("del"))
        return
    for text in [each for each in element.descendants if isinstance(each, dom.Text)]:
        if text.data.strip():
            text.wrap(dom.Element("del"))


def _simplify(root: dom.Node) -> None:
    """Turn what pages write in many ways into the one form that has a Markdown of its own."""
    tables = []
    for element in root.select(_UNUSUAL):
        if element.tag == "img":
            if (url := image_url(element)) != (element.attr("src") or ""):
                element.attrs["src"] = url
        elif element.tag == "table":
            tables.append(element)
        elif element.tag == "noscript":
            # A lazy image's copy for browsers without scripts would show it twice.
            element.extract()
        elif element.tag == "tt":
            element.tag = "code"
        elif element.tag != "span":
            code_blocks.restore_lines(element)
            code_blocks.name_language(element)
        elif shifted := _SHIFTED.search(element.attr("style") or ""):
            element.tag = shifted[1].lower()
    for table in tables:
        # One that lay in a cell of another has become part of that cell's text.
        if table.tag == "table":
            simplify_table(table)


def _with_absolute_links(root: dom.Node, base: str) -> str:
    if not base:
        return root.to_markdown(_OPTIONS)
    # The library is quicker, but it stops at a broken link, and keeps white space around one.
    with suppress(ValueError):
        root.resolve_links(base)
        text = root.to_markdown(_OPTIONS)
        if not _PADDED_LINK.search(text):
            return text
    for element in root.select("a[href], img[src]"):
        name = "href" if element.tag == "a" else "src"
        element.attrs[name] = written = (element.attr(name) or "").strip()
        with suppress(ValueError, TypeError):
            element.attrs[name] = written and (can_ada.parse(base) + written).href
    return root.to_markdown(_OPTIONS)
