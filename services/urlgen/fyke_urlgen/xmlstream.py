"""A sitemap's or feed's XML, entry by entry, with entities and the network off."""

import html.entities
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from fyke import v1
from fyke.errors import BadInputError

# Only the entry being read is held as a tree.
MAX_ENTRY_BYTES = 8 << 20
_CHUNK_BYTES = 64 << 10
_ROOTS = ("urlset", "sitemapindex", "rss", "RDF", "feed")
_NOT_AN_INDEX = "it is not a sitemap, RSS or Atom"
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff|[\s\0])*+<")
_ROOT_START = re.compile(rf"<((?:\w{{1,40}}:)?(?:{'|'.join(_ROOTS)}))[\s>]")
_CDATA_OR_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?",
    re.DOTALL,
)
_CONTROL_CODES = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")


class MalformedError(BadInputError):
    pass


def is_markup(body: bytes) -> bool:
    """A server's warnings may come before the root."""
    return bool(_MARKUP_START.match(body) or _ROOT_START.search(body[:4096].decode("latin-1")))


def name_of(element: Any) -> str:
    """The tag without its namespace, or the prefix that a feed forgot to declare."""
    tag = element.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else "&"


def decode(body: bytes) -> str:
    from fyke.steps.page import decode_text

    return decode_text(v1.Page(body=body, media_type="text/xml"))


def _escape(found: re.Match[str]) -> str:
    if character := html.entities.html5.get(found[2]):
        return html.escape(character)
    return found[1] or "&amp;" + (found[2] or "")


def _mended(body: bytes) -> bytes:
    """The root element alone, with the faults of hand-made XML put right.

    The parser's own recovery would drop `&b=2` from a URL, and take a cut file for a whole one.
    """
    text = decode(body)
    root = _ROOT_START.search(text)
    if not root:
        is_page = re.search(r"<(?:!doctype )?html", text[:2000], re.IGNORECASE)
        raise BadInputError(_NOT_AN_INDEX + (", but a web page" if is_page else ""))
    end = text.rfind(f"</{root[1]}")
    if end < root.start():
        raise BadInputError(f"its XML is cut short: <{root[1]}> is never closed")
    text = _CONTROL_CODES.sub("", text[root.start() : end]) + f"</{root[1]}>"
    return _CDATA_OR_AMPERSAND.sub(_escape, text).encode(errors="replace")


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
            raise MalformedError(f"its XML is broken: {error.msg}") from None
        for _, element in parser.read_events():
            if root is None:
                root = element
                # What a DTD declares is never looked up; mending reads such entities as HTML's.
                if root.getroottree().docinfo.doctype:
                    raise MalformedError("it has a DTD")
                yield root
        finished = [] if root is None else _finished(root, is_last)
        pending = 0 if finished else pending + _CHUNK_BYTES
        if pending > MAX_ENTRY_BYTES:
            raise BadInputError(f"one entry passes the limit of {MAX_ENTRY_BYTES >> 20} MiB")
        yield from finished
        if finished and root is not None:
            # With no reference left to them, lxml frees the nodes at once.
            finished.clear()
            del root[:-1]
            if name_of(root[0]) == "channel":
                del root[0][:-1]


def read(body: bytes, mend: bool) -> tuple[str, Iterator[Any]]:
    """The root's name and its entries. Raises MalformedError where mending may help."""
    elements = _elements(_mended(body) if mend else body, recover=mend)
    root = next(elements, None)
    if root is None:
        raise MalformedError(_NOT_AN_INDEX)
    return name_of(root), elements
