"""Locales: how one writes numbers, and which one a page says that it is in."""

import functools
import re
from typing import TYPE_CHECKING, NamedTuple

from fyke.errors import BadInputError
from fyke.steps.page import ParsedPage

if TYPE_CHECKING:
    from babel import Locale

DEFAULT_LOCALE = "en-US"

_LANGUAGE_TAG = re.compile(
    r"\s*([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?![a-z\d])", re.IGNORECASE
)
_LANGUAGE_META = "meta[http-equiv=content-language i], meta[property='og:locale']"


class Separators(NamedTuple):
    """A locale's decimal mark, and its mark between thousands."""

    decimal: str
    group: str


@functools.cache
def locale_data(name: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise BadInputError(f"locale: {name!r} is not known; write as en-US or de-DE") from None


@functools.cache
def separators(locale: str) -> Separators:
    if locale == DEFAULT_LOCALE:
        return Separators(".", ",")
    symbols = locale_data(locale).number_symbols["latn"]
    return Separators(symbols["decimal"], symbols["group"])


def page_locale(page: ParsedPage) -> str:
    """The known locale that the page's `lang`, meta tags or header name; empty if there is none."""
    locale: str | None = page.cache.get("locale")
    if locale is None:
        locale = page.cache["locale"] = _known(_declared_language(page)[:20])
    return locale


def _declared_language(page: ParsedPage) -> str:
    if page.kind == "html" and (root := page.tree.select_one("html")):
        if language := root.attr("lang") or root.attr("xml:lang"):
            return language
        head = root.select_one("head")
        if head and (meta := head.select_one(_LANGUAGE_META)):
            return meta.attr("content") or ""
    headers = (each for each in page.message.headers if each.name.lower() == "content-language")
    return next((each.value.decode("latin-1") for each in headers), "")


@functools.lru_cache(maxsize=512)
def _known(tag: str) -> str:
    if not (found := _LANGUAGE_TAG.match(tag)) or found[1].lower() in ("und", "mul", "zxx"):
        return ""
    language, script, region = found[1].lower(), (found[2] or "").title(), (found[3] or "").upper()
    if language == "en" and region in ("", "US"):
        return DEFAULT_LOCALE if region else language
    for name in ("-".join(filter(None, (language, script, region))), language):
        try:
            locale_data(name)
        except BadInputError:
            continue
        return name
    return ""
