"""The text that a type reads, with what the markup says about it.

Raised digits become Unicode's superscripts, so that $24<sup>95</sup> is not read as $2495.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from fyke.content import dom
from fyke.content.strings import NodeText, attribute_text
from fyke.content.styles import is_struck, may_show_again
from fyke.content.visibility import text_pieces, visible_text
from fyke.steps.values import MARKUP, node_of
from fyke_extractor.types.base import seen_text

Value = TypeVar("Value")

RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISE = str.maketrans("0123456789", RAISED_DIGITS)
LOWER = str.maketrans(RAISED_DIGITS, "0123456789")
# Stands where an element ends between digits, and nothing says whether cents follow.
SEAM = "\x05"
# The same, where the two sides look alike. In a whole number that means nothing.
PLAIN_SEAM = "\x06"

_FOOTNOTES = re.compile(r"(?<=\S) ?(?:\[(?:[^\W\d][\w ]{0,24}|\d{1,3})\]|[*†‡])+(?=\s|$)")
_FOR_SCREEN_READERS = re.compile(
    r"sr-only|visually-?hidden|screen-?reader|off-?screen|a11y|assistive|show-for-sr", re.IGNORECASE
)
# Nearly always hidden, though by a style sheet that is not in the page.
_HIDDEN_CLASSES = frozenset("hidden hide d-none is-hidden aok-hidden ng-hide invisible".split())
_CENTS_CLASS = re.compile(
    r"cents?(?![a-z])|centavo|decimal|frac|minor|mantissa|pen[nc]|coins|kop|sup(?:er|\b)", re.I
)
_RAISED_STYLE = re.compile(
    r"vertical-align\s*:\s*(?:super|(?:text-)?top|[\d.]*[1-9])|(?<![\w-])top\s*:\s*-[\d.]+r?em",
    re.IGNORECASE,
)
_RAISED_CLASSES = frozenset(("align-super", "align-top", "align-text-top", "superscript"))
_FOOTNOTE = "a[href^='#'], [class*=footnote i], [role=doc-noteref]"
_TWO_DIGITS = re.compile(r"\s*[.,€]?\s*\d\d\s*\D{0,4}")
# Marks an element that holds two digits, which are cents only if an amount comes before them.
_MAY_BE_CENTS = re.compile(r"([\x01\x02\x07])(\D{0,3}\d\d?)")
_AMOUNT_END = re.compile(r"\d[.,]? ?[€£$]? ?$")
_STRUCK, _UNSTRUCK = "\x03", "\x04"
_STRUCK_PART = re.compile("\x03[^\x04]*\x04")


def read_marked(value: Any, read: Callable[[str], Value]) -> Value:
    """What `read` makes of the value's text, where every way of seeing the markup agrees."""
    if type(value) is str:
        return read(without_footnotes(seen_text(value)))
    if type(value) is NodeText and not value.is_whole:
        return read(without_footnotes(seen_text(_with_raised_digits(value))))
    if not isinstance(value, (NodeText, *MARKUP)):
        return read(seen_text(value))
    node = value.node if isinstance(value, NodeText) else node_of(value)[0]
    views = [_view(node, _is_decoration)]
    if node.select_one("[aria-hidden=true], [class]"):
        views.append(_view(node, _is_for_screen_readers))
    return _agreed(list(dict.fromkeys(views)), read)


def machine_value(value: Any) -> str | None:
    """What an element holds for machines: a `content`, a `datetime`, or a <data>'s `value`."""
    if type(value) is not dom.Element:
        return None
    text = value.attr("content") or value.attr("datetime")
    text = text or (value.attr("value") if value.tag in ("data", "meter") else None)
    return attribute_text("content", text) if text else None


def _agreed(views: list[str], read: Callable[[str], Value]) -> Value:
    results, errors = [], []
    for view in views:
        try:
            results.append((read(view), re.sub(r"\D", "", view.translate(LOWER))))
        except ValueError as error:
            errors.append(error)
    if not results:
        raise errors[-1]
    (first, first_digits), (last, last_digits) = results[0], results[-1]
    # With the same digits, one of the two lacks only its currency sign or its decimal mark.
    if first != last and first_digits != last_digits:
        raise ValueError("says one thing to the eye and another to a screen reader")
    return last if first != last and len(views[-1].strip()) > len(views[0].strip()) else first


def _is_decoration(element: dom.Element) -> bool:
    return element.attr("aria-hidden") == "true"


def _is_for_screen_readers(element: dom.Element) -> bool:
    return _FOR_SCREEN_READERS.search(element.attr("class") or "") is not None


