"""What is never main content, and is taken from a copy of the page before the rest is judged."""

import re
from itertools import accumulate

from fyke.content import code_blocks, dom
from fyke.content.visibility import is_hidden, open_shadow_roots

_NO_TEXT = frozenset(
    "head title script style template svg iframe object canvas video audio textarea select "
    "datalist input noframes noembed annotation annotation-xml".split()
)
# What publishing systems call words for screen readers.
_AIDS = ":is(span, a, h2, div):is(.sr-only, .visually-hidden, .screen-reader-text)"
_LINKS_IN_HEADINGS = "a[href*='#']:is(.headerlink, :is(h1, h2, h3, h4, h5, h6, dt) *)"
_LANDMARKS = (
    "nav, footer, dialog, [role]:is([role=navigation], [role=contentinfo], [role=dialog], "
    "[role=menu], [role=menubar], [role=listbox])"
)
_MENUS = "header, :is(ul, div):is([class*=menu], [class*=nav], [class*=footer], [class*=dropdown])"
# A menu has at most this much text for each link. A restaurant's has more.
_MENU_ITEM_LENGTH = 30
_MAY_BE_HIDDEN = "[hidden], [style]:is([style*=none i], [style*=hidden i], [style*=font-size i])"
_PANEL = re.compile(r"\btabs?\b|panel?\b|accordion|collaps|faq|answer|toggle|region", re.IGNORECASE)
# Hidden text of this length is a part of the page that a script would show.
_SECTION_LENGTH = 1000


def cleaned_copy(node: dom.Node) -> dom.Element:
    """A <div> with a copy of the node, less what no reader takes for its content."""
    if isinstance(node, dom.Document):
        node = node.select_one("body") or node.root or dom.Element("div")
    copy = dom.detached_copy(node)
    if isinstance(copy, dom.Element) and copy.tag == "body":
        # Wrapping would copy it all again.
        copy.tag = "div"
        copy.attrs.clear()
    else:
        copy = copy.wrap(dom.Element("div"))
    open_shadow_roots(copy)
    for element in list(copy.iter_elements(_NO_TEXT)):
        element.extract()
    for element in copy.select(_LANDMARKS):
        # A tag that was left open can hold the whole page.
        if not element.select_one("main, h1") and not element.closest("blockquote"):
            element.extract()
    _remove_menus(copy)
    for selector in (_AIDS, "td:is(.linenos, .lineno)"):
        copy.remove(selector)
    for link in copy.select(_LINKS_IN_HEADINGS):
        if link.matches(".headerlink, .hash-link") or not any(map(str.isalnum, link.text)):
            link.extract()
    for element in copy.select(_MAY_BE_HIDDEN):
        if is_hidden(element):
            _show_or_remove(element)
    for element in copy.select("noscript"):
        # A short one asks for JavaScript. A long one is the page, as written for crawlers.
        if len(text := element.text.strip()) < _SECTION_LENGTH and "javascript" in text.lower():
            element.extract()
    for block in copy.select(code_blocks.SELECTOR):
        code_blocks.restore_lines(block)
    return copy


def remove_hidden_by_sheet(content: dom.Element, page: dom.Node) -> bool:
    """Take out what the page's <style> elements hide. Gives whether there was any."""
    if not (styles := page.select("style")):
        return False
    # An element is judged by the sheets of the <html> that it is in.
    content.wrap(dom.Element("html")).extend(map(dom.detached_copy, styles))
    hidden = [each for each in content.select("[class], [id]") if is_hidden(each)]
    content.extract()
    for element in hidden:
        _show_or_remove(element)
    return bool(hidden)


def _remove_menus(root: dom.Element) -> None:
    """Take out what is named as a menu and is nearly all short links."""
    gone: set[dom.Element] = set()
    for element in root.select(_MENUS):
        if element in gone or len(links := list(element.iter_elements("a"))) < 4:
            continue
        is_short = not _is_longer(element, _MENU_ITEM_LENGTH * len(links))
        if is_short and not element.select_one("main, h1, article"):
            gone.update(element.select(_MENUS))
            element.extract()


def _show_or_remove(hidden: dom.Element) -> None:
    """A reader gets to see some hidden elements, such as a tab or a folded answer."""
    names = " ".join(hidden.attr(name) or "" for name in ("class", "id", "role"))
    if _PANEL.search(names) or _is_longer(hidden, _SECTION_LENGTH):
        hidden.attrs.pop("hidden", None)
        hidden.attrs.pop("style", None)
    else:
        hidden.extract()


def _is_longer(element: dom.Element, length: int) -> bool:
    """Reads no further than it must, since each of many nested elements may be asked."""
    return any(total > length for total in accumulate(map(len, element.stripped_strings)))
