"""Turns XML as sites write it into plain, well-formed XML. Imported only for XML."""

import re
from html.entities import html5

from lxml import etree

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")
# Feeds often hold bare ampersands and HTML's entities, and the parser would drop both.
_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\d+;|#x[\da-fA-F]+;)(\w{1,32};)?", re.DOTALL
)


def well_formed(text: str) -> str:
    """With no DTD, entities, CDATA or default namespace. Raises ValueError.

    An entity that the document declares stays as written: nothing is expanded, read or fetched.
    """
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, encoding="utf-8", collect_ids=False
    )
    text = _AMPERSAND.sub(_escape, _DECLARATION.sub("", text))
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(error.msg) from None
    for entry in parser.error_log:
        if entry.type_name in ("ERR_RESOURCE_LIMIT", "ERR_INTERNAL_ERROR", "ERR_NO_MEMORY"):
            raise ValueError(entry.message.partition(",")[0])
    if root is None:
        raise ValueError("it has no elements")
    undeclared = set()
    for element in root.iter(etree.Element):
        if element.prefix is None and element.tag[0] == "{":
            element.tag = element.tag.rpartition("}")[2]
        for name in (element.tag, *element.keys()):
            if name[0] != "{" and ":" in name:
                undeclared.add(name.partition(":")[0])
    declared = {prefix: f"urn:{prefix}" for prefix in undeclared}
    etree.cleanup_namespaces(root, top_nsmap=declared, keep_ns_prefixes=list(undeclared))
    return str(etree.tostring(root, encoding="unicode"))


def _escape(found: re.Match[str]) -> str:
    if found[1]:
        return found[1]
    if found[2] in html5:
        return "".join(f"&#{ord(character)};" for character in html5[found[2]])
    return "&#38;" + (found[2] or "")
