"""What a page's own CSS says of an element: whether it is hidden, or struck through.

Only `style` attributes and plain rules in the page's <style> elements count. Nothing is fetched.
"""

import functools
import re
from typing import NamedTuple

from fyke.content import dom

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SHOWING = re.compile(r"(?:^|;)\s*(display|visibility|font-size)\s*:\s*([\w.%-]+)([^;]*)")
_NO_SIZE = re.compile(r"0+(?:\.0*)?[a-z%]*")
_STRIKE = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.IGNORECASE)
# Each starts with a literal, which is what makes a search of a large sheet quick.
_SHEET_HIDES = (re.compile(r"display\s*:\s*none"), re.compile(r"visibility\s*:\s*hidden"))
_SHEET_STRIKES = (re.compile("line-through"),)
_PLAIN_SELECTOR = re.compile(r"\s*([a-z\d]*)([.#][\w-]+)\s*")
# A class that shows its element again at some width or in some state, as in "hidden md:block".
_SHOWS_AGAIN = re.compile(r"\S:|\bd-(?!none|print)|\b(?:active|show|open|visible|selected)\b")


class _StyleSheet:
    """The rules of a page's <style> elements that name one class or id, and always apply."""

    def __init__(self, css: str) -> None:
        self._css = _COMMENT.sub("", css) if "/*" in css else css

    @functools.cached_property
    def hidden(self) -> set[str]:
        return self._selectors(_SHEET_HIDES)

    @functools.cached_property
    def struck(self) -> set[str]:
        return self._selectors(_SHEET_STRIKES)

    def _selectors(self, declarations: tuple[re.Pattern[str], ...]) -> set[str]:
        css, names = self._css, set[str]()
        for declaration in declarations:
            depth = position = 0
            for found in declaration.finditer(css):
                opening = css.rfind("{", position, found.start())
                if opening < 0:
                    continue
                start = max(css.rfind(mark, position, opening) for mark in "{};") + 1
                depth += css.count("{", position, opening) - css.count("}", position, opening)
                # Deeper, it is inside @media or the like, and may not apply.
                if depth <= 0:
                    plain = map(_PLAIN_SELECTOR.fullmatch, css[start:opening].split(","))
                    names.update(each[1] + each[2] for each in plain if each)
                depth, position = max(depth, 0) + 1, opening + 1
        return names

    @functools.cached_property
    def shown(self) -> set[str]:
        """The classes and ids that some rule displays, on whatever condition."""
        names: set[str] = set()
        for rule in self._css.split("}"):
            head, _, body = rule.rpartition("{")
            if re.search(r"display\s*:\s*+(?!none)|visibility\s*:\s*visible", body):
                names.update(re.findall(r"[.#][\w-]+", head))
        return names


@functools.lru_cache(maxsize=1)
def _sheet_of(root: dom.Element) -> _StyleSheet | None:
    styles = root.select("style:not([media]), style[media=all], style[media=screen]")
    css = "\n".join(each.text for each in styles if not each.closest("noscript, template"))
    return _StyleSheet(css) if css else None


class _Names(NamedTuple):
    sheet: _StyleSheet
    # As selectors: .price, #total.
    own: list[str]


def _names_in_sheet(element: dom.Element) -> _Names | None:
    classes, id_ = element.attr("class"), element.attr("id")
    if (classes or id_) and (root := element.closest("html")) and (sheet := _sheet_of(root)):
        return _Names(sheet, [f".{each}" for each in (classes or "").split()] + [f"#{id_}"])
    return None


def _is_among(element: dom.Element, names: list[str], selectors: set[str]) -> bool:
    return any(name in selectors or element.tag + name in selectors for name in names)


def may_show_again(element: dom.Element) -> bool:
    """Whether one of the element's classes may undo another that hides it."""
    return _SHOWS_AGAIN.search(element.attr("class") or "") is not None


def is_hidden(element: dom.Element) -> bool:
    """Whether the element itself is hidden. Its ancestors are not looked at."""
    # Scripts show these once the page has loaded; S:1 is a piece that React has streamed.
    if element.tag in ("html", "body") or (element.attr("id") or "").startswith("S:"):
        return False
    if (style := element.attr("style")) and (hides := _style_hides(style, element)) is not None:
        return hides
    if (hidden := element.attr("hidden")) is not None:
        return hidden.lower() != "until-found" and not _is_in_xml(element)
    # MediaWiki's sort keys are hidden by a sheet that is not in the page.
    if element.has_class("sortkey"):
        return True
    if names := _names_in_sheet(element):
        return (
            _is_among(element, names.own, names.sheet.hidden)
            and not may_show_again(element)
            and names.sheet.shown.isdisjoint(names.own)
        )
    return False


def _style_hides(style: str, element: dom.Element) -> bool | None:
    """None if the style does not say."""
    values: dict[str, str] = {}
    declarations = _SHOWING.findall(_COMMENT.sub("", style.lower()))
    for name, value, _ in sorted(declarations, key=lambda each: "important" in each[2]):
        values[name] = value
    if values.get("display") == "none" or values.get("visibility") in ("hidden", "collapse"):
        return True
    # On a parent it only closes the gaps between children that have sizes of their own.
    if _NO_SIZE.fullmatch(values.get("font-size", "")) and not element.select_one("*"):
        return True
    return False if "display" in values else None


def _is_in_xml(element: dom.Element) -> bool:
    return not element.closest("html") and dom.Document in map(type, element.ancestors)


def is_struck(element: dom.Element) -> bool:
    """Whether the element itself is struck through, by its tag or by the page's CSS."""
    if element.tag in ("s", "del", "strike") or _STRIKE.search(element.attr("style") or ""):
        return True
    if element.has_class("line-through") or element.has_class("text-decoration-line-through"):
        return True
    names = _names_in_sheet(element)
    return names is not None and _is_among(element, names.own, names.sheet.struck)
