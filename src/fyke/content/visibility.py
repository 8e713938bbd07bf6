"""The text that a reader of a page sees."""

from collections.abc import Callable
from typing import Any

from fyke.content import dom
from fyke.content.strings import node_text
from fyke.content.styles import hidden_under, is_hidden, is_struck, suspects_selector

__all__ = ["is_hidden", "is_struck", "open_shadow_roots", "text_pieces", "visible_text"]

SHADOW_ROOT = "template[shadowrootmode], template[shadowroot]"

_UNSEEN = frozenset(("script", "style", "template"))
_BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main "
    "menu nav ol optgroup option p pre section summary table td th title tr ul".split()
)
_SEEN_WHEN_EMPTY = _BLOCKS | {"a", "img", "input"}
_UNSEEN_TAGS = ",".join(_UNSEEN)
_INLINE_TAGS = f":not({','.join(_BLOCKS)})"
_COMMENTS = dom.compile_xpath("descendant::comment() | descendant::processing-instruction()")


def visible_text(node: dom.Node) -> str:
    """What a reader sees, on one line. A script's or a style's own text is its source.

    Hidden descendants are left out, but the node itself is read even if it is hidden.
    """
    if (len(node) != 1 or type(node[0]) is not dom.Text) and node.select_one("*") is not None:
        in_bulk = dom.is_large(node) and node.select_one(SHADOW_ROOT) is None
        text = _text_in_bulk(node) if in_bulk else "".join(text_pieces(node, " "))
        return node_text(" ".join(text.split()), node)
    if type(node) is dom.Element and node.tag in _UNSEEN:
        return node_text(node.text.strip(), node)
    return " ".join(node.text.split())


def _text_in_bulk(node: dom.Node) -> str:
    """The text of `text_pieces`, from a copy that is cut down to its blocks and their text."""
    copy = dom.detached_copy(node)
    drop_hidden(node, copy)
    copy.remove(_UNSEEN_TAGS).strip_tags(_INLINE_TAGS)
    for comment in _COMMENTS(copy):
        comment.extract()
    for root in [copy] if isinstance(copy, dom.Element) else copy.select(":root"):
        root.normalize()
    return " ".join(copy.strings)


def drop_hidden(node: dom.Node, copy: dom.Node, *, struck: bool = False) -> list[dom.Element]:
    """Take what is hidden out of a node's copy. Gives the copy's struck elements, if asked.

    The originals are judged, since only they are in the page with its style sheets.
    """
    selector = suspects_selector(node, struck=struck)
    hidden, crossed_out = [], []
    for place, element in enumerate(node.select(selector)):
        # Judging costs more than finding that there is nothing to hide.
        if not len(element) and element.tag not in _SEEN_WHEN_EMPTY:
            continue
        if is_hidden(element):
            hidden.append(place)
        elif struck and is_struck(element):
            crossed_out.append(place)
    twins = copy.select(selector) if hidden or crossed_out else []
    for place in hidden:
        twins[place].extract()
    return [twins[place] for place in crossed_out]


def text_pieces(
    node: dom.Node, gap: str, stand_in: Callable[[dom.Element], str | None] | None = None
) -> list[str]:
    """The visible text under a node, with `gap` on each side of every block.

    `stand_in` may give a text to put in an element's place.
    """
    pieces: list[str] = []
    hidden = hidden_under(node)
    waiting: list[Any] = list(node.children)[::-1]
    while waiting:
        child = waiting.pop()
        kind = type(child)
        if kind is dom.Text:
            pieces.append(child.data)
        elif kind is str:
            pieces.append(child)
        elif kind is not dom.Element:
            continue
        elif (tag := child.tag) in _UNSEEN:
            if child.matches(SHADOW_ROOT) and child.parent:
                # Only what follows the template is still waiting; the shadow tree may place it.
                later = set(child.next_siblings)
                while waiting and waiting[-1] in later:
                    waiting.pop()
                shown = dom.Element("div", children=_shadow_content(child))
                hidden |= hidden_under(shown)
                waiting += list(shown.children)[::-1]
        elif not hidden or child not in hidden:
            if tag in _BLOCKS:
                pieces.append(gap)
                waiting.append(gap)
            if stand_in and (text := stand_in(child)) is not None:
                pieces.append(text)
            else:
                waiting += list(child.children)[::-1]
    return pieces


def _shadow_content(template: dom.Element) -> list[dom.Node]:
    """A copy of a shadow tree with the host's later children in its slots, then those left over."""
    holder = dom.Element("div", children=[dom.detached_copy(each) for each in _content(template)])
    by_slot: dict[str, list[dom.Node]] = {}
    for node in template.next_siblings:
        name = node.attr("slot") if isinstance(node, dom.Element) else ""
        by_slot.setdefault(name or "", []).append(dom.detached_copy(node))
    for slot in holder.select("slot"):
        given = by_slot.pop(slot.attr("name") or "", [])
        if any(isinstance(each, dom.Element) or each.text.strip() for each in given):
            slot.clear()
            slot.extend(given)
    return [*holder.children, *(node for nodes in by_slot.values() for node in nodes)]


def _content(template: dom.Element) -> list[dom.Node]:
    """The parser keeps a template's children in a fragment."""
    return [
        node
        for child in template.children
        for node in (child.children if isinstance(child, dom.DocumentFragment) else [child])
    ]


def open_shadow_roots(copy: dom.Node) -> None:
    """Replace each shadow root's template in a tree by what a browser shows in its place."""
    while templates := copy.select(SHADOW_ROOT):
        # Those inside a host are copied with its content, and are met again in the next round.
        inside: set[dom.Element] = set()
        for template in templates:
            if template in inside or template.parent is None:
                continue
            inside.update(template.parent.select(SHADOW_ROOT))
            shown = _shadow_content(template)
            for node in list(template.next_siblings):
                node.extract()
            template.insert_before(*shown)
            template.extract()
