"""Turns XML as sites write it into plain, well-formed XML. Imported only for XML."""

import html
import re
from html.entities import html5

from lxml import etree

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")
_FAULT = re.compile(
    r"(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))"
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?P<entity>#?\w{1,32};)?"
    r"|<(?![^\W\d]|[/!?])",
    re.DOTALL,
)
_CONTROL_CODES = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def mend(text: str) -> str:
    """Escape bare & and <, spell out HTML's entities, and drop control codes.

    Feeds often hold these, and the parser's own recovery would drop them with the text after.
    """
    return _FAULT.sub(_mended, _CONTROL_CODES.sub("", text))


def _mended(found: re.Match[str]) -> str:
    if found["cdata"]:
        return found["cdata"]
    text, entity = found[0], found["entity"] or ""
    if entity.startswith("#") or entity in html5:
        text = _CONTROL_CODES.sub("", html.unescape(text))
    return "".join(f"&#{ord(character)};" for character in text)


def well_formed(text: str) -> str:
    """The XML with no DTD, entities, CDATA or default namespace. Raises ValueError.

    An entity that the document declares stays as written: nothing is expanded, read or fetched.
    """
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, encoding="utf-8", collect_ids=False
    )
    text = mend(_DECLARATION.sub("", text))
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
