"""Tells the values that `next` finds apart: links, a last page's dead control, and mistakes."""

import re
from collections.abc import Sequence
from typing import Any

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.steps.values import Labelled, address_of, text_of

# A label or a whole Link header, as against a URL that is merely written badly.
_NO_URL = re.compile(r"\s*<|[^/?.=\d]*$|[^/?=]*\s[^/?=]*$")
_PAGER_LENGTH = 100


def element_of(value: Any) -> dom.Element | None:
    """The element that a chain found, if it found one."""
    node = value.node if isinstance(value, Labelled) else value
    return node if isinstance(node, dom.Element) else None


def is_disabled(value: Any) -> bool:
    """Whether the value is a pager's control that is switched off, and has no address."""
    element = element_of(value)
    if element is None or re.match(r"(?!#|javascript:).", element.attr("href") or ""):
        return False
    return any(
        isinstance(each, dom.Element)
        and (
            each.attr("disabled") is not None
            or each.attr("aria-disabled") == "true"
            or re.search("disabled|inactive", each.attr("class") or "", re.IGNORECASE)
        )
        for each in (element, element.parent)
    )


def may_be_a_link(value: Any) -> bool:
    if (element := element_of(value)) is not None:
        return bool(element.attr("href") or element.attr("src")) or not _NO_URL.match(
            address_of(value)
        )
    # Text that a step chose, such as an href, may be any relative URL.
    return not isinstance(value, bool | dict) and not address_of(value).lstrip().startswith("<")


def _is_placeholder(value: Any) -> bool:
    """Whether the value is a link whose address only stands in for a script's work."""
    element = element_of(value)
    href = value if element is None else element.attr("href")
    return isinstance(href, str) and href.strip().lower().startswith(("#", "javascript:"))


def _is_on_the_only_page(value: Any) -> bool:
    """Whether the control's pager shows the number 1, and no other."""
    pager: Any = element_of(value)
    for _ in range(2):
        if pager is None or not isinstance(pager := pager.parent, dom.Element):
            break
        if numbers := set(re.findall(r"\d+", text := visible_text(pager))):
            return len(text) < _PAGER_LENGTH and numbers == {"1"}
    return False


def why_unusable(found: Sequence[Any]) -> str:
    """What is wrong with these values, none of which gave a URL. Empty: they only end the list."""
    for value in found:
        if _is_placeholder(value) and not _is_on_the_only_page(value):
            shown = f"a link to {address_of(value)[:60]!r}, which only a script can follow"
            return f"`next` found {shown}; try next: {{click: SELECTOR}}"
        if value is False or may_be_a_link(value):
            continue
        if (element := element_of(value)) is None:
            text = text_of(value)
            # The header of a list's only page, or its last, names other pages and no next one.
            if text.lstrip().startswith("<") and "rel=" in text and "next" not in text:
                continue
            return f"`next` found {text[:120]!r}, which is no link; try next: auto"
        # An <a> or a <span> with no address is how many pagers show their last page.
        if element.tag not in ("a", "span") or element.select_one("a[href]") is not None:
            shown = f"<{element.tag}> {visible_text(element)[:60]!r}"
            return f"`next` found {shown}, which is no link; try next: {{click: SELECTOR}}"
    return ""
