"""A sitemap's or feed's XML, entry by entry, with entities and the network off."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from fyke.content import charsets, media, xml
from fyke.errors import BadInputError

# Only the entry being read is held as a tree.
MAX_ENTRY_BYTES = 8 << 20
_CHUNK_BYTES = 64 << 10
_ROOTS = ("urlset", "sitemapindex", "rss", "RDF", "feed")
_NOT_AN_INDEX = "it is not a sitemap, RSS or Atom"
_ROOT_START = re.compile(rf"<((?:\w{{1,40}}:)?(?:{'|'.join(_ROOTS)}))[\s>]")
# An entry's text is not needed, and may be raw HTML.
_PROSE = re.compile(
    r"(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))"
    r"|<(?P<prose>description|content:encoded|content|summary)(?:\s[^<>]*)?(?<!/)>"
    r".*?(?:</(?P=prose)\s*>|\Z)",
    re.DOTALL,
)


class MalformedXmlError(BadInputError):
    """The XML is not well formed. Mending it may help."""


def is_markup(body: bytes) -> bool:
    """Whether the body is XML or HTML, though a server's warnings may come before the root."""
    return media.is_markup(body) or bool(_ROOT_START.search(body[:4096].decode("latin-1")))


def name_of(element: Any) -> str:
    """The tag without its namespace, or the prefix that a feed forgot to declare."""
    tag = element.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else "&"


def _mended(body: bytes) -> bytes:
    """The root element alone, with the faults of hand-made XML put right.

    The parser's own recovery would drop `&b=2` from a URL, and take a cut file for a whole one.
    """
    text = charsets.decode_data(body)
    root = _ROOT_START.search(text)
    if not root:
        is_page = media.is_web_page(body, 2000)
        raise BadInputError(_NOT_AN_INDEX + (", but a web page" if is_page else ""))
    end = text.rfind(f"</{root[1]}")
    if end < root.start():
        raise BadInputError(f"its XML is cut short: <{root[1]}> is never closed")
    text = _PROSE.sub(r"\g<cdata>", f"{text[root.start() : end]}</{root[1]}>")
    return xml.mend(text).encode(errors="replace")


def _finished(root: Any, is_last: bool) -> list[Any]:
    """The children of the root and of a <channel> that the parser is done with."""
    children: list[Any] = root[:] if is_last else root[:-1]
    if name_of(root) not in ("rss", "RDF"):
        return children
    found: list[Any] = []
    for child in children:
        found += child[:] if name_of(child) == "channel" else [child]
    if not is_last and len(root) and name_of(root[-1]) == "channel":
        found += root[-1][:-1]
    return found


def _elements(body: bytes, recover: bool) -> Iterator[Any]:
    """The root, as soon as it opens; then its entries."""
    parser = etree.XMLPullParser(
        ["start"],
        tag=[f"{{*}}{name}" for name in _ROOTS],
        recover=recover,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    root, pending = None, 0
    for start in range(0, len(body), _CHUNK_BYTES):
        is_last = start + _CHUNK_BYTES >= len(body)
        try:
            parser.feed(body[start : start + _CHUNK_BYTES])
            if is_last:
                parser.close()
        except etree.XMLSyntaxError as error:
            raise MalformedXmlError(f"its XML is broken: {error.msg}") from None
        # Recovery is for undeclared prefixes. After a worse fault it drops entries and each &amp;.
        if recover and (faults := parser.feed_error_log.filter_from_fatals()):
            raise MalformedXmlError(f"its XML is broken: {faults[0].message}")
        for _, element in parser.read_events():
            if root is None:
                root = element
                # What a DTD declares is never looked up; mending reads such entities as HTML's.
                if root.getroottree().docinfo.doctype:
                    raise MalformedXmlError("it has a DTD")
                yield root
        finished = [] if root is None else _finished(root, is_last)
        pending = 0 if finished else pending + _CHUNK_BYTES
        if pending > MAX_ENTRY_BYTES:
            raise BadInputError(f"one entry passes the limit of {MAX_ENTRY_BYTES >> 20} MiB")
        yield from finished
        if finished and root is not None and not is_last:
            # With no reference left to them, lxml frees the nodes at once.
            finished.clear()
            del root[:-1]
            if name_of(root[0]) == "channel":
                del root[0][:-1]


def read(body: bytes, mend: bool) -> tuple[str, Iterator[Any]]:
    """The root's name and its entries. Raises MalformedXmlError where mending may help."""
    elements = _elements(_mended(body) if mend else body, recover=mend)
    root = next(elements, None)
    if root is None:
        raise MalformedXmlError(_NOT_AN_INDEX)
    return name_of(root), elements
