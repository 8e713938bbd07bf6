"""The addresses of images: behind a lazy loader's placeholder, and in a srcset."""

import re

from fyke.content import dom

_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = re.compile(r"\s*(?:data:|about:|#|$)", re.IGNORECASE)
_STAND_IN = re.compile(
    r"(?:.*[_-])?(?:blank|spacer|placeholder|loading|loader|lazy[a-z]*|transparent|1x1)"
    r"\.(?:gif|png|svg)"
)
# Each lazy loader has its own name for the attribute.
_SOURCE_NAME = re.compile(r"(?:src|lazy\w*|^data-(?:image|img|url))$")
_ADDRESS = re.compile(r"(?:https?:|\.{0,2})/\S+|\S+\.(?:jpe?g|png|gif|webp|avif|svg)(?:\?\S*)?")
_DESCRIPTOR = re.compile(r"\s(?:\d+(?:\.\d+)?|\.\d+)[wxX](?:\s\d+h)?\s*(?:,|$)")
# As in HTML, a URL runs to the next white space, so it may hold commas.
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|\s*+(\d+(?:\.\d+)?)?[^,]*+)")


def is_srcset(text: str) -> bool:
    """Whether the text lists URLs with widths or densities, as "a.jpg 1x, b.jpg 2x" does."""
    return _DESCRIPTOR.search(text) is not None


def srcset_sizes(text: str) -> dict[str, float]:
    """Each URL of a srcset, in order, with its width or density."""
    candidates = _CANDIDATE.findall(text.rstrip(", \t\r\n"))
    return {url.rstrip(","): float(size or 1) for url, size in candidates}


def is_placeholder(url: str) -> bool:
    """Whether it only stands in until a script loads the picture."""
    name = url.partition("?")[0].rpartition("/")[2]
    return bool(_PLACEHOLDER.match(url) or (len(name) < 40 and _STAND_IN.fullmatch(name.lower())))


def image_url(image: dom.Element) -> str:
    """The address of an <img> or a <source>: a placeholder only if it has no other."""
    for name in (*_LAZY_SOURCES, "src"):
        if (url := image.attr(name)) and not is_placeholder(url):
            return next(iter(srcset_sizes(url))) if " " in url and is_srcset(url) else url
    for name in filter(_SOURCE_NAME.search, image.attrs):
        if _ADDRESS.fullmatch(url := image.attr(name) or "") and not is_placeholder(url):
            return url
    picture = image.closest("picture")
    for element in (image, *(picture.select("source") if picture else ())):
        for name in _SOURCE_SETS:
            sizes = srcset_sizes(element.attr(name) or "")
            if real := [url for url in sizes if not _PLACEHOLDER.match(url)]:
                return max(real, key=sizes.__getitem__)
    copy = image.xpath_one("string(following-sibling::*[1][self::noscript]//img/@src)")
    return str(copy) or image.attr("data-src") or image.attr("src") or ""
