"""The entries of RSS, Atom and JSON feeds."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urljoin

import orjson

from fyke import v1
from fyke.content import charsets
from fyke.errors import BadInputError
from fyke_urlgen import xmlstream

# A link, whether it is to another sitemap, a title, and the times of publication and last update.
Entry = tuple[str, bool, str, str, str]

WEB = ("http://", "https://")
_TAG = re.compile(r"<[^<>]*>")
_ENTITY = re.compile(r"&#?\w{1,32};")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ATOM = "{http://www.w3.org/2005/Atom}"
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


def _text(element: Any) -> str:
    return str("".join(element.itertext()) if len(element) else element.text or "").strip()


def _title(element: Any) -> str:
    text = _text(element)
    if element.get("type") in ("html", "text/html"):
        text = html.unescape(_TAG.sub("", text))
    elif "&" in text and not element.tag.startswith(_ATOM):
        # RSS has no `type`, and sites escape their titles for HTML as well as for XML.
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    return " ".join(text.split())


def _link(element: Any) -> str:
    """An address, with the xml:base attributes around it applied."""
    link = str(element.get("href", "")).strip() or _text(element)
    for each in (element, *element.iterancestors()):
        if link and (base := each.get(_XML_BASE)):
            try:
                link = urljoin(base, link)
            except ValueError:
                break
    return link


def _feed_entry(item: Any) -> Entry:
    own = item.tag[: -len(xmlstream.name_of(item))]
    url = guid = title = other_title = published = updated = ""
    for child in item:
        name = xmlstream.name_of(child)
        is_own = child.tag in (own + name, name)
        if name == "link" and (is_own or child.tag == _ATOM + name):
            if child.get("rel", "alternate") == "alternate" and "html" in child.get("type", "html"):
                url = url or _link(child)
            elif child.get("rel") in (None, "alternate"):
                guid = guid or _link(child)
        elif name in ("guid", "id") and is_own:
            if _text(child).startswith(WEB):
                guid = guid or _text(child)
        elif name == "title" and is_own:
            title = title or _title(child)
        elif name == "title" and not ("mrss" in child.tag and other_title):
            # Dublin Core's, or a podcast's. Media RSS's is often only a picture's caption.
            other_title = _title(child) or other_title
        elif name in ("pubDate", "pubdate", "published", "issued", "date", "created"):
            is_best = is_own and name != "created"
            published = (_text(child) if is_best else "") or published or _text(child)
        elif name in ("updated", "modified"):
            updated = _text(child)
    about = item.get(_RDF_ABOUT, "")
    url = url or guid or (about if about.startswith(WEB) else "")
    return url, False, title or other_title, published, updated


def xml_entries(elements: Iterable[Any], response: v1.ReadIndexResponse) -> Iterator[Entry]:
    for element in elements:
        name = xmlstream.name_of(element)
        if name in ("item", "entry"):
            if (entry := _feed_entry(element))[0]:
                yield entry
        elif name == "title" and not response.title:
            response.title = _title(element)


def is_json(body: bytes) -> bool:
    return bool(_JSON_START.match(body))


def json_entries(body: bytes, response: v1.ReadIndexResponse) -> Iterator[Entry]:
    """The items of a JSON Feed."""
    try:
        feed = orjson.loads(charsets.decode_data(body))
    except ValueError as error:
        raise BadInputError(f"its JSON is broken: {error}") from None
    if not isinstance(items := feed.get("items"), list):
        raise BadInputError("it is not a sitemap or a JSON Feed: it has no list of `items`")
    response.title = _member(feed, "title")
    count = 0
    for item in items:
        identifier = _member(item, "id")
        url = _member(item, "url") or (identifier if identifier.startswith(WEB) else "")
        if url := url or _member(item, "external_url"):
            count += 1
            dates = _member(item, "date_published"), _member(item, "date_modified")
            yield url, False, _member(item, "title"), *dates
    if not count and "jsonfeed.org" not in _member(feed, "version"):
        raise BadInputError("it is not a sitemap or a JSON Feed: its `items` have no `url`")


def _member(holder: Any, name: str) -> str:
    value = holder.get(name) if isinstance(holder, dict) else None
    return " ".join(value.split()) if isinstance(value, str) else ""
