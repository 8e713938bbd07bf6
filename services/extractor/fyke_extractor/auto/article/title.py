"""An article's title: the heading that the page shows, checked against what it declares."""

import re
from urllib.parse import urlsplit

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke_extractor.auto.article.declared import Declared
from fyke_extractor.auto.results import AutoValue

_SEPARATOR = re.compile(r"\s+(?:[-|–—·•»:/]|::)\s+|\s*[|｜]\s*")
_WORD = re.compile(r"\w+")
_ANCHOR_MARKS = "¶🔗\u200b "
_LOGO = "h1 > a[href='/'], a[href='/'] h1, h1:is(.site-title, .logo, .blog-title) > a"
_MOST_HEADINGS = 12
_MOST_LENGTH = 500


def find_title(tree: dom.Document, declared: Declared, url: str) -> AutoValue:
    names = [*declared.of_writing("headline"), *declared.metas("og:title", "twitter:title")]
    if (element := tree.select_one("head > title")) and (text := visible_text(element)):
        names.append(AutoValue(text, "the page's title", element))
    sites = {*map(_letters, declared.site_names()), *(urlsplit(url).hostname or "").split(".")}
    sites.add(_letters((urlsplit(url).hostname or "").removeprefix("www.")))
    # A heading that leads to the front page is the site's name.
    sites.update(_letters(each.text) for each in tree.select(_LOGO)[:1])
    names = [each._replace(value=_without_site(each.value[:_MOST_LENGTH], sites)) for each in names]
    known = [_words(each.value) for each in names if _letters(each.value) not in sites]

    def agreement(heading: AutoValue) -> float:
        words = _words(heading.value)
        return max((2 * len(words & each) / (len(words) + len(each)) for each in known), default=0)

    headings = [each for each in _headings(tree, "h1") if _letters(each.value) not in sites]
    best = max(headings, key=agreement, default=None)
    if best and (agreement(best) > 0.6 or not known):
        return best
    lesser = max(_headings(tree, "h2, h3"), key=agreement, default=None)
    if best and lesser and _is_beside(best, lesser, names):
        return lesser
    # A front page's or a service's heading is often a slogan, and its name is in its meta tags.
    is_named = not declared.is_writing and any(_names_page(each, sites, url) for each in names)
    if best and agreement(best) > (0.3 if is_named else 0.2):
        return best
    if lesser and agreement(lesser) > 0.85:
        return lesser
    # A heading that shares nothing with the page's title is still the title, unless it is a logo.
    is_alone = len(headings) == 1 and not is_named
    if is_alone and best and best.node and not best.node.select_one("a, img"):
        return best
    names.sort(key=lambda each: _letters(each.value) in sites)
    return names[0] if names else AutoValue(None, "the page has no heading and no title")


def _names_page(name: AutoValue, sites: set[str], url: str) -> bool:
    """Some sites have one title for all their pages, so this one must agree with the address."""
    if not name.source.startswith("meta") or _letters(name.value) in sites:
        return False
    path = {each for each in _words(urlsplit(url).path) if len(each) > 3}
    return urlsplit(url).path == "/" or not path.isdisjoint(_words(name.value))


def _is_beside(site: AutoValue, heading: AutoValue, names: list[AutoValue]) -> bool:
    """Whether a title is made of these two, and the first is short, as a site's name is."""
    first, second = _letters(site.value), _letters(heading.value)
    return 0 < len(first) < len(second) and any(
        _letters(each.value) in (first + second, second + first) for each in names
    )


def _headings(tree: dom.Document, selector: str) -> list[AutoValue]:
    found = (
        AutoValue(visible_text(each).strip(_ANCHOR_MARKS), "the heading", each)
        for each in tree.select(selector)[:_MOST_HEADINGS]
    )
    return [each for each in found if _WORD.search(each.value)]


def _without_site(title: str, sites: set[str]) -> str:
    """Without the site's name at either end, or whatever follows a bar."""
    cuts = list(_SEPARATOR.finditer(title))
    if cuts and _letters(title[: cuts[0].start()]) in sites:
        title = title[cuts[0].end() :]
    for cut in _SEPARATOR.finditer(title):
        rest = _letters(title[cut.end() :])
        is_site = any(len(site) > 3 and rest.startswith(site) for site in sites) or rest in sites
        if cut.start() and (is_site or cut[0].strip() in "|｜"):
            return title[: cut.start()]
    return title


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))
