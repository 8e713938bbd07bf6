"""What a page's own CSS says of an element: whether it is hidden, or struck through.

Only `style` attributes and plain rules in the page's <style> elements count. Nothing is fetched.
"""

import functools
import re
from typing import NamedTuple

from fyke.content import dom, unrendered

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SHOWING = re.compile(
    r"(?:^|;)\s*(display|(?:content-)?visibility|font-size)\s*:\s*([\w.%-]+)([^;]*)"
)
_NO_SIZE = re.compile(r"0+(?:\.0*)?[a-z%]*")
_STRIKE = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.IGNORECASE)
# Each starts with a literal, which is what makes a search of a large sheet quick.
_SHEET_HIDES = (re.compile(r"display\s*:\s*none"), re.compile(r"visibility\s*:\s*hidden"))
# What these hold applies as if it stood outside them.
_ALWAYS = re.compile(r"@(?:layer[\s\w.-]*|media\s+(?:only\s+)?(?:screen|all)\s*)\{")
_BLOCK_MARK = re.compile(rf"({_ALWAYS.pattern})|[{{}}]")
_SHEET_SHOWS = (re.compile(r"display\s*:\s*+(?!none)"), re.compile(r"visibility\s*:\s*visible"))
_CLASS_OR_ID = re.compile(r"[.#][\w-]+")
_SHEET_STRIKES = (re.compile("line-through"),)
_TAG, _NAME = r"[a-z][a-z\d]*+", r"[.#]-?[A-Za-z_][\w-]*+"
# Classes or an id, perhaps under up to three ancestors: "td .price > span.key".
_PLAIN_SELECTOR = re.compile(
    rf"\s*((?:(?=[\w.#])(?:{_TAG})?(?:{_NAME})*+(?:\s*>\s*|\s+)){{0,3}}"
    rf"((?:{_TAG})?{_NAME})(?:{_NAME})*+)\s*",
    re.ASCII,
)
# Scripts take these classes off an ancestor, or a reader's click does.
_PASSING_STATE = re.compile(r"js\b|load|collaps|closed|inactive|hid(?:e|den)", re.IGNORECASE)
# A class that shows its element again at some width or in some state, as in "hidden md:block".
_SHOWS_AGAIN = re.compile(r"\S:|\bd-(?!none|print)|\b(?:active|show|open|visible|selected)\b")
_ALL_SCREENS = (None, "", "all", "screen")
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
_LONGEST_KEPT_SHEET = 500_000


class _StyleSheet:
    """The rules of a page's <style> elements that end in one class or id, and always apply.

    `hidden` and `struck` map that last part of each rule's selector to the whole selectors.
    """

    def __init__(self, css: str) -> None:
        self._css = (_COMMENT.sub("", css) if "/*" in css else css).lstrip().removeprefix("<!--")
        # Reading a whole sheet costs about as much as this many searches for one name.
        self._searches_left = 40

    def may_hide(self, names: list[str]) -> bool:
        """False if no rule that names one of these hides anything, found without reading all."""
        # Once all has been read, there is nothing to save.
        if "hidden" in vars(self):
            return True
        css = self._css
        for name in names:
            position = 0
            while position >= 0:
                self._searches_left -= 1
                if self._searches_left < 0:
                    return True
                if (start := css.find(name, position)) < 0:
                    break
                position = css.find("}", start)
                if any(
                    each.search(css, start, position if position >= 0 else len(css))
                    for each in _SHEET_HIDES
                ):
                    return True
        return False

    @functools.cached_property
    def hidden(self) -> dict[str, set[str]]:
        return self._selectors(_SHEET_HIDES)

    @functools.cached_property
    def struck(self) -> dict[str, set[str]]:
        return self._selectors(_SHEET_STRIKES)

    @functools.cached_property
    def _unwrapped(self) -> str:
        """The sheet without the blocks that set no condition, but with their rules."""
        css, kept, position = self._css, [], 0
        while opening := _ALWAYS.search(css, position):
            kept.append(css[position : opening.start()])
            position, is_dropped = opening.end(), [True]
            for mark in _BLOCK_MARK.finditer(css, position):
                if mark[0] != "}":
                    is_dropped.append(bool(mark[1]))
                if mark[1] or (mark[0] == "}" and is_dropped.pop()):
                    kept.append(css[position : mark.start()])
                    position = mark.end()
                if not is_dropped:
                    break
            else:
                break
        return "".join([*kept, css[position:]])

    def _selectors(self, declarations: tuple[re.Pattern[str], ...]) -> dict[str, set[str]]:
        css, names = self._unwrapped, dict[str, set[str]]()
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
                    for whole, last in (each.groups() for each in plain if each):
                        if not _PASSING_STATE.search(whole, 0, whole.rfind(last)):
                            names.setdefault(last, set()).add(whole)
                depth, position = max(depth, 0) + 1, opening + 1
        return names

    @functools.cached_property
    def shown(self) -> set[str]:
        """The classes and ids that some rule displays, on whatever condition."""
        names: set[str] = set()
        for declaration in _SHEET_SHOWS:
            position = 0
            for found in declaration.finditer(css := self._css):
                if (opening := css.rfind("{", position, found.start())) >= 0:
                    start = max(css.rfind("}", position, opening), position)
                    names.update(_CLASS_OR_ID.findall(css, start, opening))
                position = found.end()
        return names


# A site's pages mostly have the same sheets.
_kept_sheet = functools.lru_cache(maxsize=4)(_StyleSheet)


@functools.lru_cache(maxsize=1)
def _sheet_of(root: dom.Element) -> _StyleSheet | None:
    styles = (each for each in root.select("style") if each.attr("media") in _ALL_SCREENS)
    css = "\n".join(each.text for each in styles if not each.closest("noscript, template"))
    if len(css) > _LONGEST_KEPT_SHEET:
        return _StyleSheet(css)
    return _kept_sheet(css) if css else None


class _Names(NamedTuple):
    sheet: _StyleSheet
    # As selectors: .price, #total.
    own: list[str]


def _names_in_sheet(element: dom.Element) -> _Names | None:
    classes, id_ = element.attr("class"), element.attr("id")
    if (classes or id_) and (root := element.closest("html")) and (sheet := _sheet_of(root)):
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
    if root and (sheet := _sheet_of(root)):
        named.update(sheet.hidden, sheet.struck if struck else ())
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
            and _is_among(element, names.own, names.sheet.hidden)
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
    return names is not None and _is_among(element, names.own, names.sheet.struck)
