"""Describes a page on which the rules found little, so that the coordinator can judge it."""

import hashlib
import re
from itertools import filterfalse
from typing import Any

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.model.records import checksum
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.web import weburl
from fyke_extractor.engine.refusals import words_a_refusal

_EXCERPT_LENGTH = 80
_CHALLENGE_BYTES = 100_000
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
    b"px-captcha": "PerimeterX",
}
# What has a digit in it, or capitals all through it, may differ with each request.
_TOKEN = re.compile(r"[\w+/=-]+")
_LIKE_AN_ID = re.compile(r"\d|[a-z][A-Z]+[a-z]+[A-Z]")


def describe(page: ParsedPage, signs: v1.PageSigns, values: set[int]) -> None:
    """`values` are the checksums of what the rules did find."""
    try:
        text = visible_text(page.tree) if page.kind != "json" else " ".join(page.text.split())
    except UnreadablePage:
        text = page.text
    signs.excerpt = text[:_EXCERPT_LENGTH]
    # A refusal may stand within the site's usual menus.
    parts = [text, *_texts_of(page, "main, [role=main]", "h1")]
    signs.refuses = any(words_a_refusal(each, page.url) for each in parts)
    signs.headings.extend(headings_of(page))
    signs.challenge = _challenge(page)
    if page.url and len(path := page.url[len(weburl.origin_of(page.url)) :]) > 1:
        text = text.replace(path, "")
    words = " ".join(filterfalse(_LIKE_AN_ID.search, _TOKEN.findall(text)))
    if not signs.refuses:
        words += _ids_in_title(page, values)
    signs.text_digest = hashlib.blake2b(words.encode(), digest_size=8).digest()


def _ids_in_title(page: ParsedPage, values: set[int]) -> str:
    """What tells apart real pages that differ only in their numbers, as invoices do."""
    if values.issubset(map(checksum, _texts_of(page, "title", "h1", "main h1"))):
        return ""
    title = "".join(_texts_of(page, "title"))
    return "".join(f" {each}" for each in _TOKEN.findall(title) if _LIKE_AN_ID.search(each))


def headings_of(page: ParsedPage) -> list[int]:
    """As in PageSigns.headings."""
    texts = _texts_of(page, "title", "h1", "main h1")
    return [checksum(text) for text in texts if not re.search(r"\d", text)]


def _texts_of(page: ParsedPage, *selectors: str) -> list[str]:
    try:
        found = [page.tree.select_one(each) for each in selectors if page.kind == "html"]
    except UnreadablePage:
        return []
    return [visible_text(each) for each in found if each is not None]


def _challenge(page: ParsedPage) -> str:
    for header in page.message.headers:
        if service := _CHALLENGE_HEADERS.get(header.name.lower()):
            return service
    body = page.body if len(page.body) < _CHALLENGE_BYTES else b""
    return next((service for mark, service in _CHALLENGE_MARKUP.items() if mark in body), "")


def has_empty_array(page: ParsedPage, steps: str) -> bool:
    """Whether the page is JSON with an empty array at its root, or under a name in `steps`."""
    if page.kind == "html" and page.body.lstrip()[:1] not in (b"[", b"{"):
        return False
    try:
        waiting: list[Any] = [page.json]
    except (ValueError, UnreadablePage):
        return False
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
