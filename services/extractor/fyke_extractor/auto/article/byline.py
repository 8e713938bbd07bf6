"""Who wrote an article."""

import re
from collections.abc import Iterator

from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke_extractor.auto.article.declared import Declared
from fyke_extractor.auto.article.opening import Opening
from fyke_extractor.auto.results import AutoValue

_NAMED = re.compile(r"author|byline|user-?name|creator|poster|writer|contributor", re.IGNORECASE)
PROFILE_URL = re.compile(
    r"/(?:authors?|users?|u|members?|(?:user)?profiles?|contributors?)/|[?&]author=", re.I
)
_LEAD = re.compile(
    r"(?:(?:written|authored|posted|published|words|text|story|articles?|started) )?"
    r"(?:by|von|par|por|door|authors?|autor|auteur|contributors?)(?:\b:?\s*|(?<=by)(?-i:(?=[A-Z])))",
    re.IGNORECASE,
)
# What follows a name on its line: a date, a job title, a reading time.
_TAIL = re.compile(
    r"\s*[|•·⋅»/(]|\s+[-–—]\s|\s+(?:on|in|at|for)\s|,?\s+\d"
    r"|,?\s+(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
    r"|,?\s+(?i:last |updated|published|posted|reviewed|edited|follow)"
    r"|,?\s+(?:(?:Senior|Staff|Contributing|Managing|Associate|Deputy) [A-Z]|Correspondent)"
    r"|, (?:[\w-]+ ){0,2}(?:Engineer|Manager|Director|Editor|Reporter|Founder|CEO)$"
)
_NO_NAME = re.compile(
    r"www\.|@\w+\.|\w\.\w+\.\w\w|\*|^[\W\d]*$"
    r"|\b(?:about|view|all posts|more|log ?in|sign|profile|share|register|ago|cite|this)\b"
    r"|^(?:topic|guest|staff|contributing|senior) (?:author|writer|editor|starter)$|^community$"
    r"|^(?:https?|admin|authors?|by|written|unknown|null|home|posted|published|last)$"
    r"|^(?:mon|tue|wed|thu|fri|sat|sun|feb|mar|march|apr|jul|aug|sep|oct|nov|dec)$",
    re.IGNORECASE,
)
_METAS = ("author", "article:author", "parsely-author", "citation_author", "dc.creator", "byl")
_NAME_INSIDE = "[itemprop=name], [class*=name], [rel=author], [href*=author]"
_MARKED_AUTHOR = (
    "[rel=author], [itemprop=author], a[href*='/author/'], a[href*='/authors/'], "
    "[class*=author-name], [class*=author__name], a[href*='?author=']"
)
_FIRST_POSTER = "[itemtype$=Question] [itemprop=author]"
_MOST_WORDS = 5


def find_author(declared: Declared, opening: Opening) -> AutoValue:
    for found in _candidates(declared, opening):
        lead = _LEAD.match(found.value)
        name = _TAIL.split(found.value[lead.end() if lead else 0 :], maxsplit=1)[0].strip(" ,:")
        if not _NO_NAME.search(name) and all(map(_is_name, re.split(",| and | & ", name))):
            return found._replace(value=name)
    return AutoValue(None, "no author in the page's JSON-LD or meta tags, and no byline")


def _is_name(text: str) -> bool:
    """A few words, in which only particles such as "van" are in small letters after a capital."""
    words = text.split()
    is_phrase = len(words) > 1 and words[0][0].isupper() and words[-1].islower()
    return len(words) <= _MOST_WORDS and not is_phrase


def _candidates(declared: Declared, opening: Opening) -> Iterator[AutoValue]:
    """The surest first. Many sites declare themselves as the author of what a person signed."""
    sites = {name.lower() for name in declared.site_names()}
    sites.update(name.lower() for name in declared.organizations())
    written = list(declared.of_writing("author", "creator"))
    metas = list(declared.metas(*_METAS))
    yield from (each for each in (*written, *metas) if each.value.lower() not in sites)
    # In a thread, the name nearest to the heading may be an editor's or the last poster's.
    for element in (*opening.anywhere(_FIRST_POSTER)[:1], *opening.elements):
        if (shown := _signature(element)) and opening.is_own(element):
            yield AutoValue(shown, "the byline", element)
    # Further off, a name is the author's only if the page marks one name alone.
    marked = {_signature(each): each for each in opening.anywhere(_MARKED_AUTHOR)}
    names = [name for name in marked if not _NO_NAME.search(name)]
    if len(names) == 1:
        yield AutoValue(names[0], "the page's only author", marked[names[0]])
    yield from written


def _signature(element: dom.Element) -> str:
    """The element's text, if it is marked or worded as an author's name."""
    attr = element.attr
    marks = f"{attr('class')} {attr('rel')} {attr('itemprop')} {attr('data-testid')}"
    if _NAMED.search(marks) or (element.tag == "a" and PROFILE_URL.search(attr("href") or "")):
        inner = element.select_one(_NAME_INSIDE)
        if inner and inner.tag == "meta":
            return inner.attr("content") or ""
        # A box of names may hold a name and a job.
        inner = (inner and inner.select_one("p[class*=name], [itemprop=name]")) or inner
        # A wrapper of several things, such as a portrait, a name and a date, is read by its parts.
        if not inner and len(element.select("div, p, li")) > 1:
            return ""
        text = visible_text(inner or element)
        if len(text) > 30 and not _LEAD.match(text) and (link := element.select_one("a")):
            return visible_text(link)
        return text if 1 < len(text) < 120 else ""
    if len(element) and type(first := element[0]) is dom.Text and _LEAD.match(first.data.lstrip()):
        text = visible_text(element)
        if _LEAD.fullmatch(text) and element.parent:
            text = visible_text(element.parent)
        lead = _LEAD.match(text)
        if lead and len(text) < 120 and text[lead.end() :][:1].isupper():
            return text
    return ""
