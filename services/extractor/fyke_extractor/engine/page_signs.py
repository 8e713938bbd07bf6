"""Describes a page on which the rules found little, so that the coordinator can judge it."""

import hashlib
import re
from collections.abc import Iterator
from itertools import compress
from operator import not_
from typing import Any

from fyke import v1
from fyke.content import dom, refusals
from fyke.content.refusals import SHORT_TEXT
from fyke.content.visibility import visible_text
from fyke.model.records import checksum
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.web import weburl

_EXCERPT_LENGTH = 80
_CHALLENGE_BYTES = 100_000
_CHALLENGE_TEXT = 4 * SHORT_TEXT
_CHALLENGE_HEADERS = {
    "cf-mitigated": "Cloudflare",
    "x-amzn-waf-action": "AWS WAF",
    "x-dd-b": "DataDome",
}
# Only what the services put in their challenges, and not in the pages that they let through.
_CHALLENGE_MARKUP = {
    b"_cf_chl_opt": "Cloudflare",
    b"cf-browser-verification": "Cloudflare",
    b"cf-error-details": "Cloudflare",
    b"errors.edgesuite.net": "Akamai",
    b"errors&#46;edgesuite&#46;net": "Akamai",
    b"sec-if-cpt-container": "Akamai",
    b"captcha-delivery.com": "DataDome",
    b"window.gokuProps": "AWS WAF",
    b"Incapsula incident ID": "Imperva",
    b"/_Incapsula_Resource?CWUDNSAI": "Imperva",
    b"anubis_challenge": "Anubis",
    b"sucuri_cloudproxy_js": "Sucuri",
    b"px-captcha": "PerimeterX",
}
_HEADINGS = ("title", "h1", "main h1")
_OF_A_SITE = 'a[href]:not([href*=":"], [href^="//"]), ul, ol, dl, table, select, input[name=q]'
# A line of text alone is as likely to be a real answer, such as "Ask us", unless it has an id.
_OF_A_DOCUMENT = "title, h1, script, iframe"
_ID = re.compile(r"\d[\da-f-]{5}")
# Bytes are cut into words and tested by table, which is many times quicker than a regex for each.
_SEPARATORS = bytes(each for each in range(128) if not re.match(r"[\w+/=-]", chr(each)))
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_WIDE_SEPARATORS = "\xa0\u3001\u3002\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_TO_SHAPE = re.sub(
    rb"[^ 0A]", b"a", re.sub(rb"[A-Z]", b"A", re.sub(rb"\d", b"0", bytes(range(256))))
)
_MIXED_CASE = re.compile(rb"A(?<=aA)A*a+A")


def describe(page: ParsedPage, signs: v1.PageSigns, values: set[int]) -> None:
    """`values` are the checksums of what the rules did find."""
    title, *headings = (_text_of(page, each) for each in _HEADINGS)
    try:
        text = " ".join(page.text.split()) if page.kind == "json" else _reading(page.tree, title)
    except UnreadablePage:
        text = page.text
    signs.excerpt = " ".join(text[:SHORT_TEXT].split())[:_EXCERPT_LENGTH]
    found = [each for each in (title, *headings) if each is not None]
    if (document := _json_of(page)) is not None:
        signs.refuses = refusals.json_refuses(document, page.url)
    else:
        # A refusal may stand within the site's usual menus.
        main = _text_of(page, "main, [role=main]") or ""
        said = found if len(main) < SHORT_TEXT else []
        parts = (text, main, *said)
        signs.refuses = any(refusals.words_a_refusal(each, page.url) for each in parts if each)
        signs.not_found = any(map(refusals.says_not_found, said))
        signs.bare = _is_bare(page, text)
    signs.headings.extend(_checksums(found))
    signs.challenge = _challenge(page, text)
    path = page.url[len(weburl.origin_of(page.url)) :] if page.url else ""
    if len(path) > 1:
        text = text.replace(path, "")
    words, are_plain = _words(text)
    kept = list(compress(words, are_plain))
    ids = [each for each in re.findall(r"[\w-]+", path) if re.search(r"\d", each)]
    ids += re.findall(r"\d+", path)
    signs.names_itself = not signs.refuses and any(each.encode() in words for each in ids)
    # Its title tells apart real pages that differ only in their numbers, as invoices do.
    if title and not signs.refuses and not values.issubset(map(checksum, found)):
        words, are_plain = _words(title)
        kept += compress(words, map(not_, are_plain))
    signs.text_digest = hashlib.blake2b(b" ".join(kept), digest_size=8).digest()


