"""Takes from a page what some shops do not give. Each function changes a tree."""

import codecs
import re
import zlib

from fyke.content import dom

_CURRENCIES = frozenset("EUR CHF ARS NZD USD GBP CAD AUD US Lei lei Kn kn Rs".split())
# A style sheet would do what these names say.
_SHOWN_BY_STYLE = re.compile("hid|none|old|strike|through|was|compare")


def bare(tree):
    """No JSON-LD, microdata, product tags or scripts."""
    tree.remove("script, meta[itemprop], link[itemprop], meta[property^=product]")
    tree.remove("meta:is([property^='og:price'], [property^='og:avail'], [property='og:type'])")
    for element in tree.select("[itemprop], [itemtype]"):
        for name in ("itemprop", "itemtype", "itemscope"):
            element.attrs.pop(name, None)


def unnamed(tree):
    """Classes and ids mean nothing, as when a program makes them up."""
    for element in tree.iter_elements():
        for name in list(element.attrs):
            if name.startswith("data-"):
                element.attrs.pop(name)
            elif name in ("class", "id") and not _SHOWN_BY_STYLE.search(old := element.attr(name)):
                element.attrs[name] = f"x{zlib.crc32(old.encode())}"


def foreign(tree):
    """The page is in a language of which no word is known."""

    def word(found):
        return found[0] if found[0] in _CURRENCIES else codecs.encode(found[0], "rot13")

    tree.remove("meta[property='og:title']")
    for node in list(tree.descendants):
        if type(node) is dom.Text and getattr(node.parent, "tag", "") not in ("script", "style"):
            node.data = re.sub(r"\b[A-Za-z]+\b", word, node.data)


def without_h1(tree):
    for element in tree.select("h1"):
        element.tag = "div"
        element.attrs.clear()
