"""Describes a page on which the rules found little, so that the coordinator can judge it."""

import hashlib
import re
from typing import Any

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.web import weburl

_EXCERPT_LENGTH = 80
# A longer text that words a refusal is more likely an article about one.
_SHORT_TEXT = 1500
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
_REFUSAL = re.compile(
    r"try again (later|in a|soon|shortly)|too many requests|rate.limit|access (is |was )?denied"
    r"|(been|are|was|request) blocked|unusual (traffic|activity)|you are (a |not a )?(human|robot)"
    r"|are you a (human|robot)|captcha|checking your browser|just a moment"
    r"|(service|temporarily) unavailable|(for|under|scheduled) maintenance|internal server error",
    re.IGNORECASE,
)


def describe(page: ParsedPage, signs: v1.PageSigns) -> None:
    try:
        text = visible_text(page.tree) if page.kind != "json" else " ".join(page.text.split())
    except UnreadablePage:
        text = page.text
    signs.excerpt = text[:_EXCERPT_LENGTH]
    signs.refuses = len(text) < _SHORT_TEXT and bool(_REFUSAL.search(text))
    signs.challenge = _challenge(page)
    if page.url and len(path := page.url[len(weburl.origin_of(page.url)) :]) > 1:
        text = text.replace(path, "")
    words = " ".join(filter(str.isalpha, re.findall(r"\w+", text)))
    signs.text_digest = hashlib.blake2b(words.encode(), digest_size=8).digest()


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