def _json_of(page: ParsedPage) -> Any:
    if page.kind == "html" and page.body.lstrip()[:1] not in (b"[", b"{"):
        return None
    try:
        return page.json
    except (ValueError, UnreadablePage):
        return None


def _is_bare(page: ParsedPage, text: str) -> bool:
    if page.kind != "html" or len(text) >= SHORT_TEXT or refusals.says_nothing_was_found(text):
        return False
    if page.body.strip() and _text_of(page, _OF_A_DOCUMENT) is None and not _ID.search(text):
        return False
    if b"<script" not in page.body and _text_of(page, "div[class]:empty, div[id]:empty") == "":
        # The place where its items would be.
        return False
    own_link = f'href="{weburl.origin_of(page.url)}' if page.url else "href="
    return own_link.encode() not in page.body and _text_of(page, _OF_A_SITE) is None


def heading_hints_at_refusal(page: ParsedPage) -> bool:
    return refusals.hints_at_refusal(_text_of(page, "h1"))


def _reading(node: dom.Node, title: str | None = None) -> str:
    """The node's text. What is hidden stays in a long one, as finding it costs the most."""
    rough = node.to_text()
    if len(rough) - rough.count(" ") < 2 * SHORT_TEXT:
        return visible_text(node)
    return f"{title} {rough}" if title else rough


def _words(text: str) -> tuple[list[bytes], Iterator[bool]]:
    """The words, and whether each is a plain one.

    What has a digit in it, or capitals all through it, may differ with each request.
    """
    for separator in _WIDE_SEPARATORS:
        text = text.replace(separator, " ")
    data = text.encode(errors="replace").translate(_TO_SPACES)
    shapes = _MIXED_CASE.sub(b"0", data.translate(_TO_SHAPE)).split()
    return data.split(), map(bytes.isalpha, shapes)


def headings_of(page: ParsedPage) -> list[int]:
    """As in PageSigns.headings."""
    return _checksums([text for each in _HEADINGS if (text := _text_of(page, each)) is not None])


def _checksums(headings: list[str]) -> list[int]:
    return [checksum(text) for text in headings if not re.search(r"\d", text)]


def _text_of(page: ParsedPage, selector: str) -> str | None:
    try:
        found = page.tree.select_one(selector) if page.kind == "html" else None
    except UnreadablePage:
        return None
    return None if found is None else _reading(found)


def _challenge(page: ParsedPage, text: str) -> str:
    for header in page.message.headers:
        if service := _CHALLENGE_HEADERS.get(header.name.lower()):
            return service
    is_short = len(page.body) < _CHALLENGE_BYTES and len(text) < _CHALLENGE_TEXT
    body = page.body if is_short else b""
    return next((service for mark, service in _CHALLENGE_MARKUP.items() if mark in body), "")


def has_empty_array(page: ParsedPage, steps: str) -> bool:
    """Whether the page is JSON with an empty array at its root, or under a name in `steps`."""
    waiting = [_json_of(page)]
    if waiting == [[]]:
        return True
    names = set(re.findall(r"[\w-]+", steps))
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value[:1]
        elif isinstance(value, dict):
            if any(value[name] == [] for name in names.intersection(value)):
                return True
            waiting += value.values()
    return False
