"""Wikis and manual generators mark what their authors wrote, so nothing is left to guess."""

from typing import NamedTuple

from fyke.content import dom
from fyke.content.article.cleaning import cleaned_copy


class PublishingSystem(NamedTuple):
    """A program that writes pages, the element that it puts their text in, and what it adds."""

    name: str
    content: str
    furniture: str = "button"
    # In the page's head. It is found at once, where a <div> with a class is not.
    sign: str = ""


def _generator(name: str, content: str, furniture: str = "button") -> PublishingSystem:
    return PublishingSystem(name, content, furniture, f"meta[name=generator][content*={name} i]")


_SYSTEMS = (
    PublishingSystem(
        "MediaWiki",
        "div#mw-content-text",
        ".printfooter, .toc, .noprint, .navbox, .vertical-navbox, .sidebar, .ambox, .metadata, "
        ".catlinks, .mw-empty-elt, .magnify, .noarticletext, .mw-editsection, .mw-cite-backlink",
    ),
    PublishingSystem(
        "Sphinx",
        ".bodywrapper > div.body, .rst-content > div[role=main], article.bd-article, "
        ".article-container > article[role=main]",
        "button, .viewcode-link",
        "link[href*='_static/']",
    ),
    PublishingSystem(
        "MkDocs",
        "article.md-content__inner",
        "button, .md-content__button, .md-source-file, .md-feedback, .md-tags",
    ),
    PublishingSystem("mdBook", ".page-wrapper > .page > .content > main", "button, .boring"),
    _generator("Docusaurus", "div.theme-doc-markdown"),
    _generator("VitePress", "div.vp-doc", "button, span.lang, .line-numbers-wrapper"),
    _generator("Starlight", "div.sl-markdown-content"),
    _generator("DocBook", "body > div:has(> .titlepage)"),
    _generator("AsciiDoc", "body:is(.manpage, .book, .article) > div#content"),
    _generator("Doxygen", "div.header + div.contents"),
)
_CONTENTS = "div.toc, div.contents.local, div.list-of-tables"


def marked_content(node: dom.Node) -> tuple[dom.Element, str] | None:
    """A cleaned copy of what a known system marks as the page's text, and that system's name."""
    for system in _SYSTEMS:
        is_signed = not system.sign or node.select_one(system.sign) is not None
        # Several would be teasers, or the parts of a front page.
        if is_signed and len(found := node.select(system.content)) == 1:
            return _without_furniture(found[0], system), system.name
    return None


def _without_furniture(content: dom.Element, system: PublishingSystem) -> dom.Element:
    tree = cleaned_copy(content).remove(system.furniture)
    if tables := tree.select(_CONTENTS):
        # A table of contents stays on a page that is little else.
        length = len(tree.text)
        for table in tables:
            if len(table.text) < length / 2:
                table.extract()
    return tree
