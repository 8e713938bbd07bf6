"""What a page's own CSS says of an element: whether it is hidden, or struck through.

Only `style` attributes and plain rules in the page's <style> elements count. Nothing is fetched.
"""

import re
from typing import NamedTuple

from fyke.content import dom, unrendered
from fyke.content.style_sheets import COMMENT, PageSheets, sheets_of

_SHOWING = re.compile(
    r"(?:^|;)\s*(display|(?:content-)?visibility|font-size)\s*:\s*([\w.%-]+)([^;]*)"
)
_NO_SIZE = re.compile(r"0+(?:\.0*)?[a-z%]*")
_STRIKE = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.IGNORECASE)
# A class that shows its element again at some width or in some state, as in "hidden md:block".
_SHOWS_AGAIN = re.compile(r"\S:|\bd-(?!none|print)|\b(?:active|show|open|visible|selected)\b")
_UNRENDERED = ",".join(["[popover]", *sorted(unrendered.TAGS)])
_STYLED = f"[class], [id], [style], [hidden], {_UNRENDERED}"
_HIDING_STYLES = ", ".join(
    f"[style*='{word}' i]"
    for word in "none hidden collapse size opacity transparent 999 000 00v rect( scale(0".split()
)
_OUT_OF_SIGHT = re.compile(
    r"(?:^|;)\s*(?:opacity\s*:\s*0(?:\.0+)?\s*(?:[;!]|$)|color\s*:\s*transparent"
    r"|(?:left|top|text-indent)\s*:\s*-(?:\d*(?:999|000(?:px|r?em))|\d+00v[wh])"
    r"|clip\s*:\s*rect\((?:\s*[01](?:px)?\s*,?){4}\))"
)
_NO_SCALE = re.compile(r"(?:^|;)\s*transform\s*:\s*scale\(0\)")
_INLINE = frozenset("b em font i small span strong u".split())
_NO_ROOM = re.compile(r"(?:^|;)\s*(?:width|height)\s*:\s*0[a-z]*\s*(?:[;!]|$)")
# Text that fades in, or is painted by its background or outline, is meant to be read.
_EFFECT = re.compile("transform|transition|animation|filter|will-change|background|stroke|shadow")
_STRIKING_CLASSES = (
    ".line-through",
    ".text-decoration-line-through",
    ".strikethrough",
    ".strike-through",
    ".a-text-strike",
)
_STRUCK_BY_NAME = ",".join([*_STRIKING_CLASSES, "s", "del", "strike", "[data-a-strike=true]"])
_CLASSES = dom.compile_xpath("descendant::*/@class")
_IDS = dom.compile_xpath("descendant::*/@id")
_FEW_SELECTORS = 12


class _Names(NamedTuple):
    sheet: PageSheets
    # As selectors: .price, #total.
    own: list[str]


def _names_in_sheet(element: dom.Element) -> _Names | None:
    classes, id_ = element.attr("class"), element.attr("id")
    if (classes or id_) and (root := element.closest("html")) and (sheet := sheets_of(root)):
        own = [f".{each}" for each in (classes or "").split()]
        return _Names(sheet, [*own, f"#{id_}"] if id_ else own)
    return None


def _is_among(element: dom.Element, names: list[str], rules: dict[str, set[str]]) -> bool:
    return any(
        whole == last or element.matches(whole)
        for name in names
        for last in (name, element.tag + name)
        for whole in rules.get(last, ())
    )


def hidden_under(node: dom.Node) -> set[dom.Element]:
    """The node's descendants that are themselves hidden."""
    selector = suspects_selector(node, struck=False) if dom.is_large(node) else _STYLED
    return set(filter(is_hidden, node.select(selector)))


def suspects_selector(node: dom.Node, *, struck: bool) -> str:
    """Selects each descendant that may be hidden, and if asked each that may be struck by CSS."""
    root = node.select_one("html") if type(node) is dom.Document else node.closest("html")
    named = {".sortkey", *(_STRIKING_CLASSES if struck else ())}
    if root and (sheet := sheets_of(root)):
        named.update(sheet.rules.hidden, sheet.rules.struck if struck else ())
    used = list(named)
    # Each selector is tried on every element, and most of a large sheet's are for other pages.
    if len(used) > _FEW_SELECTORS:
        present = set(" ".join({*_CLASSES(node), *_IDS(node)}).split())
        used = [each for each in used if each.replace("#", ".").partition(".")[2] in present]
    styles = _HIDING_STYLES + ", [style*=line-through i]" * struck
    used += ["[hidden]", f"[style]:is({styles})", _UNRENDERED, *["[data-a-strike]"] * struck]
    return ",".join(used) if len(used) < 100 else _STYLED


def may_show_again(element: dom.Element) -> bool:
    """Whether one of the element's classes may undo another that hides it."""
    return _SHOWS_AGAIN.search(element.attr("class") or "") is not None


def is_hidden(element: dom.Element) -> bool:
    """Whether the element itself is hidden. Its ancestors are not looked at."""
    # Scripts show these once the page has loaded; S:1 is a piece that React has streamed.
    if element.tag in ("html", "body") or (element.attr("id") or "").startswith("S:"):
        return False
    if element.tag in unrendered.TAGS and unrendered.is_unrendered(element):
        return not _is_in_xml(element)
    if (style := element.attr("style")) and (hides := _style_hides(style, element)) is not None:
        return hides
    if (hidden := element.attr("hidden")) is not None:
        return hidden.lower() != "until-found" and not _is_in_xml(element)
    if element.attr("popover") is not None:
        return True
    # MediaWiki's sort keys are hidden by a sheet that is not in the page.
    if element.has_class("sortkey"):
        return True
    if names := _names_in_sheet(element):
        return (
            names.sheet.may_hide(names.own)
            and _is_among(element, names.own, names.sheet.rules.hidden)
            and not may_show_again(element)
            and not names.sheet.shows(names.own)
        )
    return False


def _style_hides(style: str, element: dom.Element) -> bool | None:
    """None if the style does not say."""
    values: dict[str, str] = {}
    declarations = _SHOWING.findall(COMMENT.sub("", style.lower()))
    for name, value, _ in sorted(declarations, key=lambda each: "important" in each[2]):
        values[name] = value
    if values.get("display") == "none" or values.get("visibility") in ("hidden", "collapse"):
        return True
    if values.get("content-visibility") == "hidden":
        return True
    # On a parent it only closes the gaps between children that have sizes of their own.
    if _NO_SIZE.fullmatch(values.get("font-size", "")) and not element.select_one("*"):
        return True
    if element.tag in _INLINE and _is_out_of_sight(style.lower()):
        return all(each.tag in _INLINE for each in element.iter_elements())
    return False if "display" in values else None


def _is_out_of_sight(style: str) -> bool:
    clipped = "overflow" in style and "hidden" in style and _NO_ROOM.search(style)
    style, shrunk = _NO_SCALE.subn("", style)
    return bool(clipped or shrunk or _OUT_OF_SIGHT.search(style)) and not _EFFECT.search(style)


def _is_in_xml(element: dom.Element) -> bool:
    return not element.closest("html") and dom.Document in map(type, element.ancestors)


def is_struck(element: dom.Element) -> bool:
    """Whether the element itself is struck through, by its tag or by the page's CSS."""
    if element.matches(_STRUCK_BY_NAME) or _STRIKE.search(element.attr("style") or ""):
        return True
    names = _names_in_sheet(element)
    if names is None or not names.sheet.may_strike(names.own):
        return False
    return _is_among(element, names.own, names.sheet.rules.struck)