def _view(node: dom.Node, is_left_out: Callable[[dom.Element], bool]) -> str:
    def stand_in(element: dom.Element) -> str | None:
        classes = (element.attr("class") or "").split()
        if is_left_out(element):
            return ""
        if not _HIDDEN_CLASSES.isdisjoint(classes) and not may_show_again(element):
            return ""
        if is_struck(element):
            return f" {_STRUCK}{visible_text(element)}{_UNSTRUCK} "
        return _raised_text(element)

    text = _cents_raised(" ".join("".join(text_pieces(node, " ", stand_in)).split()))
    if _STRUCK in text:
        # A struck value is the old one, unless it is the only one.
        rest = _STRUCK_PART.sub("", text)
        if not re.search(r"\d", rest) and (
            struck := next(filter(is_struck, node.select("*")), None)
        ):
            return _view(struck, is_left_out)
        text = rest
    return without_footnotes(seen_text(text))


def _raised_text(element: dom.Element) -> str | None:
    classes = (element.attr("class") or "").split()
    is_styled = _RAISED_STYLE.search(element.attr("style") or "")
    if element.tag == "sup" or is_styled or not _RAISED_CLASSES.isdisjoint(classes):
        text = visible_text(element)
        is_footnote = element.select_one("a[href]") or element.closest("a[href^='#']")
        if is_footnote and (element.tag == "sup" or len(text) < 4):
            return ""
        if re.fullmatch(r"\[.*\]|\(.{1,3}\)|\d\)|[a-z](?:, ?[a-z])*|st|nd|rd|th|[*†‡§]+", text):
            return ""
        # With its own decimals it is a whole amount, set high.
        return None if re.search(r"\d[.,]\d", text) else text.translate(RAISE)
    if not 0 < len(element) <= 3 or (len(element) > 1 and element.select_one("*")):
        return None
    text = element.text
    follows_digit = (before := element.previous_sibling) and before.text[-1:].isdigit()
    if follows_digit and len(text) < 3 and text.isdigit() and element.matches(_FOOTNOTE):
        return ""
    if _TWO_DIGITS.fullmatch(text):
        named = element.tag in ("small", "sub") or _CENTS_CLASS.search(element.attr("class") or "")
        if named:
            return "\x01" + text
        return ("\x02" if before and _is_set_apart(element, before, classes) else "\x07") + text
    if len(text) == 1 and text.isdigit() and before and _is_set_apart(element, before, classes):
        return "\x02" + text
    return None


def _is_set_apart(element: dom.Element, before: dom.Node, classes: list[str]) -> bool:
    """Whether digits may look unlike those before them. A counter's digits each look the same."""
    if isinstance(before, dom.Element) and any(map(before.has_class, classes)):
        return False
    return bool(classes) or element.tag in ("small", "sub", "a")


def _cents_raised(text: str) -> str:
    def raised(found: re.Match[str]) -> str:
        before, (mark, cents) = text[max(0, found.start() - 5) : found.start()], found.groups()
        if mark == "\x01" and _AMOUNT_END.search(before):
            return cents.translate(RAISE)
        is_whole = not re.search(r"\d[.,]\d$", before) or len(cents) > 1
        seam = PLAIN_SEAM if mark == "\x07" else SEAM
        return seam * (before[-1:].isdigit() and cents[0].isdigit() and is_whole) + cents

    return re.sub("[\x01\x02\x07]", "", _MAY_BE_CENTS.sub(raised, text))


def _with_raised_digits(cut: NodeText) -> str:
    """A part that a step cut from an element's text, with the digits raised that are so there."""

    def stand_in(element: dom.Element) -> str | None:
        # The step saw a footnote's digits too, and may have kept them.
        text = _raised_text(element)
        return visible_text(element).translate(RAISE) if text == "" else text

    marked = _cents_raised(" ".join("".join(text_pieces(cut.node, " ", stand_in)).split()))
    start = marked.translate(LOWER).find(cut.translate(LOWER))
    if start >= 0:
        return marked[start : start + len(cut)]
    # The step has changed more than the text's ends, so only the digits can be lined up.
    digits = re.findall(rf"[{SEAM}{PLAIN_SEAM}]?[\d{RAISED_DIGITS}]", marked)
    start = "".join(each[-1] for each in digits).translate(LOWER).find(re.sub(r"\D", "", cut))
    following = iter(digits[start:])
    return str(cut) if start < 0 else re.sub(r"\d", lambda _: next(following), cut)


def without_footnotes(text: str) -> str:
    return _FOOTNOTES.sub("", text) if len(text) < 400 and not text[-1:].isdigit() else text
